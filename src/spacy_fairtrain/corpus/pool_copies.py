"""The texts of a pool that are copies of each other, and so must not both train and test."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from .alignment import FEWEST_LETTERS
from .near_copies import CopyFinder


@dataclass
class PoolCopies:
    """Texts are known by their keys, and a family by the key of its first text."""

    families: dict[str, str] = field(default_factory=dict)
    """The family of each text that has a copy."""
    units: dict[str, set[str]] = field(default_factory=dict)
    """The units of the pool in which each family has a text."""

    def families_of(self, keys: Iterable[str]) -> set[str]:
        return {self.families[key] for key in keys if key in self.families}


class CopySearch:
    """Takes the texts of a pool while it is read, and those of a source that it is added to."""

    def __init__(self, finder: CopyFinder, *, with_near_copies: bool) -> None:
        self.finder, self.with_near_copies = finder, with_near_copies
        self.units: dict[str, list[str]] = {}

    def add(self, key: str, text: str, unit: str = "") -> None:
        if len(text) < FEWEST_LETTERS:  # no round offers one text twice, which is enough for these
            return
        if key not in self.units:
            self.finder.add(text if self.with_near_copies else "")
        self.units.setdefault(key, []).append(unit)

    def copies(self) -> PoolCopies:
        keys = list(self.units)
        families = {key: key for key, units in self.units.items() if len(units) > 1}
        for numbers in self.finder.copies().families:
            families |= {keys[number]: keys[numbers[0]] for number in numbers}
        units: dict[str, set[str]] = {}
        for key, family in families.items():
            units.setdefault(family, set()).update(filter(None, self.units[key]))
        return PoolCopies(families, units)
