"""The step `study`: all that a publication needs, ending in one report and a statement to quote."""

import shutil
from pathlib import Path

from ..audit.result import Audit
from ..console import paragraph
from ..corpus.splitting import make_folds
from ..errors import InputError
from ..experiments import messages as sentences
from ..files import remove, staged, write_text
from ..outputs import EVALUATION_FILES, EXTRA_TABLES, LATER_FILES, STATEMENT, matching
from ..report.facts import Facts
from ..report.methods import methods, references
from ..report.page import write_report
from ..report.statement import statement
from ..workflow.run import Run
from ..workflow.steps import run_script
from .experimenting import Experiment

_TABLES = [
    name for name in (*EVALUATION_FILES, *LATER_FILES, *EXTRA_TABLES) if ".spacy" not in name
]


def study(run: Run) -> Experiment:
    """Run the workflow, cross-validate, and write one report that leads with that result."""
    for step in ("fetch", "convert", "split"):
        run_script(step, run)
    # A pool's training passages were chosen for being hard, so only its test set can be scored.
    has_folds = bool(run.corpus.source)
    if has_folds:
        _check_folds(run)
        print(f"\n{paragraph(sentences.study_plan(run.folds, run.processes))}\n")
    run_script("train", run)
    for step in ("evaluate", "report"):
        run_script(step, run, quiet=True)
    if has_folds:
        run_script("crossval", run)

    results, folder = run.output / "crossval" if has_folds else run.output, run.output / "study"
    facts = Facts.from_disk(results, run.title, run.corpus, run.data)
    facts.command = run.command
    if has_folds:
        facts.test_audit = Audit.from_disk(run.output)
    _copy_tables(results, folder)
    quotable = [statement(facts), methods(facts), "\n".join(references(facts))]
    write_text(folder / STATEMENT, "\n\n".join(quotable) + "\n")
    page = write_report(facts, folder)
    closing = (
        f"With the methods and references, it is in {folder / STATEMENT}\nThe report is {page}"
    )
    return Experiment(facts.audit.rates, ["For your paper:", paragraph(quotable[0]), closing])


def _check_folds(run: Run) -> None:
    """Refuse now, and not after an hour's training, a corpus that cannot be cross-validated."""
    if run.folds < 2:
        raise InputError(f"`folds` must be 2 or more, and is {run.folds}.")
    make_folds(run.docs("all"), run.corpus, run.folds, run.seed)


def _copy_tables(results: Path, folder: Path) -> None:
    """Put the tables beside the report, so that its folder can be handed on alone."""
    with staged(folder) as scratch:
        for path in matching(results, _TABLES):
            shutil.copy(path, scratch)
    for path in matching(folder, _TABLES):
        if not (results / path.name).exists():
            remove(path)
