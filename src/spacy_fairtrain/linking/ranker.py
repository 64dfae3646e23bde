"""Ranking the entries of one kind for each name of a document."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from ..schema import NIL
from .index import NameIndex
from .known import KnownLinks, LinkedDocument, Numbers, Precedents, Sighting
from .likeness import Profile, likeness
from .mentions import Document, Link
from .names import Name, parse
from .occasions import Occasion, names_in_context, neighbouring_words, occasion_of
from .register import Entry, Kind
from .weights import (
    COLUMNS,
    OF_KNOWN_LINKS,
    OF_NAMES,
    START,
    Array,
    Choice,
    as_array,
    fitted,
    softmax,
)

_MOST_NAMESAKES = 50
_MOST_LINKS_FOR_WEIGHTS = 8000
_SURE = 0.5
_MOST_PROBABLE = 0.9999
"""A score of 1 is left to people."""
_MADE_UP_NILS = 0.25
_OF_KNOWN = slice(len(COLUMNS) - len(OF_KNOWN_LINKS), None)
_OF_NAMES = slice(len(OF_NAMES))
_MISFITS = np.array([COLUMNS[feature] for feature, weight in OF_NAMES.items() if weight < 0])
_NIL, _UNFOUND = -2, -1
"""The last two rows of every list of candidates."""


@dataclass(frozen=True, slots=True)
class _Candidates:
    numbers: Numbers
    features: Array
    is_by_name: Any
    """False for those that only a known link has brought in."""
    births: Array
    deaths: Array
    surnames: Any


@dataclass(slots=True)
class _Case:
    """A mention with its candidates."""

    sighting: Sighting
    link: int | None
    numbers: Numbers
    features: Array
    surnames: Any


class Ranker:
    """The documents that it is given hold mentions of its kind alone."""

    def __init__(self, entries: Sequence[Entry], kind: Kind) -> None:
        self._entries, self._are_persons = sorted(entries, key=lambda x: x.id), kind == "person"
        self._ids = [*(entry.id for entry in self._entries), NIL]
        self._numbers = {name: number for number, name in enumerate(self._ids)}
        self._index = NameIndex(self._entries)
        self._profile = lru_cache(50_000)(lambda number: Profile.of(self._entries[number]))
        self._search = lru_cache(2000)(self._index.search)
        self._shortlist = lru_cache(20_000)(self._find_shortlist)
        self._likeness = lru_cache(100_000)(self._likeness_of)
        self._weights = as_array(START)
        self._remember({}, [])

    def _remember(self, named: dict[int, dict[str, float]], known: list[LinkedDocument]) -> None:
        """`named` says in how many documents each entry is thought to stand, by its names there."""
        self._named, self._known = named, KnownLinks(known)
        self._familiar = {*named, *self._known.linked.tolist()}
        self._by_initial = defaultdict[str, list[int]](list)
        for number in sorted(named, key=lambda x: (-sum(named[x].values()), x)):
            profile = self._profile(number)
            for initial in {word[:1] for word in (profile.surname, *profile.forenames[:1])}:
                self._by_initial[initial].append(number)
        self._candidates = lru_cache(5000)(self._find_candidates)
        self._correspondent = lru_cache(5000)(self._find_correspondent)

    def fit(self, documents: Sequence[Document]) -> None:
        self._weights = as_array(START)
        self._remember({}, [])
        for _ in range(2):  # what is sure in the first round settles more names in the second
            self._remember(self._frequencies(documents), [])
        linked = [x for x in documents if any(each.link in self._numbers for each in x.mentions)]
        self._remember(self._named, [self._as_linked(document) for document in linked])
        if linked:
            self._weights = fitted(list(self._choices(linked)))

    def rank(self, document: Document, limit: int) -> list[list[Link]]:
        if not self._entries:
            return [[Link(NIL, _MOST_PROBABLE)] for _ in document.mentions]
        ranked = []
        for case in self._cases(document):
            chances = softmax(case.features @ self._weights)[:_UNFOUND]
            best = np.argsort(-chances, kind="stable")[:limit]
            chances = chances.round(4).clip(max=_MOST_PROBABLE)
            ranked.append([Link(self._ids[case.numbers[x]], float(chances[x])) for x in best])
        return ranked

    def _frequencies(self, documents: Sequence[Document]) -> dict[int, dict[str, float]]:
        """Count the entries by their names' likeness alone, so that no link tells on itself."""
        counts = Counter[tuple[Name, float | None]]()
        for document in documents:
            year = occasion_of(document.meta).year
            names = names_in_context(document.mentions, are_persons=self._are_persons)
            counts.update((name, year and year // 1) for name in dict.fromkeys(names))
        named = defaultdict[int, dict[str, float]](dict)
        for (name, year), count in counts.items():
            candidates = self._candidates(name, ())
            chances = softmax(_dated(candidates, name, year) @ self._weights)
            if chances[best := int(chances.argmax())] > _SURE and best < len(chances) + _NIL:
                own = named[int(candidates.numbers[best])]
                own[name.key] = round(own.get(name.key, 0) + count * float(chances[best]), 3)
        return dict(named)

    def _sightings(self, document: Document) -> list[Sighting]:
        names = names_in_context(document.mentions, are_persons=self._are_persons)
        return [
            Sighting(name, " ".join(mention.text.split()), *neighbouring_words(mention))
            for name, mention in zip(names, document.mentions, strict=True)
        ]

    def _as_linked(self, document: Document) -> LinkedDocument:
        sightings = self._sightings(document)
        links = [
            (sighting, self._numbers[mention.link])
            for sighting, mention in zip(sightings, document.mentions, strict=True)
            if mention.link in self._numbers
        ]
        return LinkedDocument(occasion_of(document.meta), _keys(sightings), links)

    def _choices(self, linked: Sequence[Document]) -> Iterator[Choice]:
        """Pose each known link as a question, as if its document had none."""
        nil, made_up, has_nils = self._numbers[NIL], [], False
        every = len(self._known.entries) // _MOST_LINKS_FOR_WEIGHTS + 1
        for number in range(0, len(linked), every):
            document = linked[number]
            cases = self._cases(document.without_links(), number)
            for mention, case in zip(document.mentions, cases, strict=True):
                if (link := self._numbers.get(mention.link)) is None:
                    continue
                # Such a NIL may be a slip, or older than the entry. It counts for its own words,
                # and must not teach that a good fit is a bad sign.
                if link == nil and _has_a_good_fit(case):
                    continue
                has_nils |= link == nil
                right = int(next(iter(np.flatnonzero(case.numbers == link)), _UNFOUND))
                yield Choice(case.features, right, 1.0)
                # Where people link only what they find, the weights would learn that every name
                # is in the register. So a rare entry is also posed as if it were missing.
                if not has_nils and not (right >= 0 and case.features[right, COLUMNS["links"]]):
                    made_up.append(Choice(case.features[case.numbers != link], _NIL, _MADE_UP_NILS))
        if not has_nils:
            yield from made_up

    def _cases(self, document: Document, own: int | None = None) -> list[_Case]:
        """`own` is the document's number among the known ones, whose links are then hidden."""
        occasion, sightings = occasion_of(document.meta), self._sightings(document)
        precedents = Precedents(self._known, occasion, _keys(sightings), own)
        links = [self._numbers.get(mention.link) for mention in document.mentions]
        linked = defaultdict[str, Counter[int]](Counter)
        for sighting, link in zip(sightings, links, strict=True):
            if link is not None:
                linked[sighting.name.key][link] += 1
        # Among many namesakes, those that the document names in full must not be cut off.
        present = {x for each in linked.values() for x in each} | {
            self._shortlist(name)[0]
            for name in {each.name for each in sightings}
            if len(name.words) > 1 and self._shortlist(name)
        }
        cases = []
        for sighting, link in zip(sightings, links, strict=True):
            name = sighting.name
            here = linked.get(name.key, Counter()) - Counter([] if link is None else [link])
            more = (present & self._search(name).keys()).difference(self._shortlist(name))
            candidates = self._candidates(name, tuple(sorted(more | here.keys())))
            numbers, features = candidates.numbers, _dated(candidates, name, occasion.year)
            features[:, _OF_KNOWN] = precedents.features(sighting, numbers)
            features[_NIL, COLUMNS["links"] :] = 0
            for number, count in here.items():
                features[numbers == number, COLUMNS["linked_here"]] = count / here.total()
            # Once a person has said that these words name an entry, it is no matter how unlike.
            is_told = features[:, COLUMNS["linked_before"]] + features[:, COLUMNS["linked_here"]]
            features[np.ix_(np.flatnonzero(is_told), _MISFITS)] = 0
            self._add_correspondents(features, candidates, occasion)
            kept = candidates.is_by_name | (features[:, COLUMNS["linked_before"]] > 0)
            kept |= features[:, COLUMNS["share_of_a_word"]] > 0
            cases.append(
                _Case(sighting, link, numbers[kept], features[kept], candidates.surnames[kept])
            )
        _add_other_mentions(cases)
        return cases

    def _add_correspondents(self, features: Array, found: _Candidates, occasion: Occasion) -> None:
        if not self._are_persons:
            return
        for feature, text in (("is_sender", occasion.sender), ("is_addressee", occasion.addressee)):
            if text and (number := self._correspondent(text)) is not None:
                features[:, COLUMNS[feature]] = found.numbers == number
                if surname := self._profile(number).surname:
                    features[found.surnames == surname, COLUMNS["kin_of_correspondent"]] = 1

    def _find_correspondent(self, text: str) -> int | None:
        if (
            not text.startswith(NIL)
            and (identifier := text.removeprefix("#").split(";")[0]) in self._numbers
        ):
            return self._numbers[identifier]
        candidates = self._candidates(parse(text), ())
        chances = softmax(candidates.features @ as_array(START))[:_NIL]
        is_sure = chances.max(initial=0) > _SURE
        return int(candidates.numbers[chances.argmax()]) if is_sure else None

    def _find_shortlist(self, name: Name) -> list[int]:
        return self._index.best(self._search(name), _MOST_NAMESAKES)

    def _likeness_of(self, name: Name, number: int) -> dict[str, float]:
        return likeness(name, self._profile(number), self._index.similar)

    def _find_candidates(self, name: Name, more: tuple[int, ...]) -> _Candidates:
        known, nil = self._known, self._numbers[NIL]
        by_name = {*self._shortlist(name), *(self._familiar & self._search(name).keys()), *more}
        if name.words and all(len(word) <= 2 for word in name.words):
            by_name.update(self._by_initial[name.words[-1][0]][:_MOST_NAMESAKES])
        precedents = known.entries[np.concatenate([known.of_name(name), known.of_words(name)])]
        numbers = sorted(by_name.union(precedents.tolist()) - {nil})
        features = np.zeros((len(numbers) + 2, len(COLUMNS)))
        for row, number in zip(features, numbers, strict=False):
            for feature, value in self._likeness(name, number).items():
                row[COLUMNS[feature]] = value
            if named := self._named.get(number):
                elsewhere = sum(named.values()) - named.get(name.key, 0)
                row[COLUMNS["frequency"]] = np.log1p(max(0, elsewhere))
        features[_NIL, COLUMNS["nil"]] = features[_UNFOUND, COLUMNS["unfound"]] = 1
        features[_UNFOUND, COLUMNS["unfound_no_name"]] = not name.words
        entries = [self._entries[number] for number in numbers]
        return _Candidates(
            numbers=np.array([*numbers, nil, nil + 1]),
            features=features,
            is_by_name=np.array([*(number in by_name for number in numbers), True, True]),
            births=np.array([*(entry.birth for entry in entries), None, None], dtype=float),
            deaths=np.array([*(entry.death for entry in entries), None, None], dtype=float),
            surnames=np.array([*(self._profile(x).surname for x in numbers), "", ""]),
        )

    def to_json(self) -> dict[str, Any]:
        return {
            "weights": dict(zip(COLUMNS, self._weights.tolist(), strict=True)),
            "named": {self._ids[number]: names for number, names in self._named.items()},
            "known": [
                [each.occasion, each.names, [[*x, self._ids[number]] for x, number in each.links]]
                for each in self._known.documents
            ],
        }

    def restore(self, data: dict[str, Any]) -> None:
        self._weights = as_array(data["weights"])
        known = [
            LinkedDocument(
                Occasion(*occasion),
                names,
                [
                    (Sighting(Name(tuple(words), tuple(titles), sex), *rest), self._numbers[link])
                    for (words, titles, sex), *rest, link in links
                ],
            )
            for occasion, names, links in data["known"]
        ]
        self._remember({self._numbers[x]: names for x, names in data["named"].items()}, known)


def _has_a_good_fit(case: _Case) -> bool:
    """Tell whether the words alone would link a mention to an entry."""
    chances = softmax(case.features[:, _OF_NAMES] @ as_array(START)[_OF_NAMES])
    return bool(chances[:_NIL].max(initial=0) > _SURE)


def _keys(sightings: Sequence[Sighting]) -> list[str]:
    return sorted({each.name.key for each in sightings})


def _dated(candidates: _Candidates, name: Name, year: float | None) -> Array:
    features = candidates.features.copy()
    if year is not None:
        ages = year - candidates.births
        features[:, COLUMNS["unborn"]] = ages < 0
        features[:, COLUMNS["child"]] = (ages < 16) & bool(name.titles)
        features[:, COLUMNS["dead"]] = candidates.deaths + 1 < year
    return features


def _add_other_mentions(cases: Sequence[_Case]) -> None:
    """Add what the document's other names say, each as it would be linked alone."""
    start = as_array(START)
    named = defaultdict[int, dict[str, float]](dict)
    surnames = []
    for case in cases:
        chances = softmax(case.features @ start)
        if case.link is not None:
            chances = (case.numbers == case.link).astype(float)
        key, best = case.sighting.name.key, int(chances.argmax())
        for row in np.flatnonzero(chances[:_NIL] > 0.1).tolist():
            own = named[int(case.numbers[row])]
            own[key] = max(own.get(key, 0), chances[row])
        surnames.append(case.surnames[best] if chances[best] > _SURE else "")
    for position, case in enumerate(cases):
        key = case.sighting.name.key
        for row, number in enumerate(case.numbers.tolist()):
            if number in named:
                others = (chance for other, chance in named[number].items() if other != key)
                case.features[row, COLUMNS["named_here"]] = max(others, default=0)
        for other in range(max(0, position - 1), min(position + 2, len(cases))):
            if (surname := surnames[other]) and cases[other].sighting.name.key != key:
                case.features[case.surnames == surname, COLUMNS["kin_of_neighbour"]] = 1
