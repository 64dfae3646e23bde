"""The few things worth saying about an audit, allowing for the number of comparisons."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..bins import MISSING
from ..errors import listing
from ..tasks import SPAN_TASKS
from .intervals import Ratios
from .metrics import ALL, CRITERIA, headline_metric

FALSE_ALARM = 0.05
MOST_GAPS = 6


@dataclass(frozen=True)
class Finding:
    kind: str
    """gap (the errors differ), share (a label is given more or less often), similar or open."""
    attribute: str
    group: str
    text: str

    def __str__(self) -> str:
        return self.text


def number(value: float, digits: int = 2) -> str:
    if value is None or math.isnan(value):
        return "–"
    return "∞" if math.isinf(value) else f"{value:.{digits if abs(value) < 10 else 1}f}"


def with_interval(value: float, low: float, high: float, digits: int = 2) -> str:
    bounds = (
        ""
        if low is None or math.isnan(low)
        else f" [{number(low, digits)}, {number(high, digits)}]"
    )
    return number(value, digits) + bounds


def headline_rows(table: pd.DataFrame, task: str) -> pd.DataFrame:
    """Of rates or ratios, the one row that sums up each group. Mentions have only recall."""
    names = (
        table["metric"].tolist()
        if "metric" in table
        else [CRITERIA[name].name for name in table["criterion"]]
    )
    best: dict[tuple[str, str], tuple[int, int]] = {}
    order = (headline_metric(task), "recall")
    for row, (attribute, group, label, name) in enumerate(
        zip(
            table["attribute"].tolist(),
            table["group"].tolist(),
            table["label"].tolist(),
            names,
            strict=True,
        )
    ):
        if name in order:
            rank = (2 * (label != ALL) + order.index(name), row)
            best[attribute, group] = min(best.get((attribute, group), rank), rank)
    return table.iloc[[row for _, row in best.values()]]


def find(
    ratios: pd.DataFrame,
    estimates: Ratios,
    rates: pd.DataFrame,
    task: str,
    unit: str,
    epsilon: float,
) -> list[Finding]:
    """A gap is reported only if its interval excludes equality after Bonferroni's correction.

    Half of the 5% goes to the scores over all labels and half to the single labels, so that many
    labels cannot drown a plain overall gap.
    """
    criterion = ratios["criterion"].to_numpy()
    signed = criterion == "signed_error"
    # Per token, the rates of a span task mostly show how dense the names are.
    tested = np.where(signed, estimates.estimable, ratios["verdict"].to_numpy() != "not_estimable")
    tested &= (ratios["level"].to_numpy() != "token") | (task not in SPAN_TASKS)
    overall = ratios["label"].to_numpy() == ALL
    families = [(tested & overall).sum(), (tested & ~overall).sum()]
    level = 1 - FALSE_ALARM / max(1, int(np.count_nonzero(families))) / np.maximum(
        1, np.where(overall, *families)
    )
    low, high = estimates.interval(level)
    below, above = estimates.difference_interval(level)
    clear = tested & np.where(signed, (below > 0) | (above < 0), (low > 1) | (high < 1))
    gaps = _gaps(ratios[clear], rates) if clear.any() else []
    reported = {(gap.attribute, gap.group) for gap in gaps if gap.kind == "gap"}
    if len(gaps) > MOST_GAPS:
        gaps[MOST_GAPS:] = [
            Finding(
                "open",
                "",
                "",
                (
                    f"{len(gaps) - MOST_GAPS} more difference(s) are as clear but smaller; see "
                    "the ratios."
                ),
            )
        ]
    rest: dict[str, list[Any]] = {}
    for row in headline_rows(ratios, task).to_dict("records"):
        if (row["attribute"], row["group"]) not in reported:
            rest.setdefault(row["attribute"], []).append(row)
    return gaps + [finding for rows in rest.values() for finding in _no_gap(rows, unit, epsilon)]


def _gaps(clear: pd.DataFrame, rates: pd.DataFrame) -> list[Finding]:
    """For each group its surest gap, and its gap over all labels if that is another."""

    def rank(row: Any) -> tuple[bool, int, bool, float]:
        scale = (
            1
            if CRITERIA[row.criterion].proportion
            else max(abs(row.value), abs(row.reference_value))
        )
        strength = {"outside": 0, "within": 2}.get(row.verdict, 1)
        return (
            row.criterion == "statistical_parity",
            strength,
            row.label != ALL,
            -abs(row.difference) / scale,
        )

    findings = []
    said: set[tuple[str, str, bool, bool]] = set()
    for row in sorted(clear.itertuples(), key=rank):
        share = row.criterion == "statistical_parity"
        key = (
            row.attribute,
            row.group,
            share,
            row.label == ALL and row.criterion != "signed_error",
        )
        if key not in said:
            findings.append(_share(row, rates) if share else _gap(row))
            said |= {key} | (
                {(*key[:3], False)} if row.label != ALL or row.criterion != "error_ratio" else set()
            )
    return findings


def _for_group(row: Any) -> str:
    unknown = row.group == MISSING
    return f"where {row.attribute} is unknown" if unknown else f"for {row.attribute} = {row.group}"


def _ratio_words(row: Any) -> str:
    band = {"outside": "beyond the band", "within": "small enough to lie within the band"}.get(
        row.verdict, "which may or may not be beyond the band"
    )
    return f"a ratio of {with_interval(row.ratio, row.low, row.high)}, {band}"


def _gap(row: Any) -> Finding:
    metric = CRITERIA[row.criterion]
    label = "" if row.label == ALL else f" for {row.label}"
    values = f"{metric.words}{label} is {number(row.value)} against {number(row.reference_value)}"
    if row.criterion == "signed_error":
        spread = with_interval(row.difference, row.difference_low, row.difference_high)
        text = (
            f"The model's numbers run {'higher' if row.difference > 0 else 'lower'}, compared "
            f"with the truth, {_for_group(row)} than for {row.reference}: "
            f"{values}; a difference of {spread}."
        )
    else:
        how = "better" if (row.difference > 0) == metric.higher_is_better else "worse"
        text = (
            f"The model does {how} {_for_group(row)} than for {row.reference}: "
            f"{values}; {_ratio_words(row)}."
        )
    return Finding("gap", row.attribute, row.group, text)


def _share(row: Any, rates: pd.DataFrame) -> Finding:
    base = rates[
        (rates["attribute"] == row.attribute)
        & (rates["label"] == row.label)
        & (rates["metric"] == "base_rate")
    ]
    truth = dict(zip(base["group"], base["value"], strict=True))
    text = (
        f"The model gives {row.label} {'more' if row.difference > 0 else 'less'} often for "
        f"{row.attribute} = {row.group}: "
        f"{row.value:.1%} against {row.reference_value:.1%} for {row.reference}; "
        f"{_ratio_words(row)}. In the annotations the shares are "
        f"{truth[row.group]:.1%} and {truth[row.reference]:.1%}, so read this beside them: it "
        "need not be an error."
    )
    return Finding("share", row.attribute, row.group, text)


def _no_gap(rows: list[dict[str, Any]], unit: str, epsilon: float) -> list[Finding]:
    attribute, reference, words = (
        rows[0]["attribute"],
        rows[0]["reference"],
        CRITERIA[rows[0]["criterion"]].words,
    )
    by_verdict: dict[str, list[dict[str, Any]]] = {}
    for row in rows:
        by_verdict.setdefault(
            "inconclusive" if row["verdict"] == "outside" else row["verdict"], []
        ).append(row)
    findings = []
    for verdict, same in by_verdict.items():
        quote: Any = str if len(same) == 1 else "“{}”".format
        groups = f"{attribute} = {listing((row['group'] for row in same), 4, quote)}"
        ratio = (
            f" (ratio {with_interval(same[0]['ratio'], same[0]['low'], same[0]['high'])})"
            if len(same) == 1
            else ""
        )
        if verdict == "within":
            text = (
                f"For {groups}, {words} is between {epsilon:.2g} and {1 / epsilon:.3g} times that "
                f"for {reference}{ratio}. A smaller gap is not ruled out."
            )
        elif verdict == "not_estimable":
            text = f"Nothing can be concluded for {groups}: {same[0]['reason']}."
        else:
            more = min(
                (row["more_units"] for row in same if row["verdict"] == "inconclusive"),
                default=math.inf,
            )
            hope = (
                (
                    f" About {more:,.0f} more units ({unit}) could settle "
                    f"{'it' if len(same) == 1 else 'the nearest'}."
                )
                if math.isfinite(more)
                else ""
            )
            text = (
                f"The data are too few to say whether {words} for {groups} is close to that for "
                f"{reference}{ratio}.{hope}"
            )
        findings.append(Finding("similar" if verdict == "within" else "open", attribute, "", text))
    return findings
