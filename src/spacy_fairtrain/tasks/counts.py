"""Counts for each item and label: all that the statistics know of a task."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import unknown
from ..metrics import ALL, SEVEN
from ..text.replies import NO_LABEL

Array = NDArray[Any]
Formula = Callable[[Mapping[str, Array]], Array]
"""Gives a score from pooled counts, for each entry of their arrays."""
NONE = "(none)"
"""In a confusion matrix, the side that has no label."""
CELLS = ("tp", "fp", "fn", "tn")
"""True positives, false positives, false negatives and true negatives."""


class Block(NamedTuple):
    """One label's counts, an entry for each item, and the rates that they define."""

    label: str
    level: str
    """What is counted: "document", "span" or "token"."""
    counts: Mapping[str, Array]
    metrics: Sequence[str]
    formulas: Mapping[str, Formula] = MappingProxyType({})
    """For the metrics that are no ratio of counts."""
    reweighting: Array | None = None
    """A factor for each item's sampling weight, if the label is known for only some items."""


class Forecasts(NamedTuple):
    """A label's probabilities, whether each came true, and the row that each belongs to."""

    label: str
    rows: Array
    probabilities: Array
    outcomes: Array


@dataclass
class Counts:
    blocks: list[Block]
    confusion: list[tuple[str, str, float]] = field(default_factory=list)
    forecasts: list[Forecasts] = field(default_factory=list)


def block_with(blocks: Sequence[Block], metric: str) -> Block:
    """Return the first of the blocks that defines a metric, with that metric alone."""
    for block in blocks:
        if metric in block.metrics:
            return block._replace(metrics=[metric])
    raise unknown("metric", metric, [name for block in blocks for name in block.metrics])


def empty_tally(items: int, names: Sequence[str]) -> defaultdict[str, dict[str, Array]]:
    """Return a table that gives each new label a zero for every count and item."""
    return defaultdict(lambda: {name: np.zeros(items, dtype="int64") for name in names})


def confusion_rows(pairs: Mapping[tuple[str, str], float]) -> list[tuple[str, str, float]]:
    return [(gold, predicted, count) for (gold, predicted), count in sorted(pairs.items())]


def class_block(label: str, gold: Array, predicted: Array, known: Array | bool = True) -> Block:
    """Count one label against the rest, from whether each item has it and is given it."""
    cells = {
        "tp": gold & predicted,
        "fp": ~gold & predicted,
        "fn": gold & ~predicted,
        "tn": ~gold & ~predicted,
    }
    return Block(label, "document", {name: cell & known for name, cell in cells.items()}, SEVEN)


def unfit_block(is_given: Array) -> Block:
    """Count a false positive for each item that was given something that is no label."""
    return class_block(NO_LABEL, np.zeros_like(is_given), is_given, is_given)


def exclusive_overall(right: Array, wrong: Array, level: str = "document") -> Block:
    """Count all labels together, where each item has exactly one, so that F equals accuracy."""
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
