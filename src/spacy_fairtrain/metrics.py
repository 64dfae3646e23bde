"""The rates, the criteria that compare them, and what each is called in plain words."""

from dataclasses import dataclass, replace
from math import inf
from typing import NamedTuple

ALL = "(all)"
_QUESTIONS = {
    "f1": "Precision and recall in one number: is it as high for this group?",
    "macro_f1": "Is the mean of the labels' F-scores as high for this group?",
    "balanced_accuracy": "With every class counting the same, is the model right as often here?",
    "accuracy": "Is the model right as often for this group?",
    "positive_rate": "Does the model give the label as often in this group, rightly or not?",
    "recall": "Of what is really there, does the model find as much in this group?",
    "false_positive_rate": (
        "Where the label does not belong, is it wrongly given as often in this group?"
    ),
    "precision": "When the model gives the label, is it right as often in this group?",
    "link_recall": "Are as many of this group's names found and linked to the right entry?",
    "link_accuracy": "Given the annotated names, are as many linked rightly in this group?",
    "mae": "Is the model's number as far off for this group?",
    "signed_error": "Is the model's number too high or too low by the same amount for this group?",
    "exact_match": "Is the answer exactly right as often for this group?",
    "chrf": "Do the outputs share as many runs of letters with the references in this group?",
    "bleu": "Do the outputs share as many runs of words with the references in this group?",
    "rouge_l": "Do as many of the references' words come out, in their order, for this group?",
    "cer": "Must as many characters be changed to get the reference in this group?",
    "wer": "Must as many words be changed to get the reference in this group?",
}
"""What comparing groups by each metric asks."""
_NAMED_CRITERIA = {
    "positive_rate": ("statistical_parity", "independence"),
    "recall": ("equal_opportunity", "separation"),
    "false_positive_rate": ("predictive_equality", "separation"),
    "precision": ("predictive_parity", "sufficiency"),
    "mae": ("error_ratio", "overall"),
}
"""A criterion's name and concept. Any other has its metric's name, and the concept "overall"."""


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
    def criterion(self) -> Criterion | None:
        """The criterion that compares groups by it, if any does."""
        if self.name not in _QUESTIONS:
            return None
        name, concept = _NAMED_CRITERIA.get(self.name, (self.name, "overall"))
        return Criterion(name, concept, _QUESTIONS[self.name])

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
_GOLD = _ones("tp", "fn")
_MISSES = {
    "untagged": "not tagged at all",
    "wrong_label": "given the wrong label",
    "wrong_boundary": "given the wrong boundary",
}


def _mean_error(name: str, words: str, total: str, lowest: float) -> Metric:
    metric = Metric(name, words, _ones(total), _ones("count"), limits=(lowest, inf), digits=2)
    return replace(metric, higher_is_better=False, proportion=False, squares="squared")


def _error_rate(name: str, unit: str) -> Metric:
    edits = f"{unit}_edits"
    metric = Metric(name, f"{unit} error rate", _ones(edits), _ones(f"{unit}s"), limits=(0, inf))
    return replace(
        metric, higher_is_better=False, proportion=False, squares=edits, proportion_below=0.5
    )


_METRICS = [
    Metric("f1", "F-score", {"tp": 2}, {"tp": 2, "fp": 1, "fn": 1}),
    Metric("macro_f1", "mean F-score of the labels", {}, {}),
    Metric("balanced_accuracy", "balanced accuracy", {}, {}),
    Metric("auc", "AUC", {}, {}),
    Metric("accuracy", "accuracy", _ones("tp", "tn"), _EVERY),
    Metric("positive_rate", "share given the label", _ones("tp", "fp"), _EVERY),
    Metric("recall", "recall", _ones("tp"), _ones("tp", "fn")),
    Metric(
        "false_positive_rate",
        "false alarm rate",
        _ones("fp"),
        _ones("fp", "tn"),
        higher_is_better=False,
    ),
    Metric("precision", "precision", _ones("tp"), _ones("tp", "fp")),
    Metric("link_recall", "share found and rightly linked", _ones("link_recall"), _GOLD),
    Metric("link_accuracy", "share rightly linked once marked", _ones("link_accuracy"), _GOLD),
    Metric("base_rate", "share that has the label", _ones("tp", "fn"), _EVERY),
    _mean_error("mae", "mean absolute error", "absolute", lowest=0),
    _mean_error("signed_error", "mean signed error", "signed", lowest=-inf),
    Metric("exact_match", "exact match", _ones("exact"), _ones("count")),
    Metric("chrf", "chrF", {}, _ones("characters")),
    Metric("bleu", "BLEU", {}, _ones("words")),
    Metric("rouge_l", "ROUGE-L", {}, _ones("words")),
    _error_rate("cer", "character"),
    _error_rate("wer", "word"),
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
        "share of pairs of person names with one missed",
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
