"""Writing counts.html, the page of corrected counts, and the tables beside it."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from ..estimation.comparisons import years_of
from ..estimation.tables import USUAL_WIDTH, Fitted, texts_to_check
from ..fields.bins import MISSING
from ..metrics import ALL
from ..storage.files import write_frame, write_text
from .count_figures import rates_svg, tiny_periods
from .count_sentences import CountSummary
from .count_wording import Finding, capital, figure
from .elements import Cell, Data, Heading, SavedFigure, Table, display_name, file_stem
from .gap_tables import position

PAGE, REGRESSIONS = "counts.html", "regressions.csv"
_MOST_PANELS = 8
_SCALES = {"linear": "", "logistic": " in log odds", "poisson": " on the log scale"}


class _Attribute(NamedTuple):
    name: str
    figure: SavedFigure
    table: Table
    findings: list[Finding]
    comparisons: list[Table]


def write_results(summary: CountSummary, folder: Path) -> None:
    estimates = summary.estimates
    write_frame(folder / "counts.csv", estimates.counts)
    write_frame(folder / "comparisons.csv", summary.compared)
    if estimates.regressions:
        write_frame(folder / REGRESSIONS, estimates.coefficients)
    write_text(folder / PAGE, _page(summary))


def _page(summary: CountSummary) -> str:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"name": display_name, "stem": file_stem}
    environment.filters |= {"position": position, "number": figure}
    environment.tests["heading"] = lambda row: isinstance(row, Heading)
    environment.globals |= {"setting": summary.setting, "page_title": f"counts {summary.title}"}
    counts = summary.estimates.counts
    regressions = [
        (
            summary.model(fitted),
            summary.terms(fitted, rows),
            _coefficients(summary, fitted, rows, n),
        )
        for n, (fitted, rows) in enumerate(summary.coefficients, 1)
    ]
    return environment.get_template("counts.html").render(
        summary=summary,
        notes=summary.estimates.notes,
        levels=[summary.level(row) for row in summary.overall.itertuples()],
        overall=_rates(summary, summary.overall, ALL),
        attributes=[_attribute(summary, x) for x in counts["attribute"].unique() if x != ALL],
        regressions=regressions,
        to_check=_to_check(summary),
        has_missing=(counts["group"] == MISSING).any(),
    )


def _measured(summary: CountSummary) -> str:
    """Open a caption with what is counted."""
    about = summary.subject if summary.is_mean else summary.outcome
    return capital(f"{about}: {summary.measure}" if about else summary.measure)


def _cell(show: Callable[[float], str], value: float, low: float, high: float) -> Cell:
    return Cell(show(value), f"[{show(low)}, {show(high)}]" if low < high else "")


def _data(rows: pd.DataFrame) -> Data:
    return Data(list(rows.columns), list(rows.itertuples(index=False)))


def _attribute(summary: CountSummary, name: str) -> _Attribute:
    counts, compared = summary.estimates.counts, summary.compared
    rows, own = counts[counts["attribute"] == name], compared[compared["attribute"] == name]
    labels = summary.overall["label"].tolist()
    caption = f"{_measured(summary)} by {name}, uncorrected and corrected"
    if len(labels) > _MOST_PANELS:
        caption += f", for the {_MOST_PANELS} commonest of {len(labels)} labels"
    groups = rows["group"].unique().tolist()
    if MISSING in groups and years_of(groups) is not None:
        caption += ". Texts without a date are left out"
    if tiny := tiny_periods(summary, rows):
        caption += f". Too small to be drawn: {', '.join(tiny)}"
    if rows["corrected"].isna().any():
        caption += ". A cross alone means that the checked texts allow no correction"
    labels = labels[:_MOST_PANELS]
    svg, data = rates_svg(summary, rows, labels), _data(rows[rows["label"].isin(labels)])
    return _Attribute(
        name,
        SavedFigure(f"figure by {name}", f"{caption}.", svg, data, name),
        _rates(summary, rows, name),
        [summary.comparison(row) for row in own.itertuples()],
        [_comparisons(summary, each, name) for _, each in own.groupby("comparison", sort=False)],
    )


def _rates(summary: CountSummary, rows: pd.DataFrame, attribute: str) -> Table:
    def cells(row: Any, title: str) -> list[Cell]:
        corrected = _cell(summary.rate, row.corrected_rate, row.rate_low, row.rate_high)
        total = _cell(lambda x: f"{x:,.0f}" if x == x else "–", row.corrected, row.low, row.high)
        sizes = [Cell(f"{size:,}") for size in (row.documents, row.checked)]
        raw = Cell(summary.rate(row.raw_rate))
        shown = [Cell(title), *sizes, raw, corrected, *[total] * has_totals]
        return [*shown, *[Cell(row.note)] * has_notes]

    has_totals, has_notes = summary.estimates.kind != "number", bool(rows["note"].any())
    body: list[list[Cell] | Heading] = []
    for label in summary.overall["label"]:
        own = rows[rows["label"] == label].itertuples()
        if attribute == ALL:
            body += [cells(row, summary.name(label)) for row in own]
        else:
            body += [Heading(summary.name(label)), *(cells(row, row.group) for row in own)]
    header = ["label" if attribute == ALL else attribute, "texts", "checked", "uncorrected"]
    header += ["corrected", *["corrected count"] * has_totals, *["note"] * has_notes]
    where = "in all texts" if attribute == ALL else f"by {attribute}"
    caption = f"{_measured(summary)} {where}, with 95% intervals."
    words = [len(header) - 1] * has_notes
    return Table(f"counts {where}", caption, header, body, _data(rows), words)


def _comparisons(summary: CountSummary, rows: pd.DataFrame, attribute: str) -> Table:
    def show(value: float) -> str:
        return summary.rate(value, sign=True)

    is_trend = (rows["comparison"] == "trend").all()
    body = [
        [
            Cell(summary.name(row.label)),
            Cell(f"{row.reference} to {row.group}" * bool(row.group) if is_trend else row.group),
            Cell(show(row.raw)),
            _cell(show, row.estimate, row.low, row.high),
            Cell(row.verdict.replace("_", " ")),
        ]
        for row in rows.itertuples()
    ]
    what = "Change every ten years" if is_trend else f"Difference from {rows['reference'].iloc[0]}"
    unit = "percentage points of the texts" if summary.is_share else summary.measure
    caption = f"{what} by {attribute}, in {unit}, with 95% intervals."
    header = ["label", attribute, "uncorrected", "corrected", "verdict"]
    is_own = rows["verdict"] == summary.estimates.comparisons.loc[rows.index, "verdict"]
    name = f"{'trends' if is_trend else 'comparisons'} by {attribute}"
    key = _KEY + _SAME_AS_DIFFERENCE * (not is_own.all())
    return Table(name, caption, header, body, _data(rows), (1, 4), key)


_KEY = (
    "Clear: holds after Holm's correction for the number of comparisons. Tentative: the interval "
    "excludes zero. Inconclusive: it includes zero."
)
_SAME_AS_DIFFERENCE = (
    " A difference and a coefficient that repeats it share the more cautious verdict."
)


def _coefficients(summary: CountSummary, fitted: Fitted, rows: pd.DataFrame, number: int) -> Table:
    def title(term: str) -> str:
        name, level, reference = fitted.terms.get(term, (term, "", ""))
        if condition := fitted.conditions.get(term):
            return f"{fitted.in_words(term)}, where {condition.text}"
        return f"{name}: {level}, against {reference}" if level else fitted.in_words(name)

    body = [
        [
            Cell(title(row.term)),
            _cell(figure, row.estimate, row.low, row.high),
            Cell(figure(row.error)),
            _cell(figure, row.raw, row.raw_low, row.raw_high),
            _cell(figure, row.checked_only, row.checked_only_low, row.checked_only_high),
            Cell(row.verdict.replace("_", " ")),
        ]
        for row in rows.itertuples()
    ]
    caption = (
        f"Coefficients{_SCALES[fitted.family]} of the {summary.model(fitted)}, with 95% intervals "
        f"({fitted.texts:,} texts)."
    )
    header = [
        "term",
        "corrected",
        "standard error",
        "uncorrected",
        "checked texts alone",
        "verdict",
    ]
    repeats = any(summary.estimates.verdict_of_difference(fitted, x) for x in rows["term"])
    key = _KEY + _SAME_AS_DIFFERENCE * repeats
    return Table(
        f"regression {number} {fitted.label}", caption, header, body, _data(rows), (5,), key
    )


def _to_check(summary: CountSummary) -> Table:
    plan = texts_to_check(summary.estimates, summary.width)
    rows = [
        [
            "all texts" if row.attribute == ALL else f"{row.attribute}: {row.group}",
            f"{row.checked:,}",
            summary.rate(row.width),
            f"{row.more:,}",
            f"{row.checked + row.more:,}",
        ]
        for row in plan.itertuples()
    ]
    goal = "halve its widest interval"
    if summary.is_share:
        goal = f"narrow its widest interval to {summary.width or USUAL_WIDTH:g} percentage points"
    what = "texts" if summary.estimates.per == 1 else "passages"
    caption = (
        f"About how many {what} of each group must be checked, at random, to {goal}. For a group "
        "with no interval yet, the number is only a start."
    )
    header = ["group", "checked", "widest interval", "more to check", "in all"]
    return Table.plain("texts to check", caption, header, rows, data=_data(plan))
