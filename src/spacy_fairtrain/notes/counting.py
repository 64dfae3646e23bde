"""What a reader of corrected counts must know."""

from collections.abc import Sequence

from ..errors import listing
from .base import note_kind


@note_kind
def random_sample_assumed() -> str:
    return (
        "The corrected counts assume that a group's annotated units are a random sample of that "
        "group. If they were picked for being legible, famous or typical, the correction can be "
        "wrong."
    )


@note_kind
def errors_from_crossval() -> str:
    return "The errors were measured by cross-validation, on models trained like this one."


@note_kind
def errors_from_test_set_alone() -> str:
    return "The errors were measured on the test set."


@note_kind
def errors_from_test_set(*, crossval_is_stale: bool) -> str:
    advice = "Run `crossval` first to use every annotated unit."
    if crossval_is_stale:
        advice = "The results of `crossval` are out of date; run it again to use every unit."
    return f"{errors_from_test_set_alone()} {advice}"


@note_kind
def texts_lack_attribute(attribute: str) -> str:
    return (
        f"The texts have no {attribute}. To count by it, give their metadata under `annotate` in "
        "the corpus file."
    )


@note_kind
def groups_far_apart(attribute: str, share: float) -> str:
    return (
        f"By {attribute}, the corpus is far from the annotated sample: {share:.0%} of it would "
        "have to change group to match. Trust the groups' counts more than the total."
    )


@note_kind
def groups_not_annotated(attribute: str, groups: Sequence[str]) -> str:
    return (
        f"No held-out unit has {attribute} = {listing(groups, 5)}, so there is no corrected count "
        "for it."
    )


@note_kind
def vocabulary_far_apart(groups: Sequence[tuple[str, str]], new: float, usual: float) -> str:
    """Say that many words are new in these groups or, with no group, in the whole corpus."""
    where = listing(map(" = ".join, groups), 5, quote=str) if groups else "the corpus"
    return (
        f"The vocabulary of {where} is far from the annotated sample's: up to {new:.0%} of its "
        f"words are new, where {usual:.0%} is usual. The model may err there in ways that were "
        "not measured."
    )


@note_kind
def sample_is_random() -> str:
    return (
        "The test passages are a random sample of the pool, weighted by their chance of being "
        "drawn. Passages that you annotated are counted as you annotated them."
    )


@note_kind
def random_rows_assumed(*, has_unit: bool) -> str:
    sentence = (
        "The corrected counts assume that the checked rows were drawn at random. If they were "
        "picked for being legible, famous or doubtful, the correction can be wrong."
    )
    if has_unit:
        return sentence
    return f"{sentence} If whole books or authors were drawn, name them as the unit."


@note_kind
def sample_weighted(attributes: Sequence[str]) -> str:
    return (
        f"The share of checked rows differs by {listing(attributes, quote=str)}, so they were "
        "weighted to match the whole table."
    )


@note_kind
def labels_never_predicted(labels: Sequence[str]) -> str:
    return f"WARNING: {listing(labels)} is among the checked labels, and never predicted. A slip?"


@note_kind
def labels_never_checked(labels: Sequence[str]) -> str:
    return (
        f"No checked row has {listing(labels)}, which the system predicts. If it is no label, "
        "name those that are with --labels."
    )


@note_kind
def rows_without_prediction(count: int) -> str:
    return f"{count:,} row(s) have no predicted label. The correction allows for them as misses."


@note_kind
def sample_unfinished(count: int) -> str:
    return (
        f"WARNING: {count:,} row(s) of the sample have no answer, and count as unchecked. That is "
        "harmless if the work was broken off, but not if the hard ones were skipped."
    )
