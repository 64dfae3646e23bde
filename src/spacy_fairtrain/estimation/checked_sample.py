"""Drawing the rows of a table that a person is to check, and taking back their answers."""

from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from ..audit.columns import column_of
from ..audit.groups import Coded, as_text
from ..errors import Faults, InputError
from ..fields.values import find_name, tidy
from ..storage.files import digest
from .table_counts import crossed

KEY = "sample_key"


def draw_sample(
    frame: pd.DataFrame,
    size: int,
    strata: Mapping[str, Coded],
    *,
    gold: str,
    predicted: Collection[str],
    seed: int,
) -> pd.DataFrame:
    """Draw `size` rows from each combination of the strata's groups, or with none from all.

    They come in random order, so that work that is broken off is still a random sample. The
    predictions are left out, since a person who sees them tends to agree.
    """
    if size < 2:
        raise InputError("A sample needs at least two rows.", "200 is a fair start.")
    if seed < 0:
        raise InputError("The seed cannot be below 0.")
    random = np.random.default_rng(seed)
    order = random.permutation(len(frame))
    cells = pd.Series(crossed(list(strata.values()), len(frame))[order])
    turn = cells.groupby(cells).cumcount().to_numpy()
    chosen = order[turn < size][np.argsort(turn[turn < size], kind="stable")]
    shown = frame[_shown_columns(frame, [gold, *predicted])]
    sample = shown.iloc[chosen].astype(object).reset_index(drop=True)
    sample.insert(0, KEY, [_key(shown, row) for row in chosen.tolist()])
    sample.insert(1, gold, "")
    return sample


def _shown_columns(frame: pd.DataFrame, hidden: Collection[str]) -> list[str]:
    return [name for name in frame.columns if not find_name(name, [*hidden, KEY])]


def _key(shown: pd.DataFrame, row: int) -> str:
    """Name a row by its place and its content, in a form that no spreadsheet takes for a number."""
    return f"r{row + 1}-{digest([tidy(as_text(cell)) for cell in shown.iloc[row]])[:6]}"


def checked_column(
    frame: pd.DataFrame, sample: pd.DataFrame, *, gold: str, predicted: Collection[str], file: str
) -> tuple[list[str], int]:
    """Return the answers in a drawn sample as a column of the table, and how many are lacking."""
    keys, answers = (column_of(sample, name).map(as_text).str.strip() for name in (KEY, gold))
    shown = frame[[name for name in _shown_columns(frame, [gold, *predicted]) if name in sample]]
    column = [""] * len(frame)
    with Faults() as faults:
        for line, key, answer in zip(sample.index, keys, answers, strict=True):
            digits = key[1:].partition("-")[0]
            row = int(digits) - 1 if digits.isdecimal() else -1
            if not 0 <= row < len(frame) or key != _key(shown, row):
                remedy = (
                    "Give the table as it was when the sample was drawn, and keep all of the "
                    "sample's columns."
                )
                problem = f"{key!r} is no row of the table."
                faults.add(InputError(problem, remedy, file=file, line=line))
            elif column[row] not in ("", answer):
                problem = f"{key!r} is here twice, with different answers."
                faults.add(InputError(problem, "Keep one.", file=file, line=line))
            else:
                column[row] = answer
    return column, int((answers == "").sum())
