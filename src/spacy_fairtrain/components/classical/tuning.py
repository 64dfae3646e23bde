"""Choosing a learner's regularisation and class weights on texts that it was not fitted to."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from spacy.training import Example
from tqdm import tqdm

from .estimators import LINEAR, SETTINGS, Arrays, fit_each_setting
from .targets import Target

_LARGE_DEV = 1000
"""A dev set of so many texts is enough to choose by. A smaller one joins the inner folds."""
_LARGE_DEV_FOR_SLOW_LEARNERS = 8
_ENOUGH_TO_COMPARE = 600
"""Held-out texts. Further folds would take time, and hardly change the choice."""
_MOST_HEADS_TRIED = 24

Split = tuple[Any, Any]
"""Marks the rows to fit to, and the rows that are held out."""


class Setting(NamedTuple):
    value: float
    is_balanced: bool
    """Whether each class counts as much as any other, however rare."""


@dataclass
class Table:
    """The train and dev sets, with a row for each text or, of a book, for each passage."""

    rows: Any
    truth: Any
    texts: Any
    units: Any
    weights: Any
    """Each text has the same in all, whatever the number of its passages."""
    is_train: Any
    is_original: Any
    """False for a repeated or changed copy, which is never held out."""

    @classmethod
    def of(cls, rows: Any, truth: Any, examples: Sequence[Example], train: int) -> Self:
        """Describe the examples, of which the first `train` are the training set."""
        data = [example.reference.user_data for example in examples]
        texts = [
            (row < train, each.get("id")) if "passages" in each else row
            for row, each in enumerate(data)
        ]
        units = [
            each.get("unit", each.get("id", text)) for each, text in zip(data, texts, strict=True)
        ]
        shares = np.array([1 / each.get("passages", 1) for each in data])
        is_original = np.array([not each.get("copy") for each in data])
        is_train = np.arange(len(data)) < train
        weights = shares / shares.mean()
        return cls(rows, truth, _numbered(texts), _numbered(units), weights, is_train, is_original)

    def by_text(self, values: Any, chosen: Any) -> Any:
        """Average the values of the chosen rows over each text's passages."""
        _, text = np.unique(self.texts[chosen], return_inverse=True)
        sums = np.zeros((text.max() + 1, values.shape[1]))
        np.add.at(sums, text, values[chosen])
        return sums / np.bincount(text)[:, None]

    def inner_folds(self, seed: int) -> list[Split]:
        """Divide all rows into folds of whole units, each with its share of the classes."""
        units, first_rows = np.unique(self.units, return_index=True)
        count = min(len(units), 5 if self.texts.max() < 500 else 3)
        if count < 2:
            return []
        truth = np.nan_to_num(self.truth[first_rows])
        kind = truth[:, 0] if truth.shape[1] == 1 else truth.argmax(axis=1)
        order = np.lexsort((np.random.default_rng(seed).random(len(units)), kind))
        fold = (np.argsort(order) % count)[self.units]
        splits = [(fold != n, (fold == n) & self.is_original) for n in range(count)]
        return [split for split in splits if split[1].any()]


def _numbered(keys: Sequence[object]) -> Any:
    numbers: dict[object, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys])


@dataclass
class Tuner:
    table: Table
    target: Target
    learner: str
    seed: int

    def splits(self) -> list[Split]:
        """Return the dev set if it is large, and else inner folds of the train and dev sets."""
        is_train = self.table.is_train
        large = _LARGE_DEV if self.learner in LINEAR else _LARGE_DEV_FOR_SLOW_LEARNERS
        if len(np.unique(self.table.texts[~is_train])) >= large:
            return [(is_train, ~is_train)]
        return self.table.inner_folds(self.seed)

    def fits(
        self, chosen: Any, heads: Sequence[slice], settings: Sequence[Setting]
    ) -> Iterator[list[Arrays]]:
        """Yield for each head its model under each setting, fitted to the chosen rows."""
        rows, weights = self.table.rows[chosen], self.table.weights[chosen]
        for columns in heads:
            known, targets, classes = self.target.problem(self.table.truth[chosen, columns])
            known_rows = rows if known.all() else rows[known]
            models: list[Arrays] = []
            for is_balanced in dict.fromkeys(setting.is_balanced for setting in settings):
                own = weights[known]
                models += fit_each_setting(
                    self.learner,
                    known_rows,
                    targets[known],
                    classes,
                    self.seed,
                    weights=_balanced(own, targets[known]) if is_balanced else own,
                    values=[each.value for each in settings if each.is_balanced == is_balanced],
                )
            yield models

    def held_out(
        self,
        splits: Sequence[Split],
        heads: Sequence[slice],
        settings: Sequence[Setting],
        on_fit: Callable[[slice, Arrays], None] | None = None,
    ) -> tuple[list[Any], Any]:
        """Return the held-out texts' outputs under each setting, and their truth.

        `on_fit` is shown each model of the first setting.
        """
        columns = np.r_[tuple(heads)]
        raw = np.zeros((len(settings), *self.table.truth.shape), dtype="float32")
        bar = tqdm(
            desc="Fitting", total=len(splits) * len(heads), disable=None, delay=1, leave=False
        )
        with bar:
            for fitted, held in splits:
                rows = self.table.rows[held]
                for head, models in zip(heads, self.fits(fitted, heads, settings), strict=True):
                    for number, model in enumerate(models):
                        raw[number][held, head] = self.target.raw_outputs([model], rows)
                    if on_fit:
                        on_fit(head, models[0])
                    bar.update()
        held = np.any([held for _, held in splits], axis=0)
        outputs = [self.table.by_text(each[:, columns], held) for each in raw]
        return outputs, self.table.by_text(self.table.truth[:, columns], held)

    def best_setting(self, splits: Sequence[Split], *, has_classes: bool) -> Setting:
        """Try each setting, on a spread of the labels if there are many."""
        weightings = (False, True) if has_classes and self.learner != "mlp" else (False,)
        settings = [
            Setting(value, way) for way in weightings for value in SETTINGS[self.learner][1]
        ]
        heads = self.target.heads(self.table.truth.shape[1])
        heads.sort(key=lambda columns: -np.nansum(self.table.truth[:, columns]))
        half = _MOST_HEADS_TRIED // 2
        heads = heads[:half] + heads[half :: 1 + len(heads) // half]
        sizes = np.cumsum([len(np.unique(self.table.texts[held])) for _, held in splits])
        enough = splits[: int(np.searchsorted(sizes, _ENOUGH_TO_COMPARE)) + 1]
        outputs, truth = self.held_out(enough, heads, settings)

        def merit(raw: Any) -> tuple[float, float]:
            """Rate outputs by their decisions and, where those tie, by their loss."""
            offsets, quality = self.target.best_offsets(raw, truth)
            # Strong regularisation only makes scores timid, which their scale will mend.
            scores = (self.target.activate((raw + offsets) * scale) for scale in (1, 3))
            return round(quality, 3), -min(self.target.loss(each, truth) for each in scores)

        merits = [merit(raw) for raw in outputs]
        return settings[merits.index(max(merits))]


def _balanced(weights: Any, classes: Any) -> Any:
    totals = np.bincount(classes, weights)
    return weights * weights.sum() / max(1, np.count_nonzero(totals)) / totals[classes]
