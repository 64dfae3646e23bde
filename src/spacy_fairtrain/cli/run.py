"""`fairtrain run`: a step or workflow of project.yml, with its variables as options."""

import argparse
import re
import textwrap
from collections.abc import Sequence

from ..errors import InputError, unknown
from ..project.run import Run, option
from ..project.workflow import PROJECT_FILE, Workflow, require_a_project
from ..storage.template import template_root


def run_command(words: Sequence[str]) -> None:
    workflow = Workflow.load()
    parser = _parser(workflow)
    _refuse_unknown_options(words, workflow)
    given = vars(parser.parse_args(words))
    if "step" not in given:
        parser.print_help()
        return
    step = given.pop("step")
    require_a_project()
    if idle := sorted(given.keys() - workflow.variables_of(step)):
        users = [name for name in workflow.commands if idle[0] in workflow.variables_of(name)]
        raise InputError(
            f"{option(idle[0])} has no effect on '{step}'.", f"It is for {', '.join(users)}."
        )
    workflow.run(step, {name: str(value) for name, value in given.items()})


def _refuse_unknown_options(words: Sequence[str], workflow: Workflow) -> None:
    known = [*map(option, workflow.variables), "--help"]
    for word in (word.partition("=")[0] for word in words if word.startswith("--")):
        if word.replace("_", "-") in known:
            continue
        if (meant := option(word.removeprefix("--vars."))) in known:
            raise InputError(f"{word} is weasel's form.", f"Write {meant}, and name no folder.")
        raise unknown("option", word, known)


def _parser(workflow: Workflow) -> argparse.ArgumentParser:
    steps = {name: ", ".join(names) for name, names in workflow.workflows.items()}
    steps |= {name: command.get("help", "") for name, command in workflow.commands.items()}
    listed = (
        textwrap.fill(f"  {name:<10}{text}", 80, subsequent_indent=" " * 12)
        for name, text in steps.items()
    )
    parser = argparse.ArgumentParser(
        prog="fairtrain run",
        usage="fairtrain run STEP [--OPTION VALUE ...]",
        description="\n".join(["steps:", *listed]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        argument_default=argparse.SUPPRESS,
    )
    parser.add_argument("step", nargs="?", help=argparse.SUPPRESS)
    comments = (template_root() / PROJECT_FILE).read_text("utf-8")
    for name, value in workflow.variables.items():
        above = re.search(rf"((?:  # .*\n)+)  {re.escape(name)}:", comments)
        text = above[1].replace("#", "") if above else ""
        spellings, usual = dict.fromkeys([option(name), f"--{name}"]), getattr(Run, name, "")
        if isinstance(usual, bool):
            parser.add_argument(*spellings, action="store_true", help=text)
        else:
            text += f"(now: {value})".replace("%", "%%") if value else ""
            kind = int if isinstance(usual, int) else str
            parser.add_argument(
                *spellings, type=kind, help=text, metavar="N" if kind is int else "X"
            )
    return parser
