"""Telling in a few milliseconds that none of a step's files has been touched since it was checked.

Like git, it looks at each file's size, times and inode. Any difference leads to the full check of
the contents in `cache`, so a stamp may be lost, or the project copied, at no cost but time.
"""

import sys
import sysconfig
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from ..storage.files import digest, files_of, read_json, write_json
from ..storage.template import PACKAGE, template_root
from .run import Run


def stamp(paths: Iterable[str | Path]) -> str:
    """Sum up the state of these files, folders and globs."""
    files = (file for path in paths for file in files_of(Path(path).expanduser())[1])
    return digest(sorted(_state(file) for file in files if file.suffix != ".pyc"))


def save_stamp(step: str, run: Run, paths: Sequence[str], summary: str) -> None:
    """Note that a step is current as long as `paths` stay untouched."""
    stored = {"paths": paths, "stamp": _with_library(paths), "summary": summary}
    write_json(_place(step, run), stored)


def skip_if_untouched(step: str, run: Run) -> bool:
    """Tell whether a step can be skipped, and say so."""
    with suppress(OSError, ValueError, TypeError, KeyError):
        stored = read_json(_place(step, run))
        if not run.force and stored["stamp"] == _with_library(stored["paths"]):
            announce_skip(step, stored["summary"])
            return True
    return False


def announce_skip(step: str, summary: str) -> None:
    print(f"Skipping '{step}': nothing changed, and `force` is not set.")
    if summary:
        print(summary)


def _with_library(paths: Sequence[str]) -> str:
    installed = Path(sysconfig.get_path("purelib"))  # its time changes with any pip install
    return digest(
        stamp([*paths, PACKAGE, template_root() / "configs"]), _state(installed), sys.version
    )


def _state(path: Path) -> tuple[object, ...]:
    try:
        status = path.stat()
    except OSError:
        return (str(path),)
    return str(path), status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino


def _place(step: str, run: Run) -> Path:
    variables = digest(run.corpus_name, run.model, run.seed, run.gpu_id)
    return Path("corpus/.stamps") / f"{step}-{variables[:16]}.json"
