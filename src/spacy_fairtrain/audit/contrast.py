"""Two sets of predictions on the same units: the score of each, and the paired difference."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from ..errors import InputError
from ..fields.values import find_name
from ..metrics import ALL, METRICS
from ..tasks import Task
from ..tasks.counts import Block, block_with
from .examples import metadata_column, units_of
from .groups import Coded, Options, make_groups, whole
from .stats.averages import MEANS, LabelMeans
from .stats.intervals import Array, Rates, Sample, compare
from .stats.multiple_testing import level_for
from .stats.paired_difference import NO_NOISE, Noise, paired_noise
from .stats.partial_pooling import estimate_together
from .stats.unit_counts import Cells, Items, errors_by_item

if TYPE_CHECKING:
    from spacy.tokens import Doc
    from spacy.training import Example

Key = tuple[str, str]
"""An attribute and one of its groups."""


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


@dataclass(frozen=True)
class Scores:
    """One rate by unit, for all texts (under ALL) and for each (attribute, group)."""

    samples: dict[Key, Sample]
    metric: str
    errors: dict[Key, Array] = field(default_factory=dict)
    """Each item's errors. Within a unit they can cancel, and so hide that two models disagree."""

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
    ) -> "Scores":
        """Score the headline rate of the label `positive` or of all, or the rate in `block`."""
        if block is None:
            blocks = task.count(examples).blocks
            block = _label_block(blocks, positive)._replace(metrics=[task.headline_metric])
        docs = [example.reference for example in examples]
        return Tallied.of(docs, task, [block], groups, unit=unit).scores(block.metrics[0])

    @property
    def sign(self) -> int:
        """1 if a higher score is better, and -1 if a lower one is."""
        return 1 if METRICS[self.metric].higher_is_better else -1

    def score(self, key: Key = (ALL, ALL)) -> Estimate:
        rate = self._rates[key]
        return Estimate.of(rate.value, *np.clip(rate.interval(), *METRICS[self.metric].limits))

    def minus(
        self, other: Self, key: Key = (ALL, ALL), level: float = 0.95, seeds: Noise = NO_NOISE
    ) -> Estimate:
        """Return the paired difference. `seeds` is how much it varies from training to training."""
        changes = None
        if key in self.errors and key in other.errors:
            changes = self.errors[key] - other.errors[key]
        noise = paired_noise(self.samples[key], other.samples[key], changes)
        half_width = noise.plus(seeds).half_width(level)
        difference = float(self._rates[key].value[0] - other._rates[key].value[0])
        most = METRICS[self.metric].largest_change
        ends = np.clip([difference - half_width, difference + half_width], -most, most)
        return Estimate(difference, *ends.tolist())

    def clear_gap(
        self, other: Self, comparisons: int, key: Key = (ALL, ALL), seeds: Noise = NO_NOISE
    ) -> str:
        """Return better or worse, or "" if among so many comparisons it may be chance."""
        change = self.minus(other, key, level_for(comparisons), seeds)
        if not (change.low > 0 or change.high < 0):
            return ""
        return "better" if self.sign * change.low > 0 else "worse"

    def seed_noise(self, others: Sequence[Self], key: Key = (ALL, ALL)) -> Noise:
        """Measure how the score varies between this model and `others`, from other seeds."""
        return Noise.between(np.array([each.score(key).value for each in (self, *others)]))

    def ratio(self, key: Key, reference: Key) -> Estimate:
        rates = (self._rates[key], self._rates[reference])
        pair = compare(self.samples[key], self.samples[reference], rates)
        return Estimate.of(pair.value, *pair.interval())

    @cached_property
    def _rates(self) -> dict[Key, Rates]:
        """Estimate each attribute's groups together, as an audit does."""
        rates: dict[Key, Rates] = {}
        for attribute in dict.fromkeys(attribute for attribute, _ in self.samples):
            keys = [key for key in self.samples if key[0] == attribute]
            rates |= zip(keys, estimate_together([self.samples[key] for key in keys]), strict=True)
        return rates

    def ranked_groups(self, least: int = 20) -> list[Key]:
        """List the groups that have two units and `least` annotations, the worst first."""
        rates = {key: rate for key, rate in self._rates.items() if key[0] != ALL}
        # The denominator of F counts both the gold and the predicted annotations.
        smallest = 2 * least if self.metric == "f1" else least
        large = [
            key
            for key, rate in rates.items()
            if rate.units[0] > 1 and rate.denominator[0] >= smallest
        ]
        return sorted(large, key=lambda key: self.sign * rates[key].value[0])


@dataclass(frozen=True)
class Tallied:
    """One system's counts. Its items are single texts or passages, in the gold's order."""

    task: Task
    blocks: list[Block]
    """The first is of the label that is audited."""
    items: Items
    attributes: Mapping[str, Coded]

    @classmethod
    def of(
        cls,
        gold: Sequence["Doc"],
        task: Task,
        blocks: list[Block],
        groups: Sequence[str] = (),
        *,
        unit: str | None = None,
        intersections: Sequence[Sequence[str]] = (),
    ) -> Self:
        columns = {name: metadata_column(gold, name) for name in groups}
        options = Options(intersections=intersections, max_groups=len(gold))
        attributes = make_groups(columns, None, options, [])
        return cls(task, blocks, units_of(gold, unit, [])[0], attributes)

    def scores(self, metric: str, rare: Collection[str] = ()) -> Scores:
        """Score by any metric. The means over labels leave out the `rare` ones."""
        scores = Scores({}, metric)
        for name, column in {ALL: whole(len(self.items.weights)), **self.attributes}.items():
            cells = Cells(self.items, column.codes, len(column.names))
            if metric in MEANS and self.task.has_macro_average:
                compared = np.flatnonzero(np.diff(cells.edges) > (name != ALL)).tolist()
                samples = list(map(cells.samples, self.blocks))
                means = LabelMeans(self.blocks, samples, self.task, rare)
                for n in compared:
                    if len(labels := means.labels_of(n)) > 1:
                        scores.samples[name, column.names[n]] = means.sample(metric, n, labels)
                continue
            block = block_with([b for b in self.blocks if b.label == self.blocks[0].label], metric)
            errors = errors_by_item(block) * self.items.counted(column.codes)
            for code, sample in enumerate(cells.samples(block)):
                scores.samples[name, column.names[code]] = sample
                if METRICS[metric].is_counted:
                    scores.errors[name, column.names[code]] = errors[column.codes == code]
        if (ALL, ALL) not in scores.samples:
            problem = f"{metric} needs two classes and two units."
            raise InputError(problem, "Choose another --metric.")
        return scores
