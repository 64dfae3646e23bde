"""The answers to one passage, and which of them count."""

import re
import unicodedata
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from ..corpus.decisions import CANNOT_TELL
from ..fields.values import spelling_key
from ..tasks.annotations import Annotation
from .entries import Answer, Mark, Passage, Round
from .links import Key, inherited, settled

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
    _reviewed: list[Mark] = field(default_factory=list)
    """What a review showed, if any of it was linked."""
    _links: dict[str, dict[Key, str]] = field(default_factory=dict)
    """For each answer, its links and those that it took over."""

    def add(self, answer: Answer, offer: Offer) -> None:
        self.history.append(answer)
        self.history.sort(key=lambda each: (each.time, each.id))
        self.offer = max(self.offer, offer, key=_precedence)
        latest = _latest(self.history)
        overruled = {name for each in latest for name in each.overrules}
        self.standing = [each for each in latest if each.id not in overruled]
        self.given = [each for each in self.standing if not each.skipped]
        if any(mark.link for mark in offer.passage.present):
            self._reviewed = offer.passage.present
        if self._links or self._reviewed or any(mark.link for mark in answer.annotations):
            self._links = inherited(self.history, self._reviewed, person_key)

    def marks_of(self, answer: Answer) -> list[Mark]:
        """Return a person's marks with their own links, or else with those that others gave."""
        if not self._links:
            return answer.annotations
        links = self.links | self._links[answer.id]
        return [mark.with_link(links.get(mark.key, "")) for mark in answer.annotations]

    @property
    def links(self) -> dict[Key, str]:
        """The link that counts for each span."""
        return settled([self._links.get(each.id, {}) for each in self.given])

    def annotations_of(self, answer: Answer, today: Callable[[str], str]) -> list[Annotation]:
        """Return a person's marks with the links that count, each as `today` gives it."""
        links = self.links
        marks = (mark.with_link(today(links.get(mark.key, ""))) for mark in answer.annotations)
        return [mark.as_annotation() for mark in marks]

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
        """Whether people differ on a link, or on a label that was on offer to them all."""
        if len(given := self.given) < 2:
            return False
        common = set.intersection(*(set(answer.labels) for answer in given))
        versions = {
            frozenset(mark.key for mark in answer.annotations if mark.label in common)
            for answer in given
        }
        said = {
            (key, link)
            for answer in given
            for key, link in self._links.get(answer.id, {}).items()
            if link != CANNOT_TELL
        }
        return len(versions) > 1 or len(said) > len(dict(said))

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
