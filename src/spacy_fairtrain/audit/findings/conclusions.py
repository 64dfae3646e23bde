"""The few things worth saying about an audit. All follow from its tables' verdicts."""

from collections.abc import Iterator, Sequence

import pandas as pd

from ...display.formatting import counted
from ...fields.bins import MISSING
from ...metrics import ALL, CRITERIA
from ..confounding import Adjustment
from ..groups import CROSS
from ..headline import headline_rows
from ..influence import Influence
from ..result import Audit
from . import gap_sentences
from .adjusted import AdjustedFindings
from .finding import Comparison, Finding, Trend, comparisons, trend_list
from .influential_units import dominated_groups, owed_to_one_unit, vanishing

MOST_GAPS = 6
_STRENGTH_OF_VERDICT = {"outside": 0, "inconclusive": 1, "not_estimable": 1, "within": 2}


def find(audit: Audit, adjustments: Sequence[Adjustment], influence: Influence) -> list[Finding]:
    """List the significant gaps and trends with what qualifies each, and then all else."""
    raw, adjusted = (_significant_rows(table) for table in (audit.ratios, audit.adjusted))
    density = audit.task_kind.density_level
    per_token = [row for row in (*raw, *adjusted) if row.level == density]
    raw, adjusted = ([row for row in rows if row.level != density] for rows in (raw, adjusted))
    gaps = _main_gaps([*raw, *_hidden_by_raw(adjusted, raw)])
    significant_trends = trend_list(audit.trends[audit.trends["clear_gap"] != ""])
    trends = _main_trends(significant_trends, audit)
    on_adjusted = AdjustedFindings(audit, adjustments)

    findings = []
    for row in gaps[:MOST_GAPS]:
        if _is_share(row):
            findings.append(gap_sentences.unequal_shares(row, audit.rates))
        else:
            findings.append(gap_sentences.gap(row))
            findings += vanishing(row, influence.on_ratio(row), audit.unit)
            findings += on_adjusted.beside(row)
    for trend in trends:
        findings.append(gap_sentences.trend(trend))
        findings += vanishing(trend, influence.on_trend(trend), audit.unit)
    named = len(gaps[:MOST_GAPS]) + len(trends) + on_adjusted.significant_named(gaps[:MOST_GAPS])
    if more := len(raw) + len(adjusted) + len(significant_trends) - named:
        text = f"The tables mark a clear difference in {counted(more, 'comparison', more=True)}."
        findings.append(Finding("more", "", "", text))
    if per_token:
        text = (
            "Counted per token, the difference is clear in "
            f"{counted(len(per_token), 'comparison')}. Such rates mostly follow how dense the "
            "names are, so this need not be an error."
        )
        findings.append(Finding("share", "", "", text))

    headlines = comparisons(headline_rows(audit.ratios, audit.task_kind))
    with_gap = {(row.attribute, row.group) for row in gaps if not _is_share(row)}
    open_rows = [row for row in headlines if (row.attribute, row.group) not in with_gap]
    with_trend = {trend.attribute for trend in trends}
    scales = trend_list(headline_rows(audit.trends, audit.task_kind))
    return [
        *findings,
        *_without_gap(open_rows, audit),
        *(gap_sentences.no_trend(row) for row in scales if row.attribute not in with_trend),
        *on_adjusted.the_rest(),
        *owed_to_one_unit(open_rows, influence, audit.unit),
        *dominated_groups(audit),
    ]


def _significant_rows(ratios: pd.DataFrame) -> list[Comparison]:
    return comparisons(ratios[ratios["clear_gap"] != ""])


def _is_share(row: Comparison) -> bool:
    return row.criterion == "statistical_parity"


def _hidden_by_raw(adjusted: Sequence[Comparison], raw: Sequence[Comparison]) -> list[Comparison]:
    """Keep the adjusted gaps of those groups that have no such gap as they stand."""
    seen = {(row.attribute, row.group, row.clear_gap) for row in raw if not _is_share(row)}
    errors = (row for row in adjusted if not _is_share(row))
    return [row for row in errors if (row.attribute, row.group, row.clear_gap) not in seen]


def _rank(row: Comparison) -> tuple[bool, bool, int, bool, float]:
    """Order gaps: errors before shares, plain groups first, the surest, overall, the largest."""
    size = abs(row.difference)
    if not CRITERIA[row.criterion].proportion:
        size /= max(abs(row.value), abs(row.reference_value))
    is_odd = CROSS in row.attribute or row.group == MISSING
    strength = _STRENGTH_OF_VERDICT[row.verdict]
    return _is_share(row), is_odd, strength, row.label != ALL, -size


def _main_gaps(clear: Sequence[Comparison]) -> list[Comparison]:
    """Pick for each group its surest gap, and its gap over all labels if that is another."""
    gaps = []
    covered: set[tuple[object, ...]] = set()
    for row in sorted(clear, key=_rank):
        is_overall = row.label == ALL and row.criterion != "signed_error"
        subject = (row.attribute, row.group, _is_share(row), bool(row.adjusted_for))
        if (*subject, is_overall) in covered:
            continue
        gaps.append(row)
        covered.add((*subject, is_overall))
        if row.criterion != "error_ratio":  # beside which a signed error is still news
            covered.add((*subject, False))
    return gaps


def _main_trends(clear: Sequence[Trend], audit: Audit) -> list[Trend]:
    """Pick for each scale the headline score's trend, or else the one that is surest."""

    def rank(row: Trend) -> tuple[bool, bool, float]:
        is_headline = row.metric == audit.task_kind.headline_metric
        return row.label != ALL, not is_headline, (row.high - row.low) / abs(row.slope)

    best: dict[str, Trend] = {}
    for row in sorted(clear, key=rank):
        best.setdefault(row.attribute, row)
    return list(best.values())


def _without_gap(rows: Sequence[Comparison], audit: Audit) -> Iterator[Finding]:
    alike: dict[str, dict[str, list[Comparison]]] = {}
    for row in rows:
        alike.setdefault(row.attribute, {}).setdefault(row.verdict, []).append(row)
    for by_verdict in alike.values():
        for same in by_verdict.values():
            yield gap_sentences.no_gap(same, audit.unit, audit.epsilon)
