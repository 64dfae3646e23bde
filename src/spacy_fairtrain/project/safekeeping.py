"""Keeping what the user has put among a project's results, or has changed in them."""

import shutil
from pathlib import Path

from ..display.console import paragraph
from ..errors import InputError
from ..storage.files import digest_path, free_name, is_hidden
from ..storage.outputs import files_in, matching
from .records import output_digests, read_record
from .run import Run
from .staleness import MARKER
from .steps.base import Step, all_steps

EDITED = "edited"


def keep_edits(step: Step, folder: Path) -> None:
    """Copy into edited/ each result that has changed since the step wrote it, or may have."""
    is_unknown = step.record(folder).exists() and not read_record(step, folder)
    results = step.results(folder)
    for path in results if is_unknown else _edited_results(step, folder):
        copy = free_name(folder / EDITED / path.name, digest_path(path))
        if not copy.exists():
            copy.parent.mkdir(exist_ok=True)
            (shutil.copytree if path.is_dir() else shutil.copy2)(path, copy)
        if not is_unknown:
            print(paragraph(f"{path.name} has changed since it was written. It is kept as {copy}"))
    if is_unknown and results:
        unread = f"The record of '{step.name}' cannot be read"
        print(paragraph(f"{unread}, so its earlier results are kept in {folder / EDITED}"))


def _edited_results(step: Step, folder: Path) -> list[Path]:
    record = read_record(step, folder)
    if record is None:
        return []
    digests = output_digests(step, folder).items()
    return [folder / name for name, now in digests if record.outputs.get(name, now) != now]


def require_only_ours(run: Run) -> None:
    """Refuse to go on if the corpus's folders, which `clean` deletes, hold the user's own work."""
    models = [folder for folder in run.output.parent.glob("[!.]*") if folder.is_dir()]
    ours: set[Path] = set()
    edited: list[Path] = []
    for step in all_steps().values():
        for folder in _folders_of(step, run, models):
            ours.update(matching(folder, [*step.outputs, *step.extras, *step.workfiles, MARKER]))
            edited += _edited_results(step, folder)
    paths = [
        root / name
        for root in (run.data, run.output.parent)
        for name in files_in(root)
        if not is_hidden(Path(name))
    ]
    foreign = [path for path in paths if ours.isdisjoint([path, *path.parents])]
    if at_risk := [path.as_posix() for path in (*foreign, *edited)]:
        raise InputError(
            f"Nothing was deleted, because {len(at_risk)} file(s) among the results are yours, or "
            f"changed after they were written: {', '.join(at_risk[:5])}.",
            "Move them elsewhere or delete them, and run the step again.",
        )


def _folders_of(step: Step, run: Run, models: list[Path]) -> list[Path]:
    """List a step's folder for each model, even one that the corpus file no longer names."""
    folder = step.folder(run)
    if folder.is_relative_to(run.output):
        return [model / folder.relative_to(run.output) for model in models]
    return [folder]
