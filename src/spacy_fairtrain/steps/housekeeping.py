"""The steps of a project that download, package and delete."""

from pathlib import Path

from ..annotate.edits import require_unedited
from ..console import paragraph
from ..corpus import fetch as downloads
from ..files import remove
from ..workflow.packaging import build_wheels, package_name
from ..workflow.run import Run
from ..workflow.safekeeping import require_only_ours


def fetch(run: Run) -> None:
    """Download a public corpus, check its files, and say whom to credit."""
    corpus = run.corpus
    if corpus.download:
        count = downloads.fetch(corpus.download, Path("assets"))
        print(f"Fetched {count:,} file(s). All files match their checksums.")
    else:
        print("Nothing to download.")
    lines = {"": corpus.title, "Credit: ": corpus.credit, "Licence: ": corpus.licence}
    for opening, text in [*lines.items(), ("", corpus.note)]:
        if text:
            print(paragraph(opening + text))


def package(run: Run) -> list[Path]:
    """Build a wheel of the model with its model card, and list the wheels to install."""
    from ..report.facts import Facts  # the other two steps need not wait for matplotlib
    from ..report.page import model_card

    name = package_name(run.corpus_name, run.model_name)
    importable = f"{run.corpus.lang}_{name}"
    facts = Facts.from_disk(run.output, run.title, run.corpus, run.data)
    card = model_card(facts, importable)
    folder = Path("packages") / run.corpus_name / run.model_name
    model = run.output / "model-best"
    wheels = build_wheels(model, name, card, run.corpus.licence, facts.scores, folder)
    print("Install with:\n  pip install", *(f'"{wheel}"' for wheel in wheels))
    print(f'Then load with spacy.load("{importable}").')
    return wheels


def clean(run: Run) -> None:
    """Delete what was generated for one corpus, unless the user's own work lies among it."""
    require_only_ours(run)
    for annotations in run.output.parent.glob("*/annotations"):
        require_unedited(annotations)
    for folder in (run.data, run.output.parent, run.recipe.cache):
        if folder.exists():
            remove(folder)
            print(f"Deleted {folder}")
