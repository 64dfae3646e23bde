"""The few things worth saying about an audit. All follow from its tables' verdicts."""

import math
from collections.abc import Iterator, Sequence

import pandas as pd

from ...display.formatting import with_interval
from ...fields.bins import MISSING
from ...metrics import ALL, CRITERIA, METRICS
from ..confounding import Adjustment
from ..groups import CROSS
from ..headline import headline_rows
from ..influence import Influence
from ..result import Audit
from . import gap_sentences as sentences
from . import trend_sentences
from .adjusted import AdjustedFindings
from .finding import Finding, comparisons, trend_list
from .gap_sentences import Comparison
from .trend_sentences import Trend, Without

MOST_GAPS = 6
_MOST_OWED = 3
_STRENGTH_OF_VERDICT = {"outside": 0, "inconclusive": 1, "not_estimable": 1, "within": 2}


def find(audit: Audit, adjustments: Sequence[Adjustment], influence: Influence) -> list[Finding]:
    """List the clear gaps and trends, each with what qualifies it, and then what else is known."""
    raw, adjusted = (_clear_rows(table) for table in (audit.ratios, audit.adjusted))
    density = audit.task_kind.density_level
    per_token = [row for row in (*raw, *adjusted) if row.level == density]
    raw, adjusted = ([row for row in rows if row.level != density] for rows in (raw, adjusted))
    gaps = _main_gaps([*raw, *_hidden_by_raw(adjusted, raw)])
    clear_trends = trend_list(audit.trends[audit.trends["clear_gap"] != ""])
    trends = _main_trends(clear_trends, audit)
    on_adjusted = AdjustedFindings(audit, adjustments)

    findings = []
    for row in gaps[:MOST_GAPS]:
        findings.append(_gap(row, audit.rates))
        if findings[-1].kind == "gap":
            findings += _vanishing(row, influence.on_ratio(row), audit.unit)
            findings += on_adjusted.beside(row)
    for trend in trends:
        texts = (trend_sentences.trend(trend), trend_sentences.trend_in_brief(trend))
        findings.append(Finding("trend", trend.attribute, "", *texts))
        findings += _vanishing(trend, influence.on_trend(trend), audit.unit)
    named = len(gaps[:MOST_GAPS]) + len(trends) + on_adjusted.clear_rows_named(gaps[:MOST_GAPS])
    if more := len(raw) + len(adjusted) + len(clear_trends) - named:
        findings.append(Finding("more", "", "", sentences.more_gaps(more)))
    if per_token:
        findings.append(Finding("share", "", "", sentences.unequal_density(len(per_token))))

    headlines = comparisons(headline_rows(audit.ratios, audit.task_kind))
    with_gap = {(row.attribute, row.group) for row in gaps if not _is_share(row)}
    open_rows = [row for row in headlines if (row.attribute, row.group) not in with_gap]
    return [
        *findings,
        *_without_gap(open_rows, audit),
        *_without_trend(audit, {trend.attribute for trend in trends}),
        *on_adjusted.the_rest(),
        *_owed_to_one_unit(open_rows, influence, audit.unit),
        *_dominated_groups(audit),
    ]


def _clear_rows(ratios: pd.DataFrame) -> list[Comparison]:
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


def _gap(row: Comparison, rates: pd.DataFrame) -> Finding:
    if _is_share(row):
        same = rates[(rates["attribute"] == row.attribute) & (rates["label"] == row.label)]
        gold_shares = same[same["metric"] == "base_rate"].set_index("group")["value"]
        note = sentences.unequal_shares(row, gold_shares[row.group], gold_shares[row.reference])
        return Finding("share", row.attribute, row.group, note, cites_band=True)
    is_ratio = row.criterion != "signed_error"
    text = sentences.gap(row) if is_ratio else sentences.signed_gap(row)
    brief = sentences.gap_in_brief(row)
    return Finding("gap", row.attribute, row.group, text, brief, cites_band=is_ratio)


def _vanishing(row: Comparison | Trend, repeats: Sequence[Without], unit: str) -> list[Finding]:
    """Name the unit without which a finding is weakest, if it is then no longer clear."""
    unclear = [each for each in repeats if not each.is_significant]
    if not unclear:
        return []
    without = min(unclear, key=lambda each: abs(each.difference))
    numbers = (without.value, without.low, without.high)
    if isinstance(row, Trend):
        measure = (
            f"the change is then {sentences.change_with_interval(*numbers, METRICS[row.metric])}"
        )
    else:
        word = "difference" if row.criterion == "signed_error" else "ratio"
        measure = f"the {word} is then {with_interval(*numbers)}"
    note = trend_sentences.vanishes(without, unit, measure)
    brief = trend_sentences.vanishes_in_brief(without, unit)
    return [Finding("unit", row.attribute, getattr(row, "group", ""), note, brief)]


def _without_gap(rows: Sequence[Comparison], audit: Audit) -> Iterator[Finding]:
    """Say, for the groups of each attribute that share a verdict, what it rules out."""
    alike: dict[str, dict[str, list[Comparison]]] = {}
    for row in rows:
        alike.setdefault(row.attribute, {}).setdefault(row.verdict, []).append(row)
    for attribute, by_verdict in alike.items():
        for verdict, same in by_verdict.items():
            if verdict == "within":
                yield Finding("similar", attribute, "", sentences.within_band(same, audit.epsilon))
            elif verdict == "not_estimable":
                yield Finding("open", attribute, "", sentences.not_estimable(same))
            else:
                needed = min(row.more_units for row in same)
                yield Finding(
                    "open", attribute, "", sentences.too_few_data(same, audit.unit, needed)
                )


def _without_trend(audit: Audit, with_trend: set[str]) -> Iterator[Finding]:
    for row in trend_list(headline_rows(audit.trends, audit.task_kind)):
        if row.attribute not in with_trend:
            yield Finding("no_trend", row.attribute, "", trend_sentences.no_trend(row))


def _owed_to_one_unit(
    rows: Sequence[Comparison], influence: Influence, unit: str
) -> Iterator[Finding]:
    """Point out a ratio that lies outside the band, and would be near 1 but for one unit."""
    striking = [
        row
        for row in rows
        if row.verdict == "inconclusive" and not row.in_band and CROSS not in row.attribute
    ]
    for row in sorted(striking, key=lambda row: -abs(row.difference))[:_MOST_OWED]:
        repeats = [each for each in influence.on_ratio(row) if not math.isnan(each.low)]
        without = min(repeats, key=lambda each: abs(each.difference), default=None)
        if without and abs(without.difference) < abs(row.difference) / 3:
            note = trend_sentences.owed_to_one_unit(row, without, unit)
            yield Finding("unit", row.attribute, row.group, note)


def _dominated_groups(audit: Audit) -> Iterator[Finding]:
    groups = audit.groups
    # Of two units one always has more than half, so there it must have three quarters.
    is_most = groups["its_share"] > (1.5 / groups["units"]).clip(lower=0.5)
    for attribute, rows in groups[is_most].groupby("attribute", sort=False):
        shares = [
            (
                "all texts" if attribute == ALL else f"{attribute} = {row.group}",
                row.largest_unit,
                row.its_share,
            )
            for row in rows.itertuples()
        ]
        yield Finding(
            "unit", attribute, "", trend_sentences.one_unit_supplies_most(shares, audit.unit)
        )
