"""A register: the persons, places and organisations that names can refer to."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

Kind = Literal["person", "place", "org"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Entry:
    id: str
    kind: Kind
    name: str
    """As it is shown, in reading order: Maria Edgeworth."""
    variants: tuple[str, ...] = ()
    """Its other names and spellings."""
    forenames: tuple[str, ...] = ()
    surnames: tuple[str, ...] = ()
    titles: tuple[str, ...] = ()
    """The parts of all its names, where the register tells them apart."""
    birth: int | None = None
    death: int | None = None
    latitude: float | None = None
    longitude: float | None = None
    authorities: tuple[str, ...] = ()
    """Its addresses in GND, VIAF, Wikidata, GeoNames and the like."""
    fields: Mapping[str, str] = field(default_factory=dict)
    """What else it says, such as `sex` ("female", "male" or the register's own word)."""
    note: str = ""
    """A line that helps a person to tell it from its namesakes."""
    file: str = ""
    """The name of the file that it stands in."""


Register = Mapping[str, Entry]
"""The entries by their ids."""
