"""Linking each name of a document to an entry of the register, or to none."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields, replace
from typing import Any, Self

from ..schema import NIL
from .mentions import NO_LINK, Document, Link, Mention, kind_of
from .names import words_of
from .proposals import Adopted
from .ranker import Ranker
from .register import Entry, Kind, Register

FORMAT_VERSION = 1
Rules = Mapping[tuple[str, str], str]
"""What a label with certain words is always linked to."""


class Linker:
    """Works as it is, and learns from each known link that `fit` finds.

    A document's links depend on that document and on what was fitted, and on nothing else.
    """

    def __init__(
        self,
        register: Register,
        person_labels: Sequence[str] = (),
        kinds: Mapping[str, Kind] | None = None,
    ) -> None:
        """`kinds` says what some labels stand for, whatever their names."""
        self.register, self.person_labels, self.known_links = register, tuple(person_labels), 0
        self._kinds = self._given_kinds = dict(kinds or {})
        self._always: Rules = {}
        self._rankers: dict[Kind, Ranker] = {}
        self._adopted = Adopted(register)
        self._by_other_id: dict[tuple[Kind | None, str], list[str]] = {}
        for entry in register.values():
            for other in entry.other_ids:
                self._by_other_id.setdefault((entry.kind, other), []).append(entry.id)

    def kind_of(self, label: str) -> Kind | None:
        return self._kinds.get(label) or kind_of(label, self.person_labels)

    def fit(self, documents: Iterable[Document], always: Rules | None = None) -> Self:
        """Learn afresh: from the known links, and from all names how frequent each entry is."""
        documents = sorted(
            documents, key=lambda x: (x.id, repr(x.mentions), sorted(x.meta.items()))
        )
        mentions = [mention for document in documents for mention in document.mentions]
        self._kinds = self._learn_kinds(mentions) | self._given_kinds
        rules = {key: self._today(Mention(key[1], key[0], x)) for key, x in (always or {}).items()}
        self._always = {key: x.link for key, x in rules.items() if self._is_entity(x.link)}
        self.known_links = sum(self._is_entity(self._today(each).link) for each in mentions)
        parts: dict[Kind, list[Document]] = {kind: [] for kind in self._rankers}
        for document in documents:
            for kind, (_, part) in self._by_kind(document).items():
                parts.setdefault(kind, []).append(part)
        for kind, own in parts.items():
            self._ranker(kind).fit(own)
        return self

    def link(self, document: Document) -> list[Link]:
        """Give each mention its likeliest entry, or NIL. A known link stays."""
        return [
            Link(self._today(mention).link, 1.0) if mention.link else next(iter(ranked), NO_LINK)
            for mention, ranked in zip(document.mentions, self.candidates(document, 1), strict=True)
        ]

    def candidates(self, document: Document, limit: int = 9) -> list[list[Link]]:
        """Rank the entries for each mention, NIL among them."""
        ranked: list[list[Link]] = [[] for _ in document.mentions]
        for kind, (positions, part) in self._by_kind(document).items():
            for position, own in zip(positions, self._ranker(kind).rank(part, limit), strict=True):
                ranked[position] = own
        for own, mention in zip(ranked, document.mentions, strict=True):
            if entity := self._always.get((mention.label, " ".join(mention.text.split()))):
                others = (Link(each.entity, 0.0) for each in own if each.entity != entity)
                own[:] = [Link(entity, 1.0), *others][:limit]
        return ranked

    def _today(self, mention: Mention) -> Mention:
        """Follow a link to the entry that has since been adopted for it, or been given a new id."""
        if not mention.link or mention.link in self.register:
            return mention
        kind = self.kind_of(mention.label)
        link = self._adopted.link_of(mention.link, kind, mention.text)
        heirs = self._by_other_id.get((kind, link), ())
        return replace(mention, link=heirs[0] if len(heirs) == 1 else link)

    def _is_entity(self, link: str) -> bool:
        return link == NIL or link in self.register

    def _ranker(self, kind: Kind) -> Ranker:
        if kind not in self._rankers:
            entries = [entry for entry in self.register.values() if entry.kind == kind]
            self._rankers[kind] = Ranker(entries, kind)
        return self._rankers[kind]

    def _by_kind(self, document: Document) -> dict[Kind, tuple[list[int], Document]]:
        """Divide a document's mentions by their kind, and note their positions."""
        positions = defaultdict[Kind, list[int]](list)
        mentions = list(map(self._today, document.mentions))
        for position, mention in enumerate(mentions):
            if kind := self.kind_of(mention.label):
                positions[kind].append(position)
        return {
            kind: (own, replace(document, mentions=tuple(mentions[x] for x in own)))
            for kind, own in positions.items()
        }

    def _learn_kinds(self, mentions: Sequence[Mention]) -> dict[str, Kind]:
        """Give a label of no usual name the kind of its known links, or of its names' entries."""
        odd = [each for each in mentions if not kind_of(each.label, self.person_labels)]
        if not odd:
            return {}
        named: dict[str, Kind] = {}
        for entry in sorted(self.register.values(), key=lambda entry: entry.kind):
            for name in (entry.name, *entry.variants, *entry.surnames):
                named[" ".join(words_of(name))] = entry.kind
        linked, found = (defaultdict[str, Counter[Kind]](Counter) for _ in range(2))
        for mention in odd:
            if mention.link in self.register:
                linked[mention.label][self.register[mention.link].kind] += 1
            elif kind := named.get(" ".join(words_of(mention.text))):
                found[mention.label][kind] += 1
        sizes = Counter(mention.label for mention in odd)
        votes = {label: x for label, x in found.items() if 3 * x.total() >= sizes[label]} | linked
        return {label: max(sorted(own), key=own.__getitem__) for label, own in votes.items()}

    def to_json(self) -> dict[str, Any]:
        return {
            "format_version": FORMAT_VERSION,
            "person_labels": self.person_labels,
            "known_links": self.known_links,
            "kinds": self._kinds,
            "always": [[*key, entity] for key, entity in sorted(self._always.items())],
            "rankers": {kind: self._rankers[kind].to_json() for kind in sorted(self._rankers)},
            "register": [_entry_as_json(entry) for entry in self.register.values()],
        }

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        register = {each["id"]: _entry_from_json(each) for each in data["register"]}
        linker = cls(register, data["person_labels"])
        linker.known_links, linker._kinds = data["known_links"], data["kinds"]
        linker._always = {(label, words): entity for label, words, entity in data["always"]}
        for kind, saved in data["rankers"].items():
            linker._ranker(kind).restore(saved)
        return linker


def _entry_as_json(entry: Entry) -> dict[str, Any]:
    values = {each.name: getattr(entry, each.name) for each in fields(Entry)}
    values["fields"] = dict(entry.fields)
    empty: tuple[Any, ...] = (None, (), {})
    return {name: value for name, value in values.items() if value not in empty}


def _entry_from_json(data: dict[str, Any]) -> Entry:
    values: dict[str, Any] = {k: tuple(x) if isinstance(x, list) else x for k, x in data.items()}
    return Entry(**values)
