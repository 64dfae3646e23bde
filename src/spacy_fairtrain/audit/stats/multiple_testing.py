"""The multiple-testing correction: when a difference is significant, or in the report, clear.

A model with no gap may have a 5% chance that any of them is significant (weighted Bonferroni).
"""

from collections.abc import Sequence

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


def _families(table: pd.DataFrame, task: Task) -> Array:
    headlines = headline_rows(table, task)
    is_overall = table["label"].isin([ALL, *headlines["label"]])
    families = np.where(
        is_overall & (table["level"] != task.density_level), _OTHER_SCORES, _SINGLE_LABELS
    )
    is_plain = [CROSS not in name for name in headlines["attribute"]]
    families[headlines.index[is_plain]] = _MAIN
    return families
