"""Linking without a register, to the ids that people have given some of the names."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Self

from ..fields.values import tidy
from ..schema import NIL
from .linker import Linker
from .mentions import NO_LINK, Document, Link, Mention
from .names import parse
from .proposals import propose
from .register import Entry, Kind, Register, kind_of


def entries_of(links: Iterable[tuple[str, Kind, str]]) -> dict[str, Entry]:
    """Make an entry of each id, from the kinds and words of its mentions."""
    spellings = defaultdict[str, Counter[tuple[Kind, str]]](Counter)
    for link, kind, text in links:
        spellings[link][kind, tidy(text)] += 1
    entries = {}
    for link, own in sorted(spellings.items()):
        (kind, name), *others = sorted(own, key=lambda x: (-len(x[1].split()), -own[x], x))
        variants = tuple(text for _, text in others)
        entries[link] = Entry(id=link, kind=kind, name=name, variants=variants)
    return entries


class OwnIdsLinker:
    """Its register is made by `fit`, of the known links."""

    def __init__(self, kinds: Mapping[str, Kind]) -> None:
        self._kinds = kinds
        self.fit([])

    @property
    def register(self) -> Register:
        return self._linker.register

    def kind_of(self, label: str) -> Kind | None:
        return self._kinds.get(label) or kind_of(label)

    def fit(self, documents: Iterable[Document]) -> Self:
        documents = list(documents)
        named = [
            (each.link, kind, tidy(each.text))
            for document in documents
            for each in document.mentions
            if (kind := self.kind_of(each.label))
        ]
        register = entries_of(each for each in named if each[0] not in ("", NIL))
        self._linker = Linker(register, kinds=self._kinds).fit(documents)
        self._groups = propose((each[1:] for each in named), {})
        self._groups_of = defaultdict[str, set[str]](set)
        for link, kind, text in named:
            self._groups_of[link].add(self._groups.id_of(kind, text))
        return self

    def link(self, document: Document) -> list[Link]:
        """Link a document that `fit` has seen, with or without its links."""
        ranked = self._linker.candidates(document, len(self.register) + 1)
        return [
            Link(mention.link, 1.0)
            if mention.link
            else next((x for x in own if self._may_be(mention, x.entity)), NO_LINK)
            for mention, own in zip(document.mentions, ranked, strict=True)
        ]

    def _may_be(self, mention: Mention, entity: str) -> bool:
        """Keep an entry that is known only as Müller from being both Anna and Karl Müller."""
        if entity == NIL:
            return True
        entry = self.register[entity]
        texts = (mention.text, entry.name, *entry.variants)
        own, *known = (len(parse(text, entry.kind == "person").words) for text in texts)
        group = self._groups.id_of(entry.kind, tidy(mention.text))
        return own <= max(known) or group in self._groups_of[entity]
