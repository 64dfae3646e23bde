"""Whether a probability means the same in every group: predicted against observed."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from ...tasks.counts import Block, Forecasts
from ..groups import Coded
from .intervals import Array, estimate
from .unit_counts import Cells, Items

BINS = 5
_COLUMNS = [
    "attribute", "group", "label", "bin_from", "bin_to", "count", "units", "predicted", "observed",
    "low", "high",
]  # fmt: skip


def calibration_table(
    forecasts: Sequence[Forecasts],
    items: Items,
    attributes: Mapping[str, Coded],
    item_of_row: Array,
) -> pd.DataFrame:
    """Set the probabilities against how often they came true, in bins, for each group."""
    rows = []
    for label, owners, probabilities, outcomes in forecasts:
        if not len(owners):
            continue
        item = item_of_row[owners]
        units = owners if items.units is None else items.units[item]
        single = Items(np.ones(len(item)), units, items.sampling_of(item))
        bins = np.minimum((probabilities * BINS).astype(int), BINS - 1)
        block = Block(label, "", {"tp": outcomes, "fp": ~outcomes}, ["precision"])
        for name, attribute in attributes.items():
            cell = attribute.codes[item] * BINS + bins
            count = len(attribute.names) * BINS
            cells = Cells(single, cell, count)
            sums = np.bincount(cell, probabilities * cells.weights, count)
            for number, sample in enumerate(cells.samples(block)):
                if not len(sample.units):
                    continue
                group, step = divmod(number, BINS)
                rate = estimate(sample)
                size, (low, high) = rate.denominator[0], rate.interval()
                place = (name, attribute.names[group], label, step / BINS, (step + 1) / BINS)
                shares = (sums[number] / size, rate.value[0], low[0], high[0])
                rows.append((*place, int(size), int(rate.units[0]), *shares))
    return pd.DataFrame(rows, columns=_COLUMNS)
