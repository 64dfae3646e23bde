"""The rows of a table, a JSON file or a file of lines, as plain dicts."""

import re
from collections.abc import Iterator, Sequence
from glob import glob
from itertools import islice
from pathlib import Path
from typing import Any

from ..corpus.detection import detect_format
from ..corpus.readers import all_formats
from ..corpus.readers.json_rows import json_rows
from ..corpus.readers.options import ID_NAMES, TEXT_NAMES
from ..corpus.tables.rows import read_table
from ..errors import unknown
from ..fields.values import find_any_name
from ..storage.sources import SourceFile
from ..text.replies import json_object, reply_in

Row = dict[str, Any]
LINES, COLUMNS, TABLE, JSON = "lines", "columns", "table", "json"
ONLY_VALUE = "(value)"
"""The key under which a row has a line, or what a JSON object gives for an id."""
REQUEST_ID, REPLY, FAILURE = "custom_id", "response", "(failure)"
"""The keys of the rows that language-model services return for a batch of requests."""
ROW_IDS = (*ID_NAMES, "document", "qid", "question_id", "file", "filename", REQUEST_ID)
_BETWEEN_COLUMNS = re.compile(r"\t| \|\|\| ")
_SAMPLE_LINES = 200


def layout_of(files: Sequence[SourceFile], format: str | None) -> str | None:
    """Tell whether files are plain rows, and of which kind. None is for a corpus's formats."""
    formats = all_formats()
    if format not in (None, LINES, *formats):
        raise unknown("format", format, [*formats, LINES])
    names = {format} if format else {detect_format(file) for file in files}
    if format == LINES or (not format and len(files) == 1 and names <= {None, "texts"}):
        return COLUMNS if not format and _has_columns(files[0]) else LINES
    names.discard(None)
    if names and names <= {"jsonl", "doccano"}:
        return JSON
    return TABLE if names and all(formats[str(name)].family == TABLE for name in names) else None


def _has_columns(file: SourceFile) -> bool:
    """Tell a table without a header from lines of text, a few of which may hold a tab."""
    lines = [line.strip() for line in islice(file.lines(), _SAMPLE_LINES) if line.strip()]
    return sum(bool(_BETWEEN_COLUMNS.search(line)) for line in lines) > 0.8 * len(lines)


def read_rows(
    file: SourceFile, layout: str, expected: Sequence[str], sheet: str | None = None
) -> Iterator[tuple[int | None, Row]]:
    """Yield each row with its line. `expected` are names that a column or key may have."""
    if layout == COLUMNS:
        yield from _numbered_rows(file, expected)
    elif layout == LINES:
        for number, line in enumerate(file.lines(), 1):
            yield number, {ONLY_VALUE: line.rstrip("\n")}
    elif layout == TABLE:
        is_numbered = bool(expected) and expected[0].isdecimal()
        names = expected[:1] if is_numbered else [*expected, *ROW_IDS]
        yield from read_table(file, names, sheet, numbered=is_numbered).rows
    else:
        rows = [(n, as_plain_row(row) if is_batch_row(row) else row) for n, row in json_rows(file)]
        is_by_id = len(rows) == 1 and not find_any_name(
            [*expected, *ROW_IDS, *TEXT_NAMES], rows[0][1]
        )
        if is_by_id:  # one object from each id to its value, as SQuAD's predictions are
            rows = [(None, {"id": key, ONLY_VALUE: value}) for key, value in rows[0][1].items()]
        yield from ((line, row | _inner_values(row)) for line, row in rows)


def _numbered_rows(file: SourceFile, expected: Sequence[str]) -> Iterator[tuple[int, Row]]:
    """Call the columns 1, 2 and so on, unless the first line is a header. Nothing is quoted."""
    names, header = [name for name in expected if not name.isdecimal()], None
    for number, line in enumerate(file.lines(), 1):
        cells = _BETWEEN_COLUMNS.split(line.rstrip("\n"))
        if number == 1 and find_any_name(names, cells):
            header = [cell.strip().lower() for cell in cells]
        else:
            named = zip(header or map(str, range(1, len(cells) + 1)), cells, strict=False)
            yield number, dict(named)


def _inner_values(row: Row) -> Row:
    """Name the texts and numbers one level down as in `translation.de`."""
    return {
        f"{key}.{name}": value
        for key, inner in row.items()
        if isinstance(inner, dict) and key != ONLY_VALUE
        for name, value in inner.items()
        if not isinstance(value, list | dict)
    }


def is_path(source: str) -> bool:
    """Tell a file, folder or glob from the name of a column."""
    return Path(source).expanduser().exists() or bool(glob(source, recursive=True))  # noqa: PTH207


def is_batch_row(row: Row) -> bool:
    """Tell a line of OpenAI's batch output or error file, whose shape other services share."""
    response = row.get("response", "")
    has_body = isinstance(response, dict) and ("body" in response or "status_code" in response)
    return REQUEST_ID in row and (has_body or (response is None and "error" in row))


def as_plain_row(row: Row) -> Row:
    """Keep the user's id and the model's words. The row's own `id` is the service's."""
    reply, failure = reply_in(json_object(json_object(row["response"]).get("body")))
    if row.get("error") or json_object(row["response"]).get("status_code", 200) != 200:
        reply, failure = None, "the request failed"
    return {REQUEST_ID: row[REQUEST_ID], REPLY: reply} | ({FAILURE: failure} if failure else {})
