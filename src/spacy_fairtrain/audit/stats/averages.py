"""Scores that are no ratio of counts: means over the labels, and the area under the ROC curve.

Each is expressed as one ratio by unit, so that it gets its interval as every other rate does.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from ...metrics import ALL
from ...tasks import Task
from ...tasks.counts import Block, Counts
from .intervals import Array, Sample, quietly
from .unit_counts import Items, effective_weights

MEANS = ("macro_f1", "balanced_accuracy")


class LabelMeans:
    """The means over labels of each group of one attribute. `samples` are by block and group."""

    def __init__(
        self,
        blocks: Sequence[Block],
        samples: Sequence[list[Sample]],
        task: Task,
        rare_labels: Collection[str],
    ) -> None:
        self.task = task
        self.by_label: dict[str, list[Sample]] = {}
        for block, by_group in zip(blocks, samples, strict=True):
            if block.label not in (ALL, *rare_labels) and "f1" in block.metrics:
                self.by_label[block.label] = by_group
                self.rows = {metric: row for row, metric in enumerate(block.metrics)}

    def labels_of(self, *groups: int) -> tuple[str, ...]:
        """List the labels that are annotated in each of these groups."""
        return tuple(
            label
            for label, samples in self.by_label.items()
            if all(samples[group].denominators[self.rows["recall"]].any() for group in groups)
        )

    def sample(self, metric: str, group: int, labels: Sequence[str]) -> Sample:
        if not labels:
            some = _row(next(iter(self.by_label.values()))[group], 0)
            return replace(some, numerators=0 * some.numerators, denominators=0 * some.numerators)
        of_labels = [self.by_label[label][group] for label in labels]
        if metric == "macro_f1":
            return mean_sample([_row(each, self.rows["f1"]) for each in of_labels])
        rates = [_row(each, self.rows["recall"]) for each in of_labels]
        if not self.task.exclusive:  # each label is a question of its own, with a yes and a no
            alarms = (_row(each, self.rows["false_positive_rate"]) for each in of_labels)
            rates += [_opposite(each) for each in alarms if each.denominators.any()]
        return mean_sample(rates)


def _row(sample: Sample, row: int) -> Sample:
    return replace(
        sample, numerators=sample.numerators[[row]], denominators=sample.denominators[[row]]
    )


def _opposite(sample: Sample) -> Sample:
    return replace(sample, numerators=sample.denominators - sample.numerators)


@quietly
def mean_sample(per_label: Sequence[Sample]) -> Sample:
    """Express the mean of the labels' rates as one ratio.

    It has the same value and, to first order, the same variance.
    """
    first = per_label[0]
    above = np.array([sample.numerators[0] for sample in per_label])
    below = np.array([sample.denominators[0] for sample in per_label])
    totals = (below @ first.copies)[:, None]
    rates = (above @ first.copies)[:, None] / totals
    size = len(per_label) ** 2 / (1 / totals).sum()
    denominators = size * (below / totals).mean(axis=0)
    numerators = rates.mean() * denominators + size * ((above - rates * below) / totals).mean(
        axis=0
    )
    return Sample(numerators[None], denominators[None], first.copies, first.units, np.array([True]))


def auc_samples(
    counts: Counts, items: Items, item_of_row: Array, rare_labels: Collection[str]
) -> dict[str, Sample]:
    """Return each label's AUC against the rest and, under ALL, their mean."""
    samples, factors = {}, {block.label: block.reweighting for block in counts.blocks}
    for label, rows, probabilities, outcomes in counts.forecasts:
        if label != ALL and outcomes.any() and not outcomes.all():
            item = item_of_row[rows]
            units = rows if items.units is None else items.units[item]
            count = len(item_of_row) if items.units is None else int(items.units.max()) + 1
            weights = np.ones(len(rows))
            if items.sampling is not None:
                factor = factors.get(label)
                sampling = items.sampling if factor is None else items.sampling * factor
                weights = effective_weights(sampling[item], np.zeros_like(item))
            samples[label] = _auc_sample(probabilities, outcomes, weights, units, count)
    common = [sample for label, sample in samples.items() if label not in rare_labels]
    return {ALL: mean_sample(common), **samples} if len(common) > 1 else samples


def _auc_sample(scores: Array, has: Array, weights: Array, units: Array, count: int) -> Sample:
    """Sum by unit how much each text adds to the AUC, as DeLong's method does."""
    level = np.unique(scores, return_inverse=True)[1]
    yes, no = (weights * side / (weights @ side) for side in (has, ~has))

    def share_below(shares: Array) -> Array:
        at_level = np.bincount(level, shares)
        return np.asarray((at_level.cumsum() - at_level / 2)[level])

    placed = np.where(has, share_below(no), 1 - share_below(yes))
    auc, shares = yes @ placed, yes + no
    size = 4 / (1 / (weights @ has) + 1 / (weights @ ~has))
    denominators = size * np.bincount(units, shares / 2, count)
    numerators = auc * denominators + size * np.bincount(units, shares * (placed - auc), count)
    return Sample(
        numerators[None], denominators[None], np.ones(count), np.arange(count), np.array([True])
    )
