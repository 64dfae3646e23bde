"""The rates, the criteria that compare them, and what each is called in plain words."""

from dataclasses import dataclass
from typing import NamedTuple

ALL = "(all)"


class Criterion(NamedTuple):
    name: str
    concept: str
    meaning: str


@dataclass(frozen=True)
class Metric:
    """A ratio of weighted sums of counts."""

    name: str
    words: str
    numerator: dict[str, float]
    denominator: dict[str, float]
    criterion: Criterion | None = None
    higher_is_better: bool = True
    proportion: bool = True


def _ones(*names: str) -> dict[str, float]:
    return dict.fromkeys(names, 1.0)


_EVERY = _ones("tp", "fp", "fn", "tn")
_MISSES = {
    "untagged": "not tagged at all",
    "wrong_label": "given the wrong label",
    "wrong_boundary": "given the wrong boundary",
}

_METRICS = [
    Metric(
        "f1",
        "F-score",
        {"tp": 2},
        {"tp": 2, "fp": 1, "fn": 1},
        Criterion(
            "f1", "overall", "Precision and recall in one number: is it as high for this group?"
        ),
    ),
    Metric(
        "macro_f1",
        "mean F-score of the labels",
        {},
        {},
        Criterion(
            "macro_f1", "overall", "Is the mean of the labels' F-scores as high for this group?"
        ),
    ),
    Metric("balanced_accuracy", "balanced accuracy", {}, {}),
    Metric("auc", "AUC", {}, {}),
    Metric(
        "accuracy",
        "accuracy",
        _ones("tp", "tn"),
        _EVERY,
        Criterion("accuracy", "overall", "Is the model right as often for this group?"),
    ),
    Metric(
        "positive_rate",
        "share given the label",
        _ones("tp", "fp"),
        _EVERY,
        Criterion(
            "statistical_parity",
            "independence",
            "Does the model give the label as often in this group, rightly or not?",
        ),
    ),
    Metric(
        "recall",
        "recall",
        _ones("tp"),
        _ones("tp", "fn"),
        Criterion(
            "equal_opportunity",
            "separation",
            "Of what is really there, does the model find as much in this group?",
        ),
    ),
    Metric(
        "false_positive_rate",
        "false alarm rate",
        _ones("fp"),
        _ones("fp", "tn"),
        Criterion(
            "predictive_equality",
            "separation",
            "Where the label does not belong, is it wrongly given as often in this group?",
        ),
        False,
    ),
    Metric(
        "precision",
        "precision",
        _ones("tp"),
        _ones("tp", "fp"),
        Criterion(
            "predictive_parity",
            "sufficiency",
            "When the model gives the label, is it right as often in this group?",
        ),
    ),
    Metric("base_rate", "share that has the label", _ones("tp", "fn"), _EVERY),
    Metric(
        "mae",
        "mean absolute error",
        _ones("absolute"),
        _ones("count"),
        Criterion("error_ratio", "overall", "Is the model's number as far off for this group?"),
        False,
        False,
    ),
    Metric(
        "signed_error",
        "mean signed error",
        _ones("signed"),
        _ones("count"),
        Criterion(
            "signed_error",
            "overall",
            "Is the model's number too high or too low by the same amount for this group?",
        ),
        False,
        False,
    ),
    Metric("coverage", "share inside their interval", _ones("covered"), _ones("count")),
    Metric("recall_seen", "recall on names seen in training", _ones("seen_found"), _ones("seen")),
    Metric(
        "recall_unseen",
        "recall on names not seen in training",
        _ones("unseen_found"),
        _ones("unseen"),
    ),
    *(
        Metric(kind, f"share {words}", _ones(kind), _ones("tp", "fn"))
        for kind, words in _MISSES.items()
    ),
    Metric(
        "links_missed",
        "share of links between persons missed",
        _ones("links_missed"),
        _ones("links"),
    ),
]
METRICS = {metric.name: metric for metric in _METRICS}
CRITERIA = {metric.criterion.name: metric for metric in _METRICS if metric.criterion}

AVERAGES = ("macro_f1", "balanced_accuracy", "auc")
"""These are no ratio of counts."""
SEVEN = (
    "positive_rate",
    "recall",
    "false_positive_rate",
    "precision",
    "accuracy",
    "f1",
    "base_rate",
)
PER_SPAN = ("recall", "precision", "f1")
PER_TOKEN = ("positive_rate", "false_positive_rate", "accuracy", "base_rate")
DETAILS = ("recall_seen", "recall_unseen", *_MISSES, "links_missed")
FIVE = (
    "statistical_parity",
    "equal_opportunity",
    "predictive_equality",
    "predictive_parity",
    "accuracy",
)
