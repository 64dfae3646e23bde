"""Moving a found name's edges to where the user puts them: "Mrs Day's", "Mrs Day" or "Day"."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal

from ..corpus.records import Annotation
from .label_matching import by_name, closest

_TITLES = re.compile(
    r"(mrs?|ms|miss|dr|sir|lady|lord|dame|rev|capt(ain)?|col(onel)?|general|major|professor|aunt"
    r"|uncle|madame|mme|mlle|monsieur)\.?"
)
_TITLE = "(a title)"
_CLEAR_LEAD = 2
_LONGEST_WORD = 30
_BEFORE = re.compile(r"(?<!\w)(\w+\.?)\s?\Z")
_AFTER = re.compile(r"(['’]s\b)|\s(\w+)")
_FIRST = re.compile(r"(\w+\.?)\s+(?=\S)")
_LAST = re.compile(r"(?<=\w)(['’]s)\Z|(?<=\S)\s+(\w+)\Z")
_LEADING_MARKS = re.compile(r"[.,;:\s]+(?=\w)")
_ELIDED = re.compile(r"(?<=\b[dDO])['’](\w)\w+")

Side = Literal["start", "end"]
_SIDES: tuple[Side, Side] = ("start", "end")


class Boundaries:
    """Counts how often the gold takes in a word at a name's edge, less how often it does not.

    Most editions take in a person's title, so that is assumed until the gold shows otherwise.
    """

    def __init__(self, labels: Sequence[str], person_labels: Sequence[str]) -> None:
        self.lead = Counter[tuple[str, Side, str]]()
        if person := by_name("person", labels, person_labels):
            self.lead[person, "start", _TITLE] = _CLEAR_LEAD + 1

    def learn(self, text: str, found: Sequence[Annotation], gold: Sequence[Annotation]) -> None:
        for span in found:
            if not (right := closest(span, (each for each in gold if each.label == span.label))):
                continue
            for side in _SIDES:
                for word, edge in _outwards(text, span, side):
                    is_inside = right.start <= edge <= right.end
                    self.lead[span.label, side, word] += 1 if is_inside else -1
                    if not is_inside:
                        break
                for word, edge in _inwards(text, span, side):
                    is_outside = edge <= right.start if side == "start" else right.end <= edge
                    self.lead[span.label, side, word] += -1 if is_outside else 1
                    if not is_outside:
                        break

    def moved(self, text: str, span: Annotation) -> Annotation:
        # A recogniser's subword tokens give ". Scott" and "Madame d" for "Madame d'Arblay".
        if marks := _LEADING_MARKS.match(text, span.start, span.end):
            span = replace(span, start=marks.end())
        if (rest := _ELIDED.match(text, span.end)) and rest[1].isupper():
            span = replace(span, end=rest.end())
        for side in _SIDES:
            for words, sign in ((_inwards, -1), (_outwards, 1)):
                for word, edge in words(text, span, side):
                    if sign * self.lead[span.label, side, word] < _CLEAR_LEAD:
                        break
                    span = replace(span, start=edge) if side == "start" else replace(span, end=edge)
        return span


def _outwards(text: str, span: Annotation, side: Side) -> Iterator[tuple[str, int]]:
    """Yield the words beside a span, each with the edge that would take it in."""
    start, end = span.start, span.end
    if side == "start":
        while match := _BEFORE.search(text, max(0, start - _LONGEST_WORD), start):
            start = match.start()
            yield _word(match), start
    else:
        while match := _AFTER.match(text, end):
            end = match.end()
            yield _word(match), end


def _inwards(text: str, span: Annotation, side: Side) -> Iterator[tuple[str, int]]:
    """Yield all words of a span but one, each with the edge that would leave it out."""
    start, end = span.start, span.end
    if side == "start":
        while match := _FIRST.match(text, start, end):
            start = match.end()
            yield _word(match), start
    else:
        while match := _LAST.search(text, start + 1, end):
            end = match.start()
            yield _word(match), end


def _word(match: re.Match[str]) -> str:
    word = match[match.lastindex or 0].replace("’", "'")
    # "The lady Anne" and "a general Smith once knew" hold no title.
    return _TITLE if word[0].isupper() and _TITLES.fullmatch(word.lower()) else word.lower()
