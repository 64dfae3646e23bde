"""From the metadata of the items to what an audit compares by: groups, strata and scales."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ..errors import listing
from ..fields.scales import FAR_OFF, TOO_VAGUE, Scale, by_reason, evident_scale, require_scale
from ..fields.values import find_name, require_name
from ..messages import Message
from .groups import Coded, Options, as_names, make_groups
from .stats.intervals import Array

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
    notes: list[Message],
) -> tuple[dict[str, Coded], Fields]:
    """Return the attributes to compare by, and the rest. `columns` holds `options.fields`."""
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
    scales = _scales(columns, groups, weights, options, notes)
    return attributes, Fields(strata, scales, unit_names)


def _scales(
    columns: Mapping[str, Coded],
    groups: Sequence[str],
    weights: Array | None,
    options: Options,
    notes: list[Message],
) -> dict[str, Array]:
    """Give the numbers of the fields named in `trends`, and of the groups that have an order."""
    asked = as_names(options.trends)
    scales: dict[str, Array] = {}
    for name in dict.fromkeys([*asked, *groups]):
        column = columns[name].unbinned or columns[name]
        counts = column.counts(weights)
        if name in asked:
            scale = require_scale(name, counts, options.decimal)
        elif (ordered := _scale_if_ordered(counts, options.decimal)) is not None:
            scale = ordered
        else:
            continue
        reasons = dict.fromkeys(scale.outliers(counts), FAR_OFF) | scale.unknown
        reasons |= dict.fromkeys(scale.vague(), TOO_VAGUE)
        numbers = {value: at.middle for value, at in scale.places.items() if value not in reasons}
        by_item = np.array([numbers.get(value, np.nan) for value in column.names])[column.codes]
        if name not in asked and any(_follows(by_item, scales[each]) for each in asked):
            continue
        scales[name] = by_item
        if lacking := counts.total() - sum(counts[value] for value in scale.values):
            text = f"{lacking:,} text(s) have no {name}, and are left out of its trend alone."
            notes.append(Message("left_out_of_trend", text))
        for reason, values in by_reason(reasons, counts).items():
            text = (
                f"{sum(values.values()):,} text(s) are left out of the trend, since their {name} "
                f"{reason}: {listing(values, 5)}."
            )
            notes.append(Message("no_place_in_trend", text))
    return scales


def _scale_if_ordered(values: Iterable[str], decimal: str | None) -> Scale | None:
    scale = evident_scale(values, decimal)
    steps = {place.middle for place in scale.places.values()} if scale else set()
    return scale if len(steps) >= _FEWEST_STEPS else None


def _follows(scale: Array, other: Array) -> bool:
    """Tell whether a scale only rises with another, as the decade does with the year."""
    both = np.isfinite(scale) & np.isfinite(other)
    pairs = np.unique(np.column_stack([other[both], scale[both]]), axis=0)
    steps = np.diff(pairs, axis=0)
    return bool(both.any() and (steps[:, 0] > 0).all() and (steps[:, 1] >= 0).all())
