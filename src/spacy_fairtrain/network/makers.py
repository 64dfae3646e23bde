"""Whose work a connection is. The held-out error describes the model's part alone."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any, Literal

from ..annotate.gold import MODEL, annotator_of
from ..annotate.tei_naming import link_probability
from ..corpus.records import Annotation

Maker = Literal["people", "linker", "model"]
"""The linker's are the names that people marked and it linked."""
_SUREST_FIRST: tuple[Maker, ...] = ("people", "linker", "model")


def maker_of(name: Annotation) -> Maker:
    if annotator_of(name) == MODEL:
        return "model"
    return "people" if link_probability(name) is None else "linker"


def surest(names: Sequence[Annotation]) -> list[Annotation]:
    """Keep those of one person's mentions in a place in which people had the largest part."""
    best = min(map(maker_of, names), key=_SUREST_FIRST.index)
    return [name for name in names if maker_of(name) == best]


def maker_of_pair(a: Annotation, b: Annotation) -> Maker:
    return max(maker_of(a), maker_of(b), key=_SUREST_FIRST.index)


def characters_read(
    text: str, stretches: Iterable[Sequence[Any]], labels: Collection[str]
) -> tuple[int, int]:
    """Count the characters that people annotated for all the `labels`, and all. Spaces are none.

    A stretch is its start, its end and the labels that were not on offer there.
    """
    read = at = 0
    for start, end, unknown in sorted(stretches, key=lambda each: each[0]):
        if end > at and not any(label in labels for label in unknown):
            read, at = read + _size(text[max(start, at) : end]), end
    return read, _size(text)


def _size(text: str) -> int:
    return sum(map(len, text.split()))
