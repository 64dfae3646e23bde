"""Text and tables for a terminal of 80 columns."""

import io
import re
import textwrap
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

WIDTH = 80
_WIDEST_INTERVAL = len("-0.090 [-0.103, -0.077]")
_NARROWEST_NAMES = 12
# Plain hyphens, since a Windows code page has no line-drawing characters.
_RULE_UNDER_HEADER = box.Box("    \n    \n -- \n    \n    \n    \n    \n    \n", ascii=True)


def printable(text: object) -> str:
    """Blank out control characters, so that a name cannot move the cursor or change colours."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", str(text))


def paragraph(text: object, bullet: str = "") -> str:
    return textwrap.fill(
        printable(text),
        WIDTH,
        initial_indent=bullet,
        subsequent_indent=" " * len(bullet),
        break_on_hyphens=False,
    )


def bullets(lines: Iterable[object]) -> str:
    return "\n".join(paragraph(line, "- ") for line in lines)


def table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    """Lay out a table. Its first column holds names, and wraps if the table is too wide."""
    grid = Table(box=_RULE_UNDER_HEADER, show_edge=False, pad_edge=False, collapse_padding=True)
    for number, title in enumerate(header):
        longest = max((len(str(row[number])) for row in rows), default=0)
        grid.add_column(
            Text(printable(title)),
            justify="right" if number else "left",
            overflow="fold",
            min_width=min(longest, _WIDEST_INTERVAL) if number else None,
            no_wrap=number > 0 and longest <= _WIDEST_INTERVAL,
        )
    for name, *cells in rows:
        unbreakable = (printable(cell).replace(" ", "\u00a0") for cell in cells)
        grid.add_row(Text(printable(name)), *map(Text, unbreakable))
    buffer = io.StringIO()
    # A line that runs over is better than one that loses its name or a digit.
    needed = _NARROWEST_NAMES + sum((column.min_width or 0) + 2 for column in grid.columns[1:])
    width = max(WIDTH, needed)
    Console(file=buffer, width=width, force_jupyter=False, color_system=None).print(grid)
    return "\n".join(
        line.rstrip() for line in buffer.getvalue().replace("\u00a0", " ").splitlines()
    )
