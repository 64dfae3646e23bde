"""What the package tells its user, as data. Logic reads a message's code, and never its text."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal


@dataclass(frozen=True)
class Command:
    """A step of the workflow to run."""

    step: str
    focus: str = ""
    """For `suggest`, what to annotate."""


RERUN = Command("all")
"""For a message that names a setting, which takes effect in the next run."""


@dataclass(frozen=True)
class Message:
    code: str
    """Names the kind of message. It is stored, so it stays when the text is reworded."""
    text: str
    severity: Literal["info", "warning"] = "info"
    """A warning needs the user's attention before a number is cited."""
    command: Command | None = None

    def __str__(self) -> str:
        return self.text


def dump_messages(messages: Sequence[Message]) -> dict[str, list[Any]]:
    """Return the keys of a JSON object that hold messages: as sentences, and as data."""
    return {"notes": list(map(str, messages)), "messages": list(map(asdict, messages))}


def load_messages(stored: Mapping[str, Any]) -> list[Message]:
    return [
        Message(**row | {"command": row["command"] and Command(**row["command"])})
        for row in stored["messages"]
    ]
