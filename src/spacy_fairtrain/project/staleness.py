"""Marking the results that come from earlier data or settings, so that none passes as current."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from ..display.console import paragraph
from ..errors import InputError
from ..storage.files import remove, write_text
from ..storage.outputs import matching
from .records import is_current, read_record
from .run import Run
from .steps.base import Step, all_steps, chain_to

MARKER = "OUT-OF-DATE.txt"


_being_renewed: set[str] = set()


@contextmanager
def renewing(name: str) -> Iterator[None]:
    """Do not announce that a step's results are out of date while it makes its own inputs."""
    _being_renewed.add(name)
    try:
        yield
    finally:
        _being_renewed.discard(name)


def mark_stale_results(run: Run) -> None:
    """Put a note beside each result of this corpus that is out of date, and remove older notes."""
    verdicts: dict[tuple[str, Path], bool] = {}  # kept, since digesting a model takes time

    def is_stale(step: Step, model_run: Run) -> bool:
        key = step.name, step.folder(model_run)
        if key not in verdicts:
            verdicts[key] = has_changed(step, model_run)
        return verdicts[key]

    stale: dict[Path, dict[str, str]] = {}
    for model_run in _model_runs(run):
        for step in all_steps().values():
            folder = step.folder(model_run)
            commands = stale.setdefault(folder, {})
            has_results = matching(folder, step.outputs or step.workfiles)
            chain = [*chain_to(step.needed(model_run)), step]
            if has_results and any(is_stale(each, model_run) for each in chain):
                commands[step.name] = model_run.command(step.name)
    for folder, commands in stale.items():
        _write_marker(folder, commands)


def has_markers(run: Run) -> bool:
    return any(next(root.rglob(MARKER), None) for root in (run.data, run.output.parent))


def _model_runs(run: Run) -> list[Run]:
    """List the run for each model that has results, and is still named in the corpus file."""
    runs = {run.model_name: run}
    for folder in sorted(run.output.parent.glob("[!.]*")):
        other = replace(run, model=folder.name)
        try:
            runs.setdefault(other.model_name, other)
        except InputError:
            continue
    return list(runs.values())


def has_changed(step: Step, run: Run) -> bool:
    """Tell whether the data or settings have changed since a step ran, with the seed it had."""
    record = read_record(step, step.folder(run))
    try:
        return not is_current(step, replace(run, **record.variables) if record else run)
    except (InputError, OSError):  # a source, or a model's settings, have gone
        return True


def _write_marker(folder: Path, commands: dict[str, str]) -> None:
    marker = folder / MARKER
    if not commands:
        remove(marker)
        return
    earlier = marker.read_text("utf-8") if marker.exists() else ""
    lines = ["The results of these steps come from earlier data or settings. Do not cite them.", ""]
    lines += [f"{name}: {command}" for name, command in commands.items()]
    write_text(marker, "\n".join(lines) + "\n")
    for name in (each for each in commands if each not in _being_renewed):
        # `all` renews the steps that it can skip.
        if not all_steps()[name].is_skippable and f"\n{name}: " not in earlier:
            print(paragraph(f"The results of '{name}' in {folder} are now out of date."))
