"""Direct standardisation: two groups' rates as they would be with the same mix of strata.

A stratum is a value of the field that is held equal, such as one period. The method is direct
standardisation; docs/concepts/statistics.md gives it and its coverage.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ...tasks.counts import Block
from ..groups import Coded
from .intervals import (
    Array,
    Rates,
    Ratios,
    Sample,
    joint_dof,
    kish_dof,
    left_out,
    quietly,
    stacked,
    unit_size,
)
from .partial_pooling import MOST_POOLED, estimate_together
from .unit_counts import Cells, Items

Strata = Mapping[tuple[int, int], Sample]
"""A sample for each group and stratum that occur together."""


class _Cell(NamedTuple):
    """One group in one stratum."""

    sample: Sample
    rates: Rates
    weight: Array
    """The stratum's share of the common mix, for each rate."""


def samples_by_stratum(
    items: Items, attribute: Coded, strata: Sequence[Coded], blocks: Sequence[Block]
) -> Strata:
    """Sum the blocks' counts by group and stratum. Several fields' strata are crossed."""
    stratum = np.zeros(len(attribute.codes), dtype="int64")
    for field in strata:
        stratum = np.unique(stratum * len(field.names) + field.codes, return_inverse=True)[1]
    # Texts of unknown date are not alike in date, so each group's are a stratum that no other has.
    is_known = np.all([field.is_known() for field in strata], axis=0)
    stratum = np.where(is_known, stratum, stratum.max() + 1 + attribute.codes)
    count = int(stratum.max()) + 1
    keys, codes = np.unique(attribute.codes * count + stratum, return_inverse=True)
    cells = Cells(items, codes, len(keys))
    by_cell = zip(*map(cells.samples, blocks), strict=True)
    return {divmod(int(key), count): stacked(of) for key, of in zip(keys, by_cell, strict=True)}


@quietly
def adjusted_ratios(samples: Strata, reference: int) -> dict[int, Ratios]:
    """Compare each other group with the reference, within the strata that both have."""
    rates = dict(zip(samples, estimate_together(list(samples.values())), strict=True))
    ratios = {}
    for group in sorted({group for group, _ in samples} - {reference}):
        own = [stratum for number, stratum in samples if number == group]
        shared = [stratum for stratum in own if (reference, stratum) in samples]
        if not shared:
            ratios[group] = _nothing_alike(rates[group, own[0]])
            continue
        sizes = [[rates[side, each].denominator for each in shared] for side in (group, reference)]
        weights = 1 / (1 / np.array(sizes)).sum(axis=0)
        weights = np.nan_to_num(weights / weights.sum(axis=0))
        first, second = (
            [
                _Cell(samples[side, stratum], rates[side, stratum], weight)
                for stratum, weight in zip(shared, weights, strict=True)
            ]
            for side in (group, reference)
        )
        ratios[group] = _compare(first, second)
    return ratios


def _nothing_alike(like: Rates) -> Ratios:
    zeros, unknown = np.zeros(len(like.value)), np.full(len(like.value), np.nan)
    rates = Rates(zeros, zeros, zeros, unknown, unknown, unknown, unknown, like.proportion, unknown)
    return Ratios(rates, rates, zeros, unknown, unknown)


def _compare(first: Sequence[_Cell], second: Sequence[_Cell]) -> Ratios:
    samples = [cell.sample for cell in (*first, *second)]
    units, at = np.unique(np.concatenate([each.units for each in samples]), return_index=True)
    copies = np.concatenate([each.copies for each in samples])[at]
    group, group_pulls = _standardise(first, units, copies)
    reference, reference_pulls = _standardise(second, units, copies)
    covariance = group_pulls * reference_pulls @ copies
    correlation = covariance / np.sqrt(group.variance * reference.variance)
    on_ratio = group_pulls / group.value[:, None] - reference_pulls / reference.value[:, None]
    return Ratios(
        group,
        reference,
        np.clip(np.nan_to_num(correlation, posinf=0, neginf=0), -1, 1),
        joint_dof(group, reference),
        on_ratio**2 @ copies,
    )


def _standardise(cells: Sequence[_Cell], units: Array, copies: Array) -> tuple[Rates, Array]:
    """Return one group's rates at the common mix, and how far each unit pulls them."""
    first, weights = cells[0].rates, np.array([cell.weight for cell in cells])

    def of_cells(name: str) -> Array:
        return np.where(weights > 0, [getattr(cell.rates, name) for cell in cells], np.nan)

    pulls, shares, alike = np.zeros((3, len(first.value), len(units)))
    alike_within_cells = np.zeros(len(first.value))
    for cell in cells:
        columns = np.searchsorted(units, cell.sample.units)
        share, correlated = _unit_shares(cell)
        pulls[:, columns] += _pulls(cell)
        shares[:, columns] += share
        alike[:, columns] += correlated
        alike_within_cells += correlated**2 @ cell.sample.copies

    value = np.where(weights.any(axis=0), np.nansum(weights * of_cells("value"), axis=0), np.nan)
    binomial, by_unit = value * (1 - value), pulls**2 @ copies
    variances = weights**2 * np.where(
        first.proportion, 1 / of_cells("size"), _variances_of_means(cells, of_cells("variance"))
    )
    total = np.nansum(variances, axis=0)
    # A unit that lies in several strata ties their errors together.
    size = 1 / (total + alike**2 @ copies - alike_within_cells)
    size = np.where(binomial > 0, np.fmin(size, binomial / by_unit), size)
    dof = total**2 / np.nansum(variances**2 / of_cells("dof"), axis=0)
    most = kish_dof(shares, copies) + MOST_POOLED * first.proportion
    denominator = np.nansum(of_cells("denominator"), axis=0)
    rates = Rates(
        numerator=value * denominator,
        denominator=denominator,
        units=(shares > 0) @ copies,
        value=value,
        variance=np.where(first.proportion, binomial / size, np.maximum(total, by_unit)),
        size=size,
        dof=np.fmin(dof, most),
        proportion=first.proportion,
        shared_dof=np.min([cell.rates.shared_dof for cell in cells], axis=0),
    )
    return rates, pulls


def _pulls(cell: _Cell) -> Array:
    """Return each unit's part of the jackknife, so that the squares add up to the variance."""
    change = cell.rates.value[:, None] - left_out(cell.sample)
    scale = cell.weight * np.sqrt((cell.rates.units - 1) / cell.rates.units)
    pulls = change * scale[:, None]
    return np.where(np.isfinite(pulls), pulls, 0)


def _unit_shares(cell: _Cell) -> tuple[Array, Array]:
    """Return each unit's share of the rate, and that times the root of the cell's correlation."""
    rates = cell.rates
    shares = np.nan_to_num(cell.sample.denominators * (cell.weight / rates.denominator)[:, None])
    correlation = (rates.denominator / rates.size - 1) / (unit_size(cell.sample) - 1)
    correlation = np.where(np.isfinite(correlation), np.clip(correlation, 0, 1), 0)
    return shares, shares * np.sqrt(correlation)[:, None]


def _variances_of_means(cells: Sequence[_Cell], variances: Array) -> Array:
    """Give a cell of one unit, which shows no variance, that of the group's units at large."""
    means = np.hstack([cell.sample.numerators / cell.sample.denominators for cell in cells])
    copies = np.isfinite(means) * np.concatenate([cell.sample.copies for cell in cells])
    means, count = np.where(copies > 0, means, 0), copies.sum(axis=1)
    middle = (means * copies).sum(axis=1) / count
    of_one_unit = ((means - middle[:, None]) ** 2 * copies).sum(axis=1) / (count - 1)
    has_several = np.array([cell.rates.units > 1 for cell in cells])
    return np.where(has_several, variances, np.fmax(variances, of_one_unit))
