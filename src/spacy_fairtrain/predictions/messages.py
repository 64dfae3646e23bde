"""Messages on what another system predicted, and on how it was fitted to the gold."""

from ..messages import Message


def equals_the_gold() -> Message:
    return Message(
        "equals_the_gold",
        "WARNING: every prediction equals the gold annotation. Was the gold read twice? "
        "--predicted-field names the column, key or layer with the predictions.",
        "warning",
    )


def unit_taken(field: str) -> Message:
    return Message(
        "unit_taken",
        f"Texts with the same {field!r} count as one unit in the intervals. --unit names another "
        "field, or `none`.",
    )
