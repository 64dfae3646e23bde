"""The program that the page starts for one job in the background."""

import os
import sys
import threading
import time

from filelock import FileLock, Timeout

from ..errors import plain_errors
from ..predictors.language_model.tally import SENT
from ..project.run import Run
from .workspace import Workspace


def main() -> None:
    cut = sys.argv.index("--", 3)
    job, person, *numbers = sys.argv[1:cut]
    del sys.argv[1 : cut + 1]
    if hasattr(os, "nice"):
        os.nice(10 if job == "learn" else 3)
    print(f"The job {job}:", flush=True)
    with plain_errors():
        workspace = Workspace(Run.from_arguments(), person)
        SENT.file = workspace.tally
        if _page_is_open(workspace):
            threading.Thread(target=_end_with_the_page, args=[workspace], daemon=True).start()
        with FileLock(workspace.folder / f"{job}.lock"):  # a killed page's job may still be at it
            if job == "draw":
                from .drawing import draw

                draw(workspace, *map(int, numbers))
            elif job == "names":
                from .name_search import find_names

                find_names(workspace)
            else:
                from .learning import learn

                learn(workspace)


def _page_is_open(workspace: Workspace) -> bool:
    try:
        with FileLock(workspace.folder / "page.lock", timeout=0):
            return False
    except Timeout:
        return True


def _end_with_the_page(workspace: Workspace) -> None:
    while _page_is_open(workspace):
        time.sleep(1)
    os._exit(1)


if __name__ == "__main__":
    main()
