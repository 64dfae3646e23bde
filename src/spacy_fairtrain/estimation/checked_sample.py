"""Drawing the rows of a table that a person is to check, and taking back their answers.

Each row of the sheet names its row of the table by content, and records how it was drawn.
"""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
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
_KEY = re.compile(r"r(\d{1,12})-([0-9a-f]{12}|[0-9a-f]{6})(?:-p([0-9a-f]{4}))?(?:-n(\d{1,12}))?")
_REDRAW = "Give the table that the sample was drawn from. It may be sorted, and have more rows."
_RESTORE = (
    "Give every part of the sample as --checked. To get deleted rows back, run the command that "
    "drew it with another --output, fill them in there, and give that file as --checked too."
)
_BEYOND_CHANCE = 4.5
"""In standard errors."""
_FEWEST_TO_JUDGE = 30


class Design(BaseModel):
    """How one row was drawn: at random from the `size` rows of its `stratum`."""

    version: int = 1
    stratum: int = Field(ge=0)
    size: int = Field(gt=0)
    rows: int = Field(gt=0)
    """Of the whole table."""
    drawn: int = Field(default=0, ge=0)
    """The rows of the whole sample. Each key has its row's turn among them."""
    strata: int = Field(gt=0)
    by: list[str]
    """The attributes whose groups make the strata."""
    known_by: list[str]
    """The columns whose content is in the key."""


class Answer(NamedTuple):
    """One row of a sheet that has come back."""

    turn: int
    """Its place in the order of drawing, from 1."""
    row: int
    """Its place in the table, or -1 if the table has been cut down to other rows."""
    label: str
    design: Design | None
    """None in a sample of a release that recorded none."""
    where: str


@dataclass(frozen=True)
class Answers:
    """A sample's rows, in the order in which they were drawn."""

    entries: list[Answer]

    @classmethod
    def joined(cls, sheets: Sequence["Answers"]) -> "Answers":
        """Join parts or copies of one sample."""
        by_turn: dict[int, Answer] = {}
        for new in (entry for sheet in sheets for entry in sheet.entries):
            old = by_turn.setdefault(new.turn, new)
            if old.row != new.row or _way_of(old.design) != _way_of(new.design):
                raise InputError(
                    f"The rows in {old.where} and {new.where} belong to different samples.",
                    "Give one of them. To add to a sample, give it as --checked together with "
                    "--draw or --draw-each.",
                )
            if old.label and new.label not in ("", old.label):
                problem = f"One text has different answers, in {old.where} and {new.where}."
                raise InputError(problem, "Keep one.")
            by_turn[new.turn] = old if old.label else new
        answers = cls([by_turn[turn] for turn in sorted(by_turn)])
        rows = [row for row in answers.rows.tolist() if row >= 0]
        if len(set(rows)) < len(rows) or len({(x.rows, *x.by) for x in answers.designs}) > 1:
            raise InputError("The files belong to different samples.", "Give one of them.")
        return answers

    @property
    def rows(self) -> Array:
        return np.array([each.row for each in self.entries])

    @property
    def labels(self) -> list[str]:
        return [each.label for each in self.entries]

    @property
    def designs(self) -> list[Design]:
        return [each.design for each in self.entries if each.design]

    @property
    def size(self) -> int:
        """How many rows were drawn."""
        return max([len(self.entries), *(design.drawn for design in self.designs)])

    def column(self, length: int) -> Array:
        column, is_there = np.full(length, "", dtype=object), self.rows >= 0
        column[self.rows[is_there]] = np.array(self.labels, dtype=object)[is_there]
        return column

    def require_no_deletions(self) -> None:
        if deleted := self.entries[-1].turn - len(self.entries):
            raise InputError(
                f"{deleted:,} of the first {self.entries[-1].turn:,} rows that were drawn are gone "
                "from the sample. If they were the hard ones, the counts would be wrong.",
                _RESTORE,
            )

    def finished_part(self) -> "Answers":
        """Return the rows up to the last answer. Only a beginning of the drawn order is random."""
        last = max(place for place, each in enumerate(self.entries) if each.label)
        part = Answers(self.entries[: last + 1])
        part.require_no_deletions()
        if skipped := [each.where for each in part.entries if not each.label and each.row >= 0]:
            raise InputError(
                f"{len(skipped):,} row(s) have no answer, though rows that were drawn after them "
                f"have one: {listing(skipped, 5, str)}. If the hard ones were skipped, or the "
                "sheet was sorted and filled in halfway, the answers are no random sample.",
                "Fill them in. For a text that cannot be judged, write a label of its own, such "
                "as `unclear`, or for a number your best guess.",
            )
        return part

    def drawn(self) -> Drawn | None:
        """Weight the rows of each stratum to stand for all of it."""
        if not (designs := self.designs):
            return None
        counts = Counter(design.stratum for design in designs)
        weights = np.array([design.size / counts[design.stratum] for design in designs])
        order = np.argsort(self.rows)
        return Drawn(
            weights=weights[order[self.rows[order] >= 0]],
            by=designs[0].by,
            rows=designs[0].rows,
            strata_lacking=designs[0].strata - len(counts),
        )


def _way_of(design: Design | None) -> Design | None:
    return design.model_copy(update={"drawn": 0}) if design else None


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
        earlier.require_no_deletions()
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
    keys = (f"r{row + 1}-{content}-p{mark}" for row, content, mark in parts)
    sample.insert(0, KEY, [f"{key}-n{turn}" for turn, key in enumerate(keys, 1)])
    sample.insert(1, gold, [*(earlier.labels if earlier else []), *[""] * is_new.sum()])
    shared = {"rows": len(frame), "strata": len(sizes), "by": list(strata), "known_by": known_by}
    shared["drawn"] = len(chosen)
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
    rows = _find(keys, contents, row_keys.prediction_marks(predictions))
    is_there = rows >= 0
    _require_a_part(is_there, designs, len(frame), sheet.index, file)
    _refuse_columns_apart(frame, rows[is_there], sheet[is_there], shown, file)
    given = np.where(is_there, row_keys.plain_cells(predictions.iloc[rows]), "")
    _refuse_sorted_answers(np.where(is_there, labels, "").tolist(), given.tolist(), file)
    _refuse_shifted_answers(labels, given.tolist(), sheet.index, file)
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


def _refuse_shifted_answers(
    labels: Sequence[str], predictions: Sequence[str], lines: pd.Index, file: str
) -> None:
    """Notice answers that, from some row on, fit a neighbour's prediction and not their own."""
    has, given = (
        np.array([re.sub(r"\W", "", row_keys.plain(cell)) for cell in cells])
        for cells in (labels, predictions)
    )
    for shift in (1, -1, 2, -2, 3, -3):
        gains = ((has == np.roll(given, shift)) * 1 - (has == given)) * (has != "")
        totals, changes = (each[::-1].cumsum()[::-1] for each in (gains, abs(gains)))
        if (totals > _BEYOND_CHANCE * np.sqrt(changes)).any():
            raise InputError(
                f"From about here on, the answers fit the system's labels of the texts "
                f"{abs(shift)} row(s) {'above' if shift > 0 else 'below'}, and not their own, as "
                "happens when a cell is inserted or deleted.",
                "Move them back beside their texts.",
                file=file,
                line=int(lines[totals.argmax()]),
            )
