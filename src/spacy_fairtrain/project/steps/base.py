"""What a project must know of a step: what it needs, what it writes, and what makes it stale."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, wraps
from pathlib import Path
from typing import Any, ParamSpec, Protocol, TypeVar, overload

from ...discovery import declared_in
from ...storage.outputs import PREDICTIONS, STEP_RECORDS, matching
from ..run import Run

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result", covariant=True)

MODEL_FILES = ("model-best", "config.cfg", "log.jsonl", "training.json")
TRIAL_FILES = tuple(
    f"*/{name}"
    for name in (
        *MODEL_FILES,
        *("model-last", "features.csv", "train.spacy", "dev.spacy", "test.spacy"),
        *(PREDICTIONS, "finished"),
    )
)
FINISHED_TRIALS = ("*/finished", "*/.trained-parts.json")


@dataclass(frozen=True, kw_only=True)
class Step:
    """One command of project.yml."""

    name: str
    function: Callable[[Run], object] | None = None
    """What it does in a project. The steps of `all` have a script there in its place."""
    needs: str | None = None
    stands_alone: Callable[[Run], bool] = lambda run: False
    """Whether, in this run, it does without the step that it needs."""
    folder: Callable[[Run], Path] = lambda run: run.data
    inputs: Callable[[Run], object] = lambda run: None
    """All that decides the results, as plain data. When it changes, they are out of date."""
    outputs: Sequence[str] = ()
    """What the step always writes in its folder."""
    extras: Sequence[str] = ()
    """Glob patterns for the results that it writes in some runs only."""
    workfiles: Sequence[str] = ()
    """Glob patterns for what else it leaves behind, which nobody edits by hand."""
    progress: Sequence[str] = ()
    """Glob patterns for the marks from which it resumes. `force` deletes them."""
    outdates: Sequence[str] = ()
    """The later steps whose results it deletes, since they describe what it has replaced."""
    makes_its_inputs: bool = False
    """Whether its inputs are known only once it has run."""
    is_skippable: bool = False
    """Whether it is a step of `all`, which is skipped when nothing has changed."""
    summary: Callable[[Run], str] = lambda run: ""
    """A line to print once it has run."""
    conclusion: Callable[[Run], str] = lambda run: ""
    """What to print in its place, even when the step is skipped."""

    @property
    def has_results(self) -> bool:
        return bool(self.outputs or self.workfiles)

    def needed(self, run: Run) -> str | None:
        return None if self.stands_alone(run) else self.needs

    def record(self, folder: Path) -> Path:
        return folder / STEP_RECORDS / f"{self.name}.json"

    def results(self, folder: Path) -> list[Path]:
        """List the results that are there."""
        return matching(folder, [*self.outputs, *self.extras])

    def files(self, run: Run) -> list[Path]:
        return [*self.results(self.folder(run)), self.record(self.folder(run))]


class StepFunction(Protocol[Arguments, Result]):
    @overload
    def __call__(self, run: Run, /) -> Result: ...
    @overload
    def __call__(self, *args: Arguments.args, **keywords: Arguments.kwargs) -> Result: ...


def or_with_a_run(
    in_project: Callable[[Run], Result],
) -> Callable[[Callable[Arguments, Result]], StepFunction[Arguments, Result]]:
    """Let a step's function also take a project's Run, in place of all its arguments."""

    def decorate(function: Callable[Arguments, Result]) -> StepFunction[Arguments, Result]:
        @wraps(function)
        def either(*args: Any, **keywords: Any) -> Result:
            has_a_run = isinstance(args[0] if args else keywords.get("run"), Run)
            return in_project(*args, **keywords) if has_a_run else function(*args, **keywords)

        return either

    return decorate


def printing(function: Callable[[Run], object]) -> Callable[[Run], None]:
    return lambda run: print(f"\n{function(run)}")


def figure_files(name: str) -> tuple[str, str]:
    return f"{name}.svg", f"{name}.pdf"


@cache
def all_steps() -> dict[str, Step]:
    return {step.name: step for step in declared_in(str(__package__), "STEPS")}


def chain_to(name: str | None) -> list[Step]:
    """List a step and all that it needs, in the order of running."""
    if name is None:
        return []
    return [*chain_to(all_steps()[name].needs), all_steps()[name]]
