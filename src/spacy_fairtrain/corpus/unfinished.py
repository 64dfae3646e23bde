"""Telling finished annotation from work that is half done, or was done again later."""

from collections.abc import Sequence

from .ledger import LEFT_OUT, NOTED, Ledger
from .records import Doubt, Record
from .settings import Reading


def latest_revisions(records: Sequence[Record], ledger: Ledger) -> list[Record]:
    """Leave out the work that a later export or sitting holds again."""
    latest: dict[tuple[str, ...], Record] = {}
    revised = [(record.revision, record) for record in records if record.revision]
    outdated = set()
    for revision, record in sorted(revised, key=lambda pair: pair[0], reverse=True):
        newest = latest.setdefault(revision.key, record)
        if newest.revision != revision:
            outdated.add(id(record))
            if _hand_on_decisions(record, newest) and not record.annotations:
                continue
            ledger.leave_out_record(record, "a later export or answer takes its place")
    # A text keeps the place at which it first came.
    place: dict[object, int] = {}
    for number, record in enumerate(records):
        place.setdefault(_identity(record), number)
    current = (record for record in records if id(record) not in outdated)
    return sorted(current, key=lambda record: place[_identity(record)])


def _identity(record: Record) -> object:
    return record.revision.key if record.revision else id(record)


def _hand_on_decisions(earlier: Record, later: Record) -> bool:
    """Keep the earlier decisions on single classes that were not made again."""
    if earlier.rejected_labels is None or later.rejected_labels is None:
        return False
    decided = {*later.rejected_labels, *(annotation.label for annotation in later.annotations)}
    later.rejected_labels += [label for label in earlier.rejected_labels if label not in decided]
    later.annotations += [a for a in earlier.annotations if a.label not in decided]
    earlier.annotations = [a for a in earlier.annotations if a.label in decided]
    return True


def finished_work(records: Sequence[Record], settings: Reading, ledger: Ledger) -> list[Record]:
    """Leave out the copies that nobody touched, and decide on the texts that are in doubt."""
    annotated = {record.subject for record in records if record.annotations or not record.if_empty}
    seen_empty: dict[tuple[str, str], Record] = {}
    kept = []
    for record in records:
        if record.if_empty and not record.annotations:
            first = seen_empty.setdefault(record.subject, record)
            if record.annotator != first.annotator or record.subject in annotated:
                ledger.note(
                    record, "copy", LEFT_OUT, record.annotator, "this copy has no annotation"
                )
                continue
            keep = _decide(record, record.if_empty, "empty_texts", settings.empty_texts, ledger)
        elif record.unfinished:
            choice = settings.unfinished_texts
            keep = _decide(record, record.unfinished, "unfinished_texts", choice, ledger)
        else:
            keep = True
        if keep:
            kept.append(record)
    return kept


def _decide(record: Record, doubt: Doubt, key: str, choice: str | None, ledger: Ledger) -> bool:
    """Put a doubtful text in the ledger, and tell whether it is kept."""
    keep = doubt.keep if choice is None else choice == "keep"
    if choice:
        reason = f"{doubt.reason}, and the corpus file says `{key}: {choice}`"
    elif keep:
        reason = (
            f"{doubt.reason}. It counts as fully annotated; if it is not, set "
            f"`{key}: leave_out` in the corpus file"
        )
    else:
        reason = f"{doubt.reason}. If it is fully annotated, set `{key}: keep` in the corpus file"
    if not choice:
        ledger.cautions.add(reason)
    if keep:
        ledger.note(record, "document", NOTED, record.text[:80], reason)
    else:
        ledger.leave_out_record(record, reason)
    return keep
