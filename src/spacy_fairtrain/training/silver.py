"""The silver labels that the starting model gives a sample of the pool, or the training set."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from spacy.vocab import Vocab

from ..corpus.docbins import read_docs, write_docs
from ..corpus.records import Record
from ..corpus.shared_texts import text_key
from ..corpus.tokens import blank_language
from ..predictors.start import starting_model
from ..storage.files import digest
from ..text.batches import batches_of_size
from ..text.cutting import count_words
from .recipe import Recipe

SILVER_WORDS = 12_000
_MOST_GOLD_WORDS = 30_000
"""Beside more gold than this, the silver would be outweighed, and is not worth its time."""
_FEWEST_DEV_SPANS = 50


@dataclass(frozen=True)
class Silver:
    path: Path
    """A DocBin in the cache."""
    summary: dict[str, Any]
    """What training.json says of it."""


def silver_labels(recipe: Recipe, data: Path) -> Silver | None:
    """Label passages that give away nothing of the dev and test sets in `data`."""
    if not recipe.learns_silver:
        return None
    corpus, task = recipe.corpus, recipe.corpus.task_kind
    gold = read_docs(data / "train.spacy", Vocab())
    texts = _texts(recipe, data, [doc.text for doc in gold])
    start = starting_model(corpus, gold=gold, cache=recipe.cache) if texts else None
    if not start or not any(start.label_maps):
        return None
    records = [Record("", text, "") for text in texts]
    predictions = zip(texts, start.predict(records), strict=True)
    answered = [(text, each.annotations) for text, each in predictions if not each.unanswered]
    texts, spans = [text for text, _ in answered], [found for _, found in answered]
    if not any(spans):
        return None
    docs = list(map(blank_language(corpus.lang, corpus.tokens).tokenizer, texts))
    for doc, found in zip(docs, spans, strict=True):
        task.set_gold(doc, found, ())  # a span that ends inside a token is passed over
    keys = [[each.key for each in found] for found in spans]
    path = (
        recipe.cache
        / "silver"
        / f"{digest(corpus.task, corpus.lang, corpus.tokens, texts, keys)}.spacy"
    )
    write_docs(path, docs)
    summary = {
        "start": " and ".join(member.source for member in start.members),
        "labels": start.label_maps,
        "words": sum(map(count_words, texts)),
        "spans": sum(map(len, spans)),
        **start.provenance(),
    }
    return Silver(path, summary)


def is_dev_too_small(recipe: Recipe, data: Path) -> bool:
    """Tell whether the dev score might, by luck, prefer a model that has not yet seen the gold."""
    dev, task = read_docs(data / "dev.spacy", Vocab()), recipe.corpus.task_kind
    spans = sum(len(task.annotations(doc)) for doc in dev)
    return recipe.settings.select == "score" and spans < _FEWEST_DEV_SPANS


def _texts(recipe: Recipe, data: Path, annotated: list[str]) -> list[str]:
    words = sum(map(count_words, annotated))
    if not recipe.unlabelled:
        return annotated if words <= SILVER_WORDS else []
    if words > _MOST_GOLD_WORDS:
        return []
    paths = [data / "dev.spacy", *data.glob("test.spacy")]
    held_out = [doc for path in paths for doc in read_docs(path, Vocab())]
    keys = {text_key([text]) for text in annotated}
    free = (text for text in recipe.unlabelled.passages(held_out) if text_key([text]) not in keys)
    return next(batches_of_size(free, SILVER_WORDS, count_words), [])
