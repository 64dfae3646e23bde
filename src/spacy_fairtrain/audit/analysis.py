"""From counts and groups to the tables of an audit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from ..errors import unknown
from .calibration import calibration_table
from .counts import Block, Cells, Counts, Items, macro_sample
from .findings import find
from .groups import Coded, Options, reference_of
from .intervals import Array, Rates, Ratios, Sample, compare, estimate
from .metrics import ALL, DETAILS, METRICS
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
        *,
        macro: bool = False,
    ) -> None:
        cells = Cells(items, attribute.codes, len(attribute.names))
        sizes = np.bincount(attribute.codes, items.weights, len(attribute.names))
        units = np.add.reduceat(cells.copies, cells.edges[:-1])
        reference = reference_of(name, attribute, sizes, self.options)
        self.groups += [
            (name, group, int(units[n]), int(sizes[n]), n == reference)
            for n, group in enumerate(attribute.names)
        ]
        shared: dict[str, list[Sample]] = {}
        compared = [n for n, count in enumerate(units) if count > 1]
        for block in blocks:
            samples = cells.samples(block)
            self._add_block(name, attribute, reference, block, dict(enumerate(samples)))
            if macro and block.label != ALL and "f1" in block.metrics:
                gold, f1 = block.metrics.index("recall"), block.metrics.index("f1")
                if all(samples[n].denominators[gold].any() for n in compared):
                    shared[block.label] = samples
        if len(shared) > 1 and compared:
            means = {
                n: macro_sample([samples[n] for samples in shared.values()], f1) for n in compared
            }
            block = Block(ALL, blocks[0].level, {}, ["macro_f1"])
            self._add_block(name, attribute, reference, block, means, f"over {', '.join(shared)}")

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
        rows = np.flatnonzero([criterion is not None for criterion in criteria])
        for number, sample in samples.items():
            group = attribute.names[number]
            self.rate_keys += [
                (name, group, block.label, metric, block.level, note) for metric in block.metrics
            ]
            self.rates.append(rates[number])
            if number != reference and reference in samples:
                head = (name, group, attribute.names[reference], block.label)
                self.ratio_keys += [(*head, c.name, c.concept, block.level) for c in criteria if c]
                self.ratios.append(
                    compare(sample, samples[reference], (rates[number], rates[reference])).take(
                        rows
                    )
                )

    def rate_table(self) -> pd.DataFrame:
        rates = Rates.join(self.rates)
        keys = dict(zip(_RATE_KEYS, map(np.array, zip(*self.rate_keys, strict=True)), strict=True))
        low, high = rates.interval()
        counted = np.where(keys["metric"] == "macro_f1", np.nan, 1)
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
    task: str,
    unit: str | None,
    options: Options,
    notes: list[str],
    mentions: Sequence[tuple[str, Coded, Items, list[Block]]] = (),
    item_of_row: Array | None = None,
) -> Audit:
    """`mentions` are attributes of gold spans, with items and counts of their own."""
    for name in options.reference:
        if name not in (known := [*attributes, *(mention[0] for mention in mentions)]):
            raise unknown("group attribute", name, known)
    tables = Tables(options)
    everything = {ALL: whole(len(items.weights)), **attributes}
    for name, attribute in everything.items():
        tables.add(
            name,
            attribute,
            items,
            counts.blocks,
            macro=task in ("textcat", "textcat_multilabel", "tagger"),
        )
    for mention in mentions:
        tables.add(*mention)
    rates = tables.rate_table()
    ratios, estimates = tables.ratio_table()
    groups = pd.DataFrame(
        tables.groups, columns=["attribute", "group", "units", "items", "reference"]
    )
    if unit is None:
        notes.append(
            "No unit was given, so each row counts as independent. If rows share an author "
            "or a source, the intervals are too narrow."
        )
    detail, overall = (
        rates["metric"].isin(DETAILS).to_numpy(),
        (rates["attribute"] == ALL).to_numpy(),
    )
    return Audit(
        task=task,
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
