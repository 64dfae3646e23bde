"""Texts as rows of numbers: counts or TF-IDF of words and their parts, or an average vector."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np
from spacy.tokens import Doc

from ...text.cutting import spaced_out

_PARTS: dict[str, Any] = {"analyzer": "char_wb", "ngram_range": (2, 4), "dtype": np.float32}


@cache
def _word() -> re.Pattern[str]:
    """Match a word with its vowel signs and accents, which are no letters to a plain pattern."""
    signs = (c for c in map(chr, range(0x300, 0xFE30)) if unicodedata.category(c)[0] == "M")
    return re.compile(rf"[\w{''.join(signs)}]+")


def words_in(text: str) -> list[str]:
    """List a text's words in small letters. In a script without spaces, each character is one."""
    return _word().findall((text if text.isascii() else spaced_out(text)).lower())


@dataclass
class Features:
    """`kind` is counts, tfidf, frequent_words, vectors or tensor (an encoder's)."""

    kind: str
    words: list[str] = field(default_factory=list)
    parts: list[str] = field(default_factory=list)
    arrays: dict[str, Any] = field(default_factory=dict)
    whole_words: bool = True
    """False in a stored model that took runs of letters for words."""

    def _words_in(self, text: str) -> list[str]:
        return words_in(text) if self.whole_words else re.findall(r"\w+", text.lower())

    def _word_counter(self, vocabulary: list[str] | None) -> Any:
        from sklearn.feature_extraction.text import CountVectorizer

        return CountVectorizer(
            tokenizer=self._words_in,
            token_pattern=None,
            lowercase=False,
            ngram_range=(1, 2),
            vocabulary=vocabulary,
            dtype=np.float32,
        )

    def fit(self, docs: Sequence[Doc], most: int) -> Any:
        """Learn the columns, at most `most` of each sort, and return the Docs' rows."""
        if self.kind == "frequent_words":
            return self._fit_frequent_words(docs, most)
        if self.kind in ("vectors", "tensor"):
            rows = self._dense(docs)
            self.arrays = {
                "mean": rows.mean(axis=0),
                "scale": np.sqrt(rows.var(axis=0).sum()) + 1e-9,
            }
            return (rows - self.arrays["mean"]) / self.arrays["scale"]
        texts = [doc.text for doc in docs]
        vectorizer = self._word_counter(None)
        counts = [(vectorizer.fit_transform(texts), vectorizer.get_feature_names_out())]
        if self.kind == "tfidf":
            counts.append(_part_counts(texts, None))
        blocks, names = [], []
        for number, (matrix, columns) in enumerate(counts):
            spread = np.bincount(matrix.indices, minlength=matrix.shape[1])
            common = np.argsort(-spread, kind="stable")[:most]
            kept = np.sort(common[spread[common] >= (2 if len(docs) >= 100 else 1)])
            idf = np.log((1 + len(docs)) / (1 + spread[kept])) + 1
            self.arrays[f"idf{number}"] = idf.astype("float32")
            blocks.append(matrix[:, kept])
            names.append(columns[kept].tolist())
        self.words, self.parts = names[0], names[1] if self.kind == "tfidf" else []
        return self._weighted(blocks)

    def _fit_frequent_words(self, docs: Sequence[Doc], most: int) -> Any:
        """Take the standard scores of the commonest words' shares, as Burrows's Delta does."""
        counts = Counter(word for doc in docs for word in self._words_in(doc.text))
        self.words = [word for word, _ in counts.most_common(most)]
        rows = self._dense(docs)
        scale = (rows.std(axis=0) + 1e-9) * len(self.words) ** 0.5
        self.arrays = {"mean": rows.mean(axis=0), "scale": scale}
        return (rows - self.arrays["mean"]) / scale

    def transform(self, docs: Sequence[Doc]) -> Any:
        if self.kind in ("vectors", "tensor", "frequent_words"):
            return (self._dense(docs) - self.arrays["mean"]) / self.arrays["scale"]
        return self._counted([doc.text for doc in docs])

    def single_words(self) -> tuple[list[int], Any]:
        """Return the columns that are one word, and for each a row of all that it brings along.

        A word brings its character n-grams, whose weights are no explanation by themselves.
        """
        from scipy import sparse

        columns = [column for column, word in enumerate(self.words) if " " not in word]
        if self.kind == "frequent_words":
            return columns, sparse.identity(len(columns), format="csr")
        return columns, self._counted([self.words[column] for column in columns])

    def _counted(self, texts: list[str]) -> Any:
        from sklearn.feature_extraction.text import CountVectorizer

        if "_vectorizers" not in vars(self):
            self._vectorizers = (
                self._word_counter(self.words),
                CountVectorizer(vocabulary=self.parts, **_PARTS),
            )
        blocks = [self._vectorizers[0].transform(texts)]
        if self.parts:
            blocks.append(_part_counts(texts, self._vectorizers[1])[0])
        return self._weighted(blocks)

    def _weighted(self, blocks: list[Any]) -> Any:
        from scipy import sparse
        from sklearn.preprocessing import normalize

        if self.kind == "tfidf":
            for number, block in enumerate(blocks):
                block.data = (1 + np.log(block.data)) * self.arrays[f"idf{number}"][block.indices]
        return sparse.hstack([normalize(block) for block in blocks], format="csr")

    def _dense(self, docs: Sequence[Doc]) -> Any:
        if self.kind == "frequent_words":
            counts = (Counter(self._words_in(doc.text)) for doc in docs)
            shares = [
                np.array([c[word] for word in self.words]) / max(1, c.total()) for c in counts
            ]
            return np.array(shares, dtype="float32")
        if self.kind == "tensor":
            return np.vstack([doc.tensor for doc in docs])
        return np.vstack([_mean_vector(doc) for doc in docs])


def _part_counts(texts: list[str], vectorizer: Any) -> tuple[Any, Any]:
    """Count character n-grams, cutting each distinct word only once."""
    from sklearn.feature_extraction.text import CountVectorizer

    words = CountVectorizer(token_pattern=r"\S+", dtype=np.float32)
    # The dot keeps the vocabulary from being empty.
    occurrences = words.fit_transform([*texts, "."])[:-1]
    distinct = words.get_feature_names_out()
    if vectorizer is not None:
        return occurrences @ vectorizer.transform(distinct), None
    parts = CountVectorizer(**_PARTS)
    return occurrences @ parts.fit_transform(distinct), parts.get_feature_names_out()


def _mean_vector(doc: Doc) -> Any:
    vectors = doc.vocab.vectors
    if vectors.mode != "default":
        return doc.vector
    exact, lower = (
        np.asarray(vectors.find(keys=doc.to_array(name).tolist()), dtype=int)
        for name in ("ORTH", "LOWER")
    )
    rows = np.where(exact >= 0, exact, lower)
    return vectors.data[rows[rows >= 0]].sum(axis=0) / max(1, (rows >= 0).sum())
