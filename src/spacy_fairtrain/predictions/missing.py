"""What becomes of the texts for which a system gave nothing."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..corpus.records import Annotation, Record
from ..errors import InputError, listing
from ..messages import Message
from ..tasks import Task
from ..tasks.counts import Array
from ..text.label_spellings import numbers_in
from .output import Output, Predictions

LEAVE_OUT = "leave_out"
MISSING_CHOICES = (
    "--missing wrong counts the texts without a prediction as wrong, and --missing leave_out "
    "scores only the others."
)


def texts_to_score(
    lacking: Sequence[Any], outputs: Sequence[Output], task: Task, missing: str | None
) -> Array:
    """Mark the texts to score, the same for all systems. `lacking` marks each one's gaps."""
    gaps = np.array(lacking, dtype=bool)
    is_left_out = np.asarray(gaps.any(axis=0) & (missing == LEAVE_OUT))
    if len(is_left_out) and is_left_out.all():
        raise InputError("No text has a prediction from every system.", "Give --missing wrong.")
    for own, output in zip(gaps, outputs, strict=True):
        if left_out := int(is_left_out.sum()):
            sentence = (
                f"WARNING: {left_out:,} of {len(own):,} text(s) lack a prediction, and were left "
                f"out as asked. The scores are those of the other {len(own) - left_out:,} alone."
            )
            output.notes.insert(0, Message("missing_left_out", sentence, "warning"))
        elif own.any() and task.is_trainable:  # the scores of generated text count their own
            lack = f"{own.sum():,} of {len(own):,} text(s) have no prediction"
            sentence = f"WARNING: {lack}, and {task.without_prediction_words}."
            output.notes.insert(0, Message("missing_count_as_wrong", sentence, "warning"))
    return np.asarray(~is_left_out)


def read_numbers(
    gold: Sequence[Record],
    predictions: Predictions,
    output: Output,
    decimal: str | None,
    missing: str | None,
) -> None:
    """Turn replies into numbers. Those that give none are missing."""
    given = [each[0] if each else Annotation("") for each in predictions]
    read = numbers_in((each.label for each in given if each.label and each.score is None), decimal)
    numbers = np.array([read.get(each.label, each.score) for each in given], dtype=float)
    places = [
        f"{record.id or f'line {record.line}'}{f' has {each.label[:30]!r}' if each.label else ''}"
        for record, each, number in zip(gold, given, numbers, strict=True)
        if np.isnan(number)
    ]
    truth = np.array([float(record.annotations[0].label) for record in gold])
    settled = settle_numbers(truth, numbers, places, output, missing).tolist()
    predictions[:] = [None if np.isnan(x) else [Annotation(repr(x))] for x in settled]


def settle_numbers(
    gold: Array, numbers: Array, places: Sequence[str], output: Output, missing: str | None
) -> Array:
    """Stop at missing numbers unless the user has decided: no stand-in is right for all uses."""
    is_missing = ~np.isfinite(numbers)
    if not is_missing.any() or (missing == LEAVE_OUT and not is_missing.all()):
        return numbers
    if not missing or is_missing.all():
        raise InputError(
            f"{is_missing.sum():,} of {len(numbers):,} predictions are missing or hold no number "
            f"({listing(places[:3], quote=str)}).",
            "Complete them, or decide: --missing wrong scores each as the worst number in the "
            "range, and --missing leave_out scores only the other texts.",
            file=output.name,
        )
    known = np.concatenate([gold, numbers[~is_missing]])
    low, high = known.min(), known.max()
    sentence = (
        f"WARNING: {int(is_missing.sum()):,} number(s) are missing, and each is scored as {low:g} "
        f"or {high:g}, whichever is further from the gold."
    )
    output.notes.append(Message("worst_stands_in", sentence, "warning"))
    return np.where(is_missing, np.where(gold - low > high - gold, low, high), numbers)
