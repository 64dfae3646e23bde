"""The one error that users are meant to see."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class InputError(ValueError):
    """Bad input: which file, which line, what is wrong and what to do."""

    def __init__(
        self, problem: str, remedy: str = "", *, file: object = None, line: int | None = None
    ) -> None:
        place = ", ".join(filter(None, [str(file or ""), f"line {line}" if line else ""]))
        super().__init__(f"{place + ': ' if place else ''}{problem} {remedy}".strip())


def listing(names: Iterable[object], most: int = 12, quote: Callable[[str], str] = repr) -> str:
    """Names for a message, cut short when there are many."""
    shown = [quote(str(name)[:60]) for name in names]
    more = f" and {len(shown) - most} more" if len(shown) > most else ""
    return (", ".join(shown[:most]) or "none") + more


def unknown(
    kind: str, name: object, known: Iterable[str], *, file: object = None, line: int | None = None
) -> InputError:
    """The error for a name that does not exist, with the names that do."""
    names = list(known)
    close = get_close_matches(str(name), names, n=1)
    hint = f"Did you mean {close[0]!r}? " if close else ""
    remedy = f"{hint}Choose from: {listing(names, 30)}."
    return InputError(f"There is no {kind} {str(name)!r}.", remedy, file=file, line=line)


@contextmanager
def plain_errors() -> Iterator[None]:
    """End a command with one message, not a traceback, when the user can mend the cause."""
    try:
        yield
    except (InputError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        raise SystemExit(1) from None
    except KeyboardInterrupt:
        print("\nInterrupted. Earlier results are unchanged.", file=sys.stderr)
        raise SystemExit(130) from None
