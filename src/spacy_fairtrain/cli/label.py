"""`fairtrain label`."""

import getpass
import platform
import sys
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from pathlib import Path

from ..errors import InputError
from ..fields.values import tidy
from ..project.run import Run
from ..project.workflow import Workflow, require_a_project
from ..storage.files import digest, write_text


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--annotator", metavar="NAME", help="your name, which is remembered")
    add("--corpus", metavar="NAME", help="the corpus, if not that of project.yml")
    add("--model", metavar="NAME", help="the model that learns meanwhile, if not the usual one")
    add("--port", type=int, default=0, metavar="N", help="the port, if not any free one")
    add("--no-browser", action="store_true", help="only print the page's address")


def run(args: Namespace) -> None:
    require_a_project()
    usual = Workflow.load().variables
    settings = Run(
        corpus_name=args.corpus or usual["corpus"],
        model=args.model or usual["model"],
        seed=int(usual["seed"]),
        gpu_id=int(usual["gpu_id"]),
    )
    settings.corpus  # noqa: B018  # an unknown corpus or model stops it before any question
    if args.model:
        settings.model_name  # noqa: B018  # this waits for spaCy, which the page does not need
    person = _annotator(args.annotator)
    from ..labelling_app.serve import serve

    serve(settings, person, port=args.port, opens_browser=not args.no_browser)


def _annotator(given: str | None) -> str:
    """Ask once. Two colleagues' computers may well both call their user "User"."""
    login = getpass.getuser()
    remembered = Path("corpus/.label") / f"name-{digest(platform.node(), login)[:12]}.txt"
    if given is None and remembered.exists():
        return remembered.read_text("utf-8")
    if given is None and sys.stdin.isatty():
        with suppress(EOFError):
            given = input(f"Your name, to tell your answers from a colleague's [{login}]: ") or None
    name = tidy(login if given is None else given)
    if not any(map(str.isalnum, name)):
        raise InputError(f"{name!r} is no name.", "Add: --annotator YOUR-NAME")
    write_text(remembered, name)
    return name
