"""Partial pooling of the intraclass correlation over the groups of one attribute.

A group of two or three units cannot measure its own clustering, and alone gets an interval that
says nothing. docs/concepts/statistics.md gives the method and its coverage.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .intervals import (
    ENOUGH_EVENTS,
    PRIOR_WEIGHT,
    Array,
    Rates,
    Sample,
    estimate,
    jackknife,
    left_out,
    quietly,
    unit_size,
)

_PRIOR_CORRELATION = 0.05
MOST_POOLED = 4


class _Clustering(NamedTuple):
    """What one group shows of the correlation between the items of a unit."""

    correlation: Array
    weight: Array
    """Its degrees of freedom."""
    sharpness: Array
    """Near 1 for large units, and near 0 for small ones, which say little of a correlation."""
    unit_size: Array
    variance: Array
    """The jackknife's."""


@quietly
def estimate_together(samples: Sequence[Sample]) -> list[Rates]:
    """Estimate each group's rates. Means, and a group that has no other, are not pooled."""
    alone = [estimate(sample) for sample in samples]
    if len(samples) < 2:
        return alone
    shown = [_clustering(sample, rates) for sample, rates in zip(samples, alone, strict=True)]
    says = np.array([own.weight * own.sharpness for own in shown])
    said = says * np.array([own.correlation for own in shown])
    others_say = PRIOR_WEIGHT + says.sum(axis=0) - says
    others_said = PRIOR_WEIGHT * _PRIOR_CORRELATION + said.sum(axis=0) - said
    shared_dof = PRIOR_WEIGHT + np.sum([own.weight for own in shown], axis=0)
    return [
        _moderated(rates, own, np.maximum(total / weight, 0), weight, shared_dof)
        for rates, own, total, weight in zip(alone, shown, others_said, others_say, strict=True)
    ]


def _clustering(sample: Sample, rates: Rates) -> _Clustering:
    present = (sample.denominators > 0) * sample.copies
    without_each, size, p = left_out(sample), unit_size(sample), rates.value
    variance = jackknife(without_each, present)
    design_effect = variance * rates.denominator / (p * (1 - p))
    correlation = (design_effect - 1) / (size - 1)
    correlation = np.where(np.isfinite(correlation), np.clip(correlation, -1, 1), 0)

    events = rates.denominator * np.minimum(p, 1 - p)
    by_size = (rates.denominator / size - 1) * np.clip(events / ENOUGH_EVENTS, 0, 1)
    # A variance that hangs on one or two units is worth no more than those.
    without_each = np.where(present > 0, without_each, 0)
    mean = (without_each * present).sum(axis=1) / rates.units
    squares = (without_each - mean[:, None]) ** 2
    by_spread = 1.5 * (squares * present).sum(axis=1) ** 2 / (squares**2 * present).sum(axis=1)
    weight = np.where(rates.units > 1, np.fmax(np.fmin(by_size, by_spread), 0), 0)
    return _Clustering(correlation, weight, ((size - 1) / (size + 19)) ** 2, size, variance)


def _moderated(
    alone: Rates, own: _Clustering, elsewhere: Array, its_weight: Array, shared_dof: Array
) -> Rates:
    """Blend a group's own correlation with that `elsewhere`, but never undercut its jackknife."""
    pooled = 1 / (own.sharpness / its_weight + 1 / MOST_POOLED)
    dof = pooled + own.weight
    correlation = np.maximum((pooled * elsewhere + own.weight * own.correlation) / dof, 0)
    binomial = alone.value * (1 - alone.value)
    size = alone.denominator / (1 + (own.unit_size - 1) * correlation)
    size = np.where(binomial > 0, np.fmin(size, binomial / own.variance), size)
    is_pooled = alone.proportion & (own.unit_size > 1 + 1e-9)  # rounding must not decide
    return replace(
        alone,
        size=np.where(is_pooled, size, alone.size),
        variance=np.where(is_pooled, binomial / size, alone.variance),
        dof=np.where(is_pooled, dof, alone.dof),
        shared_dof=np.where(is_pooled, shared_dof, np.inf),
    )
