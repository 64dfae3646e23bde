"""JSON Lines in spaCy's shapes, and doccano's exports, which differ in how they count."""

from collections.abc import Iterator

from ...values import find_name
from ..offsets import resolve_offsets
from ..records import Annotation, Record
from ..sources import SourceFile
from .json_rows import Row, as_text, json_rows, list_at, span_from, start_record
from .options import ANNOTATOR_NAMES, ReadOptions

_SPAN_KEYS = ("spans", "entities", "ents", "annotations", "label", "labels")
_RESERVED = (*_SPAN_KEYS[:4], "cats", "tokens", "relations", "Comments", "annotation_approver")


def read(file: SourceFile, options: ReadOptions) -> Iterator[Record]:
    for record in _records(file, options):
        if options.wants_spans:
            resolve_offsets([record], forced=options.offsets)
        yield record


def read_doccano(file: SourceFile, options: ReadOptions) -> Iterator[Record]:
    records = list(_records(file, options))
    resolve_offsets(records, forced=options.offsets, guess=True)
    for record in records:
        # doccano writes a file per member, each with every text, annotated by them or not.
        record.annotator = record.annotator or file.path.stem
        record.blank_is_untouched = True
        yield record


def _records(file: SourceFile, options: ReadOptions) -> Iterator[Record]:
    for number, (line, row) in enumerate(json_rows(file), 1):
        record = start_record(file, line, number, row, options, _RESERVED)
        if key := next(
            filter(None, (find_name(name, record.meta) for name in ANNOTATOR_NAMES)), None
        ):
            record.annotator = record.meta.pop(key)
        if options.wants_spans:
            _read_spans(record, row)
        elif options.wants_classes:
            _read_classes(record, row, options)
        yield record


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
    key = (
        find_name(options.label, row)
        if options.label
        else next((k for k in ("cats", "label", "labels") if k in row), None)
    )
    value = row.get(key or "")
    if isinstance(value, dict) and options.task != "regression":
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
