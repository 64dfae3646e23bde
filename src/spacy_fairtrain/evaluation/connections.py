"""What a connection is, for the network and for measuring its error alike.

It is a pair of different persons named in the same place, and counts once for each such place.
"""

from collections.abc import Iterable
from itertools import combinations
from typing import Literal, NamedTuple

from spacy.tokens import Doc

from ..schema import NIL
from ..text.cutting import CUTS

Within = Literal["passage", "document"]


class Place(NamedTuple):
    """A document, or a passage of one."""

    document: str
    offset: int


def place_of(doc: Doc, start_char: int, within: Within) -> Place:
    """Return the place of a character. A Doc is one passage, or more if it has cuts."""
    data = doc.user_data
    if within == "document":
        return Place(data["id"], 0)
    cut = max((cut for cut in data.get(CUTS, ()) if cut <= start_char), default=0)
    return Place(data["id"], data.get("offset", 0) + cut)


def connections(persons: Iterable[str]) -> list[tuple[str, str]]:
    """List the connections of one place, from the ids of those who are named there."""
    return list(combinations(sorted(set(persons) - {"", NIL}), 2))
