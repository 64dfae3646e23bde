"""The page's tables of ratios, of adjusted ratios and of trends."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from ..audit.display import ratio_label
from ..audit.findings.finding import trend_list
from ..audit.findings.phrases import change_with_interval
from ..audit.headline import main_label
from ..audit.result import Audit
from ..display.formatting import number
from ..metrics import CRITERIA, METRICS
from .elements import Cell, Data, Heading, Table, display_name, estimate_cell, label_name
from .figures import AXIS
from .score_tables import within_budget

MOST_RATIOS = 2250
_MOST_FURTHER_ROWS = 300
RATIO_COLUMNS = (
    "attribute group reference label criterion adjusted_for ratio low high verdict clear_gap value "
    "reference_value difference difference_low difference_high units reference_units"
)
_CONCEPTS = ("overall", "separation", "sufficiency", "independence")


@dataclass(frozen=True)
class LabelRatios:
    """All ratios of one attribute, for one label."""

    label: str
    table: Table
    verdicts: Counter[str]
    is_main: bool
    star: Any
    """The row of epsilon_star that is furthest from 1."""


def position(ratio: float) -> float:
    """Place a ratio on the log axis, in per cent. The margins hold what lies beyond its ends."""
    low, high = AXIS
    return round(8 + 84 * math.log(min(max(ratio, low), high) / low) / math.log(high / low), 1)


def verdict_key(audit: Audit) -> str:
    """Explain the verdicts, for a caption."""
    return (
        "A ratio is within or outside if its whole interval is within or outside "
        f"{audit.band}; outside, worse, better, higher and lower "
        "also survive a Bonferroni correction."
    )


def ratios_by_attribute(audit: Audit) -> tuple[dict[tuple[str, str], list[LabelRatios]], int]:
    """Return the tables by attribute and reference group, and how many labels are left out."""
    ratios, hidden = within_budget(audit.ratios, audit, MOST_RATIOS)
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
                _ratio_table(rows, base_rates, audit),
                Counter(row.conclusion for row in rows if _has_verdict(row)),
                label == next(iter(labels)) or label == ratio_label(audit),
                furthest.get((key[0], label)),
            )
            for label, rows in labels.items()
        ]
        for key, labels in tree.items()
    }, hidden


def _has_verdict(row: Any) -> bool:
    return row.criterion != "signed_error" or bool(row.clear_gap)


def _ratio_table(rows: Sequence[Any], base_rates: Mapping[Any, float], audit: Audit) -> Table:
    first, body = rows[0], list[Sequence[Cell] | Heading]()
    for heading, of_criterion in _by_criterion(rows):
        body.append(heading)
        for row in of_criterion:
            drawing = Cell("", drawn=None if row.criterion == "signed_error" else row)
            cells = [Cell(display_name(row.group)), drawing, _ratio_cell(row), _verdict_cell(row)]
            body.append(cells + _score_cells(row, base_rates))
    name = f"Ratios by {first.attribute}, for {label_name(first.label, audit.task_kind)}"
    caption = f"{name}: each group's rate over that of {first.reference}."
    header = [first.attribute, "", "ratio", "verdict", "its rate", f"rate of {first.reference}"]
    data = Data.of(rows, RATIO_COLUMNS)
    return Table(name, caption, header, body, data, words=(3,), key=verdict_key(audit))


def _by_criterion(rows: Sequence[Any]) -> Iterator[tuple[Heading, list[Any]]]:
    criteria: dict[str, list[Any]] = {}
    for row in sorted(rows, key=lambda row: (row.level == "token", _CONCEPTS.index(row.concept))):
        criteria.setdefault(row.criterion, []).append(row)
    for name, of_criterion in criteria.items():
        metric, row = CRITERIA[name], of_criterion[0]
        assert metric.criterion
        title = (
            metric.words[0].upper() + metric.words[1:] if metric.words.islower() else metric.words
        )
        explanation = metric.criterion.meaning
        if row.concept != "overall":
            explanation += f" Known as {name.replace('_', ' ')}, a test of {row.concept}."
        title += ", per token" if row.level == "token" else ""
        yield Heading(title, explanation), of_criterion


def _ratio_cell(row: Any) -> Cell:
    if row.criterion == "signed_error":
        return estimate_cell(
            row.difference, row.difference_low, row.difference_high, note="difference"
        )
    return estimate_cell(row.ratio, row.low, row.high)


def _verdict_cell(row: Any) -> Cell:
    gap = row.clear_gap
    if row.criterion == "signed_error":
        return Cell(gap or "no clear difference", look="gap" if gap else "")
    note = row.reason
    if not note and math.isfinite(row.more_units):
        note = f"some {row.more_units:,.0f} more units needed"
    return Cell(row.conclusion, note=note, look="gap" if gap else row.verdict)


def _score_cells(row: Any, base_rates: Mapping[Any, float]) -> list[Cell]:
    digits = 3 if abs(row.value) < 0.1 or row.level == "token" else 2
    cells = []
    own = (row.group, row.value, row.units)
    for group, value, units in own, (row.reference, row.reference_value, row.reference_units):
        note = f"{units:,} unit{'' if units == 1 else 's'}"
        if row.criterion == "statistical_parity":
            note += f"; annotated {number(base_rates[row.attribute, group, row.label], digits)}"
        cells.append(Cell(number(value, digits), note=note))
    return cells


def _worth_showing(table: pd.DataFrame, audit: Audit) -> pd.DataFrame:
    """Keep the rows on the main label, and any other that shows a gap."""
    is_main = table["label"] == main_label(audit)
    is_main &= table["level"] != audit.task_kind.density_level
    return table[is_main | (table["clear_gap"] != "")].head(_MOST_FURTHER_ROWS)


def adjusted_tables(audit: Audit) -> list[Table]:
    """Make a table for each adjustment, with the raw ratios beside the adjusted ones."""
    if audit.adjusted.empty:
        return []
    raw = {_subject(row): row for row in audit.ratios.itertuples()}
    tables = []
    for (attribute, held_equal), part in audit.adjusted.groupby(
        ["attribute", "adjusted_for"], sort=False
    ):
        rows = list(_worth_showing(part, audit).itertuples())
        body: list[Sequence[Cell] | Heading] = []
        for label in dict.fromkeys(row.label for row in rows):
            for heading, same in _by_criterion([row for row in rows if row.label == label]):
                body.append(Heading(f"{heading.title}, {label_name(label, audit.task_kind)}"))
                body += [_side_by_side(raw[_subject(row)], row) for row in same]
        name = f"Ratios by {attribute}, adjusted for {held_equal}"
        caption = (
            f"{name}: each group's rate over that of {rows[0].reference}, as it stands and as if "
            f"both had the same mix of {held_equal}."
        )
        header = [attribute, "raw ratio", "raw verdict", "adjusted ratio", "adjusted verdict"]
        both = [each for row in rows for each in (raw[_subject(row)], row)]
        data = Data.of(both, RATIO_COLUMNS)
        tables.append(Table(name, caption, header, body, data, (2, 4), verdict_key(audit)))
    return tables


def _subject(row: Any) -> tuple[str, ...]:
    return row.attribute, row.group, row.label, row.criterion


def _side_by_side(*rows: Any) -> list[Cell]:
    cells = (cell for row in rows for cell in (_ratio_cell(row), _verdict_cell(row)))
    return [Cell(display_name(rows[0].group)), *cells]


def trend_table(audit: Audit) -> Table | None:
    if audit.trends.empty:
        return None
    shown = _worth_showing(audit.trends, audit)
    body: list[Sequence[Cell] | Heading] = []
    for attribute, part in shown.groupby("attribute", sort=False):
        body.append(Heading(str(attribute)))
        for row in trend_list(part):
            metric = METRICS[row.metric]
            has_change = not row.reason or row.low < row.high
            change = change_with_interval(*row.change, metric) if has_change else "–"
            look = "gap" if row.clear_gap else ""
            verdict = Cell(row.clear_gap or "no clear trend", note=row.reason, look=look)
            subject = Cell(f"{metric.words}, {label_name(row.label, audit.task_kind)}")
            body.append(
                [subject, Cell(f"{row.first:.6g} to {row.last:.6g}"), Cell(change), verdict]
            )
    caption = (
        "Trends: how much each score changes from one end of a scale to the other, along a "
        "straight line. Worse, better, higher and lower survive a Bonferroni correction."
    )
    data = Data.of(
        shown.itertuples(), "attribute label metric slope low high first last units clear_gap"
    )
    return Table("trends", caption, ["score", "range", "change", "verdict"], body, data, (3,))
