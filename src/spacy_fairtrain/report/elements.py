"""A table or figure of the page, with all that saving it needs: a caption, its data, its LaTeX."""

import re
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..display.formatting import number
from ..metrics import ALL
from ..storage.files import csv_text
from ..tasks import Task
from .facts import Facts
from .paper_table import latex_row, latex_text

_LONGEST_NAME = 200
_LONGEST_IN_A_LINE = 40


class Cell(NamedTuple):
    text: str
    interval: str = ""
    note: str = ""
    """Small print, which the LaTeX leaves out."""
    look: str = ""
    """A class of the style sheet."""
    shade: int = 0
    drawn: Any = None
    """A ratio to draw, in place of any text."""
    stressed: Sequence[str] = ()
    """The text in three parts, of which the second is bold."""


class Heading(NamedTuple):
    """A row that spans a table."""

    title: str
    explanation: str = ""


class Data(NamedTuple):
    """The numbers behind a table or figure, unrounded."""

    columns: Sequence[str]
    rows: Sequence[Sequence[object]]

    @classmethod
    def of(cls, rows: Iterable[Any], columns: str) -> "Data":
        """Take those of the columns, named with spaces between, that a frame's rows have."""
        listed = list(rows)
        names = [name for name in columns.split() if listed and hasattr(listed[0], name)]
        return cls(names, [[getattr(row, name) for name in names] for row in listed])

    def csv(self, caption: str) -> str:
        """Write the caption in a last column, where no program takes it for a row."""
        rows = [[*row, "" if n else caption] for n, row in enumerate(self.rows)]
        return csv_text([*self.columns, "caption"], rows)


@dataclass(frozen=True)
class SavedFigure:
    name: str
    caption: str
    svg: str
    data: Data
    title: str


@dataclass(frozen=True)
class Table:
    name: str
    caption: str
    header: Sequence[str]
    """A column with no title holds a drawing."""
    rows: Sequence[Sequence[Cell] | Heading]
    data: Data
    words: Sequence[int] = ()
    """The columns, beside the first, that hold words and not numbers."""
    key: str = ""
    """What the page explains elsewhere, and a saved caption must add."""
    is_minor: bool = False
    """Whether the page folds it away."""

    @classmethod
    def plain(
        cls,
        name: str,
        caption: str,
        header: Sequence[str],
        rows: Sequence[Sequence[object]],
        words: Sequence[int] = (),
        data: Data | None = None,
    ) -> "Table":
        cells = [[Cell(str(cell)) for cell in row] for row in rows]
        return cls(name, caption, header, cells, data or Data(header, rows), words)

    def latex(self, caption: str) -> str:
        """Write a float that needs no package."""
        kept = [column for column, title in enumerate(self.header) if title]
        body = [row for row in self.rows if not isinstance(row, Heading)]
        is_crowded = sum(any(row[column].interval for row in body) for column in kept) > 2

        def alignment(column: int) -> str:
            if column not in (0, *self.words):
                return "r"
            longest = max((len(row[column].text) for row in body), default=0)
            return "l" if longest <= _LONGEST_IN_A_LINE else r"p{0.4\textwidth}"

        def line(row: Sequence[Cell] | Heading) -> str:
            if isinstance(row, Heading):
                title = rf"\emph{{{latex_text(row.title)}}}"
                return rf"\multicolumn{{{len(kept)}}}{{l}}{{{title}}} \\"
            return latex_row(_latex_cell(row[column], is_crowded) for column in kept)

        titles = (textwrap.wrap(self.header[column], 11, break_long_words=False) for column in kept)
        lines = [
            r"\begin{table}",
            rf"\caption{{{latex_text(caption)}}}",
            r"\medskip\footnotesize\setlength{\tabcolsep}{3pt}",
            rf"\makebox[\textwidth]{{\begin{{tabular}}{{{''.join(map(alignment, kept))}}}",
            r"\hline",
            latex_row(map(_stacked, titles)),
            r"\hline",
            *map(line, self.rows),
            r"\hline",
            r"\end{tabular}}",
            r"\end{table}",
        ]
        return "\n".join(lines) + "\n"


def _stacked(lines: Sequence[str], size: str = "") -> str:
    """Set lines one above the other in a cell, those after the first in another `size`."""
    first, *others = [latex_text(line) for line in lines] or [""]
    if not others:
        return first
    below = "".join(rf"\\{{{size}{line}}}" for line in others)
    return rf"\begin{{tabular}}[t]{{@{{}}r@{{}}}}{{{first}}}{below}\end{{tabular}}"


def _latex_cell(cell: Cell, is_crowded: bool) -> str:
    if cell.interval and is_crowded:
        return _stacked([cell.text, cell.interval], r"\tiny ")
    return latex_text(f"{cell.text} {cell.interval}".strip())


def estimate_cell(value: float, low: float, high: float, digits: int = 2, note: str = "") -> Cell:
    interval = f"[{number(low, digits)}, {number(high, digits)}]" if low == low else ""
    return Cell(number(value, digits), interval, note)


def display_name(value: object) -> str:
    """Name a label or group. Only a name that is really a text is cut short."""
    text = str(value)
    return text if len(text) <= _LONGEST_NAME else f"{text[: _LONGEST_NAME - 16]}…{text[-15:]}"


def label_name(label: object, task: Task) -> str:
    return task.all_words if label == ALL else display_name(label)


def file_stem(name: str) -> str:
    return re.sub(r"\W+", "-", name).strip("-").lower()[:80]


def setting(facts: Facts) -> str:
    """Say what a caption must add to stand alone: which model, on which texts, how counted."""
    how = f"scored on {facts.units}"
    if facts.folds:
        how = f"{len(facts.folds)}-fold cross-validation over {facts.units}"
    elif facts.training:
        how = f"held-out test set of {facts.units}"
    return (
        f"{facts.title}; {how}. Any intervals are 95% unless stated, and count each "
        f"{facts.audit.unit} as one observation."
    )
