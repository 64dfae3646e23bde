"""Pairing predicted spans with gold ones, and naming what went wrong with the rest."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from .mistakes import Mention

if TYPE_CHECKING:
    from spacy.tokens import Span


class Prediction(NamedTuple):
    mention: Mention
    score: float | None


class FalseNegative(NamedTuple):
    """A gold span that was not found."""

    gold: Mention
    kind: str
    """untagged, wrong_label or wrong_boundary."""
    instead: Prediction | None
    """The false positive in its place."""


@dataclass
class Matched:
    gold: dict[Mention, "Span"]
    predicted: list[Prediction]
    hits: dict[Mention, int]
    """For each gold span that was found, the position of its prediction."""

    def false_positives(self) -> list[Prediction]:
        right = set(self.hits.values())
        return [item for position, item in enumerate(self.predicted) if position not in right]

    def false_negatives(self) -> list[FalseNegative]:
        false_positives = self.false_positives()
        return [_explain(gold, false_positives) for gold in self.gold if gold not in self.hits]


def _explain(gold: Mention, false_positives: Sequence[Prediction]) -> FalseNegative:
    """Name how a gold span was missed, by the false positive that is most like it."""

    def has_same_words(prediction: Prediction) -> bool:
        return (prediction.mention.start, prediction.mention.end) == (gold.start, gold.end)

    def likeness(prediction: Prediction) -> tuple[bool, bool, int]:
        mention = prediction.mention
        return has_same_words(prediction), mention.label == gold.label, gold.shared(mention)

    overlapping = [prediction for prediction in false_positives if gold.shared(prediction.mention)]
    if not overlapping:
        return FalseNegative(gold, "untagged", None)
    nearest = max(overlapping, key=likeness)
    return FalseNegative(
        gold, "wrong_label" if has_same_words(nearest) else "wrong_boundary", nearest
    )


def exact_hits(gold: Sequence[Mention], predicted: Sequence[Mention]) -> dict[Mention, int]:
    """Pair the spans that have the same words and label."""
    wanted = set(gold)
    return {mention: position for position, mention in enumerate(predicted) if mention in wanted}


def overlapping_hits(gold: Sequence[Mention], predicted: Sequence[Mention]) -> dict[Mention, int]:
    """Make as many one-to-one pairs as possible and, of such pairings, share the most tokens."""
    from scipy.optimize import linear_sum_assignment

    if not gold or not predicted:
        return {}
    shared = np.array([[a.shared(b) if a.label == b.label else 0 for b in predicted] for a in gold])
    worth_of_a_pair = shared.sum() + 1
    gains = np.where(shared > 0, worth_of_a_pair + shared, 0)
    rows, columns = linear_sum_assignment(gains, maximize=True)
    pairs = zip(rows, columns, strict=True)
    return {gold[row]: int(column) for row, column in pairs if shared[row, column]}
