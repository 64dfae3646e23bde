"""A field of numbers or dates as a scale: where each value lies, and which say nothing.

Whether 1111 is a year or a placeholder shows only beside the field's other values.
"""

import math
import re
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache

from ..errors import InputError, listing
from .dates import Period, parse_bare_century, parse_date
from .values import parse_numbers, spelling_key

PLACEHOLDER = "is a placeholder, far from all other values"
NO_YEAR = "names no year in full"
OPEN_ENDED = "has an open end"
FAR_OFF = "lies far from all other values"
TOO_VAGUE = "covers most of the scale"
NO_NUMBER = "is neither a number nor a date with its year in full"

_NO_VALUE = re.compile(
    r"|#?n/?a|nan|nat|none|null|[-?_.]+|[ux?]{4}([-/.].*)?|0000([-/.]?00){1,2}( 00:00:00)?"
    r"|[nso]\.? ?[adfj]|(date )?(unknown|inconnue?|unbekannt|not identified)( date)?"
    r"|undated|undatiert|(no|not|sans|sine|ohne|sin|senza|sem) (dat\w*|anno|jahr|fecha|año)"
    r"|date of \w+ not identified"
)
_SOME_DIGIT = re.compile("[1-9]")
_RANGE = re.compile(r"(\d+(?:\.\d+)?) ?(?:[-–]|to under|to) ?(\d+(?:\.\d+)?)")
_DATE_IN_DIGITS = re.compile(
    r"\d{4}-\d\d-\d\d|(1\d|20)\d\d[01]\d[0-3]\d|9999\d{4}|00010101"
    r"|\d{4}[.,]|(\d\d? )+\d{4}|\d{4}( \d\d?)+"
)
"""Dates that are never read as numbers, though most would pass for one."""
_SERIAL_DAY = re.compile(r"[1-5]\d{4}([.,]\d+)?")
_NAMES_A_DATE = re.compile(r"(?i)(?<![a-z])(date|fecha)(?![a-z])|datum$")
_YEARS = Period(500, 2200)
"""A field of plain whole numbers within these is taken for years."""

_NEVER_A_YEAR = re.compile(r"\W*(0000|0001-01-01|8888|9999)|0?1[./]0?1[./]0001|.*\D9999\W*$")
_STOCK_YEAR = re.compile(r"(-1|-?9{1,4}|0|1|1000|1111|1234)(\.0+)?")
_STOCK_DATE = re.compile(r"(1000|1111)([-/.]?(0[01]|11)){1,2}(\D.*)?|((0?1|11)[-/.]){2}(1000|1111)")
_SOFTWARE_ZERO = re.compile(r"(1753-01-01|1899-12-3[01]|1900-01-0[01]|1904-01-01|1970-01-01)\b.*")
"""The first day of a database's or spreadsheet's calendar, which an empty cell turns into."""
_STOCK_NUMBER = re.compile(r"-?9{3,}(\.0+)?")
_STOCK = re.compile(
    "|".join(p.pattern for p in (_STOCK_YEAR, _STOCK_DATE, _SOFTWARE_ZERO, _STOCK_NUMBER))
)
_FAR_YEARS, _NEAR_YEARS = 200, 25
_LONGEST_LABEL = 10


def is_no_value(value: str) -> bool:
    """Tell whether a cell is empty, or says that the value is not known."""
    return not _SOME_DIGIT.search(value) and bool(
        _NO_VALUE.fullmatch(spelling_key(value.strip(" []()")))
    )


def may_be_placeholder(value: str) -> bool:
    return bool(_STOCK.fullmatch(value.strip()))


@lru_cache(maxsize=4096)
def read_alone(value: str) -> Period | str | None:
    """Read a value that is a date whatever the field's other values are, and else give None."""
    if may_be_placeholder(value) or not parse_date(value):
        return None
    scale = Scale([value], ".")
    return scale.read(value) if scale.is_dates else None


class Scale:
    """How a field is read, as its values show."""

    def __init__(self, values: Iterable[str], decimal: str | None = None) -> None:
        self.decimal = decimal
        self.values = [value for value in dict.fromkeys(values) if not is_no_value(value)]
        self._seen = set(self.values)
        self._plain = _numbers_and_ranges(self.values, decimal)
        stock = set(filter(may_be_placeholder, self.values))
        ordinary = [value for value in self.values if value not in stock] or self.values
        self._has_new_years_days = any("-01-01" in value for value in ordinary)
        self.is_dates = self._are_dates(ordinary)
        self._usual = self._usual_range(ordinary)
        if self.is_dates and self._has_true_numbers(stock, ordinary):
            self.is_dates = False
            self._usual = self._usual_range(ordinary)
        self.places: dict[str, Period] = {}
        self.unknown: dict[str, str] = {}
        """For each value that has no place, the reason."""
        for value in self.values:
            if isinstance(place := self.read(value), str):
                self.unknown[value] = place
            else:
                self.places[value] = place

    def read(self, value: str) -> Period | str:
        """Return where a value lies, or else why it lies nowhere. It may be a new one."""
        place = self._as_written(value)
        if place is None:
            return NO_YEAR if self.is_dates else NO_NUMBER
        if self._is_placeholder(value, place):
            return PLACEHOLDER
        return place if math.isfinite(place.length) else OPEN_ENDED

    @property
    def is_evident(self) -> bool:
        """Whether the field is a scale even if nobody says so."""
        unread = sum(reason in (NO_YEAR, NO_NUMBER) for reason in self.unknown.values())
        return bool(self.places) and unread <= (len(self.values) / 4 if self.is_dates else 0)

    def require(self, name: str, problem: str) -> None:
        """Refuse a field that is no scale. `problem` says what cannot be done with it."""
        opening = f"{name!r} {problem}"
        days = [value for value in self.values if _SERIAL_DAY.fullmatch(value)]
        if not self.is_dates and days and _NAMES_A_DATE.search(name):
            raise InputError(
                f"{opening}: {listing(days, 3)} looks like a spreadsheet's count of days.",
                "Format the column as dates there, and save it again. If these are no dates, "
                "rename the column.",
            )
        if unread := [value for value, reason in self.unknown.items() if reason == NO_NUMBER]:
            raise InputError(
                f"{opening}: {listing(unread, 5)} {NO_NUMBER}.",
                "Correct these values, or leave them empty.",
            )

    def outliers(self, counts: Mapping[str, int]) -> set[str]:
        """Find the few values that lie so far from the rest that they would decide any line."""
        middles = {value: place.middle for value, place in self.places.items()}
        rest = _without_outliers(middles.values(), _NEAR_YEARS if self.is_dates else 0)
        far = {value for value, middle in middles.items() if not _holds(rest, middle)}
        is_few = 5 * sum(counts[value] for value in far) <= sum(counts[value] for value in middles)
        return far if is_few else set()

    def vague(self) -> set[str]:
        """Find the ranges that cover most of the scale, and other values with it."""
        places = self.places.values()
        length = max(place.last for place in places) - min(place.first for place in places)
        return {
            value
            for value, place in self.places.items()
            if 2 * place.length > length
            and any(other != place and place.first < other.middle < place.last for other in places)
        }

    def _are_dates(self, values: list[str]) -> bool:
        plain = [self._plain[value] for value in values if value in self._plain]
        written = sum(bool(parse_date(value)) for value in values if value not in self._plain)
        if 2 * (written + len(plain)) <= len(values):
            return False
        if 2 * written >= len(plain):
            return True
        ends = {end for place in plain for end in place}
        rest = _without_outliers(ends, _NEAR_YEARS)
        return all(_holds(_YEARS, end) and end % 1 == 0 for end in ends if _holds(rest, end))

    def _usual_range(self, values: list[str]) -> Period | None:
        places = set(map(self._as_written, values))
        ends = [end for place in places if place for end in place if math.isfinite(end)]
        rest = _without_outliers(ends, _NEAR_YEARS)
        return Period(max(min(ends), rest.first), min(max(ends), rest.last)) if ends else None

    def _has_true_numbers(self, stock: set[str], ordinary: list[str]) -> bool:
        """Tell whether plain numbers that could be years are rather amounts, with a true 0."""
        if len(self._plain) < len(self.values):
            return False
        are_round = all(self._plain[value].first % 50 == 0 for value in ordinary)
        return any(
            are_round or not self._is_placeholder(value, self._plain[value])
            for value in stock
            if self._plain[value].first < _YEARS.first
        )

    def _as_written(self, value: str) -> Period | None:
        known = self._plain if value in self._seen else _numbers_and_ranges([value], self.decimal)
        plain = known.get(value)
        if not self.is_dates:
            return plain
        if plain and may_be_placeholder(value):
            return plain
        # 3.1820 is a month, and no number.
        is_year = plain and plain.last <= _YEARS.last and (plain.first % 1 == 0 or plain.first > 99)
        return plain if is_year else parse_date(value) or parse_bare_century(value)

    def _is_placeholder(self, value: str, place: Period) -> bool:
        value = value.strip()
        if self.is_dates and _NEVER_A_YEAR.match(value):
            return True
        if not may_be_placeholder(value) or (others := self._usual) is None:
            return False
        gap = max(others.first - place.last, place.first - others.last)
        if not self.is_dates:
            return bool(_STOCK_NUMBER.fullmatch(value)) and gap > 2 * others.length > 0
        if _SOFTWARE_ZERO.fullmatch(value):
            return gap > _NEAR_YEARS and not self._has_new_years_days
        return gap > _FAR_YEARS and (gap > others.length or place.first == 1111)


def label_numbers(
    values: Iterable[str], decimal: str | None
) -> tuple[dict[str, float], dict[str, str]]:
    """Read the numbers for a model to predict. A date is its year, and a short range its middle.

    Also returns why some values say nothing. A value that is in neither is a fault.
    """
    values = list(values)
    scale = Scale(values, decimal)
    if not scale.is_dates:
        return parse_numbers(values, decimal), {}
    places = scale.places.items()
    numbers = {value: place.middle for value, place in places if place.length <= _LONGEST_LABEL}
    return numbers, unknown_dates(values, decimal)


def unknown_dates(values: Collection[str], decimal: str | None) -> dict[str, str]:
    """If a field holds dates, return those that only say "unknown", and how that shows."""
    scale = evident_scale(values, decimal)
    if scale is None or not scale.is_dates:
        return {}
    unknown = {value: "is not known" for value in values if value.strip() and is_no_value(value)}
    return unknown | {value: why for value, why in scale.unknown.items() if why == PLACEHOLDER}


def evident_scale(values: Iterable[str], decimal: str | None) -> Scale | None:
    """Read a field that nobody has called a scale, if it is one."""
    try:
        scale = Scale(values, decimal)
    except InputError:  # an unclear decimal mark, which does no harm to the names of groups
        return None
    return scale if scale.is_evident else None


def require_scale(name: str, values: Iterable[str], decimal: str | None) -> Scale:
    """Read a field along which a trend is asked for."""
    scale = Scale(values, decimal)
    scale.require(name, "can have no trend")
    if not scale.places:
        raise InputError(f"{name!r} can have no trend: no text has a value that can be placed.")
    return scale


def by_reason(reasons: Mapping[str, str], counts: Mapping[str, int]) -> dict[str, dict[str, int]]:
    """Sort values by the reason that they have no place, with their counts, the commonest first."""
    sorted_values: dict[str, dict[str, int]] = {}
    for value in sorted(reasons, key=lambda value: (-counts[value], value)):
        sorted_values.setdefault(reasons[value], {})[value] = counts[value]
    return sorted_values


def _numbers_and_ranges(values: list[str], decimal: str | None) -> dict[str, Period]:
    candidates = (value for value in values if not _DATE_IN_DIGITS.fullmatch(value))
    places = {value: Period(n, n) for value, n in parse_numbers(candidates, decimal).items()}
    for value in values:
        match = _RANGE.fullmatch(value.strip())
        if match and float(match[1]) < float(match[2]):  # 1850-03 is a month
            is_month = re.fullmatch(r"(0?\d|1[0-2])-\d{4}", value)
            places |= {} if is_month else {value: Period(float(match[1]), float(match[2]))}
    return places


def _holds(period: Period, number: float) -> bool:
    return period.first <= number <= period.last


def _without_outliers(numbers: Iterable[float], near: float) -> Period:
    """Start from the middle four fifths, and add what lies within twice their range, or `near`."""
    ordered = sorted(set(numbers))
    if len(ordered) < 5:
        return Period(-math.inf, math.inf)
    low = max(1, len(ordered) // 10)
    high = len(ordered) - 1 - low
    while True:
        reach = max(near, 2 * (ordered[high] - ordered[low]))
        if low and ordered[low] - ordered[low - 1] <= reach:
            low -= 1
        elif high + 1 < len(ordered) and ordered[high + 1] - ordered[high] <= reach:
            high += 1
        else:
            return Period(ordered[low], ordered[high])
