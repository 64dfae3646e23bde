"""Shares of links and of connections with their intervals, overall and by group."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from spacy.tokens import Doc

from ..audit.examples import metadata_column, units_of
from ..audit.groups import Coded, Options, make_groups, whole
from ..audit.stats.partial_pooling import estimate_together
from ..audit.stats.unit_counts import Cells, Items
from ..metrics import ALL
from ..tasks.counts import Array, Block
from .linked_texts import MOST_WITHOUT_LINK

Row = dict[str, Any]
TOO_FEW_LINKS = "too many names have no gold link"
_MAY_LACK_BY_CHANCE = 4


class Share(NamedTuple):
    """A numerator and a denominator for each text."""

    part: Array
    total: Array
    together: Array | None = None
    """The total again, with each thing counted as often as there are things that fail with it."""


@dataclass(frozen=True)
class Texts:
    """The units, weights and groups of held-out texts, as the audit has them."""

    items: Items
    attributes: Mapping[str, Coded]

    @classmethod
    def of(cls, docs: Sequence[Doc], groups: Sequence[str]) -> Self:
        columns = {name: metadata_column(docs, name) for name in groups}
        attributes = make_groups(columns, None, Options(max_groups=len(docs)), [])
        return cls(units_of(docs, None, [])[0], {ALL: whole(len(docs)), **attributes})

    def overall(self) -> Self:
        return replace(self, attributes={ALL: self.attributes[ALL]})

    def rows(self, label: str, shares: Mapping[str, Share], lacking: Share) -> Iterator[Row]:
        """Estimate each share in each group. `lacking` counts the names without a gold link."""
        for attribute, groups in self.attributes.items():
            size = len(groups.names)
            cells = Cells(self.items, groups.codes, size)
            without, names = (np.bincount(groups.codes, side, size) for side in lacking[:2])
            is_biased = (without > MOST_WITHOUT_LINK * names) & (without > _MAY_LACK_BY_CHANCE)
            for metric, share in shares.items():
                estimates = _estimates(cells, share)
                for group, row, biased in zip(groups.names, estimates, is_biased, strict=True):
                    key = {"attribute": attribute, "group": group, "label": label, "metric": metric}
                    if biased and attribute != ALL:
                        row |= dict.fromkeys(("value", "low", "high", "numerator"), np.nan)
                        row["note"] = TOO_FEW_LINKS
                    yield key | row


def _estimates(cells: Cells, share: Share) -> Iterator[Row]:
    counts = {"tp": share.part, "fn": share.total - share.part}
    samples = cells.samples(Block(ALL, "span", counts, ["recall"]))
    worth = np.ones(len(samples))
    if share.together is not None:
        # What fails together is worth one, even if the sample has too few failures to show it.
        total, together = (
            np.bincount(cells.groups, each, len(samples)) for each in (share.total, share.together)
        )
        np.divide(total, together, out=worth, where=together > 0)
    scaled = [
        replace(sample, numerators=sample.numerators * x, denominators=sample.denominators * x)
        for sample, x in zip(samples, worth, strict=True)
    ]
    for sample, rates in zip(samples, estimate_together(scaled), strict=True):
        (low,), (high,) = rates.interval()
        units = int(rates.units[0])
        yield {
            "value": float(rates.value[0]),
            "low": float(low),
            "high": float(high),
            "numerator": float(sample.numerators[0] @ sample.copies),
            "denominator": float(sample.denominators[0] @ sample.copies),
            "units": units,
            "note": "" if units > 1 else "only one unit" if units else "nothing to count",
        }
