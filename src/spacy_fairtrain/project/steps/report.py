"""The step `report`: from a model's scores to a page."""

from pathlib import Path

from ...report.page import write_report
from ...report.screen import screen
from ...storage.outputs import FIGURE_FILES, REPORT_FILES, STEP_RECORDS, shared_folder
from .. import inputs
from ..run import Run
from ..setup import Setup
from .base import Step
from .evaluate import Results


def report(results: Results, output: str | Path) -> Path:
    """Write report.html with its figures and its main table, and return the page's path.

    Args:
        results: What `evaluate` returned.
        output: The folder. A file there that we did not write is never replaced.
    """
    folder = Path(output)
    if (folder / STEP_RECORDS).is_dir():
        return write_report(results._facts, folder)
    with shared_folder(folder) as scratch:
        write_report(results._facts, scratch)
    return folder / "report.html"


def _screen(run: Run) -> str:
    page = run.output / "report.html"
    return f"\n{screen(Setup.of(run).facts(run.output))}\n\nThe report is {page}"


STEPS = [
    Step(
        name="report",
        needs="evaluate",
        folder=lambda run: run.output,
        inputs=lambda run: (
            inputs.description(run),
            inputs.digests(run.output, "metrics.json", "errors.csv", "training.json"),
        ),
        outputs=REPORT_FILES,
        extras=FIGURE_FILES,
        is_skippable=True,
        conclusion=_screen,
    )
]
