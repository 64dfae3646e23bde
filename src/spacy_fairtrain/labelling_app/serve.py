"""Starting and ending the page."""

import gc
import logging
import signal
import sys
import threading
import time
import webbrowser
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import cast
from urllib.parse import urlsplit

from filelock import FileLock, Timeout
from waitress.server import BaseWSGIServer, create_server

from ..config.corpus_file import LANGUAGE_MODEL, CorpusFile
from ..display.console import paragraph
from ..errors import InputError
from ..labelling.labels import require_enough_labels
from ..project.run import Run
from ..storage.files import atomic, remove
from .background import Background
from .desk import Desk
from .server import HOST, Page, make_app
from .workspace import Workspace

_TICK = 0.5


def serve(run: Run, person: str, *, port: int = 0, opens_browser: bool = True) -> None:
    """Serve the page until the user interrupts. With port 0, any free one is taken."""
    corpus, task = run.corpus, run.corpus.task_kind
    if not task.has_rounds or task.pairs:
        what = f"{task.name} on pairs" if task.pairs else task.name
        raise InputError(f"The page is for spans and classes of single texts, and not for {what}.")
    workspace = Workspace(run, person)
    workspace.folder.mkdir(parents=True, exist_ok=True)
    lock, address = FileLock(workspace.folder / "page.lock"), workspace.folder / "address.txt"
    try:
        lock.acquire(timeout=0.3)  # a job may be looking whether we are there
    except Timeout:
        _open("The page is running already", address.read_text(), opens_browser)
        return
    gc.disable()  # collections would walk through all answers, now and in the middle of requests
    desk = Desk(workspace)
    gc.freeze()
    gc.enable()
    if not corpus.pool and not desk.store.rounds:
        raise InputError(
            "There is nothing to annotate.",
            "Name your unannotated texts as `pool` in the corpus file, or find the suspects among "
            "your annotations: fairtrain run review",
        )
    if not (corpus.source or corpus.rounds.names or corpus.start):
        require_enough_labels(desk.labels, task)
    page = Page(desk, Background(desk))
    logging.getLogger("waitress").setLevel(logging.ERROR)
    server = _listening(page, port, address)
    url = f"http://{HOST}:{server.getsockname()[1]}/{page.token}/"
    with atomic(address) as scratch:
        scratch.touch(0o600)
        scratch.write_text(url)
    threading.Thread(target=server.run, daemon=True).start()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    remove(workspace.tally)
    try:
        told = _tell_what_is_sent(corpus)
        page.attend()
        _open(f"{person} is annotating {run.corpus_name}", url, opens_browser)
        print("Leave this window open. Ctrl+C ends the page.", flush=True)
        while True:
            time.sleep(_TICK)
            page.attend()
            told = _tell_what_is_sent(desk.corpus, told)  # the corpus file may have been edited
    except KeyboardInterrupt:
        print(f"\nEvery answer is in {desk.store.folder.as_posix()}. For the report, run:")
        print(f"  {run.command('all')}")
    finally:
        page.lock.acquire()  # lets an answer that is being written get there
        page.background.stop()
        lock.release()


def _tell_what_is_sent(corpus: CorpusFile, told: str = "") -> str:
    """Speak for the jobs, which print only to a log, unless the user has been `told` the same."""
    model = corpus.language_model
    if not (model and corpus.pool and LANGUAGE_MODEL in corpus.start):
        return ""
    notice = (
        f"While the page runs, up to {model.max_requests:,} text(s) or passage(s) go to "
        f"{model.model} at {model.address}, and no test passage is among them. The cap is "
        f"`max_requests` in the corpus file. Replies are kept in {model.replies}."
    )
    if notice != told:
        print(paragraph(notice), flush=True)
    return notice


def _listening(page: Page, port: int, address: Path) -> BaseWSGIServer:
    """Prefer the last start's port, under which the browser keeps what never reached us."""
    listen = partial(create_server, make_app(page), host=HOST)
    with suppress(OSError, ValueError):
        return cast(BaseWSGIServer, listen(port=port or urlsplit(address.read_text()).port))
    try:
        return cast(BaseWSGIServer, listen(port=port))
    except (OSError, ValueError, OverflowError) as error:
        raise InputError(f"The port {port} cannot be used: {error}.", "Leave --port out.") from None


def _open(opening: str, url: str, opens_browser: bool) -> None:
    print(f"{opening}, at {url}", flush=True)
    if opens_browser:  # a browser without windows would hold the program up
        threading.Thread(target=webbrowser.open, args=[url], daemon=False).start()
