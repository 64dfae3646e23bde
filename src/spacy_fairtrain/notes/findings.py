"""The sentences of an audit's findings."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from ..bins import MISSING
from ..errors import listing
from ..formatting import number, with_interval
from ..metrics import ALL, CRITERIA
from .base import note_kind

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


def _for_group(row: Comparison) -> str:
    if row.group == MISSING:
        return f"where {row.attribute} is unknown"
    return f"for {row.attribute} = {row.group}"


def _both_rates(row: Comparison) -> str:
    label = "" if row.label == ALL else f" for {row.label}"
    rate = CRITERIA[row.criterion].words
    return f"{rate}{label} is {number(row.value)} against {number(row.reference_value)}"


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


@note_kind
def gap(row: Comparison) -> str:
    is_better = (row.difference > 0) == CRITERIA[row.criterion].higher_is_better
    return (
        f"The model does {'better' if is_better else 'worse'} {_for_group(row)} than for "
        f"{row.reference}: {_both_rates(row)}; {_ratio_and_band(row)}."
    )


@note_kind
def signed_gap(row: Comparison) -> str:
    difference = with_interval(row.difference, row.difference_low, row.difference_high)
    return (
        f"The model's numbers run {'higher' if row.difference > 0 else 'lower'}, compared with "
        f"the truth, {_for_group(row)} than for {row.reference}: {_both_rates(row)}; a difference "
        f"of {difference}."
    )


@note_kind
def unequal_shares(row: Comparison, gold_share: float, reference_gold_share: float) -> str:
    return (
        f"The model gives {row.label} {'more' if row.difference > 0 else 'less'} often for "
        f"{row.attribute} = {row.group}: {row.value:.1%} against {row.reference_value:.1%} for "
        f"{row.reference}; {_ratio_and_band(row)}. In the annotations the shares are "
        f"{gold_share:.1%} and {reference_gold_share:.1%}, so read this beside them: it need not "
        "be an error."
    )


@note_kind
def more_gaps(count: int) -> str:
    return f"{count} more difference(s) are as clear but smaller; see the ratios."


@note_kind
def within_band(rows: Sequence[Comparison], epsilon: float) -> str:
    return (
        f"For {_groups(rows)}, {CRITERIA[rows[0].criterion].words} is between {epsilon:.2g} and "
        f"{1 / epsilon:.3g} times that for {rows[0].reference}{_ratio_if_single(rows)}. A smaller "
        "gap is not ruled out."
    )


@note_kind
def not_estimable(rows: Sequence[Comparison]) -> str:
    return f"Nothing can be concluded for {_groups(rows)}: {rows[0].reason}."


@note_kind
def too_few_data(rows: Sequence[Comparison], unit: str, more_units: float) -> str:
    sentence = (
        f"The data are too few to say whether {CRITERIA[rows[0].criterion].words} for "
        f"{_groups(rows)} is close to that for {rows[0].reference}{_ratio_if_single(rows)}."
    )
    if math.isfinite(more_units):
        case = "it" if len(rows) == 1 else "the nearest"
        sentence += f" About {more_units:,.0f} more units ({unit}) could settle {case}."
    return sentence
