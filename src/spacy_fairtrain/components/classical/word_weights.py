"""Which words a linear model relies on, and whether models of other folds rely on them too."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from .estimators import Arrays
from .features import Features
from .targets import Target

_LISTED = 20
_STILL_STRONG = 50
"""In another fold, a word counts as strong if it is among so many."""
_CONSIDERED = 200


class StrongWord(NamedTuple):
    label: str
    word: str
    weight: float
    stability: float
    """The share of the folds in which it is strong too."""


class WordWeights:
    def __init__(self, features: Features, target: Target, labels: Sequence[str]) -> None:
        self.target, self.labels = target, labels
        self.columns, self.rows = features.single_words()
        self.words = [features.words[column] for column in self.columns]
        self.folds = Counter[str]()
        self.times_strong = Counter[tuple[str, str]]()

    def add_fold(self, columns: slice, model: Arrays) -> None:
        for label, ranked in self._ranked(columns, model, _STILL_STRONG):
            self.folds[label] += 1
            self.times_strong.update((label, word) for word, _ in ranked)

    def strongest(self, columns: slice, model: Arrays) -> Iterator[StrongWord]:
        for label, ranked in self._ranked(columns, model, _LISTED):
            for word, weight in ranked:
                stability = self.times_strong[label, word] / (self.folds[label] or np.nan)
                yield StrongWord(label, word, weight, stability)

    def _ranked(self, columns: slice, model: Arrays, count: int) -> Iterator[tuple[str, list[Any]]]:
        """Yield each label of one head, with its strongest words and their weights."""
        weights = model["weights0"]
        if len(model["present"]) < min(2, model["classes"]):  # it saw one class, or none
            return
        labels = self.target.weight_labels(self.labels[columns], [model])
        if weights.shape[1] < len(labels):
            weights = np.hstack([-weights, weights])
        for label, column in zip(labels, weights.T, strict=True):
            # Its own weight nominates a word, or any odd spelling of a strong one would be listed.
            nominated = np.argsort(-column[self.columns], kind="stable")[:_CONSIDERED]
            totals = self.rows[nominated] @ column
            best = [n for n in np.argsort(-totals, kind="stable")[:count] if totals[n] > 0]
            yield label, [(self.words[nominated[n]], float(totals[n])) for n in best]
