"""The names that people left without a link on purpose, for which the linker must not guess.

They are the hard ones, and have no gold link, so that no score says how good a guess would be.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from ..corpus.decisions import CANNOT_TELL
from ..corpus.records import Annotation
from .gold import SOURCE, GoldPassage

Place = tuple[str, int, int]
"""A document's key, and the offsets of a name in it."""
_MOST_BY_CHANCE = 9
"""A text with more unlinked names than these, and few links, has not been linked yet."""


def leave_unlinked(passages: Sequence[GoldPassage], undecided: Iterable[Place]) -> None:
    """Mark the names that editors passed over, and those of which someone could not tell."""
    places = {*undecided, *_passed_over([x for x in passages if x.annotators == [SOURCE]])}
    for passage in passages:
        for name in passage.annotations:
            if not name.link and _place(passage, name) in places:
                name.link = CANNOT_TELL


def _passed_over(passages: Sequence[GoldPassage]) -> Iterator[Place]:
    names = [(passage, name) for passage in passages for name in passage.annotations]
    in_source = Counter((name.label, bool(name.link)) for _, name in names)
    in_text = Counter((passage.document, name.label, bool(name.link)) for passage, name in names)
    for passage, name in names:
        linked, unlinked = (in_text[passage.document, name.label, x] for x in (True, False))
        is_usual = in_source[name.label, True] >= in_source[name.label, False]
        if not name.link and (linked >= unlinked or (is_usual and unlinked <= _MOST_BY_CHANCE)):
            yield _place(passage, name)


def _place(passage: GoldPassage, name: Annotation) -> Place:
    return passage.document_key, passage.offset + name.start, passage.offset + name.end
