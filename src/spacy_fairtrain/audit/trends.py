"""Whether a score drifts along a scale, such as the year: a line through the units' rates."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse

from ..metrics import METRICS
from ..tasks import Task
from ..tasks.counts import Block
from .conclusions import with_conclusions
from .stats.intervals import Array, Columns, Sample, jackknife, kish_dof, quietly, t_quantile
from .stats.multiple_testing import leaders
from .stats.unit_counts import Cells, Items
from .verdicts import name_gaps

_KEYS = ["attribute", "label", "metric", "level", "first", "last"]
_CORRELATION = 0.05
"""Assumed within a unit, for the weights alone: ten times the words are not ten times the news."""
_FEWEST_UNITS = 4
_MOST_POINTS = 150


@dataclass(frozen=True)
class Slopes(Columns):
    value: Array
    variance: Array
    dof: Array
    units: Array
    middle: Array
    """The mean place on the scale."""
    at_middle: Array

    @property
    def estimable(self) -> Array:
        return np.asarray((self.units >= _FEWEST_UNITS) & np.isfinite(self.variance))

    @quietly
    def interval(self, level: float | Array = 0.95) -> tuple[Array, Array]:
        half_width = t_quantile(self.dof, level) * np.sqrt(self.variance)
        half_width = np.where(self.estimable, half_width, np.nan)
        return self.value - half_width, self.value + half_width

    def is_significant(self, alpha: Array | float) -> Array:
        low, high = self.interval(1 - alpha)
        return np.asarray((low > 0) | (high < 0))


class Scale:
    """The items, summed by unit and by their place on a scale. A unit may have several places."""

    def __init__(self, items: Items, numbers: Array) -> None:
        self.has_place = np.isfinite(numbers)
        places, place = np.unique(np.where(self.has_place, numbers, 0), return_inverse=True)
        units = np.arange(len(numbers)) if items.units is None else items.units
        if items.units is not None:
            items = replace(items, units=units.astype("int64") * len(places) + place)
        # Those with no place are a second group, which is never looked at.
        self.cells = Cells(items, (~self.has_place).astype(int), 2)
        cells = self.cells.units[: self.cells.edges[1]]
        if items.units is None:
            self.places, self.units = numbers[cells], cells
        else:
            self.places, self.units = places[cells % len(places)], cells // len(places)

    def sample(self, block: Block) -> Sample:
        """Return the rates of each point, under the unit that the point belongs to."""
        return replace(self.cells.samples(block)[0], units=self.units)


def trend_rows(
    scales: Mapping[str, Array], items: Items, blocks: Sequence[Block], task: Task
) -> tuple[pd.DataFrame, Slopes]:
    """Fit a line to each measure of error, along each scale. The frame says what each is of."""
    keys, slopes = [], [Slopes(*np.zeros((6, 0)))]
    for name, numbers in scales.items():
        if not np.isfinite(numbers).any():
            continue
        scale = Scale(items, numbers)
        ends = (scale.places.min(), scale.places.max())
        for block in blocks:
            metrics = [metric for metric in block.metrics if _has_trend(metric, block, task)]
            if metrics:
                keys += [(name, block.label, metric, block.level, *ends) for metric in metrics]
                slopes.append(fit(scale.sample(block._replace(metrics=metrics)), scale.places))
    return pd.DataFrame(keys, columns=_KEYS), Slopes.join(slopes)


@quietly
def trend_points(
    scales: Mapping[str, Array], items: Items, block: Block, task: Task
) -> pd.DataFrame:
    """Tabulate the headline score at each place of each scale, beside the fitted line."""
    rows = []
    for name, numbers in scales.items():
        if task.headline_metric in block.metrics and np.isfinite(numbers).any():
            scale = Scale(items, numbers)
            sample = scale.sample(block._replace(metrics=[task.headline_metric]))
            line, step = fit(sample, scale.places), _steps(scale.places)
            below = sample.denominators[0] * sample.copies
            sizes = np.bincount(step, below)
            places = np.bincount(step, below * scale.places) / sizes
            values = np.bincount(step, sample.numerators[0] * sample.copies) / sizes
            fitted = line.at_middle + line.value * (places - line.middle)
            fitted = np.clip(fitted, *METRICS[task.headline_metric].limits)
            points = zip(places, values, sizes, fitted, strict=True)
            rows += [(name, block.label, task.headline_metric, *each) for each in points if each[2]]
    return pd.DataFrame(rows, columns=[*_KEYS[:3], "place", "value", "denominator", "fitted"])


def _steps(places: Array) -> Array:
    """Give each place a number, or where there are very many, each run of neighbouring places."""
    distinct, step = np.unique(places, return_inverse=True)
    return step if len(distinct) <= _MOST_POINTS else step * _MOST_POINTS // len(distinct)


def _has_trend(metric: str, block: Block, task: Task) -> bool:
    is_density = block.level == task.density_level
    return bool(METRICS[metric].criterion) and metric != "positive_rate" and not is_density


@quietly
def fit(sample: Sample, places: Array) -> Slopes:
    """Fit weighted least squares, and jackknife it by unit. A unit may have several columns."""
    _, first_column, unit = np.unique(sample.units, return_index=True, return_inverse=True)
    adder = sparse.csr_array((np.ones(len(unit)), (np.arange(len(unit)), unit)))
    copies, sizes = sample.copies[first_column], sample.denominators @ adder
    discount = 1 / (1 + _CORRELATION * np.maximum(sizes - 1, 0))[:, unit]
    weights, scores = sample.denominators * discount, sample.numerators * discount
    middle = weights @ (sample.copies * places) / (weights @ sample.copies)
    x = places - middle[:, None]

    by_unit = [part @ adder for part in (weights, weights * x, weights * x**2, scores, scores * x)]
    totals = [(part @ copies)[:, None] for part in by_unit]
    without_each = _slope(*(total - part for total, part in zip(totals, by_unit, strict=True)))
    # Without a unit that alone has its place, rounding must not pass for a spread.
    spread_left = totals[2] - by_unit[2] - by_unit[1] ** 2 / (totals[0] - by_unit[0])
    without_each = np.where(spread_left > 1e-9 * totals[2], without_each, np.nan)
    present = (sizes > 0) * copies

    # Units that happen to agree do not show that independent items always would.
    count, hits = sample.denominators @ sample.copies, sample.numerators @ sample.copies
    rate = np.clip(hits / count, 1 / (count + 2), 1 - 1 / (count + 2))
    least = rate * (1 - rate) * (weights * discount * x**2 @ sample.copies) / totals[2][:, 0] ** 2
    variance = np.maximum(jackknife(without_each, present), np.where(sample.proportion, least, 0))
    dof = kish_dof(by_unit[2], copies)  # the units at the ends decide a slope
    has_spread = totals[2][:, 0] > 1e-18 * totals[0][:, 0] * middle**2
    slope = np.where(has_spread, _slope(*totals)[:, 0], np.nan)
    variance, at_middle = np.where(has_spread, variance, np.nan), (totals[3] / totals[0])[:, 0]
    return Slopes(slope, variance, dof, present.sum(axis=1), middle, at_middle)


def _slope(w: Array, wx: Array, wxx: Array, wy: Array, wxy: Array) -> Array:
    return np.asarray((wxy - wx * wy / w) / (wxx - wx**2 / w))


@quietly
def judge_trends(keys: pd.DataFrame, slopes: Slopes, alpha: Array, task: Task) -> pd.DataFrame:
    """Make the table of trends."""
    metrics = [METRICS[name] for name in keys["metric"]]
    # A straight line can run past the ends of a score's range, which no score does.
    lengths = (keys["last"] - keys["first"]).to_numpy(dtype=float)
    steepest = np.array([metric.largest_change for metric in metrics]) / lengths
    slope, low, high = np.clip([slopes.value, *slopes.interval()], -steepest, steepest)
    reasons = {
        f"there are fewer than {_FEWEST_UNITS} units": slopes.units < _FEWEST_UNITS,
        "nearly all units have the same value": ~slopes.estimable,
    }
    lines = np.array([abs(slopes.value), np.sqrt(slopes.variance)]) * lengths
    same = zip(keys["attribute"], *lines.round(10).tolist(), strict=True)
    leader = leaders(list(same), alpha)
    alpha = alpha[leader]
    significant = slopes.is_significant(alpha)[leader]
    table = keys[_KEYS[:3]].assign(
        slope=slope,
        low=low,
        high=high,
        first=keys["first"].astype(float),
        last=keys["last"].astype(float),
        units=slopes.units.astype(int),
        reason=np.select(list(reasons.values()), list(reasons), ""),
        level=keys["level"],
        clear_gap=name_gaps(significant, slopes.value, metrics, keys["level"].tolist(), task),
        alpha=np.where(slopes.estimable, alpha, np.nan),
    )
    return with_conclusions(table)
