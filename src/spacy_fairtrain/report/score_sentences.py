"""The report's opening sentences: how good the model is, and what bears on that."""

from collections.abc import Mapping
from typing import Any

from ..audit.display import main_label, main_rates
from ..audit.result import Audit
from ..display.formatting import number, with_interval
from ..metrics import ALL, METRICS
from ..text.books import PASSAGE_WORDS
from .facts import Facts, baseline_warning, lead_baseline


def lead_rate(audit: Audit) -> Any:
    """Return the row of the one score that sums up a model."""
    return main_rates(audit)[audit.lead_metric]


def summary(facts: Facts) -> list[str]:
    """Say how good the model is, in a few sentences."""
    rate = lead_rate(facts.audit)
    opening = "On texts that it never saw, the" if facts.training else "The"
    headline = f"{opening} model's {METRICS[rate.metric].words} is {number(rate.value)}"
    if rate.units < 2:
        headline += ", from a single unit and so without an interval."
    else:
        headline += f" (95% interval {number(rate.low)} to {number(rate.high)})."
    sentences = [headline, *score_sentences(facts.audit), *further_sentences(facts)]
    if facts.fails_baseline:
        return [*baseline_sentence(facts), *sentences]
    return [*sentences, *baseline_sentence(facts)]


def score_sentences(audit: Audit) -> list[str]:
    """Say what the leading score means in practice."""
    rates, lead = main_rates(audit), lead_rate(audit)
    sentences = [] if lead.label == ALL else [f"That is for the label {lead.label}."]
    if audit.lead_metric != audit.task_kind.headline_metric:
        sentences.append(
            f"Plain accuracy, {number(rates['accuracy'].value)}, says less here, since some "
            "classes are far commoner than others."
        )
    elif lead.metric == "accuracy":
        sentences.append(f"It is right {lead.value:.0%} of the time.")
    elif lead.metric == "mae":
        sentences.append(f"On average, its number is off by {number(lead.value)}.")
    if "recall" in rates and rates["recall"].value > 0:
        sentences.append(
            f"It finds {rates['recall'].value:.0%} of what the annotators marked (recall), and "
            f"{rates['precision'].value:.0%} of what it marks is right (precision)."
        )
    if "exact_match" in rates:
        sentences.append(f"{rates['exact_match'].value:.0%} of its answers are exactly right.")
    if "cer" in rates:
        sentences.append(
            f"To get the references from its outputs takes {100 * rates['cer'].value:.1f} "
            "corrections for every 100 characters."
        )
    return sentences


def baseline_sentence(facts: Facts) -> list[str]:
    baseline = lead_baseline(facts.scores)
    if facts.fails_baseline:
        return [baseline_warning(facts.scores).text]
    if not baseline or baseline.get("label", ALL) != main_label(facts.audit):
        return []
    return [
        f"A trivial baseline ({baseline['description']}) reaches {number(baseline['value'])}. "
        f"Allowing for chance, the model is {_against_baseline(baseline)}.",
        *facts.scores.get("start", {}).get("notes", []),
    ]


def further_sentences(facts: Facts) -> list[str]:
    """Say what else bears on how good the model is."""
    audit, sentences = facts.audit, []
    if coverage := main_rates(audit).get("coverage"):
        sentences.append(
            "Each prediction has an interval that is meant to hold the true number nine times in "
            f"ten. Here that share is {with_interval(coverage.value, coverage.low, coverage.high)}."
        )
    elif audit.task_kind.numeric and facts.training and "reading" in facts.training:
        sentences.append("There were too few held-out units to give each prediction an interval.")
    for row in audit.details.itertuples():
        if (row.attribute, row.label, row.metric) == (ALL, ALL, "links_missed"):
            sentences.append(
                f"A social network built from its output would lack {row.value:.0%} of the "
                "links between persons named in one passage."
            )
    agreement = (facts.conversion or {}).get("agreement")
    if agreement and agreement["value"] is not None:
        sentences.append(
            f"The annotators agree with each other at {agreement['measure']} "
            f"{agreement['value']:.2f}, which bounds what any score can mean."
        )
    return sentences


def books_sentence(books: Mapping[str, int]) -> str:
    """Say what was sampled of the long texts."""
    return (
        f"{books['books']:,} long text(s) were each read as up to {books['most_passages']} "
        f"passages of about {PASSAGE_WORDS} words, spread evenly: {books['sampled_words']:,} of "
        f"their {books['words']:,} words."
    )


def is_near_baseline(baseline: Mapping[str, Any]) -> bool:
    """Tell whether the interval of the gain over the baseline is missing, or includes zero."""
    low, high = baseline["gain"]["low"], baseline["gain"]["high"]
    return low is None or not (low > 0 or high < 0)


def _against_baseline(baseline: Mapping[str, Any]) -> str:
    if is_near_baseline(baseline):
        return "not clearly better"
    is_better = (baseline["gain"]["low"] > 0) == METRICS[baseline["metric"]].higher_is_better
    return "clearly better" if is_better else "clearly worse"
