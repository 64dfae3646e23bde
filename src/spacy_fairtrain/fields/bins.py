"""Turning numbers and dates into a few groups."""

import math
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise

from ..errors import InputError, listing
from .dates import Period
from .scales import Scale

MISSING = "(missing)"
MOST_UNBINNED = 12
TOO_LONG = "spans several bins, and lies mostly in none"
_WIDTHS = (1, 10, 25, 50, 100, 200)
_MOST_PERIODS = 6
_BIN_NAME = re.compile(r"under -?[\d.]+|-?[\d.]+( and over|( ?[-–] ?| to | to under )-?[\d.]+)")

Bins = float | Sequence[float]
"""A width, such as 10 for decades, or the values at which a new group starts."""


def bin_values(
    name: str,
    values: Sequence[str],
    bins: Bins,
    decimal: str | None = None,
    reasons: dict[str, str] | None = None,
) -> dict[str, str]:
    """Map each of a field's values to the name of its bin, or to "" where it has none.

    `reasons` gains, for each value that says something and yet has no bin, why that is.
    """
    check_bins(name, bins)
    scale = Scale(values, decimal)
    scale.require(name, "cannot be binned")
    names = {value: bin_of(place, bins) for value, place in scale.places.items()}
    too_long = [value for value, bin_name in names.items() if not bin_name]
    if 2 * len(too_long) > len(names):
        raise InputError(
            f"The bins of {name!r} are narrower than most of its values, such as "
            f"{listing(too_long, 3)}.",
            "Choose wider `bins`.",
        )
    if reasons is not None:
        reasons |= scale.unknown | dict.fromkeys(too_long, TOO_LONG)
    return {value: names.get(value, "") for value in values}


def check_bins(name: str, bins: Bins) -> None:
    if (bins if isinstance(bins, int | float) else len(bins)) <= 0:
        raise InputError(f"The bins of {name!r} must be a width above zero or a list of edges.")


def is_bin_name(value: str) -> bool:
    return bool(_BIN_NAME.fullmatch(value))


def bin_of(place: Period, bins: Bins) -> str:
    """Name the bin that holds more than half of a range, or give "" if none does.

    A range of up to ten years that is cut in half goes to the earlier bin.
    """
    low, high = _edges_around(place.middle, bins)
    step = float(place.first % 1 == 0 and place.last % 1 == 0)  # the last year counts in full
    inside = min(place.last + step, high) - max(place.first, low)
    surplus = 2 * inside - (place.length + step)
    if place.length and (surplus < 0 or (surplus == 0 and place.length >= 10)):
        return ""
    return _bin_name(low, high, bins)


def automatic_bins(counts: Mapping[str, int], decimal: str | None = None) -> Bins | None:
    """Choose periods for many dates, quartiles for many other numbers, and else no bins."""
    if len(counts) <= MOST_UNBINNED:
        return None
    scale = Scale(counts, decimal)
    if len(scale.values) <= MOST_UNBINNED or not scale.is_evident or _are_bins(scale):
        return None
    if scale.is_dates:
        return _width_of_periods(scale, counts)
    sizes = Counter[float]()
    for value, place in scale.places.items():
        sizes[place.middle] += counts[value]
    total, seen = sizes.total(), 0
    edges: dict[int, float] = {}
    for number in sorted(sizes):
        edges.setdefault(4 * seen // total, number)
        seen += sizes[number]
    return sorted({edge for quarter, edge in edges.items() if quarter}) or [max(sizes)]


def _are_bins(scale: Scale) -> bool:
    """Tell whether all values are ranges that do not overlap, and so are groups as they stand."""
    if not all(map(is_bin_name, scale.values)):
        return False
    places = sorted(scale.places.values())
    return all(place.length for place in places) and all(
        earlier.last <= later.first for earlier, later in pairwise(places)
    )


def _width_of_periods(scale: Scale, counts: Mapping[str, int]) -> int:
    """Take the least width that gives few periods, and has a period for nearly every text."""
    outliers, sizes = scale.outliers(counts), Counter[Period]()
    for value in scale.places.keys() - outliers:
        sizes[scale.places[value]] += counts[value]
    for width in _WIDTHS:
        placed = [place for place in sizes if bin_of(place, width)]
        if sum(sizes[place] for place in placed) >= 0.95 * sizes.total():
            periods = [place.middle // width for place in placed]
            if max(periods) - min(periods) < _MOST_PERIODS:
                return width
    return _WIDTHS[-1]


def group_order(group: str) -> tuple[int, float, str]:
    """Sort bins by their place on the scale, other names by the alphabet, and missing last."""
    if match := re.match(r"(under )?(-?\d+(?:\.\d+)?)", group):
        return 0, -math.inf if match[1] else float(match[2]), group
    return (2 if group == MISSING else 1), 0, group.casefold()


def _edges_around(number: float, bins: Bins) -> tuple[float, float]:
    if isinstance(bins, int | float):
        low = math.floor(round(number / bins, 9)) * bins
        return low, low + bins
    edges = [-math.inf, *sorted(set(bins)), math.inf]
    index = bisect_right(edges, number)
    return edges[index - 1], edges[index]


def _bin_name(low: float, high: float, bins: Bins) -> str:
    """Names must not depend on the values at hand, or a new corpus would get other groups."""
    if math.isinf(low):
        return f"under {high:.10g}"
    if math.isinf(high):
        return f"{low:.10g} and over"
    if any(mark % 1 for mark in ([bins] if isinstance(bins, int | float) else bins)):
        return f"{low:.10g} to under {high:.10g}"
    return f"{low:.10g}" if high - low == 1 else f"{low:.10g}–{high - 1:.10g}"
