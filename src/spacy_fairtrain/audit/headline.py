"""Picking, from a table of an audit, the rows that sum it up."""

import pandas as pd

from ..metrics import ALL, CRITERIA
from ..tasks import Task


def headline_rows(table: pd.DataFrame, task: Task) -> pd.DataFrame:
    """Pick, from rates, ratios or trends, the one row that sums up each group or trend.

    That is the task's headline metric for all labels. Groups of mentions have only recall.
    """
    if "metric" in table:
        metrics = table["metric"].tolist()
    else:
        metrics = [CRITERIA[name].name for name in table["criterion"]]
    preferred = (task.headline_metric, "recall")
    keys = [name for name in ("attribute", "group", "adjusted_for") if name in table]
    subjects = zip(*(table[name].tolist() for name in keys), strict=True)
    rows = zip(subjects, table["label"].tolist(), metrics, strict=True)
    best: dict[tuple[str, ...], tuple[bool, int, int]] = {}
    for position, (subject, label, metric) in enumerate(rows):
        if metric in preferred:
            rank = (label != ALL, preferred.index(metric), position)
            best[subject] = min(best.get(subject, rank), rank)
    return table.iloc[[position for *_, position in best.values()]]
