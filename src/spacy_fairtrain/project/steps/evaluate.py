"""The step `evaluate`: from a model to its scores on the test set, overall and by group."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import pandas as pd
from spacy.training import Example

from ...active_learning.progress import progress_by_round
from ...audit.result import Audit
from ...display.notebook import html_block, html_paragraph, html_table
from ...evaluation.scoring import Evaluation, evaluate_model
from ...evaluation.start import against_start
from ...messages import load_messages
from ...predictors.start import starting_model
from ...report.advice import advice
from ...report.facts import Facts
from ...report.screen import in_full, in_full_html
from ...report.terminal import advice_text, rounds_rows, rounds_text
from ...schema import WEIGHT_KEY
from ...storage.files import read_json
from ...storage.outputs import EVALUATION_FILES, EXTRA_TABLES, LATER_FILES, output_folder
from .. import inputs
from ..run import Run
from ..setup import Setup
from .base import TRIAL_FILES, Step
from .train import Model


@dataclass(frozen=True, eq=False)
class Results:
    """How well a model works on held-out texts, overall and by group."""

    _facts: Facts
    _evaluation: Evaluation

    @classmethod
    def of(cls, run: Run) -> Self:
        """Read the results that a project's step `evaluate` wrote."""
        facts = Setup.of(run).facts(run.output)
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
        text = in_full(self._facts)
        return f"{text}\n\n{rounds_text(self._facts.rounds)}" if self._facts.rounds else text

    def _repr_html_(self) -> str:
        parts = in_full_html(self._facts)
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
    keys = {name: value for name, value in locals().items() if name != "model"}
    settings = model.settings.changed(**keys)
    unit = read_json(model._setup.data / "split.json")["unit"]
    train, dev, test = map(model._docs, ("train", "dev", "test"))
    pool = read_json(model._setup.data / "conversion.json").get("pool", {})
    spare = pool.get("spare_test_units")
    evaluation = evaluate_model(model.nlp, test, train, settings, unit, spare, dev)
    examples = [Example(*pair) for pair in zip(evaluation.predictions, test, strict=True)]
    if settings.start:
        labels = sorted({label for doc in test for label in settings.task_kind.labels(doc)})
        start = starting_model(settings, labels, gold=train, cache=model._setup.recipe.cache)
        assert start
        evaluation.scores["start"] = against_start(examples, start, settings)
        verdicts = load_messages(evaluation.scores["start"])
        evaluation.audit.messages.extend(each for each in verdicts if each.severity == "warning")
    if pool:
        evaluation.scores["rounds"] = progress_by_round(
            model.folder,
            model._setup.data,
            {"train": train, "dev": dev},
            examples,
            pool,
            replace(model._setup.recipe, corpus=settings),
        )
        evaluation.tables["rounds.csv"] = evaluation.scores["rounds"]["table"]
    facts = Facts.from_evaluation(evaluation, model._setup.title, settings)
    facts.read_origin(model.folder, model._setup.data)
    return Results(facts, evaluation)


STEPS = [
    Step(
        name="evaluate",
        needs="train",
        folder=lambda run: run.output,
        inputs=lambda run: (
            inputs.audit_settings(run),
            inputs.digests(run.output, "model-best"),
            inputs.digests(run.data, "test.spacy", "split.json"),
            *inputs.start_settings(run),
            *inputs.link_settings(run),
        ),
        outputs=EVALUATION_FILES,
        extras=(*LATER_FILES, *EXTRA_TABLES),
        workfiles=tuple(f"rounds/{pattern}" for pattern in TRIAL_FILES),
        is_skippable=True,
    )
]
