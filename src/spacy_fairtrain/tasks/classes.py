"""Giving a whole text one class (`textcat`), or any number of them (`textcat_multilabel`)."""

from __future__ import annotations

from abc import abstractmethod
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from ..errors import InputError
from ..metrics import ALL, SEVEN
from ..schema import unknown_labels
from ..text.replies import NO_LABEL
from .annotations import Annotation, Copy, decisions, krippendorff_alpha
from .base import AS_IF_NOTHING_FOUND, WholeTexts
from .counts import (
    Array,
    Block,
    Counts,
    Forecasts,
    class_block,
    exclusive_overall,
    summed,
    unfit_block,
)
from .mistakes import Mistake, mistake_on_text
from .weighted_scores import class_scores, reweighted, weights_of

if TYPE_CHECKING:
    from spacy.tokens import Doc
    from spacy.training import Example


@dataclass(frozen=True)
class Decisions:
    """Tables with a row for each text and a column for each label."""

    labels: list[str]
    has: Array
    given: Array
    scores: Array
    """The model's probabilities, with NaN where it gave none."""
    known: Array
    """Whether the gold annotation says anything of the label."""
    sizes: Array | None = None
    """How many texts each row stands for in the confusion matrix, if not one."""


class Classes(WholeTexts):
    has_classes = True
    score_key = "cats_macro_f"
    has_macro_average = True
    default_model = "linear"
    exports = ("labelstudio",)
    has_rounds = True

    @abstractmethod
    def _gold(self, gold_scores: Array) -> tuple[Array, Array]:
        """Tell from the gold `cats` which labels each text has, and for which that is known."""

    @abstractmethod
    def _add_overall(self, counts: Counts, table: Decisions) -> None:
        """Put the counts and forecasts for all labels in front of those for each."""

    def set_gold(self, doc: Doc, annotations: Sequence[Annotation], absent: Sequence[str]) -> None:
        doc.cats = dict.fromkeys(absent, 0.0) | {each.label: 1.0 for each in annotations}

    def count(self, examples: Sequence[Example], known: Sequence[Collection[str]] = ()) -> Counts:
        counts = self.count_decisions(self._decisions(examples))
        counts.blocks = reweighted(counts.blocks, examples, by_length=False)
        return counts

    def count_decisions(self, table: Decisions) -> Counts:
        usable = table.known & ~np.isnan(table.scores)
        counts = Counts([])
        unused: list[Block] = []
        for column, label in enumerate(table.labels):
            if label == NO_LABEL:
                continue
            has, given = table.has[:, column], table.given[:, column]
            block = class_block(label, has, given, table.known[:, column])
            (counts.blocks if has.any() or given.any() else unused).append(block)
            texts = np.flatnonzero(usable[:, column])
            counts.forecasts.append(
                Forecasts(label, texts, table.scores[texts, column], has[texts])
            )
        counts.blocks = counts.blocks or unused
        self._add_overall(counts, table)
        if np.isin(table.scores[usable], (0, 1)).all():  # a bare decision is no probability
            counts.forecasts = []
        return counts

    def _decisions(self, examples: Sequence[Example]) -> Decisions:
        gold = [example.reference for example in examples]
        predicted = [example.predicted for example in examples]
        if not all(doc.cats for doc in predicted):
            problem = "Some texts have no predicted classes."
            raise InputError(problem, "Does the pipeline have a classifier?")
        labels = sorted({label for doc in (*gold, *predicted) for label in doc.cats})

        def scores(docs: Sequence[Doc]) -> Array:
            return np.array([[doc.cats.get(label, np.nan) for label in labels] for doc in docs])

        has, known = self._gold(scores(gold))
        chosen = [set(self.labels(doc)) for doc in predicted]
        given = np.array([[label in classes for label in labels] for classes in chosen])
        return Decisions(labels, has, given, scores(predicted), known)

    def baseline(self, train: Sequence[Doc]) -> Callable[[Doc], None]:
        frequencies = Counter(label for doc in train for label in self.labels(doc))
        unknown = Counter(label for doc in train for label in unknown_labels(doc))
        shares = {
            label: count / max(count, len(train) - unknown[label])
            for label, count in frequencies.most_common()
        }
        ranked = sorted(shares, key=lambda label: -shares[label])
        cats = {label: float(label == ranked[0] or shares[label] > 0.5) for label in ranked}
        return lambda doc: doc.cats.update(cats)

    def spacy_scores(self, examples: Sequence[Example], **options: Any) -> dict[str, Any]:
        from spacy.scorer import Scorer

        known = [label for each in examples for label in each.predicted.cats]
        # spaCy would overlook the texts of a class that the model lacks.
        gold = [label for each in examples for label, has in each.reference.cats.items() if has]
        labels = list(options.pop("labels", None) or dict.fromkeys([*known, *gold]))
        weights = weights_of(examples)
        if weights is None and NO_LABEL not in labels:
            options["multi_label"] = not self.exclusive
            return Scorer.score_cats(examples, "cats", labels=labels, **options)
        table = self._decisions(examples)
        columns = {label: table.labels.index(label) for label in labels}
        blocks = [
            unfit_block(table.given[:, n])
            if label == NO_LABEL
            else class_block(label, table.has[:, n], table.given[:, n], table.known[:, n])
            for label, n in columns.items()
        ]
        blocks = reweighted(blocks, examples, by_length=False)
        probabilities = {label: np.nan_to_num(table.scores[:, n]) for label, n in columns.items()}
        weights = np.ones(len(examples)) if weights is None else weights
        return class_scores(blocks, probabilities, weights, exclusive=self.exclusive)

    def as_json(self, annotations: Sequence[Annotation], text: str) -> dict[str, Any]:
        if all(each.score is None for each in annotations):
            return {"prediction": [each.label for each in annotations]}
        return {"prediction": {each.label: each.score for each in annotations}}

    def label_studio_results(self, annotations: Sequence[Annotation]) -> list[dict[str, Any]]:
        choices = [annotation.label for annotation in annotations if annotation.label]
        return [{"type": "choices", "value": {"choices": choices}}]


class OneClass(Classes):
    name = "textcat"
    headline_metric = "accuracy"
    config_part = "textcat"
    baseline_words = "always the commonest class"

    def annotations(self, doc: Doc) -> list[Annotation]:
        if not doc.cats:
            return []
        likeliest = max(doc.cats, key=doc.cats.__getitem__)
        return [Annotation(likeliest, score=doc.cats[likeliest])]

    def is_annotated(self, doc: Doc) -> bool:
        return any(doc.cats.values())

    def agreement(self, documents: Sequence[Sequence[Copy]]) -> tuple[str, float | None]:
        items = [[copy.annotations[0].label for copy in copies] for copies in documents]
        return "Krippendorff's alpha", krippendorff_alpha(items)

    def mistakes(self, example: Example) -> Iterator[Mistake]:
        (gold,), (given,) = self.annotations(example.reference), self.annotations(example.predicted)
        if gold.label != given.label:
            yield mistake_on_text(
                example.reference,
                "wrong_label",
                gold_label=gold.label,
                predicted_label=given.label,
                confidence=given.score,
            )

    def _gold(self, gold_scores: Array) -> tuple[Array, Array]:
        has = gold_scores == np.nanmax(gold_scores, axis=1, keepdims=True)
        return has, np.ones_like(has)

    def _add_overall(self, counts: Counts, table: Decisions) -> None:
        right = np.asarray((table.has & table.given).any(axis=1))
        counts.blocks.insert(0, exclusive_overall(right, ~right))
        labels = table.labels
        cells = table.has.argmax(axis=1) * len(labels) + table.given.argmax(axis=1)
        counts.confusion = [
            (labels[cell // len(labels)], labels[cell % len(labels)], int(n) if n % 1 == 0 else n)
            for cell, n in enumerate(np.bincount(cells, table.sizes).tolist())
            if n
        ]
        confidence = np.nanmax(table.scores, axis=1)
        counts.forecasts.insert(0, Forecasts(ALL, np.arange(len(right)), confidence, right))


class SeveralClasses(Classes):
    name = "textcat_multilabel"
    exclusive = False
    without_prediction_words = AS_IF_NOTHING_FOUND
    headline_metric = "f1"
    config_part = "textcat_multilabel"
    baseline_words = "always the commonest label, and any that most texts have"

    def annotations(self, doc: Doc) -> list[Annotation]:
        scored = sorted(doc.cats.items())
        return [Annotation(label, score=score) for label, score in scored if score >= 0.5]

    def is_annotated(self, doc: Doc) -> bool:
        return bool(doc.cats)

    def agreement(self, documents: Sequence[Sequence[Copy]]) -> tuple[str, float | None]:
        labels = sorted(
            {label for copies in documents for copy in copies for label in decisions(copy)}
        )
        items = []
        for copies in documents:
            answers = [decisions(copy, labels) for copy in copies]
            items += [[given[label] for given in answers if label in given] for label in labels]
        return "Krippendorff's alpha", krippendorff_alpha(items)

    def mistakes(self, example: Example) -> Iterator[Mistake]:
        gold, predicted = example.reference, example.predicted
        has, given = self.labels(gold), self.labels(predicted)
        for label in (*gold.cats, NO_LABEL):
            score = predicted.cats.get(label, 0)
            if label in has and label not in given:
                yield mistake_on_text(gold, "untagged", gold_label=label, confidence=1 - score)
            elif label in given and label not in has:
                yield mistake_on_text(gold, "false_hit", predicted_label=label, confidence=score)

    def _gold(self, gold_scores: Array) -> tuple[Array, Array]:
        return gold_scores >= 0.5, ~np.isnan(gold_scores)

    def _add_overall(self, counts: Counts, table: Decisions) -> None:
        unfit = np.asarray(table.given[:, np.array(table.labels) == NO_LABEL].any(axis=1))
        counts.blocks.insert(0, summed([*counts.blocks, unfit_block(unfit)], SEVEN))
        usable = table.known & ~np.isnan(table.scores)
        texts = np.nonzero(usable)[0]
        counts.forecasts.insert(0, Forecasts(ALL, texts, table.scores[usable], table.has[usable]))


TASKS = [OneClass(), SeveralClasses()]
