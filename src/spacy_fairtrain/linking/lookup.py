"""The baseline: looking the same words up."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Self

from ..schema import NIL
from .mentions import NO_LINK, Document, Link, Mention, kind_of
from .names import words_of
from .register import Register


class Lookup:
    """Takes what the same words were most often linked to, or else the only entry of that name."""

    def __init__(self, register: Register, person_labels: Sequence[str] = ()) -> None:
        self.register, self._person_labels = register, person_labels
        self._named = defaultdict[tuple[str, str], set[str]](set)
        for entry in register.values():
            for name in (entry.name, *entry.variants):
                self._named[entry.kind, _key(name)].add(entry.id)
        self.fit([])

    def fit(self, documents: Iterable[Document]) -> Self:
        self._linked = defaultdict[tuple[str, str], Counter[str]](Counter)
        for mention in (each for document in documents for each in document.mentions):
            if mention.link == NIL or mention.link in self.register:
                self._linked[mention.label, _key(mention.text)][mention.link] += 1
        return self

    def link(self, document: Document) -> list[Link]:
        return [self._look_up(mention) for mention in document.mentions]

    def _look_up(self, mention: Mention) -> Link:
        if mention.link:
            return Link(mention.link, 1.0)
        if linked := self._linked.get((mention.label, _key(mention.text))):
            entity = min(linked, key=lambda each: (-linked[each], each))
            return Link(entity, linked[entity] / linked.total())
        if not (kind := kind_of(mention.label, self._person_labels)):
            return NO_LINK
        named = self._named.get((kind, _key(mention.text)), set())
        return Link(next(iter(named)) if len(named) == 1 else NIL, 1.0)


def _key(text: str) -> str:
    return " ".join(words_of(text))
