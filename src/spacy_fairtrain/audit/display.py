"""An audit in short, for a terminal of 80 columns or a notebook."""

from html import escape
from math import isnan
from typing import TYPE_CHECKING, Any

from ..console import paragraph, table
from ..tasks import SPAN_TASKS
from .findings import headline_rows, number, with_interval
from .metrics import ALL, CRITERIA, FIVE, METRICS, headline_metric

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


def main_label(audit: "Audit") -> str:
    labels = audit.overall["label"].tolist()
    return ALL if ALL in labels else str(labels[0])


def ratio_label(audit: "Audit") -> str:
    """A label that has all five ratios: the only one, all spans, or else the commonest class."""
    base = audit.overall[audit.overall["metric"] == "base_rate"]
    return (
        ALL
        if ALL in set(base["label"]) or not len(base)
        else str(base["label"][base["value"].idxmax()])
    )


def overall_line(audit: "Audit") -> str:
    wanted = (headline_metric(audit.task), "precision", "recall", "macro_f1", "signed_error")
    rows = {row.metric: row for row in audit.overall.itertuples() if row.label == main_label(audit)}
    scores = []
    for row in (rows[name] for name in wanted if name in rows):
        metric = METRICS[row.metric]
        digits = 3 if metric.proportion else 2
        scores.append(f"{metric.words} {with_interval(row.value, row.low, row.high, digits)}")
    return f"Overall: {', '.join(scores)}."


def group_table(audit: "Audit", attribute: str) -> Table:
    """Each group's headline score and its ratio to the reference group's."""
    rates = headline_rows(
        audit.overall if attribute == ALL else audit.rates[audit.rates["attribute"] == attribute],
        audit.task,
    )
    ratios = {
        row.group: row
        for row in headline_rows(
            audit.ratios[audit.ratios["attribute"] == attribute], audit.task
        ).itertuples()
    }
    sizes = {
        row.group: row for row in audit.groups[audit.groups["attribute"] == attribute].itertuples()
    }
    rows = []
    for rate in rates.itertuples():
        ratio = ratios.get(rate.group)
        compared = (
            [with_interval(ratio.ratio, ratio.low, ratio.high), ratio.verdict.replace("_", " ")]
            if ratio
            else ["reference", ""]
        )
        rows.append(
            [
                rate.group,
                str(sizes[rate.group].units),
                with_interval(rate.value, rate.low, rate.high),
                *compared,
            ]
        )
    words = METRICS[rates["metric"].iloc[0]].words.replace("mean absolute", "mean")
    return [attribute, "units", f"{words} [95%]", "ratio [95%]", "verdict"], rows


def _five_ratios(audit: "Audit") -> Table:
    ratios = audit.ratios[audit.ratios["criterion"].isin(FIVE)]
    label = ratio_label(audit)
    cells: dict[str, dict[str, str]] = {}
    for row in ratios[ratios["label"] == label].itertuples():
        mark = {"outside": "!", "within": " "}.get(row.verdict, " " if isnan(row.ratio) else "?")
        cells.setdefault(f"{row.attribute} = {row.group}", {})[row.criterion] = (
            number(row.ratio) + mark
        )
    per_token = [
        name
        for name in FIVE
        if audit.task in SPAN_TASKS and CRITERIA[name].name not in ("recall", "precision")
    ]
    header = [
        f"ratios for {'all labels' if label == ALL else label}",
        *(_SHORT[name] + "*" * (name in per_token) for name in FIVE),
    ]
    return header, [
        [group, *(found.get(name, "– ") for name in FIVE)] for group, found in cells.items()
    ]


def _tables(audit: "Audit") -> list[Table]:
    tables = [
        group_table(audit, attribute) for attribute in dict.fromkeys(audit.rates["attribute"])
    ]
    tables += [five] if (five := _five_ratios(audit))[1] else []
    for header, rows in tables:
        if len(rows) > _MOST_ROWS + 1:
            rows[_MOST_ROWS:] = [[f"({len(rows) - _MOST_ROWS} more)", *[""] * (len(header) - 1)]]
    return tables


def _legend(audit: "Audit") -> str:
    tokens = " * is counted per token." if audit.task in SPAN_TASKS else ""
    return (
        f"Intervals are by {audit.unit}. The band is {audit.epsilon:.2g} to "
        f"{1 / audit.epsilon:.3g}: "
        f"! marks a ratio outside it, and ? one that is not settled.{tokens}"
    )


def audit_text(audit: "Audit") -> str:
    parts = [
        paragraph(overall_line(audit).replace(" [", "\u00a0[").replace(", 0", ",\u00a00")).replace(
            "\u00a0", " "
        )
    ]
    parts += [table(*content) for content in _tables(audit)]
    parts += [paragraph(_legend(audit))] if len(audit.ratios) else []
    remarks: list[Any] = [*audit.findings, *audit.notes]
    return (
        "\n\n".join([*parts, "\n".join(paragraph(str(remark), "- ") for remark in remarks)])
        .rstrip()
        .replace("∞", "inf")
    )  # a Windows code page cannot print the sign


def audit_html(audit: "Audit") -> str:
    def cells(tag: str, values: list[Any]) -> str:
        return "".join(f"<{tag}>{escape(str(value))}</{tag}>" for value in values)

    def row(tag: str, values: list[str]) -> str:
        return f"<tr>{cells(tag, values)}</tr>"

    parts = [
        cells("p", [overall_line(audit)]),
        f"<ul>{cells('li', [*audit.findings, *audit.notes])}</ul>",
        *(
            f"<table>{row('th', header)}{''.join(row('td', values) for values in rows)}</table>"
            for header, rows in _tables(audit)
        ),
        cells("p", [_legend(audit)]),
    ]
    # The classes keep a notebook from reading $ in a name as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'
