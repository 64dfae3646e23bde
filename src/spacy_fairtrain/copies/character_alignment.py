"""Finding the same place in two copies of a text that differ in spacing, case or a few words."""

import unicodedata
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein, Postfix, Prefix

from ..fields.values import spelling_key
from ..tasks.counts import Array

NOWHERE = -1
LEAST_SIMILARITY = 0.6
"""Unrelated texts in one language reach about 0.2."""
_ANCHOR_LETTERS = 20
_ANCHORS_TRIED = 64
_FEW_LETTERS = 30
_MOST_AROUND_GAP = 200
_MOST_COMPARISONS = 10**9


class _Folding(dict[int, str]):
    """A table for `str.translate` that gives each character's bare letter, or else a space."""

    def __missing__(self, code: int) -> str:
        bare = unicodedata.normalize("NFD", spelling_key(chr(code)))
        is_dropped = not bare or unicodedata.category(chr(code)) in ("Mn", "Cf")
        self[code] = " " if is_dropped else bare[0]
        return self[code]


_FOLDING = _Folding()


def bare_letters(text: str) -> str:
    """Return a text without its spaces, case and accents."""
    return text.translate(_FOLDING).replace(" ", "")


class Letters:
    """A text's bare letters, and where each stands in the text."""

    def __init__(self, text: str) -> None:
        folded = text.translate(_FOLDING)
        self.text = text
        self.bare = folded.replace(" ", "")
        self.offsets = np.flatnonzero(np.frombuffer(folded.encode("utf-32-le"), "<u4") != ord(" "))

    def between(self, start: int, end: int) -> tuple[int, int]:
        """Return the range of the letters that lie between two offsets in the text."""
        first, last = np.searchsorted(self.offsets, [start, end]).tolist()
        return first, last

    def place(self, first: int, last: int) -> tuple[int, int]:
        """Return the offsets in the text of a range of letters, with their accents."""
        end = int(self.offsets[last - 1]) + 1
        while end < len(self.text) and unicodedata.category(self.text[end]) == "Mn":
            end += 1
        return int(self.offsets[first]), end


class Counterparts(NamedTuple):
    """For each letter of one string, the range that it stands for in another, or NOWHERE."""

    starts: Array
    ends: Array

    def join(self, own: range, other: range) -> None:
        """Record that two stretches stand for each other: letter by letter, if equally long."""
        rows = slice(own.start, own.stop)
        if len(own) == len(other):
            self.starts[rows] = np.arange(other.start, other.stop)
            self.ends[rows] = self.starts[rows] + 1
        else:
            self.starts[rows], self.ends[rows] = other.start, other.stop


def counterparts(source: str, target: str) -> Counterparts:
    """Align two strings that run in the same order. Either may lack long stretches of the other.

    They are divided at phrases that occur once in each. The least number of edits alone would
    scatter a text's letters over any long stretch that only the other string has.
    """
    found = Counterparts(*np.full((2, len(source)), NOWHERE))
    pending = [(range(len(source)), range(len(target)))]
    while pending:
        own, other = pending.pop()
        head = Prefix.similarity(_cut(source, own), _cut(target, other))
        found.join(own[:head], other[:head])
        own, other = own[head:], other[head:]
        if tail := Postfix.similarity(_cut(source, own), _cut(target, other)):
            found.join(own[-tail:], other[-tail:])
            own, other = own[:-tail], other[:-tail]
        first, second = _cut(source, own), _cut(target, other)
        if anchor := _anchor(first, second):
            here, there = anchor
            pending += [(own[:here], other[:there]), (own[here:], other[there:])]
        elif _is_alike(first, second):
            for step in Levenshtein.opcodes(first, second):
                found.join(
                    own[step.src_start : step.src_end], other[step.dest_start : step.dest_end]
                )
        elif gap := _around_gap(first, second):
            head, tail = gap
            pending.append((own[:head], other[:head]))
            pending.append((own[len(own) - tail :], other[len(other) - tail :]))
    return found


def _cut(string: str, stretch: range) -> str:
    return string[stretch.start : stretch.stop]


def _anchor(first: str, second: str) -> tuple[int, int] | None:
    """Find a phrase near the middle that each string has once, and return where each has it."""
    shorter = min(first, second, key=len)
    room = len(shorter) - _ANCHOR_LETTERS + 1
    starts = range(0, room, max(1, room // _ANCHORS_TRIED))
    for start in sorted(starts, key=lambda start: abs(2 * start - room)):
        phrase = shorter[start : start + _ANCHOR_LETTERS]
        if first.count(phrase) == second.count(phrase) == 1:
            return first.find(phrase), second.find(phrase)
    return None


def _around_gap(first: str, second: str) -> tuple[int, int] | None:
    """Divide a short string into two parts that resemble the two ends of a long one."""
    short, long = sorted((first, second), key=len)
    if not 0 < len(short) <= _MOST_AROUND_GAP:
        return None

    def edits(head: int) -> int:
        ends = long[:head] + long[len(long) - len(short) + head :]
        return Levenshtein.distance(short, ends)

    head = min(range(len(short) + 1), key=edits)
    is_alike = 1 - edits(head) / len(short) >= LEAST_SIMILARITY
    return (head, len(short) - head) if is_alike else None


def _is_alike(first: str, second: str) -> bool:
    if max(len(first), len(second)) <= _FEW_LETTERS:
        return True
    if len(first) * len(second) > _MOST_COMPARISONS:
        return False
    return Levenshtein.normalized_similarity(first, second) >= LEAST_SIMILARITY
