"""The step `study`: all that a publication needs, ending in one report and a statement to quote."""

import io
import math
import shutil
from contextlib import redirect_stdout
from pathlib import Path

from ...audit.result import Audit
from ...display.console import paragraph
from ...report.methods import methods, references
from ...report.page import write_report
from ...report.summary import summarise
from ...splitting.split import make_folds
from ...storage.files import remove, staged, write_text
from ...storage.outputs import (
    FIGURE_FILES,
    REPORT_FILES,
    SCORE_FILES,
    STATEMENT,
    matching,
    own_folder,
)
from .. import inputs
from ..run import Run
from ..runner import run_script
from .base import Step, or_with_a_run, printing
from .convert import Corpus
from .crossval import run_folds
from .evaluate import evaluate
from .experiment import Experiment
from .split import split
from .train import Model, train

_TABLES = [name for name in SCORE_FILES if ".spacy" not in name]


def _in_project(run: Run) -> Experiment:
    for step in ("fetch", "convert", "split"):
        run_script(step, run.arguments())
    has_folds = _plan_folds(Corpus.of(run), run.folds, run.seed, run.processes)
    run_script("train", run.arguments())
    with redirect_stdout(io.StringIO()):  # the test set's scores are not the study's result
        for step in ("evaluate", "report"):
            run_script(step, run.arguments())
    if has_folds:
        run_script("crossval", run.arguments())
    crossval = run.output / "crossval" if has_folds else None
    return _write_up(Model.of(run), crossval, run.output / "study")


@or_with_a_run(_in_project)
def study(
    corpus: Corpus,
    output: str | Path,
    *,
    model: str = "default",
    folds: int = 5,
    seed: int = 0,
    gpu_id: int = -1,
    workers: int = 1,
    scheduler: str = "",
) -> Experiment:
    """Split, train, evaluate and cross-validate, and write one report that leads with the last.

    Args:
        corpus: What `convert` returned.
        output: The folder for the results: a new or empty one, or that of an earlier call.
        model: The model's name, as for `train`.
        folds: The number of folds of the cross-validation.
        seed: Decides the split, the folds and the training.
        gpu_id: The GPU's number, or -1 for the CPU.
        workers: The number of processes.
        scheduler: The address of a Dask scheduler to use in their place.
    """
    with own_folder(Path(output), "study") as folder:
        sets = split(corpus, seed=seed)
        has_folds = _plan_folds(corpus, folds, seed, workers)
        trained = train(
            sets, folder / "model", model=model, seed=seed, gpu_id=gpu_id, verbose=False
        )
        evaluate(trained).to_disk(trained.folder)
        if has_folds:
            run_folds(trained._setup, folder / "crossval", folds, workers, scheduler)
        return _write_up(trained, folder / "crossval" if has_folds else None, folder)


def _plan_folds(corpus: Corpus, folds: int, seed: int, workers: int) -> bool:
    """Tell whether to cross-validate. Folds that cannot be made stop the study before it trains."""
    if not corpus.settings.source:  # a pool's training passages were chosen for being hard
        return False
    make_folds(corpus.docs, corpus.settings, folds, seed)
    plan = (
        f"The study trains one model, and then {folds} more to cross-validate it, {workers} at a "
        f"time. So it takes about {1 + math.ceil(folds / workers)} times as long as the first "
        "model takes to train and test. You can stop with Ctrl+C, and go on later with the same "
        "command."
    )
    print(f"\n{paragraph(plan)}\n")
    return True


def _write_up(model: Model, crossval: Path | None, folder: Path) -> Experiment:
    facts = model._setup.facts(crossval or model.folder)
    if crossval:
        facts.test_audit = Audit.from_disk(model.folder)
    _copy_tables(crossval or model.folder, folder)
    quotable = [summarise(facts).statement, methods(facts), "\n".join(references(facts))]
    write_text(folder / STATEMENT, "\n\n".join(quotable) + "\n")
    page = write_report(facts, folder)
    closing = (
        f"With the methods and references, it is in {folder / STATEMENT}\nThe report is {page}"
    )
    return Experiment(facts.audit.rates, ["For your paper:", paragraph(quotable[0]), closing])


def _copy_tables(results: Path, folder: Path) -> None:
    """Put the tables beside the report, so that its folder can be handed on alone."""
    with staged(folder) as scratch:
        for path in matching(results, _TABLES):
            shutil.copy(path, scratch)
    for path in matching(folder, _TABLES):
        if not (results / path.name).exists():
            remove(path)


def _inputs(run: Run) -> object:
    return (
        (inputs.sources(run), run.origin, inputs.split_settings(run), inputs.audit_settings(run)),
        inputs.description(run),
        inputs.digests(run.output, "metrics.json", "crossval/metrics.json"),
    )


STEPS = [
    Step(
        name="study",
        function=printing(_in_project),
        folder=lambda run: run.output / "study",
        inputs=_inputs,
        makes_its_inputs=True,
        outputs=(*REPORT_FILES, STATEMENT),
        extras=(*SCORE_FILES, *FIGURE_FILES),
    )
]
