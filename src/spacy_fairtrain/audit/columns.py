"""Reading a DataFrame's columns as labels, numbers or texts, and refusing rows that are none."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..errors import InputError, listing
from ..fields.scales import label_numbers
from ..fields.values import find_name, parse_numbers, require_name, split_labels
from ..schema import WEIGHT_KEY
from ..tasks import Task
from ..tasks.counts import Array
from ..text.replies import without_reasoning
from .groups import Coded, as_text, coded

_MOST_YEARS = 2000


def column_of(frame: pd.DataFrame, name: str) -> pd.Series:
    names = [str(column) for column in frame.columns]
    column = require_name("column", str(name), names)
    if names.count(column) > 1:
        raise InputError(f"Two columns are called {column!r}.", "Rename one.")
    return frame.iloc[:, names.index(column)]


def refuse_rows(frame: pd.DataFrame, name: str, faulty: Array, problem: str) -> None:
    if faulty.any():
        place = f"{frame.index.name or 'index'} {listing(frame.index[faulty][:100], 5, quote=str)}"
        raise InputError(
            f"In {name!r}, {faulty.sum()} row(s) {problem} ({place}).",
            "Correct or remove them: leaving them out would change the scores.",
        )


def is_blank(column: Coded) -> Array:
    return np.asarray(np.array([not value.strip() for value in column.names])[column.codes])


def labels_of(frame: pd.DataFrame, name: str, task: Task) -> Coded:
    """Read a column of labels. An empty cell is a fault where every text has one class."""
    column = coded(column_of(frame, name))
    if task.exclusive and not all(value.strip() for value in column.names):
        refuse_rows(frame, name, is_blank(column), "are empty")
    return column


def numbers_of(frame: pd.DataFrame, name: str, decimal: str | None) -> Array:
    column = column_of(frame, name)
    if pd.api.types.is_numeric_dtype(column):
        values = column.to_numpy(dtype=float, na_value=np.nan)
    else:
        texts = coded(column)
        parsed = parse_numbers(texts.names, decimal)
        values = np.array([parsed.get(text, np.nan) for text in texts.names])[texts.codes]
    refuse_rows(frame, name, ~np.isfinite(values), "hold no number")
    return np.asarray(values)


def true_numbers(frame: pd.DataFrame, name: str, decimal: str | None) -> Array:
    """Read the numbers that were to be predicted, which may be given as dates."""
    column = column_of(frame, name)
    if pd.api.types.is_numeric_dtype(column) and column.nunique() > _MOST_YEARS:
        return numbers_of(frame, name, decimal)
    texts = coded(column)
    numbers, unknown = label_numbers(texts.names, "." if column.dtype.kind == "f" else decimal)
    is_unknown = np.array([text in unknown for text in texts.names])[texts.codes]
    refuse_rows(frame, name, is_unknown, f"hold no known date, but {listing(unknown, 3)}")
    values = np.array([numbers.get(text, np.nan) for text in texts.names])[texts.codes]
    refuse_rows(frame, name, np.isnan(values), "hold no number")
    return np.asarray(values)


def sampling_of(frame: pd.DataFrame, decimal: str | None) -> Array | None:
    """Return the rows' sampling weights, if the table has them and they differ."""
    name = find_name(WEIGHT_KEY, map(str, frame.columns))
    if name is None:
        return None
    weights = numbers_of(frame, name, decimal)
    refuse_rows(frame, name, weights <= 0, "are not above zero")
    return weights if np.ptp(weights) else None


def texts_of(
    frame: pd.DataFrame, gold: Sequence[str], predicted: str
) -> tuple[list[list[str]], list[str]]:
    """Return each row's references and its output. A gold cell may hold a list of references."""
    references = []
    for cells in zip(*(column_of(frame, name) for name in gold), strict=True):
        texts = (as_text(text) for cell in cells for text in _as_list(cell))
        references.append([text for text in texts if text.strip()])
    refuse_rows(frame, gold[0], np.array([not texts for texts in references]), "are empty")
    outputs = (without_reasoning(as_text(cell)) for cell in column_of(frame, predicted))
    return references, [output or "" for output in outputs]


def _as_list(cell: object) -> Sequence[object]:
    return list(cell) if isinstance(cell, list | tuple | np.ndarray) else [cell]


def labels_in(cell: str, task: Task) -> list[str]:
    return [cell] if task.exclusive else split_labels(cell)


def refuse_too_many(labels: Sequence[str], task: Task) -> None:
    if task.most_labels and len(labels) > task.most_labels:
        raise InputError(
            f"There are {len(labels):,} labels; the limit is {task.most_labels}.",
            "For numbers, choose the task regression.",
        )
