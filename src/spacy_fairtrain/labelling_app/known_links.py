"""The linker of the page, and the links that it may learn from."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from ..config.corpus_file import CorpusFile
from ..corpus.decisions import CANNOT_TELL, Decisions
from ..labelling.answers import Answers
from ..labelling.entries import Design, Mark, Passage
from ..labelling.labels import todays_names
from ..labelling.store import Store
from ..linking.mentions import Document, Mention, mention_at
from .workspace import SourceLinks, Workspace

SURE_ENOUGH = 0.8
"""A link this probable is suggested: a right one saves a key, and a wrong one costs four."""


def mentions_in(passage: Passage, marks: Iterable[Mark]) -> list[Mention]:
    text, shift = passage.before + passage.text + passage.after, len(passage.before)
    return [
        replace(
            mention_at(text, shift + mark.start, shift + mark.end, mark.label),
            link="" if mark.link == CANNOT_TELL else mark.link,
            start=passage.start + mark.start,
            end=passage.start + mark.end,
        )
        for mark in marks
    ]


def training_answers(store: Store, corpus: CorpusFile) -> list[Answers]:
    design = Design.joined(x.design for x in store.rounds if x.design and x.design.fits(corpus))
    tested = {unit for unit, (role, _) in design.units.items() if role == "test"} if design else ()
    return [
        each
        for each in store.answers.values()
        if each.given and each.offer.passage.role == "train"
        if each.offer.passage.unit not in tested
    ]


def documents_to_learn_from(
    answered: Sequence[Answers], decisions: Decisions, corpus: CorpusFile, workspace: Workspace
) -> list[Document]:
    today = todays_names(corpus)
    by_document: dict[tuple[str, str], tuple[Passage, list[Mention]]] = {}
    for answers in answered:
        passage, links = answers.offer.passage, answers.links
        _, own = by_document.setdefault((passage.document, passage.document_key), (passage, []))
        marks = [
            Mark(label=label, start=x.start, end=x.end, link=decisions.for_the_model(link))
            for x in answers.given[0].annotations
            for link in [links.get(x.key, "")]
            if (label := today(x.label))
        ]
        own += mentions_in(passage, marks)
    documents = [
        Document(passage.document, tuple(sorted(own, key=lambda x: x.start)), passage.fields)
        for passage, own in by_document.values()
    ]
    return [*workspace.read(SourceLinks).documents, *documents, *decisions.documents()]
