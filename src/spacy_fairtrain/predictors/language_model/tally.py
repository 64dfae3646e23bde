"""How many requests a run has sent to each model, for the sake of the cap."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class Tally:
    file: Path | None = None
    """Where the processes of one run count together. It has a line for each request."""
    _own: Counter[str] = field(default_factory=Counter)

    def count(self, account: str) -> int:
        if self.file and self.file.exists():
            return self.file.read_text("utf-8").split().count(account)
        return self._own[account]

    def add(self, account: str) -> None:
        self._own[account] += 1
        if self.file:
            with self.file.open("a", encoding="utf-8") as stream:
                stream.write(f"{account}\n")


SENT = Tally()
"""One for the process, since one run's steps each make their own Asker."""
