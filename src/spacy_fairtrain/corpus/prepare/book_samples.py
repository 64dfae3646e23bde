"""Replacing each book by a sample of its passages while the corpus is read.

The copies and excerpts of books must be found before only the samples are left.
"""

from collections.abc import Sequence
from typing import Any

from ...copies.near_duplicates import CopyFinder
from ...text import books
from ...text.cutting import count_words
from ..ledger import NOTED, Ledger
from ..records import Record
from ..shared_texts import text_key


def sample_book(record: Record) -> None:
    """Keep only as many passages as any corpus uses, so that no book stays in memory."""
    text = record.text
    if "book" in record.user_data or not books.is_book(text):
        return
    facts = {"key": text_key([text]), "words": count_words(text)}
    record.user_data["book"] = facts
    _keep(record, books.passages_of(text, None))


def _keep(record: Record, passages: Sequence[tuple[int, str]]) -> None:
    record.text = "".join(text for _, text in passages)
    record.user_data["book"] |= {
        "starts": [start for start, _ in passages],
        "lengths": [len(text) for _, text in passages],
    }
    record.tokens, record.sentence_starts = None, []


def thin_books(records: Sequence[Record], ledger: Ledger) -> dict[str, Any] | None:
    """Thin the samples to what a corpus of this size can afford, and describe them."""
    for record in records:
        sample_book(record)  # the pool's texts come whole
    long = [record for record in records if "book" in record.user_data]
    count = books.passages_each(len(long))
    for record in long:
        book = record.user_data["book"]
        passages = books.passages_of(record.text, book)
        _keep(record, [passages[number] for number in books.spread(len(passages), count)])
        book["most_passages"] = count
        reason = (
            f"it is long, and is read as up to {count} passages of about {books.PASSAGE_WORDS} "
            "words, spread evenly over it"
        )
        item = f"{count_words(record.text):,} of {book['words']:,} words"
        ledger.note(record, "document", NOTED, item, reason)
    if not long:
        return None
    return {
        "books": len(long),
        "most_passages": count,
        "words": sum(record.user_data["book"]["words"] for record in long),
        "sampled_words": sum(count_words(record.text) for record in long),
    }


class BookSampler:
    """Samples each book as it is read, and keeps its whole text aside for the comparison."""

    def __init__(self, finder: CopyFinder) -> None:
        self.finder = finder
        self.keys: list[str] = []

    def sample(self, record: Record) -> None:
        whole, was_sampled = record.text, "book" in record.user_data
        sample_book(record)
        if "book" in record.user_data and not was_sampled:
            self.finder.add(whole)
            self.keys.append(_key(record))

    def mark_families(self, records: Sequence[Record]) -> None:
        """Give each book and its near-copies the same `user_data["family"]`."""
        if not self.keys:
            return
        short = [record for record in records if "book" not in record.user_data]
        for record in short:
            self.finder.add(record.text)
        keys, copies = [*self.keys, *map(_key, short)], self.finder.copies()
        # Samples would not show the overlaps of a chain later, so all its texts stay together.
        families = [each for each in (*copies.families, copies.chained) if each]
        names = {
            keys[n]: keys[each[0]] for each in families if each[0] < len(self.keys) for n in each
        }
        for record in records:
            if name := names.get(_key(record)):
                record.user_data["family"] = name


def _key(record: Record) -> str:
    book = record.user_data.get("book")
    return str(book["key"]) if book else text_key([record.text])
