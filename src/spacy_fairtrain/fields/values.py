"""Names, numbers and dates, as people type them."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache

from ..errors import InputError, unknown

_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200e\u200f\u2060\ufeff"))
_PLAIN_MARKS = str.maketrans(
    dict.fromkeys("’‘‛ʼʻʹ`´′", "'") | dict.fromkeys("“”„‟", '"') | dict.fromkeys("‐‑‒–—−", "-")
)
_FULL_WIDTH = str.maketrans("．，－＋", ".,-+")
_PLAIN_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_GROUPED = {mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+") for mark in ".,"}


def tidy(text: str) -> str:
    """Give a text one Unicode form, single spaces and nothing invisible."""
    return " ".join(unicodedata.normalize("NFC", text).translate(_INVISIBLE).split())


@lru_cache(maxsize=256)  # the same few names and values come with every record
def spelling_key(text: str) -> str:
    """Return a key that is equal for the spellings of one name.

    They may differ in case, spacing, Unicode form, the shape of apostrophes, quotation marks and
    dashes, or a final . or .0.
    """
    key = unicodedata.normalize("NFKC", tidy(text).translate(_PLAIN_MARKS)).casefold()
    return re.sub(r"^(-?\d+)[.,]0{1,2}$|(?<=[^\W\d])\.$", r"\1", key)


def common_spellings(
    counts: Mapping[str, int], key: Callable[[str], str] = spelling_key
) -> dict[str, str]:
    """Map every spelling to the most frequent of those that share its key."""
    best: dict[str, str] = {}
    for spelling in sorted(counts, key=lambda s: (-counts[s], len(s), s.swapcase())):
        best.setdefault(key(spelling), tidy(spelling))
    return {spelling: best[key(spelling)] for spelling in counts}


def find_name(name: str, known: Iterable[str]) -> str | None:
    """Return the known name that `name` spells, in any case and with spaces or underscores."""
    names = list(known)
    if name in names:
        return name
    key = spelling_key(name.replace("_", " "))
    return next((other for other in names if spelling_key(other.replace("_", " ")) == key), None)


def require_name(kind: str, name: str, known: Iterable[str], *, file: object = None) -> str:
    names = list(known)
    match = find_name(name, names)
    if match is None:
        raise unknown(kind, name, names, file=file)
    return match


def split_labels(cell: str) -> list[str]:
    return [label.strip() for label in re.split(r"[;|]", cell) if label.strip()]


def parse_numbers(values: Iterable[str], decimal: str | None = None) -> dict[str, float]:
    """Read the values that are numbers. The whole column tells which mark is the decimal one."""
    bare = {
        value: re.sub(r"[\s'’]", "", value.translate(_FULL_WIDTH)).replace("−", "-")
        for value in values
    }
    readings = [
        {value: n for value, text in bare.items() if (n := _number(text, mark)) is not None}
        for mark in decimal or ".,"
    ]
    most = max(map(len, readings))
    first, *others = (reading for reading in readings if len(reading) == most)
    for value in first:
        if others and others[0].get(value) != first[value]:
            raise InputError(
                f"It is unclear whether the mark in {value!r} sets off decimals or thousands.",
                "Write the numbers without a thousands mark, or set `decimal` to '.' or ','.",
            )
    return first


def _number(text: str, decimal: str) -> float | None:
    thousands = "," if decimal == "." else "."
    whole, mark, fraction = text.removesuffix("%").partition(decimal)
    if thousands in whole and not _GROUPED[thousands].fullmatch(whole):
        return None
    plain = whole.replace(thousands, "") + ("." if mark else "") + fraction
    if not _PLAIN_NUMBER.fullmatch(plain) or not math.isfinite(float(plain)):
        return None
    return float(plain) / (100 if text.endswith("%") else 1)


def name_key(text: str) -> str:
    """Return a key that is equal for mentions that differ only in case and spacing."""
    return " ".join(text.casefold().split())


def find_any_name(wanted: Iterable[str], known: Iterable[str]) -> str | None:
    """Return the known name that the first possible of the `wanted` names spells."""
    names = list(known)
    return next(filter(None, (find_name(name, names) for name in wanted)), None)


def field_values(
    metadata: Sequence[Mapping[str, str]], name: str, file: object = None
) -> list[str]:
    """Return one field of every document, however its name is capitalised in each."""
    fields = list(dict.fromkeys(field for meta in metadata for field in meta))
    require_name("metadata field", name, fields, file=file)
    spellings = [field for field in fields if find_name(name, [field])]
    spellings.sort(key=lambda field: field != name)
    return [next((meta[field] for field in spellings if field in meta), "") for meta in metadata]
