"""What the rounds of annotation tell the user."""

from collections.abc import Sequence

from ..display.formatting import with_interval
from ..messages import Command, Message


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


def trend(state: str, before: int, now: int, gain: float, low: float, high: float) -> Message:
    opening = {
        "rising": "The score is still rising.",
        "flat": "The gains have flattened.",
        "nearly_flat": "The gains are small at most.",
        "unknown": "The test set is too small to tell whether the gains have flattened.",
    }[state]
    return Message(
        "trend",
        f"{opening} From {before:,} to {now:,} training words it changed by "
        f"{with_interval(gain, low, high)}.",
    )


def next_hours(state: str, group: tuple[str, str, int] | None) -> list[Message]:
    """Advise on the next round. `group` is the least known one, with its unused test units."""
    command: Command | None = None
    if state == "rising":
        what = "training: run `suggest` with `--focus training`."
        command = Command("suggest", "training")
    elif state in ("too_early", "unknown"):
        what, command = "both training and testing: run `suggest` as it is.", Command("suggest")
    elif group and group[2]:
        what = "testing, with `suggest`."
    else:
        what = "testing. Annotate more test passages: run `suggest` with `--focus test`."
        command = Command("suggest", "test")
    advice = Message("next_hours", f"The next hours are best spent on {what}", command=command)
    return [advice, _least_certain_group(*group)] if group else [advice]


def _least_certain_group(attribute: str, name: str, spare: int) -> Message:
    opening = f"The score is least certain for {attribute} = {name}"
    if not spare:
        return Message(
            "group_used_up",
            f"{opening}. All its test units are in use, so only texts from other units would help "
            "much.",
        )
    return Message(
        "least_certain_group",
        f"{opening}, which has {spare:,} more test unit(s). To draw from those, add "
        f'`--focus "{attribute}={name}"`.',
        command=Command("suggest", f"{attribute}={name}"),
    )
