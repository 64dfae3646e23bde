"""Messages on units and splits that other packages give."""

from collections.abc import Sequence
from pathlib import Path

from ..messages import RERUN, Message


def documents_as_units() -> Message:
    return Message(
        "documents_as_units",
        "No unit is named, so each document is one. The scores hold for more documents by the same "
        "authors. To learn how well the model does on other authors, name them as the `unit`.",
        command=RERUN,
    )


def nothing_annotated(folders: Sequence[Path]) -> tuple[str, str]:
    """Return the problem and the remedy for a pool that has no answer yet."""
    if not folders:
        return "Nothing of the pool is annotated yet.", "Run: fairtrain run suggest"
    return (
        "No passage has an answer yet.",
        f"Annotate the batch in {folders[-1]}, and save the result there, as its README.txt says.",
    )
