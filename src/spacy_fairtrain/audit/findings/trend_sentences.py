"""The findings on a trend, or on its absence."""

from ...metrics import METRICS
from .finding import Finding, Trend
from .gap_sentences import change_with_interval, rate_words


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
