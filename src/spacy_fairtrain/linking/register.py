"""A register: the persons, places and organisations that names can refer to."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

Kind = Literal["person", "place", "org"]
PLURALS = {"person": "persons", "place": "places", "org": "organisations"}
_USUAL_LABELS: dict[Kind, str] = {
    "person": (
        "per pers person persons persname personname people personen personne personnes persona "
        "personography prosopography individual human character psn family"
    ),
    "place": (
        "loc location locations place places placename placeography gazetteer gpe fac facility geo "
        "geog geogname toponym settlement country region city town village building street river "
        "mountain ort orte lieu lieux lugar luogo plaats"
    ),
    "org": (
        "org orgs orgname organisation organisations organization organizations organisationen "
        "institution institutions company körperschaft körperschaften"
    ),
}
_KINDS = {label: kind for kind, labels in _USUAL_LABELS.items() for label in labels.split()}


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
    quoted: tuple[str, ...] = ()
    """Capitalised words that its notes quote. Some are nicknames, and some are not."""
    file: str = ""
    """The name of the file that it stands in."""
    given_id: str = ""
    """Its id in that file, if another entry has the same one and `id` had to be numbered."""
    other_ids: tuple[str, ...] = ()
    """What else mentions may call it by, such as the `key` of its name."""


Register = Mapping[str, Entry]
"""The entries by their ids."""


def kind_of(label: str, person_labels: Sequence[str] = ()) -> Kind | None:
    """Tell what a label such as PER, persName or `loc.adm.town` names, if a register lists such."""
    if label in person_labels:
        return "person"
    words = re.findall(r"[^\W_]+", label.lower())
    kind = _KINDS.get("".join(words)) or next(filter(None, map(_KINDS.get, words)), None)
    return None if kind == "person" and person_labels else kind
