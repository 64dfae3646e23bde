"""Messages on how an audit read its input, and on what bears on its scores."""

import math
from collections.abc import Mapping

from ..display.formatting import with_interval
from ..messages import Message

_MOST_SPELLINGS = 5


def _spellings(read_as: Mapping[str, str]) -> str:
    pairs = list(read_as.items())[:_MOST_SPELLINGS]
    return ", ".join(f"{old!r} as {new!r}" for old, new in pairs)


def group_spellings_joined(attribute: str, read_as: Mapping[str, str]) -> Message:
    more = " and more" if len(read_as) > _MOST_SPELLINGS else ""
    sentence = f"In {attribute}, spellings were read as one: {_spellings(read_as)}{more}."
    return Message("group_spellings_joined", sentence)


def label_spellings_joined(read_as: Mapping[str, str]) -> Message:
    return Message(
        "label_spellings_joined",
        f"Labels that differ only in spelling were read as one: {_spellings(read_as)}.",
    )


def perhaps_trained_on_these() -> Message:
    return Message(
        "perhaps_trained_on_these",
        "If the model was trained on any of these texts, its scores are too high.",
    )


def about_file(file: str, remark: str) -> Message:
    return Message("about_file", f"{file}: {remark}.")


def passages_weighted() -> Message:
    return Message(
        "passages_weighted",
        "The texts had unequal chances of being drawn for testing, and all scores are weighted to "
        "allow for that. The counts beside a score, and in the confusion matrix, are then what an "
        "even sample of the same precision would have.",
    )


def accuracy_follows_the_mix() -> Message:
    return Message(
        "accuracy_follows_the_mix",
        "The classes are uneven, so a group's accuracy also depends on how much of the commonest "
        "class it has. Each class's recall does not: compare that too.",
    )


def fits_no_label(counts: Mapping[str, int]) -> Message:
    shown = [f"{' '.join(reply.split())[:50]!r} ({times:,})" for reply, times in counts.items()]
    more = f" and {len(shown) - 5:,} more" if len(shown) > 5 else ""
    return Message(
        "fits_no_label",
        f"{sum(counts.values()):,} prediction(s) fit no label, and count as wrong: "
        f"{', '.join(shown[:5])}{more}.",
    )


Bounded = tuple[float, float, float]
"""A value, and the ends of its interval."""


def correlation(model: Bounded) -> str:
    return f"Spearman's correlation with the annotated numbers is {with_interval(*model, 3)}."


def correlation_beside_cosine(model: Bounded, cosine: Bounded, difference: Bounded) -> Message:
    sentence = correlation(model)
    if math.isnan(model[0]):
        sentence = (
            "There is no Spearman's correlation: the pairs are too few, or their numbers equal."
        )
    elif not math.isnan(cosine[0]):
        verdict = "not clearly better or worse"
        if difference[1] > 0 or difference[2] < 0:
            verdict = "clearly better" if difference[0] > 0 else "clearly worse"
        sentence += (
            " The plain cosine of the two texts, with no training, has "
            f"{with_interval(*cosine, 3)}. The difference is {with_interval(*difference, 3)}, so "
            f"the model ranks the pairs {verdict}."
        )
    return Message("correlation", sentence)
