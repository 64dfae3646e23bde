"""The findings on a gap between groups or along a scale, or on its absence."""

import math
from collections.abc import Sequence

import pandas as pd

from ...display.formatting import counted, number, with_interval
from ...errors import listing
from ...fields.bins import MISSING
from ...metrics import ALL, CRITERIA, METRICS, Metric
from .finding import Comparison, Finding, Trend

_AGAINST_THE_BAND = {
    "outside": "beyond the band",
    "within": "small enough to lie within the band",
    "inconclusive": "which may or may not be beyond the band",
}


def _is_share(metric: Metric) -> bool:
    """Tell whether a metric is a fraction, whose changes are given in points."""
    return metric.name not in ("mae", "signed_error")


def change_with_interval(change: float, low: float, high: float, metric: Metric) -> str:
    if not _is_share(metric):
        return with_interval(change, low, high)
    # A straight line can run past the ends of a score's range, which no score does.
    most = metric.largest_change
    change, low, high = (100 * min(max(each, -most), most) for each in (change, low, high))
    return f"{change:+.1f} points [{low:+.1f}, {high:+.1f}]"


def largest_gap(rows: Sequence[Comparison]) -> str:
    """Say, rounding up, how large the 95% intervals allow any of these differences to be."""
    bound = max(max(-row.difference_low, row.difference_high) for row in rows)
    if _is_share(metric := CRITERIA[rows[0].criterion]):
        points = round(min(math.floor(100 * bound) + 1, 100 * metric.largest_change))
        return f"{points} point{'s' if points > 1 else ''}"
    step = 10.0 ** (math.floor(math.log10(bound)) - 1) if bound else 1
    return f"{(math.floor(bound / step) + 1) * step:,.10g}"


def group_words(row: Comparison) -> str:
    if row.group == MISSING:
        return f"where {row.attribute} is unknown"
    return f"for {row.attribute} = {row.group}"


def rate_words(metric: Metric, label: str) -> str:
    return metric.words if label == ALL else f"{metric.words} for {label}"


def _contrast(row: Comparison) -> str:
    """Name the two groups, and give their rates."""
    at_equal = f", at equal {row.adjusted_for}" if row.adjusted_for else ""
    rate = rate_words(CRITERIA[row.criterion], row.label)
    digits = 2 if number(row.value) != number(row.reference_value) else 3
    both = f"{number(row.value, digits)} against {number(row.reference_value, digits)}"
    return f"{group_words(row)} than for {row.reference}{at_equal}: {rate} is {both}"


def _ratio_and_band(row: Comparison) -> str:
    band = _AGAINST_THE_BAND.get(row.verdict, _AGAINST_THE_BAND["inconclusive"])
    return f"a ratio of {with_interval(row.ratio, row.low, row.high)}, {band}"


def gap(row: Comparison) -> Finding:
    is_ratio = row.criterion != "signed_error"
    if is_ratio:
        text = f"The model does {row.clear_gap} {_contrast(row)}; {_ratio_and_band(row)}."
        brief = f"It works worse {_contrast(_swapped(row) if row.clear_gap == 'better' else row)}."
    else:
        difference = with_interval(row.difference, row.difference_low, row.difference_high)
        text = (
            f"The model's numbers run {row.clear_gap}, compared with the truth, {_contrast(row)}; "
            f"a difference of {difference}."
        )
        brief = f"Its numbers run {row.clear_gap} {_contrast(row)}."
    return Finding("gap", row.attribute, row.group, text, brief, cites_band=is_ratio)


def _swapped(row: Comparison) -> Comparison:
    """Exchange the two groups, so that a gap is worded from the side that is served worse."""
    named = row._replace(group=row.reference, reference=row.group)
    return named._replace(value=row.reference_value, reference_value=row.value)


def unequal_shares(row: Comparison, rates: pd.DataFrame) -> Finding:
    same = rates[(rates["attribute"] == row.attribute) & (rates["label"] == row.label)]
    gold = same[same["metric"] == "base_rate"].set_index("group")["value"]
    text = (
        f"The model gives {row.label} {'more' if row.difference > 0 else 'less'} often for "
        f"{row.attribute} = {row.group}: {row.value:.1%} against {row.reference_value:.1%} for "
        f"{row.reference}; {_ratio_and_band(row)}. In the annotations the shares are "
        f"{gold[row.group]:.1%} and {gold[row.reference]:.1%}, so read this beside them: it need "
        "not be an error."
    )
    return Finding("share", row.attribute, row.group, text, cites_band=True)


def no_gap(rows: Sequence[Comparison], unit: str, epsilon: float) -> Finding:
    """Say, for the groups of an attribute that share a verdict, what it rules out."""
    first, is_single = rows[0], len(rows) == 1
    names = listing((row.group for row in rows), 4, str if is_single else "“{}”".format)
    groups, rate = f"{first.attribute} = {names}", CRITERIA[first.criterion].words
    ratio = f" (ratio {with_interval(first.ratio, first.low, first.high)})" if is_single else ""
    if first.verdict == "not_estimable":
        text = f"Nothing can be concluded for {groups}: {first.reason}."
    elif first.verdict == "within":
        text = (
            f"For {groups}, {rate} is between {epsilon:.2g} and {1 / epsilon:.3g} times that for "
            f"{first.reference}{ratio}. Any gap is smaller than {largest_gap(rows)}."
        )
    else:
        text = (
            f"The data are too few to say whether {rate} for {groups} is close to that for "
            f"{first.reference}{ratio}, but any gap is smaller than {largest_gap(rows)}."
        )
        if suggestive := [row for row in rows if row.reason]:
            where = "" if is_single else f" for {listing((r.group for r in suggestive), 3, str)}"
            text += f" There seems to be one{where}, but {suggestive[0].reason}."
        if math.isfinite(needed := min(row.more_units for row in rows)):
            case = "it" if is_single else "the nearest"
            text += f" About {counted(needed, unit, more=True)} could settle {case}."
    return Finding("similar" if first.verdict == "within" else "open", first.attribute, "", text)


def trend(row: Trend) -> Finding:
    rising = f"as {row.attribute} rises"
    full, brief = f"The model does {row.clear_gap}", "It works"
    if row.clear_gap not in ("worse", "better"):
        full = f"The model's numbers run {row.clear_gap}, compared with the truth,"
        brief = "Its numbers run"
    brief += f" {row.clear_gap} {rising}, from {row.first:.6g} to {row.last:.6g}."
    return Finding("trend", row.attribute, "", f"{full} {rising}: {_along(row)}.", brief)


def no_trend(row: Trend) -> Finding:
    if row.reason:
        text = f"No trend with {row.attribute} can be measured: {row.reason}."
    else:
        text = f"There is no clear trend with {row.attribute}: {_along(row)}."
        if row.low > 0 or row.high < 0:
            text += " Among so many comparisons, that may be chance."
    return Finding("no_trend", row.attribute, "", text)


def _along(row: Trend) -> str:
    rate = rate_words(METRICS[row.metric], row.label)
    change = change_with_interval(*row.change, METRICS[row.metric])
    return f"from {row.first:.6g} to {row.last:.6g}, {rate} changes by {change}"
