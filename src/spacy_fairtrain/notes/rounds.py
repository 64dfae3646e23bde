"""What the rounds of annotation tell the user."""

from collections.abc import Sequence
from pathlib import Path

from ..formatting import with_interval
from .base import note_kind


def nothing_annotated(folders: Sequence[Path]) -> tuple[str, str]:
    """Return the problem and the remedy for a pool that has no answer yet."""
    if not folders:
        return "Nothing of the pool is annotated yet.", "Run: weasel run suggest"
    return (
        "No passage has an answer yet.",
        f"Annotate the batch in {folders[-1]}, and save the result there, as its README.txt says.",
    )


def nothing_left(focus: str) -> tuple[str, str]:
    """Return the problem and the remedy for a pool that has no passage to offer."""
    if "=" in focus:
        return (
            f"No passage is left in the units with {focus} that are set aside for testing.",
            "Add texts of that group to the pool, from other units.",
        )
    return "Every passage of this kind has been offered already.", "Add texts to the pool."


@note_kind
def units_set_aside(test: int, total: int) -> str:
    return f"{test:,} of the pool's {total:,} units are set aside for testing, and will stay so."


@note_kind
def copies_in_the_pool(count: int) -> str:
    return (
        f"{count:,} text(s) have a copy, a reprint or an excerpt elsewhere. Each serves for "
        "testing or for training, and never for both."
    )


@note_kind
def design_begun_afresh() -> str:
    return (
        "WARNING: the `unit` or `fresh_start` has changed, so other units are now set aside, and "
        "the test set begins anew. Earlier passages train the model, unless they lie in those "
        "units."
    )


@note_kind
def test_units_used_up() -> str:
    return "The units that are set aside for testing have no more passages."


@note_kind
def model_lags_behind(command: str) -> str:
    return (
        "WARNING: this batch was chosen without your latest annotations. For a better one, delete "
        f"its folder, run `{command}`, and suggest again."
    )


@note_kind
def model_gives_no_probabilities() -> str:
    return "This model gives no probabilities, so passages were chosen by the variety of its spans."


@note_kind
def rounds_without_answer(numbers: Sequence[int]) -> str:
    return (
        f"Round {', '.join(map(str, numbers))} has no answer yet. Its passages are not offered "
        "again, and you can still annotate them."
    )


@note_kind
def test_set_not_reviewed() -> str:
    return (
        "The test set was left out. Correcting only what a model disagrees with would raise its "
        "score, and not make it truer."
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


@note_kind
def too_early_for_a_trend() -> str:
    return "It is too early to tell whether the gains have flattened."


@note_kind
def trend(state: str, before: int, now: int, gain: float, low: float, high: float) -> str:
    opening = {
        "rising": "The score is still rising.",
        "flat": "The gains have flattened.",
        "nearly_flat": "The gains are small at most.",
        "unknown": "The test set is too small to tell whether the gains have flattened.",
    }[state]
    return (
        f"{opening} From {before:,} to {now:,} training words it changed by "
        f"{with_interval(gain, low, high)}."
    )


@note_kind
def next_hours(state: str, group: tuple[str, str, int] | None) -> str:
    """Advise on the next round. `group` is the least known one, with its unused test units."""
    testing = "Annotate more test passages: run `suggest` with `--vars.focus test`."
    about_group = ""
    if group and group[2]:
        attribute, name, spare = group
        about_group = (
            f"The score is least certain for {attribute} = {name}, which has {spare:,} more test "
            f'unit(s). To draw from those, add `--vars.focus "{attribute}={name}"`.'
        )
    elif group:
        about_group = (
            f"The score is least certain for {group[0]} = {group[1]}. All its test units are in "
            "use, so only texts from other units would help much."
        )
    if state == "rising":
        advice = (
            "The next hours are best spent on training: run `suggest` with `--vars.focus training`."
        )
    elif state in ("too_early", "unknown"):
        advice = (
            "The next hours are best spent on both training and testing: run `suggest` as it is."
        )
    elif group and group[2]:
        advice = "The next hours are best spent on testing, with `suggest`."
    else:
        advice = f"The next hours are best spent on testing. {testing}"
    return f"{advice} {about_group}".strip()
