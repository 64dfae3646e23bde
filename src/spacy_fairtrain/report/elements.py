"""A table or figure of the page, with all that saving it needs: a caption, its data, its LaTeX."""

import hashlib
import re
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..display.formatting import number
from ..metrics import ALL, Metric
from ..storage.files import csv_text
from ..tasks import Task
from .facts import Facts
from .paper_table import latex_row, latex_text
from .subject import Subject

_LONGEST_NAME = 200
_LONGEST_IN_A_LINE = 40
_LINES_IN_A_FLOAT = 42
_COLUMNS_WITH_ROOM = 6
_BYTES_OF_A_NAME = 70
"""Twice this leaves room for the folder in the 260 characters of a path on Windows."""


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
    size: str = ""
    """What the number rests on, such as "12 authors". It is kept wherever the table goes."""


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
        # A comparison's `conclusion` is what the page calls its verdict.
        titles = ["verdict" if name == "conclusion" else name for name in names]
        return cls(titles, [[getattr(row, name) for name in names] for row in listed])

    def csv(self, caption: str) -> str:
        """Write the caption in a last column, where no program takes it for a row."""
        rows = [[*row, "" if n else caption] for n, row in enumerate(self.rows)]
        return csv_text([*self.columns, "caption"], rows)


@dataclass(frozen=True)
class Exhibit:
    name: str
    caption: str
    is_of_test: bool = field(default=True, kw_only=True)
    """Whether it shows the texts that were scored, which a saved caption then counts."""

    def file_name(self, page_title: str, content: str) -> str:
        """Name its files. The digest tells apart what case, punctuation or length would merge."""
        digest = hashlib.sha256(f"{page_title}\n{self.name}\n{content}".encode()).hexdigest()
        return "_".join(filter(None, [file_stem(page_title), file_stem(self.name), digest[:6]]))


@dataclass(frozen=True)
class SavedFigure(Exhibit):
    svg: str
    data: Data
    title: str
    key: str = ""
    """What the page explains elsewhere, and a saved caption must add."""


@dataclass(frozen=True)
class Table(Exhibit):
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
        """Write a float that needs no package, or several if one would run off the page."""
        kept = [column for column, title in enumerate(self.header) if title]
        body = [row for row in self.rows if not isinstance(row, Heading)]
        is_crowded = sum(any(row[column].interval for row in body) for column in kept) > 2
        small = r"\tiny " if len(kept) > _COLUMNS_WITH_ROOM else r"\scriptsize "

        def alignment(column: int) -> str:
            if column not in (0, *self.words):
                return "r"
            longest = max((len(row[column].text) for row in body), default=0)
            return "l" if longest <= _LONGEST_IN_A_LINE else r"p{0.4\textwidth}"

        def line(row: Sequence[Cell] | Heading) -> str:
            if isinstance(row, Heading):
                title = rf"\emph{{{latex_text(row.title)}}}"
                return rf"\multicolumn{{{len(kept)}}}{{l}}{{{title}}} \\"
            return latex_row(_stacked(_lines(row[at], is_crowded), small) for at in kept)

        def title(column: int) -> str:
            lines = textwrap.wrap(self.header[column], 13, break_long_words=False)
            return _stacked(lines, side="r" if alignment(column) == "r" else "l")

        def height(row: Sequence[Cell] | Heading) -> int:
            if isinstance(row, Heading):
                return 1
            return max(
                len(_lines(row[column], is_crowded)) + len(row[column].text) // _LONGEST_IN_A_LINE
                for column in kept
            )

        parts: list[list[Sequence[Cell] | Heading]] = [[]]
        heading = None
        for row in self.rows:
            is_heading = isinstance(row, Heading)
            if sum(map(height, parts[-1])) + 3 * is_heading >= _LINES_IN_A_FLOAT:
                parts.append([heading] if heading and not is_heading else [])
            heading = row if isinstance(row, Heading) else heading
            parts[-1].append(row)
        lines = []
        for n, part in enumerate(parts):
            lines += [
                r"\begin{table}",
                rf"\caption{{{latex_text(f'{self.name}, continued.' if n else caption)}}}",
                r"\medskip\footnotesize\setlength{\tabcolsep}{3pt}",
                rf"\makebox[\textwidth]{{\begin{{tabular}}{{{''.join(map(alignment, kept))}}}",
                r"\hline",
                latex_row(map(title, kept)),
                r"\hline",
                *map(line, part),
                r"\hline",
                r"\end{tabular}}",
                r"\end{table}",
            ]
        return "\n".join(lines) + "\n"


def _stacked(lines: Sequence[str], size: str = "", side: str = "r") -> str:
    """Set lines one above the other in a cell, those after the first in another `size`."""
    first, *others = [latex_text(line) for line in lines] or [""]
    if not others:
        return first
    below = "".join(rf"\\{{{size}{line}}}" for line in others)
    return rf"\begin{{tabular}}[t]{{@{{}}{side}@{{}}}}{{{first}}}{below}\end{{tabular}}"


def _lines(cell: Cell, is_crowded: bool) -> list[str]:
    lines = [cell.text, cell.interval] if is_crowded else [f"{cell.text} {cell.interval}".strip()]
    return [lines[0], *filter(None, [*lines[1:], cell.size])]


def estimate_cell(
    value: float, low: float, high: float, digits: int = 2, note: str = "", size: str = ""
) -> Cell:
    interval = f"[{number(low, digits)}, {number(high, digits)}]" if low == low else ""
    return Cell(number(value, digits), interval, note, size=size)


def score_name(metric: Metric, subject: Subject) -> str:
    """Name a score, with the outcome's unit if it is measured in that."""
    has_unit = subject.task.numeric and not metric.proportion
    return subject.with_unit(metric.words) if has_unit else metric.words


def display_name(value: object) -> str:
    """Name a label or group. Only a name that is really a text is cut short."""
    text = str(value)
    return text if len(text) <= _LONGEST_NAME else f"{text[: _LONGEST_NAME - 16]}…{text[-15:]}"


def label_name(label: object, task: Task) -> str:
    return task.all_words if label == ALL else display_name(label)


def file_stem(name: str) -> str:
    stem = re.sub(r"\W+", "-", name).lower().encode()[:_BYTES_OF_A_NAME]
    return stem.decode(errors="ignore").strip("-")


def model_setting(facts: Facts) -> str:
    return f"{facts.title}. The model {facts.subject.does}"


def setting(facts: Facts) -> str:
    """Say what a caption must add to stand alone: which model, on which texts, how counted."""
    how = f"scored on {facts.units}"
    if facts.folds:
        how = f"{len(facts.folds)}-fold cross-validation over {facts.units}"
    elif facts.training:
        how = f"held-out test set of {facts.units}"
    return (
        f"{model_setting(facts)}; {how}. Any intervals are 95% unless "
        f"stated, and count each {facts.audit.unit} as one observation."
    )
