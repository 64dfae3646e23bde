"""The known links, and how much those of like mentions speak for each candidate."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .names import Name
from .occasions import Occasion
from .weights import Array

Numbers = NDArray[np.int64]
_MOST_OF_ONE_NAME = 1000
_NEAR_YEARS = 0.1


class Sighting(NamedTuple):
    """What is compared of two mentions of one name."""

    name: Name
    spelling: str
    before: str
    after: str


class LinkedDocument(NamedTuple):
    occasion: Occasion
    names: list[str]
    """The keys of all its names, linked or not."""
    links: list[tuple[Sighting, int]]
    """Each with its entry's number."""


class KnownLinks:
    def __init__(self, documents: Sequence[LinkedDocument]) -> None:
        self.documents = documents
        links = [link for document in documents for link in document.links]
        self._codes: dict[str, int] = {}
        self.entries = np.array([entry for _, entry in links], dtype=np.int64)
        self.sources = np.repeat(np.arange(len(documents)), [len(x.links) for x in documents])
        self.traits = np.array(
            [
                [self._codes.setdefault(x, len(self._codes)) for x in _traits(own, each.occasion)]
                for each in documents
                for own, _ in each.links
            ],
            dtype=np.int64,
        ).reshape(-1, 5)
        self.years = np.array([each.occasion.year for each in documents], dtype=float)
        by_name, by_word = defaultdict[str, list[int]](list), defaultdict[str, list[int]](list)
        for number, (sighting, _) in enumerate(links):
            by_name[sighting.name.key].append(number)
            for word in _telling_words(sighting.name):
                by_word[word].append(number)
        self._by_name = {key: _thinned(numbers) for key, numbers in by_name.items()}
        self._by_word = {word: _thinned(numbers) for word, numbers in by_word.items()}
        self.linked, self.places = np.unique(self.entries, return_inverse=True)
        holders = defaultdict[str, list[int]](list)
        for number, document in enumerate(documents):
            for key in document.names:
                holders[key].append(number)
        self._holders = {key: np.array(numbers) for key, numbers in holders.items()}
        self._lengths = np.array([self._length(each.names) for each in documents])

    def code(self, value: str) -> int:
        return self._codes.get(value, -1) if value else -1

    def of_name(self, name: Name) -> Numbers:
        return self._by_name.get(name.key, self.entries[:0])

    def of_words(self, name: Name) -> Numbers:
        """Find the links of the name's last word that has any."""
        words = reversed(_telling_words(name))
        return next((self._by_word[x] for x in words if x in self._by_word), self.entries[:0])

    def _rarity(self, key: str) -> float:
        return float(np.log((len(self.documents) + 2) / (len(self._holders.get(key, ())) + 1)))

    def _length(self, names: Iterable[str]) -> float:
        return float(np.sqrt(sum(self._rarity(key) ** 2 for key in names))) or 1.0

    def cosines(self, names: Sequence[str]) -> Array:
        """Tell how far each document has the same names."""
        products = np.zeros(len(self.documents))
        for key in names:
            if key in self._holders:
                products[self._holders[key]] += self._rarity(key) ** 2
        cosines: Array = products / self._lengths / self._length(names)
        return cosines


class Precedents:
    """The known links as one document sees them. In training, it does not see its own."""

    def __init__(
        self, known: KnownLinks, occasion: Occasion, names: Sequence[str], own: int | None
    ) -> None:
        self._known, self._occasion = known, occasion
        self._counts = (known.sources != own).astype(float)
        distances = np.abs(known.years - (np.nan if occasion.year is None else occasion.year))
        nearness = np.nan_to_num(_NEAR_YEARS / (_NEAR_YEARS + distances))
        self._closeness = np.column_stack([nearness, known.cosines(names) ** 2])[known.sources]
        self._closeness *= self._counts[:, None]
        correspondents = [known.code(occasion.sender), known.code(occasion.addressee)]
        alike = (known.traits[:, 1:3] == correspondents) * self._counts[:, None]
        columns = (self._counts, *alike.T, *self._closeness.T)
        size = len(known.linked) + 1  # the last row is for entries without a link
        self._totals = np.log1p(np.array([np.bincount(known.places, x, size) for x in columns]).T)

    def features(self, sighting: Sighting, candidates: Numbers) -> Array:
        """Return the columns of `weights.OF_KNOWN_LINKS`."""
        known = self._known
        features = np.zeros((len(candidates), 15))
        if not len(known.entries):
            return features
        if len(links := known.of_name(sighting.name)):
            counts = self._counts[links, None]
            alike = known.traits[links] == [
                known.code(x) for x in _traits(sighting, self._occasion)
            ]
            votes = np.hstack([counts, alike * counts, self._closeness[links]])
            sums = (candidates[:, None] == known.entries[links]) @ votes
            features[:, :8] = sums / (votes.sum(axis=0) + _DOUBT)
            features[:, 8] = sums[:, 0] > 0
        if len(links := known.of_words(sighting.name)):
            sums = (candidates[:, None] == known.entries[links]) @ self._counts[links]
            features[:, 9] = sums / (self._counts[links].sum() + 1)
        places = np.searchsorted(known.linked, candidates).clip(max=len(known.linked) - 1)
        features[:, 10:] = self._totals[np.where(known.linked[places] == candidates, places, -1)]
        return features


_DOUBT = np.array([0.5, 0.5, 0.5, 0.5, 1, 1, 0.02, 0.01])
"""Added to the votes, so that a share of few counts for less."""


def _traits(sighting: Sighting, occasion: Occasion) -> tuple[str, ...]:
    return sighting.spelling, occasion.sender, occasion.addressee, sighting.before, sighting.after


def _telling_words(name: Name) -> list[str]:
    return [word for word in dict.fromkeys(name.words or name.titles) if len(word) > 1]


def _thinned(numbers: list[int]) -> Numbers:
    return np.array(numbers[:: len(numbers) // _MOST_OF_ONE_NAME + 1], dtype=np.int64)
