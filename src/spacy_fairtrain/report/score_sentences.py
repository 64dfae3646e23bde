"""The sentences on how good the model is, and on what bears on that."""

from collections.abc import Mapping
from typing import Any

from ..audit.findings.phrases import is_share, percent, rate_words
from ..audit.headline import lead_rate, main_rates
from ..display.formatting import counted, number, with_interval
from ..metrics import ALL, METRICS
from ..text.books import PASSAGE_WORDS
from .facts import Facts, baseline_warning, fails_baseline, lead_baseline


def with_unit(amount: str, facts: Facts) -> str:
    """Add the outcome's unit to a value of the leading score, if that has one."""
    unit = "" if is_share(METRICS[facts.audit.lead_metric]) else facts.subject.unit
    return f"{amount} {unit}".strip()


def overall_sentence(facts: Facts) -> str:
    """Give the leading score, and say what it was measured on."""
    rate, setting = lead_rate(facts.audit), f"On {facts.units}"
    if facts.folds:
        setting = f"In {len(facts.folds)}-fold cross-validation over {facts.units}"
    elif facts.training:
        setting = f"On a held-out test set of {facts.units}"
    everything = facts.audit.groups.iloc[0]
    if facts.audit.task_kind.level == "text" and everything["items"] > everything["units"]:
        setting += f" ({counted(everything['items'], 'text')})"
    metric = METRICS[rate.metric]
    score = with_unit(with_interval(rate.value, rate.low, rate.high, metric.digits), facts)
    return f"{setting}, its {rate_words(metric, rate.label)} is {score}."


def score_sentences(facts: Facts) -> list[str]:
    """Say what the leading score means in practice."""
    audit = facts.audit
    rates, lead = main_rates(audit), lead_rate(audit)
    sentences = [] if lead.label == ALL else [f"That is for the label {lead.label}."]
    if audit.lead_metric != audit.task_kind.headline_metric:
        sentences.append(
            f"Plain accuracy, {number(rates['accuracy'].value)}, says less here, since one class "
            "is at least twice as common as another."
        )
    elif lead.metric == "accuracy":
        sentences.append(f"It is right {percent(lead.value)} of the time.")
    elif lead.metric == "mae":
        sentences.append(f"On average, a prediction is off by {facts.subject.amount(lead.value)}.")
    if "recall" in rates and rates["recall"].value > 0:
        sentences.append(
            f"It finds {percent(rates['recall'].value)} of what is annotated (recall), and "
            f"{percent(rates['precision'].value)} of what it marks is right (precision)."
        )
    if "exact_match" in rates:
        share = percent(rates["exact_match"].value)
        sentences.append(f"Of its answers, {share} are exactly right.")
    if "cer" in rates:
        sentences.append(
            f"To get the references from its outputs takes {100 * rates['cer'].value:.1f} "
            "corrections for every 100 characters."
        )
    return sentences


def beyond_a_bound(facts: Facts) -> str:
    """Say what a bound on the leading score leaves open."""
    if facts.audit.overall["label"].nunique() > 1:
        return "Gaps in single labels and in other scores can be larger."
    return "Gaps in other scores can be larger."


def baseline_sentences(facts: Facts, *, in_a_paper: bool = False) -> list[str]:
    """Set the model beside the trivial baseline, and beside the model that it started from."""
    scores = facts.scores
    if not (baseline := lead_baseline(scores)):
        return []
    if fails_baseline(scores) and not in_a_paper:
        return [baseline_warning(scores).text]
    metric = METRICS[baseline["metric"]]
    value = with_unit(number(baseline["value"], metric.digits), facts)
    outcome = f"Allowing for chance, the model is {_against_baseline(baseline)}."
    if fails_baseline(scores) and _is_near(baseline):
        outcome = "The model does not beat that, though the difference may be chance."
    return [
        f"The {rate_words(metric, baseline.get('label', ALL))} of a trivial baseline "
        f"({baseline['description']}) is {value}. {outcome}",
        *([] if in_a_paper else scores.get("start", {}).get("notes", [])),
    ]


def further_sentences(facts: Facts) -> list[str]:
    """Say what else bears on how good the model is."""
    audit, sentences = facts.audit, []
    if coverage := main_rates(audit).get("coverage"):
        sentences.append(
            f"Each prediction has an interval that is meant to hold the true {facts.subject.noun} "
            "nine times in ten. Here that share is "
            f"{with_interval(coverage.value, coverage.low, coverage.high)}."
        )
    elif audit.task_kind.numeric and facts.training and "reading" in facts.training:
        sentences.append("There were too few held-out units to give each prediction an interval.")
    has_network = "connections" in facts.scores.get("linking", {})  # which has its own sentence
    for row in () if has_network else audit.details.itertuples():
        if (row.attribute, row.label, row.metric) == (ALL, ALL, "links_missed") and row.denominator:
            sentences.append(
                "Of the pairs of person names that stand in one passage, the model misses at least "
                f"one name in {percent(row.value)}."
            )
    agreement = (facts.conversion or {}).get("agreement")
    if agreement and agreement["value"] is not None:
        sentences.append(
            f"The annotators agree with each other at {agreement['measure']} "
            f"{agreement['value']:.2f}. Where they differ, an error of the model may be none."
        )
    return sentences


def books_sentence(books: Mapping[str, int]) -> str:
    """Say what was sampled of the long texts."""
    return (
        f"{books['books']:,} long text(s) were each read as up to {books['most_passages']} "
        f"passages of about {PASSAGE_WORDS} words, spread evenly: {books['sampled_words']:,} of "
        f"their {books['words']:,} words."
    )


def _is_near(baseline: Mapping[str, Any]) -> bool:
    """Tell whether the interval of the gain over the baseline is missing, or includes zero."""
    low, high = baseline["gain"]["low"], baseline["gain"]["high"]
    return low is None or not (low > 0 or high < 0)


def _against_baseline(baseline: Mapping[str, Any]) -> str:
    if _is_near(baseline):
        return "not clearly better"
    is_better = (baseline["gain"]["low"] > 0) == METRICS[baseline["metric"]].higher_is_better
    return "clearly better" if is_better else "clearly worse"
