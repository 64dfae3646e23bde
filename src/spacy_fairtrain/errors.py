"""The one error that users are meant to see."""

import io
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from typing import Self


class InputError(ValueError):
    """Bad input: which file, which line, what is wrong and what to do."""

    unknown_name: str | None = None
    """The name that does not exist, if that is the problem."""

    def __init__(
        self, problem: str, remedy: str = "", *, file: object = None, line: int | None = None
    ) -> None:
        place = ", ".join(filter(None, [str(file or ""), f"line {line}" if line else ""]))
        super().__init__(f"{place + ': ' if place else ''}{problem} {remedy}".strip())
        self.problem, self.file, self.line = problem, file, line


class Faults:
    """Gathers errors while a file is read, and raises them as one when the block ends.

    So the user learns at once whether one line is to be mended, or the whole export.
    """

    MOST_SHOWN = 5

    def __init__(self) -> None:
        self.count = 0
        self.shown: list[InputError] = []

    def __bool__(self) -> bool:
        return self.count > 0

    def add(self, error: InputError) -> None:
        self.count += 1
        if len(self.shown) < self.MOST_SHOWN:
            self.shown.append(error)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, InputError | None):
            self.raise_any()

    def raise_any(self) -> None:
        if not self.count:
            return
        first, *others = self.shown
        if not others:
            raise first from None
        lines = [str(first), f"There are {self.count:,} such faults in all. The next:"]
        for other in others:
            same_file = other.file == first.file and other.line
            place = f"line {other.line}" if same_file else str(other.file)
            lines.append(f"  {place}: {other.problem}")
        raise InputError("\n".join(lines)) from None


class NewerFormatError(InputError):
    """Something was stored by a later release, and might be misread by this one."""

    def __init__(self, version: object, newest: int, file: object = None) -> None:
        super().__init__(
            f"Its format version is {version}, from a newer spacy-fairtrain. This one reads up to "
            f"version {newest}.",
            "Upgrade spacy-fairtrain.",
            file=file,
        )

    def __reduce__(self) -> tuple[type[InputError], tuple[str]]:
        return InputError, (str(self),)  # so that it can leave a worker process


def listing(names: Iterable[object], most: int = 12, quote: Callable[[str], str] = repr) -> str:
    """Join names for a message, cut short when there are many."""
    shown = [quote(str(name)[:60]) for name in names]
    more = f" and {len(shown) - most} more" if len(shown) > most else ""
    return (", ".join(shown[:most]) or "none") + more


def unknown(
    kind: str, name: object, known: Iterable[str], *, file: object = None, line: int | None = None
) -> InputError:
    """Make the error for a name that does not exist, with the names that do."""
    names = list(known)
    close = get_close_matches(str(name), names, n=1)
    hint = f"Did you mean {close[0]!r}? " if close else ""
    remedy = f"{hint}Choose from: {listing(names, 30)}."
    error = InputError(f"There is no {kind} {str(name)!r}.", remedy, file=file, line=line)
    error.unknown_name = str(name)
    return error


@contextmanager
def plain_errors() -> Iterator[None]:
    """End a command with one message, not a traceback, when the user can mend the cause."""
    _print_any_character()
    try:
        yield
    except (InputError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        raise SystemExit(1) from None
    except KeyboardInterrupt:
        print("\nInterrupted. Earlier results are unchanged.", file=sys.stderr)
        raise SystemExit(130) from None


def _print_any_character() -> None:
    """Write UTF-8 to pipes and files too, where Windows would use a code page and fail."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper) and stream.encoding.lower() != "utf-8":
            stream.reconfigure(encoding="utf-8", errors="replace")
