"""The step `compare`: several models on one split, beside a trivial baseline."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ...config.corpus_file import SPLITS, CorpusFile
from ...experiments.compare import BASELINE, compare_models, usual_models
from ...experiments.trials import SEEDS, other_seeds, run_trials
from ...report.page import write_report
from ...report.terminal import comparison_text
from ...storage.files import read_csv, write_frame
from ...storage.outputs import FIGURE_FILES, REPORT_FILES, own_folder
from ...training.recipe import model_settings
from .. import inputs
from ..run import Run
from ..runner import run_script
from .base import FINISHED_TRIALS, TRIAL_FILES, Step, or_with_a_run, printing
from .evaluate import evaluate
from .experiment import Experiment
from .split import Sets
from .train import Model, train


def _in_project(run: Run) -> Experiment:
    runs = [replace(run, model=name) for name in _names(run.models, run.corpus)]
    for each in runs:
        run_script("train", each.arguments())
        run_script("evaluate", each.arguments())
    return _compare([Model.of(each) for each in runs], _folder(run), run.seeds, run.processes)


@or_with_a_run(_in_project)
def compare(
    sets: Sets,
    output: str | Path,
    *,
    models: Sequence[str] | str = (),
    seeds: int = SEEDS,
    seed: int = 0,
    gpu_id: int = -1,
    workers: int = 1,
) -> Experiment:
    """Train several models on one split, and set them beside a trivial baseline.

    Args:
        sets: What `split` returned.
        output: The folder for the results: a new or empty one, or that of an earlier call.
        models: The models' names, as for `train`. Without them, the quick ones.
        seeds: How often to train each, to tell a difference from luck.
        seed: The first of those seeds.
        gpu_id: The GPU's number, or -1 for the CPU.
        workers: The number of processes.
    """
    names = _names(models, sets.settings)
    with own_folder(Path(output), "compare") as folder:
        trained = [
            train(sets, folder / name, model=name, seed=seed, gpu_id=gpu_id, verbose=False)
            for name in names
        ]
        for model in trained:
            evaluate(model).to_disk(model.folder)
        return _compare(trained, folder, seeds, workers)


def _names(models: Sequence[str] | str, corpus: CorpusFile) -> list[str]:
    given = models.replace(",", " ").split() if isinstance(models, str) else models
    names = (model_settings(corpus, name)[0] for name in given or usual_models(corpus))
    return list(dict.fromkeys(names))


def _compare(models: Sequence[Model], folder: Path, seeds: int, workers: int) -> Experiment:
    setups = {model._setup.model_name: model._setup for model in models}
    folders = {model._setup.model_name: model.folder for model in models}
    first = models[0]._setup
    parts = {name: first.docs(name) for name in SPLITS}
    reruns = {
        name: other_seeds(setup.recipe, parts, folder / name, seeds)
        for name, setup in setups.items()
    }
    run_trials([trial for trials in reruns.values() for trial in trials], workers=workers)
    table = compare_models(folders, first.data, first.corpus, reruns)
    write_frame(folder / "compare.csv", table)
    best = table["model"][0]
    facts = setups[best].facts(folders[best], f"{first.corpus_title}: models compared")
    facts.comparison = table
    page = write_report(facts, folder)
    return Experiment(table, [comparison_text(table), f"The report is {page}"])


def _folder(run: Run) -> Path:
    return run.output.parent / "compare"


def _compared_models(run: Run) -> object:
    table = _folder(run) / "compare.csv"
    names = [row.get("model", "") for row in read_csv(table)] if table.exists() else []
    runs = [replace(run, model=name) for name in names if name != BASELINE]
    models = [(inputs.trained_on(each), inputs.trained_model(each)) for each in runs]
    return models, inputs.audit_settings(run)


STEPS = [
    Step(
        name="compare",
        function=printing(_in_project),
        needs="split",
        folder=_folder,
        inputs=_compared_models,
        makes_its_inputs=True,
        outputs=("compare.csv",),
        extras=(*REPORT_FILES, *FIGURE_FILES),
        workfiles=TRIAL_FILES,
        progress=FINISHED_TRIALS,
    )
]
