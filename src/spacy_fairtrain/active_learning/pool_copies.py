"""The texts of a pool that are copies of each other, and so must not both train and test."""

from dataclasses import dataclass, field

from ..copies.near_duplicates import CopyFinder
from ..copies.word_alignment import FEWEST_LETTERS


@dataclass
class PoolCopies:
    """Texts are known by their keys, and a work by the key of one of its editions."""

    works: dict[str, set[str]] = field(default_factory=dict)
    """For each text with a copy, a reprint or an excerpt elsewhere, the works that it holds."""
    units: dict[str, set[str]] = field(default_factory=dict)
    """The units of the pool from which each work can be drawn."""
    collections: set[str] = field(default_factory=set)
    """The texts that consist mostly of several others of the pool, which stand in for them."""


class CopySearch:
    """Takes the texts of a pool while it is read, and those of a source that it is added to."""

    def __init__(self, finder: CopyFinder, *, with_near_copies: bool) -> None:
        self.finder, self.with_near_copies = finder, with_near_copies
        self.units: dict[str, list[str]] = {}
        self.lengths: dict[str, int] = {}

    def add(self, key: str, text: str, unit: str = "") -> None:
        if len(text) < FEWEST_LETTERS:  # no round offers one text twice, which is enough for these
            return
        if key not in self.units:
            self.finder.add(text if self.with_near_copies else "")
            self.lengths[key] = len(text)
        self.units.setdefault(key, []).append(unit)

    def copies(self) -> PoolCopies:
        keys = list(self.units)
        copies = PoolCopies({key: {key} for key, units in self.units.items() if len(units) > 1})
        for number, works in self.finder.copies().works.items():
            copies.works[keys[number]] = {keys[work] for work in works}
        for key, own in copies.works.items():
            if self._is_collection(key, copies.works):
                copies.collections.add(key)
            else:
                for work in own:
                    copies.units.setdefault(work, set()).update(filter(None, self.units[key]))
        return copies

    def _is_collection(self, key: str, works: dict[str, set[str]]) -> bool:
        parts = {work for work in works[key] if works[work] < works[key] and any(self.units[work])}
        parts -= {inner for work in parts for inner in works[work] - {work}}
        return len(parts) > 1 and 2 * sum(self.lengths[work] for work in parts) > self.lengths[key]
