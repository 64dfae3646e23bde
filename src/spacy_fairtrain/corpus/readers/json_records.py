"""What the JSON formats share: making a record and its spans of a row."""

import re
from collections.abc import Iterable
from typing import Any

from ...errors import listing
from ...fields.values import find_any_name, find_name
from ...storage.sources import SourceFile
from ..records import Annotation, Record
from .base import Format, Priority, Read
from .json_rows import Place, Row, as_meta
from .options import ReadOptions

JSON_SETTINGS = ("text", "id", "offsets")


def json_format(name: str, read: Read, sign: str, priority: Priority, **more: Any) -> Format:
    """Declare a format whose files open as JSON, with the pattern `sign` in their first lines."""

    def recognise(file: SourceFile) -> bool:
        opens_as_json = re.match(r'\{\s*"|\[\s*(\{|\[\s*")', file.head)
        return bool(opens_as_json and re.search(sign, file.head))

    return Format(name, read, recognise, priority, family="json", **more)


def start_record(place: Place, row: Row, options: ReadOptions, skip: Iterable[str] = ()) -> Record:
    """Make a record of a row's text and id. Its `meta` and other plain values are metadata."""
    file, line, number = place
    names = [options.text] if options.text else []
    if not (names and options.annotated):  # texts to annotate need not use the corpus's key
        names += options.text_names
    key = find_any_name(names, row)
    if key is None:
        problem = f"The record has no {names[0]!r}; its keys are {listing(row)}."
        raise file.error(problem, "Name the key with `text` in the corpus file.", line)
    if not isinstance(row[key], str | None):
        raise file.error(f"{key!r} does not hold a text.", line=line)
    meta = as_meta(row, without={key, "meta", "metadata", *skip})
    for name in ("meta", "metadata"):
        if isinstance(row.get(name), dict):
            meta |= as_meta(row[name])
    identifier = meta.get(find_name(options.id or "id", meta) or "")
    if options.id and identifier is None and options.annotated:
        problem = f"The record has no key {options.id!r}; its keys are {listing(row)}."
        raise file.error(problem, "Name the right one as `id`, or leave `id` out.", line)
    identifier = identifier or f"{file.path.stem}:{number}"
    return Record(identifier, row[key] or "", file.name, line, meta=meta)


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
        skipped = [key for key in item if key.startswith(known) and key != "identifier"]
        attributes = as_meta(item, without=skipped)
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
    quote = quote if isinstance(quote, str) else None
    return Annotation(label, start, end, quote, attributes=attributes)


def _offset(value: object) -> int | None:
    text = str(value).removesuffix(".0")
    return int(text) if text.isascii() and text.isdigit() and len(text) < 13 else None
