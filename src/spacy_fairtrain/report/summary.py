"""The report's first screen: how good the model is, for whom it is worse, and how sure that is."""

from dataclasses import dataclass

from ..audit.findings.finding import Comparison, comparisons
from ..audit.findings.gap_sentences import largest_gap
from ..audit.groups import CROSS
from ..audit.headline import headline_rows
from ..display.formatting import counted, number, with_interval
from ..fields.bins import MISSING
from ..metrics import METRICS
from .facts import Facts
from .score_sentences import baseline_sentence, lead_rate, score_sentences

_MOST_GAPS = 3
_MOST_ATTRIBUTES = 4


@dataclass(frozen=True)
class Answers:
    score: str
    """The one number that sums up the model."""
    metric: str
    how_good: list[str]
    for_whom: str
    gaps: list[str]
    ruled_out: str
    how_sure: list[str]


def answers(facts: Facts) -> Answers:
    rate, baseline = lead_rate(facts.audit), baseline_sentence(facts)
    return Answers(
        score=number(rate.value),
        metric=METRICS[rate.metric].words,
        how_good=score_sentences(facts.audit) + ([] if facts.fails_baseline else baseline),
        for_whom=_for_whom(facts),
        gaps=_gaps(facts),
        ruled_out="" if facts.fails_baseline else _ruled_out(facts),
        how_sure=_how_sure(facts),
    )


def groups_without_gap(facts: Facts) -> dict[str, list[Comparison]]:
    """Return, by attribute, the headline comparisons of the named groups that have no gap."""
    audit = facts.audit
    with_gap = {(each.attribute, each.group) for each in audit.findings if each.kind == "gap"}
    rows: dict[str, list[Comparison]] = {}
    for row in comparisons(headline_rows(audit.ratios, audit.task_kind)):
        has_gap = row.clear_gap or (row.attribute, row.group) in with_gap
        if not has_gap and CROSS not in row.attribute and row.group != MISSING:
            rows.setdefault(row.attribute, []).append(row)
    return rows


def _gaps(facts: Facts) -> list[str]:
    """Word each clear gap and trend, with what qualifies it."""
    gaps: list[str] = []
    for finding in facts.audit.findings:
        if finding.kind in ("gap", "trend"):
            gaps.append(finding.brief or finding.text)
        elif finding.brief and gaps:
            gaps[-1] += f" {finding.brief}"
    if len(gaps) > _MOST_GAPS:
        gaps[_MOST_GAPS:] = ["Further gaps are under Findings."]
    return gaps


def _for_whom(facts: Facts) -> str:
    if facts.audit.ratios.empty and facts.audit.trends.empty:
        return "No groups were compared, so this report cannot say."
    if facts.fails_baseline:
        return "That cannot be said of a model that has learnt nothing of use."
    groups = {each.group for each in facts.audit.findings if each.kind in ("gap", "trend")}
    if groups == {MISSING}:
        return "No named group is clearly served worse."
    return "" if groups else "No group is clearly served worse."


def _ruled_out(facts: Facts) -> str:
    with_gap = {finding.attribute for finding in facts.audit.findings if finding.kind == "gap"}
    sentences = []
    for attribute, rows in list(groups_without_gap(facts).items())[:_MOST_ATTRIBUTES]:
        known = [row for row in rows if row.verdict != "not_estimable"]
        if known:
            other = "other " if attribute in with_gap else ""
            sentences.append(
                f"By {attribute}, any {other}gap is smaller than {largest_gap(known)}."
            )
        if unknown := len(rows) - len(known):
            sentences.append(
                f"For {counted(unknown, 'group')} of {attribute} the data are too few."
            )
    return " ".join(sentences)


def _how_sure(facts: Facts) -> list[str]:
    rate, unit = lead_rate(facts.audit), facts.audit.unit
    if rate.units < 2:
        return [f"Not at all: the score is from one {unit}, and another might give any other."]
    sentences = [
        f"Other texts of this kind would give another score. The true one is very likely between "
        f"{number(rate.low)} and {number(rate.high)} (the 95% interval).",
        _evidence(facts),
    ]
    if facts.test_audit:
        test = lead_rate(facts.test_audit)
        if test.metric == rate.metric:
            score = with_interval(test.value, test.low, test.high)
            sentences.append(f"The saved model scores {score} on its own, smaller test set.")
    if facts.comparisons > 1 and not facts.fails_baseline:
        sentences.append(
            "A gap is called clear only if chance cannot explain it, allowing for all "
            f"{facts.comparisons:,} comparisons made."
        )
    return sentences


def _evidence(facts: Facts) -> str:
    if facts.folds:
        return (
            f"It rests on all {facts.units}, each tested by a model that learnt from others "
            "(cross-validation)."
        )
    if facts.training:
        return f"It rests on {facts.units} that the model never saw (the test set)."
    return f"It rests on {facts.units}."
