"""From a token classifier's outputs for subwords to tagged words and entities."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from ..corpus.records import Annotation, Record
from ..corpus.tag_schemes import entities_of, read_tag_set
from ..tasks.counts import Array
from ..text.cutting import WITHOUT_SPACES
from .base import Prediction

# Accents and vowel signs, which \w does not match, belong to their words.
_MARK = "[\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0966-\u0dff]"
_WORD = re.compile(rf"(?:(?!{WITHOUT_SPACES.pattern})[^\W_]|{_MARK})+|\S")


def tag_words(
    texts: Sequence[Record],
    windows: Iterable[tuple[int, Any, Array]],
    labels: Sequence[str],
    *,
    as_entities: bool,
) -> Iterator[Prediction]:
    """Give each word the tag of its first subword, from the window with the most context.

    A window is the position of its text, and the offsets and logits of its subwords.
    """
    from scipy.special import softmax

    words = [_words_of(each.text, None if as_entities else each.tokens) for each in texts]
    scores = [np.zeros((len(places), len(labels))) for places in words]
    margins = [np.full(len(places), -1) for places in words]
    for text, offsets, logits in windows:
        found, firsts, margin = _first_subwords(words[text], np.array(offsets), texts[text].text)
        is_better = margin > margins[text][found]
        margins[text][found[is_better]] = margin[is_better]
        scores[text][found[is_better]] = softmax(logits[firsts[is_better]], axis=1)
    for places, rows, margin in zip(words, scores, margins, strict=True):
        tags = [
            Annotation(labels[row.argmax()], start, end, score=float(row.max()))
            for (start, end), row in zip(
                places[margin >= 0].tolist(), rows[margin >= 0], strict=True
            )
        ]
        yield Prediction(_entities(tags, labels) if as_entities else tags)


def _words_of(text: str, places: Sequence[tuple[int, int]] | None) -> Array:
    if places is None:
        places = [match.span() for match in _WORD.finditer(text)]
    return np.array(places, dtype=int).reshape(-1, 2)


def _first_subwords(words: Array, offsets: Array, text: str) -> tuple[Array, Array, Array]:
    """Find the words that begin in a window, their first subwords, and how far inside those lie."""
    real = np.flatnonzero([bool(text[start:end].strip()) for start, end in offsets])
    if not len(real):
        return real, real, real
    found = np.arange(*np.searchsorted(words[:, 0], [offsets[real[0], 0], offsets[real[-1], 1]]))
    firsts = np.searchsorted(offsets[real, 1], words[found, 0], "right")
    is_inside = offsets[real[firsts], 0] < words[found, 1]
    found, firsts = found[is_inside], firsts[is_inside]
    return found, real[firsts], np.minimum(firsts, len(real) - 1 - firsts)


def _entities(words: Sequence[Annotation], labels: Sequence[str]) -> list[Annotation]:
    """Join tagged words into entities, each with the mean of its words' scores."""
    scores = np.array([word.score for word in words])
    tags = map(read_tag_set(labels), (word.label for word in words))
    return [
        Annotation(
            label, words[first].start, words[end - 1].end, score=float(scores[first:end].mean())
        )
        for label, first, end in entities_of(tags)
    ]
