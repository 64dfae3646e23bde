"""Messages on what another system predicted, and on how it was fitted to the gold."""

from collections.abc import Mapping, Sequence

from ..errors import listing
from ..messages import Message


def entries(kind: str, reason: str, examples: Sequence[str]) -> Message:
    """Sum up the rows of alignment.csv that have one reason."""
    shown = listing(dict.fromkeys(examples), 3)
    return Message("entries", f"{len(examples):,} {kind}(s) ({shown}): {reason}.")


def read_from(field: str, file: str) -> Message:
    return Message("read_from", f"The predictions were read from {field!r} in {file}.")


def paired_in_order(count: int) -> Message:
    return Message(
        "paired_in_order",
        f"The {count:,} predictions were paired with the gold in their order, and by no key.",
    )


def paired_by(gold: str, predicted: str) -> Message:
    other = "" if gold == predicted else f", which they call {predicted!r}"
    return Message(
        "paired_by", f"The predictions were paired with the gold by its {gold!r}{other}."
    )


def strings_placed(count: int, *, everywhere: bool) -> Message:
    rule = "at every occurrence in their text" if everywhere else "once for each time it is listed"
    other = "once" if everywhere else "everywhere"
    return Message(
        "strings_placed",
        f"{count:,} name(s) have no offsets, and were marked {rule} (see --strings {other}).",
    )


def labels_renamed(renamed: Mapping[str, str]) -> Message:
    changes = (f"{old} as {new}" if new else f"{old} left out" for old, new in renamed.items())
    return Message(
        "labels_renamed", f"The predicted labels were read anew: {listing(changes, quote=str)}."
    )


def only_these_labels(labels: Sequence[str]) -> Message:
    return Message("only_these_labels", f"Only {listing(labels)} was scored, on both sides.")


def offsets_cut_words(share: float) -> Message:
    return Message(
        "offsets_cut_words", f"{share:.0%} of the predicted spans begin or end inside a word."
    )


def words_without_tag(count: int) -> Message:
    return Message(
        "words_without_tag",
        f"{count:,} gold word(s) are no single token of the predictions, and count as wrong.",
    )


def equals_the_gold() -> Message:
    return Message(
        "equals_the_gold",
        "WARNING: every prediction equals the gold annotation. Was the gold read twice? "
        "--predicted-field names the column, key or layer with the predictions.",
        "warning",
    )


def missing_count_as_wrong(count: int, texts: int, *, finds_things: bool) -> Message:
    lacking = f"{count:,} of {texts:,} text(s) have no prediction"
    if finds_things:
        return Message(
            "missing_count_as_wrong",
            f"WARNING: {lacking}, and are scored as if the system had found nothing in them. "
            "Recall counts their misses; precision is that of the other texts.",
            "warning",
        )
    return Message("missing_count_as_wrong", f"WARNING: {lacking}, and count as wrong.", "warning")


def missing_left_out(count: int, texts: int) -> Message:
    return Message(
        "missing_left_out",
        f"WARNING: {count:,} of {texts:,} text(s) lack a prediction, and were left out as asked. "
        f"The scores are those of the other {texts - count:,} alone.",
        "warning",
    )


def worst_stands_in(count: int, low: float, high: float) -> Message:
    return Message(
        "worst_stands_in",
        f"WARNING: {count:,} number(s) are missing, and each is scored as {low:g} or {high:g}, "
        "whichever is further from the gold.",
        "warning",
    )


def renames_unused(labels: Sequence[str]) -> Message:
    return Message(
        "renames_unused", f"--rename-predicted names {listing(labels)}, which no prediction has."
    )


def rows_without_metadata(ids: Sequence[str]) -> Message:
    return Message(
        "rows_without_metadata",
        f"The metadata table has no row for {len(ids):,} text(s): {listing(ids, 3)}.",
    )


def trained_texts_left_out(count: int, texts: int) -> Message:
    return Message(
        "trained_texts_left_out",
        f"{count:,} of {texts:,} text(s) were not scored, because a model was trained on them "
        "(see --trained-texts).",
    )


def unit_taken(field: str) -> Message:
    return Message(
        "unit_taken",
        f"Texts with the same {field!r} count as one unit in the intervals. --unit names another "
        "field, or `none`.",
    )


def empty_lines_skipped(count: int) -> Message:
    return Message(
        "empty_lines_skipped", f"{count:,} line(s) are empty in every file, and were not scored."
    )
