"""Rows from lines of CSV or TSV, in which a quotation mark may be only text.

To the csv module, a mark at a cell's start opens a cell that runs to the next mark. Between two
ditto marks, or the ends of a speech over several rows, it would swallow whole rows.
"""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat
from typing import Any

from ...storage.sources import SourceFile

Row = tuple[int, list[str]]
_DITTO = '"'


class StrayMarks:
    """Tells stray marks from quoting, by the width of a table and the values of its columns."""

    def __init__(self, rows: Iterable[list[str]], delimiter: str, width: int) -> None:
        self.delimiter, self.width = delimiter, width
        mark = re.escape(delimiter)
        inside = r'[^"\t]' if delimiter == "\t" else '[^"]'
        self.cell = re.compile(rf' *(?:"(?!{mark})((?:{inside}|"")*)"(?={mark})|(.*?)){mark}')
        self.values = {pair for cells in rows for pair in enumerate(cells) if pair[1].strip(' "')}

    def cells(self, line: str) -> list[str]:
        """Divide one line on its own. Marks quote a cell only if they enclose it."""
        found = self.cell.findall(line.rstrip("\r\n") + self.delimiter)
        return [quoted.replace('""', '"') or bare for quoted, bare in found]

    def are_in(self, lines: Sequence[str], as_quoted: Sequence[str] | None) -> bool:
        """Tell whether the first of the lines that csv took for one row is a row by itself.

        `as_quoted` is csv's row, or None if it failed.
        """
        first = self.cells(lines[0])
        opening = next((n for n, cell in enumerate(first) if cell.startswith('"')), None)
        if self.width < 2 or len(first) != self.width or opening is None:
            return False
        is_ditto, has_tabs = first[opening].strip() == _DITTO, self.delimiter == "\t"
        is_usual = any(pair in self.values for pair in enumerate(first) if pair[0] > opening)
        if as_quoted is None or len(lines) == 1:
            is_whole = len(lines) == 1 or opening + 1 < self.width or self._fits(lines[1])
            return is_ditto or is_usual or (has_tabs and is_whole)
        if any('"' in cell for cell in as_quoted):  # doubled marks come from a program
            return False
        others = [self.cells(line) for line in lines[1:] if line.strip()]
        last = others[-1]
        if is_ditto and _DITTO in (cell.strip() for cell in last):
            return len(last) > 1
        misfits = sum(len(row) != self.width for row in others)
        if len(last) != self.width or 2 * misfits > len(others):
            return False
        if has_tabs:  # a tab may also indent a paragraph within a cell
            return is_usual or not (is_ditto or all(not row[0] for row in others))
        is_counted = first[0].isdecimal() and others[0][0] == str(int(first[0][:18]) + 1)
        ends_as_usual = not self.values.isdisjoint(enumerate(last[:opening]))
        return is_usual or is_counted or ends_as_usual

    def _fits(self, line: str) -> bool:
        return len(self.cells(line)) == self.width


def delimited_rows(
    file: SourceFile, lines: Iterable[str], dialect: dict[str, Any], strays: StrayMarks
) -> Iterator[Row]:
    """Yield each row with the number of its first line."""
    source, returned, taken = iter(lines), deque[str](), list[str]()

    def take(_: object) -> str:
        """Give csv a line, and remember it in case it has to be taken back."""
        taken.append(returned.popleft() if returned else next(source))
        return taken[-1]

    reader = csv.reader(map(take, repeat(None)), strict=True, **dialect)
    may_quote = "quoting" not in dialect
    number = 1
    while True:
        try:
            cells, problem = next(reader), None
        except StopIteration:
            return
        except csv.Error as error:
            cells, problem = [], error
        is_odd = problem or len(taken) > 1 or len(cells) != strays.width
        if is_odd and may_quote and strays.are_in(taken, None if problem else cells):
            cells = strays.cells(taken[0])
            returned.extendleft(reversed(taken[1:]))
            del taken[1:]
        elif problem:
            remedy = "Look for a quotation mark that is not closed, or not doubled inside a cell."
            raise file.error(f"The row cannot be read: {problem}.", remedy, number)
        yield number, cells
        number += len(taken)
        taken.clear()
