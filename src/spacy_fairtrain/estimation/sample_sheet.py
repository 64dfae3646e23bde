"""Reading a drawn sample that has come back, and finding its rows in the table."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from pydantic import ValidationError

from ..audit.columns import column_of
from ..audit.groups import as_text
from ..errors import Faults, InputError, NewerFormatError, listing
from ..fields.values import find_name
from ..tasks.counts import Array
from . import row_keys
from .checked_sample import DESIGN, KEY, Answer, Answers, Design, shown_columns
from .sheet_slips import refuse_columns_apart, refuse_shifted_answers, refuse_sorted_answers

_KEY = re.compile(r"r(\d{1,12})-([0-9a-f]{12}|[0-9a-f]{6})(?:-p([0-9a-f]{4}))?(?:-n(\d{1,12}))?")
_REDRAW = "Give the table that the sample was drawn from. It may be sorted, and have more rows."


class _Key(NamedTuple):
    row: int
    content: str
    mark: str
    turn: int


def read_answers(
    frame: pd.DataFrame,
    sheet: pd.DataFrame,
    *,
    gold: str,
    predicted: str,
    file: str,
    non_answers: Collection[str] = (),
) -> Answers:
    """Find the table's row for each row of a drawn sample. `non_answers` count as empty cells."""
    # A name such as @id was written with an apostrophe, to keep it from being taken for a formula.
    sheet = sheet.rename(columns=lambda name: name if name in frame else name.removeprefix("'"))
    cells = column_of(sheet, gold).map(as_text).str.strip()
    sheet[find_name(gold, sheet.columns)] = cells.mask(cells.isin(non_answers), "")
    sheet = _once_each(sheet, gold, file)
    keys = _keys(sheet, file)
    labels = column_of(sheet, gold).map(as_text).str.strip().tolist()
    shown = [name for name in shown_columns(frame, [gold, predicted]) if name in sheet]
    designs = _designs(sheet, file) if keys[0].mark else []
    if not designs:
        contents = row_keys.first_release_contents(frame[shown])
    elif lacking := [name for name in designs[0].known_by if name not in frame]:
        problem = f"The table has no column {listing(lacking)}, by which the sample knows its rows."
        raise InputError(problem, _REDRAW, file=file)
    else:
        contents = row_keys.contents(frame, designs[0].known_by)
    predictions = column_of(frame, predicted)
    rows = _find(keys, contents, row_keys.prediction_marks(predictions))
    is_there = rows >= 0
    _require_a_part(is_there, designs, len(frame), sheet.index, file)
    refuse_columns_apart(frame, rows[is_there], sheet[is_there], shown, file)
    given = np.where(is_there, row_keys.plain_cells(predictions.iloc[rows]), "")
    refuse_sorted_answers(np.where(is_there, labels, "").tolist(), given.tolist(), file)
    refuse_shifted_answers(labels, given.tolist(), sheet.index, file)
    entries = [
        Answer(
            key.turn or n + 1,
            int(rows[n]),
            labels[n],
            designs[n] if designs else None,
            f"{sheet.index.name or 'line'} {sheet.index[n]} of {Path(file).name}",
        )
        for n, key in enumerate(keys)
    ]
    return Answers.joined([Answers(entries)])


def _once_each(sheet: pd.DataFrame, gold: str, file: str) -> pd.DataFrame:
    """Keep one of the rows that share a key, and of those one with an answer."""
    keys, labels = (column_of(sheet, name).map(as_text).str.strip() for name in (KEY, gold))
    kept: dict[str, int] = {}
    with Faults() as faults:
        for place, (line, key, label) in enumerate(zip(sheet.index, keys, labels, strict=True)):
            before = labels.iloc[kept[key]] if key in kept else ""
            if key and before and label not in ("", before):
                problem = f"{key!r} is here twice, with different answers."
                faults.add(InputError(problem, "Keep one.", file=file, line=line))
            elif not before:
                kept[key] = place
    if not kept:
        raise InputError("The sample has no rows.", "Give the file that --draw wrote.", file=file)
    return sheet.iloc[list(kept.values())]


def _keys(sheet: pd.DataFrame, file: str) -> list[_Key]:
    keys = []
    with Faults() as faults:
        for line, cell in column_of(sheet, KEY).map(as_text).str.strip().items():
            if match := _KEY.fullmatch(cell.lower()):
                keys.append(_Key(int(match[1]) - 1, match[2], match[3] or "", int(match[4] or 0)))
            else:
                remedy = f"Leave the column {KEY} as it was drawn, and add no rows of your own."
                faults.add(InputError(f"{cell!r} is no key.", remedy, file=file, line=line))
    return keys


def _designs(sheet: pd.DataFrame, file: str) -> list[Design]:
    remedy = "Take it from the file that --draw wrote: the same command draws the same rows."
    if not find_name(DESIGN, sheet.columns):
        problem = f"The column {DESIGN} is gone, which records how the sample was drawn."
        raise InputError(problem, remedy, file=file)
    designs = []
    for line, cell in column_of(sheet, DESIGN).map(as_text).items():
        try:
            stored = json.loads(re.sub("[“”„]", '"', cell))
            if isinstance(stored, dict) and stored.get("version", 1) != 1:
                raise NewerFormatError(stored["version"], 1, file)
            designs.append(Design.model_validate(stored))
        except (json.JSONDecodeError, ValidationError):
            raise InputError(f"Its {DESIGN} was changed.", remedy, file=file, line=line) from None
    sizes = {(each.stratum, each.size) for each in designs}
    if len(sizes) > len(dict(sizes)) or len({(x.rows, *x.by) for x in designs}) > 1:
        raise InputError(
            "The file joins samples that were drawn in different ways.",
            "To add to a sample, give it as --checked together with --draw or --draw-each.",
            file=file,
        )
    return designs


def _find(keys: Sequence[_Key], contents: Sequence[str], marks: Sequence[str]) -> Array:
    """Return the keys' own places if all still fit, and else look each row up by its content."""
    if all(0 <= key.row < len(contents) and contents[key.row] == key.content for key in keys):
        is_sorted_anew = any(key.mark not in ("", marks[key.row]) for key in keys)
        # Otherwise the predictions were made anew, unless rows differ in nothing else.
        if not is_sorted_anew or len(set(contents)) > len(contents) / 2:
            return np.array([key.row for key in keys])
    wanted, alike = {key.content for key in keys}, defaultdict(list)
    for row, content in enumerate(contents):
        if content in wanted:
            alike[content].append(row)
    rows = []
    for key in keys:
        free = alike[key.content]
        if len({marks[row] for row in free}) > 1:
            free = [row for row in free if marks[row] == key.mark]
        rows.append(key.row if key.row in free else free[0] if free else -1)
        if free:
            alike[key.content].remove(rows[-1])
    return np.array(rows)


def _require_a_part(
    is_there: Array, designs: Sequence[Design], rows: int, lines: pd.Index, file: str
) -> None:
    """Let the table lack drawn texts only if it has lost a like share of the other texts."""
    if is_there.all():
        return
    if designs and is_there.any() and rows < designs[0].rows:
        counts, kept = Counter(design.stratum for design in designs), rows / designs[0].rows
        weights = np.array([design.size / counts[design.stratum] for design in designs])
        error = np.sqrt(weights @ weights * kept * (1 - kept))
        if abs(weights @ (is_there - kept)) < 3.5 * error:
            return
    raise InputError(
        f"This text is no row of the table. The table lacks {(~is_there).sum():,} of the sample's "
        f"{len(is_there):,} texts, and has not lost a like share of its other rows.",
        _REDRAW,
        file=file,
        line=int(lines[~is_there][0]),
    )
