"""Whether the gains have flattened, and what the next hour is best spent on."""

from collections.abc import Mapping
from math import isnan
from typing import Any, Literal

from ..audit.contrast import Scores
from ..display.formatting import with_interval
from ..fields.bins import MISSING
from ..messages import Command, Message

FLAT, SMALL = 0.02, 0.05
"""A gain that is surely below these counts as none, and as small."""

State = Literal["too_early", "rising", "flat", "nearly_flat", "unknown"]
Trained = tuple[Scores, int]
"""A model's scores on today's test set, and its number of training words."""

_OPENINGS = {
    "rising": "The score is still rising.",
    "flat": "The gains have flattened.",
    "nearly_flat": "The gains are small at most.",
    "unknown": "The test set is too small to tell whether the gains have flattened.",
}


def is_far_smaller(words: int, now: int) -> bool:
    """Tell whether a model can show a trend. A small step gains little even on a steep curve."""
    return words <= 2 / 3 * now


def trend(latest: Trained, earlier: Trained | None) -> tuple[State, Message]:
    if earlier is None:
        sentence = "It is too early to tell whether the gains have flattened."
        return "too_early", Message("too_early_for_a_trend", sentence)
    gain = latest[0].minus(earlier[0])
    state: State = "unknown"
    if gain.low > 0:
        state = "rising"
    elif gain.high < SMALL:
        state = "flat" if gain.high < FLAT else "nearly_flat"
    return state, Message(
        "trend",
        f"{_OPENINGS[state]} From {earlier[1]:,} to {latest[1]:,} training words it changed by "
        f"{with_interval(*gain)}.",
    )


def next_hour(state: State, scores: Scores, pool: Mapping[str, Any]) -> Message:
    """Give one piece of advice, with its `focus`. `pool` is what conversion.json says of it."""
    can_train, can_test = (role not in pool.get("used_up", ()) for role in ("train", "test"))
    # An interval takes two units, however many passages the one has.
    can_test = can_test and not (isnan(scores.score().low) and pool.get("test_units", 2) < 2)
    train, test = (sum(each[role] for each in pool.get("rounds", ())) for role in ("train", "test"))
    # Test passages alone never change the verdict's models, so a flat one could not be revised.
    can_improve = can_train and (state not in ("flat", "nearly_flat") or 0 < train <= test)
    group = _least_known_group(scores, pool)
    if can_improve and (state == "rising" or not can_test):
        what, focus = "training passages, which improve the model", "training"
    elif can_improve:
        what, focus = "both training and test passages", ""
    elif can_test and group:
        attribute, name, spare = group
        what = (
            f"test passages with {attribute} = {name}, where the score is least certain. That "
            f"group has {spare:,} more test unit(s)"
        )
        focus = f"{attribute}={name}"
    elif can_test:
        what, focus = "test passages, which narrow the interval", "test"
    else:
        return Message(
            "pool_used_up",
            "More annotation would gain little: the test units have little left to tell. Only "
            "texts from other units would narrow the interval.",
        )
    command = Command("label" if pool.get("on_page") else "suggest", focus)
    return Message("next_hours", f"The next hour is best spent on {what}.", command=command)


def _least_known_group(scores: Scores, pool: Mapping[str, Any]) -> tuple[str, str, int] | None:
    """Return the group with the widest interval, of those that have test units to spare.

    More passages of the same units would help little.
    """
    spare = {
        (attribute, group): count
        for attribute, groups in pool.get("spare_test_units", {}).items()
        for group, count in groups.items()
        if count and group != MISSING
    }

    def width(key: tuple[str, str]) -> float:
        score = scores.score(key) if key in scores.samples else None
        return 1.0 if score is None or isnan(score.low) else score.high - score.low

    least_known = max(spare, key=width, default=None)
    return (*least_known, spare[least_known]) if least_known else None
