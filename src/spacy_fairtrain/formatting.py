"""Numbers and intervals, as sentences and tables show them."""

import math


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
