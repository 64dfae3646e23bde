"""Finding texts that share a passage: a reprint, another OCR of a page, a chapter and its book.

An index of shingles proposes the places, and an alignment of their words decides. Each section of
a text is aligned with a bounded number of others, so the time grows about as the corpus does.
"""

import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, Self, TypeVar

from tqdm import tqdm

from .shingles import Index, Match, Shingles, commonness
from .word_alignment import LEAST_SHARED, Alignment, words_of

_LEAST_OVERLAP = 0.25
"""Two texts are near-duplicates if this share of the shorter one stands in the longer one."""
_LONGEST_CHAIN = 10
_MOST_FOR_A_PART = 0.8
"""A near-duplicate that has less than this share of the other's length is a part of it."""
_MOST_FAILURES = 3
_LONGEST_ALIGNED_WHOLE = 4000
_MARGIN = 500
_BYTES = 4

Item = TypeVar("Item")
Stretch = tuple[int, int]


@dataclass
class Overlap:
    """What two texts share. They are known by their numbers, and their stretches by offsets."""

    shorter: int
    longer: int
    length: int
    """That of the shorter text."""
    stretches: dict[int, list[Stretch]] = field(default_factory=dict)
    formulas: list[Stretch] = field(default_factory=list)
    """Those of the shorter text that many texts have. They count only between whole editions."""

    @property
    def is_whole(self) -> bool:
        """Whether nearly all of the shorter text stands in the longer one."""
        shared = self.stretches.get(self.shorter, []) + self.formulas
        return covered(shared, 0, self.length) >= LEAST_SHARED * self.length

    @property
    def is_near_copy(self) -> bool:
        shared = covered(self.stretches.get(self.shorter, []), 0, self.length)
        return self.is_whole or shared >= _LEAST_OVERLAP * self.length

    def add(self, stretch: Stretch, match: Match) -> None:
        self.stretches.setdefault(self.shorter, []).append(stretch)
        self.stretches.setdefault(self.longer, []).append(match.moved(*stretch))


class Copies(NamedTuple):
    families: list[list[int]]
    """The numbers of the texts that are near-duplicates of each other."""
    chained: list[int]
    """Texts that overlap in part, each with the next, and are too many to be one family."""
    works: dict[int, set[int]]
    """For each text of a family, the works that it holds, each known by one of its editions.

    Two books are of one family if a third volume has both, and yet they share no work.
    """


def covered(stretches: Iterable[Stretch], start: int, end: int) -> int:
    """Count the characters from `start` to `end` that lie in any of the stretches."""
    count = 0
    for first, last in sorted(stretches):
        count += max(0, min(last, end) - max(first, start))
        start = max(start, last)
    return count


class CopyFinder:
    """Takes texts one by one, and finds what they share. They wait on disk, and not in memory."""

    def __init__(self, texts: Iterable[str] = ()) -> None:
        self._file = tempfile.SpooledTemporaryFile(64 * 2**20)  # noqa: SIM115
        self._starts = [0]
        self._shingles = Shingles()
        for text in _progress(texts, "texts"):
            self.add(text)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._file.close()

    def add(self, text: str) -> None:
        self._file.seek(self._starts[-1])
        self._file.write(text.encode("utf-32-le", "replace"))  # so that offsets can be sought
        self._starts.append(self._file.tell())
        self._shingles.add(text)

    def copies(self) -> Copies:
        from scipy.cluster.hierarchy import DisjointSet

        lengths, index = self._shingles.lengths, self._shingles.index()
        editions, families = DisjointSet(range(len(lengths))), DisjointSet(range(len(lengths)))

        def are_alike(shorter: int, longer: int) -> bool:
            return lengths[shorter] >= _MOST_FOR_A_PART * lengths[longer]

        pairs: dict[tuple[int, int], None] = {}
        matches = (each for each in index.matches() if not editions.connected(*each[:2]))
        for overlap in self._confirmed(matches, index):
            pair = overlap.shorter, overlap.longer
            if overlap.is_near_copy:
                pairs[pair] = None
            if overlap.is_whole:
                families.merge(*pair)
                if are_alike(*pair):
                    editions.merge(*pair)
        chains, chained = DisjointSet(map(families.__getitem__, families)), list[int]()
        for first, second in pairs:
            chains.merge(families[first], families[second])
        for first, *others in chains.subsets():
            if len(others) >= _LONGEST_CHAIN:
                chained += (text for head in (first, *others) for text in families.subset(head))
            else:
                for other in others:
                    families.merge(first, other)
        tied = [pair for pair in pairs if families.connected(*pair)]
        for pair in tied:
            if are_alike(*pair):
                editions.merge(*pair)
        held = {editions[text]: {editions[text]} for pair in tied for text in pair}
        for shorter, longer in sorted(tied, key=lambda pair: lengths[pair[0]]):
            held[editions[longer]] |= held[editions[shorter]]
        several = sorted(sorted(family) for family in families.subsets() if len(family) > 1)
        works = {text: held[editions[text]] for family in several for text in family}
        return Copies(several, sorted(chained), works)

    def overlaps(self, boundary: int) -> list[Overlap]:
        """Return all that the texts before the number `boundary` share with the others."""
        index = self._shingles.index()
        found = self._confirmed(index.matches(boundary), index)
        return list({id(overlap): overlap for overlap in found}.values())

    def _confirmed(self, matches: Iterable[Match], index: Index) -> Iterator[Overlap]:
        """Yield an overlap each time that it grows."""
        common_words = self._common_words()
        overlaps: dict[tuple[int, int], Overlap] = {}
        failures = Counter[tuple[int, int]]()
        for match in _progress(matches, "passages"):
            if min(failures[section] for section in match.sections) >= _MOST_FAILURES:
                continue
            own, formulas = self._copied_stretches(match, index, common_words)
            if not own:
                failures.update(match.sections)
            if own or formulas:
                new = Overlap(match.shorter, match.longer, self._shingles.lengths[match.shorter])
                overlap = overlaps.setdefault(match[:2], new)
                overlap.formulas += formulas
                for stretch in own:
                    overlap.add(stretch, match)
                yield overlap

    def _copied_stretches(
        self, match: Match, index: Index, common_words: set[str]
    ) -> tuple[list[Stretch], list[Stretch]]:
        """Return the shared stretches around a match, and apart from them an edition's formulas."""
        length, other_length = (self._shingles.lengths[number] for number in match[:2])
        is_short, are_alike = length <= _LONGEST_ALIGNED_WHOLE, other_length <= 2 * length
        start, end = 0, length
        if not is_short:
            start, end = max(0, match.start - _MARGIN), min(length, match.end + _MARGIN)
        margin = other_length if is_short and are_alike else 50 + (end - start) // 8
        there = self._read(match.longer, *match.moved(start - margin, end + margin))
        alignment = Alignment(self._read(match.shorter, start, end), there, common_words)
        if is_short and alignment.is_copy:
            stretches = [(start, end)]
            if are_alike:  # however often it was reprinted
                return stretches, []
        else:
            stretches = [(start + a, start + b) for a, b in alignment.copied_stretches()]
        formulas = [stretch for stretch in stretches if index.is_formula(match, *stretch)]
        own = [stretch for stretch in stretches if stretch not in formulas]
        return own, formulas if are_alike and not is_short else []

    def _read(self, number: int, start: int, end: int) -> str:
        start, end = max(0, start), min(end, self._shingles.lengths[number])
        self._file.seek(self._starts[number] + _BYTES * start)
        return self._file.read(_BYTES * max(0, end - start)).decode("utf-32-le")

    def _common_words(self) -> set[str]:
        count = len(self._shingles.lengths)
        sample = range(0, count, 1 + count // 2000)
        spread = Counter(word for n in sample for word in set(words_of(self._read(n, 0, 20_000))))
        return {word for word, texts in spread.items() if texts >= commonness(len(sample))}


def near_copies(texts: Iterable[str]) -> list[list[int]]:
    """Return the families of near-duplicates, each as the positions of its texts."""
    with CopyFinder(texts) as finder:
        return finder.copies().families


def _progress(items: Iterable[Item], unit: str) -> Iterable[Item]:
    return tqdm(items, "Looking for copies", unit=f" {unit}", disable=None, delay=2, leave=False)
