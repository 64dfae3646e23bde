"""The report's section on what a model of whole texts has learnt."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from .elements import Cell, Data, Table
from .facts import Facts

_MOST_LABELS = 12
_MOST_BOOKS = 20
_MOST_WORDS = 12
_OPENING = 400

Row = dict[str, str]


def learnt(facts: Facts) -> dict[str, Any] | None:
    """Gather the words and passages of the commonest labels, and those of misjudged books."""
    passages = facts.tables.get("passages.csv")
    if not passages:
        return None
    words = _by(
        ("label",), [row for row in facts.tables.get("features.csv", []) if "context" in row]
    )
    of_labels = _by(("label",), [row for row in passages if row["kind"] == "label"])
    of_books = _by(("id", "label", "gold"), [row for row in passages if row["kind"] == "misjudged"])
    golds = (row["gold"].split("; ") for row in facts.tables["predictions.csv"])
    frequency = Counter(label for labels in golds for label in labels)
    labels = sorted(of_labels, key=lambda key: -frequency[key[0]])[:_MOST_LABELS]
    shown = words if facts.audit.task_kind.numeric else [key for key in labels if key in words]
    return {
        "words": {key[0]: _word_table(key[0], words[key][:_MOST_WORDS]) for key in shown},
        "labels": {key[0]: list(map(_passage, of_labels[key])) for key in labels},
        "books": {key: list(map(_passage, of_books[key])) for key in list(of_books)[:_MOST_BOOKS]},
        "is_cut": len(of_labels) > _MOST_LABELS or len(of_books) > _MOST_BOOKS,
    }


def _by(columns: Sequence[str], rows: Sequence[Row]) -> dict[tuple[str, ...], list[Row]]:
    groups: dict[tuple[str, ...], list[Row]] = {}
    for row in rows:
        groups.setdefault(tuple(row[name] for name in columns), []).append(row)
    return groups


def _word_table(label: str, words: Sequence[Row]) -> Table:
    rows = list(map(_word_cells, words))
    name = f"The strongest words for {label}"
    caption = (
        f"{name}. Stable is the share of refits, with other units left out, that kept the word."
    )
    data = Data(list(words[0]), [list(row.values()) for row in words])
    return Table(name, caption, ["word", "stable", "units", "in context"], rows, data, (3,))


def _word_cells(row: Row) -> list[Cell]:
    parts = re.split(rf"(?i)\b({re.escape(row['feature'])})\b", row["context"], maxsplit=1)
    stability = f"{float(row['stability']):.0%}" if row["stability"] else "–"
    context = Cell(row["context"], stressed=[*parts, "", ""][:3])
    return [Cell(row["feature"]), Cell(stability), Cell(row["units"]), context]


def _passage(row: Row) -> dict[str, Any]:
    text = " ".join(row["text"].split())
    cut = text.find(" ", _OPENING)
    cut = len(text) if cut < 0 else cut
    return row | {"opening": text[:cut], "rest": text[cut:], "score": float(row["score"])}
