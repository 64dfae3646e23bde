"""From the metadata of the items to what an audit compares by: groups, strata and scales."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ..bins import is_no_value, positions
from ..errors import InputError, listing
from ..notes import beyond_groups as sentences
from ..values import find_name, require_name
from .groups import Coded, Options, as_names, make_groups
from .intervals import Array

_FEWEST_STEPS = 3
"""Two numbers are two groups, and often a code for something that has no order."""


@dataclass(frozen=True)
class Fields:
    """What an audit knows of each item beside its groups."""

    strata: Mapping[str, Coded] = field(default_factory=dict)
    """The fields to adjust for."""
    scales: Mapping[str, Array] = field(default_factory=dict)
    """For each field that gets a trend, its numbers, with NaN for none."""
    unit_names: Coded | None = None


def read_fields(
    columns: Mapping[str, Coded],
    groups: Sequence[str],
    unit_names: Coded | None,
    weights: Array | None,
    options: Options,
    notes: list[str],
    unbinned: Mapping[str, Coded] | None = None,
) -> tuple[dict[str, Coded], Fields]:
    """Return the attributes to compare by, and the rest.

    `columns` holds `options.fields`, and `unbinned` the numbers behind any that are bins already.
    """
    groups, adjust_for = as_names(groups), as_names(options.adjust_for)
    bins = {
        require_name("group attribute", name, [*groups, *adjust_for]): width
        for name, width in options.bins.items()
    }
    of_groups = replace(options, bins={name: bins[name] for name in groups if name in bins})
    attributes = make_groups({name: columns[name] for name in groups}, weights, of_groups, notes)
    strata = {}
    for name in adjust_for:
        if group := find_name(name, groups):
            strata[group] = attributes[group]
        else:
            own_bins = {name: bins[name]} if name in bins else {}
            alone = replace(options, bins=own_bins, intersections=())
            strata |= make_groups({name: columns[name]}, weights, alone, notes)
    scales = _scales({**columns, **(unbinned or {})}, groups, weights, options, notes)
    return attributes, Fields(strata, scales, unit_names)


def _scales(
    columns: Mapping[str, Coded],
    groups: Sequence[str],
    weights: Array | None,
    options: Options,
    notes: list[str],
) -> dict[str, Array]:
    """Give the numbers of the fields named in `trends`, and of the groups that have an order."""
    asked = as_names(options.trends)
    scales: dict[str, Array] = {}
    for name in dict.fromkeys([*asked, *groups]):
        counts = columns[name].counts(weights)
        values = [value for value in counts if not is_no_value(value)]
        if name in asked:
            numbers = _require_numbers(name, values, options.decimal)
        else:
            numbers = _numbers_if_ordered(values, options.decimal)
        if not numbers:
            continue
        by_code = np.array([numbers.get(value, np.nan) for value in columns[name].names])
        scale = by_code[columns[name].codes]
        if name not in asked and any(_follows(scale, scales[each]) for each in asked):
            continue
        scales[name] = scale
        if lacking := counts.total() - sum(counts[value] for value in values):
            notes.append(sentences.left_out_of_trend(name, lacking))
    return scales


def _require_numbers(name: str, values: Sequence[str], decimal: str | None) -> dict[str, float]:
    numbers = positions(values, decimal)
    if unread := [value for value in values if value not in numbers]:
        raise InputError(
            f"{name!r} can have no trend: {listing(unread, 5)} is neither a number nor a date "
            "with one four-digit year.",
            "Correct these values, or leave them empty.",
        )
    if not numbers:
        raise InputError(f"{name!r} can have no trend: it is empty.")
    return numbers


def _numbers_if_ordered(values: Sequence[str], decimal: str | None) -> dict[str, float]:
    try:
        numbers = positions(values, decimal)
    except InputError:  # an unclear decimal mark, which does no harm to the names of groups
        return {}
    is_ordered = len(numbers) == len(values) and len(set(numbers.values())) >= _FEWEST_STEPS
    return numbers if is_ordered else {}


def _follows(scale: Array, other: Array) -> bool:
    """Tell whether a scale only rises with another, as the decade does with the year."""
    both = np.isfinite(scale) & np.isfinite(other)
    pairs = np.unique(np.column_stack([other[both], scale[both]]), axis=0)
    steps = np.diff(pairs, axis=0)
    return bool(both.any() and (steps[:, 0] > 0).all() and (steps[:, 1] >= 0).all())
