"""The result of an audit."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from ..messages import Message, dump_messages, load_messages
from ..metrics import FIVE
from ..storage.files import FORMAT_VERSION, write_frame, write_json
from ..storage.outputs import LATER_TABLES, TABLES, shared_folder
from ..storage.upgrade import read_metrics
from ..tasks import Task, get_task
from .conclusions import with_conclusions
from .display import audit_html, audit_text
from .findings.finding import Finding, Without
from .headline import lead_metric

_TEXT = {
    "attribute", "group", "reference", "label", "metric", "criterion", "concept", "level", "note",
    "verdict", "reason", "gold", "predicted", "clear_gap", "adjusted_for", "largest_unit",
    "conclusion",
}  # fmt: skip


@dataclass(frozen=True, kw_only=True, eq=False)
class Audit:
    """The scores of a model, overall and by group. docs/reference/outputs.md has each table."""

    task: str
    unit: str
    epsilon: float
    groups: pd.DataFrame
    overall: pd.DataFrame
    rates: pd.DataFrame
    ratios: pd.DataFrame
    details: pd.DataFrame
    calibration: pd.DataFrame
    confusion: pd.DataFrame
    findings: list[Finding]
    messages: list[Message]
    adjusted: pd.DataFrame
    trends: pd.DataFrame
    trend_points: pd.DataFrame
    entangled: list[tuple[str, str]] = field(default_factory=list)
    """Each attribute that goes with what it is adjusted for, and the name of that."""
    without_one_unit: dict[tuple[str, ...], Without] | None = None
    """By its key, each result that hangs on one unit. Earlier releases stored only sentences."""

    @property
    def notes(self) -> list[str]:
        """The texts of the messages."""
        return list(map(str, self.messages))

    @property
    def task_kind(self) -> Task:
        return get_task(self.task)

    @property
    def band(self) -> str:
        """The ratios that count as a small difference, in words."""
        return f"{self.epsilon:.2g} to {1 / self.epsilon:.3g}"

    @property
    def lead_metric(self) -> str:
        """The score to name first."""
        return lead_metric(self.overall, self.task_kind)

    @property
    def epsilon_star(self) -> pd.DataFrame:
        """For each group and label, the ratio furthest from 1, and the criteria that had none."""
        worst: dict[tuple[str, ...], tuple[float, str, list[str]]] = {}
        for row in self.ratios[self.ratios["criterion"].isin(FIVE)].itertuples():
            key = (row.attribute, row.group, row.label)
            least, criterion, left_out = worst.get(key, (np.nan, "", list(FIVE)))
            if row.verdict != "not_estimable":
                left_out.remove(row.criterion)
                near = row.ratio if row.ratio <= 1 else 1 / row.ratio
                if np.isnan(least) or near < least:
                    least, criterion = near, row.criterion
            worst[key] = least, criterion, left_out
        rows = [
            (*key, least, criterion, ", ".join(left_out))
            for key, (least, criterion, left_out) in worst.items()
        ]
        return pd.DataFrame(
            rows, columns=["attribute", "group", "label", "epsilon_star", "criterion", "left_out"]
        )

    def to_dict(self) -> dict[str, Any]:
        tables = {name: getattr(self, name) for name in (*TABLES, *LATER_TABLES, "epsilon_star")}
        return {
            "task": self.task,
            "unit": self.unit,
            "epsilon": self.epsilon,
            "findings": [vars(finding).copy() for finding in self.findings],
            "entangled": self.entangled,
            "without_one_unit": _dump_repeats(self.without_one_unit),
            **dump_messages(self.messages),
            "columns": {name: list(table.columns) for name, table in tables.items()},
            **{name: table.to_dict("records") for name, table in tables.items()},
        }

    def to_disk(self, folder: str | Path, scores: dict[str, Any] | None = None) -> None:
        """Write metrics.json and a CSV for each table, but never over a file of the user's own.

        `scores` go to the JSON's top level.
        """
        with shared_folder(Path(folder)) as scratch:
            self.write_tables(scratch, scores)

    def write_tables(self, folder: Path, scores: dict[str, Any] | None = None) -> None:
        """Write the same files as `to_disk`, into a folder that holds nothing of the user's."""
        write_json(
            folder / "metrics.json",
            {"format_version": FORMAT_VERSION, **(scores or {}), "fairness": self.to_dict()},
        )
        for name in (*TABLES, *LATER_TABLES):
            write_frame(folder / f"{name}.csv", getattr(self, name))

    @classmethod
    def from_disk(cls, folder: str | Path) -> Self:
        data = read_metrics(Path(folder))["fairness"]
        names = (*TABLES, *LATER_TABLES)
        tables = {name: pd.DataFrame(data[name], columns=data["columns"][name]) for name in names}
        for table in tables.values():
            for column in table:  # JSON spelt NaN as null, and infinity as a word
                if column not in _TEXT and table[column].dtype.kind not in "biuf":
                    table[column] = np.array(table[column].tolist(), dtype=float)
        for name in ("ratios", "adjusted", "trends"):  # earlier releases did not store them
            tables[name] = with_conclusions(tables[name])
        findings = [Finding(**finding) for finding in data["findings"]]
        return cls(
            **{key: data[key] for key in ("task", "unit", "epsilon")},
            messages=load_messages(data),
            findings=findings,
            entangled=[(name, other) for name, other in data.get("entangled", [])],
            without_one_unit=_load_repeats(data.get("without_one_unit")),
            **tables,
        )

    def __repr__(self) -> str:
        return audit_text(self)

    def _repr_html_(self) -> str:
        return audit_html(self)


def _dump_repeats(repeats: dict[tuple[str, ...], Without] | None) -> list[dict[str, Any]] | None:
    if repeats is None:
        return None
    return [{"of": list(key), **each._asdict()} for key, each in repeats.items()]


def _load_repeats(rows: list[dict[str, Any]] | None) -> dict[tuple[str, ...], Without] | None:
    if rows is None:
        return None
    repeats = {}
    for row in rows:
        numbers = np.array([row[name] for name in Without._fields[2:]], dtype=float).tolist()
        repeats[tuple(row["of"])] = Without(row["unit"], row["is_significant"], *numbers)
    return repeats
