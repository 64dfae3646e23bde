"""A table's columns as a DataFrame, with pandas' own reader where the file is large."""

import csv
import io
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import islice, product
from typing import IO, Any

import numpy as np
import pandas as pd

from ..corpus.tables.rows import WORKBOOK_SUFFIXES, Table, read_table
from ..errors import InputError
from ..fields.values import find_name, parse_numbers, tidy
from ..schema import WEIGHT_KEY
from ..storage.sources import STREAM_FROM_BYTES, SourceFile

LARGE_BYTES = 2**20
_SAMPLE_ROWS = 200
_CHUNK_ROWS = 500_000
_WHOLE_NUMBER = re.compile("0|[1-9][0-9]{0,15}")
_LONE_MARK = re.compile(r'(?:^|[,;\t|]) *" *(?:[,;\t|]|$)')
_TYPES = {str: "object", int: "int64", float: "float64"}
_DIALECTS: list[dict[str, Any]] = [
    *({"sep": mark, "skipinitialspace": True} for mark in ",;\t|"),
    {"sep": "\t", "quoting": csv.QUOTE_NONE},
]


def read_frame(
    file: SourceFile,
    expected: Sequence[str],
    *,
    wanted: Collection[str] | None = None,
    more: Callable[[list[str]], list[str]] = lambda columns: [],
    numeric: Collection[str] = (),
    sheet: str | None = None,
    decimal: str | None = None,
) -> pd.DataFrame:
    """Read the `wanted` columns, or all. Cells are text, but wanted ones may come as numbers.

    `more` picks further ones from the header.
    """
    if sheet and file.suffix not in WORKBOOK_SUFFIXES:
        raise file.error("The file is no workbook, and has no sheets.", "Leave out --sheet.")
    table = read_table(file, expected, sheet)
    columns = table.columns if wanted is None else list(dict.fromkeys(map(table.column, wanted)))
    columns = list(dict.fromkeys([*columns, *more(table.columns)]))
    if (weights := find_name(WEIGHT_KEY, table.columns)) and weights not in columns:
        columns.append(weights)
    if file.size > LARGE_BYTES and file.suffix not in (*WORKBOOK_SUFFIXES, ".parquet"):
        numbers = [name for name in columns if find_name(name, numeric)]
        frame = _read_quickly(table, columns, numbers, decimal, as_typed=wanted is None)
        if frame is not None and _has_all_rows(frame, file, expected):
            return frame
        table = read_table(file, expected, sheet)
    lines, rows = [], []
    for line, row in table.rows:
        lines.append(line)
        rows.append([row[name] for name in columns])
    return pd.DataFrame(rows, pd.Index(lines, name="line"), columns, dtype=object)


def _read_quickly(
    table: Table, columns: list[str], numeric: list[str], decimal: str | None, *, as_typed: bool
) -> pd.DataFrame | None:
    """Let pandas read a table, with the settings by which it reads the first rows as we do.

    None is for a table with anything amiss, which reading row by row then names.
    """
    sample = list(islice(table.rows, _SAMPLE_ROWS))
    texts: dict[str, list[Any]] = {name: [row[name] for _, row in sample] for name in columns}
    # Numbers take several times as long to read as text, so they are first tried as numbers.
    readings: list[dict[str, list[Any]]] = [texts]
    with suppress(InputError):
        floats = {name: _numbers(texts[name], decimal) for name in numeric}
        whole = [name for name in columns if all(map(_WHOLE_NUMBER.fullmatch, texts[name]))]
        integers = {name: list(map(int, texts[name])) for name in whole if not as_typed}
        readings[:0] = [{**texts, **integers, **floats}, {**texts, **floats}]
    for wanted, mark, dialect in product(readings if sample else (), decimal or ".,", _DIALECTS):
        types = {name: _TYPES[type(values[0])] for name, values in wanted.items()}
        settings = dialect | {"decimal": mark, "skiprows": sample[0][0] - 1}
        with suppress(ValueError, OverflowError):
            if _begins_with(_read(table, types, settings | {"nrows": 5 * _SAMPLE_ROWS}), wanted):
                return _read(table, types, settings)
    return None


def _has_all_rows(frame: pd.DataFrame, file: SourceFile, expected: Sequence[str]) -> bool:
    """Tell whether pandas has swallowed nothing between stray quotation marks, such as dittos."""
    with file.open() as stream:
        if not any(b'"' in block for block in iter(partial(stream.read, LARGE_BYTES + 1), b"")):
            return True
    is_in_doubt = False
    for line in file.lines():
        if '"' in line and _LONE_MARK.search(line):
            return False
        is_in_doubt = is_in_doubt or line.count('"') % 2 == 1
    return not is_in_doubt or len(frame) == sum(1 for _ in read_table(file, expected).rows)


def _numbers(texts: list[str], decimal: str | None) -> list[float]:
    numbers = parse_numbers(texts, decimal)
    return [numbers.get(text, np.nan) for text in texts]


def _begins_with(frame: pd.DataFrame, wanted: dict[str, list[Any]]) -> bool:
    for name, values in wanted.items():
        found = frame[name].iloc[: len(values)].tolist()
        is_float = frame[name].dtype == float
        if not (
            np.allclose(found, values, atol=0, equal_nan=True) if is_float else found == values
        ):
            return False
    return True


def _read(table: Table, types: dict[str, str], settings: dict[str, Any]) -> pd.DataFrame:
    """Read some columns with pandas. Raises ValueError for a row that `read_table` would refuse."""
    # One more column than the header has shows the rows that are too long.
    names = [*table.titles, ""]
    unnamed = [name for name in names if name not in table.columns]
    parts = []
    with _opened(table.file) as stream:
        for chunk in pd.read_csv(
            stream,
            header=None,
            names=names,
            dtype=types | dict.fromkeys(unnamed, "category"),
            keep_default_na=False,
            na_values={name: [""] for name in types if types[name] == "float64"},
            encoding=table.file.encoding,
            chunksize=_CHUNK_ROWS,
            low_memory=False,
            **settings,
        ):
            is_shifted = not isinstance(chunk.index, pd.RangeIndex)
            if is_shifted or any(_is_filled(chunk[name]).any() for name in unnamed):
                raise ValueError("A row has too many cells.")
            if "int64" not in types.values():  # which an empty row or a header would not be
                chunk = _without_empty_rows(chunk, next(iter(types)), table)
            parts.append(chunk[list(types)])
    frame = pd.concat(parts)
    return frame.set_axis(pd.RangeIndex(1, len(frame) + 1, name="data row"))


@contextmanager
def _opened(file: SourceFile) -> Iterator[IO[Any]]:
    if file.size > STREAM_FROM_BYTES:
        with file.open() as stream:
            yield stream
    else:
        yield io.StringIO(file.text())


def _is_filled(column: pd.Series) -> Any:
    if column.dtype == float:
        return column.notna().to_numpy()
    codes, values = pd.factorize(column)
    return np.array([*(bool(str(value).strip()) for value in values), False])[codes]


def _without_empty_rows(chunk: pd.DataFrame, column: str, table: Table) -> pd.DataFrame:
    """Leave out the rows of separators alone, and raise ValueError for a repeated header."""
    first = chunk[column]
    if first.dtype != float:
        like_header = [cell for cell in first.dropna().unique() if tidy(cell).lower() == column]
        for row in chunk.loc[first.isin(like_header), table.columns].itertuples(index=False):
            if [tidy(str(cell)).lower() for cell in row] == table.columns:
                raise ValueError("The header is repeated.")
    doubtful = chunk[~_is_filled(first)]
    is_empty = ~np.any([_is_filled(doubtful[name]) for name in table.columns], axis=0)
    return chunk.drop(doubtful.index[is_empty]) if is_empty.any() else chunk
