"""The steps of a project that answer one question each, and write the answer beside the model."""

from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd
from spacy.training import Example

from ..components.loading import load_model
from ..console import bullets
from ..corpus.settings import SPLITS
from ..evaluation.baseline import refuse_machine_labels
from ..evaluation.held_out import HeldOut
from ..experiments import compare as comparing
from ..experiments import crossval, curve
from ..experiments import mitigate as remedies
from ..experiments import probe as probing
from ..experiments.trials import other_seeds, run_trials
from ..files import read_json, write_frame, write_text
from ..report import terminal
from ..report.drawing import save_figure
from ..report.facts import Facts
from ..report.figures import curve_figure, remedies_figure
from ..report.page import write_report
from ..workflow.run import Run
from ..workflow.steps import run_script


@dataclass(frozen=True, eq=False)
class Experiment:
    """An experiment's table. Printed, it says what the table shows and where the files are."""

    table: pd.DataFrame
    _paragraphs: list[str]

    def __repr__(self) -> str:
        return "\n\n".join(self._paragraphs)


def cross_validate(run: Run) -> Experiment:
    """Predict every unit by a model that never saw it, and audit the pooled predictions."""
    folder, title = run.output / "crossval", f"{run.title}, cross-validated"
    docs = run.docs("all")
    evaluation = crossval.cross_validate(
        docs,
        run.recipe,
        folder,
        folds=run.folds,
        workers=run.processes,
        scheduler=run.scheduler,
        seconds_each=_seconds_of_a_fold(run.output, sum(map(len, docs)) / max(run.folds, 1)),
    )
    evaluation.scores["origin"] = run.origin
    evaluation.to_disk(folder)
    facts = Facts.from_disk(folder, title, run.corpus, run.data)
    facts.command = run.command
    page = write_report(facts, folder)
    scores = f"{title}\n{terminal.baseline_text(evaluation.scores)}\n{evaluation.audit}"
    return Experiment(evaluation.audit.rates, [scores, f"The report is {page}"])


def _seconds_of_a_fold(model: Path, held_out_words: float) -> float:
    """Judge by the model in this folder how long training and testing take, or 0 without one.

    For a pretrained reader, the testing is most of it.
    """
    training, scores = model / "training.json", model / "metrics.json"
    if not training.exists():
        return 0
    speed = read_json(scores).get("speed") if scores.exists() else None
    return float(read_json(training)["seconds"] + (held_out_words / speed if speed else 0))


def compare(run: Run) -> Experiment:
    """Train several models on one split, and set them beside a trivial baseline."""
    names = run.models.replace(",", " ").split() or comparing.usual_models(run.corpus)
    runs = {each.model_name: each for each in (replace(run, model=name) for name in names)}
    for each in runs.values():
        run_script("train", each)
        run_script("evaluate", each)
    outputs = {name: each.output for name, each in runs.items()}
    folder = run.output.parent / "compare"
    parts = {name: run.docs(name) for name in SPLITS}
    reruns = {
        name: other_seeds(each.recipe, parts, folder / name, run.seeds)
        for name, each in runs.items()
    }
    run_trials([trial for trials in reruns.values() for trial in trials], workers=run.processes)
    table = comparing.compare_models(outputs, run.data, run.corpus, reruns)
    write_frame(folder / "compare.csv", table)
    title = f"{run.corpus.title or run.corpus_name}: models compared"
    facts = Facts.from_disk(outputs[table["model"][0]], title, run.corpus, run.data)
    facts.comparison, facts.command = table, runs[table["model"][0]].command
    page = write_report(facts, folder)
    return Experiment(table, [terminal.comparison_text(table), f"The report is {page}"])


def _require_gold(run: Run) -> None:
    """Stop where `evaluate` would, in the steps that give scores without it."""
    if (task := run.corpus.task_kind).level == "span":
        held_out = HeldOut([Example(doc, doc) for doc in run.docs("test")], run.docs("train"))
        refuse_machine_labels(held_out.baseline(task), run.corpus)


def learning_curve(run: Run) -> Experiment:
    """Train on growing shares of the training set, to see whether more annotation would help."""
    run.recipe.require_learning("curve")
    _require_gold(run)
    folder = run.output / "curve"
    table, advice = curve.learning_curve(
        run.docs("train"),
        run.docs("dev"),
        run.recipe,
        folder,
        workers=run.processes,
        seeds=run.seeds,
    )
    write_frame(folder / "curve.csv", table)
    save_figure(curve_figure(table), folder / "curve")
    where = f"The table and figure are in {folder}"
    return Experiment(table, [terminal.curve_text(table), bullets(advice), where])


def probe(run: Run) -> Experiment:
    """Swap names and words, or damage the test texts, and measure what the model does."""
    _require_gold(run)
    nlp = load_model(run.output / "model-best", gpu_id=run.gpu_id)
    table = probing.probe(nlp, run.docs("test", nlp.vocab), run.corpus, run.seed)
    path = run.output / "probe.csv"
    write_frame(path, table)
    closing = f"Each row covers the test texts that its change touched.\nThe table is {path}"
    return Experiment(table, [terminal.probe_text(table), closing])


def mitigate(run: Run) -> Experiment:
    """Try remedies for a gap, and show what each gains and costs."""
    run.recipe.require_learning("mitigate")
    _require_gold(run)
    folder = run.output / "mitigate"
    table, conclusions = remedies.mitigate(
        run.output / "model-best",
        run.data,
        run.recipe,
        folder,
        workers=run.processes,
        seeds=run.seeds,
    )
    write_frame(folder / "remedies.csv", table)
    write_text(folder / "remedies.txt", bullets(conclusions) + "\n")
    save_figure(remedies_figure(table, run.corpus.epsilon), folder / "remedies")
    where = f"The table, figure and models are in {folder}"
    return Experiment(table, [terminal.remedies_text(table), bullets(conclusions), where])
