"""Reading the answers in a filled-in sheet."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import groupby

from ..config.corpus_file import CorpusFile
from ..corpus.codebook import codebook_spellings
from ..corpus.tables.rows import read_table
from ..errors import Faults, InputError, listing
from ..fields.values import find_any_name, find_name, split_labels, tidy
from ..storage.sources import SourceFile
from .answers import Offer
from .entries import Mark
from .handed_in import Row
from .labels import labels_to_offer

NO_LABEL = "none"
"""What is typed in a sheet for a text that has none of several labels."""
_SORTED_APART = (
    "Undo the sorting, or begin again from a fresh copy. To sort a sheet, select all its columns."
)
_TOO_UNLIKELY = 1e-4
_OPENING = 2000


def read_sheet(file: SourceFile, offers: Mapping[str, Offer], corpus: CorpusFile) -> list[Row]:
    table = read_table(file, ("passage", "label"))
    if {"rank", "suspicion"} <= set(table.columns):  # a review's list of findings
        return []
    task, labels = (
        corpus.task_kind,
        [*labels_to_offer(corpus), *corpus.labels, *codebook_spellings(corpus)],
    )
    if not task.has_classes:
        raise file.error("A table cannot hold spans.", "Export from Label Studio as JSON.")
    passage_column, label_column = table.column("passage"), table.column("label")
    person_column = find_any_name(("annotator",), table.columns)
    lines = list(table.rows)
    _require_rows_in_one_piece(file, lines, passage_column, offers)
    people = {tidy(cells[person_column]) for _, cells in lines if person_column} - {""}
    rows = []
    with Faults() as faults:
        for line, cells in lines:
            name, cell = tidy(cells[passage_column]).lower(), tidy(cells[label_column])
            if not cell:
                continue
            if name not in offers:
                remedy = "Leave the column `passage` as it is."
                faults.add(file.error(f"No round has offered {name!r}.", remedy, line))
                continue
            known = list(dict.fromkeys([*offers[name].round.labels, *labels]))
            try:
                marks = [Mark(label=each) for each in _labels(cell, known, task.exclusive)]
            except InputError as error:
                faults.add(file.error(str(error), line=line))
                continue
            person = tidy(cells[person_column]) if person_column else ""
            if not person and len(people) > 1:
                faults.add(file.error("The row names no annotator.", "Fill one in.", line))
            suggested = (
                bool(tidy(cells.get("suggestion", ""))) and offers[name].passage.role != "test"
            )
            rows.append(
                Row(offers[name], marks, person or min(people, default=""), suggested=suggested)
            )
    _require_one_answer_each(file, rows)
    _require_labels_unsorted(file, rows)
    return rows


def _labels(cell: str, known: Sequence[str], exclusive: bool) -> list[str]:
    def meant(word: str) -> str | None:
        # Our sheets put an apostrophe before what would pass for a formula, such as -1.
        return find_name(word, known) or find_name(word.removeprefix("'"), known)

    words = [cell] if meant(cell) else split_labels(cell)
    if not all(map(meant, words)):
        if not exclusive and find_name(cell, [NO_LABEL]):
            return []
        words = split_labels(cell.replace(",", ";"))
    if wrong := [word for word in words or [cell] if not meant(word)]:
        raise InputError(
            f"There is no label {listing(wrong)}.",
            f"Choose from {listing(known, 30)}, or add it to `rounds.labels` in the corpus file.",
        )
    labels = sorted({str(meant(word)) for word in words})
    if exclusive and len(labels) > 1:
        raise InputError(f"The row has several labels: {listing(labels)}.", "Keep one.")
    return labels


def _require_rows_in_one_piece(
    file: SourceFile,
    lines: Sequence[tuple[int, Mapping[str, str]]],
    column: str,
    offers: Mapping[str, Offer],
) -> None:
    """Stop if a row's text or document is that of another row's passage."""
    named = [(line, cells, offers.get(tidy(cells[column]).lower())) for line, cells in lines]
    rows = [(line, cells, offer.passage) for line, cells, offer in named if offer]
    for name in ("text", "document"):
        own = [_key(getattr(passage, name)) for _, _, passage in rows]
        anywhere = set(own)
        for (line, cells, _), key in zip(rows, own, strict=True):
            if name in cells and (found := _key(cells[name])) != key and found in anywhere:
                problem = f"The row has another passage's {name}: some columns were sorted alone."
                raise file.error(problem, _SORTED_APART, line)


def _key(cell: str) -> str:
    """Keep what a spreadsheet program leaves as it is."""
    return "".join(filter(str.isalnum, cell[: 2 * _OPENING]))[:_OPENING].casefold()


def _require_one_answer_each(file: SourceFile, rows: Sequence[Row]) -> None:
    first: dict[tuple[str, str], Row] = {}
    for row in rows:
        name = row.offer.passage.id
        if first.setdefault((name, row.annotator), row).annotations != row.annotations:
            raise file.error(
                f"The passage {name} has two rows, with different labels.",
                "Delete one. If they are two people's, name them in the column `annotator`.",
            )


def _require_labels_unsorted(file: SourceFile, rows: Sequence[Row]) -> None:
    """Stop if the labels are in order although the passages stand as they were written."""
    if not rows or len({row.offer.round.id for row in rows}) > 1:
        return
    place = {passage.id: number for number, passage in enumerate(rows[0].offer.round.passages)}
    places = [place[row.offer.passage.id] for row in rows]
    labels = [[mark.label for mark in row.annotations] for row in rows]
    runs = Counter[str]()
    for label, run in groupby(map(str, labels)):
        if label in runs:
            return
        runs[label] = len(list(run))
    # The share of all orders in which each label stands in one run.
    ways = math.factorial(len(runs)) * math.prod(map(math.factorial, runs.values()))
    if places == sorted(places) and ways / math.factorial(len(rows)) < _TOO_UNLIKELY:
        raise file.error(
            "The labels are sorted and the passages are not, so they have come apart.",
            f"{_SORTED_APART} If the labels are right as they stand, sort the whole sheet by "
            "`passage`.",
        )
