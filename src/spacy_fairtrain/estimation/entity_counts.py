"""Mentions by a field of the register, such as sex, corrected for missed and wrongly linked names.

Each value is counted as a label would be, and so are the others together. A share joins the two.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from spacy.tokens import Doc
from spacy.training import Example

from ..config.corpus_file import CorpusFile
from ..corpus.further_names import further_names_of
from ..evaluation.linked_texts import GoldLinks, gold_links, is_answer
from ..evaluation.register_fields import Field, grouping_fields
from ..linking.register import Register
from ..schema import is_unchecked, unknown_labels
from ..tasks.spans import Spans
from .counts import Counting
from .estimator import NO_ESTIMATE, Count, Interval, LabelEstimator
from .representativeness import Excerpts, with_unlike_labels
from .study import Study

COLUMNS = [
    "field", "value", "attribute", "group", "documents", "raw", "raw_share", "corrected", "low",
    "high", "share", "share_low", "share_high", "annotated_units", "note",
]  # fmt: skip
TOO_FEW_LINKS = "not corrected: too many held-out names have no gold link"
NOT_SEEN = "not corrected: no held-out name has a value in this field"
NOBODY = "no mention has a value in this field"

Meta = Mapping[str, str]
Groups = Mapping[str, Callable[[Meta], str]]
Stored = dict[str, Any]


class FieldCounts(NamedTuple):
    table: pd.DataFrame
    notes: list[str]


def count_by_fields(
    corpus: CorpusFile,
    register: Register,
    gold: Sequence[Doc],
    folds: Sequence[Sequence[Example]],
    documents: Callable[[], Iterable[Stored]],
    extra_groups: Groups = MappingProxyType({}),
    *,
    is_random: bool = False,
) -> FieldCounts:
    """Count the mentions with each value, and their share of those that have any, by group.

    `gold` is the annotated corpus, `folds` are each model's held-out predictions, and `documents`
    are as `annotate` stores them. `extra_groups` derive further groups from a text's metadata.
    `is_random` says that the held-out texts were drawn from these very documents.
    """
    rows, notes = [], []
    for field in grouping_fields(register):
        counting = FieldCounting(field, corpus, register, gold, folds, extra_groups)
        study = counting.study(documents())
        study = study if is_random else with_unlike_labels(study)
        own = list(counting.rows(study))
        if field.is_worth_counting({row["value"] for row in own}):
            rows += own
            notes += counting.notes()
    return FieldCounts(pd.DataFrame(rows, columns=COLUMNS), notes)


class FieldCounting(Counting):
    """Counts under a value the names that are linked to an entry with it."""

    def __init__(
        self,
        field: Field,
        corpus: CorpusFile,
        register: Register,
        gold: Sequence[Doc],
        folds: Sequence[Sequence[Example]],
        extra_groups: Groups,
    ) -> None:
        task = corpus.task_kind
        assert isinstance(task, Spans)
        self.field, self.corpus, self.register, self.spans = field, corpus, register, task.spans
        self.extra_groups = extra_groups
        self.values = sorted(filter(None, {field.value(link, register) for link in register}))
        held_out = [example.reference for fold in folds for example in fold]
        self.is_measured = all(each.is_scored for each in self._links(held_out))
        self.links = self._links([doc for doc in gold if not is_unchecked(doc)])
        self.span_labels = {each.label for each in self.links}
        self.is_linked = all(each.is_scored for each in self.links)
        self.sample = set(map(_passage, held_out)) if self.is_measured else set()
        groups = list(dict.fromkeys([*corpus.groups, *extra_groups]))
        super().__init__(task, groups, gold, folds if self.is_measured else [])
        self.errors = {}  # they are those of the spans' labels

    def _links(self, docs: Sequence[Doc]) -> list[GoldLinks]:
        spans = (span for doc in docs for span in self.spans(doc))
        links = gold_links(spans, self.register, self.corpus.person_labels)
        return [each for each in links if each.kind == self.field.kind]

    def _counted_as(self, link: str) -> list[str]:
        """List what a link adds one to: its value, and "not" each of the others."""
        if not (value := self.field.value(link, self.register)):
            return []
        return [_labels_of(each)[each != value] for each in self.values]

    def _amounts_in(self, doc: Doc) -> dict[str, float]:
        spans = self.spans(doc)
        links = [span.kb_id_ for span in spans]
        links += (name.link for span in spans for name in further_names_of(span))
        return dict(Counter(label for link in links for label in self._counted_as(link)))

    def _says_nothing_of(self, label: str, doc: Doc) -> bool:
        if not self.span_labels.isdisjoint(unknown_labels(doc)):
            return True
        if self.is_linked or _passage(doc) in self.sample:
            return False
        # Where many names await a link, leaving them out would leave out the hard ones.
        names = (span for span in self.spans(doc) if span.label_ in self.span_labels)
        return not all(is_answer(span.kb_id_, self.register) for span in names)

    def _group(self, name: str, meta: Meta) -> str:
        derive = self.extra_groups.get(name)
        return super()._group(name, {name: derive(meta)} if derive else meta)

    def _labels(self, counted: set[str]) -> list[str]:
        seen = [x for x in self.values if _labels_of(x)[0] in counted | self.gold_labels]
        return [label for value in seen for label in _labels_of(value)]

    def study(self, documents: Iterable[Stored]) -> Study:
        def relabelled(document: Stored) -> Stored:
            pairs = zip(document["found"], document["found_links"], strict=True)
            found = [[x, row[1], None] for row, (link, _) in pairs for x in self._counted_as(link)]
            return document | {"found": found}

        unit = self.corpus.unit
        texts = self._read(map(relabelled, documents), unit, (), Excerpts(self.vocabulary))
        return self._study(texts, unit)

    def rows(self, study: Study) -> Iterator[dict[str, Any]]:
        for value in self.values:
            labels = _labels_of(value)
            if labels[0] not in study.labels:
                continue
            estimators = [LabelEstimator(study, study.amounts(label)) for label in labels]
            for attribute, grouping in study.groupings.items():
                is_unlike = not set(labels).isdisjoint(grouping.unlike_labels)
                counts = (each.counts(grouping, is_unlike=is_unlike) for each in estimators)
                for group, size, own, others in zip(
                    grouping.names, grouping.sums().tolist(), *counts, strict=True
                ):
                    key = {"field": self.field.title, "value": value, "attribute": attribute}
                    yield key | {"group": group, "documents": size} | self._numbers(own, others)

    def _numbers(self, own: Count, others: Count) -> dict[str, Any]:
        corrected, share, note = own.corrected, share_of(own, others), own.note
        if own.open_size and not self.is_measured:
            note = TOO_FEW_LINKS
        elif own.rate and not any(has for has, _ in self.held_out_amounts):
            corrected, share, note = NO_ESTIMATE, NO_ESTIMATE, NOT_SEEN
        elif corrected.value + others.corrected.value == 0:
            note = NOBODY
        return {
            "raw": own.raw,
            "raw_share": own.raw / total if (total := own.raw + others.raw) else math.nan,
            **dict(zip(("corrected", "low", "high"), corrected, strict=True)),
            **dict(zip(("share", "share_low", "share_high"), share, strict=True)),
            "annotated_units": own.units,
            "note": note,
        }

    def notes(self) -> list[str]:
        title = self.field.title
        notes = [
            f"A share by {title} is of the mentions whose entry has a value for "
            f"{self.field.name}. Names that are not in the register, or whose entry has none, are "
            "in neither part of it."
        ]
        lacking = sum(each.without_link + each.no_entry for each in self.links)
        if lacking and self.is_linked:
            notes.append(
                f"The annotators linked {lacking:,} of {sum(x.mentions for x in self.links):,} "
                f"names to no entry. The corrected counts by {title} leave such names out."
            )
        return notes


def share_of(own: Count, others: Count) -> Interval:
    """Join two counts' intervals into that of the first one's share (MOVER)."""
    first, second = own.corrected, others.corrected
    if not first.value + second.value > 0:
        return NO_ESTIMATE
    value = first.value / (first.value + second.value)
    # A wrong link moves a name from one count to the other, which errors seen together add up.
    # Misses that go together would cancel, but the errors that a sample lacks need not be such.
    opposed = max(0.0, -_correlation(own.influence, others.influence))

    def reach(part: float, rest: float, limit: float) -> float:
        moves = (
            abs((a / (a + b) if a + b else limit) - value)
            for a, b in ((part, second.value), (first.value, rest))
        )
        one, other = moves
        return math.sqrt(one**2 + other**2 + 2 * opposed * one * other)

    low, high = value - reach(first.low, second.high, 0), value + reach(first.high, second.low, 1)
    return Interval(value, max(low, 0), min(high, 1))


def _correlation(first: Mapping[int, float], second: Mapping[int, float]) -> float:
    a, b = (np.array([each.get(unit, 0) for unit in first]) for each in (first, second))
    scale = math.sqrt((a @ a) * (b @ b))
    return float(a @ b / scale) if scale else 0.0


def _labels_of(value: str) -> tuple[str, str]:
    return f"is {value}", f"not {value}"


def _passage(doc: Doc) -> tuple[str, int]:
    return doc.user_data["id"], doc.user_data.get("offset", 0)
