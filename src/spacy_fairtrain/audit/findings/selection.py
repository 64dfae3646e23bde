"""Choosing what to say of an audit. Every claim follows from its tables' verdicts."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any, TypeVar

import pandas as pd

from ...fields.bins import MISSING
from ...metrics import ALL, CRITERIA, METRICS
from ..conclusions import NOT_JUDGED, is_marked
from ..groups import CROSS
from ..headline import headline_rows, labels_left_out, lead_rate, lead_rows
from ..stats.averages import MEANS
from . import claims
from .claims import Claim
from .finding import Comparison, Trend, Without, comparisons, trend_list
from .phrases import is_share, rate_words

if TYPE_CHECKING:
    from ..result import Audit

T = TypeVar("T")
MOST_GAPS = 6
HARDLY_EVER = 0.1
"""The highest recall of a label that is said to be hardly ever found."""
_WIDEST_BOUND = 0.5
"""A bound on a share that is wider than this rules out nothing of interest."""
_MOST_GROWTH = 10
"""Nobody is told to annotate more than so many times their units."""
_STRENGTH_OF_VERDICT = {"outside": 0, "inconclusive": 1, "not_estimable": 1, "within": 2}


def claims_of(audit: "Audit") -> list[Claim]:
    """List what limits the model, its clear gaps with what qualifies each, and then all else."""
    opening = [*_unfound(audit), *_one_unit(audit)]
    tables = (audit.ratios, audit.trends)
    if any(len(table) and (table["reason"] == NOT_JUDGED).any() for table in tables):
        return [*opening, claims.NotJudged()]
    return [*opening, *_Selection(audit).claims(), *_dominated(audit)]


def _unfound(audit: "Audit") -> Iterator[Claim]:
    rows = audit.overall[(audit.overall["metric"] == "recall") & (audit.overall["label"] != ALL)]
    rows = rows[rows["value"] <= HARDLY_EVER].sort_values("denominator", ascending=False)
    labels = [claims.Found(x.label, x.numerator, x.denominator) for x in rows.itertuples()]
    if labels:
        yield claims.Unfound(tuple(labels))


def _one_unit(audit: "Audit") -> Iterator[Claim]:
    is_the_only = bool(audit.groups["units"].iloc[0] == 1)
    if is_the_only or lead_rate(audit).units == 1:
        yield claims.OneUnit(is_the_only)


def _dominated(audit: "Audit") -> Iterator[Claim]:
    groups = audit.groups
    if "its_share" not in groups:  # the earliest releases did not store it
        return
    # Of two units one always has more than half, so there it must have three quarters.
    is_most = groups["its_share"] > (1.5 / groups["units"]).clip(lower=0.5)
    for attribute, rows in groups[is_most].groupby("attribute", sort=False):
        cases = zip(rows["group"], rows["largest_unit"], rows["its_share"], strict=True)
        yield claims.Dominated(str(attribute), tuple(claims.Supply(*case) for case in cases))


class _Selection:
    """The claims on groups and scales. It keeps track of the rows that have had their say."""

    def __init__(self, audit: "Audit") -> None:
        self.audit, self.task = audit, audit.task_kind
        self.raw, self.adjusted = (_marked(table) for table in (audit.ratios, audit.adjusted))
        self.trends = trend_list(audit.trends[audit.trends["clear_gap"] != ""])
        self.leads = comparisons(lead_rows(audit, audit.ratios))
        self.said: set[Hashable] = set()
        self.adjustments_shown: list[Comparison] = []

    def claims(self) -> Iterator[Claim]:
        yield from self._gaps()
        yield from self._drifts()
        rest = [row for row in (*self.raw, *self.adjusted) if _sameness(row) not in self.said]
        trends = [row for row in self.trends if _sameness(row) not in self.said]
        errors: list[Comparison | Trend] = [x for x in rest if not self._follows_density(x)]
        if errors or trends:
            yield claims.FurtherGaps((*errors, *trends))
        if shares := tuple(row for row in rest if self._follows_density(row)):
            yield claims.FurtherShares(shares)
        yield from self._without_gap()
        with_trend = {row.attribute for row in self.trends}
        for row in trend_list(headline_rows(self.audit.trends, self.task)):
            if row.attribute not in with_trend:
                yield claims.NoClearDrift(row)
        yield from self._other_adjustments()
        for lead in self.leads:
            if not is_marked(lead) and (without := self._repeats.get(lead.key)):
                yield claims.OwedToOneUnit(lead, without)

    @property
    def _repeats(self) -> dict[tuple[str, ...], Without]:
        return self.audit.without_one_unit or {}

    def _follows_density(self, row: Comparison) -> bool:
        return _is_parity(row) or row.level == self.task.density_level

    def _gaps(self) -> Iterator[Claim]:
        raw, adjusted = (
            [row for row in rows if row.clear_gap and row.level != self.task.density_level]
            for rows in (self.raw, self.adjusted)
        )
        for row in _main_gaps([*raw, *_hidden_by_raw(adjusted, raw)], self.leads)[:MOST_GAPS]:
            self.said.add(_sameness(row))
            if _is_parity(row):
                yield claims.UnequalShares(row, self._annotated_shares(row))
            else:
                yield claims.Gap(row)
                yield from self._fragile(row)
                yield from self._adjusted_beside(row)

    def _annotated_shares(self, row: Comparison) -> tuple[float, float]:
        keys = {"attribute": row.attribute, "label": row.label, "metric": "base_rate"}
        shares = _where(self.audit.rates, **keys).set_index("group")["value"]
        return shares[row.group], shares[row.reference]

    def _drifts(self) -> Iterator[Claim]:
        """Pick for each scale and direction the headline score's trend, or else the surest."""

        def rank(row: Trend) -> tuple[bool, bool, float]:
            is_headline = row.metric == self.task.headline_metric
            return row.label != ALL, not is_headline, (row.high - row.low) / abs(row.slope)

        ranked = sorted(self.trends, key=rank)
        for row, *_ in _grouped(ranked, lambda row: (row.attribute, row.clear_gap == "better")):
            self.said.add(_sameness(row))
            yield claims.Drift(row)
            yield from self._fragile(row)

    def _fragile(self, row: Comparison | Trend) -> Iterator[Claim]:
        if without := self._repeats.get(row.key):
            yield claims.Fragile(row, without)
        elif self.audit.without_one_unit is None:
            subject = (row.attribute, getattr(row, "group", ""))
            rate = rate_words(METRICS[row.metric], row.label)
            for before, each in pairwise(self.audit.findings):
                is_of_row = (each.attribute, each.group) == subject and rate in before.text
                if each.kind == "unit" and each.brief and is_of_row:
                    yield claims.StoredAsFragile(*subject, each.brief)

    def _adjusted_beside(self, gap: Comparison) -> Iterator[Claim]:
        """Show what each adjustment makes of a gap, or else of its group's headline score."""
        of_group = _where(self.audit.adjusted, attribute=gap.attribute, group=gap.group)
        for name, rows in of_group.groupby("adjusted_for", sort=False):
            if gap.adjusted_for in ("", name):
                same = _where(rows, label=gap.label, criterion=gap.criterion)
                for row in comparisons(same if len(same) else headline_rows(rows, self.task)):
                    yield self._adjusted(row, gap)

    def _other_adjustments(self) -> Iterator[Claim]:
        """For each adjustment that no gap brought up, show the group that it moves furthest."""
        done = {(row.attribute, row.adjusted_for) for row in self.adjustments_shown}
        rows = comparisons(headline_rows(self.audit.adjusted, self.task))
        raw = {row.key[:2]: row for row in comparisons(headline_rows(self.audit.ratios, self.task))}

        def shift(row: Comparison) -> float:
            moved = abs(row.difference - raw[row.key[:2]].difference)
            return -1 if row.verdict == "not_estimable" else moved

        rows = [row for row in rows if raw[row.key[:2]].verdict != "not_estimable"]
        for same in _grouped(rows, lambda row: (row.attribute, row.adjusted_for)):
            first = same[0]
            if (first.attribute, first.adjusted_for) not in done and CROSS not in first.attribute:
                yield self._adjusted(max(same, key=shift), None)

    def _adjusted(self, row: Comparison, gap: Comparison | None) -> Claim:
        pairs = [{each.attribute, each.adjusted_for} for each in self.adjustments_shown]
        pair = (row.attribute, row.adjusted_for)
        is_news = pair in self.audit.entangled and set(pair) not in pairs
        self.adjustments_shown.append(row)
        self.said.add(_sameness(row))
        keys = dict(zip(("attribute", "group", "label", "criterion"), row.key, strict=False))
        (raw,) = comparisons(_where(self.audit.ratios, **keys))
        return claims.Adjusted(raw, row, gap, is_news)

    def _without_gap(self) -> Iterator[Claim]:
        """Bound the leading score of each group that shows no gap in it, plain or adjusted."""
        marked = {row.key[:4] for row in (*self.raw, *self.adjusted)}
        groups = {(x.attribute, x.group): x for x in self.audit.groups.itertuples()}
        within_reach = _MOST_GROWTH * groups[ALL, ALL].units
        rows = [row for row in self.leads if row.key[:4] not in marked]
        left_out = labels_left_out(self.audit)

        def kind(row: Comparison) -> Hashable:
            """Part the groups whose reference has another score, being a mean of other labels."""
            is_partial = row.metric in MEANS and (row.attribute, row.group) in left_out
            return row.group == MISSING, is_partial and notes[row.attribute, row.group]

        means = _where(self.audit.rates, metric=MEANS[0])
        notes = {(row.attribute, row.group): row.note for row in means.itertuples()}
        for of_attribute in _grouped(rows, lambda row: row.attribute):
            by_size = sorted(of_attribute, key=lambda row: -groups[row.attribute, row.group].items)
            bounded = [row for row in by_size if _rules_something_out(row, groups)]
            # The texts without a value are often few, and must not blur the named groups' bound.
            for same in _grouped(bounded, kind):
                yield claims.Bound(tuple(same))
            for same in _grouped((row for row in by_size if row not in bounded), _why_not):
                yield claims.TooFew(tuple(same))
            open_rows = [row for row in of_attribute if row.more_units <= within_reach]
            if open_rows and CROSS not in open_rows[0].attribute:
                yield claims.CouldSettle(min(open_rows, key=lambda row: row.more_units))


def _grouped(rows: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    groups: dict[Hashable, list[T]] = {}
    for row in rows:
        groups.setdefault(key(row), []).append(row)
    return list(groups.values())


def _where(table: pd.DataFrame, **values: str) -> pd.DataFrame:
    for column, value in values.items():
        table = table[table[column] == value]
    return table


def _marked(ratios: pd.DataFrame) -> list[Comparison]:
    return comparisons(ratios[(ratios["clear_gap"] != "") | (ratios["verdict"] == "outside")])


def _sameness(row: Comparison | Trend) -> Hashable:
    """Return one key for a comparison, under whichever name it stands in a table."""
    if isinstance(row, Trend):
        return row.attribute, round(abs(row.change[0]), 9)
    rates = (row.value, row.reference_value)
    either_way = {tuple(round(abs(side - rate), 9) for rate in rates) for side in (0, 1)}
    return row.attribute, row.group, row.adjusted_for, frozenset(either_way)


def _is_parity(row: Comparison) -> bool:
    return row.criterion == "statistical_parity"


def _why_not(row: Comparison) -> str:
    return row.reason if row.verdict == "not_estimable" else ""


def _rules_something_out(row: Comparison, groups: Mapping[tuple[str, str], Any]) -> bool:
    if row.verdict == "not_estimable":
        return False
    if is_share(METRICS[row.metric]):
        return row.reach < _WIDEST_BOUND
    # Means of errors are not pooled, and two units that happen to agree show no spread.
    fewest = min(groups[row.attribute, name].units for name in (row.group, row.reference))
    return fewest > 2 and row.reach < row.reference_value


def _hidden_by_raw(adjusted: Sequence[Comparison], raw: Sequence[Comparison]) -> list[Comparison]:
    """Keep the adjusted gaps of those groups that have no such gap as they stand."""
    seen = {(row.attribute, row.group, row.clear_gap) for row in raw if not _is_parity(row)}
    errors = (row for row in adjusted if not _is_parity(row))
    return [row for row in errors if (row.attribute, row.group, row.clear_gap) not in seen]


def _main_gaps(clear: Sequence[Comparison], leads: Sequence[Comparison]) -> list[Comparison]:
    """Pick for each group and direction its gap over all labels, and a surer one if it has any.

    The gap over all labels is that of the leading score, where that is clear.
    """
    lead_of = {row.key[:2]: row for row in leads}

    def is_overall(row: Comparison) -> bool:
        lead = lead_of.get(row.key[:2])
        return row.label == (lead.label if lead else ALL) and row.criterion != "signed_error"

    def rank(row: Comparison) -> tuple[object, ...]:
        """Errors before shares, plain groups first, the surest, overall, the largest."""
        size = abs(row.difference)
        if not CRITERIA[row.criterion].proportion:
            size /= max(abs(row.value), abs(row.reference_value))
        is_odd = CROSS in row.attribute or row.group == MISSING
        sureness = _STRENGTH_OF_VERDICT[row.verdict]
        is_alarm = row.criterion == "predictive_equality"
        return _is_parity(row), is_odd, sureness, not is_overall(row), -round(size, 9), is_alarm

    def comes_first(row: Comparison) -> bool:
        """Tell a gap in the score that the report leads with, unless it is known to be small."""
        lead = lead_of.get(row.key[:2])
        return bool(lead and lead.key == row.key and row.verdict != "within")

    def subject(row: Comparison) -> tuple[object, ...]:
        direction = "" if _is_parity(row) else row.clear_gap
        return row.attribute, row.group, direction, bool(row.adjusted_for)

    gaps = []
    for same in _grouped(sorted(clear, key=rank), subject):
        overall = [row for row in same if is_overall(row)]
        leading = [row for row in overall if row.key[:2] in lead_of]
        leading = [row for row in leading if row.criterion == lead_of[row.key[:2]].criterion]
        gaps += [*(leading or overall)[:1], *([] if is_overall(same[0]) else same[:1])]
    # Each group's first gap comes before any group's second.
    gaps.sort(key=lambda row: (not comes_first(row), rank(row)))
    by_group = _grouped(gaps, lambda row: (*row.key[:2], _is_parity(row)))
    turn = {row.key: min(n, 1) for same in by_group for n, row in enumerate(same)}
    return sorted(gaps, key=lambda row: (*rank(row)[:2], turn[row.key], rank(row)))
