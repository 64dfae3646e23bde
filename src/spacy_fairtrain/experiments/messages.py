"""What the learning curve and the remedies show."""

import math

from ..display.formatting import duration, number, with_interval
from ..messages import Message
from ..metrics import METRICS

Change = tuple[float, float, float]
"""A change in a score, and its interval."""


def training_models(count: int, seconds: float) -> Message:
    time = f", which should take {duration(seconds)}" if seconds else ""
    return Message(
        "training_models",
        f"Training {count} model(s){time}. Each writes its progress to log.jsonl in its folder. If "
        "you stop, the finished ones are kept.",
    )


def study_plan(folds: int, workers: int) -> Message:
    return Message(
        "study_plan",
        f"The study trains one model, and then {folds} more to cross-validate it, {workers} at a "
        f"time. So it takes about {1 + math.ceil(folds / workers)} times as long as the first "
        "model takes to train and test. You can stop with Ctrl+C, and go on later with the same "
        "command.",
    )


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


def doubling_the_data(metric: str, change: Change, *, is_clear_gain: bool) -> Message:
    verdict = "The dev set does not show that more annotation would help."
    if is_clear_gain:
        verdict = "More annotation is likely to help."
    return Message(
        "more_data_helps" if is_clear_gain else "no_gain_from_more_data",
        f"Doubling the training set, from half to all, changed the dev {METRICS[metric].words} by "
        f"{with_interval(*change, 3)}. {verdict}",
    )


def weakest_group(attribute: str, group: str, change: Change, *, is_clear_gain: bool) -> Message:
    verdict = "which does not show that more of it would help"
    if is_clear_gain:
        verdict = "so annotate more of it first"
    return Message(
        "weakest_group",
        f"The weakest group is {attribute} = {group}. Its score changed by "
        f"{with_interval(*change, 3)}, {verdict}.",
    )


def gap_without_remedy(attribute: str, worse: str, better: str, metric: str, gap: float) -> Message:
    return Message(
        "gap_without_remedy",
        f"On dev, {attribute} = {worse} did worst and {better} best. On test, their gap in "
        f"{METRICS[metric].words} is {number(gap, 3)} without a remedy.",
    )


def remedy_chosen(remedy: str, change: Change, gap: float, *, is_clear_gain: bool) -> Message:
    outcome = "a clear gain" if is_clear_gain else "no clear gain"
    return Message(
        "remedy_chosen",
        f"{remedy} was chosen on dev. On test it changes the worse group's score by "
        f"{with_interval(*change, 3)}, {outcome}, and the gap to {number(gap, 3)}.",
    )


def levelling_down(remedy: str, *, is_clear: bool) -> Message:
    cause = "by a fall for the better group, which may be chance"
    if is_clear:
        cause = "because the better group got worse"
    return Message("levelling_down", f"{remedy} narrows the gap only {cause}.")
