"""The results in one paragraph that a paper can quote."""

from collections.abc import Iterator, Sequence

import pandas as pd

from ..audit.findings.finding import Comparison
from ..audit.findings.gap_sentences import largest_gap
from ..audit.messages import correlation
from ..display.formatting import number, with_interval
from ..errors import listing
from ..metrics import ALL, CRITERIA, METRICS
from .facts import Facts, baseline_warning, lead_baseline
from .score_sentences import lead_rate
from .summary import groups_without_gap

_MOST_NAMED = 3


def statement(facts: Facts) -> str:
    """Say how good the model is, which gaps are clear, and what the other comparisons rule out."""
    audit = facts.audit
    sentences = [_overall(facts)]
    if facts.fails_baseline:
        return f"{sentences[0]} {baseline_warning(facts.scores)}"
    sentences += _correlation(facts)
    with_gap = {finding.attribute for finding in audit.findings if finding.kind == "gap"}
    sentences += _clear_findings(facts)
    for attribute, rows in groups_without_gap(facts).items():
        sentences += _no_gap(rows, is_the_rest=attribute in with_gap)
    sentences += [finding.text for finding in audit.findings if finding.kind == "no_trend"]
    if facts.comparisons:
        sentences.append(
            "Brackets give 95% intervals, and a difference is called clear if it survives a "
            f"weighted Bonferroni correction for all {facts.comparisons:,} comparisons."
        )
    if any(finding.kind == "gap" and finding.cites_band for finding in audit.findings):
        sentences.append(f"The band is ratios of {audit.band}.")
    # Whoever quotes the rest must not lose a warning on the way.
    messages = (*audit.messages, *facts.split_messages)
    return " ".join(sentences + [each.text for each in messages if each.severity == "warning"])


def _overall(facts: Facts) -> str:
    rate, setting = lead_rate(facts.audit), f"On {facts.units}"
    if facts.folds:
        setting = f"In {len(facts.folds)}-fold cross-validation over {facts.units}"
    elif facts.training:
        setting = f"On a held-out test set of {facts.units}"
    label = "" if rate.label == ALL else f" for {rate.label}"
    score = with_interval(rate.value, rate.low, rate.high, METRICS[rate.metric].digits)
    sentence = f"{setting}, the model's {METRICS[rate.metric].words}{label} is {score}"
    baseline = lead_baseline(facts.scores)
    if baseline.get("metric") == rate.metric and not facts.fails_baseline:
        value = number(baseline["value"], METRICS[rate.metric].digits)
        sentence += f", against {value} for a trivial baseline ({baseline['description']})"
    return f"{sentence}."


def _correlation(facts: Facts) -> Iterator[str]:
    """Papers on pairs of texts compare by rank, and not by the size of the errors."""
    row = facts.scores.get("correlation", {})
    if pd.notna(row.get("spearman")):
        yield correlation((row["spearman"], row["spearman_low"], row["spearman_high"]))


def _clear_findings(facts: Facts) -> Iterator[str]:
    for finding in facts.audit.findings:
        if finding.kind in ("gap", "trend", "adjusted") or (
            finding.kind == "unit" and finding.brief
        ):
            yield finding.text
    if any(finding.kind in ("more", "share") for finding in facts.audit.findings):
        yield "The tables mark further differences in single rates."


def _no_gap(rows: Sequence[Comparison], *, is_the_rest: bool) -> Iterator[str]:
    attribute, reference = rows[0].attribute, rows[0].reference
    if known := [row for row in rows if row.verdict != "not_estimable"]:
        words = CRITERIA[known[0].criterion].words
        if len(known) <= _MOST_NAMED:
            scores = ", ".join(
                f"{number(row.value)} for {row.group} (ratio "
                f"{with_interval(row.ratio, row.low, row.high)})"
                for row in known
            )
        else:
            values = [row.value for row in known]
            scores = f"{number(min(values))} to {number(max(values))} in {len(known)} groups"
        yield (
            f"There is no {'other ' if is_the_rest else ''}clear gap by {attribute}: {words} is "
            f"{scores}, against {number(known[0].reference_value)} for {reference}, and any such "
            f"gap is smaller than {largest_gap(known)}."
        )
    if unknown := [row.group for row in rows if row.verdict == "not_estimable"]:
        yield f"The data are too few to judge {attribute} = {listing(unknown, 4, str)}."
