"""The step `curve`: a learning curve, which shows whether more annotation would help."""

from pathlib import Path

from ...display.console import bullets
from ...experiments import curve
from ...experiments.trials import SEEDS
from ...report.figure_style import save_figure
from ...report.figures import curve_figure
from ...report.terminal import curve_text
from ...storage.files import write_frame
from ...storage.outputs import own_folder
from .. import inputs
from ..run import Run
from ..setup import Setup
from .base import FINISHED_TRIALS, TRIAL_FILES, Step, figure_files, or_with_a_run, printing
from .experiment import Experiment, require_gold
from .split import Sets


def _in_project(run: Run) -> Experiment:
    return _curve(Setup.of(run), run.output / "curve", run.seeds, run.processes)


@or_with_a_run(_in_project)
def learning_curve(
    sets: Sets,
    output: str | Path,
    *,
    model: str = "default",
    seeds: int = SEEDS,
    seed: int = 0,
    gpu_id: int = -1,
    workers: int = 1,
) -> Experiment:
    """Train on growing shares of the training set, to see whether more annotation would help.

    Args:
        sets: What `split` returned.
        output: The folder for the results: a new or empty one, or that of an earlier call.
        model: The model's name, as for `train`.
        seeds: How often to train on half of the set, to tell a gain from luck.
        seed: The first of those seeds.
        gpu_id: The GPU's number, or -1 for the CPU.
        workers: The number of processes.
    """
    setup = Setup.within(Path(output), sets.settings, model=model, seed=seed, gpu_id=gpu_id)
    with own_folder(Path(output), "curve") as folder:
        sets.to_disk(setup.data)
        return _curve(setup, folder, seeds, workers)


def _curve(setup: Setup, folder: Path, seeds: int, workers: int) -> Experiment:
    setup.recipe.require_learning("curve")
    require_gold(setup)
    table, advice = curve.learning_curve(
        setup.docs("train"), setup.docs("dev"), setup.recipe, folder, workers=workers, seeds=seeds
    )
    write_frame(folder / "curve.csv", table)
    save_figure(curve_figure(table), folder / "curve")
    where = f"The table and figure are in {folder}"
    return Experiment(table, [curve_text(table), bullets(advice), where])


STEPS = [
    Step(
        name="curve",
        function=printing(_in_project),
        needs="split",
        folder=lambda run: run.output / "curve",
        inputs=lambda run: (inputs.trained_on(run), inputs.scoring_settings(run)),
        outputs=("curve.csv", *figure_files("curve")),
        workfiles=TRIAL_FILES,
        progress=FINISHED_TRIALS,
    )
]
