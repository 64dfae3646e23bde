"""The names of the files that we write, and writing them into a folder that is the user's."""

import os
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from ..errors import InputError, listing
from .files import (
    FORMAT_VERSION,
    digest_path,
    read_json,
    remove,
    scratch_folder,
    staged,
    write_json,
    write_text,
)
from .locking import locked

TABLES = ("groups", "overall", "rates", "ratios", "details", "calibration", "confusion")
LATER_TABLES = ("adjusted", "trends", "trend_points")
"""An audit of the first release lacks these."""
PREDICTIONS = "predictions.spacy"
AUDIT_FILES = ("metrics.json", *(f"{name}.csv" for name in TABLES))
EVALUATION_FILES = (*AUDIT_FILES, "errors.csv", PREDICTIONS)
LATER_FILES = tuple(f"{name}.csv" for name in LATER_TABLES)
EXTRA_TABLES = ("rounds.csv", "predictions.csv", "passages.csv", "correlations.csv", "linking.csv")
"""What an evaluation writes for some corpora only."""
SCORE_FILES = (*EVALUATION_FILES, *LATER_FILES, *EXTRA_TABLES)
REPORT_FILES = ("report.html", "table.tex", "table.md")
STATEMENT = "statement.txt"
_FIGURES = ("groups", "ratios", "losses", "rounds", "predictions")
_FIGURE_PATTERNS = (*_FIGURES, "calibration-[1-9]", "trend-[1-9]")
FIGURE_FILES = tuple(
    f"figures/{name}.{suffix}" for name in _FIGURE_PATTERNS for suffix in ("svg", "pdf")
)
STEP_RECORDS = ".steps"
_OUR_FOLDER = ".fairtrain"


def matching(folder: Path, patterns: Iterable[str]) -> list[Path]:
    """List the files and folders in `folder` that fit any of the glob patterns."""
    return sorted({path for pattern in patterns for path in folder.glob(pattern)})


def files_in(folder: Path) -> list[str]:
    """List every file below `folder`, by its path from there."""
    paths = (path for path in folder.rglob("*") if path.is_file())
    return sorted(path.relative_to(folder).as_posix() for path in paths)


@contextmanager
def shared_folder(folder: Path, *, replace_all: bool = False) -> Iterator[Path]:
    """Yield a scratch folder whose files then move into `folder`, where the user has files too.

    If one would replace a file that we did not write, or that has changed since, none is moved.
    With `replace_all`, our earlier files that have no successor go, since they are out of date.
    """
    own = folder / _OUR_FOLDER
    manifest = own / "written.json"
    with locked(own / "lock", str(folder)), scratch_folder(own / "partial") as scratch:
        yield scratch
        new = {name: digest_path(scratch / name) for name in files_in(scratch)}
        ours = _unchanged_files(folder, manifest)
        _refuse_to_replace(folder, [name for name in new if name not in ours])
        # Both versions count as ours until all have moved, in case the run is killed.
        _write_manifest(manifest, ours, new)
        for name in new:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (scratch / name).replace(folder / name)
        for name in ours.keys() - new.keys() if replace_all else ():
            (folder / name).unlink()
            del ours[name]
        _write_manifest(manifest, ours | new)


def output_folder(folder: Path) -> AbstractContextManager[Path]:
    """Give a scratch folder for results. A step guards its own folder; any other is shared."""
    return staged(folder) if (folder / STEP_RECORDS).is_dir() else shared_folder(folder)


@contextmanager
def own_folder(folder: Path, purpose: str = "") -> Iterator[Path]:
    """Take a folder for files that are replaced whole. It must be new, empty or ours already.

    What is written there is noted, so that `discard_all_written` can tell it from the user's files.
    """
    if (folder / STEP_RECORDS).is_dir():
        yield folder
        return
    mark, manifest = folder / _OUR_FOLDER / "claimed", folder / _OUR_FOLDER / "claimed.json"
    is_ours = mark.exists() and mark.read_text() == purpose
    if not is_ours and (folder.is_file() or any(folder.glob("[!.]*"))):
        raise InputError(
            "There are other files here, and nothing is overwritten.",
            "Choose a new or empty folder.",
            file=folder,
        )
    write_text(mark, purpose)
    before = _modified(folder)
    try:
        yield folder
    finally:
        written = [name for name, time in _modified(folder).items() if before.get(name) != time]
        earlier = _unchanged_files(folder, manifest)
        _write_manifest(manifest, earlier | {name: digest_path(folder / name) for name in written})


def _modified(folder: Path) -> dict[str, int]:
    return {name: (folder / name).stat().st_mtime_ns for name in files_in(folder)}


def discard_all_written(folder: Path) -> tuple[int, int]:
    """Delete the files that are still as we wrote them, and count those deleted and those kept."""
    manifests = sorted(folder.rglob(f"{_OUR_FOLDER}/*.json"))
    if not manifests:
        raise InputError("No results of spacy-fairtrain are noted here.", file=folder)
    ours = {
        each.parents[1] / name
        for each in manifests
        for name in _unchanged_files(each.parents[1], each)
    }
    for path in (*ours, *(each.parent for each in manifests)):
        remove(path)
    parents = {up for path in ours for up in path.parents if up.is_relative_to(folder)}
    for parent in sorted(parents, reverse=True):
        with suppress(OSError):  # it holds a file of the user's
            parent.rmdir()
    return len(ours), len(files_in(folder))


def discard_written(folder: Path, patterns: Iterable[str]) -> None:
    """Delete those files in a shared folder that fit a pattern, and are still as we wrote them."""
    manifest = folder / _OUR_FOLDER / "written.json"
    ours = {folder / name for name in _unchanged_files(folder, manifest)}
    for path in ours.intersection(matching(folder, patterns)):
        path.unlink()


def _write_manifest(path: Path, *versions: dict[str, str]) -> None:
    files: dict[str, list[str]] = {}
    for digests in versions:
        for name, digest in digests.items():
            files.setdefault(name, []).append(digest)
    write_json(path, {"format_version": FORMAT_VERSION, "files": files})


def _unchanged_files(folder: Path, manifest: Path) -> dict[str, str]:
    """Return the digest of each file in `folder` that is still as we wrote it."""
    if not manifest.exists():
        return {}
    unchanged = {}
    for name, digests in read_json(manifest)["files"].items():
        inside = (folder / name).resolve().is_relative_to(folder.resolve())
        if inside and (digest := digest_path(folder / name)) in digests:
            unchanged[name] = digest
    return unchanged


def _refuse_to_replace(folder: Path, names: list[str]) -> None:
    taken = [name for name in names if os.path.lexists(folder / name)]
    parents = sorted({Path(name).parent for name in names})
    taken += [str(parent) for parent in parents if (folder / parent).is_file()]
    if taken:
        raise InputError(
            f"Nothing was written, because it would replace {listing(taken, 5)}, which "
            "spacy-fairtrain did not write or which changed since.",
            "Choose another folder for the output, or move these files.",
            file=folder,
        )
