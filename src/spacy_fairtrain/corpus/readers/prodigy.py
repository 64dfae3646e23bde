"""Prodigy's exports, in which a row is one decision and a text can have many."""

import re
from collections.abc import Iterator

from ...schema import NIL
from ...storage.sources import SourceFile
from ..offsets import resolve_offsets
from ..records import Annotation, Doubt, Record, Revision
from .base import Priority
from .json_records import JSON_SETTINGS, json_format, list_at, objects_at, span_from, start_record
from .json_rows import Place, Row, as_text, json_rows, read_each_row
from .options import ReadOptions

_RESERVED = ("label", "answer", "accept", "options", "spans", "tokens", "config", "versions")
# Without ?session=NAME, Prodigy names each sitting after the time at which it began.
_SITTING = re.compile(r".*\d{4}-\d\d-\d\d_\d\d-\d\d-\d\d|.*-default|None")
_YES_OR_NO = Doubt(
    "only single spans were answered with yes or no, so it may have other entities", keep=False
)
_LINKED = Doubt("only single spans were linked, so it may have other entities", keep=False)

_YES_OR_NO_VIEWS = ("ner", "spans", "classification")
"""Prodigy's names for the interfaces that show one suggestion to accept or reject."""


def read(file: SourceFile, options: ReadOptions) -> Iterator[Record]:
    def read_row(place: Place, row: Row) -> list[Record]:
        reserved = [*_RESERVED, *(key for key in row if key.startswith("_"))]
        record = start_record(place, row, options, reserved)
        if "id" not in record.meta:
            record.id = as_text(row.get("_input_hash")) or record.id
        session = as_text(row.get("_annotator_id") or row.get("_session_id"))
        record.annotator = "" if _SITTING.fullmatch(session) else session
        record.curated = row.get("_view_id") == "review"
        record.unusable = "the answer was not accepted"
        if options.wants_spans:
            _decide_spans(record, row, options)
            resolve_offsets([record], forced=options.offsets)
        elif options.wants_classes:
            _decide_classes(record, row, options)
        if not record.unusable:
            # An answer on the whole text outranks yes or no to one span, whenever it came.
            time = row.get("_timestamp")
            order = (not record.unfinished, time if isinstance(time, int | float) else 0)
            key = (record.text, record.annotator, str(record.curated))
            record.revision = Revision(key, (*order, file.name, place.number))
        return [record]

    records = read_each_row(file, json_rows(file), read_row)
    return _joined(records) if options.annotated else _each_text_once(records)


def _each_text_once(records: Iterator[Record]) -> Iterator[Record]:
    seen = set()
    for record in records:
        if record.text not in seen:
            seen.add(record.text)
            yield record


def _joined(records: Iterator[Record]) -> Iterator[Record]:
    """Gather one person's yes-or-no answers on the spans of a text into one record."""
    partial: dict[tuple[str, str], Record] = {}
    joined = []
    for record in records:
        first = record
        if record.unfinished and not record.unusable:
            first = partial.setdefault((record.text, record.annotator), record)
        if first is record:
            joined.append(record)
        else:
            first.annotations += record.annotations
    # Names are usually marked in one pass and linked in another.
    links = {
        (key, span.key): span.link for key, record in partial.items() for span in record.annotations
    }
    for record in joined if links else ():
        for span in record.annotations:
            span.link = span.link or links.get(((record.text, record.annotator), span.key), "")
    return iter(joined)


def _is_yes_or_no(row: Row, spans: list[Row]) -> bool:
    """Tell whether a row asks about one suggested span, as ner.teach and match do."""
    if "_view_id" in row:
        return bool(spans) and row["_view_id"] in _YES_OR_NO_VIEWS
    meta = row["meta"] if isinstance(row.get("meta"), dict) else {}
    return len(spans) == 1 and ("score" in spans[0] or "score" in meta or "pattern" in meta)


def _chosen_link(record: Record, row: Row) -> str | None:
    """Return the entry that was chosen for a row's span, or None if it offers no entries."""
    offered = [as_text(option.get("id")) for option in objects_at(record, row, "options")]
    if not any(re.match(r"NIL|Q\d+$", each) for each in offered):
        return None
    chosen = [as_text(each) for each in list_at(record, row, "accept")]
    known = [each for each in chosen if each != "NIL_ambiguous"]
    return " ".join(NIL if each.startswith(NIL) else each for each in known)


def _decide_spans(record: Record, row: Row, options: ReadOptions) -> None:
    answer, spans = row.get("answer", "accept"), objects_at(record, row, "spans")
    if answer == "accept":
        record.unusable = ""
    if _is_yes_or_no(row, spans):
        record.unfinished = _YES_OR_NO
    link = _chosen_link(record, row) if len(spans) == 1 else None
    if link is not None:
        record.unfinished = _LINKED
    for item in spans:
        span = span_from(record, item)
        span.link = link or ""
        if answer == "accept" and item.get("answer", "accept") == "accept":
            record.annotations.append(span)
        else:
            options.ledger.leave_out_unread(
                record, record.describe(span), "the span was not accepted"
            )


def _decide_classes(record: Record, row: Row, options: ReadOptions) -> None:
    answer = row.get("answer", "accept")
    if "accept" in row:
        chosen = [as_text(label) for label in list_at(record, row, "accept")]
        offered = [as_text(option.get("id")) for option in objects_at(record, row, "options")]
        decided = answer == "accept"
    else:
        offered = [as_text(row["label"])] if "label" in row else []
        chosen = offered if answer != "reject" else []
        decided = answer in ("accept", "reject") and bool(offered)
    record.annotations = [Annotation(label) for label in chosen]
    record.labelled = True
    if decided:
        record.unusable = ""
        if offered:
            record.rejected_labels = [label for label in offered if label not in chosen]


_SIGN = r'"_input_hash"\s*:|"answer"\s*:\s*"(accept|reject|ignore)"'
FORMATS = [json_format("prodigy", read, _SIGN, Priority.SIGNATURE, settings=JSON_SETTINGS)]
