"""An audit in short, for a terminal of 80 columns or a notebook."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ..display.console import bullets, paragraph, table
from ..display.formatting import number, with_interval
from ..display.notebook import html_block, html_list, html_paragraph, html_table
from ..metrics import ALL, AVERAGES, CRITERIA, FIVE, METRICS, PER_SPAN
from .conclusions import NOT_JUDGED, look_of
from .findings.finding import Finding
from .findings.phrases import group_notes
from .findings.wording import findings_of
from .headline import BALANCED, WHY_LEFT_OUT, labels_left_out, lead_rows, main_rates

if TYPE_CHECKING:
    from .result import Audit

_MOST_ROWS = 12
_SHORT = {
    "statistical_parity": "parity",
    "equal_opportunity": "recall",
    "predictive_equality": "false alarm",
    "predictive_parity": "precision",
    "accuracy": "accuracy",
}

Table = tuple[list[str], list[list[str]]]


def ratio_label(audit: "Audit") -> str:
    """Return a label that has all five ratios: all spans, the only one, or the commonest class."""
    base_rates = audit.overall[audit.overall["metric"] == "base_rate"]
    if not len(base_rates) or ALL in set(base_rates["label"]):
        return ALL
    return str(base_rates["label"][base_rates["value"].idxmax()])


def overall_line(audit: "Audit") -> str:
    first = (audit.lead_metric, audit.task_kind.headline_metric)
    rows = main_rates(audit)
    others = ("precision", "recall", *AVERAGES, "signed_error", "coverage")
    wanted = dict.fromkeys((*first, *(others if audit.task_kind.has_labels else rows)))
    scores = []
    for row in (rows[name] for name in wanted if name in rows):
        metric = METRICS[row.metric]
        scores.append(
            f"{metric.words} {with_interval(row.value, row.low, row.high, metric.digits)}"
        )
    return f"Overall: {', '.join(scores)}."


def group_table(audit: "Audit", attribute: str) -> Table:
    """Tabulate each group's headline score and its ratio to the reference group's."""

    def of_attribute(frame: Any) -> Any:
        return frame[frame["attribute"] == attribute]

    rates = lead_rows(audit, audit.overall if attribute == ALL else of_attribute(audit.rates))
    ratios = {row.group: row for row in lead_rows(audit, of_attribute(audit.ratios)).itertuples()}
    metric = BALANCED if BALANCED in set(rates["metric"]) else rates["metric"].iloc[0]
    units = of_attribute(audit.groups).set_index("group")["units"]
    rows, left_out = [], labels_left_out(audit)
    for rate in rates.itertuples():
        cells = [rate.group, str(units[rate.group]), with_interval(rate.value, rate.low, rate.high)]
        if rate.metric == BALANCED and (lacking := left_out.get((attribute, rate.group))):
            cells[0] += f", {lacking}"
        if rate.metric != metric:
            cells[2:] = ["–", "–", "not estimable"]
        elif ratio := ratios.get(rate.group):
            cells += [with_interval(ratio.ratio, ratio.low, ratio.high), ratio.conclusion]
        else:
            cells += ["reference", ""]
        rows.append(cells)
    words = METRICS[metric].words.replace("mean absolute", "mean")
    return [attribute, "units", f"{words} [95%]", "ratio [95%]", "verdict"], rows


def _five_ratios(audit: "Audit") -> Table:
    label = ratio_label(audit)
    ratios = audit.ratios[audit.ratios["criterion"].isin(FIVE) & (audit.ratios["label"] == label)]
    cells: dict[str, dict[str, str]] = {}
    for row in ratios.itertuples():
        by_criterion = cells.setdefault(f"{row.attribute} = {row.group}", {})
        by_criterion[row.criterion] = _marked(row)
    header = [f"ratios for {audit.task_kind.all_words if label == ALL else label}"]
    for name in FIVE:
        is_per_token = audit.task_kind.density_level and CRITERIA[name].name not in PER_SPAN
        header.append(f"{_SHORT[name]}*" if is_per_token else _SHORT[name])
    rows = [
        [group, *(by_criterion.get(name, "– ") for name in FIVE)]
        for group, by_criterion in cells.items()
    ]
    return header, rows


def _marked(row: Any) -> str:
    if look_of(row) == "not_estimable" and row.reason != NOT_JUDGED:
        return "– "  # a number without a mark would read as within the band
    return number(row.ratio) + {"gap": "!", "inconclusive": "?"}.get(look_of(row), " ")


def _tables(audit: "Audit") -> list[Table]:
    tables = [group_table(audit, name) for name in dict.fromkeys(audit.rates["attribute"])]
    header, rows = _five_ratios(audit)
    if rows:
        tables.append((header, rows))
    for header, rows in tables:
        if len(rows) > _MOST_ROWS + 1:
            rows[_MOST_ROWS:] = [[f"({len(rows) - _MOST_ROWS} more)", *("" for _ in header[1:])]]
    return tables


def _legend(audit: "Audit") -> str:
    legend = (
        f"Intervals are by {audit.unit}. The band is {audit.band}: ! marks "
        "a clear gap, ? an inconclusive ratio, and – one that cannot be estimated."
    )
    per_token = ["* is counted per token."] if audit.task_kind.density_level else []
    means = [WHY_LEFT_OUT] if audit.lead_metric == BALANCED and labels_left_out(audit) else []
    return " ".join([legend, *per_token, *group_notes(audit.groups["group"]), *means])


def overall_paragraph(audit: "Audit") -> str:
    # No-break spaces keep each score on one line with its interval.
    overall = re.sub(
        r" \[.*?\]", lambda found: found[0].replace(" ", "\u00a0"), overall_line(audit)
    )
    return paragraph(overall).replace("\u00a0", " ")


def audit_text(audit: "Audit", findings: Sequence[Finding] | None = None) -> str:
    """Sum up an audit for a terminal, with the findings as a report words them, if there is one."""
    parts = [overall_paragraph(audit)]
    parts += [table(header, rows) for header, rows in _tables(audit)]
    if len(audit.ratios):
        parts.append(paragraph(_legend(audit)))
    parts.append(bullets([*(findings or findings_of(audit)), *audit.notes]))
    return "\n\n".join(parts).rstrip().replace("∞", "inf")  # no Windows code page has that sign


def audit_html(audit: "Audit", findings: Sequence[Finding] | None = None) -> str:
    """Sum up an audit for a notebook."""
    return html_block(
        html_paragraph(overall_line(audit)),
        html_list([*(findings or findings_of(audit)), *audit.notes]),
        *(html_table(header, rows) for header, rows in _tables(audit)),
        html_paragraph(_legend(audit)),
    )
