"""The answers to one passage, and which of them count."""

import re
import unicodedata
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from ..fields.values import spelling_key
from .entries import Answer, Passage, Round

_ACCENTS = frozenset(map(chr, range(0x300, 0x370)))


class Offer(NamedTuple):
    round: Round
    passage: Passage


@cache
def person_key(name: str) -> str:
    """Return one key for "Anna Müller" and "anna_muller"."""
    letters = (each for each in unicodedata.normalize("NFKD", name) if each not in _ACCENTS)
    return re.sub(r"[\s!-/:-@\[-`{-~]+", "-", spelling_key("".join(letters))).strip("-")


def same_person(first: str, second: str) -> bool:
    return person_key(first) == person_key(second)


@dataclass
class Answers:
    """All answers to one text, which a round and a later review may both have offered."""

    offer: Offer
    """The one that decides the text's role."""
    history: list[Answer] = field(default_factory=list)
    """In the order of time."""
    standing: list[Answer] = field(default_factory=list)
    """Each person's latest answer, unless another has overruled it. The first person first."""
    given: list[Answer] = field(default_factory=list)
    """Those of them that are no skips."""

    def add(self, answer: Answer, offer: Offer) -> None:
        self.history.append(answer)
        self.history.sort(key=lambda each: (each.time, each.id))
        self.offer = max(self.offer, offer, key=_precedence)
        latest = _latest(self.history)
        overruled = {name for each in latest for name in each.overrules}
        self.standing = [each for each in latest if each.id not in overruled]
        self.given = [each for each in self.standing if not each.skipped]

    def last_by(self, person: str, *, from_a_file: bool = False) -> Answer | None:
        own = (each for each in reversed(self.history) if same_person(each.by, person))
        return next((each for each in own if each.file or not from_a_file), None)

    @property
    def independent(self) -> list[Answer]:
        """What each person said before seeing another's answer. Agreement is measured on these."""
        own = _latest([answer for answer in self.history if not answer.overrules])
        return [answer for answer in own if not answer.skipped]

    @property
    def is_disputed(self) -> bool:
        """Whether people differ on a label that was on offer to them all."""
        if len(given := self.given) < 2:
            return False
        common = set.intersection(*(set(answer.labels) for answer in given))
        versions = {
            frozenset(mark.key for mark in answer.annotations if mark.label in common)
            for answer in given
        }
        return len(versions) > 1

    def new_labels(self, labels: Collection[str], today: Callable[[str], str | None]) -> list[str]:
        """List those of today's labels that nobody was offered here."""
        offered = {label for answer in self.given for label in answer.labels}
        if offered.issuperset(labels):
            return []
        keys = {spelling_key(today(label) or "") for label in offered}
        return [label for label in labels if spelling_key(label) not in keys]


def _precedence(offer: Offer) -> tuple[object, ...]:
    """Prefer the draw to a review, and of two colleagues' draws the one for testing."""
    role = offer.passage.role
    return role != "review", role == "test", offer.round.time, offer.passage.id


def _latest(history: list[Answer]) -> list[Answer]:
    if len(history) < 2:
        return history
    return list({person_key(answer.by): answer for answer in history}.values())
