"""Telling finished annotation from work that is half done, or was done again later."""

import re
from collections import Counter
from collections.abc import Sequence

from ...config.corpus_file import Reading
from ...errors import InputError, listing
from ..ledger import LEFT_OUT, NOTED, Ledger
from ..records import Doubt, Mark, Record
from .untagged import Evidence, Stretch, Tagging, unlabelled_run

_EMPTY, _UNFINISHED = "empty_texts", "unfinished_texts"
_SEEMS_UNTAGGED = Doubt("it has no annotation, and seems to be still untagged", keep=True)
_STOPS_HALFWAY = Doubt("a long stretch of it has no annotation, and seems untagged", keep=True)
_END_OF_SENTENCE = re.compile(r"[.!?。](?=\s+[^\sa-z])|\n\s*\n")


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
            ledger.leave_out_record(record, "a later export or answer takes its place", "replaced")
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
    """Leave out the copies that nobody touched, and decide on the texts that are in doubt.

    A doubtful text is gold only if the corpus file says so. Without its word, such a text is left
    out or, where that could as well be wrong, InputError is raised.
    """
    records = _without_untouched_copies(records, ledger)
    if not settings.unfinished_texts:
        _stop_for_unfinished(records)
    kept = [record for record in records if _is_kept(record, settings, ledger)]
    if settings.empty_texts != "keep":
        kept = _settle_empty_texts(kept, settings, ledger)
    if settings.task_kind.level == "span" and settings.unfinished_texts != "keep":
        kept = _settle_untagged_parts(kept, settings, ledger)
    return kept


def _without_untouched_copies(records: Sequence[Record], ledger: Ledger) -> list[Record]:
    annotated = {record.subject for record in records if record.annotations or not record.if_empty}
    seen_empty: dict[tuple[str, str], Record] = {}
    kept = []
    for record in records:
        if record.if_empty and not record.annotations:
            first = seen_empty.setdefault(record.subject, record)
            if record.annotator != first.annotator or record.subject in annotated:
                reason = "this copy has no annotation"
                ledger.events.blame(record, "unfinished")
                ledger.note(record, "copy", LEFT_OUT, record.annotator, reason)
                continue
        kept.append(record)
    return kept


def _doubt_of(record: Record) -> tuple[Doubt | None, str]:
    """Return the reader's doubt about a text, and the key that decides it."""
    if record.if_empty and not record.annotations:
        return record.if_empty, _EMPTY
    return record.unfinished, _UNFINISHED


def _stop_for_unfinished(records: Sequence[Record]) -> None:
    judged = [each for each in records if not each.unchecked and _doubt_of(each)[1] == _UNFINISHED]
    for doubt in (each.unfinished for each in judged):
        if doubt and doubt.keep:
            raise _undecided([r for r in judged if r.unfinished == doubt], doubt, _UNFINISHED)


def _is_kept(record: Record, settings: Reading, ledger: Ledger) -> bool:
    """Tell whether a text stays so far, and put it in the ledger if there is a doubt about it."""
    doubt, key = _doubt_of(record)
    choice = getattr(settings, key)
    if doubt is None or (doubt.keep and not choice):
        return True
    if choice:
        reason = _decided(doubt, key, choice)
    else:
        reason = f"{doubt.reason}. If it is fully annotated, set `{key}: keep` in the corpus file"
        ledger.cautions.add(reason)
    if choice == "keep":
        ledger.note(record, "document", NOTED, record.text[:80], reason)
    else:
        ledger.leave_out_record(record, reason, "unfinished")
    return bool(choice == "keep")


def _to_judge(records: Sequence[Record]) -> list[Record]:
    """List the records that would be scored against, and that nobody has vouched for."""
    curated = {record.subject for record in records if record.curated}
    return [
        record
        for record in records
        if not (record.unchecked or record.mark is Mark.CHECKED)
        and (record.curated or record.subject not in curated)
    ]


def _settle_empty_texts(records: list[Record], settings: Reading, ledger: Ledger) -> list[Record]:
    judged, level = _to_judge(records), settings.task_kind.level
    empty = [record for record in judged if not record.annotations]
    # Later, a text without tags is left out, and a corpus without any annotation is refused.
    if not empty or level == "token" or not any(record.annotations for record in records):
        return records
    found: list[Evidence] = []
    if level == "span":
        checked = [each for each in records if each.mark is Mark.CHECKED and each.annotations]
        tagging = Tagging([*judged, *checked])
        found = tagging.untagged_files() or tagging.untagged_texts()
        doubtful = [record for each in found for record in each.stretch.records]
    elif level == "text":
        doubtful = unlabelled_run(judged)
    else:
        doubtful = [record for record in empty if record.if_empty]
    if not any(record.annotations for record in records if not record.unchecked):
        doubtful = [record for record in empty if record.if_empty]  # nothing to compare them with
    if doubtful and not settings.empty_texts:
        raise _undecided(doubtful, doubtful[0].if_empty or _SEEMS_UNTAGGED, _EMPTY, found)
    for record in doubtful:
        ledger.leave_out_record(
            record, _decided(_SEEMS_UNTAGGED, _EMPTY, "leave_out"), "unfinished"
        )
    for record in (record for record in empty if record.if_empty):
        reason = "it has no annotation, and by comparison with the other texts it needs none"
        ledger.note(record, "document", NOTED, record.text[:80], reason)
    return _without(records, doubtful)


def _settle_untagged_parts(
    records: list[Record], settings: Reading, ledger: Ledger
) -> list[Record]:
    found = Tagging(_to_judge(records)).untagged_parts()
    if found and not settings.unfinished_texts:
        doubtful = [each.stretch.records[0] for each in found]
        raise _undecided(doubtful, _STOPS_HALFWAY, _UNFINISHED, found)
    reason = _decided(_STOPS_HALFWAY, _UNFINISHED, "leave_out")
    copies = Counter(record.subject for record in records)
    left_out = []
    for stretch in (each.stretch for each in found):
        (record,) = stretch.records
        # A copy that was cut short would pass for another document.
        if stretch.end == len(record.text) and copies[record.subject] == 1:
            _cut_off(stretch, reason, ledger)
        else:
            ledger.leave_out_record(record, reason, "unfinished")
            left_out.append(record)
    return _without(records, left_out)


def _cut_off(rest: Stretch, reason: str, ledger: Ledger) -> None:
    """End a text with the sentence in which its last name stands."""
    (record,) = rest.records
    ending = _END_OF_SENTENCE.search(record.text, rest.start, rest.start + 300)
    cut = ending.end() if ending else rest.start
    if record.tokens is not None:
        cut = max((end for start, end in record.tokens if start < cut), default=cut)
        record.tokens = [token for token in record.tokens if token[1] <= cut]
    item = f"{len(record.text) - cut:,} characters, from {record.text[cut:].lstrip()[:80]!r}"
    ledger.note(record, "text", LEFT_OUT, item, reason)
    record.text = record.text[:cut]
    record.sentence_starts = [start for start in record.sentence_starts if start < cut]
    record.keep_whole = [stretch for stretch in record.keep_whole if stretch[1] <= cut]


def _without(records: Sequence[Record], unwanted: Sequence[Record]) -> list[Record]:
    identities = set(map(id, unwanted))
    return [record for record in records if id(record) not in identities]


def _decided(doubt: Doubt, key: str, choice: str) -> str:
    return f"{doubt.reason}, and the corpus file says `{key}: {choice}`"


def _undecided(
    records: Sequence[Record], doubt: Doubt, key: str, found: Sequence[Evidence] = ()
) -> InputError:
    problem = (
        f"{len(records):,} text(s) may not be fully annotated, and would be scored as if they "
        f"were: {listing((record.id for record in records), 3)}. Of the first: {doubt.reason}."
    )
    if found and records[0].annotations:
        opening = " ".join(records[0].text[found[0].stretch.start :][:60].split())
        problem += f" The stretch begins: {opening!r}."
    if known := Counter(name for each in found for name in each.known):
        examples = listing(name for name, _ in known.most_common(3))
        problem += f" Names that are tagged elsewhere are untagged there, such as {examples}."
    remedy = (
        f"{doubt.remedy} If the texts are fully annotated, set `{key}: keep` in the corpus file. "
        f"If not, set `{key}: leave_out`. On the command line, that is --{key.replace('_', '-')}."
    )
    return InputError(problem, remedy.strip(), file=records[0].file)
