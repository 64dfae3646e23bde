"""The step `crossval`: every unit is predicted once, by a model that never saw it."""

from pathlib import Path

from ...experiments import crossval
from ...report.page import write_report
from ...report.screen import in_full
from ...storage.files import read_json
from ...storage.outputs import FIGURE_FILES, REPORT_FILES, SCORE_FILES, own_folder
from .. import inputs
from ..run import Run
from ..setup import Setup
from .base import FINISHED_TRIALS, TRIAL_FILES, Step, or_with_a_run, printing
from .convert import Corpus
from .experiment import Experiment


def _in_project(run: Run) -> Experiment:
    return run_folds(Setup.of(run), _folder(run), run.folds, run.processes, run.scheduler)


@or_with_a_run(_in_project)
def cross_validate(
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
    """Predict every unit by a model that never saw it, and audit the pooled predictions.

    Args:
        corpus: What `convert` returned.
        output: The folder for the results: a new or empty one, or that of an earlier call.
        model: The model's name, as for `train`.
        folds: How many models to train, each with another part of the corpus held out.
        seed: Decides the folds and the training.
        gpu_id: The GPU's number, or -1 for the CPU.
        workers: The number of processes.
        scheduler: The address of a Dask scheduler to use in their place.
    """
    setup = Setup.within(Path(output), corpus.settings, model=model, seed=seed, gpu_id=gpu_id)
    with own_folder(Path(output), "crossval") as folder:
        corpus.to_disk(setup.data)
        return run_folds(setup, folder, folds, workers, scheduler)


def run_folds(setup: Setup, folder: Path, folds: int, workers: int, scheduler: str) -> Experiment:
    docs = setup.docs("all")
    held_out_words = sum(map(len, docs)) / max(folds, 1)
    evaluation = crossval.cross_validate(
        docs,
        setup.recipe,
        folder,
        folds=folds,
        workers=workers,
        scheduler=scheduler,
        seconds_each=_seconds_of_a_fold(setup.run.output, held_out_words) if setup.run else 0,
    )
    evaluation.to_disk(folder)
    facts = setup.facts(folder, f"{setup.title}, cross-validated")
    page = write_report(facts, folder)
    return Experiment(evaluation.audit.rates, [in_full(facts), f"The report is {page}"])


def _seconds_of_a_fold(model: Path, held_out_words: float) -> float:
    """Judge by the model in this folder how long training and testing take, or 0 without one.

    For a pretrained reader, the testing is most of it.
    """
    training, scores = model / "training.json", model / "metrics.json"
    if not training.exists():
        return 0
    speed = read_json(scores).get("speed") if scores.exists() else None
    return float(read_json(training)["seconds"] + (held_out_words / speed if speed else 0))


def _folder(run: Run) -> Path:
    return run.output / "crossval"


STEPS = [
    Step(
        name="crossval",
        function=printing(_in_project),
        needs="convert",
        folder=_folder,
        inputs=lambda run: (
            run.origin,
            inputs.split_settings(run),
            inputs.audit_settings(run),
            *inputs.link_settings(run),
        ),
        outputs=("metrics.json",),
        extras=(*SCORE_FILES, *REPORT_FILES, *FIGURE_FILES),
        workfiles=TRIAL_FILES,
        progress=FINISHED_TRIALS,
    )
]
