"""Messages on the units of a corpus, and on its split."""

from collections.abc import Sequence
from pathlib import Path

from ..errors import listing
from ..messages import RERUN, Command, Message

HOW_TO_START_AFRESH = "start afresh by raising `split: {fresh_start: 1}` in the corpus file"


def documents_as_units() -> Message:
    return Message(
        "documents_as_units",
        "No unit is named, so each document is one. The scores hold for more documents by the same "
        "authors. To learn how well the model does on other authors, name them as the `unit`.",
        command=RERUN,
    )


def unit_taken(field: str, count: int) -> Message:
    return Message(
        "unit_taken",
        f"The unit is the field {field!r}, which has {count:,} values. All texts with one value "
        "stay in one set, so the scores hold for texts that are new to the model. To treat each "
        "document by itself, set `unit: none` in the corpus file.",
    )


def too_few_for_a_unit(field: str, count: int) -> Message:
    return Message(
        "too_few_for_a_unit",
        f"The field {field!r} has {count} value(s), too few to be the unit, so the scores will "
        "hold for these alone.",
    )


def respellings_joined(unit: str, pairs: Sequence[tuple[str, str]]) -> Message:
    examples = listing((f"{spelling} = {name}" for spelling, name in pairs), 5)
    return Message(
        "respellings_joined", f"These may be one {unit}, so they are kept together: {examples}."
    )


def copies_left_out(count: int, documents: Sequence[str]) -> Message:
    return Message(
        "copies_left_out",
        f"{count:,} text(s) or passage(s) are in no set, because they repeat the test or dev set. "
        f"They are from {listing(documents, 5)}.",
    )


def copies_kept_together(kind_of_copy: str, names: Sequence[str]) -> Message:
    return Message(
        "copies_kept_together",
        f"{len(names)} text(s) occur more than once as {kind_of_copy}, which are in the same set: "
        f"{listing(names, 3)}.",
    )


def shares_missed(asked: Sequence[float], sizes: Sequence[float], cause: Message) -> Message:
    def per_cent(parts: Sequence[float]) -> str:
        return "/".join(f"{100 * part / sum(parts):.0f}" for part in parts)

    return Message(
        "shares_missed",
        f"WARNING: the shares cannot be held, and are {per_cent(sizes)} in place of "
        f"{per_cent(asked)}: {cause}",
        "warning",
        cause.command,
    )


def units_too_large(unit: str, count: int, largest: float, *, has_near_copies: bool) -> Message:
    sentence = (
        f"each {unit} stays whole, and there are {count}, of which the largest holds "
        f"{largest:.0%} of the corpus. Name a smaller `unit`, annotate more, or use `crossval`."
    )
    if has_near_copies:
        sentence += (
            " Units that share a near-copy count as one. If the texts only follow one formula, "
            "set `split: {near_copies: ignore}`."
        )
    return Message("units_too_large", sentence, command=Command("crossval"))


def labels_too_scattered() -> Message:
    return Message(
        "labels_too_scattered",
        "every label must reach the training set, and many occur in very few units. Merge or "
        "leave out rare labels with `labels`.",
        command=RERUN,
    )


def set_of_one_class(name: str) -> Message:
    return Message(
        "set_of_one_class",
        f"WARNING: all texts of the {name} set have one class, so its scores say nothing of "
        "others.",
        "warning",
    )


def too_rare(name: str, absent: Sequence[str]) -> Message:
    return Message("too_rare", f"Too rare to reach the {name} set: {listing(absent, 30)}.")


def units_stay_in_their_sets() -> Message:
    return Message(
        "units_stay_in_their_sets",
        f"units stay in the sets that they were in before. Add more, or {HOW_TO_START_AFRESH}.",
    )


def units_moved(units: Sequence[str]) -> Message:
    return Message(
        "units_moved",
        f"{len(units)} unit(s) changed set, because they now share a text or a name with a "
        f"held-out one, or a set was empty: {listing(units, 5)}. None left the test set.",
    )


def label_follows(field: str, share: float, *, is_author: bool) -> Message:
    remedy = "If its texts come from a few authors or sources, name those as the `unit`."
    if is_author:
        remedy = f"Set `unit: {field}` in the corpus file."
    return Message(
        "label_follows",
        f"WARNING: the label is largely fixed by {field} ({share:.0%} of its variation), and no "
        f"unit keeps each {field} in one set. The model may only learn to recognise that, and its "
        f"score would then be too high. {remedy}",
        "warning",
        None if is_author else RERUN,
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
            "Annotate more of the batch, or run: fairtrain run suggest --focus test",
        )
    return (
        "Nobody has checked any of these labels, so a score would only show how well the model "
        "imitates the list or model that made them.",
        "Name the texts as a `pool` in the corpus file, and run: fairtrain run suggest",
    )


def too_few_training_passages() -> tuple[str, str]:
    return (
        "Too little is annotated to train on: that takes training passages from two units or more.",
        "Annotate more of the batch, or run: fairtrain run suggest",
    )


def nothing_to_cross_validate() -> tuple[str, str]:
    return (
        "Cross-validation needs a checked `source`. A round's training passages were chosen for "
        "being hard, so scores on them would not hold for the pool.",
        "For narrower intervals, run: fairtrain run suggest --focus test",
    )


def nothing_annotated(folders: Sequence[Path]) -> tuple[str, str]:
    """Return the problem and the remedy for a pool that has no answer yet."""
    if not folders:
        return "Nothing of the pool is annotated yet.", "Run: fairtrain run suggest"
    return (
        "No passage has an answer yet.",
        f"Annotate the batch in {folders[-1]}, and save the result there, as its README.txt says.",
    )
