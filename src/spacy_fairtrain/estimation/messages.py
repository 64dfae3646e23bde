"""What a reader of corrected counts must know."""

from collections.abc import Sequence

from ..display.formatting import with_interval
from ..errors import listing
from ..messages import Command, Message


def random_sample_assumed() -> Message:
    return Message(
        "random_sample_assumed",
        "The corrected counts assume that a group's annotated units are a random sample of that "
        "group. If they were picked for being legible, famous or typical, the correction can be "
        "wrong.",
    )


def errors_from_crossval() -> Message:
    return Message(
        "errors_from_crossval",
        "The errors were measured by cross-validation, on models trained like this one.",
    )


def errors_from_test_set_alone() -> Message:
    return Message("errors_from_test_set_alone", "The errors were measured on the test set.")


def errors_from_test_set(*, crossval_is_stale: bool) -> Message:
    advice = "Run `crossval` first to use every annotated unit."
    if crossval_is_stale:
        advice = "The results of `crossval` are out of date; run it again to use every unit."
    return Message(
        "errors_from_test_set",
        f"{errors_from_test_set_alone()} {advice}",
        command=Command("crossval"),
    )


def vocabulary_far_apart(groups: Sequence[tuple[str, str]], new: float, usual: float) -> Message:
    """Say that many words are new in these groups or, with no group, in the whole corpus."""
    where = listing(map(" = ".join, groups), 5, quote=str) if groups else "the corpus"
    return Message(
        "vocabulary_far_apart",
        f"The vocabulary of {where} is far from the annotated sample's: up to {new:.0%} of its "
        f"words are new, where {usual:.0%} is usual. The model may err there in ways that were "
        "not measured.",
    )


def sample_is_random() -> Message:
    return Message(
        "sample_is_random",
        "The test passages are a random sample of the pool, weighted by their chance of being "
        "drawn. Passages that you annotated are counted as you annotated them.",
    )


def random_rows_assumed(*, has_unit: bool) -> Message:
    sentence = (
        "The corrected counts assume that the checked rows were drawn at random. If they were "
        "picked for being legible, famous or doubtful, the correction can be wrong."
    )
    if has_unit:
        return Message("random_rows_assumed", sentence)
    return Message(
        "random_rows_assumed",
        f"{sentence} If whole books or authors were drawn, name them as the unit.",
    )


def sample_weighted(attributes: Sequence[str]) -> Message:
    return Message(
        "sample_weighted",
        f"The share of checked rows differs by {listing(attributes, quote=str)}, so they were "
        "weighted to match the whole table.",
    )


def labels_never_predicted(labels: Sequence[str]) -> Message:
    return Message(
        "labels_never_predicted",
        f"WARNING: {listing(labels)} is among the checked labels, and never predicted. A slip?",
        "warning",
    )


def labels_never_checked(labels: Sequence[str]) -> Message:
    return Message(
        "labels_never_checked",
        f"No checked row has {listing(labels)}, which the system predicts. If it is no label, "
        "name those that are with --labels.",
    )


def rows_without_prediction(count: int) -> Message:
    return Message(
        "rows_without_prediction",
        f"{count:,} row(s) have no predicted label. The correction allows for them as misses.",
    )


def sample_unfinished(count: int) -> Message:
    return Message(
        "sample_unfinished",
        f"WARNING: {count:,} row(s) of the sample have no answer, and count as unchecked. That is "
        "harmless if the work was broken off, but not if the hard ones were skipped.",
        "warning",
    )


def question_scored(question: str, texts: int, f1: tuple[float, float, float]) -> Message:
    return Message(
        "question_scored",
        f"{question!r} was annotated in {texts:,} held-out texts, and its F-score there is "
        f"{with_interval(*f1)}.",
    )
