"""All that people have annotated in a corpus, whether or not a model may learn from it."""

from collections.abc import Iterator, Sequence

from spacy.tokens import Doc

from ..annotate.gold import SOURCE, Gold, GoldPassage, gold_passages
from ..config.corpus_file import CorpusFile
from ..corpus.convert import gold_records
from ..corpus.ledger import Ledger
from ..corpus.prepare.labels import rename_answers
from ..corpus.records import Annotation, Record
from ..labelling.answers import Answers
from ..labelling.importing import open_store


def all_gold(corpus: CorpusFile, docs: Sequence[Doc]) -> Gold:
    """Join the converted Docs with the answers that `convert` left out, and with the reviews."""
    task = corpus.task_kind
    passages = list(gold_passages(docs, task))
    if corpus.rounds_folder is not None:
        converted = {
            (each.document_key, each.offset) for each in passages if each.annotators != [SOURCE]
        }
        others = [
            each
            for each in open_store(corpus).answers.values()
            if each.given
            and (
                each.offer.passage.role == "review"
                or (each.offer.passage.document_key, each.offer.passage.start) not in converted
            )
        ]
        others.sort(key=lambda each: (each.offer.passage.role == "review", each.history[-1].time))
        labels = {each.label for passage in passages for each in passage.annotations}
        passages += _from_store(others, labels, corpus)
    return Gold(passages, task)


def _from_store(
    answered: Sequence[Answers], labels: set[str], corpus: CorpusFile
) -> Iterator[GoldPassage]:
    copies = [list(_copies(each)) for each in answered]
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


def _copies(answers: Answers) -> Iterator[Record]:
    passage = answers.offer.passage
    for answer in answers.given:
        record = Record(passage.id, passage.text, answer.file, labelled=True, annotator=answer.by)
        record.annotations = [mark.as_annotation() for mark in answer.annotations]
        record.rejected_labels = sorted(set(answer.labels) - {x.label for x in answer.annotations})
        yield record
