"""Aligning the words of two passages, to tell how much of one stands in the other."""

import re
import unicodedata
from collections.abc import Container, Iterator

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Indel

FEWEST_LETTERS = 80
"""Shorter texts resemble each other by chance, and are copies only if they are identical."""
FEWEST_LETTERS_OF_A_PASSAGE = 300
"""About 70 words. Less, within a longer text, is a quotation or a turn of phrase."""
LEAST_SHARED = 0.85
_LEAST_SHARED_OF_ITS_OWN = 0.75
_LEAST_LIKENESS_OF_MISREADING = 0.6
_LONGEST_GAP = 40
# A word, or one character of a script that is written without spaces.
_WORD = re.compile(
    r"[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]"
    r"|(?:[^\W_\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]|[\u0300-\u036f])+"
)


def words_of(text: str) -> list[str]:
    words = _WORD.findall(text)
    if text.isascii():
        return [word.lower() for word in words]
    return [unicodedata.normalize("NFKC", word).casefold() for word in words]


class Alignment:
    """Which words of a passage stand in another one too, misread or not."""

    def __init__(self, passage: str, other: str, common_words: Container[str] = ()) -> None:
        words = words_of(passage)
        self._passage = passage
        self._letters = np.array([len(word) for word in words], dtype=int)
        self._shared = _shared_words(words, words_of(other))
        self._own = np.array([word not in common_words for word in words], dtype=bool)

    @property
    def is_copy(self) -> bool:
        """Whether nearly all of the passage is shared."""
        return self._is_copy(slice(None), FEWEST_LETTERS)

    def copied_stretches(self) -> Iterator[tuple[int, int]]:
        """Yield the start and the end of each long stretch that is shared."""
        shared = np.flatnonzero(self._shared)
        unshared_before = np.cumsum(self._letters * ~self._shared)[shared]
        for run in np.split(shared, np.flatnonzero(np.diff(unshared_before) > _LONGEST_GAP) + 1):
            if len(run) and self._is_copy(slice(run[0], run[-1] + 1), FEWEST_LETTERS_OF_A_PASSAGE):
                places = [match.span() for match in _WORD.finditer(self._passage)]
                yield places[run[0]][0], places[run[-1]][1]

    def _is_copy(self, words: slice, fewest_letters: int) -> bool:
        """Tell whether some words are shared, with the common ones and without them.

        Two entries on one printed form share most of their words, but not their names.
        """
        letters, shared, own = self._letters[words], self._shared[words], self._own[words]
        return bool(
            letters.sum() >= fewest_letters
            and letters[shared].sum() >= LEAST_SHARED * letters.sum()
            and letters[shared & own].sum() >= _LEAST_SHARED_OF_ITS_OWN * letters[own].sum()
        )


def _shared_words(shorter: list[str], longer: list[str]) -> NDArray[np.bool]:
    """Mark the words that both texts have, and those that are misread between two such words."""
    shared = np.ones(len(shorter), dtype=bool)
    start = other_start = 0
    for block in Indel.opcodes(shorter, longer).as_matching_blocks():
        if block.size < 2 and 0 < block.a < len(shorter):
            continue  # one word alone is often equal by chance, at the wrong place
        ours, theirs = "".join(shorter[start : block.a]), "".join(longer[other_start : block.b])
        shared[start : block.a] = _is_misreading(ours, theirs)
        start, other_start = block.a + block.size, block.b + block.size
    return shared


def _is_misreading(ours: str, theirs: str) -> bool:
    """Tell whether `theirs` is much like `ours`, leaving aside a heading or ending that it adds."""
    size = len(ours)
    if size <= 2 and 0 < len(theirs) <= 3:  # too short to judge
        return True
    readings = {theirs[: 2 * size], theirs[:size], theirs[-size:]}
    least = _LEAST_LIKENESS_OF_MISREADING
    return any(Indel.normalized_similarity(ours, text, score_cutoff=least) for text in readings)
