"""Telling which of the user's labels a pretrained recogniser's label means."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from ..corpus.records import Annotation

_SYNONYMS = (
    "per pers person persons persname personname people",
    "loc location locations place places placename gpe geogname toponym ort lieu",
    "org orgname organisation organization organisations organizations institution",
    "fac facility building buildings",
    "work works workofart title",
    "date dates time",
    "event events",
)
_VOTES_OF_A_NAME = 2.5
_FEWEST_VOTES = 3

Pair = tuple[Sequence[Annotation], Sequence[Annotation]]
"""What was found in a text, and its gold."""


def by_name(label: str, labels: Sequence[str], person_labels: Sequence[str] = ()) -> str | None:
    """Return the one of `labels` that is spelt like `label` or, failing that, is its synonym."""
    synonyms = next((row.split() for row in _SYNONYMS if _key(label) in row.split()), [])
    if "person" in synonyms:
        synonyms = [*map(_key, person_labels), *synonyms]
    known = {_key(each): each for each in reversed(labels)}
    return next((known[key] for key in (_key(label), *synonyms) if key in known), None)


def _key(label: str) -> str:
    return re.sub(r"[\W_]", "", label.casefold())


def match_label(
    label: str, labels: Sequence[str], pairs: Iterable[Pair], person_labels: Sequence[str] = ()
) -> str | None:
    """Choose the gold label that a recogniser's spans mostly fall on. Its name counts too.

    With no like name, at least half of its spans must fall on that label.
    """
    votes, spans = Counter[str](), 0
    for found, gold in pairs:
        for span in (each for each in found if each.label == label):
            spans += 1
            if nearest := closest(span, gold):
                votes[nearest.label] += 1
    named = by_name(label, labels, person_labels)
    best = max(labels, key=lambda each: votes[each] + _VOTES_OF_A_NAME * (each == named))
    is_shown = votes[best] >= _FEWEST_VOTES and (named or 2 * votes[best] >= spans)
    return best if is_shown else named


def closest(span: Annotation, others: Iterable[Annotation]) -> Annotation | None:
    """Of the spans that overlap one, return the one whose edges are nearest to its own."""
    return min(
        (each for each in others if each.start < span.end and span.start < each.end),
        key=lambda each: abs(each.start - span.start) + abs(each.end - span.end),
        default=None,
    )
