"""Notes on what another system predicted, and on how it was fitted to the gold."""

from collections.abc import Mapping, Sequence

from ..errors import listing
from .base import note_kind


@note_kind
def entries(kind: str, reason: str, examples: Sequence[str]) -> str:
    """Sum up the rows of alignment.csv that have one reason."""
    shown = listing(dict.fromkeys(examples), 3)
    return f"{len(examples):,} {kind}(s) ({shown}): {reason}."


@note_kind
def read_from(field: str, file: str) -> str:
    return f"The predictions were read from {field!r} in {file}."


@note_kind
def paired_in_order(count: int) -> str:
    return f"The {count:,} predictions were paired with the gold in their order, and by no key."


@note_kind
def paired_by(gold: str, predicted: str) -> str:
    other = "" if gold == predicted else f", which they call {predicted!r}"
    return f"The predictions were paired with the gold by its {gold!r}{other}."


@note_kind
def strings_placed(count: int, *, everywhere: bool) -> str:
    rule = "at every occurrence in their text" if everywhere else "once for each time it is listed"
    other = "once" if everywhere else "everywhere"
    return f"{count:,} name(s) have no offsets, and were marked {rule} (see --strings {other})."


@note_kind
def labels_renamed(renamed: Mapping[str, str]) -> str:
    changes = (f"{old} as {new}" if new else f"{old} left out" for old, new in renamed.items())
    return f"The predicted labels were read anew: {listing(changes, quote=str)}."


@note_kind
def fits_no_label(counts: Mapping[str, int]) -> str:
    shown = [f"{' '.join(reply.split())[:50]!r} ({times:,})" for reply, times in counts.items()]
    more = f" and {len(shown) - 5:,} more" if len(shown) > 5 else ""
    return (
        f"{sum(counts.values()):,} prediction(s) fit no label, and count as wrong: "
        f"{', '.join(shown[:5])}{more}."
    )


@note_kind
def only_these_labels(labels: Sequence[str]) -> str:
    return f"Only {listing(labels)} was scored, on both sides."


@note_kind
def offsets_cut_words(share: float) -> str:
    return f"{share:.0%} of the predicted spans begin or end inside a word."


@note_kind
def words_without_tag(count: int) -> str:
    return f"{count:,} gold word(s) are no single token of the predictions, and count as wrong."


@note_kind
def equals_the_gold() -> str:
    return (
        "WARNING: every prediction equals the gold annotation. Was the gold read twice? "
        "--predicted-field names the column, key or layer with the predictions."
    )


@note_kind
def read_in_windows(count: int) -> str:
    return (
        f"{count:,} text(s) are longer than the model reads at once. They were read in parts, and "
        "the parts' results averaged."
    )


@note_kind
def inputs_cut_short(count: int, pieces: int) -> str:
    return (
        f"As --truncate allows, the model read only the first {pieces:,} wordpieces of {count:,} "
        "text(s)."
    )


@note_kind
def outputs_cut_short(count: int) -> str:
    return (
        f"The model did not end {count:,} output(s), which usually means that it repeats itself. "
        "They are scored as far as it can write."
    )


@note_kind
def model_revision(name: str, commit: str) -> str:
    return f"The model was {name}, at the revision {commit}."


@note_kind
def differences_explained(first: str, hidden: int) -> str:
    more = f", with {hidden} more that are clear" if hidden else ""
    return (
        f"A difference is a system's score less that of {first}, on the same units. To be called "
        "clear, it must pass a test that allows for the number of comparisons. comparison.csv has "
        f"every group{more}."
    )


@note_kind
def missing_count_as_wrong(count: int, texts: int, *, finds_things: bool) -> str:
    lacking = f"{count:,} of {texts:,} text(s) have no prediction"
    if finds_things:
        return (
            f"WARNING: {lacking}, and are scored as if the system had found nothing in them. "
            "Recall counts their misses; precision is that of the other texts."
        )
    return f"WARNING: {lacking}, and count as wrong."


@note_kind
def missing_left_out(count: int, texts: int) -> str:
    return (
        f"WARNING: {count:,} of {texts:,} text(s) lack a prediction, and were left out as asked. "
        f"The scores are those of the other {texts - count:,} alone."
    )


@note_kind
def worst_stands_in(count: int, low: float, high: float) -> str:
    return (
        f"WARNING: {count:,} number(s) are missing, and each is scored as {low:g} or {high:g}, "
        "whichever is further from the gold."
    )


@note_kind
def renames_unused(labels: Sequence[str]) -> str:
    return f"--rename-predicted names {listing(labels)}, which no prediction has."


@note_kind
def rows_without_metadata(ids: Sequence[str]) -> str:
    return f"The metadata table has no row for {len(ids):,} text(s): {listing(ids, 3)}."


@note_kind
def trained_texts_left_out(count: int, texts: int) -> str:
    return (
        f"{count:,} of {texts:,} text(s) were not scored, because a model was trained on them "
        "(see --trained-texts)."
    )


@note_kind
def unit_taken(field: str) -> str:
    return (
        f"Texts with the same {field!r} count as one unit in the intervals. --unit names another "
        "field, or `none`."
    )
