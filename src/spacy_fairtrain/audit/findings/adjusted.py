"""The findings that set a raw ratio and its adjusted one side by side."""

from collections.abc import Iterator, Sequence

import pandas as pd

from ..confounding import Adjustment
from ..groups import CROSS
from ..headline import headline_rows
from ..result import Audit
from . import trend_sentences
from .finding import Finding, comparisons
from .gap_sentences import Comparison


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

    def clear_rows_named(self, gaps: Sequence[Comparison]) -> int:
        """Count the clear adjusted rows that were shown beside a gap, and are not it."""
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
        note = trend_sentences.adjusted_ratio(raw, row, is_confounded=is_news)
        brief = trend_sentences.adjusted_ratio_in_brief(raw, row)
        return Finding("adjusted", row.attribute, row.group, note, brief)


def _where(table: pd.DataFrame, values: dict[str, str]) -> pd.DataFrame:
    for column, value in values.items():
        table = table[table[column] == value]
    return table


def _identity(row: Comparison) -> tuple[str, ...]:
    return row.attribute, row.group, row.label, row.criterion, row.adjusted_for
