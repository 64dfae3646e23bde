"""A corpus reader that can oversample and augment, and tokenizes only once."""

import random
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.training.corpus import walk_corpus

from ..corpus.docbins import read_docs
from ..doc_data import meta_of
from ..tasks import Task, get_task
from ..values import require_name

LABELS = "labels"
MOST_REPEATS = 5

Augmenter = Callable[[Language, Example], Iterator[Example]]


def corpus_reader(
    path: Path | None,
    task: str = "ner",
    oversample: Sequence[str] = (),
    augmenter: Augmenter | None = None,
    max_words: int = 0,
    seed: int = 0,
) -> Callable[[Language], Iterable[Example]]:
    """Make a reader that oversamples "labels" or metadata fields, or samples `max_words`."""
    kind = get_task(task)

    @cache
    def read(nlp: Language) -> list[Example]:
        if path is None:
            raise ValueError("The corpus has no path. Set --paths.train and --paths.dev.")
        docs = [doc for file in walk_corpus(path, ".spacy") for doc in read_docs(file, nlp.vocab)]
        docs = [doc for doc in docs if len(doc)]
        examples: list[Example] = []
        for doc, times in zip(docs, repeats(docs, kind, oversample, seed), strict=True):
            for turn in range(times):
                reference = doc
                if turn:
                    reference = doc.copy()
                    reference.user_data["copy"] = True
                example = Example(nlp.tokenizer(doc.text), reference)
                examples += augmenter(nlp, example) if augmenter else [example]
        return sample_words(examples, max_words)

    return lambda nlp: iter(read(nlp))


def repeats(docs: Sequence[Doc], task: Task, oversample: Sequence[str], seed: int) -> list[int]:
    """Count how often to use each Doc, so that rare labels and small groups catch up."""
    factors = [1.0] * len(docs)
    for name in oversample:
        if name == LABELS:
            held = [task.labels(doc) for doc in docs]
        else:
            field = require_name(
                "metadata field to oversample",
                name,
                {key: 0 for doc in docs for key in meta_of(doc)},
            )
            held = [[meta_of(doc).get(field, "")] for doc in docs]
        counts = Counter(value for values in held for value in values)
        target = counts.total() / max(1, len(counts)) if name == LABELS else max(counts.values())
        factors = [
            max([factor, *(target / counts[value] for value in values)])
            for factor, values in zip(factors, held, strict=True)
        ]
    rng = random.Random(seed)
    return [int(min(factor, MOST_REPEATS) + rng.random()) for factor in factors]


def sample_words(examples: list[Example], most: int) -> list[Example]:
    """Draw the same random examples every time, up to about `most` words. 0 means all."""
    if not most:
        return examples
    chosen, words = [], 0
    for index in random.Random(0).sample(range(len(examples)), len(examples)):
        if words >= most:
            break
        chosen.append(index)
        words += len(examples[index].reference)
    return [examples[index] for index in sorted(chosen)]
