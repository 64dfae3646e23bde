"""Differences between groups and trends over time, as contrasts of the corrected counts.

A count's interval is for this corpus. A comparison's also allows for the chance in which texts
and units the corpus has, as a regression's does.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtr, stdtrit

from ..fields.bins import MISSING
from ..fields.scales import Scale
from ..tasks.counts import Array
from .estimator import Count, Z
from .study import Grouping, Study

COLUMNS = [
    "attribute", "label", "comparison", "group", "reference", "estimate", "low", "high", "raw",
    "verdict", "note",
]  # fmt: skip
_YEARS = 10
_FEWEST_PERIODS = 3
_FEWEST_TEXTS = 5


def years_of(groups: Sequence[str]) -> Array | None:
    """Return the middle of each group that is a period, if the groups are periods."""
    scale = Scale((group for group in groups if group != MISSING), ".")
    if not scale.is_dates or not scale.is_evident or len(scale.places) < _FEWEST_PERIODS:
        return None
    return np.array([scale.places[x].middle if x in scale.places else np.nan for x in groups])


def are_tiny(texts: Array, sizes: Array) -> Array:
    """Mark the periods that have a few texts, and are far smaller than the others."""
    return np.asarray((texts < _FEWEST_TEXTS) & (sizes < sizes.mean() / 5))


class Variation(NamedTuple):
    """The best guess of a label's amount, and the size, of each unit within each group."""

    groups: Array
    units: Array
    sizes: Array
    amounts: Array


class Cells:
    """The combinations of a group and a unit."""

    def __init__(self, study: Study, grouping: Grouping) -> None:
        count = len(grouping.names)
        self.codes, keys = pd.factorize(study.units * count + grouping.codes)
        self.units, self.groups = np.divmod(keys, count)
        self.sizes = np.bincount(self.codes, study.sizes)

    def variation(self, amounts: Array) -> Variation:
        return Variation(self.groups, self.units, self.sizes, np.bincount(self.codes, amounts))


@dataclass(frozen=True)
class Comparer:
    """Compares one label's rates in the groups of one attribute."""

    names: Sequence[str]
    counts: Sequence[Count]
    sizes: Array
    variation: Variation
    is_tiny: Array

    def rows(self, reference: int) -> Iterator[dict[str, Any]]:
        """Yield the trend over three periods or more, and else each group's difference."""
        has_count = np.array([not np.isnan(count.corrected.value) for count in self.counts])
        has_count &= self.sizes > 0
        if (years := years_of(self.names)) is not None:
            is_usable = has_count & ~self.is_tiny & ~np.isnan(years)
            if len(np.unique(years[is_usable])) >= _FEWEST_PERIODS:
                yield self._trend(years, is_usable)
                return
        for code, name in enumerate(self.names):
            if code == reference or MISSING in name:
                continue
            row = {"comparison": "difference", "group": name, "reference": self.names[reference]}
            pair = np.array([code, reference])
            units = np.bincount(self.variation.groups)[pair]
            if lacking := [self.names[each] for each in (code, reference) if not has_count[each]]:
                yield row | {"note": f"there is no corrected count for {' or '.join(lacking)}"}
            elif units.min() < 2:
                yield row | {"note": f"{self.names[int(pair[units.argmin()])]} has only one unit"}
            else:
                yield row | self._contrast(pair, np.array([1.0, -1.0]), np.eye(2))

    def _trend(self, years: Array, is_usable: Array) -> dict[str, Any]:
        """Fit a line to the periods' rates, each weighted by its size."""
        is_period = ~np.isnan(years)
        used = np.flatnonzero(is_usable)
        used = used[np.argsort(years[used])]
        times = (years[used] - np.average(years[used], weights=self.sizes[used])) / _YEARS
        slope = self.sizes[used] * times / (self.sizes[used] @ times**2)
        row = {"comparison": "trend", "group": self.names[used[-1]]}
        row["reference"] = self.names[used[0]]
        if left_out := [self.names[int(x)] for x in np.flatnonzero(is_period & ~is_usable)]:
            row["note"] = f"without {', '.join(left_out)}, for lack of texts or of checked ones"
        return row | self._contrast(used, slope, np.column_stack([np.ones(len(used)), times]))

    def _contrast(self, groups: Array, weights: Array, model: Array) -> dict[str, Any]:
        """Join the groups' intervals by the method of variance estimates recovery (MOVER)."""
        counts = [self.counts[each] for each in groups]
        factors = weights / self.sizes[groups]
        value, low, high = (factors[:, None] * np.array([each.corrected for each in counts])).T
        # What the open part's own residuals add to the chance in the corpus.
        widening = np.array(
            [
                2 - each.open_size / size
                for each, size in zip(counts, self.sizes[groups], strict=True)
            ]
        )
        widening *= _shared_units(counts, factors)
        chance = self._chance(groups, factors, model)
        down, up = (
            np.sqrt(widening @ (limit(low, high) - value) ** 2 + chance)
            for limit in (np.minimum, np.maximum)
        )
        estimate, raw = value.sum(), factors @ [each.raw for each in counts]
        return {"estimate": estimate, "low": estimate - down, "high": estimate + up, "raw": raw}

    def _chance(self, groups: Array, factors: Array, model: Array) -> float:
        """Return the squared half-width that would remain if every text were checked."""
        place = np.full(len(self.names), -1)
        place[groups] = np.arange(len(groups))
        inside = place[self.variation.groups] >= 0
        codes, units, sizes, amounts = (each[inside] for each in self.variation)
        codes, total = place[codes], self.sizes[groups]
        bread = np.linalg.inv(model.T @ (model * total[:, None]))
        rates = model @ bread @ model.T @ np.bincount(codes, amounts, len(groups))
        leverage = np.bincount(units, sizes * ((model @ bread) * model).sum(axis=1)[codes])
        residuals = np.bincount(units, factors[codes] * (amounts - rates[codes] * sizes))
        expected = np.bincount(units, (factors[codes] * sizes) ** 2)
        dof = max(1, expected.sum() ** 2 / (expected @ expected) - 2)
        variance = (residuals**2 / np.maximum(1 - leverage, 0.1)).sum()
        return float(stdtrit(dof, 0.975) ** 2 * variance)


def _shared_units(counts: Sequence[Count], factors: Array) -> float:
    """Return by how much units that lie in several groups raise the contrast's variance."""
    units = np.array([unit for count in counts for unit in count.influence], dtype=int)
    parts = np.array(
        [f * x for count, f in zip(counts, factors, strict=True) for x in count.influence.values()]
    )
    if not parts.any():
        return 1.0
    joined = np.bincount(units, parts)
    return max(1.0, float(joined @ joined / (parts @ parts)))


def verdicts(table: pd.DataFrame) -> list[str]:
    """Judge whether each estimate differs from zero, allowing for their number by Holm's method.

    `clear` holds after that allowance, `tentative` only by its own interval.
    """
    value, low, high = (table[name].to_numpy(float) for name in ("estimate", "low", "high"))
    excludes_zero = (low > 0) | (high < 0)
    reach = np.where(value > 0, value - low, high - value)
    chances = 2 * ndtr(-Z * np.abs(value) / np.maximum(reach, 1e-300))
    order = np.argsort(chances)[: np.isfinite(value).sum()]
    is_clear = np.zeros(len(value), dtype=bool)
    is_clear[order] = np.logical_and.accumulate(
        chances[order] * np.arange(len(order), 0, -1) <= 0.05
    )
    cases = [np.isnan(value), ~excludes_zero, is_clear]
    return list(np.select(cases, ["not_estimable", "inconclusive", "clear"], "tentative").tolist())
