"""The dates of documents, as they are written and in the order of time."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from ..errors import InputError, listing, unknown
from ..fields.scales import Scale, is_no_value
from ..fields.values import find_name, tidy

_USUAL_NAME = re.compile(r"(?i)(?<![a-z])(date|datum|fecha|year|jahr|année|año|anno|jaar)(?![a-z])")
_OF_A_PERSON = re.compile(r"(?i)birth|death|born|died")
_ISO = re.compile(r"\d{4}-\d\d(-\d\d)?")
_EXACT = " (exact)"


class Date(NamedTuple):
    """It sorts by its first year, and within a year by month and day if it is written as ISO."""

    first_year: int
    day: str
    last_year: int
    text: str


@dataclass(slots=True)
class DateRange:
    first: Date | None = None
    last: Date | None = None

    def add(self, date: Date | None) -> None:
        if date:
            self.first = min(self.first or date, date)
            self.last = max(self.last or date, date, key=lambda each: (each.last_year, each))

    def columns(self) -> dict[str, str | int | None]:
        first, last = self.first, self.last
        return {
            "first_date": first and first.text,
            "last_date": last and last.text,
            "first_year": first and first.first_year,
            "last_year": last and last.last_year,
        }


class DateFields:
    """Collects the values of the fields that may date the documents."""

    def __init__(self, wanted: str | None) -> None:
        self._wanted = wanted
        self._values = defaultdict[str, Counter[str]](Counter)
        self._names: dict[str, None] = {}

    def add(self, meta: Mapping[str, str]) -> None:
        self._names |= dict.fromkeys(meta)
        for name in meta:
            if self._may_date(name):
                self._values[name][_value(meta, name)] += 1

    def _may_date(self, name: str) -> bool:
        if self._wanted:
            return bool(find_name(self._wanted, [name]))
        is_usual = _USUAL_NAME.search(name) and not _OF_A_PERSON.search(name)
        return bool(is_usual) and not name.endswith(_EXACT)

    def choose(self) -> "Dates":
        """Take the field that is simply called date or year, or else the one that dates most."""
        if self._wanted and not self._values:
            raise unknown("field for `network: date`", self._wanted, self._names)
        options = [Dates(name, values) for name, values in self._values.items()]
        if usable := [each for each in options if each.dated]:
            return max(usable, key=lambda x: (bool(_USUAL_NAME.fullmatch(x.field)), x.dated))
        if self._wanted:
            values = listing(self._values[options[0].field], 3)
            raise InputError(f"`network: date` names {self._wanted!r}, and {values} is no date.")
        return Dates("", Counter())


class Dates:
    """Reads the field that dates the documents, as its values show that it is meant."""

    def __init__(self, field: str, values: Counter[str]) -> None:
        self.field, self._read = field, cache(self._date_of)
        try:
            self._scale = Scale(values)
        except InputError:  # numbers whose marks are ambiguous, and so no dates
            self._scale = Scale([])
        self.dated = sum(count for value, count in values.items() if self._read(value))
        """How many documents have a date."""
        self.range = DateRange()
        for value in values:
            self.range.add(self._read(value))

    def date(self, meta: Mapping[str, str]) -> Date | None:
        return self._read(_value(meta, self.field))

    def decade(self, meta: Mapping[str, str]) -> str:
        date = self.date(meta)
        is_in_one = date and date.first_year // 10 == date.last_year // 10
        return f"{date.first_year // 10 * 10}s" if date and is_in_one else ""

    def _date_of(self, value: str) -> Date | None:
        if not self._scale.is_dates or is_no_value(value):
            return None
        if isinstance(years := self._scale.read(value), str):
            return None
        day = _ISO.match(value)
        return Date(int(years.first), day[0] if day else "", int(years.last), value)


def _value(meta: Mapping[str, str], name: str) -> str:
    """Read a field as it was before it was put into bins."""
    return tidy(meta.get(name + _EXACT) or meta.get(name, ""))
