"""Skipping a step whose inputs have the same contents, and refusing to build on a stale one."""

from collections.abc import Callable
from pathlib import Path

from ..errors import InputError
from ..storage.files import digest, remove, restore_interrupted
from ..storage.locking import locked
from ..storage.outputs import STEP_RECORDS, matching
from ..storage.template import provide_assets
from .inputs import files_named
from .records import is_current, is_unchanged, output_digests, read_record, write_record
from .run import Run
from .runner import run_script
from .safekeeping import keep_edits
from .staleness import has_markers, mark_stale_results
from .stamps import announce_skip, save_stamp, stamp
from .steps.base import Step, all_steps, chain_to


def run_unless_current(
    name: str, work: Callable[[Run], object], run: Run, needs: str | None = None
) -> None:
    """Do the work of a step, ours or the user's own, under the corpus's lock."""
    step = all_steps().get(name, Step(name=name))
    run.model_name  # noqa: B018  # an unknown corpus or model stops the very first step
    with locked(Path("corpus/.locks") / run.corpus_name, f"the corpus {run.corpus_name}"):
        provide_assets(files_named(run.corpus))
        inputs = [*files_named(run.corpus), "configs", f"scripts/{name}.py"]
        before = stamp(inputs) if step.is_skippable else ""
        require(needs or step.needed(run), run)
        if step.is_skippable and not run.force and is_unchanged(step, run):
            announce_skip(name, step.conclusion(run))
            if has_markers(run):
                mark_stale_results(run)
        else:
            _run_and_record(step, work, run) if step.has_results else work(run)
            if summary := step.summary(run) or step.conclusion(run):
                print(summary)
        # A file that was saved while the step ran has not been read.
        if step.is_skippable and (step.makes_its_inputs or stamp(inputs) == before):
            results = [path for each in chain_to(name) for path in each.files(run)]
            save_stamp(name, run, [*inputs, *map(str, results)], step.conclusion(run))


def _run_and_record(step: Step, work: Callable[[Run], object], run: Run) -> None:
    folder = step.folder(run)
    restore_interrupted(folder)
    inputs = "" if step.makes_its_inputs else digest(step.inputs(run))
    outputs = output_digests(step, folder)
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
    for later in (all_steps()[name] for name in step.outdates):
        keep_edits(later, later.folder(run))
        for path in later.results(later.folder(run)):
            remove(path)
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
        if all_steps()["train"] in chain:
            state = "has not run yet, or its record is damaged"
            if read_record(step, step.folder(run)):
                state = "is out of date: the data, the corpus file or the seed changed since"
            raise InputError(f"The step '{step.name}' {state}.", f"Run: {run.command('all')}")
        if step.name == "convert":
            run_script("fetch", run.arguments())
        run_script(step.name, run.arguments())
