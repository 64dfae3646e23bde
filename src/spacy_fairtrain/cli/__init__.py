"""The command `fairtrain`. Heavy imports wait until the arguments are known to be right."""

import argparse
import sys
from collections.abc import Sequence

from .. import __version__
from ..errors import plain_errors
from .run import run_command


def main(arguments: Sequence[str] | None = None) -> None:
    words = list(sys.argv[1:] if arguments is None else arguments)
    with plain_errors():
        if words[:1] == ["run"]:  # its options come from project.yml
            run_command(words[1:])
        else:
            args = _parser().parse_args(words)
            args.command(args)


def _parser() -> argparse.ArgumentParser:
    # They list the tasks, which `run` must not wait for.
    from . import audit, count, init, label, link, prompt, read

    parser = argparse.ArgumentParser(
        prog="fairtrain", description="Train spaCy models, and learn for whom they work worse."
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, module, text in (
        ("init", init, "create a project, on the sample or your own corpus"),
        ("label", label, "annotate in the browser"),
        ("read", read, "show texts as they are read, and what is left out"),
        ("prompt", prompt, "have a language model label texts, by a codebook"),
        ("audit", audit, "score any system's output, overall and by group"),
        ("count", count, "count a system's labels, corrected by a sample"),
        ("link", link, "link a system's names to a register"),
    ):
        own = commands.add_parser(name, help=text, description=f"{text.capitalize()}.")
        own.set_defaults(command=module.run)
        module.add_arguments(own)
    commands.add_parser("run", help="run a step of the project, or all")
    return parser
