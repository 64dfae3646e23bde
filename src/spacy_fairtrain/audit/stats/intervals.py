"""Intervals for rates and their ratios. docs/concepts/statistics.md gives the method.

Every function works on many rates at once, one for each row of its arrays.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

Array = NDArray[Any]
_ASSUMED_CORRELATION = 0.15
ENOUGH_EVENTS = 10
PRIOR_WEIGHT = 3
"""The degrees of freedom of the prior on the clustering, under partial pooling."""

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
class Columns:
    """Arrays of equal length, with an entry for each rate."""

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        def joined(name: str) -> Any:
            values = [getattr(part, name) for part in parts]
            is_nested = isinstance(values[0], Columns)
            return values[0].join(values) if is_nested else np.concatenate(values)

        return cls(*(joined(field.name) for field in fields(cls)))

    def take(self, rows: Array) -> Self:
        values = (getattr(self, field.name) for field in fields(self))
        return type(self)(
            *(value.take(rows) if isinstance(value, Columns) else value[rows] for value in values)
        )


@dataclass(frozen=True)
class Rates(Columns):
    numerator: Array
    denominator: Array
    units: Array
    value: Array
    variance: Array
    size: Array
    """The number of independent observations that would give this variance."""
    dof: Array
    proportion: Array
    shared_dof: Array
    """All that the groups of one attribute know of the clustering, under partial pooling."""

    @quietly
    def interval(self, level: float = 0.95) -> tuple[Array, Array]:
        low, high = self.bounds(t_quantile(self.dof, level))
        return np.where(self.units > 1, low, np.nan), np.where(self.units > 1, high, np.nan)

    def bounds(self, t: Array, growth: float = 1) -> tuple[Array, Array]:
        """Return Wilson's interval for a proportion, and the t interval for a mean."""
        p, k = self.value, t**2 / (self.size * growth)
        half = np.sqrt(k * p * (1 - p) + k**2 / 4)
        spread = t * np.sqrt(self.variance / growth)
        low = np.where(p == 0, 0, np.maximum((p + k / 2 - half) / (1 + k), 0))
        high = np.where(p == 1, 1, np.minimum((p + k / 2 + half) / (1 + k), 1))
        low = np.where(self.proportion, low, p - spread)
        return low, np.where(self.proportion, high, p + spread)


@dataclass(frozen=True)
class Ratios(Columns):
    group: Rates
    reference: Rates
    correlation: Array
    dof: Array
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
        t = t_quantile((self.dof + 1) * growth - 1, level)
        low1, high1 = self.group.bounds(t, growth)
        low2, high2 = self.reference.bounds(t, growth)
        p1, p2, r = self.group.value, self.reference.value, self.correlation
        low, high = _fieller_low(p1, low1, p2, high2, r), 1 / _fieller_low(p2, low2, p1, high1, r)
        spread = np.exp(t * np.sqrt(self.log_variance / growth))
        spread = np.where(np.isfinite(spread), spread, np.nan)
        low, high = np.fmin(low, self.value / spread), np.fmax(high, self.value * spread)
        known = self.estimable & ~np.isnan(self.value)
        return np.where(known, low, np.nan), np.where(known, high, np.nan)

    @quietly
    def difference_interval(self, level: float | Array = 0.95) -> tuple[Array, Array]:
        # Means are not pooled, so a large group must not lend a small one its degrees of freedom.
        (low1, high1), (low2, high2) = (
            side.bounds(t_quantile(np.where(side.proportion, self.dof, side.dof), level))
            for side in (self.group, self.reference)
        )
        p1, p2 = self.group.value, self.reference.value

        def joint(a: Array, b: Array) -> Array:
            squared = np.maximum(a**2 + b**2 - 2 * self.correlation * a * b, 0)
            return np.where(self.estimable, np.sqrt(squared), np.nan)

        return p1 - p2 - joint(p1 - low1, high2 - p2), p1 - p2 + joint(high1 - p1, p2 - low2)


@quietly
def estimate(sample: Sample) -> Rates:
    numerator, denominator = sample.numerators @ sample.copies, sample.denominators @ sample.copies
    value = numerator / denominator
    present = (sample.denominators > 0) * sample.copies
    by_unit = jackknife(left_out(sample), present)
    binomial = value * (1 - value)
    independent = denominator / _assumed_clustering(sample, numerator, denominator)
    of_a_mean = 0 if sample.least_variance is None else sample.least_variance
    least = np.where(sample.proportion, binomial / independent, of_a_mean)
    variance = np.fmax(by_unit, least)
    size = np.where(binomial > 0, binomial / variance, independent)
    dof = kish_dof(sample.denominators, sample.copies)
    units, unpooled = present.sum(axis=1), np.full(len(value), np.inf)
    return Rates(
        numerator, denominator, units, value, variance, size, dof, sample.proportion, unpooled
    )


@quietly
def compare(group: Sample, reference: Sample, rates: Sequence[Rates] | None = None) -> Ratios:
    """Estimate the ratios and differences of two groups' rates."""
    first, second = rates or (estimate(group), estimate(reference))
    dof = joint_dof(first, second)
    ratios = np.hstack(
        [left_out(group) / second.value[:, None], first.value[:, None] / left_out(reference)]
    )
    log_variance = jackknife(
        np.log(ratios), np.hstack([(s.denominators > 0) * s.copies for s in (group, reference)])
    )
    correlation = np.zeros(len(dof))
    if len(np.intersect1d(group.units, reference.units, assume_unique=True)):
        units = np.union1d(group.units, reference.units)
        a, b = over_units(group, units), over_units(reference, units)
        present = (a.denominators + b.denominators > 0) * 1.0
        shared = ((a.denominators > 0) & (b.denominators > 0)).any(axis=1)
        out_a, out_b = left_out(a), left_out(b)
        covariance = jackknife(out_a, present, out_b)
        scale = np.sqrt(
            np.fmax(first.variance, jackknife(out_a, present))
            * np.fmax(second.variance, jackknife(out_b, present))
        )
        correlation = np.where(shared, np.nan_to_num(covariance / scale, posinf=0, neginf=0), 0)
        log_variance = np.where(shared, jackknife(np.log(out_a / out_b), present), log_variance)
        pooled = kish_dof(a.denominators + b.denominators, a.copies)
        pooled += np.where(np.isfinite(first.shared_dof), PRIOR_WEIGHT, 0)
        # The pooled count alone would credit a small group with a large one's units.
        dof = np.where(shared, np.minimum(dof, pooled), dof)
    return Ratios(first, second, correlation, dof, log_variance)


@quietly
def joint_dof(first: Rates, second: Rates) -> Array:
    """Return the degrees of freedom of a ratio, by Welch and Satterthwaite's rule."""
    relative = [rate.variance / rate.value**2 for rate in (first, second)]
    welch = sum(relative) ** 2 / (relative[0] ** 2 / first.dof + relative[1] ** 2 / second.dof)
    smaller = np.minimum(first.dof, second.dof)
    # What both groups pooled must not be counted twice.
    most = np.maximum(first.shared_dof, smaller)
    return np.asarray(np.minimum(np.where(np.isfinite(welch), welch, smaller), most))


def _assumed_clustering(sample: Sample, numerator: Array, denominator: Array) -> Array:
    """Assume a design effect, where events are too few to show how they cluster in units."""
    events = np.minimum(numerator, denominator - numerator)
    correlation = _ASSUMED_CORRELATION * np.clip(1 - events / ENOUGH_EVENTS, 0, 1)
    return np.asarray(1 + (unit_size(sample) - 1) * correlation)


def t_quantile(dof: Array, level: float | Array) -> Array:
    return np.asarray(stdtrit(dof, (1 + level) / 2))


def left_out(sample: Sample) -> Array:
    """Compute each rate without each unit in turn."""
    x, n = sample.numerators, sample.denominators
    return np.asarray(((x @ sample.copies)[:, None] - x) / ((n @ sample.copies)[:, None] - n))


def jackknife(values: Array, weights: Array, others: Array | None = None) -> Array:
    """Return the variance from leave-one-out values, or their covariance with `others`."""
    count = weights.sum(axis=1)

    def centred(array: Array) -> Array:
        array = np.where(weights > 0, array, 0)
        return np.asarray(array - ((array * weights).sum(axis=1) / count)[:, None])

    deviations = centred(values)
    products = weights * deviations * (deviations if others is None else centred(others))
    return np.asarray((count - 1) / count * products.sum(axis=1))


def kish_dof(denominators: Array, copies: Array) -> Array:
    """Return the degrees of freedom of units of unequal sizes, by Kish's effective number."""
    return np.asarray(np.fmax(1, (denominators @ copies) ** 2 / (denominators**2 @ copies) - 1))


def stacked(samples: Sequence[Sample]) -> Sample:
    """Join samples of different rates for the same units."""
    floors = [sample.least_variance for sample in samples if sample.least_variance is not None]
    return Sample(
        np.vstack([sample.numerators for sample in samples]),
        np.vstack([sample.denominators for sample in samples]),
        samples[0].copies,
        samples[0].units,
        np.concatenate([sample.proportion for sample in samples]),
        np.concatenate(floors) if floors else None,
    )


def without_unit(sample: Sample, unit: int) -> Sample:
    """Return the same sample with nothing counted for one unit."""
    kept = sample.units != unit
    return replace(
        sample, numerators=sample.numerators * kept, denominators=sample.denominators * kept
    )


def unit_size(sample: Sample) -> Array:
    """Return the size of the unit that an average item lies in."""
    below = sample.denominators
    return np.asarray(np.fmax(below**2 @ sample.copies / (below @ sample.copies), 1))


def over_units(sample: Sample, units: Array) -> Sample:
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
