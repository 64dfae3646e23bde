"""Summing a task's counts by unit and group, into the samples that rates are estimated from."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from ...metrics import METRICS, Metric
from ...tasks.counts import Block, Formula
from .intervals import Array, Sample, quietly


@dataclass(frozen=True)
class Items:
    """Documents, or sets of table rows that are alike in every respect."""

    weights: Array
    units: Array | None
    """None where every row is a unit of its own."""
    sampling: Array | None = None
    """How much of the corpus each item stands for, where they were sampled with unequal chances."""

    def sampling_of(self, items: Array | list[int]) -> Array | None:
        return None if self.sampling is None else self.sampling[items]

    def counted(self, groups: Array | None = None) -> Array:
        """Return how much each item counts within its group, or else among all."""
        if self.sampling is None:
            return self.weights
        groups = np.zeros(len(self.weights), dtype=int) if groups is None else groups
        return np.asarray(self.weights * effective_weights(self.sampling, groups))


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
        self.items, self.groups, self.cell = items, groups, cell
        self.units = keys % span
        self.copies = np.ones(len(keys)) if merged else items.weights[self.units].astype(float)
        self.edges = np.searchsorted(keys // span, np.arange(count + 1))

    @quietly
    def samples(self, block: Block) -> list[Sample]:
        """Return a sample of the block's rates for each group."""
        adder = self._adder_for(block)
        totals = {name: adder @ values for name, values in block.counts.items()}
        metrics = [METRICS[name] for name in block.metrics]
        denominators = np.array([weighted_sum(metric.denominator, totals) for metric in metrics])
        numerators = np.zeros_like(denominators)
        for row, metric in enumerate(metrics):
            numerators[row] = weighted_sum(metric.numerator, totals)
        is_proportion = np.array([self._is_proportion(metric, totals) for metric in metrics])
        samples = []
        for cells in map(slice, self.edges, self.edges[1:]):
            above, below, copies = numerators[:, cells], denominators[:, cells], self.copies[cells]
            counts = {name: values[cells] for name, values in totals.items()}
            least_variance = np.zeros(len(metrics))
            for row, metric in enumerate(metrics):
                if formula := block.formulas.get(metric.name):
                    above[row] = _as_ratio(formula, counts, below[row], copies)
                if metric.squares:
                    squares = counts[metric.squares]
                    least_variance[row] = _variance_of_mean(above[row], squares, below[row], copies)
            samples.append(
                Sample(above, below, copies, self.units[cells], is_proportion, least_variance)
            )
        return samples

    def _adder_for(self, block: Block) -> Any:
        if block.reweighting is None or self.items.sampling is None:
            return self.adder
        own = effective_weights(self.items.sampling * block.reweighting, self.groups)
        weights = self.items.weights * np.nan_to_num(own)  # a group may lack the label throughout
        return sparse.csr_array((weights, (self.cell, np.arange(len(self.cell)))), dtype=float)

    def _is_proportion(self, metric: Metric, totals: Mapping[str, Array]) -> bool:
        """Decide for all groups at once, since their intervals are joined."""
        if metric.proportion_below is None:
            return metric.proportion
        groups = np.repeat(np.arange(len(self.edges) - 1), np.diff(self.edges))
        above, below = (
            np.bincount(groups, weighted_sum(side, totals) * self.copies)
            for side in (metric.numerator, metric.denominator)
        )
        return bool((above <= metric.proportion_below * below).all())


def _variance_of_mean(sums: Array, squares: Array, sizes: Array, copies: Array) -> float:
    """Return the variance that a mean would have if its terms were independent."""
    count = sizes @ copies
    variance = np.maximum(squares @ copies / count - (sums @ copies / count) ** 2, 0)
    return float(variance / (count - 1))


def _as_ratio(formula: Formula, counts: Mapping[str, Array], sizes: Array, copies: Array) -> Array:
    """Return numerators that make a score of pooled counts a ratio over the units' `sizes`.

    The ratio equals the score, and leaving out a unit moves it as that moves the score.
    """
    pooled = {name: np.atleast_1d(values @ copies) for name, values in counts.items()}
    score = formula(pooled)
    without = formula({name: pooled[name] - values for name, values in counts.items()})
    total = sizes @ copies
    pulls = (score - without) * (total - sizes)
    return np.asarray(score * sizes + pulls - sizes * (pulls @ copies) / total)


def errors_by_item(block: Block) -> Array:
    """Return what each item lacks of a perfect score, by the block's first metric."""
    metric = METRICS[block.metrics[0]]
    counts = {name: values.astype(float) for name, values in block.counts.items()}
    return np.asarray(
        weighted_sum(metric.denominator, counts) - weighted_sum(metric.numerator, counts)
    )


def weighted_sum(weights: Mapping[str, float], counts: Mapping[str, Any]) -> Any:
    """Add up counts as a metric's numerator or denominator says."""
    return sum(weight * counts[name] for name, weight in weights.items())
