"""The sentences of an audit's findings."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from ...display.formatting import counted, number, with_interval
from ...errors import listing
from ...fields.bins import MISSING
from ...metrics import ALL, CRITERIA, Metric

_AGAINST_THE_BAND = {
    "outside": "beyond the band",
    "within": "small enough to lie within the band",
    "inconclusive": "which may or may not be beyond the band",
}


class Comparison(NamedTuple):
    """One group's rate beside the reference group's: a row of an audit's ratios."""

    attribute: str
    group: str
    reference: str
    label: str
    criterion: str
    level: str
    value: float
    reference_value: float
    ratio: float
    low: float
    high: float
    difference: float
    difference_low: float
    difference_high: float
    verdict: str
    reason: str
    more_units: float
    in_band: bool
    clear_gap: str = ""
    alpha: float = math.nan
    adjusted_for: str = ""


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


def _both_rates(row: Comparison) -> str:
    label = "" if row.label == ALL else f" for {row.label}"
    rate = CRITERIA[row.criterion].words
    digits = 2 if number(row.value) != number(row.reference_value) else 3
    both = f"{number(row.value, digits)} against {number(row.reference_value, digits)}"
    return f"{rate}{label} is {both}"


def _at_equal(row: Comparison) -> str:
    return f", at equal {row.adjusted_for}" if row.adjusted_for else ""


def _ratio_and_band(row: Comparison) -> str:
    band = _AGAINST_THE_BAND.get(row.verdict, _AGAINST_THE_BAND["inconclusive"])
    return f"a ratio of {with_interval(row.ratio, row.low, row.high)}, {band}"


def _groups(rows: Sequence[Comparison]) -> str:
    quote = str if len(rows) == 1 else "“{}”".format
    return f"{rows[0].attribute} = {listing((row.group for row in rows), 4, quote)}"


def _ratio_if_single(rows: Sequence[Comparison]) -> str:
    if len(rows) > 1:
        return ""
    return f" (ratio {with_interval(rows[0].ratio, rows[0].low, rows[0].high)})"


def gap(row: Comparison) -> str:
    return (
        f"The model does {row.clear_gap} {group_words(row)} than for {row.reference}"
        f"{_at_equal(row)}: {_both_rates(row)}; {_ratio_and_band(row)}."
    )


def gap_in_brief(row: Comparison) -> str:
    """Word a gap from the side that is served worse."""
    opening = "Its numbers run"
    if row.criterion != "signed_error":
        opening = "It works"
        if row.clear_gap == "better":
            row = row._replace(
                group=row.reference,
                reference=row.group,
                value=row.reference_value,
                reference_value=row.value,
                clear_gap="worse",
            )
    return (
        f"{opening} {row.clear_gap} {group_words(row)} than for {row.reference}{_at_equal(row)}: "
        f"{_both_rates(row)}."
    )


def signed_gap(row: Comparison) -> str:
    difference = with_interval(row.difference, row.difference_low, row.difference_high)
    return (
        f"The model's numbers run {row.clear_gap}, compared with the truth, {group_words(row)} "
        f"than for {row.reference}{_at_equal(row)}: {_both_rates(row)}; a difference of "
        f"{difference}."
    )


def unequal_shares(row: Comparison, gold_share: float, reference_gold_share: float) -> str:
    return (
        f"The model gives {row.label} {'more' if row.difference > 0 else 'less'} often for "
        f"{row.attribute} = {row.group}: {row.value:.1%} against {row.reference_value:.1%} for "
        f"{row.reference}; {_ratio_and_band(row)}. In the annotations the shares are "
        f"{gold_share:.1%} and {reference_gold_share:.1%}, so read this beside them: it need not "
        "be an error."
    )


def unequal_density(count: int) -> str:
    return (
        f"Counted per token, the difference is clear in {counted(count, 'comparison')}. Such rates "
        "mostly follow how dense the names are, so this need not be an error."
    )


def more_gaps(count: int) -> str:
    return f"The tables mark a clear difference in {counted(count, 'comparison', more=True)}."


def within_band(rows: Sequence[Comparison], epsilon: float) -> str:
    return (
        f"For {_groups(rows)}, {CRITERIA[rows[0].criterion].words} is between {epsilon:.2g} and "
        f"{1 / epsilon:.3g} times that for {rows[0].reference}{_ratio_if_single(rows)}. Any gap is "
        f"smaller than {largest_gap(rows)}."
    )


def not_estimable(rows: Sequence[Comparison]) -> str:
    return f"Nothing can be concluded for {_groups(rows)}: {rows[0].reason}."


def too_few_data(rows: Sequence[Comparison], unit: str, more_units: float) -> str:
    sentence = (
        f"The data are too few to say whether {CRITERIA[rows[0].criterion].words} for "
        f"{_groups(rows)} is close to that for {rows[0].reference}{_ratio_if_single(rows)}, but "
        f"any gap is smaller than {largest_gap(rows)}."
    )
    if suggestive := [row for row in rows if row.reason]:
        where = "" if len(rows) == 1 else f" for {listing((r.group for r in suggestive), 3, str)}"
        sentence += f" There seems to be one{where}, but {suggestive[0].reason}."
    if math.isfinite(more_units):
        case = "it" if len(rows) == 1 else "the nearest"
        sentence += f" About {counted(more_units, unit, more=True)} could settle {case}."
    return sentence
