"""JSON Lines in spaCy's shapes, and doccano's exports, which differ in how they count."""

from collections.abc import Iterable, Iterator

from ...fields.values import find_any_name, find_name
from ...storage.sources import SourceFile
from ..offsets import resolve_offsets
from ..records import Annotation, Doubt, Record
from .base import Format, Priority
from .json_rows import (
    JSON_SETTINGS,
    Row,
    as_text,
    is_json_with,
    json_rows,
    list_at,
    read_each_row,
    span_from,
    start_record,
)
from .options import ANNOTATOR_NAMES, ReadOptions
from .questions import question_in
from .word_lists import record_from_words, words_key

_SPAN_KEYS = ("spans", "entities", "ents", "annotations", "label", "labels")
_RESERVED = (*_SPAN_KEYS[:4], "cats", "tokens", "relations", "Comments", "annotation_approver")
_DOCCANO_KEYS = ("Comments", "annotation_approver", "relations")
_UNTOUCHED = "it has no annotation, and doccano exports a text that nobody has touched just so"


def read(file: SourceFile, options: ReadOptions) -> Iterator[Record]:
    return read_rows(file, json_rows(file), options)


def read_rows(
    file: SourceFile, rows: Iterable[tuple[int | None, Row]], options: ReadOptions
) -> Iterator[Record]:
    """Read rows with their line numbers, which may also come from a table."""

    def read_row(line: int | None, number: int, row: Row) -> list[Record]:
        record = _record(file, line, number, row, options)
        if options.wants_spans:
            resolve_offsets([record], forced=options.offsets)
        return [record]

    return read_each_row(file, read_row, rows)


def read_doccano(file: SourceFile, options: ReadOptions) -> Iterator[Record]:
    def read_row(line: int | None, number: int, row: Row) -> list[Record]:
        record = _record(file, line, number, row, options)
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

    records = list(read_each_row(file, read_row))
    resolve_offsets(records, forced=options.offsets, guess=True)
    return iter(records)


def _record(
    file: SourceFile, line: int | None, number: int, row: Row, options: ReadOptions
) -> Record:
    if key := words_key(row, options):
        record = record_from_words(file, line, number, row, key, options)
    else:
        record = start_record(file, line, number, row, options, _RESERVED)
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


_DOCCANO_SIGN = r'"(Comments|start_offset|annotation_approver)"\s*:|"labels?"\s*:\s*\['
FORMATS = [
    Format(
        name="doccano",
        read=read_doccano,
        recognise=is_json_with(_DOCCANO_SIGN),
        priority=Priority.COMMON_KEYS,
        family="json",
        settings=(*JSON_SETTINGS, "layer"),
    ),
    Format(
        name="jsonl",
        read=read,
        recognise=is_json_with(""),
        priority=Priority.SYNTAX,
        suffixes=(".jsonl", ".json"),
        family="json",
        levels=("span", "token", "text", "question"),
        settings=(*JSON_SETTINGS, "layer", "question"),
    ),
]
