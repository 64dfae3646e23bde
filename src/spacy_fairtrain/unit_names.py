"""Telling which spellings are one unit's name, such as "Brontë, A." and "Anne Bronte".

In doubt two names are one. That costs a little balance, and the opposite would be a leak.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby

from .values import spelling_key, tidy

_UNMARKED = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "ı": "i", "æ": "ae", "œ": "oe", "'": ""}
)
_WRITTEN_OUT = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "å": "aa", "ø": "oe"})
# As catalogues add them: "1820-1849", "(b. 1820)", "(novelist)".
_ADDITION = re.compile(r"\(.*?\)|\b(?:(?:b|d|c|ca|fl)\.\s*)?\d{3,4}\??\s*-.*|,\s*\D{0,4}\d{4}\W*$")
_TITLES = {"mr", "mrs", "miss", "ms", "dr", "rev", "sir", "lady", "herr", "frau", "mme", "mlle"}

Words = tuple[str, ...]


def same_names(counts: Mapping[str, int]) -> dict[str, str]:
    """Map every spelling to the most frequent of those that may mean the same person or volume."""
    from scipy.cluster.hierarchy import DisjointSet

    names, holders = DisjointSet(counts), dict[object, str]()
    persons = [(name, part) for name in counts for part in _persons(name)]
    for name, part in persons:
        for key in _keys(part):
            names.merge(holders.setdefault(key, name), name)
    plain = [(name, _words(_ADDITION.sub("", part))) for name, part in persons]
    for name, words in plain:
        # A name with an addition is one with the bare name, but not with "Times 1860-1869".
        for bare in (words, tuple(word for word in words if word not in _TITLES)):
            if (other := holders.get(_in_any_order(bare))) is not None:
                names.merge(other, name)
    for name, other in _abbreviations(plain):
        names.merge(name, other)
    best: dict[str, str] = {}
    for name in sorted(counts, key=lambda name: (-counts[name], len(name), name.swapcase())):
        best.setdefault(names[name], tidy(name))
    return {name: best[names[name]] for name in counts}


def _persons(name: str) -> list[str]:
    parts = [part for part in re.split(r"[;|]", spelling_key(name)) if part.strip()]
    return parts if all(re.search(r"[^\W\d]{2}", part) for part in parts) and parts else [name]


def _keys(name: str) -> Iterator[object]:
    yield spelling_key(name)
    for words in filter(None, {_words(name), _words(name.translate(_WRITTEN_OUT))}):
        yield _in_any_order(words)
        if not any(map(str.isdecimal, words)):
            yield "".join(words), "joined"


def _in_any_order(words: Words) -> Words:
    """Sort the words of a name, unless it has numbers: volume 1.2 is not volume 2.1."""
    return words if any(map(str.isdecimal, words)) else tuple(sorted(words))


def _words(name: str) -> Words:
    """Return the runs of letters and the numbers, without accents, marks or leading zeros."""
    bare = re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name)).translate(_UNMARKED)
    runs = groupby(bare, lambda character: unicodedata.category(character)[0].replace("M", "L"))
    return tuple("".join(run).lstrip("0") or "0" for kind, run in runs if kind in "LN")


def _abbreviations(names: Sequence[tuple[str, Words]]) -> Iterable[tuple[str, str]]:
    """Pair each name that has initials with those that they could stand for."""
    persons = [(name, words) for name, words in names if all(map(str.isalpha, words))]
    by_word: dict[tuple[str, str], list[tuple[str, Words]]] = {}
    for name, words in persons:
        for word in set(words):
            by_word.setdefault((word, _initials(words)), []).append((name, words))
    for name, words in persons:
        in_full = [word for word in words if len(word) > 1]
        if in_full and len(in_full) < len(words):
            for other, other_words in by_word[max(in_full, key=len), _initials(words)]:
                if Counter(in_full) < Counter(word for word in other_words if len(word) > 1):
                    yield name, other


def _initials(words: Words) -> str:
    return "".join(sorted(word[0] for word in words))
