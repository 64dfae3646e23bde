"""One document from several people's copies of it, and how far those people agree."""

from collections import Counter
from collections.abc import Sequence

from ...tasks import Task
from ...tasks.annotations import decisions
from ..ledger import Ledger
from ..records import Record


def merge_copies(records: Sequence[Record], task: Task, ledger: Ledger) -> list[Record]:
    """Make one record of each document's copies, and put the annotators' agreement in the ledger.

    The curated copy wins. Otherwise the task decides, usually by majority.
    """
    documents = _group_copies(records)
    uncurated = [[copy for copy in copies if not copy.curated] for copies in documents]
    if by_several := [copies for copies in uncurated if len(copies) > 1]:
        measure, value = task.agreement(by_several)
        # The source, the rounds and the reviews are merged in turn. The largest speaks for all.
        if not ledger.agreement or ledger.agreement["documents"] < len(by_several):
            ledger.agreement = {"measure": measure, "value": value, "documents": len(by_several)}
    return [copies[0] if len(copies) == 1 else _merge(copies, task, ledger) for copies in documents]


def _group_copies(records: Sequence[Record]) -> list[list[Record]]:
    """Group the records that share a text. One annotator's second copy is another document."""
    documents: dict[tuple[object, ...], list[Record]] = {}
    turns: Counter[tuple[object, ...]] = Counter()
    for record in records:
        turn = (record.subject, record.split, record.annotator, record.curated)
        turns[turn] += 1
        documents.setdefault((record.subject, record.split, turns[turn]), []).append(record)
    return list(documents.values())


def _merge(copies: list[Record], task: Task, ledger: Ledger) -> Record:
    curated = next((copy for copy in copies if copy.curated), None)
    winners = curated.annotations if curated else task.merge(copies)
    kept, agreed = set(map(id, winners)), {winner.key for winner in winners}
    for copy in copies:
        for annotation in copy.annotations:
            if id(annotation) in kept:
                continue
            if curated:
                reason = "the curated copy takes its place"
            elif annotation.key in agreed:
                reason = "another annotator made the same annotation"
            else:
                reason = "the other annotators outvoted it"
            ledger.leave_out(copy, annotation, reason)
    merged = curated or copies[0]
    merged.was_prompted = any(copy.was_prompted for copy in copies)
    if not curated and merged.rejected_labels is not None:
        decided = {label for copy in copies for label in decisions(copy)}
        merged.rejected_labels = sorted(decided - {winner.label for winner in winners})
    merged.annotations = sorted(winners, key=lambda span: (span.start, -span.end))
    return merged
