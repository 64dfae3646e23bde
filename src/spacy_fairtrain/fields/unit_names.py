"""Telling which spellings are one unit's name, such as "Brontë, A." and "Anne Bronte".

In doubt two names are one. That costs a little balance, and the opposite would be a leak.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import groupby, product

from .values import common_spellings, spelling_key

_UNMARKED = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "ı": "i", "æ": "ae", "œ": "oe", "'": ""}
)
_WRITTEN_OUT = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "å": "aa", "ø": "oe"})
# As catalogues add them: "1820-1849", "(b. 1820)", "(novelist)".
_ADDITION = re.compile(r"\(.*?\)|\b(?:(?:b|d|c|ca|fl)\.\s*)?\d{3,4}\??\s*-.*|,\s*\D{0,4}\d{4}\W*$")
_TITLES = {"mr", "mrs", "miss", "ms", "dr", "rev", "sir", "lady", "herr", "frau", "mme", "mlle"}
_NUMERAL = re.compile(r"[ivxl]+")
_MOST_NAMESAKES = 3
"""A name that lacks a word, and fits more persons than this, is taken for none of them."""

Words = tuple[str, ...]


def same_names(counts: Mapping[str, int]) -> dict[str, str]:
    """Map every spelling to the most frequent of those that may mean the same person or volume."""
    from scipy.cluster.hierarchy import DisjointSet

    names, holders = DisjointSet(counts), dict[object, str]()
    persons = [(name, part) for name in counts for part in _persons(name)]
    for name, part in persons:
        for key in _keys(part):
            names.merge(holders.setdefault(key, name), name)
    plain: dict[Words, list[str]] = {}
    for name, part in persons:
        words = _words(_ADDITION.sub("", part))
        untitled = tuple(word for word in words if word not in _TITLES)
        # A name with an addition is one with the bare name, but not with "Times 1860-1869".
        for bare in (words, untitled):
            if (other := holders.get(_in_any_order(bare))) is not None:
                names.merge(other, name)
        if all(map(str.isalpha, untitled)):
            plain.setdefault(_in_any_order(untitled), []).append(name)
    for short, fuller in _fuller_names(list(plain)):
        others = [name for words in fuller for name in plain[words]]
        if len({names[name] for name in others}) > _MOST_NAMESAKES:
            others = [name for words in fuller if len(words) == len(short) for name in plain[words]]
        for name, other in product(plain[short], others):
            if min(map(len, short)) == 1 or not re.search(r"\d", name):  # as above, for the dates
                names.merge(name, other)
    return common_spellings(counts, key=names.__getitem__)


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


def _fuller_names(names: list[Words]) -> Iterator[tuple[Words, list[Words]]]:
    """Yield each name, the longest first, with those of which it could be a short form."""
    by_word: dict[str, set[Words]] = {}
    for words in names:
        for word in set(words):
            by_word.setdefault(word, set()).add(words)
    for words in sorted(names, key=lambda words: (-len("".join(words)), words)):
        if in_full := [word for word in words if len(word) > 1]:
            others = set.intersection(*sorted((by_word[word] for word in in_full), key=len))
            yield words, [other for other in others - {words} if _is_short_for(words, other)]


def _is_short_for(short: Words, full: Words) -> bool:
    """Tell whether each word is one of the other name's, or its initial. Book I is not Book II."""
    unmatched, spare = Counter(short) - Counter(full), Counter(full) - Counter(short)
    initials = Counter(word[0] for word in spare.elements() if not _NUMERAL.fullmatch(word))
    return unmatched <= initials
