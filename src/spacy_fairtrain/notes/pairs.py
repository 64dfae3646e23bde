"""What a reader of scores on pairs of texts must know."""

import math

from ..formatting import with_interval
from .base import note_kind

Bounded = tuple[float, float, float]
"""A value, and the ends of its interval."""


@note_kind
def families_as_units(largest: int, pairs: int) -> str:
    return (
        "No unit is named, so each pair is one, with all pairs that are tied to it by a shared "
        f"text. The largest such family has {largest:,} of the {pairs:,} pairs. If several texts "
        "share an author or a source, name that as the `unit`."
    )


def correlation(model: Bounded) -> str:
    return f"Spearman's correlation with the annotated numbers is {with_interval(*model, 3)}."


@note_kind
def correlation_beside_cosine(model: Bounded, cosine: Bounded, difference: Bounded) -> str:
    if math.isnan(model[0]):
        return "There is no Spearman's correlation: the pairs are too few, or their numbers equal."
    sentence = correlation(model)
    if math.isnan(cosine[0]):
        return sentence
    verdict = "not clearly better or worse"
    if difference[1] > 0 or difference[2] < 0:
        verdict = "clearly better" if difference[0] > 0 else "clearly worse"
    return (
        f"{sentence} The plain cosine of the two texts, with no training, has "
        f"{with_interval(*cosine, 3)}. The difference is {with_interval(*difference, 3)}, so the "
        f"model ranks the pairs {verdict}."
    )
