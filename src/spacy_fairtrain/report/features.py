"""The report's section on what a model of whole texts has learnt."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from ..display.formatting import number
from .elements import Cell, Data, Table
from .excerpts import Excerpts, in_lines
from .facts import Facts
from .subject import Subject

_MOST_LABELS = 12
_MOST_BOOKS = 20
_MOST_WORDS = 12
_EXCERPT = 500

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
    excerpts, strong = Excerpts((row["text"] for row in passages), _EXCERPT), strong_words(facts)
    numeric, subject = facts.audit.task_kind.numeric, facts.subject

    named = [(_direction(key[0], subject) if numeric else key[0], words[key]) for key in shown]

    def gold(row: Row) -> str:
        return subject.value(row["gold"]) if numeric and row["gold"] else row["gold"]

    def passage(row: Row) -> Row:
        text = in_lines(row["text"])
        excerpt = excerpts.of(text, strong[row["label"]] | strong[row["gold"]])
        score = subject.value(row["score"]) if numeric else number(float(row["score"]))
        whole = "" if excerpt == text else text
        return row | {"excerpt": excerpt, "whole": whole, "score": score, "gold": gold(row)}

    return {
        "words": {name: _word_table(name, rows[:_MOST_WORDS]) for name, rows in named},
        "labels": {key[0]: list(map(passage, of_labels[key])) for key in labels},
        "books": [list(map(passage, rows)) for rows in list(of_books.values())[:_MOST_BOOKS]],
        "is_cut": len(of_labels) > _MOST_LABELS or len(of_books) > _MOST_BOOKS,
    }


def strong_words(facts: Facts) -> defaultdict[str, set[str]]:
    """Return the words that speak most for each label, if the model tells them."""
    words: defaultdict[str, set[str]] = defaultdict(set)
    for row in facts.tables.get("features.csv", []):
        words[row["label"]].add(row["feature"].lower())
    return words


def _direction(label: str, subject: Subject) -> str:
    """Put "lower value" or "higher value" in the outcome's own words."""
    lower, higher = ("an earlier", "a later") if subject.is_year else ("a lower", "a higher")
    return f"{lower if label.startswith('lower') else higher} {subject.noun}"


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
    header = ["word", "stable", "units", "in context"]
    return Table(name, caption, header, rows, data, (3,), is_of_test=False)


def _word_cells(row: Row) -> list[Cell]:
    parts = re.split(rf"(?i)\b({re.escape(row['feature'])})\b", row["context"], maxsplit=1)
    stability = f"{float(row['stability']):.0%}" if row["stability"] else "–"
    context = Cell(row["context"], stressed=[*parts, "", ""][:3])
    return [Cell(row["feature"]), Cell(stability), Cell(row["units"]), context]
