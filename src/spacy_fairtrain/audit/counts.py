"""Counts for each item and label: all that the statistics know of a task."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from .intervals import Array, Sample, quietly
from .metrics import ALL, METRICS, SEVEN


class Block(NamedTuple):
    """One label's counts, an entry for each item, and the rates that they define."""

    label: str
    level: str
    """What is counted: "document", "span" or "token"."""
    counts: Mapping[str, Array]
    metrics: Sequence[str]


class Forecasts(NamedTuple):
    """A label's probabilities, whether each came true, and the row that each belongs to."""

    label: str
    rows: Array
    probabilities: Array
    outcomes: Array


@dataclass
class Counts:
    blocks: list[Block]
    confusion: list[tuple[str, str, int]] = field(default_factory=list)
    forecasts: list[Forecasts] = field(default_factory=list)


@dataclass(frozen=True)
class Items:
    """Documents, or sets of table rows that are alike in every respect."""

    weights: Array
    units: Array | None
    """None where every row is a unit of its own."""


def class_block(label: str, gold: Array, predicted: Array, known: Array | bool = True) -> Block:
    """One label against the rest, from whether each item has it and is given it."""
    cells = {
        "tp": gold & predicted,
        "fp": ~gold & predicted,
        "fn": gold & ~predicted,
        "tn": ~gold & ~predicted,
    }
    return Block(label, "document", {name: cell & known for name, cell in cells.items()}, SEVEN)


def exclusive_overall(right: Array, wrong: Array, level: str = "document") -> Block:
    """With one label each, an error is a false hit and a miss at once, so F equals accuracy."""
    zeros = np.zeros(len(right), dtype="int8")
    return Block(ALL, level, {"tp": right, "fn": wrong, "fp": zeros, "tn": zeros}, ("accuracy",))


def summed(blocks: Sequence[Block], metrics: Sequence[str]) -> Block:
    totals: dict[str, Any] = {
        name: sum(block.counts[name].astype("int32") for block in blocks)
        for name in blocks[0].counts
    }
    return Block(ALL, blocks[0].level, totals, metrics)


def error_block(gold: Array, predicted: Array) -> Block:
    errors = predicted - gold
    counts = {
        "absolute": np.abs(errors),
        "signed": errors,
        "squared": errors**2,
        "count": np.ones(len(errors)),
    }
    return Block(ALL, "document", counts, ("mae", "signed_error"))


class Cells:
    """The items of each group, summed by unit."""

    def __init__(self, items: Items, groups: Array, count: int) -> None:
        units = np.arange(len(groups)) if items.units is None else items.units
        span = int(units.max(initial=0)) + 1
        keys, cell = np.unique(groups.astype("int64") * span + units, return_inverse=True)
        merged = items.units is not None
        self.adder = sparse.csr_array(
            (items.weights if merged else np.ones(len(cell)), (cell, np.arange(len(cell)))),
            dtype=float,
        )
        self.units = keys % span
        self.copies = np.ones(len(keys)) if merged else items.weights[self.units].astype(float)
        self.edges = np.searchsorted(keys // span, np.arange(count + 1))

    @quietly
    def samples(self, block: Block) -> list[Sample]:
        """For each group, the block's rates."""
        totals = {name: self.adder @ values for name, values in block.counts.items()}
        metrics = [METRICS[name] for name in block.metrics]
        numerators = np.array(
            [sum(weight * totals[name] for name, weight in m.numerator.items()) for m in metrics]
        )
        denominators = np.array(
            [sum(weight * totals[name] for name, weight in m.denominator.items()) for m in metrics]
        )
        proportion = np.array([metric.proportion for metric in metrics])
        samples = []
        for part in map(slice, self.edges, self.edges[1:]):
            x, n, copies, least = (
                numerators[:, part],
                denominators[:, part],
                self.copies[part],
                None,
            )
            if "squared" in totals:
                count = n @ copies
                least = np.maximum(
                    totals["squared"][part] @ copies / count - (x @ copies / count) ** 2, 0
                ) / (count - 1)
            samples.append(Sample(x, n, copies, self.units[part], proportion, least))
        return samples


@quietly
def macro_sample(per_label: Sequence[Sample], row: int) -> Sample:
    """The mean of several rates as one ratio, which has the same value and, to first order,
    variance.
    """
    first = per_label[0]
    x, n = (
        np.array([getattr(sample, side)[row] for sample in per_label])
        for side in ("numerators", "denominators")
    )
    totals = (n @ first.copies)[:, None]
    rates = (x @ first.copies)[:, None] / totals
    size = len(per_label) ** 2 / (1 / totals).sum()
    denominators = size * (n / totals).mean(axis=0)
    numerators = rates.mean() * denominators + size * ((x - rates * n) / totals).mean(axis=0)
    return Sample(numerators[None], denominators[None], first.copies, first.units, np.array([True]))
