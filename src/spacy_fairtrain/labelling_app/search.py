"""A plain search of a register, which knows nothing of any model or answer."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from heapq import nsmallest

from ..linking.names import TITLES, parse, words_of
from ..linking.register import Entry, Kind


class Index:
    def __init__(self, entries: Iterable[Entry]) -> None:
        self.entries = {entry.id: entry for entry in entries}
        self.kinds = {entry.kind for entry in self.entries.values()}
        holders = defaultdict[str, list[str]](list)
        self._ids: dict[str, list[str]] = {}
        for entry in self.entries.values():
            for id in {entry.id.casefold(), entry.given_id.casefold()} - {""}:
                self._ids.setdefault(id, []).append(entry.id)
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
        id = query.strip().removeprefix("#")
        for each in self._ids.get(id.casefold(), ()):
            counts[each] = len(words) + 1 + (each == id)
        return counts

    def sharing_words(self, name: str, kind: Kind) -> Counter[str]:
        """Count the words that entries share with a name: 2 each, and 1 for a title or initial.

        Titles and initials make a match only for a name that has nothing else.
        """
        parsed = parse(name, kind == "person")
        words = [set(self._holders.get(word, ())) for word in {*parsed.words} if len(word) > 1]
        initials = [self._beginning_with(word) for word in {*parsed.words} if len(word) == 1]
        titles = {*words_of(name), *parsed.titles} & TITLES.keys() - {*parsed.words}
        titled = [{x for title in titles for x in self._holders.get(title, ())}]
        found = set().union(*(words or ([set.intersection(*initials)] if initials else titled)))
        found = {x for x in found if self.entries[x].kind == kind}
        return Counter(x for each in (*words, *words, *initials, *titled) for x in each & found)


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
