"""The page's tables of scores, cut to a budget so that the file stays small."""

from collections import Counter
from typing import Any

import pandas as pd

from ..audit.headline import labels_left_out, main_label
from ..audit.result import Audit
from ..audit.stats.averages import MEANS
from ..display.formatting import counted
from ..metrics import ALL, METRICS
from ..tasks.counts import NONE
from ..text.replies import NO_LABEL
from .elements import Cell, Data, Table, display_name, estimate_cell, label_name, score_name
from .facts import Facts
from .summary import Summary

MOST_RATES = 3600
MOST_CONFUSED = 32
_MOST_COLUMNS = 8
_UNMATCHED_SPANS = ("missed, or wrong boundary", "false hit, or wrong boundary")
RATE_COLUMNS = "attribute group label metric value low high numerator denominator units"


def mention_labels(audit: Audit) -> dict[str, list[str]]:
    """Return the labels that each attribute of mentions covers. Such have recall alone."""
    return {
        str(attribute): [label for label in rows["label"].unique() if label != ALL]
        for attribute, rows in audit.rates.groupby("attribute")
        if set(rows["metric"]) == {"recall"}
    }


def without_repeats(table: pd.DataFrame, audit: Audit) -> pd.DataFrame:
    """Drop the rows on "all labels" of mentions that have only one, whose rows are the same."""
    single = [name for name, labels in mention_labels(audit).items() if len(labels) == 1]
    return table[~(table["attribute"].isin(single) & (table["label"] == ALL))]


def within_budget(table: pd.DataFrame, audit: Audit, most: int) -> tuple[pd.DataFrame, int]:
    """Return the rows of the commonest labels that fit, and how many labels that leaves out."""
    support = audit.overall[audit.overall["metric"] == "recall"].set_index("label")["denominator"]
    sizes = table["label"].value_counts()
    order = sorted(sizes.index, key=lambda label: (label != ALL, -support.get(label, 0), label))
    shown = [
        label for label, total in zip(order, sizes[order].cumsum(), strict=True) if total <= most
    ] or order[:1]
    return table[table["label"].isin(shown)].head(most), len(order) - len(shown)


def scores_by_label(facts: Facts) -> list[Table]:
    rates = facts.audit.overall
    parts = {"Scores by label": rates}
    if set(rates["label"]) == {ALL}:
        parts = {"Overall scores": rates}
    elif rates.groupby("level")["metric"].nunique().max() > _MOST_COLUMNS:
        is_overall = rates["label"] == ALL
        parts = {"Overall scores": rates[is_overall], "Scores by label": rates[~is_overall]}
    title = "texts" if facts.audit.task_kind.numeric else "label"
    return [
        table
        for name, part in parts.items()
        for table in _rate_tables(facts, part, "label", title, name)
    ]


def scores_by_group(
    facts: Facts, summary: Summary
) -> tuple[dict[str, dict[str, list[Table]]], int]:
    """Return the tables by attribute and label, and how many labels are left out."""
    audit = facts.audit
    rates, hidden = within_budget(without_repeats(audit.rates, audit), audit, MOST_RATES)
    tables: dict[str, dict[str, list[Table]]] = {}
    for (attribute, label), rows in rates.groupby(["attribute", "label"], sort=False):
        title = facts.subject.attribute(attribute)
        name = f"Scores by {title}, for {label_name(label, audit.task_kind)}"
        of_label = _rate_tables(facts, rows, "group", title, name, summary.caption(attribute))
        tables.setdefault(attribute, {})[label] = of_label
    return tables, hidden


def kinds_of_miss(facts: Facts, summary: Summary) -> dict[str, list[Table]]:
    details = facts.audit.details[facts.audit.details["label"] == main_label(facts.audit)]
    tables = {}
    for attribute, rows in details.groupby("attribute", sort=False):
        title = "texts" if attribute == ALL else facts.subject.attribute(attribute)
        name = "What is missed" if attribute == ALL else f"What is missed, by {title}"
        tables[attribute] = _rate_tables(
            facts, rows, "group", title, name, summary.caption(attribute)
        )
    return tables


def _rate_tables(
    facts: Facts, rates: pd.DataFrame, by: str, title: str, caption: str, remark: str = ""
) -> list[Table]:
    """Make a table for each level, since counts of spans and of tokens must not share one."""
    total = facts.audit.task_kind.all_words if by == "label" else "all texts"
    levels: dict[str, dict[str, dict[str, Any]]] = {}
    for rate in rates.itertuples():
        levels.setdefault(rate.level, {}).setdefault(getattr(rate, by), {})[rate.metric] = rate
    tables = []
    for level, rows in levels.items():
        metrics = [name for name in METRICS if any(name in row for row in rows.values())]
        cells = [
            [
                Cell(total if name == ALL else display_name(name)),
                *(_rate_cell(row.get(metric), facts.audit.unit) for metric in metrics),
            ]
            for name, row in rows.items()
        ]
        name = f"{caption}, counted per {level}" if len(levels) > 1 or level == "token" else caption
        data = Data.of((rate for row in rows.values() for rate in row.values()), RATE_COLUMNS)
        header = [title, *(score_name(METRICS[metric], facts.subject) for metric in metrics)]
        is_minor = level == "token" and len(levels) > 1  # beside the counts of spans
        means = _labels_of_means(rates[rates["level"] == level], facts.audit)
        whole_caption = " ".join(filter(None, [f"{name}.", remark, means]))
        tables.append(Table(name, whole_caption, header, cells, data, is_minor=is_minor))
    return tables


def _labels_of_means(rates: pd.DataFrame, audit: Audit) -> str:
    """Say which labels the means cover, since those that are rare or that a group lacks are out."""
    means = rates[rates["metric"].isin(MEANS) & rates["value"].notna()]
    notes = audit.overall.loc[audit.overall["metric"].isin(MEANS), "note"].tolist()
    if means.empty or not notes or not str(notes[0]).startswith("over "):
        return ""
    labels = display_name(notes[0].removeprefix("over "))
    left_out = labels_left_out(audit)
    keys = dict.fromkeys(zip(means["attribute"], means["group"], strict=True))
    cases = [f"for {display_name(key[1])} it is {left_out[key]}" for key in keys if key in left_out]
    but = f" For lack of texts in it or in the reference group, {'; '.join(cases)}." * bool(cases)
    return f"A mean over the labels takes those that are not rare: {labels}.{but}"


def _rate_cell(rate: Any, unit: str) -> Cell:
    if rate is None:
        return Cell("")
    metric, size = METRICS[rate.metric], counted(rate.units, unit)
    if metric.name != "f1" and metric.proportion and metric.is_counted:
        size = f"{rate.numerator:,.0f} of {rate.denominator:,.0f}"
    digits = 3 if rate.level == "token" else 2
    return estimate_cell(rate.value, rate.low, rate.high, digits, size=size)


def confusion(audit: Audit) -> tuple[Table | None, int]:
    """Return the confusion matrix of the commonest labels, and how many are left out."""
    counts = {(row.gold, row.predicted): row[3] for row in audit.confusion.itertuples()}
    sizes: Counter[str] = Counter()
    totals: Counter[str] = Counter()
    for (gold, predicted), count in counts.items():
        sizes.update({gold: count})
        sizes.update({predicted: count})
        totals[gold] += count
    if not counts:
        return None, 0
    common = (label for label, _ in sizes.most_common(MOST_CONFUSED))
    labels = sorted(common, key=lambda label: (label == NONE, label))

    def cell(gold: str, predicted: str) -> Cell:
        if not (count := counts.get((gold, predicted), 0)):
            return Cell("0", look="zero")
        look = "right" if gold == predicted else ""
        shown = f"{count:,.1f}".removesuffix(".0")  # weighted counts need not be whole
        return Cell(shown, look=look, shade=round(45 * count / totals[gold]))

    of_spans = bool(audit.task_kind.density_level)
    no_answer, no_gold = _UNMATCHED_SPANS if of_spans else ("no label", "no label")
    header = ["annotated", *(no_answer if x == NONE else display_name(x) for x in labels)]
    titles = [no_gold if each == NONE else display_name(each) for each in labels]
    titled = list(zip(titles, labels, strict=True))
    rows = [[Cell(title), *(cell(gold, each) for each in labels)] for title, gold in titled]
    numbers = [[title, *(counts.get((gold, each), 0) for each in labels)] for title, gold in titled]
    caption = "Confusion matrix: a row is what was annotated, and a column what the model chose."
    if of_spans:
        caption += (
            " Two labels meet only where the words are the same. A span with a wrong boundary "
            "counts twice: in the last column, and in the last row."
        )
    if NO_LABEL in labels:
        caption += f" {NO_LABEL} is a reply that names none of the labels."
    table = Table("confusion matrix", caption, header, rows, Data(header, numbers))
    return table, len(sizes) - len(labels)
