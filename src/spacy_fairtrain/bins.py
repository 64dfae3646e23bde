"""Turning numbers and dates into a few groups."""

import math
import re
from bisect import bisect_right
from collections.abc import Mapping, Sequence

from .errors import InputError, listing
from .values import parse_numbers, parse_year, spelling_key

MISSING = "(missing)"
MOST_UNBINNED = 12
_NO_VALUE = {"", "na", "n/a", "nan", "none", "null", "unknown", "n.d", "s.d", "?", "-", "–"}
_RANGE = re.compile(r"(\d+(?:\.\d+)?) ?(?:[-–]|to under|to) ?(\d+(?:\.\d+)?)")

Bins = float | Sequence[float]
"""A width, such as 10 for decades, or the values at which a new group starts."""


def bin_values(
    name: str, values: Sequence[str], bins: Bins, decimal: str | None = None
) -> dict[str, str]:
    """Map each value to the name of its bin, or to "" where it stands for no value."""
    marks = [bins] if isinstance(bins, int | float) else list(bins)
    if not marks or (isinstance(bins, int | float) and bins <= 0):
        raise InputError(f"The bins of {name!r} must be a width above zero or a list of edges.")
    numbers = _magnitudes(values, decimal)
    if unread := [v for v in values if v not in numbers and not is_no_value(v)]:
        raise InputError(
            f"{name!r} cannot be binned: {listing(unread, 5)} is neither a number nor a date "
            "with one four-digit year.",
            "Correct these values, or leave them empty.",
        )
    # Names must not depend on the values at hand, or a new corpus would get other groups.
    whole = all(float(mark).is_integer() for mark in marks)
    names = {value: _bin_name(number, bins, whole) for value, number in numbers.items()}
    return {value: names.get(value, "") for value in values}


def automatic_bins(counts: Mapping[str, int], decimal: str | None = None) -> Bins | None:
    """Choose periods for many years, quartiles for many other numbers, and else no bins."""
    values = [value for value in counts if not is_no_value(value)]
    if len(values) <= MOST_UNBINNED:
        return None
    numbers = _magnitudes(values, decimal)
    if len(numbers) < len(values):
        return None
    low, high = min(numbers.values()), max(numbers.values())
    if low >= 500 and high <= 2200 and all(number.is_integer() for number in numbers.values()):
        return next((w for w in (1, 10, 25, 50, 100) if high // w - low // w < 6), 200)
    total, seen = sum(counts[value] for value in values), 0
    edges: dict[int, float] = {}
    for value in sorted(values, key=numbers.__getitem__):
        edges.setdefault(4 * seen // total, numbers[value])
        seen += counts[value]
    return sorted({edge for quarter, edge in edges.items() if quarter}) or [high]


def group_order(group: str) -> tuple[int, float, str]:
    """Sort bins by their place on the scale, other names by the alphabet, and missing last."""
    if match := re.match(r"(under )?(-?\d+(?:\.\d+)?)", group):
        return 0, -math.inf if match[1] else float(match[2]), group
    return (2 if group == MISSING else 1), 0, group.casefold()


def positions(values: Sequence[str], decimal: str | None = None) -> dict[str, float]:
    """Place on a scale those values that are numbers, dates, or ranges such as 1850–1859."""
    ranges = {v: match for v in values if (match := _RANGE.fullmatch(v.strip()))}
    middles = {
        value: (float(match[1]) + float(match[2])) / 2
        for value, match in ranges.items()
        if float(match[1]) < float(match[2])  # 1850-03 is a month
    }
    return _magnitudes([value for value in values if value not in middles], decimal) | middles


def is_no_value(value: str) -> bool:
    """Tell whether a cell is empty, or says that the value is not known."""
    return spelling_key(value) in _NO_VALUE


def _magnitudes(values: Sequence[str], decimal: str | None) -> dict[str, float]:
    numbers = parse_numbers(values, decimal)
    years = {v: float(year) for v in values if (year := parse_year(v)) is not None}
    compact_dates = all(re.fullmatch(r"\d{8}", v) and v in years for v in numbers)
    return years if compact_dates else years | numbers


def _bin_name(number: float, bins: Bins, whole: bool) -> str:
    if isinstance(bins, int | float):
        low = math.floor(round(number / bins, 9)) * bins
        high = low + bins
    else:
        edges = sorted(set(bins))
        index = bisect_right(edges, number)
        if index == 0:
            return f"under {edges[0]:.10g}"
        if index == len(edges):
            return f"{edges[-1]:.10g} and over"
        low, high = edges[index - 1 : index + 1]
    if not whole:
        return f"{low:.10g} to under {high:.10g}"
    return f"{low:.10g}" if high - low == 1 else f"{low:.10g}–{high - 1:.10g}"
