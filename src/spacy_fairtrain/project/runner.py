"""Running a step's script in this process. Where nothing has changed, it imports almost nothing."""

import runpy
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ..errors import InputError, plain_errors
from .run import Run
from .stamps import skip_if_untouched


def run_step(work: Callable[[Run], None], *, needs: str | None = None) -> None:
    """Run a script's function, which is named after its step, with the script's arguments.

    `needs` names the step that must have run before, for a step of your own.
    """
    with plain_errors():
        run = Run.from_arguments()
        if not skip_if_untouched(work.__name__, run):
            from .cache import run_unless_current

            run_unless_current(work.__name__, work, run, needs)


def run_script(name: str, arguments: Sequence[str]) -> None:
    """Run the project's script for a step as Python would or, if it has none, the step itself."""
    script = Path("scripts") / f"{name}.py"
    with _as_main_program(script, arguments):
        if script.exists():
            runpy.run_path(str(script), run_name="__main__")
            return
        from .cache import run_unless_current
        from .steps.base import all_steps

        if not (function := all_steps()[name].function):
            remedy = "Copy it from a new project, which `fairtrain init` makes."
            raise InputError("The step's script is missing.", remedy, file=script)
        run_unless_current(name, function, Run.from_arguments())


@contextmanager
def _as_main_program(script: Path, arguments: Sequence[str]) -> Iterator[None]:
    argv, path = sys.argv, sys.path[:]
    sys.argv = [str(script), *arguments]
    sys.path.insert(0, str(script.parent.resolve()))
    try:
        yield
    except SystemExit as stop:
        if stop.code:  # a script may end in sys.exit(0), and the next step must still run
            raise
    finally:
        sys.argv, sys.path[:] = argv, path
