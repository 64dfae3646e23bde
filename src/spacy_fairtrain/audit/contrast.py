"""Two sets of predictions on the same units: the score of each, and the paired difference."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from ..metrics import ALL, METRICS
from ..tasks import Task
from ..tasks.counts import Block
from ..values import find_name
from .averages import label_means
from .counts import Cells
from .examples import metadata_column, units_of
from .groups import Options, make_groups
from .intervals import Array, Sample, compare, estimate, least_reach

if TYPE_CHECKING:
    from spacy.training import Example


def _label_block(blocks: Sequence[Block], label: str | None) -> Block:
    if label is None:
        return blocks[0]
    for block in blocks:
        if find_name(label, [block.label]):
            return block
    nothing = {name: np.zeros_like(values) for name, values in blocks[0].counts.items()}
    return blocks[0]._replace(counts=nothing)  # these texts neither have the label nor are given it


class Estimate(NamedTuple):
    value: float
    low: float
    high: float

    @classmethod
    def of(cls, *arrays: Array) -> Self:
        return cls(*(float(array[0]) for array in arrays))

    def columns(self, name: str) -> dict[str, float]:
        """Return the value and the bounds as the columns NAME, NAME_low and NAME_high."""
        return {name: self.value, f"{name}_low": self.low, f"{name}_high": self.high}

    def is_clear_gain(self, sign: int) -> bool:
        """Tell whether the whole interval of a change lies on the good side of zero."""
        return min(sign * self.low, sign * self.high) > 0


@dataclass(frozen=True)
class Scores:
    """One rate by unit, for all texts (under ALL) and for each (attribute, group)."""

    samples: dict[tuple[str, str], Sample]
    metric: str

    @classmethod
    def of(
        cls,
        examples: Sequence["Example"],
        task: Task,
        groups: Sequence[str] = (),
        *,
        unit: str | None = None,
        block: Block | None = None,
        positive: str | None = None,
    ) -> Self:
        """Score the headline rate of the label `positive` or of all, or the rate in `block`."""
        if block is None:
            blocks = task.count(examples).blocks
            block = _label_block(blocks, positive)._replace(metrics=[task.headline_metric])
        docs = [example.reference for example in examples]
        items, _ = units_of(docs, unit, [])
        samples = {(ALL, ALL): Cells(items, np.zeros(len(docs), dtype=int), 1).samples(block)[0]}
        columns = {name: metadata_column(docs, name) for name in groups}
        for name, attribute in make_groups(
            columns, None, Options(max_groups=len(docs)), []
        ).items():
            by_group = Cells(items, attribute.codes, len(attribute.names)).samples(block)
            for group, sample in zip(attribute.names, by_group, strict=True):
                samples[name, group] = sample
        return cls(samples, block.metrics[0])

    @classmethod
    def balanced(cls, examples: Sequence["Example"], task: Task, rare: Collection[str]) -> Self:
        """Score the balanced accuracy, of all texts alone."""
        items, _ = units_of([example.reference for example in examples], None, [])
        cells, blocks = (
            Cells(items, np.zeros(len(examples), dtype=int), 1),
            task.count(examples).blocks,
        )
        _, means = label_means(blocks, list(map(cells.samples, blocks)), [0], task, rare)
        return cls({(ALL, ALL): means["balanced_accuracy"][0]}, "balanced_accuracy")

    @property
    def sign(self) -> int:
        """1 if a higher score is better, and -1 if a lower one is."""
        return 1 if METRICS[self.metric].higher_is_better else -1

    def score(self, key: tuple[str, str] = (ALL, ALL)) -> Estimate:
        rate = estimate(self.samples[key])
        low, high = rate.interval()
        return Estimate.of(rate.value, np.maximum(low, 0), high)

    def minus(self, other: Self, key: tuple[str, str] = (ALL, ALL)) -> Estimate:
        pair = compare(self.samples[key], other.samples[key], same_items=True)
        difference = pair.group.value - pair.reference.value
        low, high = pair.difference_interval()
        reach = least_reach(self.samples[key], other.samples[key], pair.freedom)
        low, high = np.minimum(low, difference - reach), np.maximum(high, difference + reach)
        return Estimate.of(difference, low, high)

    def ratio(self, key: tuple[str, str], reference: tuple[str, str]) -> Estimate:
        pair = compare(self.samples[key], self.samples[reference])
        return Estimate.of(pair.value, *pair.interval())

    def ranked_groups(self, least: int = 20) -> list[tuple[str, str]]:
        """List the groups that have two units and `least` annotations, the worst first."""
        rates = {key: estimate(sample) for key, sample in self.samples.items() if key[0] != ALL}
        # The denominator of F counts both the gold and the predicted annotations.
        smallest = 2 * least if self.metric == "f1" else least
        large = [
            key
            for key, rate in rates.items()
            if rate.units[0] > 1 and rate.denominator[0] >= smallest
        ]
        return sorted(large, key=lambda key: self.sign * rates[key].value[0])
