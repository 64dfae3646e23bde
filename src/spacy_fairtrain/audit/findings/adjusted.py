"""The findings that set a raw ratio and its adjusted one side by side."""

from collections.abc import Iterator, Sequence

import pandas as pd

from ...display.formatting import with_interval
from ...metrics import CRITERIA
from ..confounding import Adjustment
from ..groups import CROSS
from ..headline import headline_rows
from ..result import Audit
from .finding import Comparison, Finding, comparisons
from .gap_sentences import group_words, rate_words


class AdjustedFindings:
    """Shows each adjustment at least once, and says only once that two are confounded."""

    def __init__(self, audit: Audit, adjustments: Sequence[Adjustment]) -> None:
        self.audit, self.adjustments = audit, adjustments
        self.shown: list[Comparison] = []

    def beside(self, gap: Comparison) -> list[Finding]:
        """Show what each adjustment makes of a gap, or else of its group's headline score."""
        findings = []
        for adjustment in self.adjustments:
            if adjustment.attribute == gap.attribute and gap.adjusted_for in ("", adjustment.name):
                rows = self._adjusted(adjustment, group=gap.group)
                same = rows[(rows["label"] == gap.label) & (rows["criterion"] == gap.criterion)]
                if same.empty or gap.criterion == "signed_error":
                    same = headline_rows(rows, self.audit.task_kind)
                findings += [self._finding(adjustment, row) for row in comparisons(same)]
        return findings

    def the_rest(self) -> Iterator[Finding]:
        """For each adjustment that no gap brought up, show the group that it moves furthest."""
        done = {(row.attribute, row.adjusted_for) for row in self.shown}
        for adjustment in self.adjustments:
            is_done = (adjustment.attribute, adjustment.name) in done
            if not is_done and CROSS not in adjustment.attribute:
                rows = comparisons(headline_rows(self._adjusted(adjustment), self.audit.task_kind))
                if rows := [row for row in rows if self._raw(row).verdict != "not_estimable"]:
                    yield self._finding(adjustment, max(rows, key=self._shift))

    def significant_named(self, gaps: Sequence[Comparison]) -> int:
        """Count the significant adjusted rows that were shown beside a gap, and are not it."""
        named = {_identity(row) for row in self.shown if row.clear_gap}
        return len(named - set(map(_identity, gaps)))

    def _adjusted(self, adjustment: Adjustment, **wanted: str) -> pd.DataFrame:
        keys = {"attribute": adjustment.attribute, "adjusted_for": adjustment.name, **wanted}
        return _where(self.audit.adjusted, keys)

    def _raw(self, row: Comparison) -> Comparison:
        keys = {name: getattr(row, name) for name in ("attribute", "group", "label", "criterion")}
        return comparisons(_where(self.audit.ratios, keys))[0]

    def _shift(self, row: Comparison) -> float:
        shift = abs(row.difference - self._raw(row).difference)
        return -1 if row.verdict == "not_estimable" else shift

    def _finding(self, adjustment: Adjustment, row: Comparison) -> Finding:
        pairs = [{each.attribute, each.adjusted_for} for each in self.shown]
        is_news = adjustment.is_confounded and {row.attribute, row.adjusted_for} not in pairs
        self.shown.append(row)
        raw = self._raw(row)
        text = _in_full(raw, row, is_confounded=is_news)
        return Finding("adjusted", row.attribute, row.group, text, _in_brief(raw, row))


def _where(table: pd.DataFrame, values: dict[str, str]) -> pd.DataFrame:
    for column, value in values.items():
        table = table[table[column] == value]
    return table


def _identity(row: Comparison) -> tuple[str, ...]:
    return row.attribute, row.group, row.label, row.criterion, row.adjusted_for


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


def _in_brief(raw: Comparison, adjusted: Comparison) -> str:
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


def _in_full(raw: Comparison, adjusted: Comparison, *, is_confounded: bool) -> str:
    opening = ""
    if is_confounded:
        both = f"{adjusted.attribute} and {adjusted.adjusted_for}"
        opening = f"{both} are entangled: a difference by one may be owed to the other. "
    if adjusted.verdict == "not_estimable":
        return (
            f"{opening}At equal {adjusted.adjusted_for}, nothing can be concluded "
            f"{group_words(raw)}: {adjusted.reason}."
        )
    rate = rate_words(CRITERIA[raw.criterion], raw.label)
    before, after = (with_interval(row.ratio, row.low, row.high) for row in (raw, adjusted))
    return (
        f"{opening}The ratio of {rate}, {group_words(raw)} against "
        f"{raw.reference}, is {before} as it stands, and {after} adjusted for "
        f"{adjusted.adjusted_for}. {_what_adjusting_shows(raw, adjusted)}"
    )
