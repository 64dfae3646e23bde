"""Messages on units and splits that other packages give."""

from ..messages import RERUN, Message


def documents_as_units() -> Message:
    return Message(
        "documents_as_units",
        "No unit is named, so each document is one. The scores hold for more documents by the same "
        "authors. To learn how well the model does on other authors, name them as the `unit`.",
        command=RERUN,
    )
