"""A pair of texts as one row of numbers: how alike they are, and in which features."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np
from rapidfuzz.distance import Indel
from spacy.tokens import Doc

from ...text.cutting import spaced_out
from ...text.pairs import pair_docs, split_pair
from .features import Features

_WEIGHT_OF_DIMENSIONS = 0.3
"""An embedding's single dimensions are many and noisy, so they count less than the likeness."""
_LONGEST_ALIGNED = 20_000


class PairFeatures(Features):
    """Both texts get the same features. A row holds what they share and where they differ."""

    def fit(self, docs: Sequence[Doc], most: int) -> Any:
        texts = _texts(docs, self.kind)
        rows = super().fit(texts, most // 2)
        likeness = self._likeness(docs, texts, rows)
        self.arrays["likeness_mean"] = likeness.mean(axis=0)
        self.arrays["likeness_scale"] = likeness.std(axis=0) + 0.01
        return self._compared(rows, likeness)

    def transform(self, docs: Sequence[Doc]) -> Any:
        texts = _texts(docs, self.kind)
        rows = super().transform(texts)
        return self._compared(rows, self._likeness(docs, texts, rows))

    def _likeness(self, docs: Sequence[Doc], texts: Sequence[Doc], rows: Any) -> Any:
        cosines = [_cosines(rows)]
        if self.kind == "tensor":
            cosines.append(_cosines(self._dense(texts)))
        measures = [_overlaps(*split_pair(doc.text)) for doc in docs]
        return np.column_stack([*cosines, *np.square(cosines), measures])

    def _compared(self, rows: Any, likeness: Any) -> Any:
        from scipy import sparse

        scaled = (likeness - self.arrays["likeness_mean"]) / self.arrays["likeness_scale"]
        first, second = rows[0::2], rows[1::2]
        if sparse.issparse(rows):
            blocks = [scaled, first.minimum(second), abs(first - second), (first - second) / 2]
            return sparse.hstack(blocks, format="csr", dtype="float32")
        blocks = [first * second * rows.shape[1] ** 0.5, abs(first - second), (first - second) / 2]
        # The measures of likeness are too near each other to be solved for in single precision.
        return np.hstack([scaled, _WEIGHT_OF_DIMENSIONS * np.hstack(blocks)], dtype="float64")

    def plain_cosines(self, docs: Sequence[Doc]) -> Any:
        """Return the cosine of each pair's embeddings or word weights, with nothing learnt."""
        texts = _texts(docs, self.kind)
        is_embedded = self.kind in ("tensor", "vectors")
        return _cosines(self._dense(texts) if is_embedded else super().transform(texts))


def _texts(docs: Sequence[Doc], kind: str) -> list[Doc]:
    """List the first and the second text of each pair in turn, with their embeddings."""
    texts = []
    for doc in docs:
        texts += pair_docs(doc)
        if kind == "tensor":
            texts[-2].tensor, texts[-1].tensor = np.split(doc.tensor, 2)
    return texts


def _cosines(rows: Any) -> Any:
    from scipy import sparse
    from sklearn.preprocessing import normalize

    unit = normalize(rows)
    first, second = unit[0::2], unit[1::2]
    products = first.multiply(second) if sparse.issparse(unit) else first * second
    return np.asarray(products.sum(axis=1)).ravel()


def _overlaps(first: str, second: str) -> list[float]:
    """Measure what needs no vocabulary: shared words and runs, their order, numbers and length."""
    ours, theirs = _words(first), _words(second)
    measures = []
    for length in (1, 2, 3):
        runs = [
            set(zip(*(words[n:] for n in range(length)), strict=False)) for words in (ours, theirs)
        ]
        measures += [len(runs[0] & runs[1]) / max(1, len(own)) for own in runs]
    numbers = [{word for word in words if word.isdecimal()} for words in (ours, theirs)]
    letters = (" ".join(words)[:_LONGEST_ALIGNED] for words in (ours, theirs))
    ratio = np.log((len(ours) + 1) / (len(theirs) + 1))
    return [
        *measures,
        Indel.normalized_similarity(ours[:_LONGEST_ALIGNED], theirs[:_LONGEST_ALIGNED]),
        Indel.normalized_similarity(*letters),
        len(numbers[0] ^ numbers[1]) / max(1, len(numbers[0] | numbers[1])),
        ratio,
        abs(ratio),
        np.log(len(ours) + len(theirs) + 1),
    ]


def _words(text: str) -> list[str]:
    plain = unicodedata.normalize("NFKC", text).casefold()
    return re.findall(r"\w+", spaced_out(plain))
