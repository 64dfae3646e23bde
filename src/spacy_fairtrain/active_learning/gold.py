"""Joining the answers of the rounds with the records of a corpus."""

from ..config.corpus_file import CorpusFile
from ..corpus.convert import FromPool, gold_records
from ..corpus.ledger import Ledger
from ..corpus.prepare.labels import rename_answers
from ..corpus.prepare.silver_labels import settle_silver_labels
from ..corpus.prepare.unfinished import finished_work
from ..corpus.records import Record
from ..errors import InputError
from ..labelling.answers import offers_of, read_answers
from ..labelling.corrections import apply_corrections
from ..labelling.rounds import read_rounds
from ..splitting import messages as sentences
from .answered_passages import place_answers


def add_rounds(corpus: CorpusFile, records: list[Record], ledger: Ledger) -> FromPool | None:
    """Add the pool's answered passages to the records, and then apply the reviews' corrections."""
    all_rounds = read_rounds(corpus)
    offers = offers_of(all_rounds)
    answers = read_answers(all_rounds, corpus, ledger)
    last = max((offers[record.id].round.number for record in answers), default=0)
    rounds = [each for each in all_rounds if each.number <= last]
    answers = settle_silver_labels(finished_work(answers, corpus, ledger), ledger)
    rename_answers(answers, records, corpus, ledger)
    reviewed = [record for record in answers if offers[record.id].passage.role == "review"]
    from_pool = [record for record in answers if offers[record.id].passage.role != "review"]
    if not records and not from_pool and corpus.pool:
        raise InputError(*sentences.nothing_annotated([each.folder for each in all_rounds]))
    if from_pool and not corpus.pool:
        remedy = "Name it as `pool` in the corpus file, or move the rounds elsewhere."
        raise InputError("These rounds have lost their pool.", remedy, file=corpus.rounds_folder)
    passages = None
    if from_pool:
        passages = place_answers(gold_records(from_pool, corpus, ledger), rounds, corpus, ledger)
        records += passages.records
    apply_corrections(
        records, gold_records(reviewed, corpus, ledger), offers, corpus.task_kind, ledger
    )
    return FromPool(passages.census.bins, passages.summary) if passages else None
