"""Everything that a report can tell, read back from a run's files."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from ..audit.result import Audit
from ..corpus.settings import CorpusFile
from ..evaluation.scoring import Evaluation
from ..files import read_csv, read_json, strict
from ..training.logger import read_log


@dataclass(kw_only=True)
class Facts:
    """What a report tells. Only the audit is always there, as a table has no training or split."""

    title: str
    audit: Audit
    scores: dict[str, Any]
    mistakes: list[dict[str, str]] | None = None
    corpus: CorpusFile | None = None
    conversion: dict[str, Any] | None = None
    split: dict[str, Any] | None = None
    training: dict[str, Any] | None = None
    log: list[dict[str, Any]] = field(default_factory=list)
    comparison: pd.DataFrame | None = None

    @property
    def folds(self) -> list[dict[str, Any]]:
        folds: list[dict[str, Any]] = self.scores.get("folds", [])
        return folds

    @property
    def rounds(self) -> dict[str, Any] | None:
        """The score after each round of annotation, if there were any."""
        return self.scores.get("rounds")

    @classmethod
    def from_disk(
        cls, folder: Path, title: str, corpus: CorpusFile | None = None, data: Path | None = None
    ) -> "Facts":
        """Read the metrics.json in `folder`, and the converted corpus's summaries in `data`."""
        facts = cls(
            title=title,
            audit=Audit.from_disk(folder),
            scores=read_json(folder / "metrics.json"),
            corpus=corpus,
        )
        if (folder / "errors.csv").exists():
            facts.mistakes = read_csv(folder / "errors.csv")
        if data:
            facts.read_origin(folder / "fold-1" if facts.folds else folder, data)
        return facts

    @classmethod
    def from_evaluation(cls, evaluation: Evaluation, title: str, corpus: CorpusFile) -> "Facts":
        """Take scores that are still in memory, in the form that they would have on disk."""
        mistakes = [{name: str(cell) for name, cell in row.items()} for row in evaluation.mistakes]
        scores = strict(evaluation.scores)
        return cls(
            title=title, audit=evaluation.audit, scores=scores, mistakes=mistakes, corpus=corpus
        )

    def read_origin(self, model: Path, data: Path) -> None:
        """Add how the corpus in `data` was converted and split, and how `model` was trained."""
        self.conversion = read_json(data / "conversion.json")
        self.training, self.log = read_json(model / "training.json"), read_log(model)
        self.split = None if self.folds else read_json(data / "split.json")
