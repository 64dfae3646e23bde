"""The parts that sentences on an audit are made of: names of groups and scores, and amounts."""

import math
import re
from collections.abc import Iterable, Sequence

from ...display.formatting import number, with_interval
from ...fields.bins import MISSING
from ...metrics import ALL, METRICS, Metric
from .finding import Comparison

_UNKNOWN = re.compile(r"(?i)\(?(unknown|none)\)?")
_YEARS = (500, 2200)


def is_share(metric: Metric) -> bool:
    """Tell whether a metric is a fraction, whose changes are given in points."""
    return metric.name not in ("mae", "signed_error")


def rate_words(metric: Metric, label: str) -> str:
    return metric.words if label == ALL else f"{metric.words} for {label}"


def percent(share: float) -> str:
    """Write a share in whole per cent, but never so that it looks like all or nothing."""
    if 0 < share <= 0.005:
        return "under 1%"
    return "over 99%" if 0.995 <= share < 1 else f"{share:.0%}"


def joined(parts: Sequence[str], most: int = 4, last: str = "and") -> str:
    """List things as a sentence does, and count those past the first few."""
    if len(parts) > most + 1:
        parts = [*parts[:most], f"{len(parts) - most:,} more"]
    return f"{', '.join(parts[:-1])} {last} {parts[-1]}" if len(parts) > 1 else "".join(parts)


def group_value(group: str) -> str:
    """Name a group after "is". A blank differs from a value that says "unknown"."""
    if _UNKNOWN.fullmatch(group):
        return f"recorded as “{group}”"
    name = group.replace(MISSING, "not known")
    return f"“{name}”" if " " in group else name  # or "1900 and over" would read as two


def group_noun(group: str) -> str:
    """Name a group after "for"."""
    if group == MISSING:
        return "those with no known value"
    if group.lower() in ("yes", "no", "true", "false"):
        return f"“{group}”"
    return f"those {group_value(group)}" if _UNKNOWN.fullmatch(group) else group_value(group)


def group_notes(groups: Iterable[str]) -> list[str]:
    """Explain, under a table, the names of groups that could be taken for each other."""
    names = list(dict.fromkeys(groups))
    notes = [
        f"“{x}” is a value that the data themselves give." for x in names if _UNKNOWN.fullmatch(x)
    ]
    if any(MISSING in name for name in names):
        notes.insert(0, f"{MISSING} is the group with no value, or none that could be read.")
    return notes


def change_with_interval(change: float, low: float, high: float, metric: Metric) -> str:
    if not is_share(metric):
        return with_interval(change, low, high)
    # A straight line can run past the ends of a score's range, which no score does.
    most = metric.largest_change
    change, low, high = (100 * min(max(each, -most), most) for each in (change, low, high))
    digits = 2 if any(0 < abs(each) < 0.05 for each in (change, low, high)) else 1  # not "-0.0"
    return f"{change:+.{digits}f} points [{low:+.{digits}f}, {high:+.{digits}f}]"


def largest_gap(rows: Sequence[Comparison], unit: str = "") -> str:
    """Say, rounding up, how large the 95% intervals allow any of these differences to be."""
    bound = max(row.reach for row in rows)
    if is_share(METRICS[rows[0].metric]):
        points = math.floor(100 * bound) + 1
        return f"{points} percentage point{'s' if points > 1 else ''}"
    step = 10.0 ** (math.floor(math.log10(bound)) - 1) if bound else 1
    return f"{(math.floor(bound / step) + 1) * step:,.10g} {unit}".strip()


def scale_ends(first: float, last: float) -> str:
    """Write the range of a scale. A date is stored with a fraction, and shown as its year."""
    if _YEARS[0] <= first <= last - 2 and last < _YEARS[1]:
        return f"{math.floor(first)} to {math.floor(last)}"
    return " to ".join(f"{end:,.0f}" if abs(end) >= 1e5 else f"{end:.6g}" for end in (first, last))


def told_apart(first: float, second: float) -> tuple[str, str]:
    """Write two numbers with as many decimals as it takes to see that they differ."""
    digits = next((n for n in (2, 3) if number(first, n) != number(second, n)), 4)
    return number(first, digits), number(second, digits)
