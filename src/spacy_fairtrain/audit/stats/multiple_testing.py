"""The multiple-testing correction: when a difference is significant, or in the report, clear.

A model with no gap may have a 5% chance that any of them is significant (weighted Bonferroni).
"""

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

from ...metrics import ALL
from ...tasks import Task
from ..groups import CROSS
from ..headline import headline_rows
from .intervals import Array

FALSE_ALARM = 0.05
_MAIN, _OTHER_SCORES, _SINGLE_LABELS = range(3)
_SHARES = np.array([2, 1, 1])
"""The main questions get half of the 5%, so that many labels cannot drown a plain gap."""


def level_for(comparisons: int) -> float:
    """Return the confidence level at which each of so many equal comparisons is judged."""
    return 1 - FALSE_ALARM / max(1, comparisons)


def share_out(tables: Sequence[pd.DataFrame], tested: Sequence[Array], task: Task) -> list[Array]:
    """Give each row of an audit's tables its share of the 5%. `tested` marks those with a test."""
    families = [_families(table, task) for table in tables]
    sizes = np.bincount(np.concatenate(families)[np.concatenate(tested)], minlength=len(_SHARES))
    shares = _SHARES / max(1, _SHARES[sizes > 0].sum())
    return [(FALSE_ALARM * shares / np.maximum(sizes, 1))[family] for family in families]


def leaders(identities: Sequence[Hashable], alpha: Array) -> Array:
    """For each row, find the one whose test decides for all rows of the same identity.

    That is the first with the largest share, so no false alarm is added.
    """
    first: dict[Hashable, int] = {}
    for row in np.argsort(-alpha, kind="stable").tolist():
        first.setdefault(identities[row], row)
    return np.array([first[identity] for identity in identities], dtype=int)


def _families(table: pd.DataFrame, task: Task) -> Array:
    headlines = headline_rows(table, task)
    is_overall = table["label"].isin([ALL, *headlines["label"]])
    families = np.where(
        is_overall & (table["level"] != task.density_level), _OTHER_SCORES, _SINGLE_LABELS
    )
    is_main = table.index.isin(headlines.index)
    if "criterion" in table:  # it is compared only where it leads
        is_main |= (table["criterion"] == "balanced_accuracy").to_numpy()
    is_plain = np.array([CROSS not in name for name in table["attribute"]], dtype=bool)
    families[is_main & is_plain] = _MAIN
    return families
