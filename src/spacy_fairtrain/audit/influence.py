"""How much hangs on a single unit: its share of a group, and a result as it is without it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..metrics import ALL, CRITERIA
from ..tasks import Task
from ..tasks.counts import Block
from .attributes import Attribute
from .confounding import Adjustment
from .fields import Fields
from .findings.finding import Without
from .stats.intervals import Array, Ratios, Sample, compare, left_out, quietly, without_unit
from .stats.partial_pooling import estimate_together
from .stats.standardisation import adjusted_ratios, samples_by_stratum
from .trends import Scale, fit
from .verdicts import is_significant


@dataclass(frozen=True)
class Influence:
    """Repeats single rows of an audit's tables with one unit left out."""

    attributes: Mapping[str, Attribute]
    adjustments: Sequence[Adjustment]
    fields: Fields
    task: Task

    @property
    def has_units(self) -> bool:
        return self.attributes[ALL].items.units is not None

    def name_of(self, unit: int) -> str:
        units, names = self.attributes[ALL].items.units, self.fields.unit_names
        if units is None or names is None:
            return ""
        return names.names[int(names.codes[np.argmax(units == unit)])].strip()

    def largest_units(self, attribute: Attribute) -> list[tuple[str, float]]:
        """Name each group's largest unit, with its share of what the headline score counts."""
        block = attribute.blocks[0]
        wanted = [name for name in (self.task.headline_metric, "recall") if name in block.metrics]
        if not self.has_units or not wanted:
            return [("", np.nan)] * len(attribute.groups.names)
        largest = []
        for sample in attribute.cells.samples(block._replace(metrics=wanted[:1])):
            sizes = sample.denominators[0]
            share = sizes.max() / sizes.sum() if sizes.any() else np.nan
            largest.append((self.name_of(sample.units[sizes.argmax()]), float(share)))
        return largest

    def on_ratio(self, row: Any) -> list[Without]:
        """Repeat a row of the raw or adjusted ratios without each unit that may decide it."""
        if not self.has_units:
            return []
        attribute = self.attributes[row.attribute]
        metric, group = CRITERIA[row.criterion].name, attribute.groups.names.index(row.group)
        block, samples = _one_rate(attribute, row.label, row.level, metric, group)
        suspects = _suspects([samples[group], samples[attribute.reference]])
        if row.adjusted_for:
            repeat = self._adjusted_without(attribute, group, block, row.adjusted_for)
        else:
            repeat = _raw_without(samples, group, attribute.reference)
        return [self._described(unit, repeat(unit), row) for unit in suspects]

    def on_trend(self, row: Any) -> list[Without]:
        """Repeat a row of the trends without each unit that may decide it."""
        if not self.has_units:
            return []
        texts = self.attributes[ALL]
        block, _ = _one_rate(texts, row.label, row.level, row.metric)
        scale = Scale(texts.items, self.fields.scales[row.attribute])
        sample, span = scale.sample(block), row.last - row.first
        repeated = []
        for unit in _trend_suspects(sample, scale.places):
            slopes = fit(without_unit(sample, unit), scale.places)
            change, low, high = (
                float(span * each[0]) for each in (slopes.value, *slopes.interval())
            )
            still_holds = bool(slopes.is_significant(row.alpha)[0])
            repeated.append(Without(self.name_of(unit), still_holds, change, change, low, high))
        return repeated

    def _adjusted_without(
        self, attribute: Attribute, group: int, block: Block, adjusted_for: str
    ) -> Callable[[int], Ratios]:
        (strata,) = (
            list(each.strata.values())
            for each in self.adjustments
            if (each.attribute, each.name) == (attribute.name, adjusted_for)
        )
        samples = samples_by_stratum(attribute.items, attribute.groups, strata, [block])

        def repeat(unit: int) -> Ratios:
            fewer = {key: without_unit(sample, unit) for key, sample in samples.items()}
            return adjusted_ratios(fewer, attribute.reference)[group]

        return repeat

    def _described(self, unit: int, ratios: Ratios, row: Any) -> Without:
        is_signed = row.criterion == "signed_error"
        difference = ratios.group.value - ratios.reference.value
        shown = (ratios.value, *ratios.interval())
        if is_signed:
            shown = (difference, *ratios.difference_interval())
        still_holds = bool(is_significant(ratios, row.alpha, signed=is_signed)[0])
        numbers = (float(each[0]) for each in (difference, *shown))
        return Without(self.name_of(unit), still_holds, *numbers)


def _one_rate(
    attribute: Attribute, label: str, level: str, metric: str, group: int = 0
) -> tuple[Block, dict[int, Sample]]:
    """Return the block of one rate alone, and the samples of it that `group` is among."""

    def has_it(block: Block) -> bool:
        return (block.label, block.level) == (label, level) and metric in block.metrics

    for block in filter(has_it, attribute.blocks):
        block = block._replace(metrics=[metric])
        return block, dict(enumerate(attribute.cells.samples(block)))
    mean_over_labels = next(
        part for part in attribute.samples() if has_it(part.block) and group in part.samples
    )
    return mean_over_labels.block, mean_over_labels.samples


def _raw_without(
    samples: Mapping[int, Sample], group: int, reference: int
) -> Callable[[int], Ratios]:
    def repeat(unit: int) -> Ratios:
        fewer = {number: without_unit(sample, unit) for number, sample in samples.items()}
        rates = dict(zip(fewer, estimate_together(list(fewer.values())), strict=True))
        return compare(fewer[group], fewer[reference], (rates[group], rates[reference]))

    return repeat


@quietly
def _suspects(samples: Iterable[Sample]) -> list[int]:
    """List the largest unit of each sample, and those that pull its rate furthest either way."""
    extremes = (_extremes(sample, np.nan_to_num(left_out(sample)[0])) for sample in samples)
    return list(dict.fromkeys(unit for units in extremes for unit in units))


@quietly
def _trend_suspects(sample: Sample, places: Array) -> list[int]:
    rates = np.nan_to_num(sample.numerators[0] / sample.denominators[0])
    middle = sample.numerators[0].sum() / sample.denominators[0].sum()
    pulls = (rates - middle) * (places - places.mean()) * np.sqrt(sample.denominators[0])
    return list(dict.fromkeys(_extremes(sample, pulls)))


def _extremes(sample: Sample, pulls: Array) -> list[int]:
    columns = (pulls.argmin(), pulls.argmax(), sample.denominators[0].argmax())
    return [int(sample.units[column]) for column in columns]
