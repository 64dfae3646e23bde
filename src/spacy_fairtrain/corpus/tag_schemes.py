"""Entity tags in any usual scheme: IOB1, IOB2, IOE, BIOES, BILOU, BMES and BMEWO.

A tag's letter says where in its entity a word stands. The schemes differ only in which letters
they use, and no letter has two meanings, so one reading serves for all.
"""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

_CONTINUING, _OPEN = "IMEL", "BIM"
_LETTER = "(?P<letter>[BIMELSUW])"
_PREFIXED = re.compile(rf"{_LETTER}[-_](?P<label>.+)")
_SUFFIXED = re.compile(rf"(?P<label>.+)[-_]{_LETTER}")
_UNLABELLED = re.compile(_LETTER)
_NO_ENTITY = re.compile(r"[Oo0_]|PAD|\[\w+\]|</?\w+>")
UNLABELLED_ENTITY = "ENTITY"
"""The label of the entities that a bare B and I mark."""

ENTITY_TAG = re.compile(r"O|[BIMELSUW][-_].+|.+[-_][BIMELSUW]")


class Tag(NamedTuple):
    label: str
    continues: bool
    """Whether the word joins an open entity of this label."""
    is_open: bool
    """Whether the next word may join this one's entity."""


def read_tag(tag: str) -> Tag | None:
    """Read a tag such as B-PER or PER-B. Anything else, O too, gives None."""
    match = _PREFIXED.fullmatch(tag) or _SUFFIXED.fullmatch(tag)
    return _tag(match) if match else None


def read_tag_set(tags: Iterable[str]) -> Callable[[str], Tag | None]:
    """Return the reading of a whole set of tags, which may also be bare labels.

    Only the set can tell whether E_MAIL is a label, or the end of a MAIL.
    """
    named = [tag for tag in tags if not _NO_ENTITY.fullmatch(tag)]
    forms = [re.compile(form.pattern, re.I) for form in (_PREFIXED, _SUFFIXED, _UNLABELLED)]
    readings = [[match for tag in named if (match := form.fullmatch(tag))] for form in forms]
    best = max(readings, key=len)
    known = {tag: Tag(tag, continues=True, is_open=True) for tag in named}
    if len(best) > len(named) / 2:
        known |= {match.string: _tag(match) for match in best}
    return known.get


def entities_of(tags: Iterable[Tag | None]) -> list[tuple[str, int, int]]:
    """Return each entity's label, and the positions of its first word and after its last."""
    entities: list[tuple[str, int, int]] = []
    before = None
    for position, tag in enumerate(tags):
        if tag:
            joins = tag.continues and before and before.is_open and before.label == tag.label
            entities.append((tag.label, entities.pop()[1] if joins else position, position + 1))
        before = tag
    return entities


def _tag(match: re.Match[str]) -> Tag:
    letter, label = match["letter"].upper(), match.groupdict().get("label", UNLABELLED_ENTITY)
    return Tag(label, continues=letter in _CONTINUING, is_open=letter in _OPEN)
