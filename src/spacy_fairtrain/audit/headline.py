"""Picking, from a table of an audit, the rows that sum it up."""

from typing import TYPE_CHECKING, Any

import pandas as pd

from ..metrics import ALL, CRITERIA
from ..tasks import Task

if TYPE_CHECKING:
    from .result import Audit

BALANCED = "balanced_accuracy"
WHY_LEFT_OUT = (
    "A group's mean over the labels, and its ratio, leave out any label that it or its reference "
    "group has no text of."
)


def main_label(audit: "Audit") -> str:
    """Return ALL, or the one label that was audited."""
    labels = audit.overall["label"].tolist()
    return ALL if ALL in labels else str(labels[0])


def main_rates(audit: "Audit") -> dict[str, Any]:
    """Return the overall rows of the main label, by their metric."""
    label = main_label(audit)
    return {row.metric: row for row in audit.overall.itertuples() if row.label == label}


def lead_rate(audit: "Audit") -> Any:
    """Return the row of the one score that sums up a model."""
    return main_rates(audit)[audit.lead_metric]


def lead_metric(overall: pd.DataFrame, task: Task) -> str:
    """Choose the score to name first. Plain accuracy flatters a model on uneven classes."""
    shares = overall.loc[overall["metric"] == "base_rate", "value"]
    is_uneven = shares.max() >= 2 * shares[shares > 0].min()
    if task.headline_metric == "accuracy" and BALANCED in set(overall["metric"]) and is_uneven:
        return BALANCED
    return task.headline_metric


def lead_rows(audit: "Audit", table: pd.DataFrame) -> pd.DataFrame:
    """Pick, from rates or ratios, each group's row of the score that the audit leads with.

    An attribute whose groups cannot be compared on that keeps the task's headline score.
    """
    rows = headline_rows(table, audit.task_kind)
    if audit.lead_metric != BALANCED:
        return rows
    compared = audit.ratios.loc[audit.ratios["criterion"] == BALANCED, "attribute"]
    score = table["metric" if "metric" in table else "criterion"]
    balanced = table[(score == BALANCED) & table["attribute"].isin([ALL, *compared])]
    # A group of one unit has no mean over the labels, and its plain row can show no gap.
    better = {(row.attribute, row.group): row.Index for row in balanced.itertuples()}
    return table.loc[
        [better.get((row.attribute, row.group), row.Index) for row in rows.itertuples()]
    ]


def labels_left_out(audit: "Audit") -> dict[tuple[str, str], str]:
    """Say, by attribute and group, what its means lack of the labels that the overall ones have."""
    overall, means = (x[x["metric"] == BALANCED] for x in (audit.overall, audit.rates))
    labels = dict.fromkeys(audit.overall["label"])

    def covered(note: str) -> list[str]:
        return [x for x in labels if f", {x}, " in f", {note.removeprefix('over ')}, "]

    whole = [label for note in overall["note"] for label in covered(note)]
    words = {}
    for row in means[means["value"].notna()].itertuples():
        own = covered(row.note)
        if lacking := [label for label in whole if label not in own]:
            words[row.attribute, row.group] = (
                f"without {' and '.join(lacking)}"
                if len(lacking) < 3
                else f"over {len(own)} of {len(whole)} labels"
            )
    return words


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
