"""Messages on how an audit read its input, and on what bears on its scores."""

from collections.abc import Mapping

from ..display.formatting import with_interval
from ..messages import Message

_MOST_SPELLINGS = 5


def _spellings(read_as: Mapping[str, str]) -> str:
    return ", ".join(f"{old!r} as {new!r}" for old, new in list(read_as.items())[:_MOST_SPELLINGS])


def group_spellings_joined(attribute: str, read_as: Mapping[str, str]) -> Message:
    more = " and more" if len(read_as) > _MOST_SPELLINGS else ""
    sentence = f"In {attribute}, spellings were read as one: {_spellings(read_as)}{more}."
    return Message("group_spellings_joined", sentence)


def label_spellings_joined(read_as: Mapping[str, str]) -> Message:
    sentence = f"Labels that differ only in spelling were read as one: {_spellings(read_as)}."
    return Message("label_spellings_joined", sentence)


def about_file(file: str, remark: str) -> Message:
    return Message("about_file", f"{file}: {remark}.")


def passages_weighted() -> Message:
    return Message(
        "passages_weighted",
        "The texts had unequal chances of being drawn for testing, and all scores are weighted to "
        "allow for that. The counts beside a score, and in the confusion matrix, are then what an "
        "even sample of the same precision would have.",
    )


def correlation(model: tuple[float, float, float]) -> str:
    """Word a value, and the ends of its interval."""
    return f"Spearman's correlation with the annotated numbers is {with_interval(*model, 3)}."


def what_is_clear(comparisons: int, seeds: int | None = None) -> Message:
    """`seeds` is how often each model was trained, where trained models are compared."""
    sentence = (
        f"A change is called clear only if chance cannot explain it, allowing for {comparisons} "
        "comparison(s)"
    )
    if seeds is not None and seeds > 1:
        sentence += f" and for the luck of training, measured with {seeds} seeds"
    elif seeds is not None:
        sentence += ". With one seed, a change can still be the luck of one training"
    return Message("what_is_clear", f"{sentence}.")
