"""Knowing a table's row again by its content, after it was sorted or saved by a spreadsheet."""

import re
import zlib
from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np
import pandas as pd

from ..audit.groups import as_text, coded
from ..errors import InputError, listing
from ..fields.values import tidy
from ..storage.files import digest

_ID = re.compile(r"(?i)[@_]?(xml:)?id")
_NUMBER = re.compile(r"[-+]?\d*[.,]?\d+(e[-+]?\d{1,2})?")
_DATE = re.compile(r"(\d{1,4})[-/.] ?(\d\d?)[-/.] ?(\d{1,4})([ t]0?0:00(:00)?)?")
_TRUTH = {"wahr": "true", "vrai": "true", "falsch": "false", "faux": "false"}


def id_columns(names: Iterable[object]) -> list[str]:
    return [name for name in names if isinstance(name, str) and _ID.fullmatch(name)]


def refuse_repeated_ids(frame: pd.DataFrame, unit: str | None) -> None:
    for name in id_columns(frame.columns):
        if name.lower() == (unit or "").lower() or frame[name].is_unique:
            continue
        if twice := [x for x, count in coded(frame[name]).counts().items() if count > 1 and x]:
            raise InputError(
                f"{len(twice):,} value(s) of {name!r} stand in more than one row, such as "
                f"{listing(twice, 3)}, so these texts would be counted twice.",
                "Remove the repeated rows. If they are parts of one text, give that column as "
                "the unit.",
            )


@lru_cache(maxsize=4096)
def plain(cell: str) -> str:
    """Reduce a cell to what a spreadsheet program leaves of it."""
    text = tidy(cell).casefold().lstrip("'")
    if _NUMBER.fullmatch(text):
        number = float(text.replace(",", "."))
        if text.isdecimal():
            return text.lstrip("0") or "0"
        return str(int(number)) if number.is_integer() else f"{number:.6g}"
    if date := _DATE.fullmatch(text):  # in any order, and with or without the century
        return "-".join(sorted(str(int(part) % 100) for part in date.groups()[:3]))
    return _TRUTH.get(text, text)


def plain_cells(column: pd.Series) -> list[str]:
    return [plain(as_text(cell)) for cell in column.tolist()]


def identifying_columns(shown: pd.DataFrame) -> list[str]:
    """Choose the id, or else the longest column that tells all rows apart, or else all columns."""
    ids = id_columns(shown.columns)
    length = {name: sum(map(len, plain_cells(shown[name][:200]))) for name in shown}
    for name in [*ids, *sorted(length, key=lambda name: -length[name])]:
        cells = set(plain_cells(shown[name])) if shown[name].is_unique else set()
        # A column that only numbers the rows may be filled anew after sorting.
        if len(cells) == len(shown) and (name in ids or not all(map(_NUMBER.fullmatch, cells))):
            return [name]
    # Without such a numbering, if the others tell the rows apart as well.
    others = [name for name in shown if not shown[name].is_unique]
    return others if others and not shown.duplicated(others).any() else list(shown.columns)


def contents(frame: pd.DataFrame, columns: Sequence[str]) -> list[str]:
    """Return a digest of each row's identifying cells."""
    cells = zip(range(len(frame)), *(plain_cells(frame[name]) for name in columns), strict=True)
    return [digest(row[1:])[:12] for row in cells]


def prediction_marks(column: pd.Series) -> list[str]:
    """Return a digest that tells apart rows that are alike in all but their prediction."""
    cells = coded(column)
    marks = [f"{zlib.crc32(plain(name).encode()) % 16**4:04x}" for name in cells.names]
    return list(np.array(marks, dtype=object)[cells.codes])


def first_release_contents(frame: pd.DataFrame) -> list[str]:
    """Return the digests that samples without a recorded design have in their keys."""
    rows = frame.itertuples(index=False) if len(frame.columns) else [()] * len(frame)
    return [digest([tidy(as_text(cell)) for cell in row])[:6] for row in rows]
