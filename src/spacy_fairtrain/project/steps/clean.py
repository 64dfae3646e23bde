"""The step `clean`: deleting what was generated, and nothing of the user's."""

from pathlib import Path

from ...annotate.edits import require_unedited
from ...storage.files import remove
from ...storage.outputs import discard_all_written, matching
from ..run import Run
from ..safekeeping import require_only_ours
from .base import Step, or_with_a_run


def _in_project(run: Run) -> None:
    require_only_ours(run)
    for results in matching(run.output.parent, ("*/annotations", "*/network")):
        require_unedited(results)
    for folder in (run.data, run.output.parent, run.recipe.cache):
        if folder.exists():
            remove(folder)
            print(f"Deleted {folder}")


@or_with_a_run(_in_project)
def clean(output: str | Path) -> None:
    """Delete what the other functions wrote into a folder.

    Args:
        output: The folder. Files that you have added or changed there stay.
    """
    deleted, kept = discard_all_written(Path(output))
    print(f"Deleted {deleted:,} file(s) in {output}, and kept {kept:,}.")


STEPS = [Step(name="clean", function=_in_project)]
