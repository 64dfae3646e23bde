"""One document from several people's copies of it, and how far those people agree."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import PurePath
from typing import Any

from ...schema import ANNOTATORS
from ...tasks import Task
from ...tasks.annotations import decisions
from ..events import Cause
from ..ledger import Ledger
from ..records import Record


def merge_copies(records: Sequence[Record], task: Task, ledger: Ledger) -> list[Record]:
    """Make one record of each document's copies, and put the annotators' agreement in the ledger.

    The curated copy wins. Otherwise the task decides, usually by majority.
    """
    documents = group_copies(records)
    own_work = [[x for x in copies if not (x.curated or x.unchecked)] for copies in documents]
    event: dict[str, Any] = {}
    if by_several := [copies for copies in own_work if len(copies) > 1]:
        measure, value = task.agreement(by_several)
        # The source, the rounds and the reviews are merged in turn. The largest speaks for all.
        if not ledger.agreement or ledger.agreement["documents"] < len(by_several):
            ledger.agreement = {"measure": measure, "value": value, "documents": len(by_several)}
        event = {"measure": measure, "value": value, "documents": len(by_several)}
        event["most_copies"] = max(map(len, by_several))
    if curated := sum(len(x) > 1 and any(copy.curated for copy in x) for x in documents):
        event["curated"] = curated
    if event:
        of = "answers" if ANNOTATORS in records[0].user_data else "source"
        ledger.events.merges.append({"of": of, **event})
    return [copies[0] if len(copies) == 1 else _merge(copies, task, ledger) for copies in documents]


def group_copies(records: Sequence[Record]) -> list[list[Record]]:
    """Group the records that share a text. One annotator's second copy is another document."""
    documents: dict[tuple[object, ...], list[Record]] = {}
    turns: Counter[tuple[object, ...]] = Counter()
    for record in records:
        turn = (record.subject, record.split, record.annotator, record.curated)
        turns[turn] += 1
        documents.setdefault((record.subject, record.split, turns[turn]), []).append(record)
    return list(documents.values())


def count_annotators(records: Sequence[Record]) -> int:
    """Count the people whom the files name, or return 0 if any record's is unknown."""
    names = set()
    for record in (each for each in records if not (each.unchecked or each.curated)):
        name, file = record.annotator, PurePath(record.file)
        # Where a file names nobody, its reader tells the copies apart by the file or its folder.
        is_a_place = name in (".", file.stem) or file.parent.as_posix().endswith(
            name.replace("\\", "/")
        )
        if is_a_place or not (person := re.sub(r":\d+$", "", name)):  # Label Studio numbers them
            return 0
        names.add(person)
    return len(names)


def _merge(copies: list[Record], task: Task, ledger: Ledger) -> Record:
    curated = next((copy for copy in copies if copy.curated), None)
    winners = curated.annotations if curated else task.merge(copies)
    kept, agreed = set(map(id, winners)), {winner.key for winner in winners}
    for copy in copies:
        for annotation in copy.annotations:
            if id(annotation) in kept:
                continue
            cause: Cause = "second_copy" if annotation.key in agreed else "outvoted"
            if curated:
                reason = "the curated copy takes its place"
            elif annotation.key in agreed:
                reason = "another annotator made the same annotation"
            else:
                reason = "the other annotators outvoted it"
            ledger.leave_out(copy, annotation, reason, cause)
    merged = curated or copies[0]
    merged.was_prompted = any(copy.was_prompted for copy in copies)
    if not curated and merged.rejected_labels is not None:
        decided = {label for copy in copies for label in decisions(copy)}
        merged.rejected_labels = sorted(decided - {winner.label for winner in winners})
    merged.annotations = sorted(winners, key=lambda span: (span.start, -span.end))
    return merged
