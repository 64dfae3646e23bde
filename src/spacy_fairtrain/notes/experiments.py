"""What the learning curve and the remedies show."""

import math

from ..formatting import duration, number, with_interval
from ..metrics import METRICS
from .base import note_kind

Change = tuple[float, float, float]
"""A change in a score, and its interval."""


@note_kind
def training_models(count: int, seconds: float) -> str:
    time = f", which should take {duration(seconds)}" if seconds else ""
    return (
        f"Training {count} model(s){time}. Each writes its progress to log.jsonl in its folder. If "
        "you stop, the finished ones are kept."
    )


@note_kind
def study_plan(folds: int, workers: int) -> str:
    return (
        f"The study trains one model, and then {folds} more to cross-validate it, {workers} at a "
        f"time. So it takes about {1 + math.ceil(folds / workers)} times as long as the first "
        "model takes to train and test. You can stop with Ctrl+C, and go on later with the same "
        "command."
    )


@note_kind
def what_is_clear(comparisons: int, seeds: int | None = None) -> str:
    """`seeds` is how often each model was trained, where trained models are compared."""
    sentence = (
        f"A change is called clear only if chance cannot explain it, allowing for {comparisons} "
        "comparison(s)"
    )
    if seeds is None:
        return f"{sentence}."
    if seeds > 1:
        return f"{sentence} and for the luck of training, measured with {seeds} seeds."
    return f"{sentence}. With one seed, a change can still be the luck of one training."


@note_kind
def doubling_the_data(metric: str, change: Change, *, is_clear_gain: bool) -> str:
    verdict = "The dev set does not show that more annotation would help."
    if is_clear_gain:
        verdict = "More annotation is likely to help."
    return (
        f"Doubling the training set, from half to all, changed the dev {METRICS[metric].words} by "
        f"{with_interval(*change, 3)}. {verdict}"
    )


@note_kind
def weakest_group(attribute: str, group: str, change: Change, *, is_clear_gain: bool) -> str:
    verdict = "which does not show that more of it would help"
    if is_clear_gain:
        verdict = "so annotate more of it first"
    return (
        f"The weakest group is {attribute} = {group}. Its score changed by "
        f"{with_interval(*change, 3)}, {verdict}."
    )


@note_kind
def gap_without_remedy(attribute: str, worse: str, better: str, metric: str, gap: float) -> str:
    return (
        f"On dev, {attribute} = {worse} did worst and {better} best. On test, their gap in "
        f"{METRICS[metric].words} is {number(gap, 3)} without a remedy."
    )


@note_kind
def gap_not_borne_out() -> str:
    return "The test set does not bear out the gap on dev, so there may be none to mend."


@note_kind
def remedy_chosen(remedy: str, change: Change, gap: float, *, is_clear_gain: bool) -> str:
    outcome = "a clear gain" if is_clear_gain else "no clear gain"
    return (
        f"{remedy} was chosen on dev. On test it changes the worse group's score by "
        f"{with_interval(*change, 3)}, {outcome}, and the gap to {number(gap, 3)}."
    )


@note_kind
def levelling_down(remedy: str, *, is_clear: bool) -> str:
    if is_clear:
        return f"{remedy} narrows the gap only because the better group got worse."
    return f"{remedy} narrows the gap only by a fall for the better group, which may be chance."


@note_kind
def no_remedy_chosen() -> str:
    return "No remedy did better on dev than the model without one, so none is chosen."


@note_kind
def no_remedy_helped() -> str:
    return "No remedy clearly helped the worse group on test."


@note_kind
def selection_not_tried() -> str:
    return "Selecting on the worst group was not tried: this model has no steps to select among."


@note_kind
def thresholds_not_tried(reason: str) -> str:
    return f"Thresholds were not tried: {reason}."


@note_kind
def thresholds_need_group(criterion: str, attribute: str) -> str:
    return (
        f"The thresholds aim at {criterion}, and need each text's {attribute} when predicting; "
        "without it the usual threshold applies."
    )
