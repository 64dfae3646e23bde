"""Drawing the rows of a table that a person is to check, and the record of that sample.

Each row of the sheet names its row of the table by content, and records how it was drawn.
"""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field

from ..audit.columns import column_of
from ..audit.groups import Coded
from ..errors import InputError, listing
from ..fields.values import find_name
from ..tasks.counts import Array
from . import row_keys
from .sampling_weights import Drawn, crossed

KEY, DESIGN = "sample_key", "sample_design"
_RESTORE = (
    "Give every part of the sample as --checked. To get deleted rows back, run the command that "
    "drew it with another --output, fill them in there, and give that file as --checked too."
)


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

    shown = frame[shown_columns(frame, [gold, predicted])]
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


def shown_columns(frame: pd.DataFrame, hidden: Collection[str]) -> list[str]:
    return [name for name in frame.columns if not find_name(name, [*hidden, KEY, DESIGN])]
