"""What a model is unsure of in a passage."""

from collections.abc import Iterator, Sequence
from itertools import repeat
from typing import NamedTuple

from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import minibatch
from tqdm import tqdm

from ..components.spans import Candidate, SpanRecognizer
from ..corpus.records import Record
from ..fields.values import name_key
from ..predictors.base import Prediction, Predictor
from ..predictors.entities import is_plain_recogniser, token_uncertainties
from ..predictors.pipeline import Pipeline
from ..tasks import Task
from ..text.cutting import CUTS

_LEAST = 0.03
"""A lower probability counts as none."""
_OF_A_NAME = 0.05
_READ_TOGETHER = 64


class Doubt(NamedTuple):
    about: str
    """The words, or the classes, in question. To settle it once is to settle it for all."""
    label: str
    size: float
    """From 0, for none, to 0.5, for a toss of a coin."""


def gives_probabilities(model: Pipeline) -> bool:
    nlp = model.nlp
    return model.task.has_classes or is_plain_recogniser(nlp) or bool(_span_scorer(nlp))


def doubts(predictor: Predictor, texts: Sequence[str]) -> list[list[Doubt]]:
    """List what a predictor is unsure of in each text."""
    progress = tqdm(texts, "Asking the model", unit=" passages", disable=None, delay=1, leave=False)
    found: list[list[Doubt]] = []
    task = predictor.task
    for batch in minibatch(progress, _READ_TOGETHER):
        if task.has_classes or not isinstance(predictor, Pipeline):
            predictions = predictor.predict([Record("", text, "") for text in batch])
            found += map(_on_prediction, batch, predictions, repeat(task))
            continue
        # A pipeline can also tell of the spans that it did not mark.
        nlp = predictor.nlp
        docs = [nlp.tokenizer(text) for text in batch]
        if is_plain_recogniser(nlp):
            found += map(_on_tokens, docs, token_uncertainties(nlp, docs))
        else:
            found += map(_on_spans, docs, span_candidates(nlp, task, docs))
    return found


def span_candidates(nlp: Language, task: Task, docs: Sequence[Doc]) -> Iterator[list[Candidate]]:
    """Yield each Doc's possible spans. Where a model gives no probabilities, its own get 0.5."""
    scorer = _span_scorer(nlp)
    for doc in docs:
        doc.user_data[CUTS] = []  # each is a passage, which the pipeline must not cut again
    for batch in minibatch(docs, _READ_TOGETHER):
        done = list(nlp.pipe(batch, disable=[scorer.name] if scorer else []))
        if scorer:
            yield from scorer.candidates(done, _LEAST)
        else:
            yield from (_own_spans(doc, task) for doc in done)
        for doc in done:  # an encoder's states are many times the size of the Doc
            doc.tensor = doc.tensor[:0].copy()


def _own_spans(doc: Doc, task: Task) -> list[Candidate]:
    spans = [(doc.char_span(each.start, each.end), each) for each in task.annotations(doc)]
    return [
        Candidate(span.start, span.end, each.label, each.score or 0.5)
        for span, each in spans
        if span
    ]


def _span_scorer(nlp: Language) -> SpanRecognizer | None:
    return next((pipe for _, pipe in nlp.pipeline if isinstance(pipe, SpanRecognizer)), None)


def _on_spans(doc: Doc, candidates: Sequence[Candidate]) -> list[Doubt]:
    return [
        Doubt(name_key(doc[start:end].text), label, min(score, 1 - score))
        for start, end, label, score in candidates
    ]


def _on_tokens(doc: Doc, tokens: Sequence[tuple[str, float]]) -> list[Doubt]:
    return [
        Doubt(doc[position].lower_, label, min(size, 0.5))
        for position, (label, size) in enumerate(tokens)
        if size >= _LEAST
    ]


def _on_prediction(text: str, prediction: Prediction, task: Task) -> list[Doubt]:
    cats = prediction.cats
    if not task.has_classes:
        return [Doubt(text[x.start : x.end], x.label, _OF_A_NAME) for x in prediction.annotations]
    if not task.exclusive:
        return [Doubt(label, label, min(score, 1 - score)) for label, score in cats.items()]
    first, second, *_ = sorted(cats, key=cats.__getitem__, reverse=True)
    size = (1 - cats[first] + cats[second]) / 2
    return [Doubt(" or ".join(sorted((first, second))), label, size) for label in (first, second)]
