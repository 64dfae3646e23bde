"""Reading a whole book as a sample of its passages, in the same way for training and annotating."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from .cutting import count_words, cut_text, passage_end

LONGEST_WHOLE = 3000
"""A text with more words than this is a book."""
PASSAGE_WORDS = 500
MOST_PASSAGES = 40
FEWEST_PASSAGES = 4
CORPUS_PASSAGES = 4000
"""About two million words. In a larger corpus of books, each gives fewer passages."""
MASK = "Name"

_CAPITALISED = re.compile(r"(?<![\w'’-])[^\W\d_a-z][^\W\d_]+")
# After a small word or a comma, or after a title such as "Mr.", no sentence begins.
_WITHIN_SENTENCE = re.compile(r"(?:\w,?|\b[A-Z][a-z]{0,2}\.)\s{1,2}$")


def is_book(text: str) -> bool:
    return len(text) > LONGEST_WHOLE and count_words(text[: 20 * LONGEST_WHOLE]) > LONGEST_WHOLE


def sample_places(text: str, count: int) -> list[tuple[int, int]]:
    """Return the start and the end of at most `count` passages, spread evenly over a text."""
    middle = text[len(text) // 3 :][: 10 * LONGEST_WHOLE]
    size = max(20, PASSAGE_WORDS * len(middle) // max(1, count_words(middle)))
    stretch = len(text) // MOST_PASSAGES
    if stretch >= 1.3 * size:  # so that the time does not grow with the book
        starts = range(0, stretch * MOST_PASSAGES, stretch)
        places = [_passage_within(text, start, start + stretch, size) for start in starts]
    else:
        places = list(cut_text(text, size))
        if len(places) > 1 and len(text) - places[-1][0] < size // 2:  # too short to judge alone
            places[-2:] = [(places[-2][0], len(text))]
        places = [places[number] for number in spread(len(places), MOST_PASSAGES)]
    return [places[number] for number in spread(len(places), count)]


def _passage_within(text: str, first: int, last: int, size: int) -> tuple[int, int]:
    """Find a passage of whole sentences in the middle of a stretch of the text."""
    start = max(first, (first + last - size) // 2 - size // 8)
    start = passage_end(text, start, size // 8)
    end = passage_end(text, start, size)
    if end > min(last, start + size + size // 4):  # no sentence ends in time
        end = passage_end(text, min(last, start + size) - size // 8, size // 24 + 1)
    return start, end


def spread(total: int, count: int) -> list[int]:
    """Pick `count` of `total` positions, each in the middle of an equal stretch."""
    count = min(count, total)
    return [(2 * number + 1) * total // (2 * count) for number in range(count)]


def passages_each(books: int) -> int:
    """Return how many passages each book gives, in a corpus of so many."""
    return max(FEWEST_PASSAGES, min(MOST_PASSAGES, CORPUS_PASSAGES // max(1, books)))


def passages_of(
    text: str, book: Mapping[str, Any] | None, count: int = MOST_PASSAGES
) -> list[tuple[int, str]]:
    """Divide a text into what a model reads, each with its start in the source.

    `book` describes a text that is a sample already, as `user_data["book"]` does.
    """
    if book and sum(book["lengths"]) == len(text):
        passages, position = [], 0
        for start, length in zip(book["starts"], book["lengths"], strict=True):
            passages.append((start, text[position : position + length]))
            position += length
        return passages
    if book or is_book(text):
        return [(start, text[start:end]) for start, end in sample_places(text, count)]
    return [(0, text)]


def with_names_masked(passages: Sequence[str]) -> list[str]:
    """Replace the names in one text's passages.

    A name has a capital within a sentence more often than it stands in small letters.
    """
    whole = "\n\n\n".join(passages)
    words = Counter(re.findall(r"\w+", whole))
    with_capital = Counter(
        match[0].lower()
        for match in _CAPITALISED.finditer(whole)
        if match[0][0].isupper()
        and _WITHIN_SENTENCE.search(whole[max(0, match.start() - 7) : match.start()])
    )
    names = {word for word, count in with_capital.items() if count > words[word]}

    def masked(match: re.Match[str]) -> str:
        return MASK if match[0][0].isupper() and match[0].lower() in names else match[0]

    return [_CAPITALISED.sub(masked, passage) for passage in passages]
