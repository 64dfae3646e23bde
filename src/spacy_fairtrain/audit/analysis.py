"""From counts and groups to the tables of an audit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from ..errors import unknown
from ..metrics import ALL, AVERAGES, DETAILS, METRICS
from ..notes import auditing
from ..tasks import Task
from ..tasks.counts import Block, Counts
from .averages import auc_samples, label_means
from .calibration import calibration_table
from .counts import Cells, Items
from .findings import find
from .groups import Coded, Options, reference_of
from .intervals import Array, Rates, Ratios, Sample, compare, estimate
from .mentions import MentionAttribute
from .result import Audit
from .verdicts import judge

_RATE_KEYS = ["attribute", "group", "label", "metric", "level", "note"]
_RATIO_KEYS = ["attribute", "group", "reference", "label", "criterion", "concept", "level"]
_NO_SAMPLE = Sample(
    np.zeros((0, 1)), np.zeros((0, 1)), np.ones(1), np.zeros(1), np.zeros(0, dtype=bool)
)


@dataclass
class Tables:
    """Rows of rates and ratios, gathered attribute by attribute."""

    options: Options
    rate_keys: list[tuple[str, ...]] = field(default_factory=list)
    rates: list[Rates] = field(default_factory=list)
    ratio_keys: list[tuple[str, ...]] = field(default_factory=list)
    ratios: list[Ratios] = field(default_factory=list)
    groups: list[tuple[Any, ...]] = field(default_factory=list)

    def add(
        self,
        name: str,
        attribute: Coded,
        items: Items,
        blocks: Sequence[Block],
        task: Task | None = None,
    ) -> None:
        """Add the rates and ratios of one attribute's groups, with a `task` its means too."""
        cells = Cells(items, attribute.codes, len(attribute.names))
        sizes = np.bincount(attribute.codes, items.weights, len(attribute.names))
        units = np.add.reduceat(cells.copies, cells.edges[:-1])
        reference = reference_of(name, attribute, sizes, self.options)
        self.groups += [
            (name, group, int(units[n]), int(sizes[n]), n == reference)
            for n, group in enumerate(attribute.names)
        ]
        samples = [cells.samples(block) for block in blocks]
        for block, by_group in zip(blocks, samples, strict=True):
            self._add_block(name, attribute, reference, block, dict(enumerate(by_group)))
        if task and task.has_macro_average:
            compared = [group for group, count in enumerate(units) if count > 1]
            labels, means = label_means(blocks, samples, compared, task, self.options.rare_labels)
            for metric, of_groups in means.items():
                block = Block(ALL, blocks[0].level, {}, [metric])
                note = f"over {', '.join(labels)}"
                self._add_block(name, attribute, reference, block, of_groups, note)

    def add_auc(self, samples: Mapping[str, Sample]) -> None:
        for label, sample in samples.items():
            self._add_block(ALL, whole(1), 0, Block(label, "document", {}, ["auc"]), {0: sample})

    def _add_block(
        self,
        name: str,
        attribute: Coded,
        reference: int,
        block: Block,
        samples: Mapping[int, Sample],
        note: str = "",
    ) -> None:
        rates = {number: estimate(sample) for number, sample in samples.items()}
        criteria = [METRICS[metric].criterion for metric in block.metrics]
        with_criterion = np.flatnonzero([criterion is not None for criterion in criteria])
        for number, sample in samples.items():
            group = attribute.names[number]
            self.rate_keys += [
                (name, group, block.label, metric, block.level, note) for metric in block.metrics
            ]
            self.rates.append(rates[number])
            if number != reference and reference in samples:
                head = (name, group, attribute.names[reference], block.label)
                self.ratio_keys += [(*head, c.name, c.concept, block.level) for c in criteria if c]
                ratios = compare(sample, samples[reference], (rates[number], rates[reference]))
                self.ratios.append(ratios.take(with_criterion))

    def rate_table(self) -> pd.DataFrame:
        rates = Rates.join(self.rates)
        keys = dict(zip(_RATE_KEYS, map(np.array, zip(*self.rate_keys, strict=True)), strict=True))
        low, high = rates.interval()
        counted = np.where(np.isin(keys["metric"], AVERAGES), np.nan, 1)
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
        bounds = {
            "value": rates.value,
            "low": np.where(keys["metric"] == "mae", np.maximum(low, 0), low),
            "high": high,
        }
        return pd.DataFrame(
            {key: keys[key] for key in _RATE_KEYS[:4]}
            | numbers
            | bounds
            | {"level": keys["level"], "note": notes}
        )

    def ratio_table(self) -> tuple[pd.DataFrame, Ratios]:
        ratios = Ratios.join(self.ratios or [compare(_NO_SAMPLE, _NO_SAMPLE)])
        columns = np.array(self.ratio_keys, dtype=object).reshape(-1, len(_RATIO_KEYS)).T
        keys = dict(zip(_RATIO_KEYS, columns, strict=True))
        judged = judge(ratios, keys["criterion"], self.options.epsilon)
        return pd.DataFrame({key: keys[key] for key in _RATIO_KEYS[:5]} | judged | keys), ratios


def whole(count: int) -> Coded:
    return Coded(np.zeros(count, dtype=int), [ALL])


def analyse(
    counts: Counts,
    items: Items,
    attributes: Mapping[str, Coded],
    *,
    task: Task,
    unit: str | None,
    options: Options,
    notes: list[str],
    mentions: Sequence[MentionAttribute] = (),
    item_of_row: Array | None = None,
) -> Audit:
    """Estimate every rate and ratio, judge them, and gather the tables and findings."""
    known = [*attributes, *(mention.name for mention in mentions)]
    for name in options.reference:
        if name not in known:
            raise unknown("group attribute", name, known)
    tables = Tables(options)
    everything = {ALL: whole(len(items.weights)), **attributes}
    for name, attribute in everything.items():
        tables.add(name, attribute, items, counts.blocks, task)
    if task.has_macro_average:
        tables.add_auc(auc_samples(counts.forecasts, items, item_of_row, options.rare_labels))
        if options.rare_labels and options.positive is None:
            notes.append(auditing.too_rare_to_learn(sorted(options.rare_labels)))
    for mention in mentions:
        tables.add(*mention)
    rates = tables.rate_table()
    ratios, estimates = tables.ratio_table()
    groups = pd.DataFrame(
        tables.groups, columns=["attribute", "group", "units", "items", "reference"]
    )
    if unit is None:
        notes.append(auditing.rows_as_units())
    detail = rates["metric"].isin(DETAILS).to_numpy()
    overall = (rates["attribute"] == ALL).to_numpy()
    return Audit(
        task=task.name,
        unit=unit or "row",
        epsilon=options.epsilon,
        groups=groups,
        overall=rates[overall & ~detail].reset_index(drop=True),
        rates=rates[~overall & ~detail].reset_index(drop=True),
        ratios=ratios,
        details=rates[detail].reset_index(drop=True),
        calibration=calibration_table(counts.forecasts, items, everything, item_of_row),
        confusion=pd.DataFrame(counts.confusion, columns=["gold", "predicted", "count"]),
        findings=find(ratios, estimates, rates, task, unit or "row", options.epsilon),
        notes=notes,
    )
