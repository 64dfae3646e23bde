"""From Docs to documents of mentions, and from links back to `kb_id`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Protocol

from ..schema import SPANS_KEY, meta_of, span_key
from .mentions import Document, Link, mention_at

if TYPE_CHECKING:
    from spacy.tokens import Doc, Span

LINK_SCORES = "link_scores"


class Links(Protocol):
    def link(self, document: Document) -> list[Link]: ...


def names_in(doc: "Doc") -> list["Span"]:
    spans = doc.spans.get(SPANS_KEY, doc.ents)
    return sorted(spans, key=lambda span: (span.start, -span.end, span.label_))


def link_scores(doc: "Doc") -> dict[str, float]:
    """Return the probabilities of a Doc's links, by `span_key`."""
    return dict(doc.user_data.get(LINK_SCORES, {}))


def documents_of(docs: Iterable["Doc"]) -> list[Document]:
    """Make one document of the passages that share an id."""
    return [document_of(passages) for passages in _by_document(docs)]


def link_docs(linker: Links, docs: Iterable["Doc"]) -> None:
    """Link the passages of each document together. The links that they had play no part."""
    for passages in _by_document(docs):
        links = iter(linker.link(document_of(passages).without_links()))
        for doc in passages:
            set_links(doc, {span_key(span): next(links) for span in names_in(doc)})


def set_links(doc: "Doc", links: Mapping[str, Link]) -> None:
    """Put links, by `span_key`, on a Doc's entities and on its group of spans."""
    for span in doc.ents:
        for token in span:
            token.ent_kb_id_ = links[key].entity if (key := span_key(span)) in links else ""
    if SPANS_KEY in doc.spans:
        group = doc.spans[SPANS_KEY]
        for position, span in enumerate(list(group)):
            span.kb_id_ = links[key].entity if (key := span_key(span)) in links else ""
            group[position] = span
    doc.user_data[LINK_SCORES] = {key: link.score for key, link in links.items() if link.entity}


def document_of(passages: Sequence["Doc"]) -> Document:
    mentions = []
    for doc in passages:
        text, offset = doc.text, _offset(doc)
        for span in names_in(doc):
            own = mention_at(text, span.start_char, span.end_char, span.label_, span.kb_id_)
            mentions.append(replace(own, start=offset + own.start, end=offset + own.end))
    first = passages[0]
    return Document(str(first.user_data.get("id", "")), tuple(mentions), meta_of(first))


def _by_document(docs: Iterable["Doc"]) -> list[list["Doc"]]:
    groups: dict[str | int, list[Doc]] = {}
    for position, doc in enumerate(docs):
        groups.setdefault(str(doc.user_data.get("id", "")) or position, []).append(doc)
    return [sorted(passages, key=_offset) for passages in groups.values()]


def _offset(doc: "Doc") -> int:
    return int(doc.user_data.get("offset", 0))
