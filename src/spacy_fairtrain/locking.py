"""Letting one run at a time work on a folder."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

# A step can start other steps as processes, which work under the lock that it holds.
_HELD_BY_PARENT = "FAIRTRAIN_PARENT_LOCK"


@contextmanager
def locked(path: Path, what: str) -> Iterator[None]:
    """Hold the lock file `path`, waiting for any other run. A killed run's lock frees itself."""
    if os.environ.get(_HELD_BY_PARENT) == str(path.resolve()):
        yield
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(path.resolve(), is_singleton=True)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        print(f"Another run is working on {what}. Waiting for it…", file=sys.stderr, flush=True)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def environment_under_lock(path: Path) -> dict[str, str]:
    """Return the environment for a child process that shares the lock which we hold."""
    return {**os.environ, _HELD_BY_PARENT: str(path.resolve())}
