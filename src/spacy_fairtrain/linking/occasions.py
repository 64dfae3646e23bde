"""What a document says beside a name's own words: who wrote to whom, when, and what is near."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..fields.dates import parse_date
from .mentions import Mention
from .names import TITLES, Name, parse, words_of

_DATES = ("date", "datum", "fecha", "when", "year", "jahr", "annee", "année", "año")
FIELDS = {
    # A field that is put into bins keeps its own value under a second name.
    "date": tuple(each for name in _DATES for each in (f"{name} (exact)", name)),
    "sender": ("sender_id", "sender", "from", "writer", "author", "speaker", "absender", "auteur"),
    "addressee": (
        "recipient_id",
        "addressee",
        "recipient",
        "to",
        "receiver",
        "empfänger",
        "destinataire",
    ),
}
"""The names of the metadata that the linker reads. Of each, the first that is filled counts."""
_DAY = re.compile(r"(\d{4})[-/]?(0[1-9]|1[0-2])(?:[-/]?([0-3]\d))?(?!\d)")
_DAY_WITH_DOTS = re.compile(r"([0-3]?\d)\. ?(0?[1-9]|1[0-2])\. ?(\d{4})")
_TITLE_BEFORE = re.compile(r"(\w+)\.?\s*$")
_AND = re.compile(r"[\s.,]*(&|and|und|et|y|e|en)?\s*")


class Occasion(NamedTuple):
    year: float | None
    """With the day as its fraction."""
    sender: str
    addressee: str


def occasion_of(meta: Mapping[str, str]) -> Occasion:
    values = {name.casefold(): " ".join(str(value).split()) for name, value in meta.items()}
    date, sender, addressee = (
        next(filter(None, map(values.get, names)), "") for names in FIELDS.values()
    )
    return Occasion(_year(date), sender, addressee)


def _year(date: str) -> float | None:
    if day := _DAY_WITH_DOTS.fullmatch(date):
        date = f"{day[3]}-{day[2]:0>2}-{day[1]:0>2}"
    if day := _DAY.match(date):
        return int(day[1]) + (int(day[2]) - 1) / 12 + int(day[3] or 15) / 372
    period = parse_date(date) if date else None
    return period.middle + 0.5 if period and math.isfinite(period.middle) else None


def neighbouring_words(mention: Mention) -> tuple[str, str]:
    before, after = mention.before[-20:].split()[-1:], mention.after[:20].split()[:1]
    return "".join(before).casefold(), "".join(after).casefold()


def names_in_context(mentions: Sequence[Mention], *, are_persons: bool) -> list[Name]:
    """Parse the names, with a title that stands just before one and a surname that two share."""
    names = [parse(mention.text, are_persons) for mention in mentions]
    if not are_persons:
        return names
    for position, (mention, name) in enumerate(zip(mentions, names, strict=True)):
        if not name.titles:
            word = _TITLE_BEFORE.search(mention.before[-20:])
            if word and "".join(words_of(word[1])) in TITLES:
                names[position] = parse(f"{word[1]} {mention.text}")
        elif not name.words and position + 1 < len(names):  # Mr. and Mrs. Ruxton
            following = names[position + 1]
            if following.titles and _is_paired(mention, mentions[position + 1], name, following):
                names[position] = name._replace(words=following.words)
    return names


def _is_paired(first: Mention, second: Mention, own: Name, other: Name) -> bool:
    if not {*own.titles} <= {"mr", "mrs", "miss", "herr", "monsieur", "lord", "dr"}:
        return False
    if not first.after:  # such a title never stands alone
        return own.sex != other.sex or own.titles != other.titles
    between, found, _ = first.after.partition(second.text)
    return bool(found and _AND.fullmatch(between))
