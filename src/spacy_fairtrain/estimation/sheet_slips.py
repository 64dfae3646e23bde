"""Noticing that a filled-in sheet's cells no longer stand beside their texts."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from ..errors import InputError, listing
from ..tasks.counts import Array
from . import row_keys
from .checked_sample import KEY

_BEYOND_CHANCE = 4.5
"""In standard errors."""
_FEWEST_TO_JUDGE = 30


def refuse_columns_apart(
    frame: pd.DataFrame, rows: Array, sheet: pd.DataFrame, shown: Sequence[str], file: str
) -> None:
    """Notice a column that has the right cells in the wrong rows. A corrected cell is harmless."""
    apart, drawn = [], frame.iloc[rows]
    for name in shown:
        cells = zip(*(row_keys.plain_cells(each[name]) for each in (drawn, sheet)), strict=True)
        wrong = [pair for pair in cells if pair[0] != pair[1]]
        moved = (Counter(x for x, _ in wrong) & Counter(x for _, x in wrong)).total()
        if len(wrong) > len(sheet) / 2:  # the table's ids may have been given anew
            in_table = set(row_keys.plain_cells(frame[name]))
            moved = sum(cell in in_table for _, cell in wrong if cell)
        if moved > max(1, len(wrong) / 2):
            apart.append(name)
    if apart:
        raise InputError(
            f"The cells of {listing(apart, 5)} no longer stand beside their {KEY}, as happens when "
            "only some columns are sorted, here or in the table. So it is unclear which text an "
            "answer belongs to.",
            "Undo the sorting, or go back to an earlier copy of the file.",
            file=file,
        )


def refuse_sorted_answers(labels: Sequence[str], predictions: Sequence[str], file: str) -> None:
    """Notice answers that were sorted by themselves: in order, and unrelated to the predictions."""
    pairs = [(row_keys.plain(x), y) for x, y in zip(labels, predictions, strict=True) if x]
    counts = Counter(label for label, _ in pairs)
    changes = sum(before[0] != after[0] for before, after in pairwise(pairs))
    usual = len(pairs) - sum(count**2 for count in counts.values()) / max(1, len(pairs))
    if len(pairs) < _FEWEST_TO_JUDGE or changes >= len(counts) or usual < 3 * changes + 5:
        return
    table = pd.crosstab(*map(np.array, zip(*pairs, strict=True))).to_numpy()
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / len(pairs)
    dof = (table.shape[0] - 1) * (table.shape[1] - 1)
    if dof and chdtrc(dof, ((table - expected) ** 2 / expected).sum()) > 0.001:
        raise InputError(
            "The answers stand in sorted order and are unrelated to the system's labels, as "
            "happens when their column is sorted alone.",
            f"Undo the sorting. If you sorted whole rows, sort them by {KEY}.",
            file=file,
        )


def refuse_shifted_answers(
    labels: Sequence[str], predictions: Sequence[str], lines: pd.Index, file: str
) -> None:
    """Notice answers that, from some row on, fit a neighbour's prediction and not their own."""
    has, given = (
        np.array([re.sub(r"\W", "", row_keys.plain(cell)) for cell in cells])
        for cells in (labels, predictions)
    )
    for shift in (1, -1, 2, -2, 3, -3):
        gains = ((has == np.roll(given, shift)) * 1 - (has == given)) * (has != "")
        totals, changes = (each[::-1].cumsum()[::-1] for each in (gains, abs(gains)))
        if (totals > _BEYOND_CHANCE * np.sqrt(changes)).any():
            raise InputError(
                f"From about here on, the answers fit the system's labels of the texts "
                f"{abs(shift)} row(s) {'above' if shift > 0 else 'below'}, and not their own, as "
                "happens when a cell is inserted or deleted.",
                "Move them back beside their texts.",
                file=file,
                line=int(lines[totals.argmax()]),
            )
