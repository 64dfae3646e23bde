"""What every estimate starts from: a system's labels for a corpus, and a checked sample."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..tasks.counts import Array

Kind = Literal["share", "count", "number"]
"""Whether a text has a label or not, has it any number of times, or has a number of any sign."""
MOST_ADDED = 0.1
"""The share of a corpus that may be newer than the sample, where no interval can allow for it."""


@dataclass(frozen=True, kw_only=True)
class Amounts:
    """How much of one label there is in each text of the corpus, and of the sample."""

    raw: Array
    """The system's amount in each text of the corpus."""
    known: Array
    """The gold amount in the part of each text that a person has annotated."""
    open_raw: Array
    """The system's amount in the other part."""
    open_sizes: Array
    """The size of that other part."""
    is_unrepresented: Array
    """Marks the texts of a stratum from which nothing was checked."""
    gold: Array
    """The gold amount in each text of the sample."""
    predicted: Array
    weights: Array
    """How much each text of the sample stands for. With 0, it says nothing of the open parts."""


@dataclass(frozen=True)
class Grouping:
    """An attribute's groups, and the number of each text's."""

    names: Sequence[str]
    codes: Array
    sample_codes: Array
    """-1 for a group that the corpus lacks."""
    unlike_labels: Collection[str] = ()
    """The labels for which the groups' samples are plainly unlike their texts in the corpus."""

    def sums(self, values: Array | None = None) -> Array:
        return np.bincount(self.codes, values, len(self.names))


@dataclass(frozen=True, kw_only=True)
class Sample:
    """The texts with both a gold label and a prediction. They need not belong to the corpus."""

    rows: Array
    """Their places among the corpus's texts, which are followed by any that are sampled only."""
    sizes: Array
    units: Array
    corpus_units: Array
    """The units as the corpus numbers them."""
    classes: Array | None = None
    folds: Array | None = None
    """Which model made each prediction, where several stood in for the one that counted."""
    is_all_that_is_known: bool = False
    """Whether the sample is exactly the annotated part of the corpus."""
    growth: Array | None = None
    """By what factor the texts that each one stands for have multiplied since the draw."""

    def share_added(self, weights: Array, rows: Array) -> float:
        """Return the share that had no chance of being drawn, of what these rows stand for."""
        if self.growth is None or not weights[rows].any():
            return 0.0
        return 1 - 1 / max(1.0, float(np.average(self.growth[rows], weights=weights[rows])))


@dataclass(frozen=True, kw_only=True)
class Study:
    kind: Kind
    labels: Sequence[str]
    amounts: Callable[[str], Amounts]
    """Made for one label at a time, to keep a large corpus with many labels small."""
    sizes: Array
    """For each text of the corpus, 1 or its number of words."""
    units: Array
    classes: Array | None = None
    """The number of each text's predicted class, where a text has exactly one true class."""
    groupings: Mapping[str, Grouping]
    sample: Sample
