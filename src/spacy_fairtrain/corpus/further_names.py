"""The entries that a gold span names beside its own: the other Tuppen, or the person in a place.

A span has one link, and the task ner keeps no span within another. But those persons are named.
"""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from ..schema import LINKS, NIL, span_key
from .records import Annotation

if TYPE_CHECKING:
    from spacy.tokens import Span

NESTED = "nested_names"
"""Among a gold span's attributes, the label, offset, words and link of each name within it."""


def remember_nested(kept: Iterable[Annotation], lost: Iterable[Annotation], text: str) -> None:
    """Note each linked name that was `lost` on the span that it lies in."""
    if not (linked := [each for each in lost if each.link not in ("", NIL)]):
        return
    for outer in kept:
        within = [
            [name.label, name.start - outer.start, text[name.start : name.end], link]
            for name in linked
            if outer.start <= name.start and name.end <= outer.end
            for link in _links(name)
            if link not in _links(outer)
        ]
        if within:
            outer.attributes = outer.attributes | {NESTED: json.dumps(within, ensure_ascii=False)}


def further_attributes(attributes: Mapping[str, str]) -> dict[str, str]:
    """Keep the attributes that `further_names` reads."""
    return {key: attributes[key] for key in (LINKS, NESTED) if key in attributes}


def attributes_of(span: "Span") -> dict[str, str]:
    stored = span.doc.user_data.get("span_attributes", {})
    return further_attributes(stored.get(span_key(span), {})) if stored else {}


def further_names(name: Annotation) -> Iterator[Annotation]:
    """Yield a name for each further entry. The name must have its `quote`."""
    for link in _links(name):
        if link != name.link:
            yield replace(name, link=link)
    maker = {key: x for key, x in name.attributes.items() if key == "annotator"}
    for label, offset, words, link in _nested(name):
        inner = replace(name, label=label, link=link, attributes=maker)
        if (name.quote or "").startswith(words, offset):  # or the text was edited since
            start = name.start + offset
            inner = replace(inner, start=start, end=start + len(words), quote=words)
        yield inner


def further_names_of(span: "Span") -> list[Annotation]:
    if not (attributes := attributes_of(span)):
        return []
    name = Annotation(span.label_, span.start_char, span.end_char, quote=span.text)
    return list(further_names(replace(name, link=span.kb_id_, attributes=attributes)))


def _links(name: Annotation) -> list[str]:
    ids = name.attributes.get(LINKS, "").split()
    return ids if name.link in ids else [name.link]


def _nested(name: Annotation) -> list[tuple[str, int, str, str]]:
    try:
        rows = json.loads(name.attributes.get(NESTED, "[]"))
        return [(str(label), int(at), str(words), str(link)) for label, at, words, link in rows]
    except (ValueError, TypeError):  # a source's own attribute of this name
        return []
