"""Reading project.yml, and running its commands in one process."""

import os
import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import yaml

from ..errors import InputError, unknown
from ..storage.template import template_root
from .runner import run_script

PROJECT_FILE = Path("project.yml")
_VARIABLE = re.compile(r"\$\{vars\.(\w+)\}")


@dataclass(frozen=True)
class Workflow:
    """A project's commands, and the package's for the steps that came after it was made."""

    variables: dict[str, Any]
    commands: dict[str, dict[str, Any]]
    workflows: dict[str, list[str]]
    steps: frozenset[str]
    """The names of the package's commands."""

    @classmethod
    def load(cls) -> Self:
        packaged = _read(template_root() / PROJECT_FILE)
        own = _read(PROJECT_FILE) if PROJECT_FILE.exists() else packaged
        merged = {key: packaged[key] | own[key] for key in packaged}
        return cls(**merged, steps=frozenset(packaged["commands"]))

    def commands_of(self, name: str) -> list[str]:
        """List the commands that a command's or a workflow's name stands for."""
        names = self.workflows.get(name, [name])
        for each in names:
            if each not in self.commands:
                raise unknown("step", each, [*self.workflows, *self.commands])
        return names

    def variables_of(self, name: str) -> set[str]:
        """Name the variables that have an effect on a command or a workflow."""
        commands = [self.commands[each] for each in self.commands_of(name)]
        return {"verbose", *_VARIABLE.findall(str(commands))}

    def run(self, name: str, given: Mapping[str, str]) -> None:
        for command in self.commands_of(name):
            arguments = self._arguments(command, self.variables | dict(given))
            if arguments is None:
                from weasel.cli.run import project_run

                overrides = {f"vars.{variable}": value for variable, value in given.items()}
                project_run(Path.cwd(), command, overrides=overrides)
            else:
                run_script(command, arguments)

    def _arguments(self, name: str, values: Mapping[str, Any]) -> list[str] | None:
        """Fill in a step's arguments. None is for a command of the user's, which weasel runs."""
        command = self.commands[name]
        lines = command.get("script", [])
        if name not in self.steps or len(lines) != 1 or command.keys() & {"deps", "outputs"}:
            return None
        call = rf"python (?:scripts/{name}\.py|-m spacy_fairtrain\.step {name}) (.*)"
        if not (match := re.fullmatch(call, lines[0].strip())):
            return None
        if "${" in _VARIABLE.sub(lambda used: str(self.variables.get(used[1], "${")), match[1]):
            return None
        words = shlex.split(match[1], posix=os.name != "nt")
        filled = [_VARIABLE.sub(lambda used: str(values[used[1]]), word) for word in words]
        return [f"--verbose={values['verbose']}", *filled]


def require_a_project() -> None:
    if not PROJECT_FILE.exists():
        remedy = "Change to your project's folder with cd, or make one with `fairtrain init`."
        raise InputError("There is no project.yml in this folder.", remedy)


def _read(path: Path) -> dict[str, Any]:
    try:  # this loader leaves 1850.10 as it is written
        project = yaml.load(path.read_bytes(), yaml.BaseLoader)
        return {
            "variables": dict(project.get("vars", {})),
            "commands": {command["name"]: command for command in project["commands"]},
            "workflows": dict(project.get("workflows", {})),
        }
    except (yaml.YAMLError, AttributeError, KeyError, TypeError, ValueError) as error:
        problem = " ".join(str(error).split())
        raise InputError(f"It is no valid project file: {problem}", file=path) from None
