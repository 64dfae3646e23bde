"""The sentences on trends, on adjusted ratios, and on single units."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from ...display.formatting import with_interval
from ...errors import listing
from ...metrics import ALL, CRITERIA, METRICS
from .gap_sentences import Comparison, change_with_interval, group_words


class Trend(NamedTuple):
    """A row of an audit's trends."""

    attribute: str
    label: str
    metric: str
    slope: float
    low: float
    high: float
    first: float
    last: float
    reason: str
    level: str
    clear_gap: str
    alpha: float

    @property
    def change(self) -> tuple[float, float, float]:
        """The change from one end of the scale to the other, with its interval."""
        span = self.last - self.first
        return self.slope * span, self.low * span, self.high * span


class Without(NamedTuple):
    """A result as it is with one unit left out."""

    unit: str
    is_significant: bool
    difference: float
    value: float
    """The ratio or, where there is none, the difference or the change."""
    low: float
    high: float


def _along(row: Trend) -> str:
    label = "" if row.label == ALL else f" for {row.label}"
    change = change_with_interval(*row.change, METRICS[row.metric])
    return (
        f"from {row.first:.6g} to {row.last:.6g}, {METRICS[row.metric].words}{label} changes by "
        f"{change}"
    )


def trend(row: Trend) -> str:
    if row.clear_gap in ("worse", "better"):
        return f"The model does {row.clear_gap} as {row.attribute} rises: {_along(row)}."
    return (
        f"The model's numbers run {row.clear_gap}, compared with the truth, as {row.attribute} "
        f"rises: {_along(row)}."
    )


def trend_in_brief(row: Trend) -> str:
    opening = "It works" if row.clear_gap in ("worse", "better") else "Its numbers run"
    ends = f"from {row.first:.6g} to {row.last:.6g}"
    return f"{opening} {row.clear_gap} as {row.attribute} rises, {ends}."


def no_trend(row: Trend) -> str:
    if row.reason:
        return f"No trend with {row.attribute} can be measured: {row.reason}."
    sentence = f"There is no clear trend with {row.attribute}: {_along(row)}."
    if row.low > 0 or row.high < 0:
        sentence += " Among so many comparisons, that may be chance."
    return sentence


def _what_adjusting_shows(raw: Comparison, adjusted: Comparison) -> str:
    if raw.clear_gap and raw.clear_gap == adjusted.clear_gap:
        return "The gap remains."
    if adjusted.clear_gap:
        return "The plain ratio hides this gap."
    if not raw.clear_gap:
        return "Neither shows a clear gap."
    if _mostly_goes(raw, adjusted):
        return f"Most of the gap goes, so {adjusted.adjusted_for} may account for it."
    return "Most of the gap remains, but it is no longer clear."


def adjusted_ratio_in_brief(raw: Comparison, adjusted: Comparison) -> str:
    """Say what adjusting does to a gap, or nothing if there is no gap to qualify."""
    if not raw.clear_gap:
        return ""
    if adjusted.clear_gap == raw.clear_gap:
        return f"That holds at equal {adjusted.adjusted_for} too."
    if adjusted.verdict == "not_estimable":
        return f"That cannot be told apart from {adjusted.adjusted_for}."
    if _mostly_goes(raw, adjusted):
        return f"That may be owed to {adjusted.adjusted_for}."
    return f"At equal {adjusted.adjusted_for} that is less sure."


def _mostly_goes(raw: Comparison, adjusted: Comparison) -> bool:
    return adjusted.difference / raw.difference < 0.5


def _confounded(row: Comparison) -> str:
    return (
        f"{row.attribute} and {row.adjusted_for} are entangled: a difference by one may be owed to "
        "the other. "
    )


def adjusted_ratio(raw: Comparison, adjusted: Comparison, *, is_confounded: bool) -> str:
    opening = _confounded(adjusted) if is_confounded else ""
    if adjusted.verdict == "not_estimable":
        return (
            f"{opening}At equal {adjusted.adjusted_for}, nothing can be concluded "
            f"{group_words(raw)}: {adjusted.reason}."
        )
    label = "" if raw.label == ALL else f" for {raw.label}"
    before, after = (with_interval(row.ratio, row.low, row.high) for row in (raw, adjusted))
    return (
        f"{opening}The ratio of {CRITERIA[raw.criterion].words}{label}, {group_words(raw)} against "
        f"{raw.reference}, is {before} as it stands, and {after} adjusted for "
        f"{adjusted.adjusted_for}. {_what_adjusting_shows(raw, adjusted)}"
    )


def _one(unit_word: str, name: str, one: str = "one") -> str:
    return f"{one} {unit_word} ({name})" if name else f"{one} {unit_word}"


def vanishes(without: Without, unit_word: str, measure: str) -> str:
    """`measure` is the number that is left, in words."""
    opening = f"That finding vanishes without {_one(unit_word, without.unit)}"
    if math.isnan(without.low):
        return f"{opening}: too few are then left to compare."
    return f"{opening}: {measure}, which is not clear once the many comparisons are allowed for."


def vanishes_in_brief(without: Without, unit_word: str) -> str:
    return f"That is no longer clear without {_one(unit_word, without.unit)}."


def owed_to_one_unit(row: Comparison, without: Without, unit_word: str) -> str:
    return (
        f"The ratio of {row.ratio:.2f} {group_words(row)} is owed to "
        f"{_one(unit_word, without.unit)}, without which it is "
        f"{with_interval(without.value, without.low, without.high)}."
    )


def one_unit_supplies_most(shares: Sequence[tuple[str, str, float]], unit_word: str) -> str:
    """Each of `shares` has the group in words, its largest unit, and that one's share."""
    if len(shares) == 1:
        ((group, name, share),) = shares
        return (
            f"{_one(unit_word, name, 'One')} supplies {share:.0%} of {group}, so "
            f"its score is mostly that {unit_word}'s."
        )
    cases = (f"{group} ({share:.0%} from {name or 'one'})" for group, name, share in shares)
    return f"One {unit_word} supplies most of each of: {listing(cases, 4, str)}."
