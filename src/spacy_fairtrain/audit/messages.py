"""Messages on how an audit read its input, and on what bears on its scores."""

import math
from collections.abc import Mapping

from ..display.formatting import with_interval
from ..messages import Message

_MOST_SPELLINGS = 5


def _spellings(read_as: Mapping[str, str]) -> str:
    return ", ".join(f"{old!r} as {new!r}" for old, new in list(read_as.items())[:_MOST_SPELLINGS])


def group_spellings_joined(attribute: str, read_as: Mapping[str, str]) -> Message:
    more = " and more" if len(read_as) > _MOST_SPELLINGS else ""
    sentence = f"In {attribute}, spellings were read as one: {_spellings(read_as)}{more}."
    return Message("group_spellings_joined", sentence)


def label_spellings_joined(read_as: Mapping[str, str]) -> Message:
    sentence = f"Labels that differ only in spelling were read as one: {_spellings(read_as)}."
    return Message("label_spellings_joined", sentence)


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


def what_is_clear(comparisons: int, seeds: int | None = None) -> Message:
    """`seeds` is how often each model was trained, where trained models are compared."""
    sentence = (
        f"A change is called clear only if chance cannot explain it, allowing for {comparisons} "
        "comparison(s)"
    )
    if seeds is not None and seeds > 1:
        sentence += f" and for the luck of training, measured with {seeds} seeds"
    elif seeds is not None:
        sentence += ". With one seed, a change can still be the luck of one training"
    return Message("what_is_clear", f"{sentence}.")
