"""Auditing spaCy Examples, for every task."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ..errors import InputError, unknown
from ..tasks import (
    CLASS_TASKS,
    SPAN_TASKS,
    SPANS_KEY,
    VALUE_KEY,
    check_task,
    meta_of,
    span_key,
    spans_of,
)
from ..values import find_name, require_name, spelling_key
from .analysis import analyse
from .counters import count_classes, count_errors, count_spans, count_tags, name_key
from .counts import Block, Counts, Items
from .groups import Coded, Options, coded, make_groups, unit_codes
from .matching import Matched, match_spans
from .metrics import ALL
from .result import Audit
from .table import check_labels_meet

if TYPE_CHECKING:
    from spacy.tokens import Doc, Span
    from spacy.training import Example

MentionGroup = Callable[["Span"], object] | str | Mapping[str, str]
"""A function of a gold span, the name of a span attribute, or a word list from word to group."""


def audit_examples(
    examples: Iterable["Example"],
    *,
    task: str,
    groups: Sequence[str] = (),
    unit: str | None = None,
    unit_name: str | None = None,
    mention_groups: Mapping[str, MentionGroup] | None = None,
    training_names: Collection[str] | Callable[["Doc"], Collection[str]] | None = None,
    person_labels: Sequence[str] = (),
    matching: str = "exact",
    spans_key: str = SPANS_KEY,
    **options: Any,
) -> Audit:
    """Audit predictions against gold Docs whose metadata are in `user_data["meta"]`.

    `options` are those of `audit_table`. docs/python.md describes the rest.
    """
    settings = Options(**options)
    notes: list[str] = []
    scored = annotated_only(examples, check_task(task), notes, spans_key)
    if matching not in ("exact", "overlap"):
        raise unknown("matching", matching, ("exact", "overlap"))
    if matching != "exact" and task not in SPAN_TASKS:
        notes.append(f"`matching` has no effect, since it is for spans and the task is {task}.")
    if mention_groups and task not in SPAN_TASKS:
        raise InputError(f"Groups of mentions need spans, and the task is {task}.")
    docs = [example.reference for example in scored]
    columns = {
        name: metadata_column(docs, name)
        for name in ([groups] if isinstance(groups, str) else groups)
    }
    items, unit = units_of(docs, unit, notes)
    unit = unit_name or unit
    mentions = []
    if task in SPAN_TASKS:
        _require_predicted_spans(scored, task, spans_key)
        matches = [
            match_spans(example, task, matching=matching, spans_key=spans_key) for example in scored
        ]
        counts = count_spans(
            scored, matches, task, _known_names(docs, training_names), person_labels
        )
        mentions = [
            found
            for name, rule in (mention_groups or {}).items()
            if (found := _mentions(name, rule, matches, items, settings, notes))
        ]
        notes += ["A span counts as found if it overlaps a gold span of its label, one to one."] * (
            matching == "overlap"
        )
    else:
        counts = count(scored, task)
    _check_labels(counts, task, notes)
    if settings.positive is not None:
        label = require_name(
            "label",
            str(settings.positive),
            [block.label for block in counts.blocks if block.label != ALL],
        )
        counts.blocks = [block for block in counts.blocks if block.label == label]
        counts.forecasts = [forecast for forecast in counts.forecasts if forecast.label == label]
    attributes = make_groups(columns, None, settings, notes)
    return analyse(
        counts,
        items,
        attributes,
        task=task,
        unit=unit,
        options=settings,
        notes=notes,
        mentions=mentions,
    )


def count(
    examples: Sequence["Example"], task: str, *, matching: str = "exact", spans_key: str = SPANS_KEY
) -> Counts:
    """The first block always holds the task's headline metric."""
    if task in SPAN_TASKS:
        return count_spans(
            examples,
            [match_spans(eg, task, matching=matching, spans_key=spans_key) for eg in examples],
            task,
            None,
            (),
        )
    if task in CLASS_TASKS:
        return count_classes(examples, task)
    return count_tags(examples) if task == "tagger" else count_errors(examples)


def annotated_only(
    examples: Iterable["Example"], task: str, notes: list[str], spans_key: str = SPANS_KEY
) -> list["Example"]:
    tests: dict[str, Callable[[Doc], bool]] = {
        "ner": lambda doc: doc.has_annotation("ENT_IOB"),
        "spancat": lambda doc: spans_key in doc.spans,
        "textcat": lambda doc: any(doc.cats.values()),
        "textcat_multilabel": lambda doc: bool(doc.cats),
        "tagger": lambda doc: doc.has_annotation("TAG"),
        "regression": lambda doc: VALUE_KEY in doc.cats,
    }
    every = list(examples)
    kept = [example for example in every if tests[task](example.reference)]
    if not kept:
        raise InputError(
            f"None of the {len(every)} examples has gold annotation for {task}.",
            "Check the task. An Example is (predicted, gold).",
        )
    if len(kept) < len(every):
        notes.append(
            f"{len(every) - len(kept)} example(s) have no gold annotation set, and were not scored."
        )
    return kept


def _require_predicted_spans(examples: Sequence["Example"], task: str, spans_key: str) -> None:
    """Refuse to score a model that keeps its spans elsewhere as if it had found none."""
    docs = [example.predicted for example in examples]
    if any(spans_of(doc, task, spans_key) for doc in docs):
        return
    places = {f"doc.spans[{key!r}]" for doc in docs for key, spans in doc.spans.items() if spans}
    if any(doc.ents for doc in docs):
        places.add("doc.ents")
    if places:
        expected = "doc.ents" if task == "ner" else f"doc.spans[{spans_key!r}]"
        raise InputError(
            f"The model puts its spans in {' and '.join(sorted(places))}, and none in {expected}.",
            "The task ner reads doc.ents. The task spancat reads the group that `spans_key` (on "
            "the command line, --spans-key) names.",
        )


def metadata_column(docs: Sequence["Doc"], name: str) -> Coded:
    fields = list({field: 0 for doc in docs for field in meta_of(doc)})
    require_name("metadata field", name, fields)
    same = sorted((field for field in fields if find_name(name, [field])), key=name.__ne__)
    return coded(
        next((meta[field] for field in same if field in meta), "") for meta in map(meta_of, docs)
    )


def units_of(docs: Sequence["Doc"], unit: str | None, notes: list[str]) -> tuple[Items, str | None]:
    """A metadata field or, without one, the unit or document that conversion recorded."""
    weights = np.ones(len(docs))
    if unit:
        column = metadata_column(docs, unit)
        # The passages of a document that has no value still belong together.
        values = [
            column.names[code].strip()
            or (f"document {doc.user_data['id']}" if "id" in doc.user_data else "")
            for code, doc in zip(column.codes, docs, strict=True)
        ]
        return Items(weights, unit_codes(unit, coded(values), notes)), unit
    for key, name in (("unit", "unit"), ("id", "document")):
        if all(key in doc.user_data for doc in docs):
            notes += ["No unit was given, so each document counts as independent."] * (key == "id")
            return Items(weights, coded(doc.user_data[key] for doc in docs).codes), name
    return Items(weights, np.arange(len(docs))), None


def _known_names(
    docs: Sequence["Doc"], names: Collection[str] | Callable[["Doc"], Collection[str]] | None
) -> list[set[str]] | None:
    if names is None:
        return None
    lists = [names(doc) if callable(names) else names for doc in docs]
    keyed = {
        key: set(map(name_key, texts))
        for key, texts in {id(texts): texts for texts in lists}.items()
    }
    return [keyed[id(texts)] for texts in lists]


def _check_labels(counts: Counts, task: str, notes: list[str]) -> None:
    if task == "regression":
        return
    cells = {
        block.label: block.counts
        for block in counts.blocks
        if block.label != ALL and "recall" in block.metrics
    }
    gold, predicted = (
        {label for label, c in cells.items() if c["tp"].any() or c[name].any()}
        for name in ("fn", "fp")
    )
    for label in sorted(predicted - gold):
        if twin := find_name(label, gold - predicted):
            raise InputError(
                f"The gold label {twin!r} and the predicted {label!r} differ only in spelling.",
                "Rename one, or every such prediction counts as an error.",
            )
    check_labels_meet(gold, predicted, notes)


def word_list_group(
    words: Mapping[str, str], labels: Sequence[str] = ()
) -> Callable[["Span"], str | None]:
    """The group of a span's first listed word, passing over possessors as in "the king's wife"."""
    groups = {spelling_key(word).rstrip("."): group for word, group in words.items()}

    def group_of(span: "Span") -> str | None:
        if labels and span.label_ not in labels:
            return None
        keys = [spelling_key(token.text).rstrip(".") for token in span]
        for position, key in enumerate(keys):
            if key in groups and not {"'s", "’s"} & set(keys[position + 1 : -1][:3]):
                return groups[key]
        return ""

    return group_of


def _mentions(
    name: str,
    rule: MentionGroup,
    matches: Sequence[Matched],
    items: Items,
    options: Options,
    notes: list[str],
) -> tuple[str, Coded, Items, list[Block]] | None:
    """A rule that gives None leaves a span out, and one that gives "" puts it among the missing."""
    spans = [
        (item, span, gold in match.hits)
        for item, match in enumerate(matches)
        for gold, span in match.gold.items()
    ]
    if isinstance(rule, str):
        values = [_span_attribute(span, rule) for _, span, _ in spans]
    else:
        group_of = word_list_group(rule) if isinstance(rule, Mapping) else rule
        values = [group_of(span) for _, span, _ in spans]
    grouped = {
        span.label_
        for (_, span, _), value in zip(spans, values, strict=True)
        if value not in (None, "")
    }
    kept = [
        (item, span.label_, found, value)
        for (item, span, found), value in zip(spans, values, strict=True)
        if value is not None and span.label_ in grouped
    ]
    if not kept:
        notes.append(f"No gold span has a value for {name}.")
        return None
    owners, labels, hits = (np.array([entry[n] for entry in kept]) for n in range(3))
    attribute = make_groups(
        {name: coded(entry[3] for entry in kept)},
        None,
        Options(max_groups=options.max_groups),
        notes,
    )[name]
    chosen = {ALL: np.ones(len(kept), dtype=bool)} | {
        label: labels == label for label in sorted(grouped)
    }
    blocks = [
        Block(label, "span", {"tp": mask & hits, "fn": mask & ~hits}, ["recall"])
        for label, mask in chosen.items()
    ]
    return (
        name,
        attribute,
        Items(np.ones(len(kept)), None if items.units is None else items.units[owners]),
        blocks,
    )


def _span_attribute(span: "Span", name: str) -> object:
    if span.has_extension(name):
        return "" if (value := span._.get(name)) is None else value
    stored = span.doc.user_data.get("span_attributes", {}).get(span_key(span), {})
    return stored.get(find_name(name, stored), "")


def names_in(docs: Iterable["Doc"], task: str) -> set[str]:
    return {span.text for doc in docs for span in spans_of(doc, task)}
