"""A corpus reader that can oversample and augment, and tokenizes only once."""

import random
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from statistics import median_high
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.training.corpus import walk_corpus

from ..components.long_texts import in_passages
from ..corpus.docbins import read_docs
from ..fields.values import require_name
from ..schema import meta_of
from ..spacy_internals import remember_more_words
from ..tasks import Task, get_task
from ..text.books import spread
from .unknown_labels import hide_unknown_labels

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
    mask_names: bool = False,
    even_books: bool = False,
    hide_unknown: bool = False,
) -> Callable[[Language], Iterable[Example]]:
    """Make a reader that oversamples "labels" or metadata fields, or samples `max_words`.

    A book is read as its passages. With `even_books`, every text gives the same number of examples,
    for a model that cannot weigh them. `hide_unknown` prepares a training set for spaCy's `ner`.
    """
    kind = get_task(task)

    @cache
    def read(nlp: Language) -> list[Example]:
        if path is None:
            raise ValueError("The corpus has no path. Set --paths.train and --paths.dev.")
        docs = [doc for file in walk_corpus(path, ".spacy") for doc in read_docs(file, nlp.vocab)]
        docs = [doc for doc in docs if len(doc)]
        examples: list[Example] = []
        remember_more_words(nlp)
        each = usual_passages([doc.user_data for doc in docs]) if even_books else None
        times = repeats(docs, kind, oversample, seed)
        docs.reverse()
        for repeat in times:
            doc = docs.pop()  # a book is let go once it is divided
            for turn in range(repeat):
                for example in _examples(nlp, doc, each, mask_names=mask_names, is_copy=turn > 0):
                    examples += augmenter(nlp, example) if augmenter else [example]
        if hide_unknown:
            hide_unknown_labels(nlp, [example.reference for example in examples])
        return sample_words(examples, max_words)

    return lambda nlp: iter(read(nlp))


def usual_passages(user_data: Sequence[Mapping[str, Any]]) -> int:
    """Return the median number of passages in a text."""
    counts = [len(data["book"]["lengths"]) if "book" in data else 1 for data in user_data]
    return median_high(counts or [1])


def _examples(
    nlp: Language, doc: Doc, count: int | None, *, mask_names: bool, is_copy: bool
) -> list[Example]:
    """Make a text's examples. With a `count`, they are thinned or repeated to that many."""
    if is_copy:
        doc = doc.copy()
        doc.user_data["copy"] = True
    examples = in_passages(nlp, doc, mask_names=mask_names)
    if count is None:
        return examples
    examples = [examples[position] for position in spread(len(examples), count)]
    own = len(examples)
    while (missing := min(own, count - len(examples))) > 0:
        examples += _examples(nlp, doc, missing, mask_names=mask_names, is_copy=True)
    return examples


def repeats(docs: Sequence[Doc], task: Task, oversample: Sequence[str], seed: int) -> list[int]:
    """Count how often to use each Doc, so that rare labels and small groups catch up."""
    factors = [1.0] * len(docs)
    for name in oversample:
        if name == LABELS:
            held = [task.labels(doc) for doc in docs]
        else:
            fields = {key: 0 for doc in docs for key in meta_of(doc)}
            field = require_name("metadata field to oversample", name, fields)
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
