"""The page's tables of ratios, of adjusted ratios and of trends."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from ..audit import conclusions
from ..audit.findings.finding import trend_list
from ..audit.findings.phrases import change_with_interval, scale_ends
from ..audit.headline import labels_left_out, main_label
from ..audit.result import Audit
from ..audit.stats.averages import MEANS
from ..display.formatting import counted, number
from ..metrics import CRITERIA, METRICS
from .elements import (
    Cell,
    Data,
    Heading,
    Table,
    display_name,
    estimate_cell,
    label_name,
    score_name,
)
from .facts import Facts
from .figures import AXIS
from .score_tables import within_budget, without_repeats
from .subject import Subject
from .summary import Summary

MOST_RATIOS = 1800
_MOST_FURTHER_ROWS = 300
RATIO_COLUMNS = (
    "attribute group reference label criterion adjusted_for ratio low high conclusion value "
    "reference_value difference difference_low difference_high units reference_units"
)
_CONCEPTS = ("overall", "separation", "sufficiency", "independence")


@dataclass(frozen=True)
class LabelRatios:
    """All ratios of one attribute, for one label."""

    label: str
    tables: list[Table]
    """The ratios and, for a score that has none, the differences."""
    verdicts: Counter[str]
    star: Any
    """The row of epsilon_star that is furthest from 1."""


def position(ratio: float) -> float:
    """Place a ratio on the log axis, in per cent. The margins hold what lies beyond its ends."""
    low, high = AXIS
    return round(8 + 84 * math.log(min(max(ratio, low), high) / low) / math.log(high / low), 1)


def ratios_by_attribute(
    facts: Facts, summary: Summary
) -> tuple[dict[tuple[str, str], list[LabelRatios]], int]:
    """Return the tables by attribute and reference group, and how many labels are left out."""
    audit = facts.audit
    ratios, hidden = within_budget(without_repeats(audit.ratios, audit), audit, MOST_RATIOS)
    base_rates = {
        (rate.attribute, rate.group, rate.label): rate.value
        for rate in audit.rates[audit.rates["metric"] == "base_rate"].itertuples()
    }
    by_size = audit.epsilon_star.dropna().sort_values("epsilon_star", ascending=False)
    furthest = {(row.attribute, row.label): row for row in by_size.itertuples()}
    tree: dict[tuple[str, str], dict[str, list[Any]]] = {}
    for row in ratios.itertuples():
        tree.setdefault((row.attribute, row.reference), {}).setdefault(row.label, []).append(row)
    return {
        key: [
            LabelRatios(
                label,
                [_ratio_table(part, base_rates, facts, summary) for part in _by_measure(rows)],
                Counter(row.conclusion for row in rows),
                furthest.get((key[0], label)),
            )
            for label, rows in labels.items()
        ]
        for key, labels in tree.items()
    }, hidden


def _is_difference(row: Any) -> bool:
    return bool(row.criterion == "signed_error")


def _by_measure(rows: Sequence[Any]) -> list[list[Any]]:
    """Part ratios from differences, which cannot share a column's heading."""
    parts = ([row for row in rows if _is_difference(row) == each] for each in (False, True))
    return [part for part in parts if part]


def _measure(row: Any) -> tuple[str, str]:
    """Name what a row gives, and how that follows from the two groups' scores."""
    return ("difference", "less") if _is_difference(row) else ("ratio", "divided by")


def _verdict_key(row: Any, audit: Audit) -> str:
    if not _is_difference(row):
        return conclusions.key(audit.band)
    return (
        "Higher and lower mark a clear difference: one that survives a Bonferroni correction for "
        "all comparisons. An interval that leaves out 0 is not enough."
    )


def _ratio_table(
    rows: Sequence[Any], base_rates: Mapping[Any, float], facts: Facts, summary: Summary
) -> Table:
    audit, first, body = facts.audit, rows[0], list[Sequence[Cell] | Heading]()
    is_drawn = not _is_difference(first)
    left_out = labels_left_out(audit) if any(row.criterion in MEANS for row in rows) else {}
    for heading, of_criterion in _by_criterion(rows, facts.subject):
        body.append(heading)
        for row in of_criterion:
            drawing = [Cell("", look=conclusions.look_of(row), drawn=row)] * is_drawn
            judged = [_ratio_cell(row), _verdict_cell(row, audit.unit)]
            scores = _score_cells(row, base_rates, audit.unit)
            lacking = left_out.get((row.attribute, row.group)) if row.criterion in MEANS else ""
            group = f"{row.group}, {lacking}" if lacking else row.group
            body.append([Cell(display_name(group)), *drawing, *judged, *scores])
    attribute, (measure, sum_) = facts.subject.attribute(first.attribute), _measure(first)
    name = f"{measure.title()}s by {attribute}, for {label_name(first.label, audit.task_kind)}"
    caption = (
        f"{name}: each group's score {sum_} that of the reference group. "
        f"{summary.caption(first.attribute)}"
    )
    header = [attribute, *[""] * is_drawn, measure, "verdict", "its score"]
    header.append(f"score of {first.reference}")
    data, words = Data.of(rows, RATIO_COLUMNS), [header.index("verdict", 1)]
    return Table(name, caption, header, body, data, words, _verdict_key(first, audit))


def _by_criterion(rows: Sequence[Any], subject: Subject) -> Iterator[tuple[Heading, list[Any]]]:
    criteria: dict[str, list[Any]] = {}
    for row in sorted(rows, key=lambda row: (row.level == "token", _CONCEPTS.index(row.concept))):
        criteria.setdefault(row.criterion, []).append(row)
    for name, of_criterion in criteria.items():
        metric, row = CRITERIA[name], of_criterion[0]
        assert metric.criterion
        title = score_name(metric, subject)
        title = title[0].upper() + title[1:] if metric.words.islower() else title
        explanation = metric.criterion.meaning
        if row.concept != "overall":
            explanation += f" Known as {name.replace('_', ' ')}, a test of {row.concept}."
        title += ", per token" if row.level == "token" else ""
        yield Heading(title, explanation), of_criterion


def _ratio_cell(row: Any) -> Cell:
    if _is_difference(row):
        return estimate_cell(row.difference, row.difference_low, row.difference_high)
    return estimate_cell(row.ratio, row.low, row.high)


def _verdict_cell(row: Any, unit: str) -> Cell:
    note = "" if _is_difference(row) else row.reason
    if not note and math.isfinite(row.more_units):
        note = f"some {counted(row.more_units, unit, more=True)} needed"
    return Cell(row.conclusion, note=note, look=conclusions.look_of(row))


def _score_cells(row: Any, base_rates: Mapping[Any, float], unit: str) -> list[Cell]:
    digits = 3 if abs(row.value) < 0.1 or row.level == "token" else 2
    cells = []
    own = (row.group, row.value, row.units)
    for group, value, units in own, (row.reference, row.reference_value, row.reference_units):
        note = ""
        if row.criterion == "statistical_parity":
            note = f"annotated {number(base_rates[row.attribute, group, row.label], digits)}"
        cells.append(Cell(number(value, digits), note=note, size=counted(units, unit)))
    return cells


def _worth_showing(table: pd.DataFrame, audit: Audit) -> pd.DataFrame:
    """Keep the rows on the main label, and any other that shows a gap."""
    is_main = table["label"] == main_label(audit)
    is_main &= table["level"] != audit.task_kind.density_level
    return table[is_main | (table["clear_gap"] != "")].head(_MOST_FURTHER_ROWS)


def adjusted_tables(facts: Facts, summary: Summary) -> list[Table]:
    """Make a table for each adjustment, with the raw ratios beside the adjusted ones."""
    audit = facts.audit
    if audit.adjusted.empty:
        return []
    raw = {_key(row): row for row in audit.ratios.itertuples()}
    return [
        _adjusted_table(rows, raw, facts, summary)
        for _, part in audit.adjusted.groupby(["attribute", "adjusted_for"], sort=False)
        for rows in _by_measure(list(_worth_showing(part, audit).itertuples()))
    ]


def _key(row: Any) -> tuple[str, ...]:
    return row.attribute, row.group, row.label, row.criterion


def _adjusted_table(
    rows: Sequence[Any], raw: Mapping[tuple[str, ...], Any], facts: Facts, summary: Summary
) -> Table:
    audit, subject, first = facts.audit, facts.subject, rows[0]

    def cells(row: Any) -> list[Cell]:
        size = f"{row.units:,} against {counted(row.reference_units, audit.unit)}"
        return [_ratio_cell(row)._replace(size=size), _verdict_cell(row, audit.unit)]

    body: list[Sequence[Cell] | Heading] = []
    for label in dict.fromkeys(row.label for row in rows):
        for heading, same in _by_criterion([row for row in rows if row.label == label], subject):
            body.append(Heading(f"{heading.title}, {label_name(label, audit.task_kind)}"))
            body += [[Cell(display_name(x.group)), *cells(raw[_key(x)]), *cells(x)] for x in same]
    attribute, held_equal = map(subject.attribute, (first.attribute, first.adjusted_for))
    measure, sum_ = _measure(first)
    name = f"{measure.title()}s by {attribute}, adjusted for {held_equal}"
    caption = (
        f"{name}: each group's score {sum_} that of the reference group, as it stands and as if "
        f"both were alike in {held_equal}. {summary.caption(first.attribute)}"
    )
    header = [attribute, f"raw {measure}", "raw verdict", f"adjusted {measure}", "adjusted verdict"]
    data = Data.of((each for row in rows for each in (raw[_key(row)], row)), RATIO_COLUMNS)
    return Table(name, caption, header, body, data, (2, 4), _verdict_key(first, audit))


def trend_table(facts: Facts) -> Table | None:
    audit = facts.audit
    if audit.trends.empty:
        return None
    shown = _worth_showing(audit.trends, audit)
    body: list[Sequence[Cell] | Heading] = []
    for attribute, part in shown.groupby("attribute", sort=False):
        body.append(Heading(f"Along {facts.subject.attribute(str(attribute))}"))
        for row, stored in zip(trend_list(part), part.itertuples(), strict=True):
            metric = METRICS[row.metric]
            has_change = not row.reason or row.low < row.high
            score = f"{score_name(metric, facts.subject)}, {label_name(row.label, audit.task_kind)}"
            body.append(
                [
                    Cell(score),
                    Cell(scale_ends(row.first, row.last), size=counted(stored.units, audit.unit)),
                    Cell(change_with_interval(*row.change, metric) if has_change else "–"),
                    Cell(stored.conclusion, note=row.reason, look="gap" if row.clear_gap else ""),
                ]
            )
    caption = (
        "Trends: how much each score changes from one end of a scale to the other, along a "
        "straight line. Worse, better, higher and lower survive a Bonferroni correction."
    )
    data = Data.of(
        shown.itertuples(), "attribute label metric slope low high first last units conclusion"
    )
    return Table("trends", caption, ["score", "range", "change", "verdict"], body, data, (3,))
