"""The years that a date stands for, as historians, catalogues and spreadsheets write it."""

import math
import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple


class Period(NamedTuple):
    """A stretch of a scale, with both ends in it. An open end is infinite."""

    first: float
    last: float

    @property
    def middle(self) -> float:
        return (self.first + self.last) / 2

    @property
    def length(self) -> float:
        return self.last - self.first


_LONGEST = 200
_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d( \d\d:\d\d:\d\d)?")
_ROMAN_DIGITS = dict(zip("ivxlcdm", (1, 5, 10, 50, 100, 500, 1000), strict=True))
_ROMAN_CENTURY = r"(?:xxi?|x?(?:ix|iv|vi{0,3}|i{1,3})|x)"
_ROMAN_YEAR = re.compile(r"m(?:m|cm|cd|d?c{0,4})(?:xc|xl|l?x{0,4})(?:ix|iv|v?i{0,4})")
_ORDINALS = (
    *("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth"),
    *("tenth", "eleventh", "twelfth", "thirteenth", "fourteenth", "fifteenth", "sixteenth"),
    *("seventeenth", "eighteenth", "nineteenth", "twentieth"),
)
_ORDINAL = re.compile(rf"\b({'|'.join(_ORDINALS)})\b")
_CENTURY_WORD = re.compile(
    r"\b(centur(y|ies)|cent|si[eè]cles?|siglos?|s[eé]culos?|secol[oi]|sa?ec|jahrhunderts?|jhd?t?"
    r"|eeuw)\b|(\d(st|nd|rd|th|e|ème)|\b[ivx]+(e|ème)) ?[cs]\b|^s[. ]+(?=[ivx])|^c(?=\d\d(th)?$)"
)
_CENTURY_NUMBER = re.compile(
    rf"(?<!\d)(\d\d?)(?!\d|\.? ?(?:st|nd|rd|th|e)? ?(?:half|third|quarter|hälfte|drittel|viertel))"
    rf"|\b({_ROMAN_CENTURY})(?:e|ème|th)?\b"
)
_BEFORE_CHRIST = re.compile(
    r"(?:(?<=\d)|(?<=century)|(?<=centuries)|(?<=[cs]\.)|(?<=jh\.)) ?"
    r"(b\.? ?c\.?(e\.?)?|v\.? ?chr|av\.? ?j\.?-?c|a\. ?c)(?![a-z])"
)
_ERA = re.compile(r"(?<![a-z])(a\.? ?d|c\.? ?e|n\.? ?chr|ap(r)?\.? ?j\.?-?c|d\. ?c|anno)(?![a-z])")
_ABOUT = re.compile(r"\b(ca?|circa|about|around|approx|um|vers|fl|between|from|and|to|or)\b")
_UP_TO = re.compile(
    r"\b((?<!not )before|not after|until)\b|^(ante|pre|vor|avant|antes de|under)\b|^(\.\.|<)"
)
_FROM_ON = re.compile(
    r"\b((?<!not )after|not before|since)\b|^(post|nach|après|después de)\b|^>"
    r"|\d{4} ?(-|/?\.\.|and over|onwards?|or later|ff\.?)$"
)
_DAY = re.compile(r"(?<!\d)\d\d?(\.|st|nd|rd|th)? [a-z]{3,}|[a-z]{3,}\.? \d\d?(st|nd|rd|th)?,")
_TIME = re.compile(r"(?<![\d:])t?\d\d?:\d\d(:\d\d(\.\d+)?)?( ?(z|[+-]\d\d:?\d\d))?(?!\d)")
_CORRECTION = re.compile(r".*\b(i\. ?e|recte|vielmehr)\b")
_HIJRI = re.compile(r"\ba\.? ?h\.? ?(\d{1,4})\b|\b(\d{1,4}) ?(?:a\.? ?h\b|hijri)")
_SHELF_NUMBER = re.compile(r"\b(no|nr|fol|ms|vol)\.? ?\d+(?=.*\d{4})")
_UNFINISHED = re.compile(r"(?<![\d/.-])(1\d|20)(\d)?(?(2)[-?xu_*]|[-?xu_*.]{2})(?![\dxu]|[a-z])")
_YEAR = re.compile(
    r"(?<!\d)(?P<year>\d{4})(?:"
    r"[01]\d[0-3]\d"
    r"|(?P<decade>(?<=0)(?:'?s|-?er)(?![a-z]))"
    r"|[-/.]\d\d?[-/.]\d\d?(?![\d/.])"
    r"|(?P<mark> ?[-/] ?| or | to )(?P<tail>\d{1,3})(?![\d.]| ?[a-z]{3})"
    r")?(?!\d)"
)


@lru_cache(maxsize=2**14)
def parse_date(text: str) -> Period | None:
    """Return the years that a date covers, or None if it names none.

    A month or day counts as its year, and "c. 1820" and "[1820?]" as 1820.
    """
    if _ISO_DAY.fullmatch(text):  # by far the commonest, and quick to read
        return Period(int(text[:4]), int(text[:4]))
    if len(text) > _LONGEST:
        return None
    text = unicodedata.normalize("NFKC", text).casefold().strip()
    text = re.sub(r"[‐‑‒–—−]", "-", text).replace("’", "'")
    text = _CORRECTION.sub("", _TIME.sub(" ", re.sub(r"[\[\]]", "", text))).strip()
    text = _HIJRI.sub(_christian_years, _SHELF_NUMBER.sub(" ", text))
    periods = _years(text) or _centuries(text) or _short_years(text) or _roman_year(text)
    if not periods:
        return None
    if _BEFORE_CHRIST.search(text):
        # Only the last of "27 BC - AD 14" is after Christ.
        before = len(periods) - bool(_ERA.search(text))
        periods[:before] = [Period(-last, -first) for first, last in periods[:before]]
    first, last = min(each.first for each in periods), max(each.last for each in periods)
    if len(periods) == 1 and _UP_TO.search(text):
        return Period(-math.inf, last)
    if len(periods) == 1 and _FROM_ON.search(text):
        return Period(first, math.inf)
    return Period(first, last)


def parse_bare_century(text: str) -> Period | None:
    """Read "XVII", which is a century only among other dates."""
    match = re.fullmatch(rf"({_ROMAN_CENTURY})(?:[-–/]({_ROMAN_CENTURY}))?", text.strip().lower())
    return parse_date(f"{match[0]} century") if match else None


def _christian_years(hijri: re.Match[str]) -> str:
    start = 0.970224 * int(hijri[1] or hijri[2]) + 621.5774
    return f" {int(start):04} to {int(start + 0.9702):04} "


def _years(text: str) -> list[Period]:
    """Find the years of four digits, and the decades and centuries written as "182-" and "18--"."""
    if early := re.match(r"-(0\d{3})(-\d\d){0,2}$", text):  # ISO's years before Christ
        return [Period(-int(early[1]), -int(early[1]))]
    if (both := re.fullmatch(r"\D*(\d{4})/(\d{4})\D*", text)) and int(both[2]) == int(both[1]) + 1:
        return [Period(int(both[2]), int(both[2]))]
    if periods := [_period(match) for match in _YEAR.finditer(text)]:
        if start := re.match(r"\D*(\d{3}) ?- ?\d{4}\D*$", text):
            periods.insert(0, Period(int(start[1]), int(start[1])))
        return periods
    known = (match[1] + (match[2] or "") for match in _UNFINISHED.finditer(text))
    return [Period(int(digits.ljust(4, "0")), int(digits.ljust(4, "9"))) for digits in known]


def _period(match: re.Match[str]) -> Period:
    """Read a year with what follows it: 1820s, the month of 1819-06, or the end of 1650-59."""
    year, tail = int(match["year"]), match["tail"]
    if match["decade"]:
        return Period(year, year + 9)
    if not tail:
        return Period(year, year)
    step = 10 ** len(tail)
    end = year + (int(tail) - year) % step
    is_month = len(tail) == 2 and int(tail) <= 12
    has_carried = end // step > year // step
    if match["mark"] == "/" and end == year + 1 and (not is_month or has_carried):
        return Period(end, end)  # Old Style and New Style, of which the second is ours
    if is_month or has_carried:
        return Period(year, year)
    return Period(year, end)


def _centuries(text: str) -> list[Period]:
    text = _ORDINAL.sub(lambda match: f"{_ORDINALS.index(match[1]) + 1}th", text)
    if not _CENTURY_WORD.search(text):
        return []
    numbers = [int(n) if n else _from_roman(roman) for n, roman in _CENTURY_NUMBER.findall(text)]
    return [Period(100 * number - 100, 100 * number - 1) for number in numbers if 0 < number < 22]


def _short_years(text: str) -> list[Period]:
    """Find early years. Those under 100 need their era, or they would be taken for days."""
    if _BEFORE_CHRIST.search(text) or _ERA.search(text):
        for words in (_BEFORE_CHRIST, _ERA, _ABOUT, _DAY):
            text = words.sub(";", text)
        numbers = re.findall(r"(?<!\d)\d{1,3}(?!\d)", text)
    elif re.fullmatch(r"\W*\d{3}(\W+\d{3})?\W*", _ABOUT.sub(" ", text)):
        numbers = re.findall(r"\d{3}", text)
    else:
        numbers = []
    return [Period(int(number), int(number)) for number in numbers]


def _roman_year(text: str) -> list[Period]:
    letters = re.sub(r"[\s.,?]", "", _ERA.sub("", text))
    if len(letters) < 3 or letters == "mix" or not _ROMAN_YEAR.fullmatch(letters):
        return []
    return [Period(_from_roman(letters), _from_roman(letters))]


def _from_roman(letters: str) -> int:
    digits = [_ROMAN_DIGITS[letter] for letter in letters]
    pairs = zip(digits, [*digits[1:], 0], strict=True)
    return sum(digit if digit >= following else -digit for digit, following in pairs)
