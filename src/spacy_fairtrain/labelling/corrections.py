"""Laying the answers to a review over the annotations. The sources are never changed."""

from collections.abc import Mapping, Sequence

from ..corpus.ledger import Ledger
from ..corpus.records import Record
from ..schema import UNKNOWN_LABELS
from ..tasks import Task
from ..text.books import is_book
from .answers import Offer
from .entries import Passage


def apply_corrections(
    records: Sequence[Record],
    corrections: Sequence[Record],
    offers: Mapping[str, Offer],
    task: Task,
    ledger: Ledger,
) -> None:
    """Replace the annotations of each reviewed passage by those of the review."""
    for correction in corrections:
        place = _find(offers[correction.id].passage, records, task)
        if place is None or correction.unchecked:
            reason = "the reviewed text is no longer in the corpus, or has changed"
            reason = "nobody has answered the review" if correction.unchecked else reason
            ledger.cautions.add(reason)
            ledger.leave_out_record(correction, reason)
        else:
            _correct(*place, correction, task, ledger)


def _find(passage: Passage, records: Sequence[Record], task: Task) -> tuple[Record, int] | None:
    """Find a passage where it was or else, if the text has shifted, where it alone stands."""
    own = [record for record in records if record.id == passage.document]
    for record in own:
        if task.has_classes and is_book(record.text):  # the review showed only a sample
            return record, 0
        start = passage.start - record.offset
        if start >= 0 and record.text.startswith(passage.text, start):
            return record, start
    for candidates in (own, records):
        holders = [record for record in candidates if passage.text in record.text]
        if len(holders) == 1 and holders[0].text.count(passage.text) == 1:
            return holders[0], holders[0].text.index(passage.text)
    return None


def _correct(record: Record, start: int, correction: Record, task: Task, ledger: Ledger) -> None:
    ledger.is_reviewed = True
    ledger.events.reviewed += 1
    reviewed = record.annotations
    if not task.has_classes:
        end = start + len(correction.text)
        reviewed = [span for span in reviewed if span.start < end and span.end > start]
        for span in correction.annotations:
            span.start, span.end = span.start + start, span.end + start
    before = {annotation.key for annotation in reviewed}
    after = {annotation.key for annotation in correction.annotations}
    for annotation in reviewed:
        if annotation.key not in after:
            ledger.leave_out(record, annotation, "a review corrected it", "review")
    record.annotations = [each for each in record.annotations if each.key not in before - after]
    for annotation in correction.annotations:
        if annotation.key in before:
            for same in (each for each in reviewed if each.key == annotation.key):
                same.link = annotation.link or same.link
            ledger.leave_out(record, annotation, "a review's copy confirms it", "review")
        else:
            annotation.repairs.append("a review added it")
            record.annotations.append(annotation)
    record.annotations.sort(key=lambda span: (span.start, -span.end))
    if task.has_classes or correction.text == record.text.strip():
        _settle_labels(record, correction)
    if before != after:
        record.user_data["reviewed"] = True
        ledger.events.corrected += 1


def _settle_labels(record: Record, correction: Record) -> None:
    """Take note that the reviewer has decided on every label that was on offer."""
    offered = {*(correction.rejected_labels or ()), *(each.label for each in record.annotations)}
    if unknown := sorted(set(record.user_data.pop(UNKNOWN_LABELS, ())) - offered):
        record.user_data[UNKNOWN_LABELS] = unknown
    record.rejected_labels = correction.rejected_labels if unknown else None
