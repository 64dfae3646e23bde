"""What a reader of corrected counts must know."""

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


def sample_is_random() -> Message:
    return Message(
        "sample_is_random",
        "The test passages are a random sample of the pool, weighted by their chance of being "
        "drawn. Passages that you annotated are counted as you annotated them.",
    )


def sample_unfinished(done: int, drawn: int) -> Message:
    return Message(
        "sample_unfinished",
        f"The first {done:,} of the {drawn:,} drawn rows have an answer, and are the sample.",
    )


def random_rows_assumed(*, has_unit: bool) -> Message:
    sentence = (
        "The correction assumes that the checked rows were drawn at random. If they were "
        "picked for being legible, famous or doubtful, it can be wrong."
    )
    sentence += "" if has_unit else " If whole books or authors were drawn, name them as the unit."
    return Message("random_rows_assumed", sentence)
