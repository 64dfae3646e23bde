"""Scoring links: on the gold spans, from end to end, and as connections between persons."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from typing import Any, Self

import numpy as np
from spacy.tokens import Span

from ..audit.examples import scorable
from ..audit.mentions import LinkedGroup
from ..config.corpus_file import CorpusFile
from ..config.network import within_of
from ..linking.docs import documents_of
from ..linking.lookup import Lookup
from ..linking.register import Register
from ..metrics import ALL
from ..schema import sampling_weights, unknown_labels
from ..tasks.spans import Spans
from .connection_errors import (
    Company,
    are_whole,
    companies,
    connection_rows,
    distinct_pairs,
    false_at_worst,
)
from .connections import Within
from .held_out import HeldOut
from .link_rates import Row, Share, Texts
from .linked_texts import (
    LINKS_OF_GOLD,
    Judge,
    Linked,
    LinksByPlace,
    gold_links,
    is_answer,
    links_by,
    place_key,
)
from .register_fields import Field, grouping_fields


class Linking:
    """The links of one or more models on their held-out texts."""

    def __init__(
        self, parts: Sequence[HeldOut], corpus: CorpusFile, register: Register, task: Spans
    ) -> None:
        self.parts, self.corpus, self.register = parts, corpus, register
        self.examples = scorable((each for part in parts for each in part.examples), task, [])
        self.docs = [example.reference for example in self.examples]
        self.spans = [
            span
            for doc in self.docs
            for span in task.spans(doc)
            if span.label_ not in unknown_labels(doc)
        ]
        self.gold = gold_links(self.spans, register, corpus.person_labels)
        self.has_predictions = any(
            each.predicted.user_data.get(LINKS_OF_GOLD)
            or any(span.kb_id_ for span in task.spans(each.predicted))
            for each in self.examples
        )
        self.kinds = {x.label: x.kind for x in self.gold if x.is_scored and self.has_predictions}
        """The labels that are scored, and what each names."""
        self.judge = Judge(task, register, self.kinds)
        self.linked = [self.judge.linked(each) for each in self.examples] if self.kinds else []
        self.alone: list[LinksByPlace | None] = [
            example.predicted.user_data.get(LINKS_OF_GOLD) for example in self.examples
        ]

    @classmethod
    def of(cls, parts: Sequence[HeldOut], corpus: CorpusFile, register: Register) -> Self | None:
        """Return nothing unless there is a register, or both sides have links."""
        if not isinstance(task := corpus.task_kind, Spans):
            return None
        predicted = (task.spans(each.predicted) for part in parts for each in part.examples)
        if not register and not any(span.kb_id_ for spans in predicted for span in spans):
            return None
        linking = cls(parts, corpus, register, task)
        return linking if register or linking.gold else None

    def _is_scored(self, kind: str) -> bool:
        """Tell whether all labels of a kind are scored, since some cannot stand for the others."""
        labels = [each.label for each in self.gold if each.kind == kind]
        return bool(labels) and set(labels) <= self.kinds.keys()

    def _fields(self) -> list[Field]:
        return [each for each in grouping_fields(self.register) if self._is_scored(each.kind)]

    def mention_groups(self) -> dict[str, LinkedGroup]:
        """Group the gold names by the fields of their entries, for the audit."""
        position = {id(doc): number for number, doc in enumerate(self.docs)}

        def group_of(field: Field, span: Span) -> str | None:
            return field.value(span.kb_id_, self.register) if span.label_ in self.kinds else None

        def is_found_and_linked(span: Span) -> bool:
            return self.judge.name(span) in self.linked[position[id(span.doc)]].hits

        def is_linked(span: Span) -> bool:
            return self._is_right(span, self.alone[position[id(span.doc)]] or {})

        outcomes = {"link_recall": is_found_and_linked}
        if None not in self.alone:
            outcomes["link_accuracy"] = is_linked
        return {
            field.title: LinkedGroup(partial(group_of, field), outcomes)
            for field in self._fields()
            if field.is_worth_comparing(group_of(field, span) for span in self.spans)
        }

    def scores(self) -> dict[str, Any]:
        """Return what metrics.json holds under `linking`."""
        labels = {each.label for each in self.gold}
        pointers = Counter(
            span.kb_id_
            for span in self.spans
            if span.label_ in labels and span.kb_id_ and not is_answer(span.kb_id_, self.register)
        )
        scores: dict[str, Any] = {
            "entries": len(self.register),
            "has_predictions": self.has_predictions,
            "is_weighted": sampling_weights(self.docs) is not None,
            "labels": [x._asdict() | {"is_scored": x.label in self.kinds} for x in self.gold],
            "no_entry": dict(pointers.most_common()),
            "rates": list(self._link_rows()) if self.kinds else [],
        }
        if self._is_scored("person"):
            scores["connections"], rows = self._connections()
            scores["rates"] += rows
        return scores

    def _link_rows(self) -> Iterator[Row]:
        texts = Texts.of(self.docs, self.corpus.groups)
        systems = {"link": (self.alone, self.linked)}
        if self.register and all(part.train for part in self.parts):
            systems["lookup"] = self._looked_up()
        choices: dict[str, Collection[str]] = {ALL: self.kinds}
        if len(self.kinds) > 1:
            choices |= {label: [label] for label in self.kinds}
        for title, labels in choices.items():
            shares = {
                f"{system}_{name}": share
                for system, (alone, linked) in systems.items()
                for name, share in (
                    self._alone(alone, labels) | _end_to_end(linked, labels)
                ).items()
            }
            of_texts = texts if title == ALL else texts.overall()
            yield from of_texts.rows(title, shares, self._lacking(labels))

    def _looked_up(self) -> tuple[list[LinksByPlace | None], list[Linked]]:
        """Look up the gold spans, and the model's, with the links that its linker learnt from."""
        lookup = Lookup(self.register, self.corpus.person_labels)
        links: dict[int, tuple[LinksByPlace, LinksByPlace]] = {}
        for part in self.parts:
            lookup.fit(documents_of([*part.train, *part.dev]))
            gold = links_by(lookup, [each.reference for each in part.examples])
            predicted = links_by(lookup, [each.predicted for each in part.examples])
            links |= dict(
                zip(map(id, part.examples), zip(gold, predicted, strict=True), strict=True)
            )
        return (
            [links[id(each)][0] for each in self.examples],
            [self.judge.linked(each, links[id(each)][1]) for each in self.examples],
        )

    def _alone(
        self, alone: Sequence[LinksByPlace | None], labels: Collection[str]
    ) -> dict[str, Share]:
        """Count the right links of gold spans, where "not in the register" is an answer too."""
        counts = []
        for doc, links in zip(self.docs, alone, strict=True):
            if links is None:  # another system's predictions, which cannot be asked again
                return {}
            spans = [span for span in self.judge.spans(doc) if span.label_ in labels]
            known = [span for span in spans if is_answer(span.kb_id_, self.register)]
            counts.append((sum(self._is_right(x, links) for x in known), len(known)))
        return {"accuracy": Share(*np.array(counts).T)}

    def _is_right(self, gold: Span, links: LinksByPlace) -> bool:
        return links.get(place_key(gold)) in self.judge.name(gold).links

    def _lacking(self, labels: Collection[str]) -> Share:
        counts = []
        for doc in self.docs:
            links = [span.kb_id_ for span in self.judge.spans(doc) if span.label_ in labels]
            counts.append((sum(not is_answer(link, self.register) for link in links), len(links)))
        return Share(*np.array(counts).T)

    def places(self, within: Within) -> list[Company]:
        """List who is named in each held-out document or passage."""

        def is_person(label: str, link: str) -> bool:
            entry = self.register.get(link)
            return (entry.kind if entry else self.kinds[label]) == "person"

        labels = [label for label, kind in self.kinds.items() if kind == "person"]
        persons = {key for key, entry in self.register.items() if entry.kind == "person"}
        return companies(self.docs, self.linked, is_person, self._lacking(labels), within, persons)

    def _connections(self) -> tuple[dict[str, Any], list[Row]]:
        asked = within_of(self.corpus)
        others = [doc for part in self.parts for doc in (*part.train, *part.dev)]
        within = asked if asked == "passage" or are_whole(self.docs, others) else "passage"
        places = self.places(within)
        facts = {"within": within, "network_within": asked, "places": len(places)}
        fields = [field for field in self._fields() if field.kind == "person"]
        rows = list(connection_rows(places, self.corpus.groups, fields, self.register))
        more = {"distinct": distinct_pairs(places), "false_at_worst": false_at_worst(places)}
        return facts | more, rows


def _end_to_end(texts: Sequence[Linked], labels: Collection[str]) -> dict[str, Share]:
    found, gold, right, predicted = np.array(
        [
            [
                sum(name.label in labels for name in names)
                for names in (text.hits, text.gold, text.hits.values(), text.predicted)
            ]
            for text in texts
        ]
    ).T
    return {
        "precision": Share(right, predicted),
        "recall": Share(found, gold),
        "f1": Share(found + right, gold + predicted),
    }
