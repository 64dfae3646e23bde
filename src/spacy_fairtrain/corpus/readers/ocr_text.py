"""Making running text of a page's lines."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise

from ..records import Annotation
from .ocr_layout import ASIDE, IDEOGRAPHS, Block, Line

HYPHENS = "-‐‑⸗=¬\xad"
_LETTERS = r"(?:[^\W\d_]|[\u0300-\u036f])+"
_FIRST_HALF = re.compile(rf"({_LETTERS})([{HYPHENS}]+)$")
_WORD = re.compile(rf"{_LETTERS}(?:[-‐‑⸗=]{_LETTERS})*")
_LONGEST_HALF = 60
_ONLY_FOR_BREAKS = set("¬\xad")
# After these, a hyphen stands for the rest of a word, as in "Ein- und Ausgang".
_CONJUNCTIONS = {"und", "vnd", "oder", "bzw", "and", "och", "eller"}
# Thai, Lao, Tibetan, Burmese and Khmer have spaces, but between phrases and not between words.
_PHRASE_SCRIPTS = "\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff"
_HANGUL = re.compile("[\uac00-\ud7af]")


def _meeting_of(script: str) -> re.Pattern[str]:
    """Match two characters of a script, or one of them beside a digit or a mark."""
    return re.compile(rf"[{script}][{script}\d\W]|[\d\W][{script}]")


_BETWEEN_WORDS = _meeting_of(IDEOGRAPHS)
_BETWEEN_LINES = _meeting_of(IDEOGRAPHS + _PHRASE_SCRIPTS)


def join_words(words: Iterable[str]) -> str:
    """Join a line's words by spaces, except in Chinese and Japanese."""
    words = [word for word in words if word]
    spaced = " ".join(words)
    if spaced.isascii() or _HANGUL.search(spaced):  # Korean has spaces around its ideographs too
        return spaced
    gaps = ("" if _BETWEEN_WORDS.match(a[-1] + b[0]) else " " for a, b in pairwise(words))
    return words[0] + "".join(gap + word for gap, word in zip(gaps, words[1:], strict=True))


class Spellings:
    """How often each word, and each two words with a hyphen, stand unbroken within a line."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.words = 0

    def add(self, lines: Iterable[str]) -> None:
        for word in _WORD.findall("\n".join(lines).casefold()):
            parts = re.split(f"[{HYPHENS}]", word) if not word.isalpha() else [word]
            self.counts.update([*parts, *map("-".join, pairwise(parts))])
            self.words += 1


class PageText:
    """Joins lines by a space, blocks by an empty line, and a broken word's halves directly.

    Args:
        blocks: The running text, in reading order.
        count: Tells how often the corpus has a spelling, which is given in lower case.
    """

    def __init__(self, blocks: Sequence[Block], count: Callable[[str], int]) -> None:
        self.spans: list[Annotation] = []
        self.line_starts: set[int] = set()
        self.joined_words = 0
        self._count = count
        self._pieces: list[str] = []
        self._length = 0
        self._last = Line("")
        role = ""
        for block in _with_asides_deferred(blocks):
            for number, line in enumerate(block.lines):
                self._add(line, "\n\n" if number == 0 else " ", may_join=role == block.role)
                role = block.role
        self.text = "".join(self._pieces)

    def _add(self, line: Line, gap: str, *, may_join: bool) -> None:
        words = line.text.strip().replace("\xa0", " ")
        is_joined = self._pieces and may_join and self._join_broken_word(words, gap)
        if not self._pieces or is_joined or (gap == " " and self._runs_on(words)):
            gap = ""
        start = self._length + len(gap)
        shift = start - (len(line.text) - len(line.text.lstrip()))
        self._pieces += [gap, words]
        self._length = start + len(words)
        self.line_starts.add(start)
        for span in line.spans:
            span.start = min(max(span.start + shift, start), self._length)
            span.end = min(max(span.end + shift, span.start), self._length)
            if span.start == start and self._last.is_drop_capital and not (gap or self._last.spans):
                span.start -= len(self._last.text.strip())
            self.spans.append(span)
        self._last = line

    def _runs_on(self, next_line: str) -> bool:
        """Tell whether no space belongs between the last line and the next."""
        last = self._pieces[-1]
        if self._last.is_drop_capital:
            rest = next(iter(_WORD.findall(next_line)), "").casefold()
            # The capital may be a word, as in "O Lord". Both have been counted once on this page.
            are_words = min(self._count(last.casefold()), self._count(rest)) > 2
            return not are_words or self._count(last.casefold() + rest) > 0
        is_korean = _HANGUL.search(last + next_line)
        return bool(_BETWEEN_LINES.match(last[-1] + next_line[0])) and not is_korean

    def _join_broken_word(self, next_line: str, gap: str) -> bool:
        """Prepare the text's end for a word's second half, if the next line begins with one."""
        last = self._pieces[-1]
        ending = _FIRST_HALF.search(last[-_LONGEST_HALF:]) if last[-1] in HYPHENS else None
        beginning = re.match(_LETTERS, next_line)
        if not ending or not beginning:
            return False
        (first, mark), second, told = ending.groups(), beginning[0], self._last.hyphen
        with_hyphen, without = (self._count(f"{first}{x}{second}".casefold()) for x in ("-", ""))
        if not (told or with_hyphen or without):
            if gap != " " and not second[0].islower():
                return False
            if second in _CONJUNCTIONS and _ONLY_FOR_BREAKS.isdisjoint(mark):
                return False
        if with_hyphen != without:
            is_compound = with_hyphen > without
        elif told:
            is_compound = told == "kept"
        else:
            is_compound = second[0].isupper() and first[-1].islower()  # as Nord-Amerika is
        hyphen = "-" if is_compound else ""
        self._pieces[-1] = last[: -len(mark)] + hyphen
        self._length += len(hyphen) - len(mark)
        for span in self._last.spans:
            span.start, span.end = min(span.start, self._length), min(span.end, self._length)
        self.joined_words += 1
        return True


def _with_asides_deferred(blocks: Sequence[Block]) -> list[Block]:
    """Let a note wait that stands between the halves of a broken word."""
    ordered: list[Block] = []
    waiting: list[Block] = []
    is_broken = False
    for block in blocks:
        if block.role == ASIDE and is_broken:
            waiting.append(block)
            continue
        ordered.append(block)
        if block.role != ASIDE:
            is_broken = bool(_FIRST_HALF.search(block.lines[-1].text.rstrip()[-_LONGEST_HALF:]))
        if not is_broken:
            ordered += waiting
            waiting.clear()
    return ordered + waiting
