"""Reading any system's table of names as documents of mentions."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ..corpus.tables.rows import WORKBOOK_SUFFIXES, read_table
from ..fields.scales import is_no_value
from ..fields.values import find_name, tidy
from ..linking.mentions import Document, Mention, mention_at
from ..linking.occasions import FIELDS
from ..storage.sources import single_file

REQUIRED = ("document", "text", "label")
GUESS = "guess"
"""The column of links.csv that repeats the linker's own answers, to tell them from people's."""
_CERTAIN = re.compile(r"(?i)1([.,]0*)?(e[-+]?0+)?|100([.,]0*)? ?%")


@dataclass(frozen=True)
class NameTable:
    path: str
    titles: dict[str, str]
    """The columns, each with its name as the header writes it."""
    columns: dict[str, str]
    """Those that the linker reads, by its own names for them."""
    rows: list[dict[str, str]]
    remarks: list[str]

    def cell(self, row: dict[str, str], name: str) -> str:
        return tidy(row[self.columns[name]]) if name in self.columns else ""

    def is_uncertain(self, row: dict[str, str], column: str) -> bool:
        """Tell whether a row has a score, and one that is not a person's 1."""
        score = self.cell(row, column)
        return not (is_no_value(score) or _CERTAIN.fullmatch(score))

    def documents(self, links: Sequence[str]) -> list[tuple[list[int], Document]]:
        """Group the rows that have a name, and say which each document has."""
        groups: dict[str | int, list[int]] = {}
        for number, row in enumerate(self.rows):
            if self.cell(row, "text"):
                groups.setdefault(self.cell(row, "document") or number, []).append(number)
        documents = []
        for key, numbers in groups.items():
            rows = [self.rows[number] for number in numbers]
            mentions = tuple(self._mention(self.rows[x], links[x]) for x in numbers)
            meta = {
                name: next((x for row in rows if not is_no_value(x := self.cell(row, name))), "")
                for names in FIELDS.values()
                for name in names
                if name in self.columns
            }
            name = key if isinstance(key, str) else ""
            documents.append((numbers, Document(name, mentions, meta)))
        return documents

    def _mention(self, row: dict[str, str], link: str) -> Mention:
        text, label, context = (self.cell(row, name) for name in ("text", "label", "context"))
        middle = (len(context) - len(text)) // 2
        places = (context.find(text, middle), context.rfind(text, 0, middle + len(text)))
        at = min((x for x in places if x >= 0), key=lambda x: abs(x - middle), default=None)
        if at is None:
            return Mention(row[self.columns["text"]].strip(), label, link)
        return mention_at(context, at, at + len(text), label, link)


def read_names(path: str, encoding: str | None = None, sheet: str | None = None) -> NameTable:
    file = single_file(path, encoding)
    if sheet and file.suffix not in WORKBOOK_SUFFIXES:
        raise file.error("The file is no workbook, and has no sheets.", "Leave out --sheet.")
    table = read_table(file, REQUIRED, sheet)
    columns = {name: table.column(name) for name in REQUIRED}
    optional = ["entity", "score", "entity_score", GUESS, "entity_name", "context"]
    for name in (*optional, *(name for names in FIELDS.values() for name in names)):
        if found := find_name(name, table.columns):
            columns[name] = found
    if not (rows := [row for _, row in table.rows]):
        raise file.error("The table has a header, and no rows.")
    titles = {name: table.titles[name] for name in table.columns}
    return NameTable(path, titles, columns, rows, list(file.remarks))
