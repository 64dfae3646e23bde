"""The step `mitigate`: trying ways to narrow a gap between groups."""

from pathlib import Path

from ...display.console import bullets
from ...experiments import mitigate as mitigation
from ...experiments.trials import SEEDS
from ...report.figure_style import save_figure
from ...report.figures import mitigation_figure
from ...report.terminal import mitigation_text
from ...storage.files import write_frame, write_text
from ...storage.outputs import own_folder
from .. import inputs
from ..run import Run
from .base import FINISHED_TRIALS, TRIAL_FILES, Step, figure_files, or_with_a_run, printing
from .experiment import Experiment, require_gold
from .train import Model


def _in_project(run: Run) -> Experiment:
    return mitigate(Model.of(run), run.output / "mitigate", seeds=run.seeds, workers=run.processes)


@or_with_a_run(_in_project)
def mitigate(
    model: Model, output: str | Path, *, seeds: int = SEEDS, workers: int = 1
) -> Experiment:
    """Try remedies for a gap, and show what each gains and costs.

    Args:
        model: What `train` returned.
        output: The folder for the results: a new or empty one, or that of an earlier call.
        seeds: How often to train the plain model, to tell a remedy's effect from luck.
        workers: The number of processes.
    """
    model._require_unchanged()
    setup = model._setup
    setup.recipe.require_learning("mitigate")
    require_gold(setup)
    with own_folder(Path(output), "mitigate") as folder:
        table, conclusions = mitigation.mitigate(
            model.folder / "model-best",
            setup.data,
            setup.recipe,
            folder,
            workers=workers,
            seeds=seeds,
        )
        write_frame(folder / "remedies.csv", table)
        write_text(folder / "remedies.txt", bullets(conclusions) + "\n")
        save_figure(mitigation_figure(table, model.settings.epsilon), folder / "remedies")
    where = f"The table, figure and models are in {folder}"
    return Experiment(table, [mitigation_text(table), bullets(conclusions), where])


STEPS = [
    Step(
        name="mitigate",
        function=printing(_in_project),
        needs="train",
        folder=lambda run: run.output / "mitigate",
        inputs=lambda run: inputs.augmentations(run, "mitigate"),
        outputs=("remedies.csv", "remedies.txt", *figure_files("remedies")),
        workfiles=TRIAL_FILES,
        progress=FINISHED_TRIALS,
    )
]
