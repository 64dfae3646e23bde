"""Two sets of predictions on the same units: the score of each, and the paired difference."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from ..values import find_name
from .counts import Block, Cells
from .examples import count, metadata_column, units_of
from .groups import Options, make_groups
from .intervals import Array, Sample, compare, estimate
from .metrics import ALL, METRICS, headline_metric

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


@dataclass(frozen=True)
class Scores:
    """One rate by unit, for all texts (under ALL) and for each (attribute, group)."""

    samples: dict[tuple[str, str], Sample]
    metric: str

    @classmethod
    def of(
        cls,
        examples: Sequence["Example"],
        task: str,
        groups: Sequence[str] = (),
        *,
        unit: str | None = None,
        block: Block | None = None,
        positive: str | None = None,
        **counting: str,
    ) -> Self:
        """Score the headline rate of the label `positive` or of all, or the rate in `block`."""
        if block is None:
            blocks = count(examples, task, **counting).blocks
            block = _label_block(blocks, positive)._replace(metrics=[headline_metric(task)])
        docs = [example.reference for example in examples]
        items, _ = units_of(docs, unit, [])
        samples = {(ALL, ALL): Cells(items, np.zeros(len(docs), dtype=int), 1).samples(block)[0]}
        for name, attribute in make_groups(
            {name: metadata_column(docs, name) for name in groups},
            None,
            Options(max_groups=len(docs)),
            [],
        ).items():
            found = Cells(items, attribute.codes, len(attribute.names)).samples(block)
            samples |= {
                (name, group): sample for group, sample in zip(attribute.names, found, strict=True)
            }
        return cls(samples, block.metrics[0])

    @property
    def sign(self) -> int:
        return 1 if METRICS[self.metric].higher_is_better else -1

    def score(self, key: tuple[str, str] = (ALL, ALL)) -> Estimate:
        rate = estimate(self.samples[key])
        low, high = rate.interval()
        return Estimate.of(rate.value, np.maximum(low, 0), high)

    def minus(self, other: Self, key: tuple[str, str] = (ALL, ALL)) -> Estimate:
        pair = compare(self.samples[key], other.samples[key], same_items=True)
        return Estimate.of(pair.group.value - pair.reference.value, *pair.difference_interval())

    def ratio(self, key: tuple[str, str], reference: tuple[str, str]) -> Estimate:
        pair = compare(self.samples[key], self.samples[reference])
        return Estimate.of(pair.value, *pair.interval())

    def ranked_groups(self, least: int = 20) -> list[tuple[str, str]]:
        """Worst first. A group needs two units and `least` annotations, or it is only noise."""
        rates = {key: estimate(sample) for key, sample in self.samples.items() if key[0] != ALL}
        # The denominator of F counts both the gold and the predicted annotations.
        large = [
            key
            for key, rate in rates.items()
            if rate.units[0] > 1 and rate.denominator[0] >= least * (1 + (self.metric == "f1"))
        ]
        return sorted(large, key=lambda key: self.sign * rates[key].value[0])
