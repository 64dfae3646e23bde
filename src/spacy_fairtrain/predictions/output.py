"""One system's predictions, with the account of what did not fit the gold."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..corpus.ledger import OVERLAP, Entry, Ledger
from ..corpus.records import Annotation, Record
from ..errors import listing
from ..messages import Message
from ..storage.files import write_csv, write_text
from ..tasks import Task

Predictions = list[list[Annotation] | None]
"""For each gold record, in its own offsets. None where the system gave nothing for it."""


@dataclass
class Output:
    """A record's id or text is empty where the system did not give it.

    A span without offsets has only its `quote`. A class may have a probability as its `score`.
    """

    name: str
    records: list[Record]
    ledger: Ledger = field(default_factory=Ledger)
    notes: list[Message] = field(default_factory=list)
    is_lines: bool = False
    has_row_for_each_span: bool = False
    guessed_field: str = ""
    """The column that was read for having a name that the gold's might have too."""
    kept: list[dict[str, Any]] = field(default_factory=list)
    """The rows of predictions.jsonl, for a model that was run here."""
    methods: str = ""
    """How a language model was asked."""
    prompt: str = ""
    docs: dict[str, Any] = field(default_factory=dict)
    """By id, a pipeline's Docs of whole texts, with a book's passages or a number's range."""

    def keep(
        self, gold: Sequence[Record], found: Sequence[Sequence[Annotation] | None], task: Task
    ) -> None:
        """Remember what a model predicted, in a form that can be audited again without it."""
        for record, annotations in zip(gold, found, strict=True):
            row = {"id": record.id, "question": record.question, "text": record.text}
            row = {key: value for key, value in row.items() if value}
            cells = task.as_json(annotations or [], record.text)
            self.kept.append(row | (dict.fromkeys(cells) if annotations is None else cells))

    def write_tables(self, folder: Path) -> None:
        write_csv(folder / "alignment.csv", Entry._fields, self.ledger.entries)
        if self.kept:
            lines = (json.dumps(row, ensure_ascii=False) + "\n" for row in self.kept)
            write_text(folder / "predictions.jsonl", "".join(lines))

    def all_notes(self) -> list[Message]:
        """Return the notes, and one more for each kind of entry in the ledger."""
        places: dict[tuple[str, str], list[str]] = {}
        for entry in self.ledger.entries:
            place = entry.item if entry.kind == "annotation" else entry.document or entry.item
            places.setdefault((entry.kind, entry.reason), []).append(place)
        notes = list(self.notes)
        for (kind, reason), examples in places.items():
            shown = listing(dict.fromkeys(examples), 3)
            what = "predicted annotation" if kind == "annotation" else kind
            code = "predictions_overlap" if reason == OVERLAP else "entries"
            notes.append(Message(code, f"{len(examples):,} {what}(s) ({shown}): {reason}."))
        return notes


def with_all_classes(
    annotations: list[Annotation], cats: Mapping[str, float], task: Task
) -> list[Annotation]:
    """Give every class with its probability, since renaming them may change which one wins."""
    if not task.has_classes or not cats:
        return annotations
    return [Annotation(label, score=float(score)) for label, score in cats.items()]
