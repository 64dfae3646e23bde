"""The page's list of errors: all of them if they fit, and true counts for every filter."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise, zip_longest
from typing import Any

from rapidfuzz.distance import Indel

from ..audit.error_rows import GROUP_PREFIX
from ..fields.bins import group_order
from ..tasks import Task
from ..tasks.counts import NONE

PAGE_SIZE = 20
MOST_CHARACTERS = 8_000_000
"""The markup that a page can hold and still open at once."""
_LONGEST_CONTEXT = 500
_FOLDED_CHARACTERS = 2_000_000
_KINDS = {"untagged": "missed"}
_PIECE = re.compile(r"\s+|[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]|\w+|.", re.DOTALL)

Row = dict[str, str]
Pieces = list[tuple[str, str]]
"""A text in pieces, each with the classes that mark it."""


@dataclass(frozen=True)
class MistakeList:
    filters: dict[str, tuple[str, list[str]]]
    """For each filter's id, its title and its choices."""
    first_page: list[str]
    data: str
    """JSON for the page's script."""
    total: int
    held: int
    is_scored: bool
    has_spans: bool


def mistake_list(rows: Sequence[Row], task: Task, render: Callable[..., str]) -> MistakeList:
    """Gather the errors. `render` turns one into markup, in which all text is escaped."""
    columns = _filter_columns(rows, task)
    choices = [sorted(set(values), key=group_order) for _, values in columns.values()]
    numbers = [{name: number for number, name in enumerate(names)} for names in choices]
    # Errors that agree in every filter are one sort, and the sorts' counts are always complete.
    sorts: dict[tuple[int, ...], list[int]] = {}
    by_row = zip(*(values for _, values in columns.values()), _is_new_answer(rows), strict=True)
    for position, (*values, is_new) in enumerate(by_row):
        key = (*(number[value] for number, value in zip(numbers, values, strict=True)), int(is_new))
        sorts.setdefault(key, []).append(position)
    sort_of = {position: n for n, members in enumerate(sorts.values()) for position in members}
    markup = _within_budget(rows, list(sorts.values()), render)
    data = {
        "pageSize": PAGE_SIZE,
        "sorts": [
            {"choices": key[:-1], "count": len(members), "newAnswers": key[-1] * len(members)}
            for key, members in sorts.items()
        ],
        "errors": [[sort_of[position], text] for position, text in markup.items()],
    }
    return MistakeList(
        filters={
            name: (title, names)
            for (name, (title, _)), names in zip(columns.items(), choices, strict=True)
        },
        first_page=list(markup.values())[:PAGE_SIZE],
        data=json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("</", "<\\/"),
        total=len(rows),
        held=len(markup),
        is_scored=any(row["confidence"] for row in rows),
        has_spans=any(row["gold_start"] or row["predicted_start"] for row in rows),
    )


def kind_words(kind: str) -> str:
    return _KINDS.get(kind, kind.replace("_", " "))


def _filter_columns(rows: Sequence[Row], task: Task) -> dict[str, tuple[str, list[str]]]:
    groups = [name for name in (rows[0] if rows else []) if name.startswith(GROUP_PREFIX)]
    columns = {
        f"group-{number}": (name.removeprefix(GROUP_PREFIX), [row[name] or NONE for row in rows])
        for number, name in enumerate(groups, 1)
    }
    if task.has_labels and not task.numeric:
        for side, title in (("gold", "annotated as"), ("predicted", "the model says")):
            columns[side] = (title, [row[f"{side}_label"] or NONE for row in rows])
    return columns | {"kind": ("kind of error", [kind_words(row["kind"]) for row in rows])}


def _is_new_answer(rows: Sequence[Row]) -> list[bool]:
    """Mark the first error of each wrong answer. One wrong span can spoil several annotations."""
    seen, flags = set(), []
    for row in rows:
        label, start = row["predicted_label"], row["predicted_start"]
        answer = (row["document"], start, row["predicted_end"], label)
        flags.append(bool(label) and not (start and answer in seen))
        seen.add(answer)
    return flags


def _within_budget(
    rows: Sequence[Row], sorts: Sequence[Sequence[int]], render: Callable[..., str]
) -> dict[int, str]:
    """Render the first page and then from each sort in turn, so that every filter shows some."""
    in_turn = (n for n in chain.from_iterable(zip_longest(*sorts)) if n is not None)
    markup, size = {}, 0
    for position in dict.fromkeys(chain(range(min(len(rows), PAGE_SIZE)), in_turn)):
        markup[position] = str(render(_shown(rows[position], _FOLDED_CHARACTERS // len(rows))))
        size += len(markup[position])
        if size > MOST_CHARACTERS:
            break
    return dict(sorted(markup.items()))


def _shown(row: Row, most_folded: int) -> dict[str, Any]:
    has_place = row["gold_start"] or row["predicted_start"]
    is_rewriting = row["gold_text"] and not has_place and not row.get("question")
    longest = len(row["context"]) if has_place else _LONGEST_CONTEXT
    rest = row["context"][longest:]
    if len(rest) > most_folded:
        rest = f"{rest[:most_folded]}…"
    return row | {
        "kind": kind_words(row["kind"]),
        "pieces": _marked(row, row["context"][:longest]),
        "is_cut": bool(rest),
        "folded": rest if most_folded >= _LONGEST_CONTEXT else "",
        "difference": _difference(row["gold_text"], row["predicted_text"])
        if is_rewriting
        else None,
        "groups": [value for name, value in row.items() if name.startswith(GROUP_PREFIX) and value],
    }


def _marked(row: Row, text: str) -> Pieces:
    """Cut the context in pieces, each with the sides (gold, predicted) whose span covers it."""
    origin = int(row["context_start"] or 0)
    spans = {
        side: (int(row[f"{side}_start"]) - origin, int(row[f"{side}_end"]) - origin)
        for side in ("gold", "predicted")
        if row[f"{side}_start"]
    }
    inside = (min(max(at, 0), len(text)) for span in spans.values() for at in span)
    return [
        (text[a:b], " ".join(side for side, (start, end) in spans.items() if start <= a < end))
        for a, b in pairwise(sorted({0, len(text), *inside}))
    ]


def _difference(reference: str, output: str) -> tuple[Pieces, Pieces]:
    """Mark in each text the words that the other lacks."""
    first, second = _PIECE.findall(reference), _PIECE.findall(output)
    marked: tuple[Pieces, Pieces] = ([], [])
    for change in Indel.opcodes(first, second):
        sides = (
            first[change.src_start : change.src_end],
            second[change.dest_start : change.dest_end],
        )
        for pieces, words, look in zip(marked, sides, ("gold", "predicted"), strict=True):
            if words:
                pieces.append(("".join(words), "" if change.tag == "equal" else look))
    return marked
