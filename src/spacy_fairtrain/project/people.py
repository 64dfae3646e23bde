"""All that people have annotated in a corpus, whether or not a model may learn from it."""

from collections.abc import Iterator, Sequence

from spacy.tokens import Doc

from ..annotate.gold import SOURCE, Gold, GoldPassage, gold_passages
from ..annotate.gold_unlinked import Place, leave_unlinked
from ..config.corpus_file import CorpusFile
from ..corpus.convert import gold_records
from ..corpus.decisions import CANNOT_TELL, Decisions
from ..corpus.ledger import Ledger
from ..corpus.prepare.labels import rename_answers
from ..corpus.records import Annotation, Record
from ..labelling.answers import Answers
from ..labelling.changed_entries import require_unchanged_entries
from ..labelling.importing import open_store
from ..labelling.store import Store


def all_gold(corpus: CorpusFile, docs: Sequence[Doc]) -> Gold:
    """Join the converted Docs with the answers that `convert` left out, and with the reviews."""
    task = corpus.task_kind
    passages = list(gold_passages(docs, task))
    undecided: list[Place] = []
    if corpus.rounds_folder is not None:
        converted = {
            (each.document_key, each.offset) for each in passages if each.annotators != [SOURCE]
        }
        store = open_store(corpus)
        decisions = Decisions(store.decisions, corpus)
        require_unchanged_entries(store, decisions, corpus)
        others = [
            each
            for each in store.answers.values()
            if each.given
            and (
                each.offer.passage.role == "review"
                or (each.offer.passage.document_key, each.offer.passage.start) not in converted
            )
        ]
        others.sort(key=lambda each: (each.offer.passage.role == "review", each.history[-1].time))
        labels = {each.label for passage in passages for each in passage.annotations}
        passages += _from_store(others, labels, corpus, decisions)
        if decisions.lines:
            passages = _with_decisions(passages, labels, store, decisions)
        undecided += _undecided(store)
    leave_unlinked(passages, undecided)
    return Gold(passages, task)


def _undecided(store: Store) -> Iterator[Place]:
    """Yield the names of which people have said that they cannot tell who is meant."""
    for each in store.answers.values():
        passage = each.offer.passage
        for (start, end, _), link in each.links.items():
            if link == CANNOT_TELL:
                yield passage.document_key, passage.start + start, passage.start + end


def _with_decisions(
    passages: list[GoldPassage], labels: set[str], store: Store, decisions: Decisions
) -> list[GoldPassage]:
    """Add the links that the Docs lack: to entries that are held back, and those of excerpts."""
    answered = {
        (passage.document_key, passage.start + start, passage.start + end): decisions.resolved(link)
        for each in store.answers.values()
        for passage in [each.offer.passage]
        for (start, end, _), link in each.links.items()
        if link in decisions.made
    }
    excerpts = {place: x for place, x in decisions.excerpts.items() if x.link != CANNOT_TELL}
    for gold in passages:
        for span in gold.annotations:
            place = gold.document_key, gold.offset + span.start, gold.offset + span.end
            excerpt = excerpts.pop(place, None)
            span.link = answered.get(place) or span.link or (excerpt.link if excerpt else "")
    alone = [
        GoldPassage(
            text=each.text,
            annotations=[Annotation(each.label, 0, len(each.text), link=each.link)],
            annotators=[decisions.author_of(place)],
            unknown=sorted({*labels, each.label}),  # the names around it were not in question
            document="",  # in an edited text, the same words nearby may name another
            document_key=each.document_key,
            offset=each.start,
        )
        for place, each in excerpts.items()
    ]
    return alone + passages  # whoever has read the whole passage knows better


def _from_store(
    answered: Sequence[Answers], labels: set[str], corpus: CorpusFile, decisions: Decisions
) -> Iterator[GoldPassage]:
    copies = [list(_copies(each, decisions)) for each in answered]
    known = Record("", "", "", annotations=[Annotation(label) for label in sorted(labels)])
    rename_answers([copy for own in copies for copy in own], [known], corpus, Ledger())
    for each, own in zip(answered, copies, strict=True):
        passage = each.offer.passage
        for record in gold_records(own, corpus, Ledger()):
            offered = {*(record.rejected_labels or ()), *(x.label for x in record.annotations)}
            yield GoldPassage(
                text=record.text,
                annotations=record.annotations,
                annotators=sorted({answer.by for answer in each.given}),
                unknown=sorted(labels - offered),
                document=passage.document,
                document_key=passage.document_key,
                offset=passage.start,
            )


def _copies(answers: Answers, decisions: Decisions) -> Iterator[Record]:
    passage = answers.offer.passage
    for answer in answers.given:
        record = Record(passage.id, passage.text, answer.file, labelled=True, annotator=answer.by)
        record.annotations = answers.annotations_of(answer, decisions.resolved)
        record.rejected_labels = sorted(set(answer.labels) - {x.label for x in answer.annotations})
        yield record
