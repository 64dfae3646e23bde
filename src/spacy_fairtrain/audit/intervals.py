"""Intervals for rates and their ratios. docs/statistics.md gives the method and its coverage.

Every function works on many rates at once, one for each row of its arrays.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

Array = NDArray[Any]
_ASSUMED_CORRELATION = 0.15
_ENOUGH_EVENTS = 10

# Zero denominators are ordinary here, and their NaN means "cannot be estimated".
quietly = np.errstate(divide="ignore", invalid="ignore", over="ignore")


@dataclass(frozen=True)
class Sample:
    """One group's numerators and denominators, a row for each rate and a column for each unit."""

    numerators: Array
    denominators: Array
    copies: Array
    """How many identical units each column stands for."""
    units: Array
    """Each column's unit, in rising order."""
    proportion: Array
    """For each row, whether it lies between 0 and 1, and is no mean of errors."""
    least_variance: Array | None = None
    """For a mean, what independent documents would give."""


@dataclass(frozen=True)
class _Columns:
    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        def joined(values: list[Any]) -> Any:
            return (
                type(values[0]).join(values)
                if isinstance(values[0], _Columns)
                else np.concatenate(values)
            )

        return cls(
            *(joined([getattr(part, field.name) for part in parts]) for field in fields(cls))
        )

    def take(self, rows: Array) -> Self:
        values = (getattr(self, field.name) for field in fields(self))
        return type(self)(
            *(value.take(rows) if isinstance(value, _Columns) else value[rows] for value in values)
        )


@dataclass(frozen=True)
class Rates(_Columns):
    numerator: Array
    denominator: Array
    units: Array
    value: Array
    variance: Array
    size: Array
    """The number of independent observations that would give this variance."""
    freedom: Array
    proportion: Array

    @quietly
    def interval(self, level: float = 0.95) -> tuple[Array, Array]:
        low, high = self.bounds(_quantile(self.freedom, level))
        return np.where(self.units > 1, low, np.nan), np.where(self.units > 1, high, np.nan)

    def bounds(self, t: Array, growth: float = 1) -> tuple[Array, Array]:
        """Return Wilson's interval for a proportion, and the t interval for a mean."""
        p, k = self.value, t**2 / (self.size * growth)
        half = np.sqrt(k * p * (1 - p) + k**2 / 4)
        spread = t * np.sqrt(self.variance / growth)
        low = np.where(p == 0, 0, (p + k / 2 - half) / (1 + k))
        high = np.where(p == 1, 1, (p + k / 2 + half) / (1 + k))
        return np.where(self.proportion, low, p - spread), np.where(
            self.proportion, high, p + spread
        )


@dataclass(frozen=True)
class Ratios(_Columns):
    group: Rates
    reference: Rates
    correlation: Array
    freedom: Array
    log_variance: Array

    @property
    @quietly
    def value(self) -> Array:
        return np.asarray(self.group.value / self.reference.value)

    @property
    def estimable(self) -> Array:
        return np.asarray((self.group.units > 1) & (self.reference.units > 1))

    @quietly
    def interval(self, level: float | Array = 0.95, growth: float = 1) -> tuple[Array, Array]:
        """Return the interval, as it would be with `growth` times the units."""
        t = _quantile((self.freedom + 1) * growth - 1, level)
        (low1, high1), (low2, high2) = (
            self.group.bounds(t, growth),
            self.reference.bounds(t, growth),
        )
        p1, p2, r = self.group.value, self.reference.value, self.correlation
        low, high = _fieller_low(p1, low1, p2, high2, r), 1 / _fieller_low(p2, low2, p1, high1, r)
        spread = np.exp(t * np.sqrt(self.log_variance / growth))
        spread = np.where(np.isfinite(spread), spread, np.nan)
        low, high = np.fmin(low, self.value / spread), np.fmax(high, self.value * spread)
        known = self.estimable & ~np.isnan(self.value)
        return np.where(known, low, np.nan), np.where(known, high, np.nan)

    @quietly
    def difference_interval(self, level: float | Array = 0.95) -> tuple[Array, Array]:
        t = _quantile(self.freedom, level)
        (low1, high1), (low2, high2) = self.group.bounds(t), self.reference.bounds(t)
        p1, p2 = self.group.value, self.reference.value

        def joint(a: Array, b: Array) -> Array:
            return np.where(
                self.estimable,
                np.sqrt(np.maximum(a**2 + b**2 - 2 * self.correlation * a * b, 0)),
                np.nan,
            )

        return p1 - p2 - joint(p1 - low1, high2 - p2), p1 - p2 + joint(high1 - p1, p2 - low2)


@quietly
def estimate(sample: Sample) -> Rates:
    numerator, denominator = sample.numerators @ sample.copies, sample.denominators @ sample.copies
    value = numerator / denominator
    present = (sample.denominators > 0) * sample.copies
    jackknife = _jackknife(_left_out(sample), present)
    binomial = value * (1 - value)
    independent = denominator / _assumed_clustering(sample, numerator, denominator)
    least = np.where(
        sample.proportion,
        binomial / independent,
        0 if sample.least_variance is None else sample.least_variance,
    )
    variance = np.fmax(jackknife, least)
    size = np.where(binomial > 0, binomial / variance, independent)
    freedom = _kish(sample.denominators, sample.copies)
    return Rates(
        numerator,
        denominator,
        present.sum(axis=1),
        value,
        variance,
        size,
        freedom,
        sample.proportion,
    )


@quietly
def compare(
    group: Sample,
    reference: Sample,
    rates: tuple[Rates, Rates] | None = None,
    *,
    same_items: bool = False,
) -> Ratios:
    """Estimate the ratios and differences of two samples' rates.

    `same_items` is for two sets of predictions on the same texts, which share chance errors too.
    """
    first, second = rates or (estimate(group), estimate(reference))
    relative = [rate.variance / rate.value**2 for rate in (first, second)]
    welch = sum(relative) ** 2 / (
        relative[0] ** 2 / first.freedom + relative[1] ** 2 / second.freedom
    )
    freedom = np.where(np.isfinite(welch), welch, np.minimum(first.freedom, second.freedom))
    ratios = np.hstack(
        [_left_out(group) / second.value[:, None], first.value[:, None] / _left_out(reference)]
    )
    log_variance = _jackknife(
        np.log(ratios), np.hstack([(s.denominators > 0) * s.copies for s in (group, reference)])
    )
    correlation = np.zeros(len(freedom))
    if len(np.intersect1d(group.units, reference.units, assume_unique=True)):
        units = np.union1d(group.units, reference.units)
        a, b = _over(group, units), _over(reference, units)
        present = (a.denominators + b.denominators > 0) * 1.0
        shared = ((a.denominators > 0) & (b.denominators > 0)).any(axis=1)
        out_a, out_b = _left_out(a), _left_out(b)
        covariance = _jackknife(out_a, present, out_b)
        floors = (0, 0) if same_items else (first.variance, second.variance)
        scale = np.sqrt(
            np.fmax(floors[0], _jackknife(out_a, present))
            * np.fmax(floors[1], _jackknife(out_b, present))
        )
        correlation = np.where(shared, np.nan_to_num(covariance / scale, posinf=0, neginf=0), 0)
        log_variance = np.where(shared, _jackknife(np.log(out_a / out_b), present), log_variance)
        # The pooled count alone would credit a small group with a large one's units.
        freedom = np.where(
            shared, np.minimum(freedom, _kish(a.denominators + b.denominators, a.copies)), freedom
        )
    return Ratios(first, second, correlation, freedom, log_variance)


@quietly
def least_reach(first: Sample, second: Sample, freedom: Array) -> Array:
    """Return how far the interval of a difference on the same items must reach at least.

    It is McNemar's, with one more disagreement: that two models agree on a few items does not show
    that they always would.
    """
    errors = [sample.denominators - sample.numerators for sample in (first, second)]
    changes = errors[0] - errors[1]
    size = (first.denominators + second.denominators) @ first.copies / 2
    variance = np.abs(changes) @ first.copies + 1 - (changes @ first.copies) ** 2 / size
    reach = _quantile(freedom, 0.95) * np.sqrt(np.maximum(variance, 0)) / size
    return np.where(first.proportion, reach, 0)


def _assumed_clustering(sample: Sample, numerator: Array, denominator: Array) -> Array:
    """Assume a design effect, where events are too few to show how they cluster in units."""
    events = np.minimum(numerator, denominator - numerator)
    unit_size = sample.denominators**2 @ sample.copies / denominator
    correlation = _ASSUMED_CORRELATION * np.clip(1 - events / _ENOUGH_EVENTS, 0, 1)
    return np.asarray(1 + np.maximum(unit_size - 1, 0) * correlation)


def _quantile(freedom: Array, level: float | Array) -> Array:
    return np.asarray(stdtrit(freedom, (1 + level) / 2))


def _left_out(sample: Sample) -> Array:
    """Compute each rate without each unit in turn."""
    x, n = sample.numerators, sample.denominators
    return np.asarray(((x @ sample.copies)[:, None] - x) / ((n @ sample.copies)[:, None] - n))


def _jackknife(values: Array, weights: Array, others: Array | None = None) -> Array:
    """Return the variance from leave-one-out values, or their covariance with `others`."""
    count = weights.sum(axis=1)

    def centred(array: Array) -> Array:
        array = np.where(weights > 0, array, 0)
        return np.asarray(array - ((array * weights).sum(axis=1) / count)[:, None])

    deviations = centred(values)
    return np.asarray(
        (count - 1)
        / count
        * (weights * deviations * (deviations if others is None else centred(others))).sum(axis=1)
    )


def _kish(denominators: Array, copies: Array) -> Array:
    return np.asarray(np.fmax(1, (denominators @ copies) ** 2 / (denominators**2 @ copies) - 1))


def _over(sample: Sample, units: Array) -> Sample:
    """Return the same sample, with empty columns for the units that it lacks."""
    spread = np.zeros((2, len(sample.numerators), len(units)))
    spread[:, :, np.searchsorted(units, sample.units)] = sample.numerators, sample.denominators
    return Sample(spread[0], spread[1], np.ones(len(units)), units, sample.proportion)


def _fieller_low(p1: Array, low1: Array, p2: Array, high2: Array, correlation: Array) -> Array:
    """Return the lower limit of p1/p2 by MOVER, in a form that is exact where a rate is zero."""
    low1 = np.maximum(low1, 0)
    middle = p1 * p2 - correlation * (p1 - low1) * (high2 - p2)
    top, bottom = low1 * (2 * p1 - low1), high2 * (2 * p2 - high2)
    return np.where(top > 0, top / (middle + np.sqrt(np.maximum(middle**2 - top * bottom, 0))), 0.0)
