"""Joining the store's answers with the records of a corpus."""

from collections.abc import Iterator, Sequence

from ..config.corpus_file import CorpusFile
from ..corpus.convert import FromPool, gold_records
from ..corpus.decisions import Decisions
from ..corpus.ledger import Ledger
from ..corpus.prepare.labels import rename_answers
from ..corpus.records import Record
from ..errors import InputError
from ..labelling.answers import Answers
from ..labelling.changed_entries import require_unchanged_entries
from ..labelling.corrections import apply_corrections
from ..labelling.entries import Answer
from ..labelling.importing import open_store
from ..labelling.store import ANSWERS, Store, file_name_of
from ..schema import ANNOTATORS, UNKNOWN_LABELS
from .answered_passages import place_answers

_ON_THE_PAGE = "`fairtrain label` has a queue of them"


def add_rounds(corpus: CorpusFile, records: list[Record], ledger: Ledger) -> FromPool | None:
    """Add the pool's answered passages to the records, and then apply the reviews' corrections."""
    if corpus.rounds_folder is None:
        return None
    store = open_store(corpus)
    order = {name: place for place, name in enumerate(store.offers)}
    answered = sorted(
        store.answers.values(),
        key=lambda each: (each.offer.round.time, order[each.offer.passage.id]),
    )
    decisions = Decisions(store.decisions, corpus)
    require_unchanged_entries(store, decisions, corpus)
    for excerpt in decisions.disputed:
        reason = (
            "colleagues have linked it differently, so the majority decided, or in a tie the "
            "first; `fairtrain label` lists them under Shift+P"
        )
        item = f"{excerpt.text!r} in {excerpt.document}"
        ledger.caution(store.folder.as_posix(), "excerpt", item, reason)
    answers = [record for each in answered for record in _records(each, store, decisions)]
    ledger.read += sum(len(record.annotations) for record in answers)
    answers = _without_prompted_tests(answers, store, ledger)
    gaps = _note_gaps(answered, store, ledger)
    rename_answers(answers, records, corpus, ledger)
    reviewed = [each for each in answers if store.offers[each.id].passage.role == "review"]
    drawn = [each for each in answers if store.offers[each.id].passage.role != "review"]
    if not records and not drawn and corpus.pool:
        raise _nothing_annotated(store)
    if drawn and not corpus.pool:
        remedy = "Name it as `pool` in the corpus file, or move the rounds elsewhere."
        raise InputError("These rounds have lost their pool.", remedy, file=store.folder)
    from_pool = None
    if drawn:
        drawn = _with_unknown_labels(drawn, records, corpus, ledger)
        passages = place_answers(drawn, store, corpus, ledger)
        records += passages.records
        from_pool = FromPool(passages.census.bins, passages.summary | gaps)
    task = corpus.task_kind
    apply_corrections(records, gold_records(reviewed, corpus, ledger), store.offers, task, ledger)
    return from_pool


def _records(answers: Answers, store: Store, decisions: Decisions) -> Iterator[Record]:
    """Yield a copy for each person. An answer that overruled all others is the curated one."""
    given, passage = answers.given, answers.offer.passage

    def copy(answer: Answer, *, curated: bool = False) -> Record:
        file = answer.file or f"{ANSWERS}/{file_name_of(answer.by)}.jsonl"
        record = Record(passage.id, passage.text, (store.folder / file).as_posix(), labelled=True)
        record.annotations = answers.annotations_of(answer, decisions.for_the_model)
        record.rejected_labels = sorted(set(answer.labels) - {a.label for a in answer.annotations})
        record.annotator, record.curated, record.was_prompted = answer.by, curated, answer.suggested
        record.user_data[ANNOTATORS] = sorted({each.by for each in given})
        return record

    if len(given) == 1 and given[0].overrules:
        yield from map(copy, answers.independent)
        yield copy(given[0], curated=True)
    else:
        yield from map(copy, given)


def _without_prompted_tests(
    answers: Sequence[Record], store: Store, ledger: Ledger
) -> list[Record]:
    reason = "it is a test passage, but was shown with suggestions, which people accept"
    kept = []
    for record in answers:
        if record.was_prompted and store.offers[record.id].passage.role == "test":
            ledger.cautions.add(reason)
            ledger.leave_out_record(record, reason, "prompted_test")
        else:
            kept.append(record)
    return kept


def _note_gaps(answered: Sequence[Answers], store: Store, ledger: Ledger) -> dict[str, int]:
    """Put in the ledger what is disputed, skipped or passed over, and count it."""
    folder = store.folder.as_posix()
    disputed = [each.offer.passage for each in answered if each.is_disputed]
    for passage in disputed:
        reason = "its annotators disagree, so the majority decided, or in a tie the first"
        ledger.caution(folder, "passage", passage.id, f"{reason}; {_ON_THE_PAGE}")
    linked_labels = {label for each in answered for *_, label in each.links}
    for each in answered if linked_labels else ():
        marks = [mark for answer in each.given for mark in each.marks_of(answer)]
        if each.offer.passage.role == "test" and any(
            not mark.link and mark.label in linked_labels for mark in marks
        ):
            reason = f"it is a test passage with names that nobody has linked; {_ON_THE_PAGE}"
            ledger.caution(folder, "passage", each.offer.passage.id, reason)
    skipped = [
        (each.offer.passage, each.standing[-1].skipped) for each in answered if not each.given
    ]
    for drawn in store.rounds_that_count:
        done = [place for place, each in enumerate(drawn.passages) if store.answers_to(each)]
        for place, passage in enumerate(drawn.passages if done else ()):
            if place < done[-1] and not store.answers_to(passage):
                skipped.append((passage, "passed over"))
            elif place > done[-1] and not drawn.by:
                ledger.note_file(folder, "passage", passage.id, "it has no answer yet")
    for passage, why in skipped:
        reason = "it was skipped"
        if passage.role == "test":
            reason = (
                f"it is a skipped test passage, so the scores do not speak for such; {_ON_THE_PAGE}"
            )
            ledger.cautions.add(reason)
        ledger.note_file(folder, "passage", f"{passage.id}: {why}", reason)
    tests = sum(passage.role == "test" for passage, _ in skipped)
    return {"disputed": len(disputed), "skipped_test_passages": tests}


def _with_unknown_labels(
    drawn: list[Record], sources: Sequence[Record], corpus: CorpusFile, ledger: Ledger
) -> list[Record]:
    """Merge the people's copies, and mark on each text the labels that were not on offer there."""
    task = corpus.task_kind
    of_source = {each.label for record in sources for each in record.annotations}
    labels = of_source | {each.label for record in drawn for each in record.annotations}

    def unknown(record: Record) -> list[str]:
        offered = {*(record.rejected_labels or ()), *(each.label for each in record.annotations)}
        return sorted(labels - offered)

    if task.has_classes and task.exclusive:
        # One that was not on offer may be the right class, so the answer tells nothing for sure.
        for record in filter(unknown, drawn):
            reason = (
                f"{', '.join(unknown(record))} was not on offer then; {_ON_THE_PAGE} to revisit"
            )
            ledger.cautions.add(reason)
            ledger.leave_out_record(record, reason, "label_not_offered")
        return gold_records([each for each in drawn if not unknown(each)], corpus, ledger)
    merged = gold_records(drawn, corpus, ledger)
    for record in merged:
        record.rejected_labels = sorted(labels.intersection(record.rejected_labels or ()))
        if missing := unknown(record):
            record.user_data[UNKNOWN_LABELS] = missing
            reason = (
                f"{', '.join(missing)} was not on offer then, and is neither learnt nor scored "
                f"there; {_ON_THE_PAGE} to revisit"
            )
            ledger.caution(record.file, "passage", record.id, reason)
    if new := sorted(labels - of_source):
        for record in sources:
            record.user_data[UNKNOWN_LABELS] = new
            if record.rejected_labels is None:
                record.rejected_labels = sorted(of_source - {a.label for a in record.annotations})
    return merged


def _nothing_annotated(store: Store) -> InputError:
    if batches := store.open_batches:
        folder = store.batch_folders[batches[-1].id].as_posix()
        remedy = (
            f"Annotate the batch in {folder}, and save the result there, as its README.txt says."
        )
        return InputError("No passage has an answer yet.", remedy)
    return InputError("Nothing of the pool is annotated yet.", "Run: fairtrain label")
