"""Finding an annotated passage in a text that may have been edited since."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple

from ..tasks.annotations import Annotation

_TOKEN = re.compile(r"[^\W\u0e00-\u109f\u1780-\u17ff\u3040-\u9fff]+|\S")
_LEAST_SHARE = 0.8
"""How many of a passage's tokens must be as they were."""
_LONGEST_CORRECTION = 3
"""More tokens than these in the place of others are new text, which nobody has read."""


class Place(NamedTuple):
    """The stretches of a text that a person has read, and the annotations at their offsets."""

    stretches: list[tuple[int, int]]
    annotations: list[Annotation]
    lost: list[Annotation]
    """Those whose words are gone."""


def place_exactly(passage: str, spans: Sequence[Annotation], text: str, near: int) -> Place | None:
    """Find a passage as it is. Of several places, take the one that is nearest to its old one."""
    places = [
        at
        for at in (text.find(passage, near), text.rfind(passage, 0, near + len(passage)))
        if at >= 0
    ]
    if not places:
        return None
    shift = min(places, key=lambda at: abs(at - near))
    moved = [
        replace(x, start=x.start + shift, end=x.end + shift) if x.start >= 0 else x for x in spans
    ]
    return Place([(shift, shift + len(passage))], moved, [])


class EditedText:
    """A text in which passages are found by their words, whatever the spacing."""

    def __init__(self, text: str) -> None:
        self.tokens = list(_TOKEN.finditer(text))
        self.words = [token[0].casefold() for token in self.tokens]
        self.pairs: dict[tuple[str, str], list[int]] = {}
        for position, pair in enumerate(pairwise(self.words)):
            self.pairs.setdefault(pair, []).append(position)

    def place(self, passage: str, spans: Sequence[Annotation], near: int) -> Place | None:
        old = list(_TOKEN.finditer(passage))
        if not (twins := self._twins([token[0].casefold() for token in old], near)):
            return None
        stretches: list[tuple[int, int]] = []
        last = -2
        for first, end in sorted(set(twins.values())):
            start = stretches.pop()[0] if first == last else self.tokens[first].start()
            stretches.append((start, self.tokens[end - 1].end()))
            last = end
        moved, lost = [], []
        for span in spans:
            own = [n for n, x in enumerate(old) if x.start() < span.end and x.end() > span.start]
            if span.start < 0:
                moved.append(span)
            elif own and own[0] in twins and own[-1] in twins:
                opening, closing = self.tokens[twins[own[0]][0]], self.tokens[twins[own[-1]][1] - 1]
                # A span may begin or end inside a word.
                start = opening.start() + span.start - old[own[0]].start()
                end = closing.end() - (old[own[-1]].end() - span.end)
                moved.append(
                    replace(
                        span, start=min(start, opening.end() - 1), end=max(end, closing.start() + 1)
                    )
                )
            else:
                lost.append(span)
        return Place(stretches, moved, lost)

    def _twins(self, words: list[str], near: int) -> dict[int, tuple[int, int]]:
        """Give each of a passage's words the range of tokens that it is today, if it is here."""
        shifts = Counter(
            at - position
            for position, pair in enumerate(pairwise(words))
            for at in self.pairs.get(pair, ())
        )
        if not shifts:
            return {}
        best = max(shifts, key=lambda n: (shifts[n], -abs(self.tokens[max(0, n)].start() - near)))
        first = max(0, best - len(words) // 2)
        window = self.words[first : best + len(words) + len(words) // 2 + 1]
        changes = SequenceMatcher(None, words, window, autojunk=False).get_opcodes()
        if sum(b - a for kind, a, b, _, _ in changes if kind == "equal") < _LEAST_SHARE * len(
            words
        ):
            return {}
        twins: dict[int, tuple[int, int]] = {}
        for number, (kind, a, b, c, d) in enumerate(changes):
            # At the passage's edges, the change takes in the rest of the window.
            if kind == "replace" and number == 0:
                c = max(c, d - (b - a))
            elif kind == "replace" and number == len(changes) - 1:
                d = min(d, c + (b - a))
            is_correction = kind == "replace" and _look_alike(words[a:b], window[c:d])
            if kind == "equal" or (is_correction and b - a == d - c):
                twins |= {a + n: (first + c + n, first + c + n + 1) for n in range(b - a)}
            elif is_correction:
                twins |= dict.fromkeys(range(a, b), (first + c, first + d))
        return twins


def _look_alike(old: Sequence[str], new: Sequence[str]) -> bool:
    is_short = max(len(old), len(new)) <= _LONGEST_CORRECTION
    return is_short and SequenceMatcher(None, "".join(old), "".join(new)).ratio() >= 0.5
