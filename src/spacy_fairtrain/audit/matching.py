"""Pairing predicted spans with gold ones, and naming what went wrong with the rest."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from ..tasks import SPANS_KEY, span_scores, spans_of

if TYPE_CHECKING:
    from spacy.tokens import Span
    from spacy.training import Example


class Mention(NamedTuple):
    """A span, in the gold Doc's tokens."""

    start: int
    end: int
    label: str

    def shared(self, other: "Mention") -> int:
        return max(0, min(self.end, other.end) - max(self.start, other.start))


@dataclass
class Matched:
    gold: dict[Mention, "Span"]
    predicted: list[tuple[Mention, float | None]]
    hits: dict[Mention, int]
    """For each gold span that was found, the position of its prediction."""

    @property
    def false(self) -> list[tuple[Mention, float | None]]:
        right = set(self.hits.values())
        return [item for position, item in enumerate(self.predicted) if position not in right]

    def misses(self) -> list[tuple[Mention, str, tuple[Mention, float | None] | None]]:
        """Each gold span that was not found, how it was missed, and the false hit in its place."""
        false, misses = self.false, []
        for gold in self.gold:
            if gold not in self.hits:
                near = [item for item in false if gold.shared(item[0])]
                best = max(
                    near,
                    key=lambda item: (
                        item[0][:2] == gold[:2],
                        item[0].label == gold.label,
                        gold.shared(item[0]),
                    ),
                    default=None,
                )
                misses.append(
                    (
                        gold,
                        "untagged"
                        if best is None
                        else "wrong_label"
                        if best[0][:2] == gold[:2]
                        else "wrong_boundary",
                        best,
                    )
                )
        return misses


def match_spans(
    example: "Example", task: str, *, matching: str = "exact", spans_key: str = SPANS_KEY
) -> Matched:
    reference = example.reference
    gold = {
        Mention(span.start, span.end, span.label_): span
        for span in spans_of(reference, task, spans_key)
    }
    scores = span_scores(example.predicted, spans_key)
    predicted: list[tuple[Mention, float | None]] = []
    for span in spans_of(example.predicted, task, spans_key):
        tokens = example.alignment.x2y[span.start : span.end]
        # As in spaCy, nothing is scored where the annotation is marked as missing.
        if len(tokens) and (
            task != "ner" or all(token.ent_iob for token in reference[tokens[0] : tokens[-1] + 1])
        ):
            predicted.append(
                (
                    Mention(int(tokens[0]), int(tokens[-1]) + 1, span.label_),
                    scores.get((span.start, span.end, span.label_)),
                )
            )
    predicted = sorted(
        predicted if task == "ner" else dict(predicted).items(), key=lambda item: item[0]
    )
    if matching == "exact":
        hits = {
            mention: position for position, (mention, _) in enumerate(predicted) if mention in gold
        }
    else:
        hits = _by_overlap(sorted(gold), [mention for mention, _ in predicted])
    return Matched(gold, predicted, hits)


def _by_overlap(gold: list[Mention], predicted: list[Mention]) -> dict[Mention, int]:
    """As many one-to-one pairs as possible and, among those pairings, the most shared tokens."""
    if not gold or not predicted:
        return {}
    shared = np.array([[a.shared(b) * (a.label == b.label) for b in predicted] for a in gold])
    rows, columns = linear_sum_assignment((shared > 0) * (shared.sum() + 1) + shared, maximize=True)
    return {
        gold[row]: int(column)
        for row, column in zip(rows, columns, strict=True)
        if shared[row, column]
    }
