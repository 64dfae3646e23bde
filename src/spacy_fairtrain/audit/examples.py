"""Auditing spaCy Examples, for every task."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from ..errors import InputError
from ..fields.bins import Bins
from ..fields.values import field_values, find_name, name_key, require_name
from ..messages import Message
from ..metrics import ALL
from ..schema import (
    SPANS_KEY,
    WEIGHT_KEY,
    drawn,
    is_unchecked,
    meta_of,
    sampling_weights,
    unknown_labels,
)
from ..tasks import Task, get_task
from ..tasks.counts import Counts, confusion_rows
from . import messages as auditing
from .analysis import Counted, analyse
from .default_unit import settle_unit
from .fields import read_fields
from .groups import Coded, Options, as_names, coded, unit_codes
from .labels import check_labels_meet, refuse_other_names
from .mentions import MentionGroup, group_mentions, named_apart
from .result import Audit
from .stats.intervals import Array
from .stats.unit_counts import Items

if TYPE_CHECKING:
    from spacy.tokens import Doc
    from spacy.training import Example

TrainingNames = Collection[str] | Callable[["Doc"], Collection[str]]


def audit_examples(
    examples: Iterable["Example"],
    *,
    task: str,
    groups: Sequence[str] = (),
    unit: str | None = None,
    unit_name: str | None = None,
    mention_groups: Mapping[str, MentionGroup] | None = None,
    training_names: TrainingNames | None = None,
    person_labels: Sequence[str] = (),
    matching: str = "exact",
    spans_key: str = SPANS_KEY,
    reference: Mapping[str, object] | None = None,
    intersections: Sequence[Sequence[str]] = (),
    bins: Mapping[str, Bins] | None = None,
    positive: object = None,
    epsilon: float = 0.8,
    max_groups: int = 50,
    decimal: str | None = None,
    rare_labels: Collection[str] = (),
    trends: Sequence[str] = (),
    adjust_for: Sequence[str] = (),
    spare_units: Mapping[str, Mapping[str, int]] | None = None,
) -> Audit:
    """Audit predictions against gold Docs whose metadata are in `user_data["meta"]`.

    Args:
        examples: Each holds a predicted Doc and its gold Doc.
        task: The task's name, such as "ner" or "textcat".
        groups: The metadata fields to compare by.
        unit: The field whose values are independent of each other, such as the author. Without
            it, the split's unit or a field that names an author or a volume; "none" takes no field.
        unit_name: The word for a unit in the findings.
        mention_groups: Groups of gold spans. For each name: a function of the span, the name of
            a span attribute, or a dict from word to group.
        training_names: The texts of the training spans, for recall on seen and unseen names.
        person_labels: The labels of persons, if not PER, pers, person or persName.
        matching: "overlap" counts a span as found if it overlaps a gold span of its label.
        spans_key: The span group, for spans that may overlap.
        reference: For an attribute, the group to compare with. Without it, the largest.
        intersections: Combinations of attributes to compare too.
        bins: For an attribute of numbers or dates, a width or the edges of its groups.
        positive: The one label to audit.
        epsilon: The lower edge of the band that counts as a small difference.
        max_groups: The most groups that one attribute may have.
        decimal: The decimal mark of numbers that are given as text, where it is unclear.
        rare_labels: Classes that were too rare to learn, which the means over labels leave out.
        trends: Fields of numbers or dates along which to look for a drift in the scores. A
            group attribute of numbers or dates gets a trend without being named here.
        adjust_for: Fields to hold equal, so that the ratios are also adjusted for them.
        spare_units: For each field and group, how many more test units can be had. No finding then
            asks for more.
    """
    options = Options.among(locals())
    kind = get_task(task).with_settings(
        matching=matching, spans_key=spans_key, person_labels=person_labels
    )
    kind.require_matching(matching)
    notes: list[Message] = []
    scored = scorable(examples, kind, notes)
    docs = [example.reference for example in scored]
    columns = {name: metadata_column(docs, name) for name in options.fields(groups)}
    # Where a split has given the Docs their units, those stand.
    names = (name for doc in docs if unit or "unit" not in doc.user_data for name in meta_of(doc))
    column = partial(metadata_column, docs)
    unit = settle_unit(unit, dict.fromkeys(names), as_names(groups), column, notes)
    recorded = (doc.user_data.get("unit", doc.user_data.get("id")) for doc in docs)
    unit_names = column(unit) if unit else coded(recorded)
    items, unit = units_of(docs, unit, notes)
    on_predictions = kind.check_predictions(scored)
    counts = kind.count(scored, _known_names(docs, training_names))
    if items.sampling is not None and counts.confusion:
        counts.confusion = _weighted_confusion(scored, kind, items)
    rules = named_apart(mention_groups or {}, groups)
    mentions = group_mentions(scored, kind, rules, items, options, notes)
    notes += [*on_predictions, *_on_unknown_labels(docs)]
    if kind.has_labels and not kind.numeric:
        known = {label for example in scored for label in example.predicted.cats}
        _check_labels(counts, known if kind.has_classes else set(), notes)
        if training_names is None and not kind.has_classes:  # or it learnt the gold's labels
            refuse_other_names(counts.confusion)
    if positive is not None:
        keep_one_label(counts, str(positive))
    attributes, fields = read_fields(columns, groups, unit_names, None, options, notes)
    rows, unit = np.arange(len(docs)), unit_name or unit
    counted = Counted(kind, counts, items, rows, attributes, fields, unit, options, notes, mentions)
    return analyse(counted)


def scorable(examples: Iterable["Example"], task: Task, notes: list[Message]) -> list["Example"]:
    """Keep the examples whose gold Doc a person has annotated for this task."""
    return _checked_only(annotated_only(examples, task, notes), notes)


def annotated_only(
    examples: Iterable["Example"], task: Task, notes: list[Message]
) -> list["Example"]:
    """Leave out the examples whose gold Doc says nothing on this task."""
    given = list(examples)
    annotated = [example for example in given if task.is_annotated(example.reference)]
    if not annotated:
        raise InputError(
            f"None of the {len(given)} examples has gold annotation for {task.name}.",
            "Check the task. An Example is (predicted, gold).",
        )
    if len(annotated) < len(given):
        sentence = (
            f"{len(given) - len(annotated)} example(s) have no gold annotation set, and were not "
            "scored."
        )
        notes.append(Message("examples_without_gold", sentence))
    return annotated


def _checked_only(examples: Sequence["Example"], notes: list[Message]) -> list["Example"]:
    """Leave out the examples with silver labels, and point out those that may mislead."""
    checked = [example for example in examples if not is_unchecked(example.reference)]
    if not checked:
        raise InputError(
            "A model or a list made these labels, and nobody has checked them, so they are no "
            "measure of a model.",
            "Score against texts that people have annotated.",
        )
    docs = [example.reference for example in checked]
    if len(checked) < len(examples):
        sentence = (
            f"{len(examples) - len(checked):,} text(s) were not scored, because nobody has checked "
            "their labels."
        )
        notes.append(Message("unchecked_left_out", sentence))
    if reviewed := {doc.user_data.get("id") for doc in docs if doc.user_data.get("reviewed")}:
        sentence = (
            f"WARNING: {len(reviewed):,} of the scored documents were corrected in a review. A "
            "review finds only the slips that a model disagrees with, so the scores may be too "
            "high."
        )
        notes.append(Message("reviewed_texts_scored", sentence, "warning"))
    if chosen := sum(drawn(doc).get("role") == "train" for doc in docs):
        sentence = (
            f"WARNING: {chosen:,} of the scored passages were chosen for being hard, and not at "
            "random, so the scores do not hold for the pool."
        )
        notes.append(Message("chosen_passages_scored", sentence, "warning"))
    return checked


def _on_unknown_labels(docs: Sequence["Doc"]) -> list[Message]:
    unknown = Counter(label for doc in docs for label in unknown_labels(doc))
    sentences = (
        f"{label} was on offer for {len(docs) - count:,} of the {len(docs):,} scored texts. Its "
        "scores speak for those alone, and it weighs that much less in the score for all labels."
        for label, count in sorted(unknown.items())
    )
    return [Message("label_partly_unknown", sentence) for sentence in sentences]


def metadata_column(docs: Sequence["Doc"], name: str) -> Coded:
    column = coded(field_values([meta_of(doc) for doc in docs], name))
    kept = [doc.user_data.get("unbinned", {}) for doc in docs]
    if find_name(name, {field for values in kept for field in values}):
        return replace(column, unbinned=coded(field_values(kept, name)))
    return column


def units_of(
    docs: Sequence["Doc"], unit: str | None, notes: list[Message]
) -> tuple[Items, str | None]:
    """Return each Doc's unit and the word for it: a field, or else what conversion recorded."""
    codes, word = _unit_codes(docs, unit, notes)
    if (sampling := sampling_weights(docs)) is None:
        if 0 < sum(WEIGHT_KEY in doc.user_data for doc in docs) < len(docs):
            sentence = (
                "Only some of these texts are from a test set with sampling weights, so every text "
                "counts once. The scores describe these texts. For the pool's, audit that test set "
                "alone."
            )
            notes.append(Message("weights_set_aside", sentence))
        return Items(np.ones(len(docs)), codes), word
    notes.append(auditing.passages_weighted())
    return Items(np.ones(len(docs)), codes, np.array(sampling)), word


def _weighted_confusion(
    examples: Sequence["Example"], task: Task, items: Items
) -> list[tuple[str, str, float]]:
    """Add up the confusion matrices of the examples with each weight, which are few."""
    weights, totals = items.counted(), defaultdict[tuple[str, str], float](float)
    for weight in np.unique(weights).tolist():
        alike = [examples[position] for position in np.flatnonzero(weights == weight).tolist()]
        for gold, predicted, count in task.count(alike).confusion:
            totals[gold, predicted] += weight * count
    return confusion_rows(totals)


def _unit_codes(
    docs: Sequence["Doc"], unit: str | None, notes: list[Message]
) -> tuple[Array, str | None]:
    if unit:
        column = metadata_column(docs, unit)
        values = [column.names[code].strip() for code in column.codes]
        for position, doc in enumerate(docs):
            if not values[position] and "id" in doc.user_data:  # its passages belong together
                values[position] = f"document {doc.user_data['id']}"
        return unit_codes(unit, coded(values), notes), unit
    if all("unit" in doc.user_data for doc in docs):
        return coded(doc.user_data["unit"] for doc in docs).codes, "unit"
    if all("id" in doc.user_data for doc in docs):
        sentence = "No unit was given, so each document counts as independent."
        notes.append(Message("documents_independent", sentence))
        return coded(doc.user_data["id"] for doc in docs).codes, "document"
    return np.arange(len(docs)), None


def _known_names(docs: Sequence["Doc"], names: TrainingNames | None) -> list[set[str]]:
    """Return for each Doc the keys of the names that its model was trained on."""
    if names is None:
        return []
    lists = [names(doc) if callable(names) else names for doc in docs]
    distinct = {id(texts): texts for texts in lists}  # many Docs share one list
    keys = {identity: set(map(name_key, texts)) for identity, texts in distinct.items()}
    return [keys[id(texts)] for texts in lists]


def _check_labels(counts: Counts, known: set[str], notes: list[Message]) -> None:
    """Refuse labels that are named otherwise on the two sides. `known` are the model's classes."""
    gold, predicted = set(), set()
    for block in counts.blocks:
        if block.label != ALL and "recall" in block.metrics:
            has_hit = block.counts["tp"].any()
            if has_hit or block.counts["fn"].any():
                gold.add(block.label)
            if has_hit or block.counts["fp"].any():
                predicted.add(block.label)
    for label in sorted(predicted - gold):
        if twin := find_name(label, gold - predicted):
            raise InputError(
                f"The gold label {twin!r} and the predicted {label!r} differ only in spelling.",
                "Rename one, or every such prediction counts as an error.",
            )
    if not gold or not gold <= known:  # a model that knows every class can only be wrong
        check_labels_meet(gold, predicted, notes)


def keep_one_label(counts: Counts, wanted: str) -> None:
    label = require_name("label", wanted, [b.label for b in counts.blocks if b.label != ALL])
    counts.blocks = [block for block in counts.blocks if block.label == label]
    counts.forecasts = [forecast for forecast in counts.forecasts if forecast.label == label]
