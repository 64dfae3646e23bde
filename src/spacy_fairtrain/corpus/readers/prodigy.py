"""Prodigy's exports, in which a row is one decision and a text can have many."""

from collections.abc import Iterator

from ..offsets import resolve_offsets
from ..records import Annotation, Record
from ..sources import SourceFile
from .json_rows import Row, as_text, json_rows, list_at, objects_at, span_from, start_record
from .options import ReadOptions

_RESERVED = ("label", "answer", "accept", "options", "spans", "tokens", "config", "versions")


def read(file: SourceFile, options: ReadOptions) -> Iterator[Record]:
    records: dict[tuple[str, str], Record] = {}
    for number, (line, row) in enumerate(json_rows(file), 1):
        reserved = [*_RESERVED, *(key for key in row if key.startswith("_"))]
        fresh = start_record(file, line, number, row, options, reserved)
        if "id" not in fresh.meta:
            fresh.id = as_text(row.get("_input_hash")) or fresh.id
        fresh.annotator = as_text(row.get("_annotator_id") or row.get("_session_id"))
        fresh.curated = row.get("_view_id") == "review"
        fresh.unusable = "no answer for this text was accepted"
        who = f"{fresh.annotator} {fresh.curated}" if options.annotated else ""
        record = records.setdefault((fresh.text, who), fresh)
        if options.wants_spans:
            _decide_spans(record, row, options)
        elif options.wants_classes:
            _decide_classes(record, row, options)
    for record in records.values():
        resolve_offsets([record], forced=options.offsets)
        yield record


def _decide_spans(record: Record, row: Row, options: ReadOptions) -> None:
    answer = row.get("answer", "accept")
    if answer == "accept":
        record.unusable = ""
    for item in objects_at(record, row, "spans"):
        span = span_from(record, item)
        if answer == "accept" and item.get("answer", "accept") == "accept":
            record.annotations.append(span)
        else:
            options.ledger.leave_out_unread(
                record, record.describe(span), "the span was not accepted"
            )


def _decide_classes(record: Record, row: Row, options: ReadOptions) -> None:
    answer = row.get("answer", "accept")
    if "accept" in row:
        named = [as_text(label) for label in list_at(record, row, "accept")]
        refused = [as_text(option.get("id")) for option in objects_at(record, row, "options")]
        decided = answer == "accept"
    else:
        refused = [as_text(row["label"])] if "label" in row else []
        named = refused if answer != "reject" else []
        decided = answer in ("accept", "reject") and bool(refused)
    if not decided:
        for label in named:
            options.ledger.leave_out_unread(record, label, "the answer was not accepted")
        return
    record.unusable = ""
    record.labelled = True
    for earlier in [a for a in record.annotations if a.label in (*named, *refused)]:
        record.annotations.remove(earlier)
        options.ledger.leave_out_unread(
            record, earlier.label, "the same annotator decided again later"
        )
    record.annotations += [Annotation(label) for label in named]
    if refused:
        rejected = dict.fromkeys([*(record.rejected_labels or []), *refused])
        record.rejected_labels = [label for label in rejected if label not in named]
