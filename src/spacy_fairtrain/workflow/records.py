"""The record that a step leaves in .steps/, from which a later run tells what has changed.

weasel's own lock cannot do this: it has one entry for each command, so a change of corpus would
retrain, and it sees neither installed code nor which keys of the corpus file matter to a step.
"""

from pathlib import Path
from typing import Any

from pydantic import BaseModel

from ..errors import NewerFormatError
from ..files import digest, digest_path, read_json, restore_interrupted, write_json
from ..outputs import STEP_RECORDS, matching
from ..versions import library_digest
from .catalogue import Step
from .run import Run

RECORD_VERSION = 2


class StepRecord(BaseModel):
    format_version: int = RECORD_VERSION
    inputs: str
    code: str
    outputs: dict[str, str]
    """The digest of each result, by its path in the step's folder."""
    variables: dict[str, Any] = {}
    """The model, seed and GPU that the step ran with."""


def read_record(step: Step, folder: Path) -> StepRecord | None:
    """Read a step's record. A damaged one counts as none, so that the step runs again."""
    try:
        stored = read_json(_path(step, folder), RECORD_VERSION)
        if "format_version" not in stored:
            stored = _from_version_1(step, stored)
        return StepRecord.model_validate(stored)
    except NewerFormatError:
        raise
    except (OSError, ValueError, TypeError, KeyError):
        return None


def _from_version_1(step: Step, stored: dict[str, Any]) -> dict[str, Any]:
    """Name the outputs, which the first release listed by position."""
    names = ("report.html", "figures", "table.tex", "table.md")
    outputs = dict(
        zip(names if step.name == "report" else step.outputs, stored["outputs"], strict=True)
    )
    return stored | {"format_version": 1, "outputs": outputs}


def write_record(step: Step, run: Run, inputs: str) -> None:
    folder = step.folder(run)
    record = StepRecord(
        inputs=inputs,
        code=step_code(step, run),
        outputs=output_digests(step, folder),
        variables={"model": run.model_name, "seed": run.seed, "gpu_id": run.gpu_id},
    )
    write_json(_path(step, folder), record.model_dump())


def _path(step: Step, folder: Path) -> Path:
    return folder / STEP_RECORDS / f"{step.name}.json"


def output_digests(step: Step, folder: Path) -> dict[str, str]:
    paths = matching(folder, [*step.outputs, *step.extras])
    return {path.relative_to(folder).as_posix(): digest_path(path) for path in paths}


def is_current(step: Step, run: Run) -> bool:
    """Tell whether a step's results are there, and fit today's files and settings."""
    folder = step.folder(run)
    restore_interrupted(folder)
    record = read_record(step, folder)
    if record is None or not all((folder / output).exists() for output in step.outputs):
        return False
    return record.inputs == digest(step.inputs(run))


def step_code(step: Step, run: Run) -> str:
    """Digest a step's script and the library."""
    library = run.recipe.code() if step.name == "train" else library_digest()
    return digest(library, digest_path(Path(f"scripts/{step.name}.py")))
