"""What a register says of an entry beside its names, read alike from TEI and from tables."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from ...fields.dates import parse_date
from ...fields.values import spelling_key, tidy
from ...linking.register import Entry
from .names import Name

_NOTE_LENGTH = 200
_WIDEST_DATING = 20
_SEXES = {
    # 1, 2, 0 and 9 are the codes of ISO 5218.
    **dict.fromkeys(("m", "1", "male", "man", "masculine", "männlich", "mann", "homme"), "male"),
    **dict.fromkeys(("masculin", "masculino", "hombre", "maschio", "mannelijk"), "male"),
    **dict.fromkeys(("f", "w", "2", "female", "woman", "feminine", "weiblich", "frau"), "female"),
    **dict.fromkeys(("femme", "féminin", "femenino", "mujer", "femmina", "vrouw"), "female"),
    **dict.fromkeys(("u", "0", "9", "?", "-", "unknown", "unbekannt", "inconnu", "n/a", "na"), ""),
}
_QUOTED = re.compile(r"(?<!\w)[\"'“‘„»«](\w[^\"“”‘„»«]{0,40}?)[\"'”’“«»](?!\w)")
_NUMBER = r"\d+(?:[.,]\d+)?"
_TINY = re.compile(r"(?i)(?<![\d.])\d(?:\.\d+)?e-0\d(?![\d.])")
_DEGREES = re.compile(
    rf"(?i)([NSEW])? ?([-+])?({_NUMBER})"
    rf"(?: ?[°º] ?(?:({_NUMBER}) ?['′’] ?(?:({_NUMBER}) ?(?:[\"″”]|''))?)?)? ?(?(1)|([NSEW])?)"
)


class Listed(NamedTuple):
    """An entry where a file lists it."""

    entry: Entry
    line: int | None
    faults: Sequence[str] = ()
    """What could not be read of it."""
    continues: bool = False
    """Whether its table has a row for each name, so that an id is meant to recur."""


def unique(values: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, values)))


def entry_of(names: Sequence[Name], fields: Mapping[str, str], note: str, **facts: Any) -> Entry:
    """Make an entry that is shown by the first of its names or, without any, by its id."""
    texts = unique(text for name in names for text in (name.text, *name.variants))
    for key in ("birth", "death"):
        years = [facts.get(key), *(getattr(name, key) for name in names)]
        facts[key] = next((year for year in years if year is not None), None)
    note = "; ".join(unique([*(remark for name in names for remark in name.remarks), note]))
    return Entry(
        name=texts[0] if texts else facts["id"],
        variants=texts[1:],
        forenames=unique(part for name in names for part in name.forenames),
        surnames=unique(part for name in names for part in name.surnames),
        titles=unique(part for name in names for part in name.titles),
        fields={key: value for key, value in fields.items() if value},
        note=note if len(note) <= _NOTE_LENGTH else note[:_NOTE_LENGTH].rsplit(" ", 1)[0] + " …",
        **facts,
    )


def quoted_names(notes: Iterable[str], tagged: Iterable[str] = ()) -> tuple[str, ...]:
    """Find what may be nicknames: one or two capitalised words that a note quotes."""
    phrases = [*tagged, *(phrase for note in notes for phrase in _QUOTED.findall(note))]
    names = (tidy(phrase).strip(".,;:!") for phrase in phrases)
    return unique(name for name in names if name[:1].isupper() and name.count(" ") < 2)


def sex_of(value: str) -> str:
    return _SEXES.get(spelling_key(value.rpartition("#")[2]), value.strip())


def year_of(date: str) -> int | None:
    """Return a date's year, or the middle of a short range. An open range gives none."""
    if re.fullmatch(r"-?\d{1,4}", date.strip()):
        return int(date) or None
    if re.fullmatch(r"[12][,.' ]\d{3}", date):  # a spreadsheet's thousands mark
        return int(date[0] + date[2:])
    period = parse_date(date)
    return middle_year(*period) if period else None


def middle_year(first: float, last: float) -> int | None:
    return math.floor((first + last) / 2) if last - first <= _WIDEST_DATING else None


def coordinates(written: str) -> tuple[dict[str, float], list[str]]:
    """Read "latitude longitude". Returns them by name or, if they cannot be used, the fault."""
    if not written.strip(" ;"):
        return {}, []
    numbers = _degrees(written)
    if len(numbers) != 2:
        return {}, ["its coordinates cannot be read, so it is on no map"]
    if abs(numbers[0]) > 90 or abs(numbers[1]) > 180:
        return {}, ["its latitude or longitude is out of range, so it is on no map"]
    return {"latitude": numbers[0], "longitude": numbers[1]}, []


def _degrees(written: str) -> list[float]:
    text = written.replace("−", "-").strip()
    # R and Python write a longitude near Greenwich as 5e-04.
    text = _TINY.sub(lambda match: f"{float(match[0]):.12f}", text)
    if point := re.fullmatch(r"(?i)point ?\((\S+) (\S+)\)", text):  # WKT has the longitude first
        text = f"{point[2]} {point[1]}"
    if re.fullmatch(r"-?\d+(\.\d+)?,-?\d+\.\d+(,[\d.]+)?|-?\d+\.\d+,-?\d+", text):
        text = text.replace(",", " ")
    found = _DEGREES.findall(text)
    directions = "".join(sorted((each[0] + each[-1]).upper() for each in found))
    has_more = re.sub(r"^[(\[](.*)[)\]]$", r"\1", _DEGREES.sub("", text)).strip(" ,;/")
    if has_more or directions not in ("", "EN", "ES", "NW", "SW"):
        return []
    if len(found) == 3:  # with a height
        found.pop()
    if found and (found[0][0] or found[0][-1]).upper() in ("E", "W"):
        found.reverse()
    numbers = []
    for before, sign, *parts, after in found:
        size = sum(float(x.replace(",", ".")) / 60**n for n, x in enumerate(parts) if x)
        numbers.append(-size if sign == "-" or (before + after).upper() in ("S", "W") else size)
    return numbers
