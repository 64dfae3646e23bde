"""Reading the two loss curves, and saying in words how a run went."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import median
from typing import Any

from ..messages import RERUN, Message

REMEDIES = {
    "not_learning": (
        "Check that the labels fit the texts. If you changed the learning rate, restore it."
    ),
    "underfitting": "Train for longer: raise `training.epochs` in the corpus file.",
    "overfitting": "More steps will not help. More annotation or a stronger encoder may.",
    "converged": "More steps will not help. To do better, try another model or annotate more.",
    "no_curve": "",
}


@dataclass(frozen=True)
class Diagnosis:
    state: str
    step: int
    evidence: str

    def __str__(self) -> str:
        title = self.state.replace("_", " ").capitalize()
        return f"{title}: {self.evidence} {REMEDIES[self.state]}".strip()


def diagnosis_message(stored: Mapping[str, Any]) -> Message:
    """Make a message of the diagnosis in training.json."""
    state, text = stored["state"], stored["text"]
    if state == "not_learning":
        return Message(state, text, "warning")
    return Message(state, text, command=RERUN if state == "underfitting" else None)


def diagnose(log: Sequence[Mapping[str, Any]]) -> Diagnosis:
    """Tell how a run went, from a row for each evaluation as log.jsonl has them."""
    steps, last = [row["step"] for row in log], log[-1]
    if len(log) == 1:
        return Diagnosis("no_curve", last["step"], "this model is not trained step by step.")
    if any(
        row[key] is None or not math.isfinite(row[key])
        for row in log
        for key in ("train_loss", "dev_loss")
    ):
        return Diagnosis(
            "not_learning", last["step"], f"by step {last['step']} the loss was no longer a number."
        )
    train, dev = (_smooth([row[key] for row in log]) for key in ("train_loss", "dev_loss"))
    ending = (
        f"at step {steps[-1]} the training loss is {last['train_loss']:.3g} and the dev loss "
        f"{last['dev_loss']:.3g}"
    )
    earlier = min(len(log) - 2, 2 * (len(log) - 1) // 3)
    falling = train[-1] < 0.9 * train[earlier]
    # Any model soon learns to predict nothing or the usual class, which lowers the loss.
    stuck = (
        len(log) > 3
        and train[-1] > 0.95 * train[1]
        and last["score"] <= max(log[0]["score"], 0) + 0.02
    )
    if (train[-1] > 0.97 * train[0] or stuck) and not falling:
        return Diagnosis(
            "not_learning", steps[-1], f"the training loss has hardly fallen; {ending}."
        )
    # Smoothing makes neighbours equal, and then the loss as printed decides.
    lowest = min(range(len(log)), key=lambda at: (dev[at], log[at]["dev_loss"]))
    negligible = dev[-1] < 0.01 * dev[0] and last["score"] > 0.98
    ends_best = last["score"] > max(row["score"] for row in log[:-1])
    if not negligible and dev[-1] > 1.1 * dev[lowest] and train[-1] < 0.9 * train[lowest]:
        risen = f"dev loss has risen since step {steps[lowest]}"
        if ends_best:
            evidence = (
                f"the dev score was best at the last step. The {risen}, so the model may be too "
                f"sure of itself; {ending}."
            )
            return Diagnosis("converged", steps[-1], evidence)
        evidence = f"the {risen} while the training loss fell; {ending}."
        return Diagnosis("overfitting", steps[lowest], evidence)
    dev_falling = dev[-1] < 0.9 * dev[earlier]
    # A wide gap between the two does no harm while the dev set still gains.
    still_gaining = dev[-1] < 0.98 * min(dev[:-1]) or ends_best
    if not negligible and not still_gaining and train[-1] < min(dev[-1] / 3, 0.2 * train[0]):
        since = next(step for step, a, b in zip(steps, train, dev, strict=True) if a < b / 3)
        evidence = "the model has fitted its training set far better than the dev set"
        return Diagnosis("overfitting", since, f"since step {since} {evidence}; {ending}.")
    if not negligible and falling and (dev_falling or dev[-1] < 1.5 * train[-1]):
        return Diagnosis(
            "underfitting", steps[-1], f"the training loss is still falling; {ending}."
        )
    if not negligible and dev[-1] < 0.9 * train[-1]:
        return Diagnosis(
            "underfitting", steps[-1], f"the dev loss is below the training loss; {ending}."
        )
    level = max(1.1 * dev[-1], 0.01 * dev[0]) if negligible else 1.1 * dev[-1]
    settled = next(step for step, loss in zip(steps, dev, strict=True) if loss <= level)
    return Diagnosis(
        "converged", settled, f"the dev loss has been level since step {settled}; {ending}."
    )


def _smooth(values: list[float]) -> list[float]:
    """Take medians of three, which ignore one stray evaluation, with Tukey's rule at the end."""
    if len(values) < 5:
        return values
    inner = [median(values[n - 1 : n + 2]) for n in range(1, len(values) - 1)]
    return [values[0], *inner, median([values[-1], inner[-1], 3 * inner[-1] - 2 * inner[-2]])]
