"""What a conversion did that a paper must report, counted when it happens."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from ..schema import ANNOTATORS
from .records import Record

Cause = Literal[
    "no_text", "only", "no_label", "label_dropped", "unclear_date", "unusable", "unfinished",
    "replaced", "with_document", "overlap", "repeated", "empty_span", "unread", "second_copy",
    "outvoted", "unfit_reply", "review", "prompted_test", "label_not_offered", "other",
]  # fmt: skip
"""Why something was left out. conversion.json stores these words, so they never change."""


@dataclass
class Events:
    label_field: str = ""
    """The column or field that the labels were taken from."""
    only: dict[str, list[str]] = field(default_factory=dict)
    """The conditions under `only` that left something out."""
    label_map: dict[str, str] = field(default_factory=dict)
    """What became of each label that was mapped, or that others were mapped to. "" drops it."""
    annotations: Counter[Cause] = field(default_factory=Counter)
    answers: Counter[Cause] = field(default_factory=Counter)
    """The annotations, and the answers from the rounds, that were left out."""
    merges: list[dict[str, Any]] = field(default_factory=list)
    """For the source, the rounds and the reviews: how often, and how well, annotators overlap."""
    reviewed: int = 0
    corrected: int = 0
    """The passages that were checked again, and those of them whose annotations then changed."""
    source: dict[str, Any] = field(default_factory=dict)
    _causes: dict[int, Cause] = field(default_factory=dict)

    def blame(self, record: Record, cause: Cause) -> None:
        """Say why a record is lost, should it be. The first cause counts."""
        self._causes.setdefault(id(record), cause)

    def cause_of(self, record: Record) -> Cause:
        return self._causes.get(id(record), "other")

    def lose(self, record: Record, cause: Cause) -> None:
        if ANNOTATORS in record.user_data:
            self.answers[cause] += 1
        else:
            self.blame(record, cause)

    def close_source(
        self, documents: Sequence[Sequence[Record]], kept: Sequence[Record], **more: Any
    ) -> None:
        """Count the documents of which no copy is kept. `documents` are the copies as read."""
        survivors = set(map(id, kept))
        lost = Counter(
            self.cause_of(copies[0])
            for copies in documents
            if survivors.isdisjoint(map(id, copies))
        )
        self._causes.clear()
        self.source = {"documents": len(kept), "left_out": dict(lost.most_common()), **more}

    def to_dict(self) -> dict[str, Any]:
        """Return the events that happened, as conversion.json has them."""
        events = {
            "source": self.source,
            "label_field": self.label_field,
            "only": self.only,
            "label_map": self.label_map,
            "annotations_left_out": dict(self.annotations.most_common()),
            "answers_left_out": dict(self.answers.most_common()),
            "merges": self.merges,
            "reviewed_passages": self.reviewed,
            "corrected_passages": self.corrected,
        }
        return {name: event for name, event in events.items() if event}


def dropped_share(conversion: Mapping[str, Any]) -> float:
    """Return the share of the texts that people labelled whose label the label map drops."""
    source = conversion.get("source", {})
    causes = (source.get("left_out", {}), conversion.get("answers_left_out", {}))
    dropped: int = sum(each.get("label_dropped", 0) for each in causes)
    kept: int = conversion["documents"] - source.get("unchecked", 0)
    return dropped / (dropped + max(1, kept))
