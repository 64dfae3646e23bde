"""A component that applies a decision threshold for each group."""

from collections.abc import Iterable
from pathlib import Path
from typing import Self

from spacy.language import Language
from spacy.tokens import Doc

from ..fields.bins import MISSING
from ..fields.values import find_name
from ..schema import SPANS_KEY, meta_of, span_scores
from ..storage.files import read_json, write_json
from ..tasks import Task, get_task
from .serialization import BytesThroughDisk
from .spans import set_scored_spans


class GroupThresholds(BytesThroughDisk):
    """Decides by the threshold of the group in a Doc's metadata, or else by `default`."""

    def __init__(
        self, nlp: Language, name: str, task: str, attribute: str, label: str | None, default: float
    ) -> None:
        self.task, self.attribute = get_task(task), attribute
        self.label, self.default = label, default
        self.thresholds: dict[str, float] = {}

    def __call__(self, doc: Doc) -> Doc:
        group = find_name(meta_of(doc).get(self.attribute) or MISSING, self.thresholds)
        threshold = self.thresholds.get(group or "", self.default)
        if self.task.level == "span":
            scored = zip(doc.spans[SPANS_KEY], span_scores(doc).values(), strict=True)
            kept = [(span, score) for span, score in scored if score >= threshold]
            set_scored_spans(doc, kept, as_entities=self.task.exclusive)
        elif self.label is not None:
            self._shift_odds(doc, self.label, threshold)
        elif threshold != 0.5:
            raise ValueError("A threshold for classes needs the `label` that it is for.")
        return doc

    def _shift_odds(self, doc: Doc, label: str, threshold: float) -> None:
        """Move the threshold to 0.5, so that whatever reads `doc.cats` makes the same decision."""
        raised = doc.cats[label] * (1 - threshold) / threshold
        total = raised + 1 - doc.cats[label]
        if self.task.exclusive:
            doc.cats = {name: score / total for name, score in doc.cats.items()}
        doc.cats[label] = raised / total

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        write_json(Path(path) / "cfg", {"format_version": 1, "thresholds": self.thresholds})

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        self.thresholds = read_json(Path(path) / "cfg")["thresholds"]
        return self


def contest(cats: dict[str, float], label: str, task: Task) -> float:
    """Return what a threshold is compared with: a label's probability against its best rival's."""
    if not task.exclusive:
        return cats[label]
    rival = max(score for name, score in cats.items() if name != label)
    return cats[label] / (cats[label] + rival)


make_thresholds = Language.factory(
    "fairtrain_thresholds",
    default_config={"task": "textcat", "attribute": "group", "label": None, "default": 0.5},
    func=GroupThresholds,
)
