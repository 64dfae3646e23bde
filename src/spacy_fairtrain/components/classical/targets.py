"""What a scikit-learn learner is fitted to: one class, several classes, or a number."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np

from ...schema import VALUE_KEY
from ...tasks import Task
from .estimators import Arrays, outputs


class Problem(NamedTuple):
    """What one estimator is fitted to."""

    known: Any
    """Marks the rows for which the truth is known."""
    targets: Any
    classes: int
    """The number of classes, or 0 for a number."""


_RARITY = (0, 0.25, -0.25, 0.5, -0.5, 0.75, 1, 1.5, 2, 3)
"""How far a decision may lean towards rare labels, by their log frequency. The mildest first."""
_SHIFTS = sorted(np.linspace(-3, 6, 37).tolist(), key=abs)
_FEWEST_FOR_OWN_THRESHOLD = 15


def _rarity(has: Any) -> Any:
    """Return how much rarer each label (column) is than the average one, on a log scale."""
    rarity = -np.log(has.sum(axis=0) + 1)
    return rarity - rarity.mean()


def _f_scores(has: Any, given: Any) -> tuple[float, float]:
    """Return the micro and the macro F-score, from tables with a column for each label."""
    right, total = (has & given).sum(axis=0), has.sum(axis=0) + given.sum(axis=0)
    macro = (2 * right / np.maximum(total, 1))[total > 0]
    return 2 * right.sum() / max(1, total.sum()), macro.mean() if len(macro) else 0.0


class Target(ABC):
    """In each method, `truth` has a row for each text and a column for each label."""

    absent: ClassVar[float] = np.nan
    """The truth for a label that a text's `cats` do not hold."""

    @abstractmethod
    def problem(self, truth: Any) -> Problem:
        """Say what to fit to the columns of one head."""

    @abstractmethod
    def best_offsets(self, raw: Any, truth: Any) -> tuple[Any, float]:
        """Return what to add to each column of held-out outputs, and how good they then are."""

    def heads(self, labels: int) -> list[slice]:
        """List for each of the learner's heads the columns that it predicts."""
        return [slice(0, labels)]

    @abstractmethod
    def activate(self, scaled: Any) -> Any:
        """Turn scaled outputs into probabilities or numbers."""

    @abstractmethod
    def loss(self, predicted: Any, truth: Any) -> float:
        """Sum the loss over the texts."""

    def raw_outputs(self, heads: Sequence[Arrays], rows: Any) -> Any:
        return outputs(heads[0], rows)

    def weight_labels(self, labels: Sequence[str], heads: Sequence[Arrays]) -> list[str]:
        """Name what each column of the heads' weights speaks for."""
        return list(labels)

    def chance(self, truth: Any) -> float:
        """Return the probability of a label when nothing is known."""
        return 0.5


class OneClass(Target):
    absent = 0.0

    def problem(self, truth: Any) -> Problem:
        return Problem(truth.any(axis=1), truth.argmax(axis=1), truth.shape[1])

    def best_offsets(self, raw: Any, truth: Any) -> tuple[Any, float]:
        rarity = _rarity(truth)

        def quality(strength: float) -> float:
            given = np.eye(raw.shape[1], dtype=bool)[(raw + strength * rarity).argmax(axis=1)]
            return sum(_f_scores(truth >= 0.5, given)) / 2

        best = max(_RARITY, key=quality)
        return best * rarity, quality(best)

    def activate(self, scaled: Any) -> Any:
        from scipy.special import softmax

        return softmax(scaled, axis=1)

    def loss(self, predicted: Any, truth: Any) -> float:
        return float(-np.nansum(truth * np.log(predicted + 1e-12)))

    def weight_labels(self, labels: Sequence[str], heads: Sequence[Arrays]) -> list[str]:
        return [labels[number] for number in heads[0]["present"]]

    def chance(self, truth: Any) -> float:
        return float(1 / truth.shape[1])


class SeveralClasses(Target):
    def heads(self, labels: int) -> list[slice]:
        return [slice(column, column + 1) for column in range(labels)]

    def problem(self, truth: Any) -> Problem:
        return Problem(~np.isnan(truth[:, 0]), (truth[:, 0] >= 0.5).astype(int), 2)

    def best_offsets(self, raw: Any, truth: Any) -> tuple[Any, float]:
        """Choose thresholds by the labels' frequency, since a rare one cannot have its own."""
        has, raw = truth >= 0.5, np.where(np.isnan(truth), -np.inf, raw)
        known = np.maximum((~np.isnan(truth)).sum(axis=0), 1)
        rarity = _rarity(has * (len(truth) / known))  # as if each were known for every text

        def quality(offsets: Any, columns: Any = slice(None)) -> float:
            return sum(_f_scores(has[:, columns], raw[:, columns] + offsets >= 0)) / 2

        choices = (shift + strength * rarity for strength in _RARITY[:7] for shift in _SHIFTS)
        offsets = max(choices, key=quality)
        shared_quality = quality(offsets)
        for column in np.flatnonzero(has.sum(axis=0) >= _FEWEST_FOR_OWN_THRESHOLD):
            scores = [quality(offsets[column] + shift, [column]) for shift in _SHIFTS]
            offsets[column] += _SHIFTS[int(np.argmax(scores))] / 2  # half, since it is noisy
        return offsets, shared_quality

    def raw_outputs(self, heads: Sequence[Arrays], rows: Any) -> Any:
        return np.hstack([np.diff(outputs(head, rows)) for head in heads])

    def activate(self, scaled: Any) -> Any:
        from scipy.special import expit

        return expit(scaled)

    def loss(self, predicted: Any, truth: Any) -> float:
        if_present = truth * np.log(predicted + 1e-12)
        if_absent = (1 - truth) * np.log(1 - predicted + 1e-12)
        return float(-np.nansum(if_present + if_absent))


class Number(Target):
    def problem(self, truth: Any) -> Problem:
        return Problem(np.ones(len(truth), dtype=bool), truth[:, 0], 0)

    def best_offsets(self, raw: Any, truth: Any) -> tuple[Any, float]:
        return np.zeros(1), -self.loss(raw, truth)

    def activate(self, scaled: Any) -> Any:
        return scaled

    def loss(self, predicted: Any, truth: Any) -> float:
        return float(np.abs(predicted - truth).sum())

    def weight_labels(self, labels: Sequence[str], heads: Sequence[Arrays]) -> list[str]:
        return [f"lower {VALUE_KEY}", f"higher {VALUE_KEY}"]


def target_for(task: Task) -> Target:
    if task.numeric:
        return Number()
    return OneClass() if task.exclusive else SeveralClasses()
