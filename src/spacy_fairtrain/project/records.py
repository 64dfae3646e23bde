"""The record that a step leaves in .steps/, from which a later run tells what has changed.

weasel's own lock cannot do this: it has one entry for each command, so a change of corpus would
retrain, and it sees neither installed code nor which keys of the corpus file matter to a step.
"""

from pathlib import Path
from typing import Any

from pydantic import BaseModel

from ..errors import NewerFormatError
from ..storage.files import digest, digest_path, read_json, restore_interrupted, write_json
from ..storage.versions import library_digest
from .run import Run
from .steps.base import Step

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
        return StepRecord.model_validate(read_json(step.record(folder), RECORD_VERSION))
    except NewerFormatError:
        raise
    except (OSError, ValueError):
        return None


def write_record(step: Step, run: Run, inputs: str) -> None:
    folder = step.folder(run)
    record = StepRecord(
        inputs=inputs,
        code=step_code(step, run),
        outputs=output_digests(step, folder),
        variables={"model": run.model_name, "seed": run.seed, "gpu_id": run.gpu_id},
    )
    write_json(step.record(folder), record.model_dump())


def output_digests(step: Step, folder: Path) -> dict[str, str]:
    paths = step.results(folder)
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


def is_unchanged(step: Step, run: Run) -> bool:
    """Tell whether a step's inputs, code and results are all as its record has them."""
    folder = step.folder(run)
    restore_interrupted(folder)
    if (record := read_record(step, folder)) is None:
        return False
    today = (digest(step.inputs(run)), step_code(step, run), output_digests(step, folder))
    return (record.inputs, record.code, record.outputs) == today
