"""Messages on how an audit read its input, and on what bears on its scores."""

import math
from collections.abc import Mapping

from ..formatting import with_interval
from ..messages import RERUN, Message

_MOST_SPELLINGS = 5


def _spellings(read_as: Mapping[str, str]) -> str:
    pairs = list(read_as.items())[:_MOST_SPELLINGS]
    return ", ".join(f"{old!r} as {new!r}" for old, new in pairs)


def unit_chosen(field: str) -> Message:
    return Message(
        "unit_chosen",
        f"Texts with the same {field!r} count as one unit in the intervals. `unit` names another "
        'field, or "none".',
        command=RERUN,
    )


def documents_independent() -> Message:
    return Message(
        "documents_independent", "No unit was given, so each document counts as independent."
    )


def group_spellings_joined(attribute: str, read_as: Mapping[str, str]) -> Message:
    more = " and more" if len(read_as) > _MOST_SPELLINGS else ""
    sentence = f"In {attribute}, spellings were read as one: {_spellings(read_as)}{more}."
    return Message("group_spellings_joined", sentence)


def label_spellings_joined(read_as: Mapping[str, str]) -> Message:
    return Message(
        "label_spellings_joined",
        f"Labels that differ only in spelling were read as one: {_spellings(read_as)}.",
    )


def one_gold_class() -> Message:
    return Message(
        "one_gold_class",
        "Every row has the same gold class, so the scores say nothing of any other.",
    )


def examples_without_gold(count: int) -> Message:
    return Message(
        "examples_without_gold",
        f"{count} example(s) have no gold annotation set, and were not scored.",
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


def weights_set_aside() -> Message:
    return Message(
        "weights_set_aside",
        "Only some of these texts are from a test set with sampling weights, so every text counts "
        "once. The scores describe these texts. For the pool's, audit that test set alone.",
    )


def unchecked_left_out(count: int) -> Message:
    return Message(
        "unchecked_left_out",
        f"{count:,} text(s) were not scored, because nobody has checked their labels.",
    )


def reviewed_texts_scored(count: int) -> Message:
    return Message(
        "reviewed_texts_scored",
        f"WARNING: {count:,} of the scored documents were corrected in a review. A review finds "
        "only the slips that a model disagrees with, so the scores may be too high.",
        "warning",
    )


def chosen_passages_scored(count: int) -> Message:
    return Message(
        "chosen_passages_scored",
        f"WARNING: {count:,} of the scored passages were chosen for being hard, and not at random, "
        "so the scores do not hold for the pool.",
        "warning",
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
