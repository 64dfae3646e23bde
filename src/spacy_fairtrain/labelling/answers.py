"""Reading the answers to the rounds' batches: Label Studio's exports, and filled-in sheets."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ..config.corpus_file import CorpusFile
from ..corpus.ledger import Ledger
from ..corpus.prepare.unfinished import latest_revisions
from ..corpus.readers import labelstudio
from ..corpus.readers.options import ReadOptions
from ..corpus.records import Annotation, Record, Revision
from ..corpus.tables.rows import read_table
from ..errors import Faults, InputError, listing
from ..fields.values import find_name, split_labels, tidy
from ..storage.sources import SourceFile, single_file
from ..tasks import get_task
from .rounds import TABLE_SUFFIXES, Passage, Round, up_to_last_answer

NO_LABEL = "none"
"""What is typed in a sheet for a text that has none of several labels."""


class Offer(NamedTuple):
    round: Round
    passage: Passage


def offers_of(rounds: Sequence[Round]) -> dict[str, Offer]:
    """Return every passage that was offered, by its id."""
    return {
        passage.id: Offer(each, passage) for each in rounds for passage in each.manifest.passages
    }


def read_answers(rounds: Sequence[Round], corpus: CorpusFile, ledger: Ledger) -> list[Record]:
    """Return a record for each answer, in the order of the batches, under its passage's id.

    An export may hold the tasks of other rounds too, as it does if they share a project.
    """
    offers, task = offers_of(rounds), corpus.task_kind
    records: list[Record] = []
    for each in rounds:
        files = each.answer_files()
        if files and get_task(each.manifest.task).level != task.level:
            problem = f"This round was for {each.manifest.task}, and the task is now {task.name}."
            raise InputError(
                problem, "Give the new task a corpus file of its own.", file=each.folder
            )
        for path in files:
            records += _read_file(path, offers, corpus, ledger)
    ledger.read += sum(len(record.annotations) for record in records)
    answers = []
    for record in latest_revisions(records, ledger):
        if record.unusable:
            ledger.leave_out_record(record, record.unusable)
        else:
            answers.append(record)
    _note_open_passages(rounds, {record.id for record in records}, ledger)
    order = {name: position for position, name in enumerate(offers)}
    return sorted(answers, key=lambda record: order[record.id])


def _read_file(
    path: Path, offers: Mapping[str, Offer], corpus: CorpusFile, ledger: Ledger
) -> list[Record]:
    file = single_file(path)
    if file.suffix in TABLE_SUFFIXES:
        return list(_read_sheet(file, offers, corpus))
    options = ReadOptions(task=corpus.task_kind, text="text", ledger=ledger)
    records = list(labelstudio.read(file, options))
    by_text = {offer.passage.text: name for name, offer in offers.items()}
    with Faults() as faults:
        for record in records:
            record.id = record.meta.get("passage") or by_text.get(record.text, "")
            if record.revision:  # the same passage in another project is another copy
                record.annotator += f":{record.revision.key[0]}"
            if record.id not in offers:
                remedy = "Is this the right export? Other annotations belong under `source`."
                faults.add(record.error("No round has offered this text.", remedy))
            elif record.text != offers[record.id].passage.text:
                remedy = "Import batch.json as it is, since spans count its characters."
                faults.add(record.error("The text is not the one that was offered.", remedy))
            elif options.wants_classes and not record.labelled and record.meta.get("label"):
                record.annotations, record.labelled = [Annotation(record.meta["label"])], True
    return records


def _read_sheet(
    file: SourceFile, offers: Mapping[str, Offer], corpus: CorpusFile
) -> Iterator[Record]:
    task = corpus.task_kind
    if not task.has_classes:
        raise file.error("A table cannot hold spans.", "Export from Label Studio as JSON.")
    table = read_table(file, ("passage", "label"))
    passage_column, label_column = table.column("passage"), table.column("label")
    with Faults() as faults:
        for line, row in table.rows:
            name, cell = tidy(row[passage_column]).lower(), tidy(row[label_column])
            if not cell:
                continue
            if name not in offers:
                remedy = "Leave the column `passage` as it is."
                faults.add(file.error(f"No round has offered {name!r}.", remedy, line))
                continue
            known = [*offers[name].round.manifest.labels, *corpus.rounds.labels, *corpus.labels]
            typed = _typed_labels(cell, known, exclusive=task.exclusive)
            if wrong := [word for word in typed if not find_name(word, known)]:
                remedy = (
                    f"Choose from {listing(dict.fromkeys(known), 30)}, or add it to "
                    "`rounds.labels` in the corpus file."
                )
                faults.add(file.error(f"There is no label {listing(wrong)}.", remedy, line))
                continue
            labels = [find_name(word, known) or word for word in typed]
            record = Record(name, offers[name].passage.text, file.name, line, labelled=True)
            record.annotations = [Annotation(label) for label in labels]
            record.annotator = f"{file.name}:{line}"
            # One sheet that was saved in two formats is not the work of two people.
            record.revision = Revision((name, *sorted(labels)), (file.name, line))
            yield record


def _typed_labels(cell: str, known: Sequence[str], *, exclusive: bool) -> list[str]:
    if find_name(cell, known):
        return [cell]
    if not exclusive and find_name(cell, [NO_LABEL]):
        return []
    words = split_labels(cell)
    if all(find_name(word, known) for word in words):
        return words
    return split_labels(cell.replace(",", ";"))


def _note_open_passages(rounds: Sequence[Round], seen: set[str], ledger: Ledger) -> None:
    for each in up_to_last_answer(rounds):
        for passage in each.manifest.passages:
            if passage.id not in seen:
                ledger.note_file(str(each.folder), "passage", passage.id, "it has no answer yet")
