"""Running a step: skipping it if nothing has changed, and refusing to build on a stale one."""

import subprocess
import sys
from collections.abc import Callable, Sequence

from ..errors import InputError, plain_errors
from ..files import digest, remove, restore_interrupted
from ..locking import environment_under_lock, locked
from ..outputs import STEP_RECORDS, matching
from .catalogue import STEPS, Step, chain_to
from .records import is_current, output_digests, read_record, step_code, write_record
from .run import Run
from .safekeeping import keep_edits, require_only_ours
from .staleness import has_markers, mark_stale_results


def run_step(work: Callable[[Run], None], *, needs: str | None = None) -> None:
    """Run a script's function, which is named after its step, with the script's arguments.

    `needs` names the step that must have run before, for a step of your own.
    """
    with plain_errors():
        run = Run.from_arguments()
        run.model_name  # noqa: B018  # an unknown corpus or model stops the very first step
        step = STEPS.get(work.__name__)
        with locked(run.lock, f"the corpus {run.corpus_name}"):
            require(needs or (step.needs if step else None), run)
            if work.__name__ == "clean":  # a script of the first release does not check
                require_only_ours(run)
            if step:
                _run_unless_done(step, work, run)
            else:
                work(run)


def _run_unless_done(step: Step, work: Callable[[Run], None], run: Run) -> None:
    folder = step.folder(run)
    restore_interrupted(folder)
    record = read_record(step, folder)
    inputs = "" if step.makes_its_inputs else digest(step.inputs(run))
    outputs = output_digests(step, folder)
    today = (inputs, step_code(step, run), outputs)
    unchanged = record is not None and (record.inputs, record.code, record.outputs) == today
    if step.skippable and unchanged and not run.force:
        print(f"Skipping '{step.name}': nothing changed. To run it all the same:")
        print(f"  {run.command(step.name)} --vars.force true")
        if has_markers(run):
            mark_stale_results(run)
        return
    keep_edits(step, folder)
    (folder / STEP_RECORDS).mkdir(parents=True, exist_ok=True)
    for mark in matching(folder, step.progress if run.force else ()):
        remove(mark)
    try:
        work(run)
    except BaseException:
        if output_digests(step, folder) != outputs:  # the changes are ours, and no finished result
            write_record(step, run, inputs="")
        raise
    _discard(step.outdates, run)
    write_record(step, run, digest(step.inputs(run)) if step.makes_its_inputs else inputs)
    mark_stale_results(run)


def require(name: str | None, run: Run) -> None:
    """Make sure that a step and those before it fit today's files and settings.

    The data are prepared again if need be. A model is never replaced unasked, and never scored on
    a split other than its own, whose test set it may have been trained on.
    """
    chain = chain_to(name)
    for step in chain:
        if is_current(step, run):
            continue
        if STEPS["train"] in chain:
            state = "has not run yet, or its record is damaged"
            if read_record(step, step.folder(run)):
                state = "is out of date: the data, the corpus file or the seed changed since"
            raise InputError(f"The step '{step.name}' {state}.", f"Run: {run.command('all')}")
        if step.name == "convert":
            run_script("fetch", run)
        run_script(step.name, run)


def run_script(name: str, run: Run, *, quiet: bool = False) -> None:
    """Run the project's own script for a step, with this run's variables.

    With `quiet`, only its progress and its errors are shown.
    """
    variables = {
        "corpus": run.corpus_name,
        "model": run.model,
        "seed": run.seed,
        "gpu-id": run.gpu_id,
        "folds": run.folds,
        "workers": run.workers,
        "scheduler": run.scheduler,
    }
    if run.force:
        variables["force"] = "true"
    arguments = [f"--{variable}={value}" for variable, value in variables.items()]
    sys.stdout.flush()
    with locked(run.lock, f"the corpus {run.corpus_name}"):
        script = subprocess.run(
            [sys.executable, f"scripts/{name}.py", *arguments],
            env=environment_under_lock(run.lock),
            stdout=subprocess.DEVNULL if quiet else None,
            check=False,
        )
    if script.returncode:
        raise SystemExit(script.returncode)


def discard_results(run: Run) -> None:
    """Delete the scores and the report, which after training describe the model's predecessor."""
    _discard(STEPS["train"].outdates, run)


def _discard(names: Sequence[str], run: Run) -> None:
    for step in (STEPS[name] for name in names):
        keep_edits(step, step.folder(run))
        for path in matching(step.folder(run), [*step.outputs, *step.extras]):
            remove(path)
