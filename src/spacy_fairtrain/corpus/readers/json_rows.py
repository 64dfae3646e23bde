"""What the JSON formats share: their rows, and typed access to the values in them."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain
from typing import Any

from ...errors import Faults, InputError, listing
from ...fields.values import find_any_name, find_name
from ...storage.sources import SourceFile
from ..records import Annotation, Record
from .options import ReadOptions

Row = dict[str, Any]
JSON_SETTINGS = ("text", "id", "offsets")


def is_json_with(pattern: str) -> Callable[[SourceFile], bool]:
    """Return a test of whether a file opens as JSON, and has the pattern in its first lines."""

    def recognise(file: SourceFile) -> bool:
        opens_as_json = re.match(r'\{\s*"|\[\s*(\{|\[\s*")', file.head)
        return bool(opens_as_json and re.search(pattern, file.head))

    return recognise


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
    file: SourceFile,
    read_row: Callable[[int | None, int, Row], Iterable[Record]],
    rows: Iterable[tuple[int | None, Row]] | None = None,
) -> Iterator[Record]:
    """Yield the records that `read_row(line, number, row)` gives, and count the faulty rows."""
    with Faults() as faults:
        for number, (line, row) in enumerate(json_rows(file) if rows is None else rows, 1):
            try:
                records = list(read_row(line, number, row))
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


def start_record(
    file: SourceFile,
    line: int | None,
    number: int,
    row: Row,
    options: ReadOptions,
    reserved: Iterable[str] = (),
) -> Record:
    """Make a record of a row's text and id. Its `meta` and other plain values are metadata."""
    names = [options.text] if options.text else []
    if not (names and options.annotated):  # texts to annotate need not use the corpus's key
        names += options.text_names
    key = find_any_name(names, row)
    if key is None:
        problem = f"The record has no {names[0]!r}; its keys are {listing(row)}."
        raise file.error(problem, "Name the key with `text` in the corpus file.", line)
    if not isinstance(row[key], str | None):
        raise file.error(f"{key!r} does not hold a text.", line=line)
    skipped = {key, "meta", "metadata", *reserved}
    meta = as_meta({name: value for name, value in row.items() if name not in skipped})
    for name in ("meta", "metadata"):
        if isinstance(row.get(name), dict):
            meta |= as_meta(row[name])
    identifier = meta.get(find_name(options.id or "id", meta) or "")
    if options.id and identifier is None and options.annotated:
        problem = f"The record has no key {options.id!r}; its keys are {listing(row)}."
        raise file.error(problem, "Name the right one as `id`, or leave `id` out.", line)
    return Record(
        identifier or f"{file.path.stem}:{number}", row[key] or "", file.name, line, meta=meta
    )


def as_meta(values: Mapping[Any, Any]) -> dict[str, str]:
    """Turn plain values, lists of them and one level of objects into metadata fields."""
    meta: dict[str, str] = {}
    for name, value in values.items():
        if isinstance(value, dict):
            meta |= {
                f"{name}.{key}": as_text(inner) for key, inner in value.items() if _is_plain(inner)
            }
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


def list_at(record: Record, row: Row, key: str) -> list[Any]:
    value = row.get(key)
    if value is None:
        return []
    if not isinstance(value, list):
        raise record.error(f"{key!r} should hold a list, not {str(value)[:60]!r}.")
    return value


def objects_at(record: Record, row: Row, key: str) -> list[Row]:
    items = list_at(record, row, key)
    if not all(isinstance(item, dict) for item in items):
        raise record.error(f"{key!r} should hold a list of objects.")
    return items


def span_from(record: Record, item: object) -> Annotation:
    """Read a span from [start, end, label] or from an object with those keys."""
    start = end = label = quote = None
    attributes: dict[str, str] = {}
    if isinstance(item, list) and len(item) >= 3:
        start, end, label = item[:3]
    elif isinstance(item, dict):
        start, end = (item.get(key, item.get(f"{key}_offset")) for key in ("start", "end"))
        label, quote = item.get("label", item.get("type")), item.get("text")
        known = ("start", "end", "token_", "label", "text", "id", "answer")
        attributes = as_meta(
            {key: value for key, value in item.items() if not key.startswith(known)}
        )
    start, end = _offset(start), _offset(end)
    if start is None or end is None or label is None:
        raise record.error(
            f"{str(item)[:80]} is no span.", "A span needs a start, an end and a label."
        )
    if not isinstance(label, str):
        raise record.error(
            f"The label {label!r} is a database id, and the file does not hold its name.",
            "Export again with label names: in doccano, as JSONL (Text-Labels).",
        )
    return Annotation(
        label, start, end, quote if isinstance(quote, str) else None, attributes=attributes
    )


def _offset(value: object) -> int | None:
    text = str(value).removesuffix(".0")
    return int(text) if text.isascii() and text.isdigit() and len(text) < 13 else None
