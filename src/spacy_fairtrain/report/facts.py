"""Everything that a report can tell, read back from a run's files."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from ..audit.result import Audit
from ..corpus.settings import CorpusFile
from ..files import read_csv, read_json, strict
from ..formatting import counted
from ..outputs import EXTRA_TABLES

if TYPE_CHECKING:
    from ..evaluation.scoring import Evaluation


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
    tables: dict[str, list[dict[str, str]]] = field(default_factory=dict)
    """The rows of predictions.csv, passages.csv and features.csv, where there are such."""
    test_audit: Audit | None = None
    """Beside a cross-validation, the audit of the saved model on its own test set."""
    command: Callable[..., str] | None = None
    """In a project, spells out the command for a step, with further variables as keywords."""

    @property
    def fails_baseline(self) -> bool:
        return fails_baseline(self.scores)

    @property
    def units(self) -> str:
        """How many units were scored, in words."""
        return counted(self.audit.groups["units"].iloc[0], self.audit.unit)

    @property
    def comparisons(self) -> int:
        """How many comparisons share the allowance for chance."""
        tables = (self.audit.ratios, self.audit.adjusted, self.audit.trends)
        return sum(int(table["alpha"].notna().sum()) for table in tables if "alpha" in table)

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
        for name in (name for name in EXTRA_TABLES if (folder / name).exists()):
            facts.tables[name] = read_csv(folder / name)
        if data:
            facts.read_origin(folder / "fold-1" if facts.folds else folder, data)
        return facts

    @classmethod
    def from_evaluation(cls, evaluation: "Evaluation", title: str, corpus: CorpusFile) -> "Facts":
        """Take scores that are still in memory, in the form that they would have on disk."""
        return cls(
            title=title,
            audit=evaluation.audit,
            scores=strict(evaluation.scores),
            mistakes=_as_text(evaluation.mistakes),
            corpus=corpus,
            tables={name: _as_text(rows) for name, rows in evaluation.tables.items()},
        )

    def read_origin(self, model: Path, data: Path) -> None:
        """Add how the corpus in `data` was converted and split, and how `model` was trained."""
        from ..training.logger import read_log  # it imports spaCy, which a table's audit can skip

        self.conversion = read_json(data / "conversion.json")
        self.training, self.log = read_json(model / "training.json"), read_log(model)
        self.split = None if self.folds else read_json(data / "split.json")
        if (model / "features.csv").exists():
            self.tables["features.csv"] = read_csv(model / "features.csv")


def _as_text(rows: list[dict[str, Any]]) -> list[dict[str, str]]:
    return [{name: str(cell) for name, cell in row.items()} for row in rows]


def lead_baseline(scores: Mapping[str, Any]) -> dict[str, Any]:
    """Return the baseline by the score that leads, or nothing if there is no baseline."""
    baseline = scores.get("baseline", {})
    return dict(baseline | baseline.get("lead", {}))


def fails_baseline(scores: Mapping[str, Any]) -> bool:
    return not lead_baseline(scores).get("is_beaten", True)
