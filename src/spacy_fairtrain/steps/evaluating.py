"""The steps `evaluate` and `report`: from a model to its scores, and from those to a page."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import pandas as pd
from spacy.training import Example

from ..audit.result import Audit
from ..doc_data import WEIGHT_KEY
from ..evaluation.scoring import Evaluation, evaluate_model
from ..files import read_json
from ..notebook_html import html_block, html_paragraph, html_table
from ..outputs import EXTRA_TABLES, STEP_RECORDS, output_folder, shared_folder
from ..report.advice import advice
from ..report.facts import Facts
from ..report.page import write_report
from ..report.terminal import advice_text, baseline_text, rounds_rows, rounds_text
from ..rounds.progress import progress_by_round
from ..workflow.run import Run
from .training import Model


@dataclass(frozen=True, eq=False)
class Results:
    """How well a model works on held-out texts, overall and by group."""

    _facts: Facts
    _evaluation: Evaluation

    @classmethod
    def of(cls, run: Run) -> Self:
        """Read the results that a project's step `evaluate` wrote."""
        facts = Facts.from_disk(run.output, run.title, run.corpus, run.data)
        facts.command = run.command
        scores = {key: value for key, value in facts.scores.items() if key != "fairness"}
        tables = {name: rows for name, rows in facts.tables.items() if name in EXTRA_TABLES}
        mistakes = list(facts.mistakes or [])
        return cls(facts, Evaluation(facts.audit, scores, mistakes, [], tables))

    @property
    def audit(self) -> Audit:
        """The tables of scores and ratios, and the findings."""
        return self._facts.audit

    @property
    def advice(self) -> str:
        """What is best done next and, in a project, the command for it."""
        return advice_text(advice(self._facts)[:1])

    @property
    def errors(self) -> pd.DataFrame:
        """A row for each disagreement between the model and the annotations."""
        return pd.DataFrame(self._evaluation.mistakes)

    @property
    def predictions(self) -> pd.DataFrame:
        """For whole texts, a row for each held-out one, with its prediction and probabilities."""
        table = pd.DataFrame(self._evaluation.tables.get("predictions.csv", []))
        numbers = [name for name in table if name.startswith("p(")]
        if self.audit.task_kind.numeric:
            numbers = ["gold", "prediction", "low", "high"]
        numbers += [WEIGHT_KEY] if WEIGHT_KEY in table else []
        table[numbers] = table[numbers].apply(pd.to_numeric)
        return table

    def to_disk(self, folder: str | Path) -> None:
        """Write metrics.json, the tables, errors.csv and the predictions."""
        with output_folder(Path(folder)) as scratch:
            self._evaluation.to_disk(scratch)

    def __repr__(self) -> str:
        text = f"{self._facts.title}\n{baseline_text(self._facts.scores)}\n{self.audit}"
        return f"{text}\n\n{rounds_text(self._facts.rounds)}" if self._facts.rounds else text

    def _repr_html_(self) -> str:
        opening = map(html_paragraph, [self._facts.title, baseline_text(self._facts.scores)])
        parts = [*opening, self.audit._repr_html_()]
        if rounds := self._facts.rounds:
            parts.append(html_table(*rounds_rows(rounds)))
            parts.append(html_paragraph(f"{rounds['verdict']} {rounds['advice']}"))
        return html_block(*parts)


def evaluate(
    model: Model,
    *,
    groups: Sequence[str] | None = None,
    reference: Mapping[str, str] | None = None,
    intersections: Sequence[Sequence[str]] | None = None,
    positive: str | None = None,
    matching: str | None = None,
    epsilon: float | None = None,
) -> Results:
    """Score a model on its test set, overall and by group, beside a trivial baseline.

    Args:
        model: What `train` returned.
        groups: The metadata fields to compare by, in place of those given to `convert`.
        reference: For a field, the group to compare with. Without it, the largest.
        intersections: Combinations of the fields to compare too.
        positive: The one label to audit.
        matching: "overlap" counts a span as found if it overlaps a gold span of its label.
        epsilon: The lower edge of the band that counts as a small difference. Without it, 0.8.
    """
    settings = model.settings.changed(
        groups=groups,
        reference=reference,
        intersections=intersections,
        positive=positive,
        matching=matching,
        epsilon=epsilon,
    )
    unit = read_json(model._data / "split.json")["unit"]
    train, test = model._docs("train"), model._docs("test")
    evaluation = evaluate_model(model.nlp, test, train, settings, unit)
    if pool := read_json(model._data / "conversion.json").get("pool"):
        evaluation.scores["rounds"] = progress_by_round(
            model.folder,
            model._data,
            {"train": train, "dev": model._docs("dev")},
            [Example(*pair) for pair in zip(evaluation.predictions, test, strict=True)],
            pool,
            replace(model._recipe, corpus=settings),
        )
        evaluation.tables["rounds.csv"] = evaluation.scores["rounds"]["table"]
    facts = Facts.from_evaluation(evaluation, model._title, settings)
    facts.read_origin(model.folder, model._data)
    return Results(facts, evaluation)


def report(results: Results, output: str | Path) -> Path:
    """Write report.html with its figures and its main table, and return the page's path.

    Args:
        results: What `evaluate` returned.
        output: The folder. A file there that we did not write is never replaced.
    """
    folder = Path(output)
    if (folder / STEP_RECORDS).is_dir():
        return write_report(results._facts, folder)
    with shared_folder(folder) as scratch:
        write_report(results._facts, scratch)
    return folder / "report.html"
