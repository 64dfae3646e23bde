"""Rows from CSV, TSV, Excel, OpenDocument and Parquet files, however they were saved."""

import csv
import datetime
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

from ...errors import Faults, listing
from ...fields.values import find_name, require_name, tidy
from ...storage.sources import MAX_TEXT_CHARACTERS, SourceFile, open_archive
from .columnar import parquet_rows
from .delimited import Row, StrayMarks, delimited_rows

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
_SAMPLE_ROWS = 200
_DIALECTS: list[dict[str, Any]] = [
    *({"delimiter": mark, "skipinitialspace": True} for mark in ",;\t|"),
    {"delimiter": "\t", "quoting": csv.QUOTE_NONE},
]


@dataclass
class Table:
    file: SourceFile
    columns: list[str]
    """In lower case."""
    rows: Iterator[tuple[int, dict[str, str]]]
    """Each with its line number. Every cell is a string."""
    titles: dict[str, str]
    """Each column's name as the header writes it. Empty if there is no header."""

    def column(self, name: str) -> str:
        return require_name("column", name, self.columns, file=self.file.name)


def read_table(
    file: SourceFile,
    expected: Sequence[str] = (),
    sheet: str | None = None,
    *,
    numbered: bool = False,
) -> Table:
    """Open a table. Any of the `expected` column names marks the header, and the right sheet.

    With `numbered`, a table whose first row is not those names has the columns 1, 2 and so on.
    """
    if file.suffix in WORKBOOK_SUFFIXES:
        rows = _sheet(file, expected, sheet)
    else:
        rows = _parquet(file) if file.suffix == ".parquet" else _delimited(file, expected)
    sample = list(islice(rows, _SAMPLE_ROWS))
    if not sample:
        raise file.error("The table is empty.")
    if numbered and _matches(sample[0][1], expected) < len(expected):
        width = max(len(cells) for _, cells in sample)
        numbers = [str(number) for number in range(1, width + 1)]
        return Table(file, numbers, _named(file, numbers, numbers, chain(sample, rows)), {})
    position = _header_position(sample, expected)
    line, header = sample[position]
    columns = [tidy(cell).lower() or f"column {n}" for n, cell in enumerate(header, 1)]
    if twice := [name for name, count in Counter(columns).items() if count > 1]:
        raise file.error(f"The header has {listing(twice)} twice.", "Rename one.", line)
    used = [
        name
        for index, name in enumerate(columns)
        if tidy(header[index])
        or any("".join(cells[index : index + 1]).strip() for _, cells in sample[position:])
    ]
    titles = {name: tidy(title) for name, title in zip(columns, header, strict=True)}
    data = _named(file, columns, used, chain(sample[position + 1 :], rows))
    return Table(file, used, data, titles)


def _named(
    file: SourceFile, columns: list[str], used: list[str], rows: Iterable[Row]
) -> Iterator[tuple[int, dict[str, str]]]:
    with Faults() as faults:
        for line, cells in rows:
            row = dict(zip(columns, chain(cells, [""] * len(columns)), strict=False))
            unnamed = [cell for name, cell in row.items() if name not in used]
            if "".join(unnamed + cells[len(columns) :]).strip():
                problem = (
                    f"The row has {len(cells)} cells, but the header names {len(used)} columns."
                )
                remedy = "Put quotation marks around a text that holds the separator."
                faults.add(file.error(problem, remedy, line))
            elif all(tidy(row[name]).lower() == name for name in used) and len(used) > 1:
                faults.add(file.error("The header is repeated here.", "Delete this row.", line))
            elif not faults:
                yield line, {name: row[name] for name in used}


def _filled(cells: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _matches(cells: Sequence[str], expected: Sequence[str]) -> int:
    short = [cell for cell in cells if len(cell) < 100]
    return sum(find_name(name, short) is not None for name in expected)


def _header_position(sample: list[Row], expected: Sequence[str]) -> int:
    """Find the first row that has the expected names or else is as full as the data's rows."""
    usual = Counter(_filled(cells) for _, cells in sample[len(sample) // 2 :]).most_common(1)[0][0]
    if len(first := sample[0][1]) == usual == 2 and not first[0]:  # pandas names no index
        return 0
    ranks = [
        (_filled(cells) >= min(usual, 2), _matches(cells, expected), _filled(cells) >= usual - 1)
        for _, cells in sample[:20]
    ]
    return ranks.index(max(ranks))


def _delimited(file: SourceFile, expected: Sequence[str]) -> Iterator[Row]:
    csv.field_size_limit(MAX_TEXT_CHARACTERS)
    lines = file.lines(newline="")
    head = list(islice(lines, 5 * _SAMPLE_ROWS))
    if head and re.fullmatch(r'"?sep=.["\s]*', head[0]):  # Excel's hint is no row
        head[0] = "\n"
    dialect = max(_DIALECTS, key=lambda dialect: _fit(head, dialect, expected))
    sample, clean = _sample(head, dialect)
    width = len(sample[_header_position(sample, expected)][1]) if sample else 0
    known = [cells for _, cells in sample]
    if not clean:  # the sample ends at the fault
        known += [line.strip().split(dialect["delimiter"]) for line in head if '"' not in line]
    strays = StrayMarks(known, dialect["delimiter"], width)
    rows = delimited_rows(file, chain(head, lines), dialect, strays)
    return (row for row in rows if _filled(row[1]))


def _sample(lines: list[str], dialect: dict[str, Any]) -> tuple[list[Row], bool]:
    """Return the rows up to the first fault, and whether there was none."""
    sample: list[Row] = []
    try:
        for cells in csv.reader(lines, strict=True, **dialect):
            if _filled(cells):
                sample.append((0, cells))
    except csv.Error as error:
        return sample, "end of data" in str(error) and len(lines) == 5 * _SAMPLE_ROWS
    return sample, True


def _fit(lines: list[str], dialect: dict[str, Any], expected: Sequence[str]) -> tuple[float, ...]:
    """Rate how well a dialect explains the first lines: by the header, then by even rows."""
    sample, clean = _sample(lines, dialect)
    if not sample:
        return (-1,)
    position = _header_position(sample, expected)
    header = sample[position][1]
    even = sum(len(cells) == len(header) for _, cells in sample[position:]) / len(sample)
    quoted_properly = clean and "quoting" not in dialect
    return _matches(header, expected), len(header) > 1, clean, quoted_properly, even, len(header)


def sheet_names(file: SourceFile) -> list[str]:
    """List a workbook's sheets that are not empty."""
    return list(_sheets(file, None))


def _sheets(file: SourceFile, name: str | None) -> dict[str, list[Row]]:
    from python_calamine import CalamineError, CalamineWorkbook

    if file.suffix != ".xls":
        open_archive(file)
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(file.content()))
        names = workbook.sheet_names
        if name:
            names = [require_name("sheet", name, names, file=file.name)]
        found = (workbook.get_sheet_by_name(each, load_merged_cells=False) for each in names)
        grids = [sheet.to_python(skip_empty_area=False) for sheet in found]
    except CalamineError as error:
        raise file.error(f"The workbook cannot be read: {error}.", "Save it again.") from None
    sheets = {}
    for title, grid in zip(names, grids, strict=True):
        rows = [(line, [_cell_text(cell) for cell in cells]) for line, cells in enumerate(grid, 1)]
        if rows := [row for row in rows if _filled(row[1])]:
            sheets[title] = rows
    return sheets


def _sheet(file: SourceFile, expected: Sequence[str], name: str | None) -> Iterator[Row]:
    sheets = _sheets(file, name)
    fit = {
        title: max(_matches(cells, expected) for _, cells in rows[:20])
        for title, rows in sheets.items()
    }
    best = [title for title in sheets if fit[title] == max(fit.values())]
    if len(best) > 1:
        raise file.error(
            f"The sheets {listing(best)} could each hold the data.", "Name the `sheet`."
        )
    return iter(sheets[best[0]] if best else [])


def _parquet(file: SourceFile) -> Iterator[Row]:
    for line, row in enumerate(parquet_rows(file), 2):
        if line == 2:
            yield 1, list(row)
        yield line, [_cell_text(cell) for cell in row.values()]


def _cell_text(cell: object) -> str:
    if isinstance(cell, list | None):
        return "; ".join(map(_cell_text, cell or ()))
    if isinstance(cell, float):
        text = str(int(cell)) if cell.is_integer() else repr(cell)
        # A stored number is never ambiguous, and must not look as if it had a thousands mark.
        return text + "0" if re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", text) else text
    if isinstance(cell, datetime.datetime) and cell.time() == datetime.time():
        return str(cell.date())
    return str(cell)
