"""Gathering estimates, with what each is of, into the rows of an audit's tables."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ..metrics import METRICS
from ..tasks.counts import Block
from .attributes import Attribute
from .stats.intervals import Rates, Ratios, Sample, compare

_RATE_KEYS = ["attribute", "group", "label", "metric", "level", "note"]
_RATIO_KEYS = [
    "attribute", "group", "reference", "label", "criterion", "concept", "level", "adjusted_for",
]  # fmt: skip
_NO_SAMPLE = Sample(
    np.zeros((0, 1)), np.zeros((0, 1)), np.ones(1), np.zeros(1), np.zeros(0, dtype=bool)
)


@dataclass
class RateRows:
    keys: list[tuple[str, ...]] = field(default_factory=list)
    parts: list[Rates] = field(default_factory=list)

    def add(self, attribute: Attribute, group: int, block: Block, rates: Rates, note: str) -> None:
        head = (attribute.name, attribute.groups.names[group], block.label)
        self.keys += [(*head, metric, block.level, note) for metric in block.metrics]
        self.parts.append(rates)

    def table(self) -> pd.DataFrame:
        rates = Rates.join(self.parts)
        keys = dict(zip(_RATE_KEYS, map(np.array, zip(*self.keys, strict=True)), strict=True))
        metrics = [METRICS[name] for name in keys["metric"].tolist()]
        limits = np.array([metric.limits for metric in metrics]).T
        low, high = (np.clip(bound, *limits) for bound in rates.interval())
        counted = np.where([metric.is_counted for metric in metrics], 1, np.nan)
        notes = np.select(
            [rates.denominator == 0, rates.units < 2],
            ["nothing to count", "only one unit"],
            keys["note"],
        )
        numbers = {
            "numerator": rates.numerator * counted,
            "denominator": rates.denominator * counted,
            "units": rates.units.astype(int),
        }
        return pd.DataFrame(
            {key: keys[key] for key in _RATE_KEYS[:4]}
            | numbers
            | {"value": rates.value, "low": low, "high": high}
            | {"level": keys["level"], "note": notes}
        )


@dataclass
class RatioRows:
    keys: list[tuple[str, ...]] = field(default_factory=list)
    parts: list[Ratios] = field(default_factory=list)

    def add(
        self,
        attribute: Attribute,
        group: int,
        blocks: Sequence[Block],
        ratios: Ratios,
        adjusted_for: str = "",
    ) -> None:
        """Add those of a group's ratios that have a criterion. They follow the blocks' metrics."""
        names = attribute.groups.names
        head = (attribute.name, names[group], names[attribute.reference])
        rows = [(block, METRICS[name].criterion) for block in blocks for name in block.metrics]
        self.keys += [
            (*head, block.label, criterion.name, criterion.concept, block.level, adjusted_for)
            for block, criterion in rows
            if criterion
        ]
        self.parts.append(ratios.take(np.flatnonzero([bool(criterion) for _, criterion in rows])))

    def joined(self) -> tuple[pd.DataFrame, Ratios]:
        ratios = Ratios.join(self.parts or [compare(_NO_SAMPLE, _NO_SAMPLE)])
        return pd.DataFrame(self.keys, columns=_RATIO_KEYS), ratios
