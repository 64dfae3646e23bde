"""The rates, the criteria that compare them, and what each is called in plain words."""

from dataclasses import dataclass
from math import inf
from typing import NamedTuple

ALL = "(all)"


class Criterion(NamedTuple):
    name: str
    concept: str
    meaning: str


@dataclass(frozen=True)
class Metric:
    """A ratio of weighted sums of counts or, with no numerator, some other score."""

    name: str
    words: str
    numerator: dict[str, float]
    denominator: dict[str, float]
    criterion: Criterion | None = None
    higher_is_better: bool = True
    proportion: bool = True
    """Whether it gets a proportion's interval, and not a mean's."""
    limits: tuple[float, float] = (0, 1)
    digits: int = 3
    proportion_below: float | None = None
    """A rate that can pass 1 is, while it is small, as skewed as a proportion."""
    squares: str | None = None
    """For a mean, the count that sums the squares of its terms."""

    @property
    def is_counted(self) -> bool:
        """Whether its numerator and denominator mean anything to a reader."""
        return bool(self.numerator)

    @property
    def largest_change(self) -> float:
        """How far apart two values of it can be."""
        return self.limits[1] - self.limits[0]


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
        higher_is_better=False,
        proportion=False,
        limits=(0, inf),
        digits=2,
        squares="squared",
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
        higher_is_better=False,
        proportion=False,
        limits=(-inf, inf),
        digits=2,
        squares="squared",
    ),
    Metric(
        "exact_match",
        "exact match",
        _ones("exact"),
        _ones("count"),
        Criterion("exact_match", "overall", "Is the answer exactly right as often for this group?"),
    ),
    Metric(
        "chrf",
        "chrF",
        {},
        _ones("characters"),
        Criterion(
            "chrf",
            "overall",
            "Do the outputs share as many runs of letters with the references in this group?",
        ),
    ),
    Metric(
        "bleu",
        "BLEU",
        {},
        _ones("words"),
        Criterion(
            "bleu",
            "overall",
            "Do the outputs share as many runs of words with the references in this group?",
        ),
    ),
    Metric(
        "rouge_l",
        "ROUGE-L",
        {},
        _ones("words"),
        Criterion(
            "rouge_l",
            "overall",
            "Do as many of the references' words come out, in their order, for this group?",
        ),
    ),
    *(
        Metric(
            name,
            f"{piece} error rate",
            _ones(f"{piece}_edits"),
            _ones(f"{piece}s"),
            Criterion(
                name,
                "overall",
                f"Must as many {piece}s be changed to get the reference in this group?",
            ),
            higher_is_better=False,
            proportion=False,
            limits=(0, inf),
            squares=f"{piece}_edits",
            proportion_below=0.5,
        )
        for name, piece in (("cer", "character"), ("wer", "word"))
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
