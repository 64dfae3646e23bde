"""An index of short runs of letters (shingles), which shows where texts may share a passage.

Every text keeps the shingles whose hash lies below one limit, so two copies keep the same ones,
however long the texts around them are. The limit falls as the texts grow, which bounds the memory.
"""

import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_LETTERS = 12
_MOST_SHINGLES = 3_000_000
_FEWEST_FOR_EACH_TEXT = 12
_SECTION = 3000
"""In characters. A longer text is compared section by section."""
_DRIFT = 100
"""How far misreadings and spacing may shift a copy between two of its shingles."""
_FEWEST_MATCHES = 3
_SHORTEST_MATCH = 20
_PARTNERS = 2
_LEAST_COMMON_OF_A_FORMULA = 0.6

Numbers = NDArray[np.int32]

# For each character that has been met, its plain small letter, or 0 if it is none.
_UNMET = 1
_plain_letters = np.full(0x110000, _UNMET, dtype="uint32")


class Match(NamedTuple):
    """A stretch of one text whose shingles stand in the same order in a longer one."""

    shorter: int
    longer: int
    start: int
    end: int
    least_shift: int
    most_shift: int
    """What must be added to a place in the shorter text to find it in the longer one."""

    def moved(self, start: int, end: int) -> tuple[int, int]:
        """Return where a stretch of the shorter text lies in the longer one."""
        return start + self.least_shift, end + self.most_shift

    @property
    def sections(self) -> tuple[tuple[int, int], tuple[int, int]]:
        there = self.start + self.least_shift
        return (self.shorter, self.start // _SECTION), (self.longer, max(0, there) // _SECTION)


def commonness(texts: int) -> float:
    """Return how many of so many texts must have a word or a passage for it to be a formula."""
    return max(5, min(10, 0.6 * texts), texts / 50)


class Shingles:
    """Gathers the shingles of texts, one text at a time."""

    def __init__(self) -> None:
        self.lengths: list[int] = []
        self._hashes: list[NDArray[np.uint64]] = []
        self._places: list[Numbers] = []
        self._limit, self._count = np.uint64(2**63), 0

    def add(self, text: str) -> None:
        hashes, places = _shingles(text)
        kept = hashes < self._limit
        self.lengths.append(len(text))
        self._hashes.append(hashes[kept])
        self._places.append(places[kept])
        self._count += len(self._hashes[-1])
        while self._count > max(_MOST_SHINGLES, _FEWEST_FOR_EACH_TEXT * len(self.lengths)):
            self._thin_out()

    def _thin_out(self) -> None:
        self._limit -= self._limit // np.uint64(3)
        for number, hashes in enumerate(self._hashes):
            kept = hashes < self._limit
            self._hashes[number], self._places[number] = hashes[kept], self._places[number][kept]
        self._count = sum(map(len, self._hashes))

    def index(self) -> "Index":
        sizes = [len(hashes) for hashes in self._hashes]
        hashes = np.concatenate([np.zeros(0, "uint64"), *self._hashes])
        order = np.argsort(hashes, kind="stable").astype("int32")
        texts = np.repeat(np.arange(len(sizes), dtype="int32"), sizes)
        is_first = _changes(hashes[order])
        bucket = np.cumsum(is_first, dtype="int32") - 1
        buckets = np.empty_like(bucket)
        buckets[order] = bucket
        return Index(
            lengths=np.array(self.lengths, dtype="int32"),
            bounds=np.cumsum([0, *sizes]),
            texts=texts,
            places=np.concatenate([np.zeros(0, "int32"), *self._places]),
            buckets=buckets,
            holders=np.bincount(bucket[is_first | _changes(texts[order])]).astype("int32"),
            order=order,
            bucket_start=np.flatnonzero(is_first).astype("int32")[bucket],
        )


@dataclass(frozen=True, kw_only=True)
class Index:
    """The shingles of all texts, in the order of the texts."""

    lengths: Numbers
    bounds: NDArray[np.int64]
    """Where each text's shingles begin."""
    texts: Numbers
    places: Numbers
    buckets: Numbers
    """A number that equal shingles share."""
    holders: Numbers
    """For each bucket, how many texts have its shingle."""
    order: Numbers
    """Sorts the shingles by their buckets."""
    bucket_start: Numbers

    def is_formula(self, match: Match, start: int, end: int) -> bool:
        """Tell whether a shared stretch is one that many texts have, as a form or a licence is."""
        there = self._buckets_in(match.longer, *match.moved(start, end))
        shared = np.intersect1d(self._buckets_in(match.shorter, start, end), there)
        common = np.count_nonzero(self.holders[shared] >= commonness(len(self.lengths)))
        return bool(common >= _LEAST_COMMON_OF_A_FORMULA * len(shared))

    def _buckets_in(self, text: int, start: int, end: int) -> Numbers:
        own = slice(self.bounds[text], self.bounds[text + 1])
        first, last = np.searchsorted(self.places[own], [start, end])
        return self.buckets[own][first:last]

    def matches(self, boundary: int | None = None) -> Iterator[Match]:
        """Yield the likely copies, first those whose shingles few other texts have.

        With a `boundary`, only the texts before it are set against those from it on.
        """
        shorter, longer = self._pairs(boundary)
        text, other, place = self.texts[shorter], self.texts[longer], self.places[shorter]
        shift, section = self.places[longer] - place, place // _SECTION
        order = np.lexsort((shift, section, text.astype("int64") << 32 | other))
        text, other, place, shift = text[order], other[order], place[order], shift[order]
        is_first = _changes(text) | _changes(other) | _changes(section[order])
        is_first[1:] |= np.diff(shift) > _DRIFT
        firsts = np.flatnonzero(is_first)
        if not len(firsts):
            return
        sizes = np.diff(firsts, append=len(order))
        start, end = np.minimum.reduceat(place, firsts), np.maximum.reduceat(place, firsts)
        holders = self.holders[self.buckets[shorter[order]]]
        rarity = np.add.reduceat(np.float32(1) / holders, firsts)
        likely = np.flatnonzero((sizes >= _FEWEST_MATCHES) & (end - start >= _SHORTEST_MATCH))
        columns = (text[firsts], other[firsts], start, end + _LETTERS, shift[firsts])
        table = np.column_stack([*columns, shift[firsts + sizes - 1]])
        for row in likely[np.argsort(-rarity[likely], kind="stable")]:
            yield Match(*table[row].tolist())

    def _pairs(self, boundary: int | None) -> tuple[Numbers, Numbers]:
        """Pair equal shingles of different texts, that of the shorter text first.

        Each gets only a few partners, so a phrase that is in every text costs no more than another.
        """
        rank = np.arange(len(self.order), dtype="int32")
        pairs = []
        for step in range(_PARTNERS):
            partner = rank - 1 - step if boundary is None else self.bucket_start + step
            fits = (self.bucket_start <= partner) & (partner < rank)
            pair = np.stack([self.order[partner[fits]], self.order[fits]])
            earlier, later = self.texts[pair]
            if boundary is None:
                wanted = earlier != later
            else:
                wanted = (earlier < boundary) & (later >= boundary)
            is_shorter = self.lengths[earlier] <= self.lengths[later]
            pairs.append(np.where(is_shorter, pair, pair[::-1])[:, wanted])
        shorter, longer = np.hstack(pairs)
        return shorter, longer


def _changes(values: NDArray[np.integer]) -> NDArray[np.bool]:
    """Mark each value that differs from the one before it."""
    changes = np.ones(len(values), dtype=bool)
    changes[1:] = values[1:] != values[:-1]
    return changes


def _shingles(text: str) -> tuple[NDArray[np.uint64], Numbers]:
    """Return the hash and the place of every run of letters, whatever stands between them."""
    codes = np.frombuffer(text.encode("utf-32-le", "replace"), dtype="uint32")
    for code in set(codes[_plain_letters[codes] == _UNMET].tolist()):
        letter = unicodedata.normalize("NFKD", chr(code).casefold())[0]
        _plain_letters[code] = ord(letter) if letter.isalnum() else 0
    letters = _plain_letters[codes]
    places = np.flatnonzero(letters)
    letters = letters[places].astype("uint64")
    hashes = np.zeros(max(0, len(letters) - _LETTERS + 1), dtype="uint64")
    for offset in range(_LETTERS):
        hashes ^= letters[offset : offset + len(hashes)]
        hashes *= np.uint64(0x9E3779B97F4A7C15)
    return hashes, places[: len(hashes)].astype("int32")
