"""Notes on the units of a corpus, and on its split."""

from collections.abc import Sequence

from ..errors import listing
from .base import note_kind

CAUTIONS = {
    "leak",
    "runs_as_units",
    "documents_as_units",
    "shares_missed",
    "set_of_one_class",
    "units_look_alike",
    "label_follows",
}
"""The kinds that bear on the scores, and that the report shows beside them."""
HOW_TO_START_AFRESH = "start afresh by raising `split: {fresh_start: 1}` in the corpus file"


@note_kind
def runs_as_units(documents: int) -> str:
    return (
        f"With only {documents} document(s), runs of neighbouring sentences are the units. The "
        "scores then hold for more of these texts, and may be too high for other texts."
    )


@note_kind
def documents_as_units() -> str:
    return (
        "No unit is named, so each document is one. The scores hold for more documents by the same "
        "authors. To learn how well the model does on other authors, name them as the `unit`."
    )


@note_kind
def unit_taken(field: str, count: int) -> str:
    return (
        f"The unit is the field {field!r}, which has {count:,} values. All texts with one value "
        "stay in one set, so the scores hold for texts that are new to the model. To treat each "
        "document by itself, set `unit: none` in the corpus file."
    )


@note_kind
def too_few_for_a_unit(field: str, count: int) -> str:
    return (
        f"The field {field!r} has {count} value(s), too few to be the unit, so the scores will "
        "hold for these alone."
    )


@note_kind
def documents_without_unit(unit: str, count: int) -> str:
    return f"{count} document(s) have no {unit}; each is a unit of its own."


@note_kind
def respellings_joined(unit: str, pairs: Sequence[tuple[str, str]]) -> str:
    examples = listing((f"{spelling} = {name}" for spelling, name in pairs), 5)
    return f"These may be one {unit}, so they are kept together: {examples}."


@note_kind
def dev_taken_from_train() -> str:
    return "The given split has no dev set, so one was taken from its training set."


@note_kind
def leak(unit: str, names: Sequence[str]) -> str:
    return (
        f"Leak: the given split is kept, as `shared_units` says, though it puts the same {unit} in "
        f"several sets: {listing(names, 5)}. The scores compare with others on this split, and "
        f"may be too high for a new {unit}."
    )


@note_kind
def shared_units_left_out(unit: str, names: Sequence[str]) -> str:
    return (
        f"The given split has {len(names):,} unit(s) in several sets. Each {unit} is kept only "
        f"where it is held out most: {listing(names, 5)}."
    )


@note_kind
def copies_left_out(count: int, documents: Sequence[str]) -> str:
    return (
        f"{count:,} text(s) or passage(s) are in no set, because they repeat the test or dev set. "
        f"They are from {listing(documents, 5)}."
    )


@note_kind
def copies_kept_together(kind_of_copy: str, names: Sequence[str]) -> str:
    return (
        f"{len(names)} text(s) occur more than once as {kind_of_copy}, which are in the same set: "
        f"{listing(names, 3)}."
    )


@note_kind
def shares_missed(asked: Sequence[float], sizes: Sequence[float], cause: str) -> str:
    def per_cent(parts: Sequence[float]) -> str:
        return "/".join(f"{100 * part / sum(parts):.0f}" for part in parts)

    return (
        f"WARNING: the shares cannot be held, and are {per_cent(sizes)} in place of "
        f"{per_cent(asked)}: {cause}"
    )


@note_kind
def units_too_large(unit: str, count: int, largest: float, *, has_near_copies: bool) -> str:
    sentence = (
        f"each {unit} stays whole, and there are {count}, of which the largest holds "
        f"{largest:.0%} of the corpus. Name a smaller `unit`, annotate more, or use `crossval`."
    )
    if has_near_copies:
        sentence += (
            " Units that share a near-copy count as one. If the texts only follow one formula, "
            "set `split: {near_copies: ignore}`."
        )
    return sentence


@note_kind
def labels_too_scattered() -> str:
    return (
        "every label must reach the training set, and many occur in very few units. Merge or "
        "leave out rare labels with `labels`."
    )


@note_kind
def set_of_one_class(name: str) -> str:
    return (
        f"WARNING: all texts of the {name} set have one class, so its scores say nothing of others."
    )


@note_kind
def too_rare(name: str, absent: Sequence[str]) -> str:
    return f"Too rare to reach the {name} set: {listing(absent, 30)}."


@note_kind
def units_stay_in_their_sets() -> str:
    return f"units stay in the sets that they were in before. Add more, or {HOW_TO_START_AFRESH}."


@note_kind
def earlier_units_stay(earlier: int, new: int) -> str:
    return f"{earlier:,} earlier unit(s) stay in their sets, and {new:,} new one(s) were added."


@note_kind
def units_moved(units: Sequence[str]) -> str:
    return (
        f"{len(units)} unit(s) changed set, because they now share a text or a name with a "
        f"held-out one, or a set was empty: {listing(units, 5)}. None left the test set."
    )


@note_kind
def new_unit_new_split(unit: str) -> str:
    return f"The unit is now the {unit}, so this is a new split, with another test set."


@note_kind
def test_passages_are_random() -> str:
    return (
        "The rounds' test passages were drawn at random from units that were set aside. Their "
        "other passages were chosen for training, and are never scored."
    )


@note_kind
def additions_left_out(count: int) -> str:
    return (
        f"{count:,} passage(s) are in no set, because they share a unit or a text with the test or "
        "dev set, or have been checked since."
    )


@note_kind
def label_follows(field: str, share: float, *, is_author: bool) -> str:
    remedy = "If its texts come from a few authors or sources, name those as the `unit`."
    if is_author:
        remedy = f"Set `unit: {field}` in the corpus file."
    return (
        f"WARNING: the label is largely fixed by {field} ({share:.0%} of its variation), and no "
        f"unit keeps each {field} in one set. The model may only learn to recognise that, and its "
        f"score would then be too high. {remedy}"
    )


# The problem and the remedy of the errors that a split can end in.


def units_are_shared(unit: str, names: Sequence[str]) -> tuple[str, str]:
    return (
        f"The given split puts the same {unit} in several sets, so a model would score too well: "
        f"{listing(names, 5)}.",
        "Add `shared_units: leave_out` under `split` in the corpus file, to keep the test set and "
        "train on the others only. To compare with published scores, add `shared_units: keep`. Or "
        "give no split, and one is made.",
    )


def nothing_but_leaks(name: str) -> tuple[str, str]:
    return (
        f"Nothing is left of the {name} set, since all of it shares a text or a unit with one that "
        "is held out.",
        "Check that no file is named twice. If the texts only follow one formula, set "
        "`split: {near_copies: ignore}`.",
    )


def nothing_to_score(*, has_pool: bool) -> tuple[str, str]:
    if has_pool:
        return (
            "No test passage has been annotated yet, so there is nothing to score a model on.",
            "Annotate more of the batch, or run: weasel run suggest . --vars.focus test",
        )
    return (
        "Nobody has checked any of these labels, so a score would only show how well the model "
        "imitates the list or model that made them.",
        "Name the texts as a `pool` in the corpus file, and run: weasel run suggest",
    )


def too_few_training_passages() -> tuple[str, str]:
    return (
        "Too little is annotated to train on: that takes training passages from two units or more.",
        "Annotate more of the batch, or run: weasel run suggest",
    )


def nothing_to_cross_validate() -> tuple[str, str]:
    return (
        "Cross-validation needs a checked `source`. A round's training passages were chosen for "
        "being hard, so scores on them would not hold for the pool.",
        "For narrower intervals, run: weasel run suggest . --vars.focus test",
    )
