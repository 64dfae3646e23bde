"""Build a wheel of the model, with its model card."""

from pathlib import Path

from spacy_fairtrain.report.facts import Facts
from spacy_fairtrain.report.page import model_card
from spacy_fairtrain.workflow.packaging import build_wheels, package_name
from spacy_fairtrain.workflow.run import Run
from spacy_fairtrain.workflow.steps import run_step


def package(run: Run) -> None:
    name = package_name(run.corpus_name, run.model_name)
    importable = f"{run.corpus.lang}_{name}"
    card = model_card(Facts.from_disk(run.output, run.title, run.corpus, run.data), importable)
    folder = Path("packages") / run.corpus_name / run.model_name
    wheels = build_wheels(run.output / "model-best", name, card, run.corpus.licence, folder)
    print("Install with:\n  pip install", *(f'"{wheel}"' for wheel in wheels))
    print(f'Then load with spacy.load("{importable}").')


if __name__ == "__main__":
    run_step(package, needs="evaluate")
