"""The connections between persons that a model misses in held-out texts, and those it makes up."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain

import numpy as np
from spacy.tokens import Doc

from ..corpus.further_names import further_names_of
from ..corpus.shared_texts import text_key
from ..linking.docs import names_in
from ..linking.register import Register
from ..metrics import ALL
from ..schema import drawn, sampling_weights
from .connections import Place, Within, connections, place_of
from .link_rates import Row, Share, Texts
from .linked_texts import Linked
from .register_fields import Field

Pair = tuple[str, str]


@dataclass
class Company:
    """Who is named in one place, by the annotators and by the model."""

    doc: Doc
    """The place's first passage, which has its unit, weight and groups."""
    gold: set[str] = field(default_factory=set)
    predicted: set[str] = field(default_factory=set)
    unjudged: set[str] = field(default_factory=set)
    """Whom the model gave for the names that have no gold link."""
    names: int = 0
    without_link: int = 0


def are_whole(held_out: Sequence[Doc], others: Sequence[Doc]) -> bool:
    """Tell whether every document is held out whole. `others` are those that were trained on.

    Those that happen to be whole are the short ones, and so cannot stand for the rest.
    """
    documents: dict[str, dict[int, Doc]] = {}
    for doc in held_out:
        documents.setdefault(doc.user_data["id"], {})[doc.user_data.get("offset", 0)] = doc
    for doc in others:
        passages = documents.get(doc.user_data["id"])
        if passages and doc.user_data.get("offset", 0) not in passages:
            return False
    for passages in documents.values():
        docs = [passages[offset] for offset in sorted(passages)]
        if drawn(docs[0]) and drawn(docs[0])["document"] != text_key(doc.text for doc in docs):
            return False
    return True


def companies(
    docs: Sequence[Doc],
    linked: Sequence[Linked],
    is_person: Callable[[str, str], bool],
    lacking: Share,
    within: Within,
    persons: Collection[str] = (),
) -> list[Company]:
    """Gather the persons of each place. `is_person` takes a name's label and link.

    The register's `persons` count within another name too, as they do in the network.
    """
    places: dict[Place, Company] = {}

    def at(doc: Doc, start: int) -> Company:
        return places.setdefault(place_of(doc, start, within), Company(doc))

    for doc, text, without, names in zip(docs, linked, *lacking[:2], strict=True):
        at(doc, 0).without_link += without
        at(doc, 0).names += names
        for name in text.gold:
            at(doc, name.start).gold.update(x for x in name.links if is_person(name.label, x))
        for further in (x for span in names_in(doc) for x in further_names_of(span)):
            if further.link in persons:
                at(doc, further.start).gold.add(further.link)
        for name in text.predicted:
            if is_person(name.label, name.link):
                at(doc, name.start).predicted.add(name.link)
        for name in text.unjudged:
            if is_person(name.label, name.link):
                at(doc, name.start).unjudged.add(name.link)
    return list(places.values())


def connection_rows(
    places: Sequence[Company], groups: Sequence[str], fields: Sequence[Field], register: Register
) -> Iterator[Row]:
    """Estimate the shares of missed and of false connections, by the texts and by the persons."""
    texts = Texts.of([place.doc for place in places], groups)
    lacking = Share(*np.array([(place.without_link, place.names) for place in places]).T)
    yield from texts.rows(ALL, _shares(places, lambda pair: True), lacking)
    persons = {person for place in places for person in place.gold | place.predicted}
    for each in fields:
        values = {person: each.value(person, register) for person in persons}
        for value in sorted(set(filter(None, values.values()))):
            inside = {person for person in persons if values[person] == value}
            for group, is_counted in _kinds_of_pair(value, inside).items():
                for row in texts.overall().rows(ALL, _shares(places, is_counted), lacking):
                    yield row | {"attribute": each.title, "group": group}


def _kinds_of_pair(value: str, inside: set[str]) -> Mapping[str, Callable[[Pair], bool]]:
    return {
        f"one or both {value}": lambda pair: not inside.isdisjoint(pair),
        f"both {value}": inside.issuperset,
    }


def _shares(places: Sequence[Company], is_counted: Callable[[Pair], bool]) -> dict[str, Share]:
    missed = [_absent(place.gold, place.predicted, is_counted) for place in places]
    false = [_absent(place.predicted, place.gold, is_counted) for place in places]
    return {
        "connections_missed": Share(*np.array(missed).T),
        "connections_false": Share(*np.array(false).T),
    }


def _absent(
    persons: Collection[str], others: set[str], is_counted: Callable[[Pair], bool]
) -> tuple[int, int, float]:
    """Count one place's connections that the other side lacks, as a `Share` wants them."""
    pairs = list(filter(is_counted, connections(persons)))
    degrees = Counter(chain.from_iterable(pairs))  # a person who is lost takes so many along
    absent = sum(not others.issuperset(pair) for pair in pairs)
    return absent, len(pairs), sum(degree**2 for degree in degrees.values()) / 2


def false_at_worst(places: Sequence[Company]) -> float | None:
    """Give the false share if the model is wrong on every name that has no gold link."""
    if all(place.unjudged <= place.predicted for place in places):
        return None
    counts = [_absent(x.predicted | x.unjudged, x.gold, lambda pair: True)[:2] for x in places]
    weights = sampling_weights([place.doc for place in places]) or [1] * len(places)
    false, given = np.array(weights) @ np.array(counts)
    return float(false / given) if given else None


def distinct_pairs(places: Sequence[Company]) -> dict[str, int]:
    """Count the edges of the network of these texts alone, in which each pair counts once."""
    gold = {pair for place in places for pair in connections(place.gold)}
    predicted = {pair for place in places for pair in connections(place.predicted)}
    return {
        "gold": len(gold),
        "missed": len(gold - predicted),
        "predicted": len(predicted),
        "false": len(predicted - gold),
    }
