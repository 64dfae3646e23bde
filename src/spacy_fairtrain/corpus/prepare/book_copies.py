"""Finding the copies and excerpts of books, which must be done before only samples are left."""

from collections.abc import Sequence

from ...copies.near_duplicates import CopyFinder
from ..records import Record
from ..shared_texts import text_key
from .book_samples import sample_book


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
