"""Everything that a report can tell, read back from a run's files."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from ..audit.result import Audit
from ..config.corpus_file import CorpusFile
from ..corpus.codebook import read_codebook
from ..display.formatting import counted, number
from ..messages import RERUN, Message, load_messages
from ..metrics import METRICS
from ..storage.files import read_csv, strict
from ..storage.outputs import EXTRA_TABLES
from ..storage.upgrade import read_conversion, read_metrics, read_split, read_training
from ..training.diagnosis import diagnosis_message
from .subject import Subject

if TYPE_CHECKING:
    from ..evaluation.scoring import Evaluation

_ON_DEFAULT_UNITS = ("documents_as_units", "families_as_units", "contexts_as_units")
_ONE_OF = {"metadata": "piece of metadata", "words": "place", "paratext": "part", "text": "part"}
"""What one entry of the ledger is, for the kinds whose own names cannot be counted."""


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
    system: tuple[str, str] | None = None
    """In an audit of another system, its name and that of the gold."""
    language_model: str = ""
    """For the methods, how a language model was asked."""
    prompt: str = ""
    command: Callable[..., str] | None = None
    """In a project, spells out the command for a step, with further variables as keywords."""

    @cached_property
    def subject(self) -> Subject:
        """What the model does, in words."""
        corpus, conversion = self.corpus, self.conversion or {}
        if corpus is None:
            return Subject.of(self.audit)
        return Subject.of(
            self.audit,
            corpus,
            outcome=corpus.outcome,
            column=conversion.get("label_field") or corpus.label or "",
            labels=list(conversion.get("labels", ())) if self.training else (),
            descriptions={name: entry.description for name, entry in read_codebook(corpus).items()},
        )

    @property
    def fails_baseline(self) -> bool:
        return fails_baseline(self.scores)

    @property
    def warnings(self) -> list[Message]:
        """All that needs attention before a number is cited, from the audit back to the corpus."""
        baseline = [baseline_warning(self.scores)] if self.fails_baseline else []
        training = [self.diagnosis] if self.diagnosis else []
        messages = (*baseline, *self.cautions, *training)
        return [message for message in messages if message.severity == "warning"]

    @property
    def cautions(self) -> list[Message]:
        """What the audit, the split and the conversion say that bears on the scores."""
        of_split = (
            message
            for message in self.split_messages
            if message.severity == "warning" or message.code in _ON_DEFAULT_UNITS
        )
        changes = self.conversion["changes"] if self.conversion else []
        of_conversion = (change_message(change) for change in changes if change.get("caution"))
        return [*self.audit.messages, *of_split, *of_conversion]

    @property
    def split_messages(self) -> list[Message]:
        return load_messages(self.split) if self.split else []

    @property
    def diagnosis(self) -> Message | None:
        return diagnosis_message(self.training["diagnosis"]) if self.training else None

    @property
    def units(self) -> str:
        """How many units were scored, in words."""
        return counted(self.audit.groups["units"].iloc[0], self.audit.unit)

    @property
    def comparisons(self) -> int:
        """How many comparisons the multiple-testing correction covers."""
        tables = (self.audit.ratios, self.audit.adjusted, self.audit.trends)
        return sum(int(table["alpha"].notna().sum()) for table in tables)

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
        audit, scores = Audit.from_disk(folder), read_metrics(folder)
        facts = cls(title=title, audit=audit, scores=scores, corpus=corpus)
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

        self.conversion = read_conversion(data)
        self.training, self.log = read_training(model), read_log(model)
        start = self.training.get("silver") or self.scores.get("start", {})
        self.language_model, self.prompt = start.get("language_model", ""), start.get("prompt", "")
        self.split = None if self.folds else read_split(data)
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


def baseline_warning(scores: Mapping[str, Any]) -> Message:
    baseline = lead_baseline(scores)
    value = baseline["value"] + (baseline["gain"]["value"] or 0)
    return Message(
        "no_better_than_baseline",
        f"WARNING: the model does not beat a trivial baseline ({baseline['description']}): its "
        f"{METRICS[baseline['metric']].words} is {number(value)}, against "
        f"{number(baseline['value'])}. Do not use its output.",
        "warning",
    )


def action_of(change: Mapping[str, Any]) -> str:
    """Name what was done. The ledger counts as a repair what the user's label map asked for."""
    is_mapped = re.fullmatch(r"the label [^;]+ was mapped to [^;]+", change["reason"])
    return "relabelled" if is_mapped else str(change["action"])


def change_message(change: Mapping[str, Any]) -> Message:
    """Say how often the conversion made one kind of change, and why."""
    reason = change["reason"].removesuffix(".")
    what = counted(change["count"], _ONE_OF.get(change["kind"], change["kind"]))
    action = action_of(change)
    return Message(
        "conversion_change",
        f"A note on {what}: {reason}." if action == "noted" else f"{what} {action}: {reason}.",
        "warning" if change.get("caution") else "info",
        RERUN if change["kind"] == "setting" else None,
    )
