"""Choosing the part of a long text that is worth showing, where its opening is a formula."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import accumulate

from ..text.books import spread

_WORD = re.compile(r"\w+")
_PHRASE_WORDS = 3
_MOST_COMPARED = 200
_NEARLY_FITS = 1.4
"""A sonnet is shown whole, and not without its last line."""
_WORTH_OF_A_STRONG_WORD = 10
_WORTH_OF_A_NAME = 0.2
"""Names and dates differ in every text, and a list of witnesses tells nothing."""


class Excerpts:
    """Knows the phrases that many of some texts share."""

    def __init__(self, texts: Iterable[str], length: int) -> None:
        distinct = list(dict.fromkeys(texts))
        sample = [distinct[n] for n in spread(len(distinct), _MOST_COMPARED)]
        counts = Counter(each for text in sample for each in set(_phrases(_WORD.findall(text))))
        least = max(2, len(sample) / 3)
        self.formulas = {phrase for phrase, count in counts.items() if count >= least}
        self.length = length

    def of(self, text: str, strong_words: Collection[str] = ()) -> str:
        """Return the opening or, if that is mostly formula, the part that says most of its own.

        `strong_words`, in lower case, are those that the model gives most weight.
        """
        if len(text) <= _NEARLY_FITS * self.length:
            return text
        opening = self._in_formula(_WORD.findall(text[: self.length]))
        start = self._best_start(text, strong_words) if 2 * sum(opening) > len(opening) else 0
        part = text[start : start + self.length]
        if start + self.length < len(text):
            part = re.sub(r"\s+\S{0,30}\Z", "", part) + "…"
        return f"…{part}" if start else part

    def _in_formula(self, words: Sequence[str]) -> list[bool]:
        flags = [False] * len(words)
        for at, phrase in enumerate(_phrases(words)):
            if phrase in self.formulas:
                flags[at : at + _PHRASE_WORDS] = [True] * _PHRASE_WORDS
        return flags

    def _best_start(self, text: str, strong_words: Collection[str]) -> int:
        def worth(word: str, is_formula: bool) -> float:
            if word.lower() in strong_words:
                return _WORTH_OF_A_STRONG_WORD
            if is_formula:
                return 0
            return _WORTH_OF_A_NAME if word[0].isupper() or word[0].isdigit() else 1

        matches = list(_WORD.finditer(text))
        words, ends = [match[0] for match in matches], [match.end() for match in matches]
        totals = [0, *accumulate(map(worth, words, self._in_formula(words)))]

        def worth_from(first: int) -> float:
            return totals[bisect_right(ends, matches[first].start() + self.length)] - totals[first]

        return matches[max(range(len(words)), key=worth_from)].start()


def _phrases(words: Sequence[str]) -> Iterable[tuple[str, ...]]:
    lower = [word.lower() for word in words]
    return zip(*(lower[n:] for n in range(_PHRASE_WORDS)), strict=False)


def in_lines(text: str) -> str:
    """Keep a text's line breaks, as verse needs them, but at most one empty line."""
    return re.sub(r"\n\s*\n\s*", "\n\n", text.strip())
