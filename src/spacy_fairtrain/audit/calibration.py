"""Whether a probability means the same in every group: predicted against observed."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from .counts import Block, Cells, Forecasts, Items
from .groups import Coded
from .intervals import Array, estimate

BINS = 5
_COLUMNS = [
    "attribute",
    "group",
    "label",
    "bin_from",
    "bin_to",
    "count",
    "units",
    "predicted",
    "observed",
    "low",
    "high",
]


def calibration_table(
    forecasts: Sequence[Forecasts],
    items: Items,
    attributes: Mapping[str, Coded],
    item_of_row: Array | None,
) -> pd.DataFrame:
    rows = []
    for label, owners, probabilities, outcomes in forecasts:
        if not len(owners):
            continue
        item = owners if item_of_row is None else item_of_row[owners]
        single = Items(np.ones(len(item)), owners if items.units is None else items.units[item])
        bins = np.minimum((probabilities * BINS).astype(int), BINS - 1)
        block = Block(label, "", {"tp": outcomes, "fp": ~outcomes}, ["precision"])
        for name, attribute in attributes.items():
            cell = attribute.codes[item] * BINS + bins
            count = len(attribute.names) * BINS
            sums = np.bincount(cell, probabilities, count)
            for number, sample in enumerate(Cells(single, cell, count).samples(block)):
                if len(sample.units):
                    rate, (group, step) = estimate(sample), divmod(number, BINS)
                    size, (low, high) = rate.denominator[0], rate.interval()
                    place = (name, attribute.names[group], label, step / BINS, (step + 1) / BINS)
                    rows.append(
                        (
                            *place,
                            int(size),
                            int(rate.units[0]),
                            sums[number] / size,
                            rate.value[0],
                            low[0],
                            high[0],
                        )
                    )
    return pd.DataFrame(rows, columns=_COLUMNS)
