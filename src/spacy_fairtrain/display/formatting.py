"""Numbers and intervals, as sentences and tables show them."""

import math
import re


def number(value: float | None, digits: int = 2) -> str:
    """Write a number, or a dash if there is none. From ten upward it has one decimal."""
    if value is None or math.isnan(value):
        return "–"
    if math.isinf(value):
        return "∞"
    return f"{value:.{digits if abs(value) < 10 else 1}f}"


def with_interval(value: float, low: float | None, high: float | None, digits: int = 2) -> str:
    """Write a number and, if it has one, its interval in square brackets."""
    if low is None or math.isnan(low):
        return number(value, digits)
    return f"{number(value, digits)} [{number(low, digits)}, {number(high, digits)}]"


def duration(seconds: float) -> str:
    """Write an expected time as roughly as it is known."""
    minutes = seconds / 60
    if minutes < 1.5:
        return "about a minute" if minutes > 0.75 else "under a minute"
    if minutes < 90:
        return f"about {round(minutes) if minutes < 20 else 5 * round(minutes / 5)} minutes"
    return f"about {minutes / 60:.2g} hours"


def counted(count: float, noun: str, *, more: bool = False) -> str:
    """Write so many, or so many more, of a thing whose name may be any column's."""
    amount = f"{count:,.0f} more" if more else f"{count:,.0f}"
    if not re.fullmatch(r"[a-z]+( of [a-z]+)?", noun):
        return f"{amount} unit{'' if count == 1 else 's'} ({noun})"
    head, of, rest = noun.partition(" of ")
    if count != 1 and not head.endswith("s"):
        head = re.sub(r"(?<=[^aeiou])y$", "ie", re.sub(r"(x|ch|sh)$", r"\1e", head)) + "s"
    return f"{amount} {head}{of}{rest}"
