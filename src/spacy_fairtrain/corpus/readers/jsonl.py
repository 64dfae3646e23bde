"""JSON Lines in spaCy's shapes, Parquet with such rows, and doccano's exports."""

from collections.abc import Iterator
from typing import Any

from ...fields.values import find_any_name, find_name
from ...storage.sources import SourceFile
from ..offsets import resolve_offsets
from ..records import Annotation, Doubt, Record
from ..tables.columnar import parquet_rows
from .base import Format, Priority
from .json_records import JSON_SETTINGS, json_format, list_at, span_from, start_record
from .json_rows import Place, Row, Rows, as_text, json_rows, read_each_row
from .options import ANNOTATOR_NAMES, ReadOptions
from .questions import question_in
from .word_lists import record_from_words, words_key

_SPAN_KEYS = ("spans", "entities", "ents", "annotations", "label", "labels")
_RESERVED = (*_SPAN_KEYS[:4], "cats", "tokens", "relations", "Comments", "annotation_approver")
_DOCCANO_KEYS = ("Comments", "annotation_approver", "relations")
_UNTOUCHED = "it has no annotation, and doccano exports a text that nobody has touched just so"


def read(file: SourceFile, options: ReadOptions) -> Iterator[Record]:
    return read_rows(file, json_rows(file), options)


def read_parquet(file: SourceFile, options: ReadOptions) -> Iterator[Record]:
    return read_rows(file, ((None, row) for row in parquet_rows(file)), options)


def read_rows(file: SourceFile, rows: Rows, options: ReadOptions) -> Iterator[Record]:
    """Read rows with their line numbers, which may also come from a table."""

    def read_row(place: Place, row: Row) -> list[Record]:
        record = _record(place, row, options)
        if options.wants_spans:
            resolve_offsets([record], forced=options.offsets)
        return [record]

    return read_each_row(file, rows, read_row)


def read_doccano(file: SourceFile, options: ReadOptions) -> Iterator[Record]:
    def read_row(place: Place, row: Row) -> list[Record]:
        record = _record(place, row, options)
        # doccano writes a file per member, each with every text, annotated by them or not.
        record.annotator = record.annotator or file.path.stem
        if words_key(row, options):
            return [record]
        if options.wants_spans and "spans" not in row:  # a key that doccano never writes
            record.if_empty = Doubt(_UNTOUCHED, keep=False)
        elif options.wants_several_classes:
            # A list of classes is also what a user's own script writes, and then means "none".
            record.if_empty = Doubt(_UNTOUCHED, keep=not any(key in row for key in _DOCCANO_KEYS))
        return [record]

    records = list(read_each_row(file, json_rows(file), read_row))
    resolve_offsets(records, forced=options.offsets, guess=True)
    return iter(records)


def _record(place: Place, row: Row, options: ReadOptions) -> Record:
    if key := words_key(row, options):
        record = record_from_words(place, row, key, options)
    else:
        record = start_record(place, row, options, _RESERVED)
        if options.wants_spans:
            _read_spans(record, row)
    if key := find_any_name(ANNOTATOR_NAMES, record.meta):
        record.annotator = record.meta.pop(key)
    if options.wants_classes:
        _read_classes(record, row, options)
    return question_in(record, row, options) if options.wants_answers else record


def _read_spans(record: Record, row: Row) -> None:
    if isinstance(row.get("spans"), dict):  # span groups, as Doc.to_json writes them
        row["spans"] = [span for key in row["spans"] for span in list_at(record, row["spans"], key)]
    lists = [list_at(record, row, key) for key in _SPAN_KEYS[:4] if row.get(key) is not None]
    for key in _SPAN_KEYS[4:]:
        if isinstance(row.get(key), list) and not any(isinstance(item, str) for item in row[key]):
            lists.append(row[key])
            record.meta.pop(key, None)
    if not lists:
        record.unusable = 'the record has no list of spans; write "spans": [] for a text with none'
    record.annotations = [span_from(record, item) for items in lists for item in items]


def _read_classes(record: Record, row: Row, options: ReadOptions) -> None:
    if options.label:
        key = find_name(options.label, row)
    else:
        key = next((name for name in ("cats", "label", "labels") if name in row), None)
    value = row.get(key or "")
    if isinstance(value, dict) and not options.task.numeric:
        if not all(score in (0, 1) for score in value.values()):
            raise record.error(
                f"{key!r} holds scores other than 0 and 1.", "Gold classes must be certain."
            )
        record.annotations = [Annotation(label) for label, score in value.items() if score]
        record.rejected_labels = [label for label, score in value.items() if not score]
    elif isinstance(value, list | dict):
        labels = list(value.values() if isinstance(value, dict) else value)
        if any(isinstance(label, list | dict) for label in labels):
            raise record.error(
                f"{key!r} holds spans, not classes.", "Choose the task ner or spancat."
            )
        record.annotations = [Annotation(as_text(label)) for label in labels]
    else:
        return  # a plain value is in the metadata, where the label is looked for next
    record.labelled = True
    record.meta = {
        name: text for name, text in record.meta.items() if name.partition(".")[0] != key
    }


def _is_parquet(file: SourceFile) -> bool:
    return file.suffix == ".parquet"


_DOCCANO_SIGN = r'"(Comments|start_offset|annotation_approver)"\s*:|"labels?"\s*:\s*\['
_SETTINGS = (*JSON_SETTINGS, "layer")
_OF_ANY_TASK: dict[str, Any] = {
    "levels": ("span", "token", "text", "question"),
    "settings": (*_SETTINGS, "question"),
}
FORMATS = [
    json_format("doccano", read_doccano, _DOCCANO_SIGN, Priority.COMMON_KEYS, settings=_SETTINGS),
    json_format("jsonl", read, "", Priority.SYNTAX, suffixes=(".jsonl", ".json"), **_OF_ANY_TASK),
    Format("parquet", read_parquet, _is_parquet, Priority.FILE_NAME, **_OF_ANY_TASK),
]
