"""Keeping a text out of the draw if a copy of it, or a respelling of its unit, has the other role.

Copies do not tie their units, as in a source: the advertisements would join all the issues of a
newspaper. Each unit keeps its chance of being set aside, so the weights of the test set hold.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Self

from ..labelling.entries import Design
from .pool import Census
from .test_units import Role

Use = tuple[str, str, Role]
"""The key of a text that is annotated or offered, its unit, and what it serves for."""


@dataclass
class Barred:
    census: Census
    works: dict[Role, set[str]]
    """For each role, the works with several copies that cannot have it."""
    names: dict[Role, set[str]]
    """The same for units, each by the usual spelling of its name."""

    @classmethod
    def of(cls, census: Census, design: Design, uses: Iterable[Use]) -> Self:
        copies = census.copies
        works: dict[Role, set[str]] = {"train": set(), "test": set()}
        names: dict[Role, set[str]] = {"train": set(), "test": set()}
        for key, unit, role in uses:
            works[role].update(copies.works.get(key, ()))
            names[role].update(filter(None, [census.same_units.get(unit)]))
        test_units = {unit for unit in census.units if design.units[unit][0] == "test"}
        copies_aside = {work for work, units in copies.units.items() if units & test_units}
        names_aside = {name for unit, name in census.same_units.items() if unit in test_units}
        return cls(census, _barred(works, copies_aside), _barred(names, names_aside))

    def bars(self, key: str, unit: str, role: Role) -> bool:
        return (
            key in self.census.copies.collections
            or not self.works[role].isdisjoint(self.census.copies.works.get(key, ()))
            or self.census.same_units.get(unit) in self.names[role]
        )


def _barred(used: Mapping[Role, set[str]], set_aside: set[str]) -> dict[Role, set[str]]:
    """Keep in training what has been annotated for it. All else yields to the test set."""
    training = used["train"] - used["test"]
    return {"test": training, "train": used["test"] | (set_aside - training)}
