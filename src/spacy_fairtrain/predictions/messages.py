"""Messages on what another system predicted, and on how it was fitted to the gold."""

from collections import Counter
from collections.abc import Sequence

from ..audit.findings.phrases import joined
from ..display.formatting import counted
from ..messages import Message


def equals_the_gold() -> Message:
    return Message(
        "equals_the_gold",
        "WARNING: every prediction equals the gold annotation. Was the gold read twice? "
        "--predicted-field names the column, key or layer with the predictions.",
        "warning",
    )


def only_these_labels(labels: Sequence[str], others: Counter[str]) -> Message:
    """`others` counts the gold annotations that this leaves out, by their label."""
    were = "were" if labels[1:] else "was"
    sentence = f"Only {joined(labels, len(labels))} {were} scored, in the gold and the predictions."
    if others:
        cases = joined([f"{count:,} {label}" for label, count in others.most_common()])
        sentence += f" That also leaves out {counted(others.total(), 'annotation')} ({cases})."
    return Message("only_these_labels", sentence)


def unit_taken(field: str) -> Message:
    return Message(
        "unit_taken",
        f"Texts with the same {field!r} count as one unit in the intervals. --unit names another "
        "field, or `none`.",
    )
