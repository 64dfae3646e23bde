"""The step `probe`: altering the test texts, and measuring what the model does."""

from ...experiments import probe as probing
from ...report.terminal import probe_text
from ...storage.files import write_frame
from .. import inputs
from ..run import Run
from .base import Step, or_with_a_run, printing
from .experiment import Experiment, require_gold
from .train import Model


def _in_project(run: Run) -> Experiment:
    probed, path = probe(Model.of(run)), run.output / "probe.csv"
    write_frame(path, probed.table)
    return Experiment(probed.table, [str(probed), f"The table is {path}"])


@or_with_a_run(_in_project)
def probe(model: Model) -> Experiment:
    """Swap names and words, or damage the test texts, and measure what the model does.

    Args:
        model: What `train` returned. The key `probe` of its corpus file names the changes.
    """
    require_gold(model._setup)
    table = probing.probe(model.nlp, model._docs("test"), model.settings, model._setup.recipe.seed)
    scope = "Each row covers the test texts that its change touched."
    return Experiment(table, [probe_text(table), scope])


STEPS = [
    Step(
        name="probe",
        function=printing(_in_project),
        needs="train",
        folder=lambda run: run.output,
        inputs=lambda run: inputs.augmentations(run, "probe"),
        outputs=("probe.csv",),
    )
]
