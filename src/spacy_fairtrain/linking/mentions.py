"""Names as they stand in documents, and what they are linked to."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from .register import kind_of as kind_of

CONTEXT = 60
"""How many characters are kept on either side of a name."""


@dataclass(frozen=True, slots=True)
class Mention:
    text: str
    label: str
    link: str = ""
    """An entry's id, NIL, or nothing if nobody has said."""
    before: str = ""
    after: str = ""
    start: int = -1
    end: int = -1


@dataclass(frozen=True, slots=True)
class Document:
    id: str
    mentions: tuple[Mention, ...]
    """In reading order."""
    meta: Mapping[str, str] = field(default_factory=dict)

    def without_links(self) -> "Document":
        return replace(self, mentions=tuple(replace(each, link="") for each in self.mentions))


class Link(NamedTuple):
    entity: str
    """An entry's id or NIL. It is empty for a label that names no person, place or organisation."""
    score: float


NO_LINK = Link("", 0.0)


def mention_at(text: str, start: int, end: int, label: str, link: str = "") -> Mention:
    before, after = text[max(0, start - CONTEXT) : start], text[end : end + CONTEXT]
    return Mention(text[start:end], label, link, before, after, start, end)
