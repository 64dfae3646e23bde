"""The rows of a JSON file, and their values as metadata."""

import json
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from itertools import chain
from typing import Any, NamedTuple

from ...errors import Faults, InputError
from ...storage.sources import SourceFile
from ..records import Record

Row = dict[str, Any]
Rows = Iterable[tuple[int | None, Row]]


class Place(NamedTuple):
    """Where a row stands. Rows count from 1, and those of one JSON document have no line."""

    file: SourceFile
    line: int | None
    number: int


def json_rows(file: SourceFile) -> Iterator[tuple[int | None, Row]]:
    """Yield the objects of a JSON Lines file or of one JSON document, with their lines."""
    lines = ((number, line) for number, line in enumerate(file.lines(), 1) if line.strip())
    first = next(lines, None)
    if first is None:
        return
    opening = first[1].strip()
    is_one_document = (
        opening.startswith("[")
        or opening == "{"
        or (file.suffix == ".json" and not opening.endswith("}"))
    )
    if is_one_document:
        data = _parse(file, file.text(), 1)
        for item in data if isinstance(data, list) else [data]:
            yield None, _as_row(file, item, None)
        return
    with Faults() as faults:
        for number, line in chain([first], lines):
            try:
                row = _as_row(file, _parse(file, line.removeprefix("\ufeff"), number), number)
            except InputError as error:
                faults.add(error)
            if not faults:
                yield number, row


def read_each_row(
    file: SourceFile, rows: Rows, read_row: Callable[[Place, Row], list[Record]]
) -> Iterator[Record]:
    """Yield the records that `read_row` gives, and count the faulty rows."""
    with Faults() as faults:
        for number, (line, row) in enumerate(rows, 1):
            try:
                records = read_row(Place(file, line, number), row)
            except InputError as error:
                faults.add(error)
            if not faults:
                yield from records


def _as_row(file: SourceFile, item: Any, line: int | None) -> Row:
    if isinstance(item, list) and len(item) == 2 and isinstance(item[1], dict):
        return {"text": item[0], **item[1]}  # spaCy 2's (text, annotations) pairs
    if not isinstance(item, dict):
        raise file.error("A record is not a JSON object.", 'Expected {"text": ...}.', line)
    return item


def _parse(file: SourceFile, text: str, line: int) -> Any:
    try:
        return json.loads(text.rstrip())
    except json.JSONDecodeError as error:
        problem = f"The JSON is broken at column {error.colno}: {error.msg.removesuffix(' at')}."
        raise file.error(problem, "Mend it, or export it again.", line + error.lineno - 1) from None
    except (RecursionError, ValueError):
        raise file.error(
            "The JSON's nesting or a number in it is over the limit.", line=line
        ) from None


def as_meta(values: Mapping[Any, Any], without: Container[str] = ()) -> dict[str, str]:
    """Turn plain values, lists of them and one level of objects into metadata fields."""
    meta: dict[str, str] = {}
    for name, value in values.items():
        if name in without:
            continue
        if isinstance(value, dict):
            meta |= {f"{name}.{key}": as_text(v) for key, v in value.items() if _is_plain(v)}
        elif _is_plain(value):
            meta[str(name)] = as_text(value)
        elif isinstance(value, list) and all(map(_is_plain, value)):
            meta[str(name)] = "; ".join(map(as_text, value))
    return meta


def _is_plain(value: object) -> bool:
    return isinstance(value, str | int | float | None)


def as_text(value: object) -> str:
    if isinstance(value, float) and len(repr(value).partition(".")[2]) == 3 and abs(value) >= 1:
        return f"{value}0"  # a JSON number must not look as if it had a thousands mark
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value)
