"""The report's opening sentences: how good the model is, and what bears on that."""

from collections.abc import Mapping
from typing import Any

from ..audit.display import main_label
from ..books import PASSAGE_WORDS
from ..formatting import number, with_interval
from ..metrics import ALL, METRICS
from ..notes import Note, auditing
from ..notes.splitting import CAUTIONS
from .facts import Facts, lead_baseline


def summary(facts: Facts) -> list[str]:
    """Say how good the model is, in a few sentences."""
    audit, label = facts.audit, main_label(facts.audit)
    rates = {row.metric: row for row in audit.overall.itertuples() if row.label == label}
    sentences = [baseline_warning(facts.scores)] if facts.fails_baseline else []
    sentences.append(_headline(rates[audit.lead_metric], is_held_out=bool(facts.training)))
    if audit.lead_metric != audit.task_kind.headline_metric:
        sentences.append(
            "That is the share of each class that it gets right, averaged over the classes. They "
            f"are so uneven that plain accuracy, {number(rates['accuracy'].value)}, would mislead."
        )
    if "coverage" in rates:
        coverage = rates["coverage"]
        sentences.append(
            "Each prediction has an interval that is meant to hold the true number nine times in "
            f"ten. Here that share is {with_interval(coverage.value, coverage.low, coverage.high)}."
        )
    elif audit.task_kind.numeric and facts.training and "reading" in facts.training:
        sentences.append("There were too few held-out units to give each prediction an interval.")
    if "recall" in rates and rates["recall"].value > 0:
        sentences.append(
            f"It finds {rates['recall'].value:.0%} of what the annotators marked, and "
            f"{rates['precision'].value:.0%} of what it marks is right."
        )
    baseline = lead_baseline(facts.scores)
    if baseline and not facts.fails_baseline and baseline.get("label", ALL) == label:
        sentences.append(
            f"A trivial baseline ({baseline['description']}) reaches "
            f"{number(baseline['value'])}, so the model is {_against_baseline(baseline)}."
        )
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


def baseline_warning(scores: Mapping[str, Any]) -> str:
    baseline = lead_baseline(scores)
    value = baseline["value"] + (baseline["gain"]["value"] or 0)
    words = METRICS[baseline["metric"]].words
    return auditing.no_better_than_baseline(
        words, value, baseline["value"], baseline["description"]
    )


def books_sentence(books: Mapping[str, int]) -> str:
    """Say what was sampled of the long texts."""
    return (
        f"{books['books']:,} long text(s) were each read as up to {books['most_passages']} "
        f"passages of about {PASSAGE_WORDS} words, spread evenly: {books['sampled_words']:,} of "
        f"their {books['words']:,} words."
    )


def _headline(rate: Any, *, is_held_out: bool) -> str:
    opening = "On texts that it never saw, the" if is_held_out else "The"
    subject = "" if rate.label == ALL else f" for {rate.label}"
    score = f"{opening} model's {METRICS[rate.metric].words}{subject} is {number(rate.value)}"
    if rate.units < 2:
        return f"{score}, from a single unit and so without an interval."
    return f"{score} (95% interval {number(rate.low)} to {number(rate.high)})."


def is_near_baseline(baseline: Mapping[str, Any]) -> bool:
    """Tell whether the interval of the gain over the baseline is missing, or includes zero."""
    low, high = baseline["gain"]["low"], baseline["gain"]["high"]
    return low is None or not (low > 0 or high < 0)


def _against_baseline(baseline: Mapping[str, Any]) -> str:
    if is_near_baseline(baseline):
        return "not clearly better"
    is_better = (baseline["gain"]["low"] > 0) == METRICS[baseline["metric"]].higher_is_better
    return "clearly better" if is_better else "clearly worse"


def change_sentence(change: Mapping[str, Any]) -> str:
    """Say how often the conversion made one kind of change, and why."""
    return f"{change['count']:,} × {change['kind']} {change['action']}: {change['reason']}."


def cautions(facts: Facts) -> list[str]:
    """List what the audit, the split and the conversion say that bears on the scores."""
    split_notes = map(Note.from_stored, (facts.split or {}).get("notes", []))
    changes = (facts.conversion or {}).get("changes", [])
    return [
        *facts.audit.notes,
        *(note for note in split_notes if note.kind in CAUTIONS),
        *(change_sentence(change) for change in changes if change.get("caution")),
    ]
