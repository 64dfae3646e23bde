"""The main table, for pasting into a paper."""

import re
from collections.abc import Iterable

from ..audit.display import group_table
from ..audit.result import Audit
from ..display.console import printable
from ..metrics import ALL

_LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "∞": r"$\infty$",
    "×": r"$\times$",
    "–": "--",
}
_LATEX |= {mark: "\\" + mark for mark in "&%$#_{}"}


def latex_text(text: str) -> str:
    return "".join(_LATEX.get(character, character) for character in printable(text))


def latex_row(cells: Iterable[str]) -> str:
    # The braces keep a leading [ or * from being read as an option of the line break before.
    return "{}" + " & ".join(cells) + r" \\"


def markdown_text(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|$#&~!])", r"\\\1", printable(text))


def _sections(audit: Audit) -> list[tuple[list[str], list[list[str]]]]:
    return [
        group_table(audit, attribute) for attribute in dict.fromkeys(audit.rates["attribute"])
    ] or [group_table(audit, ALL)]


def latex_table(audit: Audit) -> str:
    def line(cells: list[str]) -> str:
        return latex_row(map(latex_text, cells))

    body = [
        r"\hline" + "\n" + "\n".join([line(header), r"\hline", *map(line, rows)])
        for header, rows in _sections(audit)
    ]
    return "\n".join([r"\begin{tabular}{lrrrl}", *body, r"\hline", r"\end{tabular}", ""])


def markdown_table(audit: Audit) -> str:
    def line(cells: list[str]) -> str:
        return "| " + " | ".join([markdown_text(cells[0]), *cells[1:]]) + " |"

    tables = (
        "\n".join([line(header), "|---|--:|--:|--:|---|", *map(line, rows)])
        for header, rows in _sections(audit)
    )
    return "\n\n".join(tables) + "\n"
