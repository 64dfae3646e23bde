"""The methods on the held-out texts: the split, the folds, and a pool's test passages."""

from collections.abc import Mapping, Sequence
from typing import Any

from ...config.corpus_file import SPLITS
from ...display.formatting import counted
from ...schema import LABEL_STRATUM
from ..subject import in_words
from .events import Events, Section

section = Section()

_COPIES_IGNORED = "We did not look for near-copies, so such texts may lie on both sides."
_COPIES_LEFT_OUT = "Texts that repeat a held-out text were kept out of training."


def _stratified(names: Sequence[str], events: Events) -> str:
    label = "label"
    if events.task.numeric:
        label = "year" if events.subject.is_year else "the true value"
    words = [label if name == LABEL_STRATUM else events.subject.attribute(name) for name in names]
    return f", and stratifying by {in_words(words)}" if words else ""


@section.tells("scores.folds")
def _folds(folds: Sequence[Mapping[str, Any]], events: Events) -> str:
    how = _stratified(events.get("folds.stratified_by", []), events)
    return (
        f"We ran {len(folds)}-fold cross-validation (seed {folds[0]['seed']}), keeping each "
        f"{events.unit} within one fold{how}. Each fold's model had a development set of its own, "
        "and we scored the pooled held-out predictions."
    )


@section.tells("folds.has_additions")
def _additions(_: bool, events: Events) -> str:
    if "pool.documents" not in events:
        return "Unchecked labels served only for training."
    unchecked = " and unchecked labels" * ("source.unchecked" in events)
    return f"Pool passages{unchecked} served only for training."


section.says("folds.copies_left_out", _COPIES_LEFT_OUT)
section.says("folds.near_copies_ignored", _COPIES_IGNORED)


@section.tells("split.given")
def _given(_: bool, events: Events) -> str:
    dev = ", and took a development set from its training set"
    return f"We followed the corpus's own split{dev * ('split.dev_taken_from_train' in events)}."


@section.tells("split.assigned")
def _assigned(assigned: Mapping[str, Any], events: Events) -> str:
    seed = f"seed {events.get('split.seed', 0)}"
    if fresh_start := events.get("split.fresh_start"):
        seed += f", fresh start {fresh_start}"
    has_more = "pool.documents" in events or "source.unchecked" in events
    what = f"the checked {events.item}s" if has_more else "the corpus"
    if "pool.documents" in events:
        what += " that are not from the pool"
    how = _stratified(assigned["stratified_by"], events)
    return f"We split {what} at random ({seed}), keeping each {events.unit} whole{how}."


@section.tells("split.assigned")
def _copies_kept_together(assigned: Mapping[str, Any], _: Events) -> str:
    kinds = {"identical": "identical texts", "near_copies": "near-copies"}
    found = [
        f"{counted(assigned[key], 'group')} of {words}"
        for key, words in kinds.items()
        if assigned[key]
    ]
    return f"We found {in_words(found)}, and let no group lie in two sets." if found else ""


section.says(
    "split.earlier_units_stay", "As the corpus grew, its new units were added to an earlier split."
)


@section.tells("split.test_passages_are_random")
def _test_passages(_: object, events: Events) -> str:
    words = sum(each["test"] for each in events.get("pool.rounds", []))
    if not words:
        return "No passage of the pool was scored."
    return (
        f"The pool's test passages ({words:,} words) were drawn at random from "
        f"{counted(2, events.unit)[2:]} set aside for testing, and annotated without suggestions."
    )


@section.tells("pool.skipped_test_passages")
def _skipped(count: int, events: Events) -> str:
    if "scores.folds" in events:
        return ""
    return f"The annotators skipped {counted(count, 'passage')} drawn for testing."


@section.tells("split.sizes")
def _sizes(sizes: Mapping[str, Mapping[str, int]], events: Events) -> str:
    key, noun = ("documents", events.item) if events.task.keeps_texts_whole else ("words", "token")
    train, dev, test = (sizes[name][key] for name in SPLITS)
    units = [sizes[name]["units"] for name in SPLITS]
    text = f"The sets have {train:,} training, {dev:,} development and {test:,} test {noun}s"
    if units != [train, dev, test]:
        text += f", from {units[0]:,}, {units[1]:,} and {counted(units[2], events.unit)}"
    # A split that an earlier release assigned is known only by not being given.
    is_untold = not any(f"split.{key}" in events for key in ("given", "assigned"))
    whole = f", with each {events.unit} in one set" * is_untold
    return f"{text}{whole}. We report scores on the test set."


@section.tells("split.shared_units_left_out")
def _shared_units(_: object, events: Events) -> str:
    return f"Each {events.unit} that the given split puts in several sets was kept in one alone."


section.says("split.copies_left_out", _COPIES_LEFT_OUT)
section.says(
    "split.additions_left_out",
    "Texts that share a unit or a text with a held-out set, or whose unchecked labels have since "
    "been checked, were kept out of training.",
)


@section.tells("split.in_no_set")
def _in_no_set(count: int, events: Events) -> str:
    return f"That leaves {counted(count, events.piece)} in no set."


section.says("split.near_copies_ignored", _COPIES_IGNORED)
section.says(
    "split.leak", "This split shares units or texts between its sets, which may raise the scores."
)
section.says(
    "split.runs_as_units",
    "The documents being few, one document can have passages in several sets, which may raise the "
    "scores.",
)
