"""Drawing the rows of a table that a person is to check, and taking back their answers.

Each row of the sheet names its row of the table by content, and records how it was drawn.
"""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field, ValidationError
from scipy.special import chdtrc

from ..audit.columns import column_of
from ..audit.groups import Coded, as_text
from ..errors import Faults, InputError, NewerFormatError, listing
from ..fields.values import find_name
from ..tasks.counts import Array
from . import row_keys
from .sampling_weights import Drawn, crossed

KEY, DESIGN = "sample_key", "sample_design"
_KEY = re.compile(r"r(\d{1,12})-([0-9a-f]{12}|[0-9a-f]{6})(?:-p([0-9a-f]{4}))?")
_REDRAW = "Give the table that the sample was drawn from. It may be sorted, and have more rows."
_FEWEST_TO_JUDGE = 30


class Design(BaseModel):
    """How one row was drawn: at random from the `size` rows of its `stratum`."""

    version: int = 1
    stratum: int = Field(ge=0)
    size: int = Field(gt=0)
    rows: int = Field(gt=0)
    """Of the whole table."""
    strata: int = Field(gt=0)
    by: list[str]
    """The attributes whose groups make the strata."""
    known_by: list[str]
    """The columns whose content is in the key."""


@dataclass(frozen=True)
class Answers:
    """A sheet that has come back. Each list has an entry for each of its rows."""

    rows: Array
    """The places in the table."""
    labels: list[str]
    designs: list[Design]
    """Empty for a sample of a release that recorded none."""

    def column(self, length: int) -> Array:
        column = np.full(length, "", dtype=object)
        column[self.rows] = self.labels
        return column

    def drawn(self) -> Drawn | None:
        """Weight the answered rows of each stratum to stand for all of it."""
        if not self.designs:
            return None
        pairs = sorted(zip(self.rows.tolist(), self.designs, self.labels, strict=True))
        answered = [design for _, design, label in pairs if label]
        counts = Counter(design.stratum for design in answered)
        first = self.designs[0]
        return Drawn(
            weights=np.array([design.size / counts[design.stratum] for design in answered]),
            by=first.by,
            rows=first.rows,
            strata_lacking=first.strata - len(counts),
        )


def draw_sample(
    frame: pd.DataFrame,
    size: int,
    strata: Mapping[str, Coded],
    *,
    gold: str,
    predicted: str,
    seed: int,
    earlier: Answers | None = None,
) -> pd.DataFrame:
    """Draw `size` rows from each combination of the strata's groups, or with none from all.

    They come in random order, so that work that is broken off is still a random sample. The
    predictions are left out, since a person who sees them tends to agree. The rows of an
    `earlier` sample come first, with their answers, and count towards `size`.
    """
    if size < 2:
        raise InputError("A sample needs at least two rows.", "200 is a fair start.")
    if seed < 0:
        raise InputError("The seed cannot be below 0.")
    if not len(frame):
        raise InputError("The table has no rows.")
    cells = crossed(list(strata.values()), len(frame))
    kept = np.zeros(0, dtype=int)
    if earlier:
        _require_same_design(earlier, cells, list(strata))
        kept = earlier.rows
    order = np.random.default_rng(seed).permutation(len(frame))
    order = np.r_[kept, order[~np.isin(order, kept)]]
    turn = pd.Series(cells[order]).groupby(cells[order]).cumcount().to_numpy()
    is_new = (turn < size) & (np.arange(len(order)) >= len(kept))
    if not is_new.any():
        raise InputError(f"The sample has its {size:,} rows already.", "Ask for a larger number.")
    chosen = np.r_[kept, order[is_new][np.argsort(turn[is_new], kind="stable")]]

    shown = frame[_shown_columns(frame, [gold, predicted])]
    known_by, sizes = row_keys.identifying_columns(shown), np.bincount(cells).tolist()
    sample = shown.iloc[chosen].astype(object).reset_index(drop=True)
    contents = row_keys.contents(sample, known_by)
    marks = row_keys.prediction_marks(column_of(frame, predicted).iloc[chosen])
    parts = zip(chosen.tolist(), contents, marks, strict=True)
    sample.insert(0, KEY, [f"r{row + 1}-{content}-p{mark}" for row, content, mark in parts])
    sample.insert(1, gold, [*(earlier.labels if earlier else []), *[""] * is_new.sum()])
    shared = {"rows": len(frame), "strata": len(sizes), "by": list(strata), "known_by": known_by}
    sample[DESIGN] = [
        Design.model_validate(shared | {"stratum": cell, "size": sizes[cell]}).model_dump_json()
        for cell in cells[chosen].tolist()
    ]
    return sample


def _require_same_design(earlier: Answers, cells: Array, by: Sequence[str]) -> None:
    """Allow only additions after which each stratum's rows are still a random sample of it."""
    if not earlier.designs:
        problem = "The sample does not record how it was drawn, so it cannot be added to."
        raise InputError(problem, "Draw a new one.")
    first = earlier.designs[0]
    if first.rows != len(cells):
        raise InputError(
            f"The sample was drawn from {first.rows:,} rows, and the table now has {len(cells):,}.",
            "Add to it with the table as it was, or draw a new sample.",
        )
    pairs = set(zip(cells[earlier.rows], (x.stratum for x in earlier.designs), strict=True))
    if not all(find_name(name, by) for name in first.by) or len(pairs) > len(dict(pairs)):
        raise InputError(
            f"The sample was drawn from each group of {listing(first.by, quote=str)}.",
            f"Add to it with --draw-each, --group {' '.join(first.by)} and the same --bins.",
        )


def _shown_columns(frame: pd.DataFrame, hidden: Collection[str]) -> list[str]:
    return [name for name in frame.columns if not find_name(name, [*hidden, KEY, DESIGN])]


class _Key(NamedTuple):
    row: int
    content: str
    mark: str


def read_answers(
    frame: pd.DataFrame, sheet: pd.DataFrame, *, gold: str, predicted: str, file: str
) -> Answers:
    """Find the table's row for each row of a drawn sample."""
    # A name such as @id was written with an apostrophe, to keep it from being taken for a formula.
    sheet = sheet.rename(columns=lambda name: name if name in frame else name.removeprefix("'"))
    sheet = _once_each(sheet, gold, file)
    keys = _keys(sheet, file)
    labels = column_of(sheet, gold).map(as_text).str.strip().tolist()
    shown = [name for name in _shown_columns(frame, [gold, predicted]) if name in sheet]
    designs = _designs(sheet, file) if keys[0].mark else []
    if not designs:
        contents = row_keys.first_release_contents(frame[shown])
    elif lacking := [name for name in designs[0].known_by if name not in frame]:
        problem = f"The table has no column {listing(lacking)}, by which the sample knows its rows."
        raise InputError(problem, _REDRAW, file=file)
    else:
        contents = row_keys.contents(frame, designs[0].known_by)
    predictions = column_of(frame, predicted)
    rows = _find(keys, contents, row_keys.prediction_marks(predictions), sheet.index, file)
    _refuse_columns_apart(frame, rows, sheet, shown, file)
    _refuse_sorted_answers(labels, row_keys.plain_cells(predictions.iloc[rows]), file)
    return Answers(rows, labels, designs)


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
                keys.append(_Key(int(match[1]) - 1, match[2], match[3] or ""))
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


def _find(
    keys: Sequence[_Key], contents: Sequence[str], marks: Sequence[str], lines: pd.Index, file: str
) -> Array:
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
    with Faults() as faults:
        for line, key in zip(lines, keys, strict=True):
            free = alike[key.content]
            if len({marks[row] for row in free}) > 1:
                free = [row for row in free if marks[row] == key.mark]
            if free:
                rows.append(key.row if key.row in free else free[0])
                alike[key.content].remove(rows[-1])
            else:
                problem = f"The text that was drawn as row {key.row + 1:,} is no row of the table."
                faults.add(InputError(problem, _REDRAW, file=file, line=line))
    return np.array(rows)


def _refuse_columns_apart(
    frame: pd.DataFrame, rows: Array, sheet: pd.DataFrame, shown: Sequence[str], file: str
) -> None:
    """Notice a column that has the right cells in the wrong rows. A corrected cell is harmless."""
    apart, drawn = [], frame.iloc[rows]
    for name in shown:
        cells = zip(*(row_keys.plain_cells(each[name]) for each in (drawn, sheet)), strict=True)
        wrong = [pair for pair in cells if pair[0] != pair[1]]
        moved = (Counter(x for x, _ in wrong) & Counter(x for _, x in wrong)).total()
        if len(wrong) > len(sheet) / 2:  # the table's ids may have been given anew
            in_table = set(row_keys.plain_cells(frame[name]))
            moved = sum(cell in in_table for _, cell in wrong if cell)
        if moved > max(1, len(wrong) / 2):
            apart.append(name)
    if apart:
        raise InputError(
            f"The cells of {listing(apart, 5)} no longer stand beside their {KEY}, as happens when "
            "only some columns are sorted, here or in the table. So it is unclear which text an "
            "answer belongs to.",
            "Undo the sorting, or go back to an earlier copy of the file.",
            file=file,
        )


def _refuse_sorted_answers(labels: Sequence[str], predictions: Sequence[str], file: str) -> None:
    """Notice answers that were sorted by themselves: in order, and unrelated to the predictions."""
    pairs = [(row_keys.plain(x), y) for x, y in zip(labels, predictions, strict=True) if x]
    counts = Counter(label for label, _ in pairs)
    changes = sum(before[0] != after[0] for before, after in pairwise(pairs))
    usual = len(pairs) - sum(count**2 for count in counts.values()) / max(1, len(pairs))
    if len(pairs) < _FEWEST_TO_JUDGE or changes >= len(counts) or usual < 3 * changes + 5:
        return
    table = pd.crosstab(*map(np.array, zip(*pairs, strict=True))).to_numpy()
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / len(pairs)
    dof = (table.shape[0] - 1) * (table.shape[1] - 1)
    if dof and chdtrc(dof, ((table - expected) ** 2 / expected).sum()) > 0.001:
        raise InputError(
            "The answers stand in sorted order and are unrelated to the system's labels, as "
            "happens when their column is sorted alone.",
            f"Undo the sorting. If you sorted whole rows, sort them by {KEY}.",
            file=file,
        )
