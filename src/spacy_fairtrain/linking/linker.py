"""Linking each name of a document to an entry of the register, or to none."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Any, Self

from ..schema import NIL
from .lookup import Lookup
from .mentions import Document, Link, kind_of
from .names import parse
from .register import Entry, Kind, Register


class Linker:
    def __init__(self, register: Register, person_labels: Sequence[str] = ()) -> None:
        self.register, self.person_labels, self.known_links = register, tuple(person_labels), 0
        self._lookup = Lookup(register, person_labels)

    def kind_of(self, label: str) -> Kind | None:
        return kind_of(label, self.person_labels)

    def fit(self, documents: Iterable[Document]) -> Self:
        documents = list(documents)
        self.known_links = sum(bool(x.link) for each in documents for x in each.mentions)
        self._lookup.fit(documents)
        return self

    def link(self, document: Document) -> list[Link]:
        return self._lookup.link(document)

    def candidates(self, document: Document, limit: int = 9) -> list[list[Link]]:
        ranked = []
        for mention in document.mentions:
            words, kind = set(parse(mention.text).words), self.kind_of(mention.label)
            entries = (each for each in self.register.values() if each.kind == kind)
            ids = [each.id for each in entries if words & set(parse(each.name).words)]
            ids = [*ids[: limit - 1], NIL] if kind else []
            ranked.append([Link(each, 1 / len(ids)) for each in ids])
        return ranked

    def to_json(self) -> dict[str, Any]:
        return {"register": [asdict(entry) for entry in self.register.values()]}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        return cls({each["id"]: Entry(**each) for each in data["register"]})
