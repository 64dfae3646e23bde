"""Summing a task's counts by unit and group, into the samples that rates are estimated from."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from ..metrics import METRICS
from ..tasks.counts import Block
from .intervals import Array, Sample, quietly


@dataclass(frozen=True)
class Items:
    """Documents, or sets of table rows that are alike in every respect."""

    weights: Array
    units: Array | None
    """None where every row is a unit of its own."""
    sampling: Array | None = None
    """How much of the corpus each item stands for, where they were drawn with unequal chances."""

    def sampling_of(self, items: Array | list[int]) -> Array | None:
        return None if self.sampling is None else self.sampling[items]


def effective_weights(weights: Array, groups: Array) -> Array:
    """Scale sampling weights so that each group's add up to its effective size (Kish).

    Unequal weights then give smaller counts, and so wider intervals. Equal ones all become 1.
    """
    scale = np.bincount(groups, weights)[groups] / np.bincount(groups, weights**2)[groups]
    return np.asarray((weights * scale).round(9))


class Cells:
    """The items of each group, summed by unit."""

    def __init__(self, items: Items, groups: Array, count: int) -> None:
        units = np.arange(len(groups)) if items.units is None else items.units
        span = int(units.max(initial=0)) + 1
        keys, cell = np.unique(groups.astype("int64") * span + units, return_inverse=True)
        merged = items.units is not None
        self.weights = items.weights if merged else np.ones(len(cell))
        if items.sampling is not None:
            self.weights = self.weights * effective_weights(items.sampling, groups)
        self.adder = sparse.csr_array((self.weights, (cell, np.arange(len(cell)))), dtype=float)
        self.units = keys % span
        self.copies = np.ones(len(keys)) if merged else items.weights[self.units].astype(float)
        self.edges = np.searchsorted(keys // span, np.arange(count + 1))

    @quietly
    def samples(self, block: Block) -> list[Sample]:
        """Return a sample of the block's rates for each group."""
        totals = {name: self.adder @ values for name, values in block.counts.items()}
        metrics = [METRICS[name] for name in block.metrics]
        numerators = np.array([weighted_sum(metric.numerator, totals) for metric in metrics])
        denominators = np.array([weighted_sum(metric.denominator, totals) for metric in metrics])
        is_proportion = np.array([metric.proportion for metric in metrics])
        samples = []
        for cells in map(slice, self.edges, self.edges[1:]):
            above, below, copies = numerators[:, cells], denominators[:, cells], self.copies[cells]
            least_variance = None
            if "squared" in totals:  # the variance of a mean of independent errors
                count = below @ copies
                mean_square = totals["squared"][cells] @ copies / count
                variance = np.maximum(mean_square - (above @ copies / count) ** 2, 0)
                least_variance = variance / (count - 1)
            samples.append(
                Sample(above, below, copies, self.units[cells], is_proportion, least_variance)
            )
        return samples


def weighted_sum(weights: Mapping[str, float], counts: Mapping[str, Any]) -> Any:
    """Add up counts as a metric's numerator or denominator says."""
    return sum(weight * counts[name] for name, weight in weights.items())
