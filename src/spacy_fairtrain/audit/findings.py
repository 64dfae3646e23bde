"""The few things worth saying about an audit, allowing for the number of comparisons."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..metrics import ALL, CRITERIA
from ..notes import findings as sentences
from ..notes.findings import Comparison
from ..tasks import Task
from .intervals import Array, Ratios

FALSE_ALARM = 0.05
MOST_GAPS = 6
_STRENGTH_OF_VERDICT = {"outside": 0, "inconclusive": 1, "not_estimable": 1, "within": 2}


@dataclass(frozen=True)
class Finding:
    kind: str
    """gap (the errors differ), share (a label is given more or less often), similar or open."""
    attribute: str
    group: str
    text: str
    """A Note, whose `values` hold the rates behind the sentence unless it was read from disk."""

    def __str__(self) -> str:
        return str(self.text)


def headline_rows(table: pd.DataFrame, task: Task) -> pd.DataFrame:
    """Pick, from rates or ratios, the one row that sums up each group.

    That is the task's headline metric for all labels. Groups of mentions have only recall.
    """
    if "metric" in table:
        metrics = table["metric"].tolist()
    else:
        metrics = [CRITERIA[name].name for name in table["criterion"]]
    preferred = (task.headline_metric, "recall")
    groups = zip(table["attribute"].tolist(), table["group"].tolist(), strict=True)
    rows = zip(groups, table["label"].tolist(), metrics, strict=True)
    best: dict[tuple[str, str], tuple[bool, int, int]] = {}
    for position, (group, label, metric) in enumerate(rows):
        if metric in preferred:
            rank = (label != ALL, preferred.index(metric), position)
            best[group] = min(best.get(group, rank), rank)
    return table.iloc[[position for *_, position in best.values()]]


def find(
    ratios: pd.DataFrame,
    estimates: Ratios,
    rates: pd.DataFrame,
    task: Task,
    unit: str,
    epsilon: float,
) -> list[Finding]:
    """List the clear gaps, and then what can be said of the groups that have none."""
    findings = _gaps(_comparisons(ratios[_is_clear(ratios, estimates, task)]), rates)
    with_gap = {(finding.attribute, finding.group) for finding in findings if finding.kind == "gap"}
    if len(findings) > MOST_GAPS:
        findings[MOST_GAPS:] = [
            Finding("open", "", "", sentences.more_gaps(len(findings) - MOST_GAPS))
        ]
    without_gap: dict[str, dict[str, list[Comparison]]] = {}
    for row in _comparisons(headline_rows(ratios, task)):
        if (row.attribute, row.group) not in with_gap:
            # An `outside` that is no clear gap may be chance.
            verdict = "inconclusive" if row.verdict == "outside" else row.verdict
            without_gap.setdefault(row.attribute, {}).setdefault(verdict, []).append(row)
    for by_verdict in without_gap.values():
        findings += [_no_gap(verdict, rows, unit, epsilon) for verdict, rows in by_verdict.items()]
    return findings


def _comparisons(ratios: pd.DataFrame) -> list[Comparison]:
    columns = (ratios[name].tolist() for name in Comparison._fields)
    return [Comparison(*row) for row in zip(*columns, strict=True)]


def _is_clear(ratios: pd.DataFrame, estimates: Ratios, task: Task) -> Array:
    """Mark the ratios whose interval excludes equality after Bonferroni's correction.

    Half of the 5% goes to the scores over all labels and half to the single labels, so that many
    labels cannot drown a plain overall gap.
    """
    is_signed = ratios["criterion"].to_numpy() == "signed_error"
    has_verdict = ratios["verdict"].to_numpy() != "not_estimable"
    tested = np.where(is_signed, estimates.estimable, has_verdict)
    if task.level == "span":  # per token, its rates mostly show how dense the names are
        tested &= ratios["level"].to_numpy() != "token"
    is_overall = ratios["label"].to_numpy() == ALL
    family_sizes = [(tested & is_overall).sum(), (tested & ~is_overall).sum()]
    families = max(1, int(np.count_nonzero(family_sizes)))
    level = 1 - FALSE_ALARM / families / np.maximum(1, np.where(is_overall, *family_sizes))
    low, high = estimates.interval(level)
    below, above = estimates.difference_interval(level)
    differs = np.where(is_signed, (below > 0) | (above < 0), (low > 1) | (high < 1))
    return np.asarray(tested & differs)


def _rank(row: Comparison) -> tuple[bool, int, bool, float]:
    """Order gaps: errors before shares, then the surest, those over all labels, the largest."""
    size = abs(row.difference)
    if not CRITERIA[row.criterion].proportion:
        size /= max(abs(row.value), abs(row.reference_value))
    is_share = row.criterion == "statistical_parity"
    return is_share, _STRENGTH_OF_VERDICT[row.verdict], row.label != ALL, -size


def _gaps(clear: list[Comparison], rates: pd.DataFrame) -> list[Finding]:
    """Report for each group its surest gap, and its gap over all labels if that is another."""
    findings = []
    covered: set[tuple[str, str, bool, bool]] = set()
    for row in sorted(clear, key=_rank):
        is_share = row.criterion == "statistical_parity"
        is_overall = row.label == ALL and row.criterion != "signed_error"
        subject = (row.attribute, row.group, is_share)
        if (*subject, is_overall) in covered:
            continue
        findings.append(_share(row, rates) if is_share else _gap(row))
        covered.add((*subject, is_overall))
        if row.criterion != "error_ratio":  # beside which a signed error is still news
            covered.add((*subject, False))
    return findings


def _gap(row: Comparison) -> Finding:
    word = sentences.signed_gap if row.criterion == "signed_error" else sentences.gap
    return Finding("gap", row.attribute, row.group, word(row))


def _share(row: Comparison, rates: pd.DataFrame) -> Finding:
    same = rates[(rates["attribute"] == row.attribute) & (rates["label"] == row.label)]
    gold_shares = same[same["metric"] == "base_rate"].set_index("group")["value"]
    note = sentences.unequal_shares(row, gold_shares[row.group], gold_shares[row.reference])
    return Finding("share", row.attribute, row.group, note)


def _no_gap(verdict: str, rows: list[Comparison], unit: str, epsilon: float) -> Finding:
    attribute = rows[0].attribute
    if verdict == "within":
        return Finding("similar", attribute, "", sentences.within_band(rows, epsilon))
    if verdict == "not_estimable":
        return Finding("open", attribute, "", sentences.not_estimable(rows))
    needed = (row.more_units for row in rows if row.verdict == "inconclusive")
    note = sentences.too_few_data(rows, unit, min(needed, default=math.inf))
    return Finding("open", attribute, "", note)
