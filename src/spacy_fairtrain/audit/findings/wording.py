"""Every sentence on an audit's groups, scales and labels, in full and in brief."""

import math
from collections.abc import Callable, Sequence
from functools import singledispatchmethod
from typing import TYPE_CHECKING

from ...display.formatting import counted, number, with_interval
from ...metrics import ALL, METRICS
from ..conclusions import NOT_JUDGED
from ..groups import CROSS
from ..headline import labels_left_out
from ..stats.averages import MEANS
from . import claims
from .claims import Claim
from .finding import Comparison, Finding, Trend, comparisons
from .phrases import (
    change_with_interval,
    group_notes,
    group_noun,
    group_value,
    is_share,
    joined,
    largest_gap,
    percent,
    rate_words,
    scale_ends,
    told_apart,
)
from .selection import claims_of

if TYPE_CHECKING:
    from ..result import Audit

_MOST_NAMED = 4
_AGAINST_THE_BAND = {
    "outside": "outside the band",
    "within": "small enough to lie within the band",
    "inconclusive": "which may or may not be outside the band",
}


def findings_of(audit: "Audit") -> list[Finding]:
    """Word an audit's claims under the names that its tables use."""
    return list(map(Wording(audit).finding, claims_of(audit)))


class Wording:
    """Words claims. `attribute` gives an attribute's plain name, and `unit` is that of errors."""

    def __init__(
        self, audit: "Audit", attribute: Callable[[str], str] = str, unit: str = ""
    ) -> None:
        self.audit, self.attribute, self.unit = audit, attribute, unit
        self.task = audit.task_kind
        self._groups = {(row.attribute, row.group): row for row in audit.groups.itertuples()}
        rates = audit.rates
        self._of_texts = {
            ALL,
            *rates.loc[rates["metric"] == self.task.headline_metric, "attribute"],
        }
        of_mentions = rates[~rates["attribute"].isin(self._of_texts) & (rates["label"] != ALL)]
        labels = of_mentions.groupby("attribute")["label"].unique() if len(of_mentions) else {}
        self._only_label = {name: found[0] for name, found in labels.items() if len(found) == 1}
        self._left_out = labels_left_out(audit)

    def caption(self, attribute: str) -> str:
        """Name an attribute's reference group, and explain its odd groups."""
        groups = [row for row in self._groups.values() if row.attribute == attribute]
        reference = next((row.group for row in groups if row.reference), None)
        if reference is None or attribute == ALL:
            return ""
        size = self._size(attribute, reference)
        opening = f"The reference group is {reference} ({size})."
        return " ".join([opening, *group_notes(row.group for row in groups)])

    @singledispatchmethod
    def finding(self, claim: Claim) -> Finding:
        raise TypeError(claim)

    # Limits of the model and of the test

    @finding.register
    def _(self, claim: claims.Unfound) -> Finding:
        is_weighted = any(each.code == "passages_weighted" for each in self.audit.messages)

        def case(each: claims.Found) -> str:
            if is_weighted:  # the counts are then not those of the texts
                return f"{each.label} (recall {percent(each.found / each.annotated)})"
            return f"{each.label} ({each.found:,.0f} of {each.annotated:,.0f})"

        never = [case(each) for each in claim.labels if not each.found]
        seldom = [case(each) for each in claim.labels if each.found]
        parts = [
            f"{how_often} finds {joined(cases, last='or')}"
            for how_often, cases in (("never", never), ("hardly ever", seldom))
            if cases
        ]
        text = f"In the texts scored, the model {', and '.join(parts)}."
        return Finding("unfound", "", "", text, text)

    @finding.register
    def _(self, claim: claims.OneUnit) -> Finding:
        one = self._one("")
        opening = f"Only {one} has anything to count for the score"
        if claim.is_the_only:
            opening = f"All that was scored is from {one}"
        text = f"{opening}, so the score has no interval, and may not hold for any other."
        return Finding("unit", ALL, "", text, text)

    @finding.register
    def _(self, claim: claims.NotJudged) -> Finding:
        brief = f"No conclusion on groups is drawn, since {NOT_JUDGED}."
        text = f"{brief} Groups can look equally well served only because all are served badly."
        return Finding("open", "", "", text, brief)

    # Clear gaps and trends

    @finding.register
    def _(self, claim: claims.Gap) -> Finding:
        row, is_ratio = claim.row, claim.row.criterion != "signed_error"
        in_full = self._contrast(row, sizes=True)
        if is_ratio:
            in_full += self._parts_of_f(row)
            text = f"The model does {row.clear_gap} {in_full}; {self._ratio_and_band(row)}."
            worse = _swapped(row) if row.clear_gap == "better" else row
            brief = f"It works worse {self._contrast(worse)}."
            brief += " The gap is small." * (row.verdict == "within")
        else:
            text = (
                f"The model's numbers run {row.clear_gap}, compared with the truth, {in_full}; "
                f"a difference of {_measure(row)}. {_pull(row)}"
            )
            brief = f"Compared with the truth, its numbers run {row.clear_gap} "
            brief += f"{self._contrast(row)}. {_pull(row)}"
        return Finding("gap", row.attribute, row.group, text, brief, cites_band=is_ratio)

    @finding.register
    def _(self, claim: claims.UnequalShares) -> Finding:
        row, (own, others) = claim.row, claim.annotated
        is_likewise = (own - others) / row.difference >= 0.5
        text = (
            f"The model gives {row.label} {'more' if row.difference > 0 else 'less'} often "
            f"{self._both(row)}: {row.value:.1%} against {row.reference_value:.1%}; "
            f"{self._ratio_and_band(row)}. In the annotations the shares are {own:.1%} and "
            f"{others:.1%}, which {'accounts' if is_likewise else 'does not account'} for most of "
            "that difference."
        )
        return Finding("share", row.attribute, row.group, text, cites_band=True)

    @finding.register
    def _(self, claim: claims.Drift) -> Finding:
        row = claim.row
        full, brief = f"The model does {row.clear_gap}", f"It works {row.clear_gap}"
        if row.metric == "signed_error":
            full = f"The model's numbers run {row.clear_gap}, compared with the truth,"
            brief = f"Compared with the truth, its numbers run {row.clear_gap}"
        rising = f"as {self.attribute(row.attribute)} rises"
        text, brief = (f"{start} {rising}: {self._along(row)}." for start in (full, brief))
        return Finding("trend", row.attribute, "", text, brief)

    @finding.register
    def _(self, claim: claims.FurtherGaps) -> Finding:
        text = f"There are further clear gaps {self._further(claim.rows)}."
        plain = [x for x in claim.rows if isinstance(x, Comparison) and not x.adjusted_for]
        if not plain:
            return Finding("more", "", "", text, text)
        row = max(plain, key=lambda x: (CROSS not in x.attribute, abs(x.difference)))
        own, other = told_apart(row.value, row.reference_value)
        example = (
            f"Among them, {self._score(row)} is {own}{self._unit_of(row)} "
            f"{self._where(row.attribute, row.group)}, against {other} where it is "
            f"{group_value(row.reference)}."
        )
        return Finding("more", "", "", f"{text} {example}", text)

    @finding.register
    def _(self, claim: claims.FurtherShares) -> Finding:
        rates = "how often a label is given"
        if self.task.density_level:
            rates = "rates per token"
        text = f"In {rates}, there are clear differences {self._further(claim.rows)}."
        return Finding("share", "", "", text)

    # What qualifies them

    @finding.register
    def _(self, claim: claims.Fragile) -> Finding:
        row, without = claim.row, claim.without
        one, numbers = self._one(without.unit), (without.value, without.low, without.high)
        if isinstance(row, Trend):
            then = f"the change is then {change_with_interval(*numbers, METRICS[row.metric])}"
        else:
            then = f"the {_measure_name(row)} is then {with_interval(*numbers)}"
        if math.isnan(without.low):
            text = f"Without {one}, too little is left to make that comparison."
            brief = f"That cannot be checked without {one}."
        elif _mostly_owed(claim):
            text = f"That finding vanishes without {one}: {then}, which is not clear."
            brief = f"That is mostly owed to {one}."
        else:
            text = (
                f"That finding is not clear without {one}, once all comparisons are allowed for: "
                f"{then}."
            )
            brief = f"That is no longer clear without {one}."
        return Finding("unit", row.attribute, getattr(row, "group", ""), text, brief)

    @finding.register
    def _(self, claim: claims.StoredAsFragile) -> Finding:
        return Finding("unit", claim.attribute, claim.group, claim.sentence, claim.sentence)

    @finding.register
    def _(self, claim: claims.Adjusted) -> Finding:
        raw, adjusted = claim.raw, claim.adjusted
        other = self._held_equal(adjusted)
        if math.isnan(adjusted.difference_low) or math.isnan(_measured(adjusted)[1]):
            text = (
                f"With {other} held equal, nothing can be concluded on {self._score(raw)} "
                f"{self._where(raw.attribute, raw.group)}: {adjusted.reason}."
            )
            brief = f"That cannot be told apart from {other}."
        else:
            outcome, brief = _what_adjusting_shows(raw, adjusted, other)
            text = (
                f"The {_measure_name(raw)} {'in' if raw.criterion == 'signed_error' else 'of'} "
                f"{self._score(raw)}, {self._both(raw, 'against')}, is {_measure(raw)} as it "
                f"stands, and {_measure(adjusted)} adjusted for {other}. {outcome}"
            )
        if claim.says_entangled:
            text = (
                f"The groups by {self.attribute(raw.attribute)} and by {other} are entangled: a "
                f"difference by one may be owed to the other. {text}"
            )
        if not (claim.gap and raw.clear_gap and not claim.gap.adjusted_for):
            brief = ""
        elif claim.gap.key != raw.key:
            brief = f"Its {self._score(raw)} differs too. {brief}" if brief else ""
        return Finding("adjusted", raw.attribute, raw.group, text, brief)

    @finding.register
    def _(self, claim: claims.OwedToOneUnit) -> Finding:
        row, without = claim.row, claim.without
        text = (
            f"The ratio of {number(row.ratio)} in {self._score(row)} "
            f"{self._where(row.attribute, row.group)} is owed to {self._one(without.unit)}, "
            f"without which it is {with_interval(without.value, without.low, without.high)}."
        )
        return Finding("unit", row.attribute, row.group, text)

    @finding.register
    def _(self, claim: claims.Dominated) -> Finding:
        if len(claim.groups) == 1:
            ((group, name, share),) = claim.groups
            where = "" if claim.attribute == ALL else f" {self._where(claim.attribute, group)}"
            text = (
                f"O{self._one(name)[1:]} supplies {percent(share)} of what is scored{where}, and "
                "so largely decides that score."
            )
        else:
            cases = [
                f"{group_noun(group)} ({percent(share)} from {name or 'one'})"
                for group, name, share in claim.groups
            ]
            text = (
                f"By {self.attribute(claim.attribute)}, {self._one('')} supplies most of what is "
                f"scored for each of {joined(cases)}."
            )
        return Finding("unit", claim.attribute, "", text, text if claim.attribute == ALL else "")

    # Where no gap is clear

    @finding.register
    def _(self, claim: claims.Bound) -> Finding:
        rows, first = claim.rows, claim.rows[0]
        names = joined([group_noun(row.group) for row in rows])
        names = f"any of {names}" if len(rows) > 1 else names
        opening = (
            f"By {self.attribute(first.attribute)}, {self._score(first)} shows no clear gap "
            f"between {group_noun(first.reference)} and {names}"
        )
        bound = "at 95% confidence, any gap in that score is smaller than "
        bound += largest_gap(rows, self.unit)
        if len(rows) <= _MOST_NAMED + 1:
            scores = joined(
                [
                    f"{self._value(row, row.value)} for {group_noun(row.group)} "
                    f"({self._size(row.attribute, row.group)}; ratio {_measure(row)})"
                    for row in rows
                ]
            )
        else:
            values = [row.value for row in rows]
            scores = f"{number(min(values))} to {self._value(first, max(values))} in those groups"
        text = (
            f"{opening}. It is {self._value(first, first.reference_value)} for "
            f"{self._sized(first.attribute, first.reference)}, and {scores}; "
            f"{bound}.{_suggestive(rows)}"
        )
        is_similar = all(row.verdict == "within" for row in rows)
        kind = "similar" if is_similar else "open"
        return Finding(kind, first.attribute, "", text, f"{opening}: {bound}.")

    @finding.register
    def _(self, claim: claims.TooFew) -> Finding:
        rows, first = claim.rows, claim.rows[0]
        by = f"By {self.attribute(first.attribute)}"
        names = joined([self._sized(row.attribute, row.group) for row in rows], last="or")
        both = f"{names} with {self._sized(first.attribute, first.reference)}"
        brief = text = f"{by}, the data are too few to compare {both}."
        if first.verdict == "not_estimable":
            why = first.reason.replace("the group has", "each has") if rows[1:] else first.reason
            sides = [self._groups[row.attribute, row.group] for row in rows]
            if "reference" in why:
                sides = [self._groups[first.attribute, first.reference]]
            if why.endswith("only one unit") and any(each.units > 1 for each in sides):
                why += " with anything to count"
            brief = text = f"{by}, it is not possible to compare {both}: {why}."
        return Finding("open", first.attribute, "", text + _suggestive(rows), brief)

    @finding.register
    def _(self, claim: claims.CouldSettle) -> Finding:
        row = claim.row
        text = (
            f"If the rates held, about {counted(row.more_units, self.audit.unit, more=True)} "
            f"could settle whether the ratio {self._where(row.attribute, row.group)} is within "
            f"{self.audit.band}."
        )
        return Finding("open", row.attribute, "", text)

    @finding.register
    def _(self, claim: claims.NoClearDrift) -> Finding:
        row, scale = claim.row, self.attribute(claim.row.attribute)
        if row.reason:
            text = f"No trend with {scale} can be measured: {row.reason}."
        else:
            text = f"There is no clear trend with {scale}: {self._along(row)}."
            if row.low > 0 or row.high < 0:
                text += " Among so many comparisons, that may be chance."
        return Finding("no_trend", row.attribute, "", text)

    # The parts

    def _one(self, name: str) -> str:
        """Speak of one unit, by its name if it has one."""
        return f"one {self.audit.unit} ({name})" if name else f"one {self.audit.unit}"

    def _size(self, attribute: str, group: str) -> str:
        row = self._groups[attribute, group]
        if attribute in self._of_texts:
            return counted(row.units, self.audit.unit)
        return counted(row.items, "mention")

    def _sized(self, attribute: str, group: str) -> str:
        return f"{group_noun(group)} ({self._size(attribute, group)})"

    def _where(self, attribute: str, group: str) -> str:
        return f"where {self.attribute(attribute)} is {group_value(group)}"

    def _both(self, row: Comparison, link: str = "than", *, sizes: bool = False) -> str:
        own, other = (
            f" ({self._size(row.attribute, group)})" if sizes else ""
            for group in (row.group, row.reference)
        )
        where = self._where(row.attribute, row.group)
        return f"{where}{own} {link} where it is {group_value(row.reference)}{other}"

    def _held_equal(self, row: Comparison) -> str:
        return joined([self.attribute(name) for name in row.adjusted_for.split(", ")])

    def _score(self, row: Comparison | Trend) -> str:
        """Name a score so that it cannot be taken for another, or for a single label's."""
        metric = METRICS[row.metric]
        if row.metric in MEANS and isinstance(row, Comparison):
            lacking = self._left_out.get((row.attribute, row.group))
            return f"{metric.words} ({lacking})" if lacking else metric.words
        if row.label == ALL and row.attribute in self._only_label:
            return rate_words(metric, self._only_label[row.attribute])
        has_labels = self.task.has_labels and not self.task.numeric
        is_overall = has_labels and row.label == ALL
        return f"overall {metric.words}" if is_overall else rate_words(metric, row.label)

    def _value(self, row: Comparison, value: float) -> str:
        return f"{number(value)}{self._unit_of(row)}"

    def _unit_of(self, row: Comparison | Trend) -> str:
        return f" {self.unit}" if self.unit and not is_share(METRICS[row.metric]) else ""

    def _contrast(self, row: Comparison, *, sizes: bool = False) -> str:
        """Name the two groups, and give their rates."""
        at_equal = f", with {self._held_equal(row)} held equal" if row.adjusted_for else ""
        own, other = told_apart(row.value, row.reference_value)
        rates = f"{own} against {other}{self._unit_of(row)}"
        return f"{self._both(row, sizes=sizes)}{at_equal}: {self._score(row)} is {rates}"

    def _parts_of_f(self, row: Comparison) -> str:
        """Show whether a gap in the F-score is one of misses or of false hits."""
        if row.metric != "f1" or row.adjusted_for:
            return ""
        ratios = self.audit.ratios
        same = ratios[(ratios["group"] == row.group) & (ratios["label"] == row.label)]
        parts = [
            f"{x.metric} {number(x.value)} against {number(x.reference_value)}"
            for x in comparisons(same[same["attribute"] == row.attribute])
            if x.metric in ("recall", "precision") and not math.isnan(x.difference)
        ]
        return f" ({', '.join(parts)})" if parts else ""

    def _ratio_and_band(self, row: Comparison) -> str:
        return f"a ratio of {_measure(row)}, {_AGAINST_THE_BAND[row.verdict]}"

    def _along(self, row: Trend) -> str:
        change = change_with_interval(*row.change, METRICS[row.metric]) + self._unit_of(row)
        return f"from {scale_ends(row.first, row.last)}, {self._score(row)} changes by {change}"

    def _further(self, rows: Sequence[Comparison | Trend]) -> str:
        """Name the attributes and groups of comparisons."""
        groups: dict[str, dict[str, None]] = {}
        for row in rows:
            name = "its trend" if isinstance(row, Trend) else group_noun(row.group)
            groups.setdefault(row.attribute, {})[name] = None
        cases = [f"by {self.attribute(x)} ({joined(list(names))})" for x, names in groups.items()]
        return joined(cases, len(cases))


def _swapped(row: Comparison) -> Comparison:
    """Exchange the two groups, so that a gap is worded from the side that is served worse."""
    named = row._replace(group=row.reference, reference=row.group)
    return named._replace(value=row.reference_value, reference_value=row.value)


def _pull(row: Comparison) -> str:
    """Name the usual cause of a gap in signed errors, which is no bias against the group."""
    side = "lower" if row.difference > 0 else "higher"
    return f"If the true values are {side} there, a model's pull towards the mean can cause that."


def _measure_name(row: Comparison) -> str:
    return "difference" if row.criterion == "signed_error" else "ratio"


def _measured(row: Comparison) -> tuple[float, float, float]:
    if row.criterion == "signed_error":
        return row.difference, row.difference_low, row.difference_high
    return row.ratio, row.low, row.high


def _measure(row: Comparison) -> str:
    return with_interval(*_measured(row))


def _suggestive(rows: Sequence[Comparison]) -> str:
    sides = {
        "lower": [group_noun(row.group) for row in rows if row.high < 1],
        "higher": [group_noun(row.group) for row in rows if row.low > 1],
    }
    hints = [f"{side} for {joined(names)}" for side, names in sides.items() if names]
    if not hints:
        return ""
    return (
        f" The score looks {' and '.join(hints)}, but among so many comparisons that may be chance."
    )


def _under_half(new: tuple[float, float], old: tuple[float, float]) -> bool:
    """Tell whether a gap, as a difference and as a ratio if it has one, is under half another."""
    (difference, ratio), (old_difference, old_ratio) = new, old
    if not difference / old_difference < 0.5:
        return False
    if not 0 < old_ratio < math.inf:
        return True
    return 0 < ratio < math.inf and math.log(ratio) / math.log(old_ratio) < 0.5


def _mostly_owed(claim: claims.Fragile) -> bool:
    row, without = claim.row, claim.without
    old = (row.change[0], math.nan) if isinstance(row, Trend) else (row.difference, row.ratio)
    return _under_half((without.difference, without.value), old)


def _what_adjusting_shows(raw: Comparison, adjusted: Comparison, other: str) -> tuple[str, str]:
    """Return the outcome in full, and in brief as it follows the raw gap."""
    before, after = ((row.difference, row.ratio) for row in (raw, adjusted))
    if raw.clear_gap and raw.clear_gap == adjusted.clear_gap:
        return "The gap remains.", f"That holds with {other} held equal too."
    if raw.clear_gap and adjusted.clear_gap:
        return "The gap is reversed.", f"With {other} held equal, that is reversed."
    if adjusted.clear_gap:
        _, low, high = _measured(raw)
        is_even = low <= (0 if raw.criterion == "signed_error" else 1) <= high
        if is_even and _under_half(before, after):
            return f"The plain {_measure_name(raw)} hides this gap.", ""
        return "Only the adjusted one is clear once all comparisons are allowed for.", ""
    if not raw.clear_gap:
        return "Neither is clear once all comparisons are allowed for.", ""
    if _under_half(after, before):
        return (
            f"Most of the gap goes, so {other} may account for it.",
            f"That may be owed to {other}.",
        )
    return "The adjusted gap is not clear.", f"With {other} held equal, that is less sure."
