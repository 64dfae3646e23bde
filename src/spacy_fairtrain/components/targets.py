"""What a scikit-learn learner is fitted to: one class, several classes, or a number."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np

from ..doc_data import VALUE_KEY
from ..tasks import Task
from .estimators import Arrays, outputs


class Problem(NamedTuple):
    """What one estimator is fitted on."""

    rows: Any
    targets: Any
    classes: int
    """The number of classes, or 0 for a number."""


class Target(ABC):
    """In each method, `truth` has a row for each text and a column for each label."""

    absent: ClassVar[float] = np.nan
    """The truth for a label that a text's `cats` do not hold."""

    @abstractmethod
    def problems(self, rows: Any, truth: Any) -> list[Problem]:
        """List what to fit: one problem for each of the learner's heads."""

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

    def problems(self, rows: Any, truth: Any) -> list[Problem]:
        return [Problem(rows, truth.argmax(axis=1), truth.shape[1])]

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
    def problems(self, rows: Any, truth: Any) -> list[Problem]:
        problems = []
        for column in truth.T:
            known = ~np.isnan(column)
            known_rows = rows if known.all() else rows[known]
            problems.append(Problem(known_rows, (column[known] >= 0.5).astype(int), 2))
        return problems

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
    def problems(self, rows: Any, truth: Any) -> list[Problem]:
        return [Problem(rows, truth[:, 0], 0)]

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
