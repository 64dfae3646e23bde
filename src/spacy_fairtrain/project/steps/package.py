"""The step `package`: a wheel of the model, with its model card."""

from pathlib import Path

from ...report.facts import Facts
from ...report.page import model_card
from ...storage.outputs import own_folder
from .. import inputs
from ..packaging import build_wheels, package_name
from ..run import Run
from ..setup import Setup
from .base import Step, or_with_a_run
from .evaluate import evaluate
from .train import Model


def _in_project(run: Run) -> list[Path]:
    facts = Setup.of(run).facts(run.output)
    return _package(Model.of(run), facts, run.corpus_name, _folder(run))


@or_with_a_run(_in_project)
def package(model: Model, output: str | Path, *, name: str = "corpus") -> list[Path]:
    """Build a wheel of a model with its model card, and list the wheels to install.

    Args:
        model: What `train` returned.
        output: The folder for the wheels: a new or empty one, or that of an earlier call.
        name: The corpus's part of the package's name.
    """
    with own_folder(Path(output), "package") as folder:
        return _package(model, evaluate(model)._facts, name, folder)


def _package(model: Model, facts: Facts, corpus_name: str, folder: Path) -> list[Path]:
    name = package_name(corpus_name, model._setup.model_name)
    importable = f"{model.settings.lang}_{name}"
    card, licence = model_card(facts, importable), model.settings.licence
    wheels = build_wheels(model.folder / "model-best", name, card, licence, facts.scores, folder)
    print("Install with:\n  pip install", *(f'"{wheel}"' for wheel in wheels))
    print(f'Then load with spacy.load("{importable}").')
    return wheels


def _folder(run: Run) -> Path:
    return Path("packages") / run.corpus_name / run.model_name


STEPS = [
    Step(
        name="package",
        function=_in_project,
        needs="evaluate",
        folder=_folder,
        inputs=lambda run: (inputs.digests(run.output, "metrics.json"), inputs.description(run)),
        workfiles=("*.whl",),
    )
]
