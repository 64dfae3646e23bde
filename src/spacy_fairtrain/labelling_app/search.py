"""A plain search of a register, which knows nothing of any model or answer."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from heapq import nsmallest

from ..linking.names import SMALL_WORDS, parse, words_of
from ..linking.register import Entry, Kind


class Index:
    def __init__(self, entries: Iterable[Entry]) -> None:
        self.entries = {entry.id: entry for entry in entries}
        self.kinds = {entry.kind for entry in self.entries.values()}
        holders = defaultdict[str, list[str]](list)
        for entry in self.entries.values():
            for word in set(words_of(" ".join([entry.name, *entry.variants, *entry.titles]))):
                holders[word].append(entry.id)
        self._holders, self._words = dict(holders), sorted(holders)

    def _beginning_with(self, letters: str) -> set[str]:
        first, end = (bisect_left(self._words, x) for x in (letters, letters + "\U0010ffff"))
        return {name for word in self._words[first:end] for name in self._holders[word]}

    def typed(self, query: str) -> Counter[str]:
        """Find the entries with a word for each beginning, and count the words typed in full."""
        words = words_of(query)
        found = set.intersection(*map(self._beginning_with, words)) if words else set()
        counts = Counter(dict.fromkeys(found, 0))
        counts.update(x for word in words for x in self._holders.get(word, ()) if x in found)
        if query.strip() in self.entries:
            counts[query.strip()] = len(words) + 1
        return counts

    def sharing_words(self, name: str, kind: Kind) -> Counter[str]:
        """Count the words that entries share with a name. A title alone makes no match."""
        parsed = parse(name, kind == "person")
        telling = [word for word in parsed.words if len(word) > 1] or parsed.titles
        found = {x for word in telling for x in self._holders.get(word, ())}
        words = {*words_of(name), *parsed.titles} - SMALL_WORDS
        sharing = (x for word in words for x in self._holders.get(word, ()))
        return Counter(x for x in sharing if x in found and self.entries[x].kind == kind)


def search(
    indexes: Sequence[Index], name: str, kind: Kind, query: str, limit: int
) -> tuple[list[Entry], int]:
    """Return the first entries for a query, or else for a name, and how many there are in all.

    Those with more of the words come first, and the alphabet decides the rest.
    """
    found = [
        (index.entries[each], count)
        for index in indexes
        for each, count in (
            index.typed(query) if query.strip() else index.sharing_words(name, kind)
        ).items()
    ]
    first = nsmallest(
        limit, found, key=lambda x: (x[0].kind != kind, -x[1], x[0].name.casefold(), x[0].id)
    )
    return [entry for entry, _ in first], len(found)
