"""Everything that a report can tell, read back from a run's files."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from ..audit.result import Audit
from ..corpus.settings import CorpusFile
from ..files import read_csv, read_json
from ..training.logger import read_log


@dataclass(kw_only=True)
class Facts:
    """Only the audit is always there: a table of predictions has no training or split."""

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

    @classmethod
    def from_disk(
        cls, folder: Path, title: str, corpus: CorpusFile | None = None, data: Path | None = None
    ) -> "Facts":
        """`folder` holds metrics.json, and `data` is the converted corpus's folder."""
        facts = cls(
            title=title,
            audit=Audit.from_disk(folder),
            scores=read_json(folder / "metrics.json"),
            corpus=corpus,
        )
        if (folder / "errors.csv").exists():
            facts.mistakes = read_csv(folder / "errors.csv")
        if data:
            facts.conversion = read_json(data / "conversion.json")
            model = folder / "fold-1" if facts.folds else folder
            facts.training, facts.log = read_json(model / "training.json"), read_log(model)
            facts.split = None if facts.folds else read_json(data / "split.json")
        return facts
