"""Finding the entries whose names are like a mention's, without going through them all."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from heapq import nsmallest

from rapidfuzz import process
from rapidfuzz.distance import Indel

from .forenames import FORMS
from .names import Name, parse
from .register import Entry

_LEAST_SIMILARITY = 0.75
_SHORTEST_TO_MISSPELL = 4
_ENDINGS = ("s", "es", "ens", "n", "en", "e", "a", "i", "o", "ae", "am", "um", "is", "em")
"""Of the genitive, the plural and other cases."""
_INFLECTED, _OTHER_FORM, _SHORTENED = 0.95, 0.9, 0.8
_IS_A_NAME_ITSELF = 0.25
_LONGEST_ACRONYM = 4


class NameIndex:
    """Entries go by their numbers in `entries`."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        self.entries = entries
        self._by_word = defaultdict[str, list[int]](list)
        self._by_acronym = defaultdict[str, list[int]](list)
        self._sizes = []
        for number, entry in enumerate(entries):
            names = names_of(entry)
            parts = (*entry.forenames, *entry.surnames)
            words = {word for name in names for word in name.words or name.titles}
            words.update(word for part in parts for word in parse(part).words)
            words.update(quoted_words(entry))
            for word in words:
                self._by_word[word].append(number)
            self._sizes.append(len(names[0].words))
            if 1 < len(names[0].words) <= _LONGEST_ACRONYM:
                self._by_acronym[acronym(names[0].words)].append(number)
        # Damage seldom hits both ends of a word.
        self._by_end = defaultdict[str, list[str]](list)
        for word in self._by_word:
            if len(word) >= _SHORTEST_TO_MISSPELL - 1:
                for end in _ends(word):
                    self._by_end[end].append(word)
        self._similar: dict[str, dict[str, float]] = {}

    def similar(self, word: str) -> dict[str, float]:
        """Return the register's words that this may stand for, with how alike they are."""
        if word not in self._similar:
            self._similar[word] = self._find_similar(word)
        return self._similar[word]

    def _find_similar(self, word: str) -> dict[str, float]:
        found = {}
        if len(word) >= _SHORTEST_TO_MISSPELL - 1:
            start, end = (self._by_end.get(end, []) for end in _ends(word))
            found = {other: _SHORTENED for other in start if other.startswith(word)}
            if len(word) >= _SHORTEST_TO_MISSPELL:
                stem, last = word[:-1], word[-1]  # as in Alexr.
                found |= {x: _SHORTENED for x in start if x.startswith(stem) and x.endswith(last)}
                for other, likeness, _ in process.extract(
                    word,
                    start + end,
                    scorer=Indel.normalized_similarity,
                    score_cutoff=_LEAST_SIMILARITY,
                    limit=None,
                ):
                    found[other] = min(likeness, _OTHER_FORM)
            if word in self._by_word:  # then it is probably spelt right
                found = {other: likeness - _IS_A_NAME_ITSELF for other, likeness in found.items()}
        stems = [word.removesuffix(x) for x in _ENDINGS if word.endswith(x) and word[len(x) + 2 :]]
        is_name = word in self._by_word
        for stem in (word, *stems[:1]):
            found |= dict.fromkeys(FORMS.get(stem, ()), _SHORTENED if is_name else _OTHER_FORM)
        found |= dict.fromkeys(stems, _SHORTENED if is_name else _INFLECTED) | {word: 1.0}
        return {other: likeness for other, likeness in found.items() if other in self._by_word}

    def search(self, name: Name) -> Counter[int]:
        """Score each entry that shares a word with a name, roughly by how many it shares."""
        scores = Counter[int]()
        for word in name.words or name.titles:
            if len(word) > 1 or len(name.words) == 1:
                best: dict[int, int] = {}
                for other, likeness in sorted(self.similar(word).items(), key=lambda x: x[1]):
                    best |= dict.fromkeys(self._by_word[other], round(100 * likeness))
                scores.update(best)
        scores.update(dict.fromkeys(self._by_acronym.get("".join(name.words), ()), 90))
        return scores

    def best(self, scores: Counter[int], count: int) -> list[int]:
        """Of entries that share as much with a name, those with the fewest other words lead."""
        return nsmallest(count, scores, key=lambda each: (-scores[each], self._sizes[each], each))


def names_of(entry: Entry) -> list[Name]:
    return [parse(name, entry.kind == "person") for name in (entry.name, *entry.variants)]


def quoted_words(entry: Entry) -> set[str]:
    return {word for name in entry.quoted for word in parse(name).words}


def acronym(words: Iterable[str]) -> str:
    return "".join(word[0] for word in words)


def _ends(word: str) -> tuple[str, str]:
    return word[:2] + "-", "-" + word[-3:]
