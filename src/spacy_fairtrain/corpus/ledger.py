"""The account of everything that conversion changed or left out."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..storage.sources import SourceFile
from .events import Cause, Events
from .records import Annotation, Record

REPAIRED, LEFT_OUT, NOTED = "repaired", "left out", "noted"
OVERLAP = "it overlaps a span at least as long; the task spancat keeps both"


class Entry(NamedTuple):
    file: str
    line: int | None
    document: str
    kind: str
    action: str
    item: str
    reason: str


@dataclass
class Ledger:
    entries: list[Entry] = field(default_factory=list)
    read: int = 0
    kept: int = 0
    """Annotations that reached a Doc unchanged. Counted apart from `read`, so the sum can fail."""
    agreement: dict[str, Any] | None = None
    cautions: set[str] = field(default_factory=set)
    """The reasons that bear on the scores, and so are shown first and beside them."""
    is_reviewed: bool = False
    events: Events = field(default_factory=Events)

    def note(self, record: Record, kind: str, action: str, item: str, reason: str) -> None:
        self.entries.append(Entry(record.file, record.line, record.id, kind, action, item, reason))

    def note_file(
        self, file: str, kind: str, item: str, reason: str, line: int | None = None
    ) -> None:
        self.entries.append(Entry(file, line, "", kind, LEFT_OUT, item, reason))

    def pass_over(self, file: SourceFile, reason: str, kind: str = "file") -> None:
        self.note_file(file.name, kind, file.path.name, reason)

    def caution(self, file: str, kind: str, item: str, reason: str) -> None:
        """Note something about a file or a setting that the user must not overlook."""
        self.cautions.add(reason)
        self.entries.append(Entry(file, None, "", kind, NOTED, item, reason))

    def leave_out(
        self, record: Record, annotation: Annotation, reason: str, cause: Cause = "other"
    ) -> None:
        self.events.annotations[cause] += 1
        self.note(record, "annotation", LEFT_OUT, record.describe(annotation), reason)

    def leave_out_unread(self, record: Record, item: str, reason: str) -> None:
        """Account for an annotation that a reader saw and did not put on its record."""
        self.read += 1
        self.events.annotations["unread"] += 1
        self.note(record, "annotation", LEFT_OUT, item, reason)

    def leave_out_record(self, record: Record, reason: str, cause: Cause = "other") -> None:
        self.events.lose(record, cause)
        self.note(record, "document", LEFT_OUT, record.text[:80], reason)
        for annotation in record.annotations:
            self.leave_out(record, annotation, reason, "with_document")

    def keep(self, record: Record, annotation: Annotation) -> None:
        if annotation.repairs:
            reason = "; ".join(annotation.repairs)
            self.note(record, "annotation", REPAIRED, record.describe(annotation), reason)
        else:
            self.kept += 1

    def documents_with(self, kind: str) -> int:
        """Count the documents from which something of this kind was left out."""
        entries = (each for each in self.entries if (each.kind, each.action) == (kind, LEFT_OUT))
        return len({(each.file, each.line, each.document) for each in entries})

    def totals(self) -> dict[str, int]:
        actions = Counter(entry.action for entry in self.entries if entry.kind == "annotation")
        totals = {"kept": self.kept, "repaired": actions[REPAIRED], "left_out": actions[LEFT_OUT]}
        if self.read != sum(totals.values()):
            raise RuntimeError(f"The ledger does not add up: {self.read} read, but {totals}.")
        return {"read": self.read, **totals}

    def reasons(self) -> list[dict[str, Any]]:
        counts = Counter((entry.kind, entry.action, entry.reason) for entry in self.entries)
        changes: list[dict[str, Any]] = []
        for (kind, action, reason), count in counts.most_common():
            changes.append({"count": count, "kind": kind, "action": action, "reason": reason})
            if reason in self.cautions:
                changes[-1]["caution"] = True
        return sorted(changes, key=lambda change: "caution" not in change)
