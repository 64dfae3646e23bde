"""Giving a whole text a number, such as its year (`regression`)."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from statistics import median
from typing import TYPE_CHECKING, Any

import numpy as np

from ..errors import InputError
from ..schema import VALUE_KEY
from .annotations import Annotation, Copy, krippendorff_alpha
from .base import CountErrors, WholeTexts
from .counts import Counts, error_block
from .mistakes import Mistake, mistake_on_text
from .weighted_scores import weights_of

if TYPE_CHECKING:
    from spacy.tokens import Doc
    from spacy.training import Example


class Numbers(WholeTexts):
    name = "regression"
    errors_have_size = True
    numeric = True
    keeps_case = True
    score_key = "r2"
    headline_metric = "mae"
    default_model = "linear"
    config_part = "regression"
    baseline_words = "always the median"
    exports = ("labelstudio",)

    def set_gold(self, doc: Doc, annotations: Sequence[Annotation], absent: Sequence[str]) -> None:
        doc.cats = {VALUE_KEY: float(annotations[0].label)} if annotations else {}

    def annotations(self, doc: Doc) -> list[Annotation]:
        return [Annotation(VALUE_KEY, score=doc.cats[VALUE_KEY])] if self.is_annotated(doc) else []

    def is_annotated(self, doc: Doc) -> bool:
        return VALUE_KEY in doc.cats

    def labels(self, doc: Doc) -> list[str]:
        return []

    def strata(self, docs: Sequence[Doc]) -> list[list[str]]:
        """Name for each Doc the fifth of all numbers that its own lies in."""
        values = [doc.cats[VALUE_KEY] for doc in docs]
        edges = np.unique(np.quantile(values, [0, 0.2, 0.4, 0.6, 0.8], method="lower"))
        lower_edges = edges[np.searchsorted(edges, values, "right") - 1]
        return [[f"from {edge:.6g}"] for edge in lower_edges]

    def amount(self, score: float | None) -> float:
        return score or 0

    def merge(self, copies: Sequence[Copy]) -> list[Annotation]:
        first = copies[0].annotations[0]
        middle = repr(median(_numbers(copies)))
        if middle != first.label:
            first.label = middle
            first.repairs.append("the annotators' median was taken")
        return [first]

    def agreement(self, documents: Sequence[Sequence[Copy]]) -> tuple[str, float | None]:
        items = [_numbers(copies) for copies in documents]
        return "Krippendorff's alpha", krippendorff_alpha(items, interval=True)

    def count(self, examples: Sequence[Example], known: Sequence[Collection[str]] = ()) -> Counts:
        if not all(self.is_annotated(example.predicted) for example in examples):
            problem = "Some texts have no predicted number."
            raise InputError(problem, "Does the pipeline do regression?")
        gold, predicted = np.array([_gold_and_predicted(example) for example in examples]).T
        block = error_block(gold, predicted)
        intervals = [example.predicted.user_data.get("interval") for example in examples]
        if all(intervals):
            low, high = np.array(intervals).T
            counts = {**block.counts, "covered": (low <= gold) & (gold <= high)}
            block = block._replace(counts=counts, metrics=(*block.metrics, "coverage"))
        return Counts([block])

    def count_errors(self, examples: Sequence[Example]) -> dict[str, CountErrors]:
        errors = self.count(examples).blocks[0].counts
        return {VALUE_KEY: CountErrors(-errors["signed"], errors["squared"], known=True)}

    def mistakes(self, example: Example) -> Iterator[Mistake]:
        """Yield the mistake, with the size of the error in the place of a confidence."""
        gold, predicted = _gold_and_predicted(example)
        if gold != predicted:
            yield mistake_on_text(
                example.reference,
                "too_high" if predicted > gold else "too_low",
                gold_label=gold,
                predicted_label=round(predicted, 4),
                confidence=abs(predicted - gold),
            )

    def flips(self, before: Sequence[Example], after: Sequence[Example]) -> list[tuple[int, int]]:
        """Count a number as altered if it moves a tenth of the gold numbers' deviation."""
        gold, old = np.array([_gold_and_predicted(example) for example in before]).T
        new = np.array([example.predicted.cats[VALUE_KEY] for example in after])
        return [(int(moved), 1) for moved in np.abs(old - new) > gold.std() / 10]

    def baseline(self, train: Sequence[Doc]) -> Callable[[Doc], None]:
        middle = median(doc.cats[VALUE_KEY] for doc in train)
        return lambda doc: doc.cats.update({VALUE_KEY: middle})

    def spacy_scores(self, examples: Sequence[Example], **options: Any) -> dict[str, Any]:
        examples = [each for each in examples if self.is_annotated(each.reference)]
        if not examples:
            return dict.fromkeys(("mae", "rmse", "r2"))
        gold, predicted = np.array([_gold_and_predicted(each) for each in examples]).T
        mean = partial(np.average, weights=weights_of(examples))
        squared, variance = (float(mean((gold - each) ** 2)) for each in (predicted, mean(gold)))
        # Where all gold numbers are equal, R² is 1 or 0, as scikit-learn has it.
        r2 = 1 - squared / variance if np.ptp(gold) else float(squared == 0)
        return {"mae": float(mean(np.abs(predicted - gold))), "rmse": squared**0.5, "r2": r2}

    def as_json(self, annotations: Sequence[Annotation], text: str) -> dict[str, Any]:
        return {"prediction": annotations[0].score}

    def label_studio_results(self, annotations: Sequence[Annotation]) -> list[dict[str, Any]]:
        return [{"type": "number", "value": {"number": annotations[0].score}}]


def _numbers(copies: Sequence[Copy]) -> list[float]:
    return [float(copy.annotations[0].label) for copy in copies]


def _gold_and_predicted(example: Example) -> tuple[float, float]:
    return example.reference.cats[VALUE_KEY], example.predicted.cats[VALUE_KEY]


TASKS = [Numbers()]
