"""Held-out texts with their gold links and the predicted ones, and which of those can be judged."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from spacy.tokens import Doc, Span
from spacy.training import Example

from ..linking.docs import Links, documents_of, names_in
from ..linking.mentions import kind_of
from ..linking.register import Kind, Register
from ..schema import NIL, links_of, unknown_labels
from ..tasks.spans import Spans

MOST_WITHOUT_LINK = 0.15
"""Hard names are the ones left unlinked, so beyond this share the others do not stand for all."""
LINKS_OF_GOLD = "links_of_gold"
"""In a predicted Doc's `user_data`, what the linker made of the gold spans."""

LinksByPlace = Mapping[str, str]


class Name(NamedTuple):
    start: int
    end: int
    label: str
    link: str
    others: tuple[str, ...] = ()
    """The further entries of a name such as "the Ruxtons". Any of them is right."""

    @property
    def links(self) -> tuple[str, ...]:
        return self.link, *self.others

    def likeness(self, other: "Name") -> float:
        """Return the share of their characters that two names have in common."""
        shared = min(self.end, other.end) - max(self.start, other.start)
        return max(shared, 0) / max(max(self.end, other.end) - min(self.start, other.start), 1)


def place_key(span: Span) -> str:
    return f"{span.start_char}:{span.end_char}:{span.label_}"


def links_by(linker: Links, docs: Sequence[Doc]) -> list[LinksByPlace]:
    """Link the spans of each Doc, by `place_key`, without seeing or changing their own links."""
    found = {}
    for document in documents_of(docs):
        links = linker.link(document.without_links())
        for mention, link in zip(document.mentions, links, strict=True):
            found[document.id, mention.start, mention.end, mention.label] = link.entity

    def in_passage(doc: Doc) -> dict[str, str]:
        name, offset = str(doc.user_data.get("id", "")), doc.user_data.get("offset", 0)
        return {
            place_key(x): found[name, offset + x.start_char, offset + x.end_char, x.label_]
            for x in names_in(doc)
        }

    return list(map(in_passage, docs))


def is_answer(link: str, register: Register) -> bool:
    """Tell whether a gold link can be judged by. Without a register, any id can."""
    return link == NIL or link in register or bool(link and not register)


class GoldLinks(NamedTuple):
    """How far the gold names of one label are linked."""

    label: str
    kind: Kind
    mentions: int
    without_link: int
    no_entry: int

    @property
    def is_scored(self) -> bool:
        lacking = self.without_link + self.no_entry
        return self.mentions > 0 and lacking <= MOST_WITHOUT_LINK * self.mentions


def gold_links(
    spans: Iterable[Span], register: Register, person_labels: Sequence[str]
) -> list[GoldLinks]:
    """Count the links of each label that names what the register holds."""
    by_label: dict[str, Counter[str]] = {}
    for span in spans:
        by_label.setdefault(span.label_, Counter())[span.kb_id_] += 1
    kinds, rows = {entry.kind for entry in register.values()}, []
    for label, links in sorted(by_label.items()):
        linked = Counter(register[link].kind for link in links.elements() if link in register)
        kind = kind_of(label, person_labels) or max(linked, key=linked.__getitem__, default=None)
        if kind and (kind in kinds if register else any(links)):
            no_entry = sum(n for link, n in links.items() if link and not is_answer(link, register))
            rows.append(GoldLinks(label, kind, links.total(), links[""], no_entry))
    return rows


@dataclass(frozen=True)
class Linked:
    """The names of one text that are linked to an entry, by the annotators and by a system."""

    gold: list[Name]
    predicted: list[Name]
    unjudged: Sequence[Name] = ()
    """The system's links for the names that have no gold link."""

    @cached_property
    def hits(self) -> dict[Name, Name]:
        """Pair gold names one to one with predictions that overlap them and have their entry."""
        pairs = [
            (-likeness, gold, predicted)
            for gold in self.gold
            for predicted in self.predicted
            if predicted.link in gold.links and (likeness := gold.likeness(predicted))
        ]
        hits: dict[Name, Name] = {}
        for _, gold, predicted in sorted(pairs):
            if gold not in hits and predicted not in hits.values():
                hits[gold] = predicted
        return hits


@dataclass(frozen=True)
class Judge:
    """Decides which of a text's names can be right or wrong."""

    task: Spans
    register: Register
    labels: Collection[str]

    def spans(self, gold: Doc) -> list[Span]:
        """List the gold spans of the labels that are scored, and were on offer."""
        unknown = unknown_labels(gold)
        spans = self.task.spans(gold)
        return [x for x in spans if x.label_ in self.labels and x.label_ not in unknown]

    def name(self, gold: Span) -> Name:
        others = (link for link in links_of(gold)[1:] if is_answer(link, self.register))
        return _name(gold, gold.kb_id_)._replace(others=tuple(others))

    def linked(self, example: Example, links: LinksByPlace | None = None) -> Linked:
        """Leave out, on both sides, the names that have no gold link.

        `links` stand in for those of the predicted spans.
        """
        doc = example.reference
        gold = list(map(self.name, self.spans(doc)))
        on_offer = set(self.labels) - set(unknown_labels(doc))
        predicted = [
            _name(span, span.kb_id_ if links is None else links.get(place_key(span), ""))
            for span in self.task.spans(example.predicted)
            if span.label_ in on_offer and self._is_annotated(doc, span)
        ]
        can_err = {x: self._can_err(x, gold) for x in predicted if x.link not in ("", NIL)}
        return Linked(
            [name for name in gold if name.link != NIL and is_answer(name.link, self.register)],
            [name for name, is_judged in can_err.items() if is_judged],
            [name for name, is_judged in can_err.items() if not is_judged],
        )

    def _is_annotated(self, gold: Doc, predicted: Span) -> bool:
        """Tell whether annotators decided on all the words, which only entities can leave open."""
        if not self.task.exclusive:
            return True
        words = gold.char_span(predicted.start_char, predicted.end_char, alignment_mode="expand")
        return words is None or all(token.ent_iob for token in words)

    def _can_err(self, predicted: Name, gold: Sequence[Name]) -> bool:
        alike = (
            name for name in gold if name.label == predicted.label and name.likeness(predicted)
        )
        nearest = max(alike, key=predicted.likeness, default=None)
        return nearest is None or is_answer(nearest.link, self.register)


def _name(span: Span, link: str) -> Name:
    return Name(span.start_char, span.end_char, span.label_, link)
