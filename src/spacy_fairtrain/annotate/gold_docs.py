"""A model's Docs of one text, with people's annotations in the place of its own."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from spacy.language import Language
from spacy.tokens import Doc

from ..components.spans import set_scored_spans
from ..corpus.docs import make_docs
from ..corpus.ledger import Ledger
from ..corpus.records import Annotation, Record
from ..corpus.tokens import blank_language
from ..schema import ANNOTATORS, answers_of, span_scores
from ..tasks import Task
from ..tasks.spans import Spans
from .gold import MODEL, Placed, annotator_of, made_by


def with_gold(
    docs: Sequence[Doc],
    record: Record,
    standing: Sequence[Annotation],
    gold: Sequence[Placed],
    task: Task,
    size: int,
) -> list[Doc]:
    """`standing` are the text's annotations, the model's and the people's together."""
    if not task.keeps_texts_whole:
        return _passages(docs, record, standing, gold, task, size)
    (doc,) = docs
    if answers := answers_of(doc):
        doc.user_data["answers"] = [_answer(answer, standing) for answer in answers]
    else:
        _set_cats(doc, standing, gold[-1], task)
    makers = {name for each in standing for name in annotator_of(each).split("; ")}
    doc.user_data[ANNOTATORS] = sorted(makers)
    return [doc]


def _answer(answer: dict[str, object], standing: Sequence[Annotation]) -> dict[str, object]:
    own = next((each for each in standing if each.label == answer["question"]), None)
    if own is None or annotator_of(own) == MODEL:
        return answer
    place = {"text": own.quote or "", "start": own.start, "end": own.end}
    return answer | place | {"score": 1.0, "annotator": annotator_of(own)}


def _set_cats(doc: Doc, standing: Sequence[Annotation], gold: Placed, task: Task) -> None:
    own = [each for each in standing if annotator_of(each) != MODEL]
    if task.exclusive and not own:
        return
    doc.cats |= {label: 0.0 for label in doc.cats if task.exclusive or label not in gold.unknown}
    doc.cats |= {each.label: each.score or 0.0 for each in own if each.label}
    doc.user_data.pop("interval", None)


def _passages(
    docs: Sequence[Doc],
    record: Record,
    standing: Sequence[Annotation],
    gold: Sequence[Placed],
    task: Task,
    size: int,
) -> list[Doc]:
    """Cut the text anew, since a person's span may lie across one of the model's cuts or tokens."""
    shifts = [doc.user_data["offset"] - record.offset for doc in docs]
    tokens = [
        (shift + token.idx, shift + token.idx + len(token))
        for shift, doc in zip(shifts, docs, strict=True)
        for token in doc
    ]
    annotations = [replace(made_by(each, [annotator_of(each)]), repairs=[]) for each in standing]
    text = replace(
        record, annotations=annotations, tokens=tokens, user_data={}, unchecked=MODEL, split=""
    )
    scores = {each.key: each.score or 0.0 for each in standing}
    has_scores = any(map(span_scores, docs))
    passages = list(make_docs(text, _blank(), task, (), Ledger(), size))
    for doc in passages:
        first = doc.user_data["offset"] - record.offset
        last = first + len(doc.text)
        readers = (x for x in gold if any(a < last and first < b for a, b in x.stretches))
        doc.user_data[ANNOTATORS] = sorted(
            {MODEL, *(name for x in readers for name in x.annotators)}
        )
        if has_scores and isinstance(task, Spans):
            spans = task.spans(doc)
            scored = [
                (x, scores[first + x.start_char, first + x.end_char, x.label_]) for x in spans
            ]
            set_scored_spans(doc, scored, as_entities=task.exclusive)
    return passages


@cache
def _blank() -> Language:
    return blank_language("xx", "fine")
