"""Whom or what each name stands for, and what is known of each entity from its mentions."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from ..annotate.gold import MODEL, annotator_of
from ..annotate.shards import BY_RULE, LEFT_UNLINKED
from ..annotate.tei_naming import link_probability
from ..corpus.records import Annotation
from ..fields.values import tidy
from ..linking.proposals import PREFIX, propose
from ..linking.register import Entry, Kind, Register
from ..schema import NIL
from ..storage.files import write_csv
from .dates import Date, DateRange

Status = Literal["register", "added", "proposed", "unlisted"]
"""An added entry was made by a person, on the page. To an unlisted one, only links point."""
_COLUMNS = (
    *("id", "kind", "name", "status", "mentions", "documents"),
    *("first_date", "last_date", "first_year", "last_year"),
    *("spellings", "linked_by_people", "linked_by_rule", "link_probability"),
    *("birth", "death", "latitude", "longitude", "authorities", "note"),
)
_TAKEN = {*_COLUMNS, "label", "connections", "timeset", "interval", "pid", "viz"}


@dataclass(slots=True)
class Entity:
    entry: Entry
    status: Status
    spellings: Counter[str] = field(default_factory=Counter)
    documents: int = 0
    dates: DateRange = field(default_factory=DateRange)
    marked_by_people: int = 0
    linked_by_people: int = 0
    linked_by_rule: int = 0
    """By a person's word on a spelling, with no look at the mention."""
    linked_by_model: int = 0
    left_unlinked: int = 0
    """The mentions that people chose not to link."""
    doubtful: int = 0
    """Of the model's links, those that are more likely wrong than right."""
    _probabilities: float = 0

    @property
    def mentions(self) -> int:
        return self.spellings.total()

    @property
    def is_in_register(self) -> bool:
        return self.status in ("register", "added")

    def add(self, name: Annotation) -> None:
        self.spellings[tidy(name.quote or "")] += 1
        self.marked_by_people += annotator_of(name) != MODEL
        if self.status == "proposed":  # its names were grouped by their spelling
            self.left_unlinked += LEFT_UNLINKED in name.attributes
            return
        if BY_RULE in name.attributes:
            self.linked_by_rule += 1
        elif (probability := link_probability(name)) is None:
            self.linked_by_people += 1
        else:
            self.linked_by_model += 1
            self.doubtful += probability < 0.5
            self._probabilities += probability

    def columns(self) -> dict[str, Any]:
        """Describe it for a table or a map. None is for what is not known."""
        entry, linked = self.entry, self.linked_by_model
        return {
            "id": entry.id,
            "kind": entry.kind,
            "name": entry.name,
            "status": self.status,
            "mentions": self.mentions,
            "documents": self.documents,
            **self.dates.columns(),
            "spellings": "; ".join(f"{text} ({n})" for text, n in self.spellings.most_common()),
            "linked_by_people": self.linked_by_people,
            "linked_by_rule": self.linked_by_rule,
            "link_probability": round(self._probabilities / linked, 3) if linked else None,
            "birth": entry.birth,
            "death": entry.death,
            "latitude": entry.latitude,
            "longitude": entry.longitude,
            "authorities": " ".join(entry.authorities) or None,
            "note": entry.note or None,
            **{_column_of(name): value for name, value in entry.fields.items()},
        }


def _column_of(name: str) -> str:
    return f"register.{name}" if name.casefold() in _TAKEN else name


class Entities:
    """Every entry of the register, and those that the other names are grouped into."""

    def __init__(
        self,
        names: Iterable[Annotation],
        kinds: Mapping[str, Kind],
        register: Register,
        added: Iterable[str] = (),
    ) -> None:
        self._kinds, on_page = kinds, set(added)
        self.by_id = {
            key: Entity(entry, "added" if key in on_page else "register")
            for key, entry in register.items()
        }
        self.other_labels = Counter[str]()
        """The mentions of the labels that name no person, place or organisation."""
        self._adopted = _adopted(register)
        unlinked = Counter[tuple[Kind, str]]()
        for name in names:
            if name.link in self.by_id:
                continue
            if (kind := kinds.get(name.label)) is None:
                self.other_labels[name.label] += 1
            elif name.link in ("", NIL):
                if (kind, tidy(name.quote or "")) not in self._adopted:
                    unlinked[kind, name.quote or ""] += 1
            else:
                entry = Entry(id=name.link, kind=kind, name=tidy(name.quote or ""))
                self.by_id[name.link] = Entity(entry, "unlisted")
        self._proposals = propose(unlinked, {key: x.entry for key, x in self.by_id.items()})
        for key, entry in self._proposals.entries.items():
            self.by_id[key] = Entity(entry, "proposed")

    def linked(self, name: Annotation) -> Annotation:
        """Give a name that is in no register the id of its proposed entry."""
        if name.link in ("", NIL) and (kind := self._kinds.get(name.label)):
            kept = {key: x for key, x in name.attributes.items() if key != "entity_score"}
            if link := self._adopted.get((kind, tidy(name.quote or ""))):
                return replace(name, link=link, attributes=kept | {BY_RULE: "true"})
            link = self._proposals.id_of(kind, name.quote or "")
            return replace(name, link=link, attributes=kept)
        return name

    def count(self, names: Sequence[Annotation], date: Date | None) -> None:
        """Take in the linked names of one document."""
        known = [name for name in names if name.link in self.by_id]
        for name in known:
            self.by_id[name.link].add(name)
        for key in {name.link for name in known}:
            self.by_id[key].documents += 1
            self.by_id[key].dates.add(date)

    def is_person(self, name: Annotation) -> bool:
        return name.link in self.by_id and self.by_id[name.link].entry.kind == "person"

    def ranked(self) -> list[Entity]:
        return sorted(self.by_id.values(), key=lambda each: (-each.mentions, each.entry.id))

    def mentioned(self, kind: Kind) -> list[Entity]:
        return [each for each in self.ranked() if each.entry.kind == kind and each.mentions]


def _adopted(register: Register) -> dict[tuple[Kind, str], str]:
    """Map spellings to the proposed entries that people have since put into their register.

    Whoever said that such a name is not in the register said so before that.
    """
    pairs = {
        ((entry.kind, tidy(spelling)), key)
        for key, entry in register.items()
        if key.startswith(PREFIX)
        for spelling in (entry.name, *entry.variants)
    }
    holders = Counter(spelling for spelling, _ in pairs)
    return {spelling: key for spelling, key in pairs if holders[spelling] == 1}


def columns_of(entities: Iterable[Entity]) -> list[str]:
    fields = {_column_of(name): None for each in entities for name in each.entry.fields}
    return [*_COLUMNS, *fields]


def write_entities(path: Path, entities: Sequence[Entity]) -> None:
    names = columns_of(entities)
    write_csv(path, names, (list(map(each.columns().get, names)) for each in entities))
