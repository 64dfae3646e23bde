"""The page's web server, which answers only the page that this very start has opened."""

import secrets
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from flask import Flask, Response, abort, request
from pydantic import BaseModel, ValidationError
from werkzeug.exceptions import HTTPException

from ..errors import InputError
from ..labelling.entries import Mark
from . import deciding
from .background import Background
from .desk import AnsweredMeanwhileError, Desk, Edit, Submission, View
from .overview import history, state

HOST = "127.0.0.1"
_STATIC = Path(__file__).with_name("static")
# Windows takes these from its registry, where other programs often spoil them.
_TYPES = {
    ".html": "text/html",
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'; "
    "base-uri 'none'; form-action 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Search(BaseModel):
    """Asks for the entries that fit a passage's mark, or else a name."""

    query: str = ""
    passage: str = ""
    queue: str = "new"
    annotations: list[Mark] = []
    place: int = -1
    """That of the mark among the annotations, or of the name in the list of names."""
    name: str = ""
    label: str = ""


class Page:
    """The answers to the page's requests. One is given at a time."""

    def __init__(self, desk: Desk, background: Background) -> None:
        self.desk, self.background = desk, background
        self.token = secrets.token_urlsafe(24)
        self.lock = threading.Lock()
        self._problem = ""

    def attend(self) -> None:
        """Look for changes on the disk, and start what is due in the background."""
        with self.lock:
            try:
                self.desk.refresh()
                self.background.attend()
                self._problem = ""
            except (InputError, OSError) as error:  # answers can still be stored
                self._problem = str(error)

    def state(self) -> View:
        problem = self._problem or self.background.problem or self.desk.linking.problem
        if any(each.misleads for each in self.desk.linking.changes):
            problem = (
                "The register has changed, so some links now show the wrong entry or none. "
                "Press Shift+P, and say where they go."
            )
        return state(self.desk) | {"activity": self.background.activity, "problem": problem}

    def next(self, queue: str = "") -> View:
        queue = queue or request.args.get("queue", "new")
        is_coming = queue == "new" and self.background.expects_passages
        passage = self.desk.next_in(queue)
        return {"passage": passage, "waiting": is_coming and not passage}

    def passage(self, name: str) -> View:
        if name not in self.desk.store.offers:
            abort(404)
        return {"passage": self.desk.view(name, request.args.get("queue", "new"))}

    def history(self) -> View:
        search, offset = request.args.get("search", ""), request.args.get("offset", 0, int)
        return history(self.desk, search, max(0, offset), own="own" in request.args)

    def answers(self) -> View | tuple[View, int]:
        submission = Submission.model_validate_json(request.get_data())
        try:
            self.desk.answer(submission)
        except AnsweredMeanwhileError:
            error = "You have answered this passage in another tab, and differently."
            passage = self.desk.view(submission.passage, submission.queue)
            return {"error": error, "passage": passage}, 409
        return self.next(submission.queue)

    def drafts(self) -> View:
        self.desk.keep_draft(Edit.model_validate_json(request.get_data()))
        return {}

    def candidates(self) -> View:
        desk, asked = self.desk, Search.model_validate_json(request.get_data())
        desk.linking.wait()
        if not asked.passage:
            ranked = deciding.ranked_for(desk.linking, asked.place)
            return desk.linking.found(asked.name, asked.label, asked.query, ranked)
        passage, marks = desk.passage(asked.passage), asked.annotations
        desk.check(marks, passage)
        if asked.place not in range(len(marks)):
            abort(400)
        may_rank = desk.may_rank(asked.passage, asked.queue)
        return desk.linking.candidates(passage, marks, asked.place, asked.query, may_rank=may_rank)

    def names(self) -> View:
        naming = self.background.naming
        if "anew" in request.args:
            self.background.find_names()
        self.desk.linking.wait()
        # The search for names must not keep anybody from mending the links that it learns from.
        is_busy = naming.is_busy() and not self.desk.linking.changes
        return deciding.overview(self.desk.linking) | {
            "waiting": is_busy,
            "problem": naming.problem,
        }

    def decisions(self) -> View:
        choice, linking = deciding.Choice.model_validate_json(request.get_data()), self.desk.linking
        is_tested = bool(choice.passage) and not self.desk.may_rank(choice.passage)
        link = deciding.decide(linking, choice, is_tested=is_tested)
        return {"link": link, "entries": linking.described([link])}

    def undo(self, name: str) -> View:
        deciding.undo(self.desk.linking, name)
        return {}


def make_app(page: Page) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = 2**22
    app.json.sort_keys = False  # type: ignore[attr-defined]
    files = {path.name: path for path in _STATIC.iterdir() if path.suffix in _TYPES}

    def file(name: str = "index.html") -> Response:
        path = files.get(name) or abort(404)
        return Response(path.read_bytes(), mimetype=_TYPES[path.suffix])

    root = f"/{page.token}"
    app.get(f"{root}/")(file)
    app.get(f"{root}/static/<name>")(file)
    for rule, method, function in (
        ("state", "GET", page.state),
        ("next", "GET", page.next),
        ("passages/<name>", "GET", page.passage),
        ("history", "GET", page.history),
        ("answers", "POST", page.answers),
        ("drafts", "POST", page.drafts),
        ("candidates", "POST", page.candidates),
        ("names", "GET", page.names),
        ("decisions", "POST", page.decisions),
        ("undo/<name>", "POST", page.undo),
    ):
        app.add_url_rule(f"{root}/api/{rule}", rule, _in_turn(function, page), methods=[method])
    app.before_request(lambda: _require_our_page(page.token))
    app.after_request(_with_headers)
    for kind in (HTTPException, InputError, ValidationError, OSError):
        app.register_error_handler(kind, _as_json)
    return app


def _in_turn(function: Callable[..., Any], page: Page) -> Callable[..., Any]:
    def locked(**parts: str) -> Any:
        with page.lock:
            return function(**parts)

    return locked


def _require_our_page(token: str) -> None:
    port = request.environ["SERVER_PORT"]
    is_ours = (
        request.headers.get("Host") in (f"{HOST}:{port}", f"localhost:{port}")
        and request.headers.get("Origin") in (None, f"http://{request.headers['Host']}")
        and secrets.compare_digest(request.path[1:].partition("/")[0].encode(), token.encode())
    )
    if not is_ours:
        abort(403, "Open the address that `fairtrain label` has printed. Each start has a new one.")
    if request.method == "POST" and not request.is_json:
        abort(415)


def _with_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    return response


def _as_json(error: Exception) -> tuple[View, int]:
    if isinstance(error, HTTPException):
        return {"error": error.description}, error.code or 500
    if isinstance(error, OSError):
        return {"error": f"The disk has refused: {error}"}, 500
    return {"error": str(error)}, 400
