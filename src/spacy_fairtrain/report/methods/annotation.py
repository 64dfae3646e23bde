"""The methods on the annotation: who labelled, with what help, and how far they agreed."""

from collections.abc import Mapping, Sequence
from typing import Any

from ...display.formatting import counted
from ..subject import in_words
from .events import Events, Section, were

section = Section()

_WHY_ANSWERS = {
    "prompted_test": "to test passages that had been shown with suggestions",
    "label_not_offered": "given before all of today's classes were on offer",
    "no_label": "without a label",
}
_CHOSEN = {
    "model": "for their variety and the uncertainty of the model trained so far",
    "list": "for their variety and their matches with a list of names",
    "variety": "for their variety alone",
    "test": "at random for an earlier test set",
}


@section.tells("source.unchecked")
def _unchecked(count: int, events: Events) -> str:
    checked = events.get("source.documents") - count
    models = events.get("source.labelled_by", [""])
    labels = f"labels from {in_words(models)}" if all(models) else "labels"
    use = "could serve only for training" if "training.model" in events else "were not scored"
    others = f"; {checked:,} {'has' if checked == 1 else 'have'} checked labels" * bool(checked)
    return (
        f"Of the {events.items(checked + count)}, {count:,} {'has' if count == 1 else 'have'} "
        f"{labels} that no person checked, and {use}{others}."
    )


@section.tells("conversion.unchecked_words")
def _unchecked_tokens(tokens: int, events: Events) -> str:
    if "source.unchecked" in events:
        return ""
    return f"{tokens:,} of these tokens have labels that no person checked, and were not scored."


@section.tells("source.annotators")
def _annotators(count: int, _: Events) -> str:
    return f"The annotated files name {counted(count, 'annotator')}."


@section.tells("source.with_suggestions")
def _suggested_in_source(count: int, events: Events) -> str:
    return f"{events.items(count)} {were(count)} annotated with a model's suggestions at hand."


@section.tells("pool.rounds")
def _rounds(rounds: Sequence[Mapping[str, int]], events: Events) -> str:
    people, passages = events.get("pool.annotators"), events.get("pool.passages")
    what = counted(passages, "passage") if passages else "passages"
    when = f"{what} of the pool in {counted(len(rounds), 'round')}"
    who = {None: "We", 1: "One annotator"}.get(people) or counted(people, "annotator")
    return f"{who} labelled {when}."


@section.tells("pool.rounds")
def _training_passages(rounds: Sequence[Mapping[str, int]], events: Events) -> str:
    if not (words := sum(each["train"] for each in rounds)):
        return ""
    chosen = events.get("pool.chosen_by", {})
    ways = [f"{count:,} {_CHOSEN[way]}" for way, count in chosen.items() if way in _CHOSEN]
    passages = f"passages for training and development ({words:,} words)"
    if len(chosen) == len(ways) == 1:
        return f"The {passages} were chosen {_CHOSEN[next(iter(chosen))]}."
    if ways:
        return f"Of the {sum(chosen.values()):,} {passages}, we chose {in_words(ways)}."
    return f"The {passages} are no random sample."


@section.tells("pool.annotators")
def _suggestions(_: int, events: Events) -> str:
    if not (count := events.get("pool.with_suggestions")):
        return "None of these passages was annotated with suggestions on screen."
    makers = events.get("pool.suggested_by")
    # The page suggests anew for passages that stay open, which no line of the store records.
    whose = f" When the passages were drawn, these came from {in_words(makers)}." if makers else ""
    return f"On {counted(count, 'passage')}, suggestions were on screen.{whose}"


@section.tells("conversion.answers_left_out")
def _answers_left_out(causes: Mapping[str, int], _: Events) -> str:
    known = [
        f"{count:,} {_WHY_ANSWERS[why]}" for why, count in causes.items() if why in _WHY_ANSWERS
    ]
    why = f", among them {in_words(known)}" if known else ", for reasons that the ledger lists"
    return f"We left out {counted(sum(causes.values()), 'answer')}{why}."


@section.tells("conversion.merges")
def _merges(merges: Sequence[Mapping[str, Any]], events: Events) -> str:
    sentences = []
    for merge in merges:
        noun = events.item if merge["of"] == "source" else "passage"
        if count := merge.get("documents"):
            times = "twice" if merge["most_copies"] == 2 else f"up to {merge['most_copies']} times"
            opening = f"{counted(count, noun)} {were(count)} annotated {times}"
            sentences.append(f"{opening}, {_agreement(merge)}.")
        if curated := merge.get("curated"):
            sentences.append(f"For {counted(curated, noun)}, a curated version decided.")
    if any("documents" in merge for merge in merges):
        is_other = any("curated" in merge for merge in merges)
        sentences.append(f"{'Elsewhere, where' if is_other else 'Where'} {_rule(events)}.")
    return " ".join(sentences)


def _agreement(agreement: Mapping[str, Any]) -> str:
    if agreement["value"] is None:
        return "with too little variety to measure the agreement"
    return f"with an agreement of {agreement['value']:.2f} ({agreement['measure']})"


def _rule(events: Events) -> str:
    if events.task.numeric:
        return "annotators differed, we took their median"
    if not events.task.has_labels:
        return "annotators differed, all their answers count as right, unless most found none"
    return "annotators differed, the majority decided, or in a tie the first annotator"


@section.tells("conversion.agreement")
def _earlier_agreement(agreement: Mapping[str, Any], events: Events) -> str:
    if "conversion.merges" in events:
        return ""
    count = agreement["documents"]
    return (
        f"{counted(count, 'text')} {were(count)} annotated more than once, {_agreement(agreement)}."
    )


@section.tells("conversion.documents")
def _no_agreement(_: int, events: Events) -> str:
    if "conversion.agreement" in events or events.task.numeric:
        return ""
    return "The data record no independent second annotation, so we have no measure of agreement."


@section.tells("pool.disputed")
def _disputed(count: int, _: Events) -> str:
    return f"Disagreement remained on {counted(count, 'passage')}."


@section.tells("conversion.reviewed")
def _reviewed(_: bool, events: Events) -> str:
    count = events.get("conversion.reviewed_passages")
    some = counted(count, "passage") if count else "some passages"
    text = f"We checked {some} again, where a model's predictions called the labels into doubt"
    changed = events.get("conversion.corrected_passages")
    return f"{text}, and corrected {changed or 'none'}." if count else f"{text}."
