"""What the rounds of annotation tell the user."""

from collections.abc import Sequence

from ..messages import Message


def nothing_left(focus: str) -> tuple[str, str]:
    """Return the problem and the remedy for a pool that has no passage to offer."""
    if "=" in focus:
        return (
            f"No passage is left in the units with {focus} that are set aside for testing.",
            "Add texts of that group to the pool, from other units.",
        )
    return "Every passage of this kind has been offered already.", "Add texts to the pool."


def model_lags_behind(command: str) -> Message:
    return Message(
        "model_lags_behind",
        "WARNING: this batch was chosen without your latest annotations. For a better one, delete "
        f"its folder, run `{command}`, and suggest again.",
        "warning",
    )


def model_gives_no_probabilities() -> Message:
    return Message(
        "model_gives_no_probabilities",
        "This model gives no probabilities, so passages were chosen by the variety of its spans.",
    )


def rounds_without_answer(numbers: Sequence[int]) -> Message:
    return Message(
        "rounds_without_answer",
        f"Round {', '.join(map(str, numbers))} has no answer yet. Its passages are not offered "
        "again, and you can still annotate them.",
    )


def test_set_not_reviewed() -> Message:
    return Message(
        "test_set_not_reviewed",
        "The test set was left out. Correcting only what a model disagrees with would raise its "
        "score, and not make it truer.",
    )


def what_looks_wrong(
    kind: str, gold: tuple[str, str] | None, proposal: tuple[str, str] | None
) -> str:
    """Word a review's finding. Each side is a span's words, which a class lacks, and a label."""
    now, instead = _in_words(gold), _in_words(proposal)
    return {
        "missing": f"Missing: {instead}?",
        "superfluous": f"Is {now} right?",
        "inconsistent": f"Here {now}, but elsewhere {instead}.",
    }.get(kind, f"Not {now}, but {instead}?")


def _in_words(annotation: tuple[str, str] | None) -> str:
    words, label = annotation or ("", "")
    return f"“{words}” as {label}" if words else label
