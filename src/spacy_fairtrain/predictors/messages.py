"""Messages on how a model was run."""

from ..messages import Message


def read_in_windows(count: int) -> Message:
    return Message(
        "read_in_windows",
        f"{count:,} text(s) are longer than the model reads at once. They were read in parts, and "
        "the parts' results averaged.",
    )


def inputs_cut_short(count: int, pieces: int) -> Message:
    return Message(
        "inputs_cut_short",
        f"As --truncate allows, the model read only the first {pieces:,} wordpieces of {count:,} "
        "text(s).",
    )


def outputs_cut_short(count: int) -> Message:
    return Message(
        "outputs_cut_short",
        f"The model did not end {count:,} output(s), which usually means that it repeats itself. "
        "They are scored as far as it can write.",
    )


def model_revision(name: str, commit: str) -> Message:
    return Message("model_revision", f"The model was {name}, at the revision {commit}.")
