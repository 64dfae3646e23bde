"""Messages on how an audit read its input, and on what bears on its scores."""

import math
from collections.abc import Mapping, Sequence

from ..errors import listing
from ..formatting import with_interval
from ..messages import RERUN, Message

_MOST_SPELLINGS = 5


def _spellings(read_as: Mapping[str, str]) -> str:
    pairs = list(read_as.items())[:_MOST_SPELLINGS]
    return ", ".join(f"{old!r} as {new!r}" for old, new in pairs)


def rows_as_units() -> Message:
    return Message(
        "rows_as_units",
        "Each row counts as independent. If some column says which rows share an author or a "
        "source, name it as the unit.",
    )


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


def unit_spellings_joined(attribute: str, count: int) -> Message:
    return Message(
        "unit_spellings_joined",
        f"{count} spelling(s) of {attribute} differ from another only in case, accents, marks, "
        "initials or the order of words, and count as that one.",
    )


def items_without_unit(attribute: str, count: int) -> Message:
    return Message(
        "items_without_unit",
        f"{count} item(s) have no {attribute}; each counts as a unit of its own.",
    )


def group_spellings_joined(attribute: str, read_as: Mapping[str, str]) -> Message:
    more = " and more" if len(read_as) > _MOST_SPELLINGS else ""
    return Message(
        "group_spellings_joined",
        f"In {attribute}, spellings were read as one: {_spellings(read_as)}{more}.",
    )


def label_spellings_joined(read_as: Mapping[str, str]) -> Message:
    return Message(
        "label_spellings_joined",
        f"Labels that differ only in spelling were read as one: {_spellings(read_as)}.",
    )


def binned(attribute: str, values: int) -> Message:
    return Message("binned", f"{attribute} has {values} values, which were put in bins.")


def counted_as_missing(attribute: str, counts: Mapping[str, int], reason: str) -> Message:
    return Message(
        "counted_as_missing",
        f"{sum(counts.values()):,} text(s) are in the group (missing), since their {attribute} "
        f"{reason}: {listing(counts, 5)}.",
    )


def labels_not_in_gold(labels: Sequence[str], never_predicted: Sequence[str]) -> Message:
    sentence = f"Predicted but in no gold annotation, and so always wrong: {listing(labels)}."
    if never_predicted:
        sentence += f" Never predicted: {listing(never_predicted)}."
    return Message("labels_not_in_gold", sentence)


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


def no_mention_has_value(attribute: str) -> Message:
    return Message("no_mention_has_value", f"No gold span has a value for {attribute}.")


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


def too_rare_to_learn(labels: Sequence[str]) -> Message:
    return Message(
        "too_rare_to_learn",
        f"{len(labels):,} label(s) have fewer than five training texts, too few to learn. They "
        "count in the overall scores, but not in the means over labels (mean F-score, balanced "
        f"accuracy and AUC): {listing(labels, 12)}.",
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
    if math.isnan(model[0]):
        return Message(
            "correlation_beside_cosine",
            "There is no Spearman's correlation: the pairs are too few, or their numbers equal.",
        )
    sentence = correlation(model)
    if math.isnan(cosine[0]):
        return Message("correlation_beside_cosine", sentence)
    verdict = "not clearly better or worse"
    if difference[1] > 0 or difference[2] < 0:
        verdict = "clearly better" if difference[0] > 0 else "clearly worse"
    return Message(
        "correlation_beside_cosine",
        f"{sentence} The plain cosine of the two texts, with no training, has "
        f"{with_interval(*cosine, 3)}. The difference is {with_interval(*difference, 3)}, so the "
        f"model ranks the pairs {verdict}.",
    )
