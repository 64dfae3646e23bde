"""The main table, for pasting into a paper."""

import re
from collections.abc import Iterable, Iterator

from ..audit.display import group_table
from ..audit.result import Audit
from ..display.console import printable
from ..metrics import ALL
from .subject import Subject

_LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "∞": r"$\infty$",
    "×": r"$\times$",
    "−": "$-$",
    "≥": r"$\geq$",
    "≤": r"$\leq$",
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


def _sections(audit: Audit, subject: Subject) -> Iterator[tuple[list[str], list[list[str]]]]:
    for attribute in dict.fromkeys(audit.rates["attribute"]) or [ALL]:
        (_, _, score, *others), rows = group_table(audit, attribute)
        if subject.unit:
            score = f"{subject.with_unit(score.removesuffix(' [95%]'))} [95%]"
        yield [subject.attribute(attribute), f"units ({audit.unit})", score, *others], rows


def latex_table(audit: Audit, subject: Subject) -> str:
    def line(cells: list[str]) -> str:
        return latex_row(map(latex_text, cells))

    body = [
        r"\hline" + "\n" + "\n".join([line(header), r"\hline", *map(line, rows)])
        for header, rows in _sections(audit, subject)
    ]
    return "\n".join([r"\begin{tabular}{lrrrl}", *body, r"\hline", r"\end{tabular}", ""])


def markdown_table(audit: Audit, subject: Subject) -> str:
    def line(cells: list[str], names: int = 1) -> str:
        return "| " + " | ".join([*map(markdown_text, cells[:names]), *cells[names:]]) + " |"

    tables = (
        "\n".join([line(header, names=3), "|---|--:|--:|--:|---|", *map(line, rows)])
        for header, rows in _sections(audit, subject)
    )
    return "\n\n".join(tables) + "\n"
