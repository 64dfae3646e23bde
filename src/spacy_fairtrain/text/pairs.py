"""Two texts as one Doc, with a mark between them, so that a pair travels wherever a text does."""

import re
from typing import TYPE_CHECKING

from ..errors import InputError

if TYPE_CHECKING:
    from spacy.tokens import Doc

MARK = "|||"
_LIKE_THE_MARK = re.compile(r"\|{3,}")


def join_pair(first: str, second: str) -> str:
    """Write two texts as one. Bars in them that look like the mark get spaces between them."""
    texts = (_LIKE_THE_MARK.sub(lambda bars: " ".join(bars[0]), text) for text in (first, second))
    return f" {MARK} ".join(text.strip() for text in texts)


def split_pair(text: str) -> tuple[str, str]:
    """Return the two texts of a pair."""
    if text.count(MARK) != 1:
        raise InputError(
            f"This model reads pairs of texts, and {text[:60]!r} is no pair.",
            f"Put {MARK} once between the two texts.",
        )
    first, second = text.split(MARK)
    return first.strip(), second.strip()


def pair_docs(doc: "Doc") -> list["Doc"]:
    """Return a Doc for each text of a pair, with the tokens that it has in the pair."""
    whole = doc.text
    first, second = split_pair(whole)
    starts = whole.index(first), whole.rindex(second)
    return [_part(doc, start, text) for start, text in zip(starts, (first, second), strict=True)]


def _part(doc: "Doc", start: int, text: str) -> "Doc":
    """Make a Doc of the `text` at `start`. A token that reaches into the mark is cut short."""
    words, spaces = [], []
    for token in doc:
        begin, end = token.idx - start, token.idx + len(token) - start
        if text and end > 0 and begin < len(text):
            words.append(text[max(0, begin) : end])
            spaces.append(bool(token.whitespace_) and end < len(text))
    return type(doc)(doc.vocab, words, spaces)
