"""The page's list of errors: all of them if they fit, and true counts for every filter."""

import json
import re
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, pairwise, zip_longest
from typing import Any

from rapidfuzz.distance import Indel

from ..audit.error_rows import GROUP_PREFIX
from ..audit.findings.phrases import group_notes
from ..fields.bins import MISSING, group_order
from ..tasks.counts import NONE
from ..text.replies import NO_LABEL
from .excerpts import Excerpts, in_lines
from .facts import Facts
from .features import strong_words

PAGE_SIZE = 20
MOST_CHARACTERS = 8_000_000
"""The markup that a page can hold and still open at once."""
NOT_ANNOTATED, NOT_FOUND = "(nothing annotated)", "(nothing found)"
_IN_NO_GROUP = "(not such a mention)"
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
    notes: list[str]
    """What the odd choices mean."""
    first_page: list[str]
    data: str
    """JSON for the page's script."""
    total: int
    held: int
    is_scored: bool
    has_spans: bool
    has_excerpts: bool


def mistake_list(rows: Sequence[Row], facts: Facts, render: Callable[..., str]) -> MistakeList:
    """Gather the errors. `render` turns one into markup, in which all text is escaped."""
    columns = _filter_columns(rows, facts)
    choices = [sorted(set(values), key=group_order) for _, values in columns.values()]
    numbers = [{name: number for number, name in enumerate(names)} for names in choices]
    # Errors that agree in every filter are one sort, and the sorts' counts are always complete.
    sorts: dict[tuple[int, ...], list[int]] = {}
    flags = _is_new_answer(rows), _is_new_answer(rows, kind="wrong_label")
    by_row = zip(*(values for _, values in columns.values()), *flags, strict=True)
    for position, (*values, is_new, is_confusion) in enumerate(by_row):
        chosen = (number[value] for number, value in zip(numbers, values, strict=True))
        key = (*chosen, int(is_new), int(is_confusion))
        sorts.setdefault(key, []).append(position)
    sort_of = {position: n for n, members in enumerate(sorts.values()) for position in members}
    whole_texts = [row["context"] for row in rows if not _has_place(row)]
    show = _Showing(facts, Excerpts(whole_texts, _LONGEST_CONTEXT), rows)
    markup = _within_budget(len(rows), list(sorts.values()), lambda n: render(show(rows[n])))
    is_weighted = any(each.code == "passages_weighted" for each in facts.audit.messages)
    data = {
        "pageSize": PAGE_SIZE,
        "noLabel": [NOT_ANNOTATED, NOT_FOUND],
        "hasMatrix": not (is_weighted or facts.audit.confusion.empty),
        "sorts": [
            {
                "choices": key[:-2],
                "count": len(members),
                "newAnswers": key[-2] * len(members),
                "confusions": key[-1] * len(members),
            }
            for key, members in sorts.items()
        ],
        "errors": [[sort_of[position], text] for position, text in markup.items()],
    }
    return MistakeList(
        filters={
            name: (title, names)
            for (name, (title, _)), names in zip(columns.items(), choices, strict=True)
        },
        notes=_notes([name for names in choices for name in names]),
        first_page=list(markup.values())[:PAGE_SIZE],
        data=json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("</", "<\\/"),
        total=len(rows),
        held=len(markup),
        is_scored=any(row["confidence"] for row in rows),
        has_spans=len(whole_texts) < len(rows),
        has_excerpts=show.has_moved,
    )


def kind_words(kind: str) -> str:
    return _KINDS.get(kind, kind.replace("_", " "))


def _filter_columns(rows: Sequence[Row], facts: Facts) -> dict[str, tuple[str, list[str]]]:
    groups = [name for name in (rows[0] if rows else []) if name.startswith(GROUP_PREFIX)]
    columns = {
        f"group-{number}": (
            facts.subject.attribute(name.removeprefix(GROUP_PREFIX)),
            [row[name] or _IN_NO_GROUP for row in rows],
        )
        for number, name in enumerate(groups, 1)
    }
    task = facts.audit.task_kind
    if task.has_labels and not task.numeric:
        columns["gold"] = "annotated as", [row["gold_label"] or NOT_ANNOTATED for row in rows]
        answers = (row["predicted_label"] for row in rows)
        columns["predicted"] = (
            "the model says",
            [NOT_FOUND if x in ("", NONE) else x for x in answers],
        )
    return columns | {"kind": ("kind of error", [kind_words(row["kind"]) for row in rows])}


def _group_titles(rows: Sequence[Row], facts: Facts) -> dict[str, str]:
    """Give each column of groups a title if it shares a group, as two genders do, or else none."""
    columns = [name for name in (rows[0] if rows else []) if name.startswith(GROUP_PREFIX)]
    groups = {column: {row[column] for row in rows} - {"", MISSING} for column in columns}
    uses = Counter(chain.from_iterable(groups.values()))
    return {
        column: f"{facts.subject.attribute(column.removeprefix(GROUP_PREFIX))}: "
        if any(uses[group] > 1 for group in groups[column])
        else ""
        for column in columns
    }


def _notes(choices: Sequence[str]) -> list[str]:
    meanings = {
        _IN_NO_GROUP: "has the errors that are on no annotation which that filter sorts.",
        NO_LABEL: "is a reply that names none of the labels.",
    }
    own = [f"{name} {meaning}" for name, meaning in meanings.items() if name in choices]
    return [*group_notes(choices), *own]


def _has_place(row: Row) -> bool:
    return bool(row["gold_start"] or row["predicted_start"])


def _is_new_answer(rows: Sequence[Row], kind: str = "") -> list[bool]:
    """Mark each wrong answer's first error, or first of a kind. A span can spoil several."""
    seen, flags = set(), []
    for row in rows:
        label, start = row["predicted_label"], row["predicted_start"]
        answer = (row["document"], start, row["predicted_end"], label)
        counts = bool(label) and kind in ("", row["kind"])
        flags.append(counts and not (start and answer in seen))
        if counts:
            seen.add(answer)
    return flags


def _within_budget(
    total: int, sorts: Sequence[Sequence[int]], render: Callable[[int], str]
) -> dict[int, str]:
    """Render the first page and then from each sort in turn, so that every filter shows some."""
    in_turn = (n for n in chain.from_iterable(zip_longest(*sorts)) if n is not None)
    markup, size = {}, 0
    for position in dict.fromkeys(chain(range(min(total, PAGE_SIZE)), in_turn)):
        markup[position] = str(render(position))
        size += len(markup[position])
        if size > MOST_CHARACTERS:
            break
    return dict(sorted(markup.items()))


class _Showing:
    """Gives a row what its template needs."""

    def __init__(self, facts: Facts, excerpts: Excerpts, rows: Sequence[Row]) -> None:
        self.subject, self.excerpts, self.strong = facts.subject, excerpts, strong_words(facts)
        self.most_folded = _FOLDED_CHARACTERS // max(len(rows), 1)
        self.group_titles = _group_titles(rows, facts)
        self.has_moved = False
        """Whether any excerpt so far is not its text's opening."""

    def __call__(self, row: Row) -> dict[str, Any]:
        groups = [(title, row[column]) for column, title in self.group_titles.items()]
        shown: dict[str, Any] = {**row, "kind": kind_words(row["kind"]), "whole": ""}
        shown |= {
            "groups": [title + group for title, group in groups if group not in ("", MISSING)]
        }
        shown |= {"difference": None}
        if self.subject.task.numeric:
            for side in ("gold_label", "predicted_label"):
                with suppress(ValueError):  # a language model's reply need be no number
                    shown[side] = self.subject.value(row[side])
        if _has_place(row):
            return shown | {"pieces": _marked(row, row["context"])}
        if row["gold_text"] and not row.get("question"):
            shown["difference"] = _difference(row["gold_text"], row["predicted_text"])
        text = in_lines(row["context"])
        words = self.strong[row["gold_label"]] | self.strong[row["predicted_label"]]
        excerpt = self.excerpts.of(text, words)
        self.has_moved |= excerpt[:1] != text[:1]
        if excerpt != text and self.most_folded > _LONGEST_CONTEXT:
            shown["whole"] = text[: self.most_folded] + "…" * (len(text) > self.most_folded)
        return shown | {"pieces": [(excerpt, "")] if excerpt else []}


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
