"""Auditing a table of predictions from any system."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError, listing, unknown
from ..tasks import DOCUMENT_TASKS
from ..values import common_spellings, parse_numbers, require_name, spelling_key, split_labels
from .analysis import analyse
from .counts import Counts, Forecasts, Items, class_block, error_block, exclusive_overall, summed
from .groups import Coded, Options, as_text, coded, make_groups, unit_codes
from .intervals import Array
from .metrics import ALL, SEVEN
from .result import Audit

MAX_LABELS = 500
_OTHER_NOTATION = {"0": "false", "1": "true", "false": "0", "true": "1"}
_FRACTION = re.compile(r"0?[.,]\d*[1-9]\d*([eE]-\d+)?")


def audit_table(
    frame: pd.DataFrame,
    *,
    gold: str,
    predicted: str,
    groups: Sequence[str],
    unit: str | None = None,
    task: str = "textcat",
    probability: str | Mapping[str, str] | None = None,
    **options: Any,
) -> Audit:
    """Audit a table with a row for each text.

    `probability` is a column with the probability of the `positive` label, or else of the
    predicted one; or a column for each label. `options` are `reference`, `positive`,
    `intersections`, `bins`, `epsilon`, `max_groups` and `decimal`.
    """
    settings = Options(**options)
    notes: list[str] = []
    if task not in DOCUMENT_TASKS:
        raise unknown("task for a table called", task, DOCUMENT_TASKS)
    if task == "regression" and (probability or settings.positive is not None):
        raise InputError(
            "`positive` and `probability` are for classes, and the task is regression."
        )
    if not len(frame):
        raise InputError("The table has no rows.")
    columns = {
        name: coded(_column(frame, name))
        for name in ([groups] if isinstance(groups, str) else groups)
    }
    units = unit_codes(unit, coded(_column(frame, unit)), notes) if unit else None
    if task == "regression":
        rows = item_of_row = np.arange(len(frame))
        weights = np.ones(len(rows))
        counts = Counts(
            [error_block(*(_numbers(frame, name, settings) for name in (gold, predicted)))]
        )
    else:
        answers = [
            _filled(frame, name) if task == "textcat" else coded(_column(frame, name))
            for name in (gold, predicted)
        ]
        item_of_row, rows, weights = _alike(
            [column.codes for column in (*answers, *columns.values())]
            + ([] if units is None else [units])
        )
        truth, guess = (Coded(column.codes[rows], column.names) for column in answers)
        counts, has, given = _count_classes(truth, guess, weights, task, settings, notes)
        if probability:
            counts.forecasts = _forecasts(frame, probability, has, given, item_of_row, settings)
    attributes = make_groups(
        {name: Coded(c.codes[rows], c.names) for name, c in columns.items()},
        weights,
        settings,
        notes,
    )
    items = Items(weights, None if units is None else units[rows])
    return analyse(
        counts,
        items,
        attributes,
        task=task,
        unit=unit,
        options=settings,
        notes=notes,
        item_of_row=item_of_row,
    )


def _column(frame: pd.DataFrame, name: str) -> pd.Series:
    names = [str(column) for column in frame.columns]
    found = require_name("column", str(name), names)
    if names.count(found) > 1:
        raise InputError(f"Two columns are called {found!r}.", "Rename one.")
    return frame.iloc[:, names.index(found)]


def _refuse_rows(frame: pd.DataFrame, name: str, faulty: Array, problem: str) -> None:
    if faulty.any():
        place = f"{frame.index.name or 'index'} {listing(frame.index[faulty][:100], 5, quote=str)}"
        raise InputError(
            f"In {name!r}, {faulty.sum()} row(s) {problem} ({place}).",
            "Correct or remove them: leaving them out would change the scores.",
        )


def _filled(frame: pd.DataFrame, name: str) -> Coded:
    column = coded(_column(frame, name))
    if any(blank := [not value.strip() for value in column.names]):
        _refuse_rows(frame, name, np.array(blank)[column.codes], "are empty")
    return column


def _numbers(frame: pd.DataFrame, name: str, options: Options) -> Array:
    column = _column(frame, name)
    if pd.api.types.is_numeric_dtype(column):
        values = column.to_numpy(dtype=float, na_value=np.nan)
    else:
        texts = coded(column)
        parsed = parse_numbers(texts.names, options.decimal)
        values = np.array([parsed.get(text, np.nan) for text in texts.names])[texts.codes]
    _refuse_rows(frame, name, ~np.isfinite(values), "hold no number")
    return np.asarray(values)


def _alike(columns: Sequence[Array]) -> tuple[Array, Array, Array]:
    """Rows that agree in every column become one item: each row's item, a row of each, and their
    sizes.
    """
    key, span = np.zeros(len(columns[0]), dtype="int64"), 1
    for column in columns:
        size = int(column.max()) + 1
        if span * size > 2**62:
            key, span = pd.factorize(key)[0], len(key)
        key *= size
        key += column
        span *= size
    item, distinct = pd.factorize(key)
    rows = np.empty(len(distinct), dtype="int64")
    rows[item] = np.arange(len(item))
    return item, rows, np.bincount(item).astype(float)


def _count_classes(
    gold: Coded, predicted: Coded, weights: Array, task: str, options: Options, notes: list[str]
) -> tuple[Counts, dict[str, Array], dict[str, Array]]:
    """The counts, and for each label which items have it and which are given it."""
    split = split_labels if task == "textcat_multilabel" else lambda cell: [cell]
    cells = [[split(name) for name in column.names] for column in (gold, predicted)]
    seen = [Counter(label for labels in side for label in labels) for side in cells]
    _refuse_scores(*seen)
    spelling = _one_spelling(seen[0], seen[1], notes)
    if task == "textcat" and len({spelling[label] for label in seen[0]}) == 1:
        notes.append("Every row has the same gold class, so the scores say nothing of any other.")
    labels = sorted(set(spelling.values()))
    if len(labels) > MAX_LABELS:
        raise InputError(
            f"There are {len(labels):,} labels; the limit is {MAX_LABELS}.",
            "For numbers, choose the task regression.",
        )
    has, given = (
        {
            label: np.array([label in map(spelling.get, cell) for cell in side])[column.codes]
            for label in labels
        }
        for side, column in zip(cells, (gold, predicted), strict=True)
    )
    shown = labels if options.positive is None else [_label(options.positive, labels)]
    counts = Counts([class_block(label, has[label], given[label]) for label in shown])
    if task == "textcat":
        truth, guess = (
            c.renamed([spelling[name] for name in c.names], labels).codes for c in (gold, predicted)
        )
        pairs = np.bincount(truth * len(labels) + guess, weights)
        counts.confusion = [
            (labels[n // len(labels)], labels[n % len(labels)], int(pairs[n]))
            for n in np.flatnonzero(pairs)
        ]
    if options.positive is None:
        counts.blocks.insert(
            0,
            exclusive_overall(truth == guess, truth != guess)
            if task == "textcat"
            else summed(counts.blocks, SEVEN),
        )
    return counts, has, given


def _label(wanted: object, labels: Sequence[str]) -> str:
    by_key = {spelling_key(label): label for label in labels}
    key = spelling_key(as_text(wanted))
    if key not in by_key:
        key = _OTHER_NOTATION.get(key, key)
    if key not in by_key:
        raise unknown("label", as_text(wanted), labels)
    return by_key[key]


def _refuse_scores(gold: Counter[str], predicted: Counter[str]) -> None:
    """Refuse predictions that are scores between 0 and 1, which would nearly all count as wrong."""
    gold_keys = set(map(spelling_key, gold))
    strangers = [label for label in predicted if spelling_key(label) not in gold_keys]
    if scores := [label for label in strangers if _FRACTION.fullmatch(label.strip())]:
        raise InputError(
            f"The predicted column holds scores, such as {listing(scores, 3)}, and not labels.",
            "Give a column of predicted labels as `predicted`, and the scores as `probability`.",
        )


def _one_spelling(gold: Counter[str], predicted: Counter[str], notes: list[str]) -> dict[str, str]:
    """The gold column's spelling of each label, so that `Yes` against `yes` is no error."""
    spelling = common_spellings(
        predicted + Counter({label: len(predicted) + predicted.total() for label in gold})
    )
    gold_keys = {spelling_key(label): spelling[label] for label in gold}
    if gold_keys.keys() <= {"0", "1"} or gold_keys.keys() <= {"false", "true"}:
        for label in predicted:
            twin = _OTHER_NOTATION.get(spelling_key(label), "")
            spelling[label] = gold_keys.get(twin, spelling[label])
    if changed := [f"{old!r} as {new!r}" for old, new in spelling.items() if old != new]:
        notes.append(
            f"Labels that differ only in spelling were read as one: {', '.join(changed[:5])}."
        )
    check_labels_meet(
        {spelling[label] for label in gold}, {spelling[label] for label in predicted}, notes
    )
    return spelling


def check_labels_meet(gold: set[str], predicted: set[str], notes: list[str]) -> None:
    if not gold:
        raise InputError("There are no gold labels to score against.", "Check the task.")
    if predicted and not gold & predicted:
        problem = (
            f"The gold labels ({listing(sorted(gold))}) and the predicted ones "
            f"({listing(sorted(predicted))}) never match."
        )
        raise InputError(problem, "Rename one side's labels to the other's.")
    if extra := sorted(predicted - gold):
        never = (
            f" {listing(sorted(gold - predicted))} is never predicted: are these the same?"
            if gold - predicted
            else ""
        )
        notes.append(
            f"Predicted but in no gold annotation, and so always wrong: {listing(extra)}.{never}"
        )


def _forecasts(
    frame: pd.DataFrame,
    probability: str | Mapping[str, str],
    has: dict[str, Array],
    given: dict[str, Array],
    item: Array,
    options: Options,
) -> list[Forecasts]:
    if isinstance(probability, str) and options.positive is None:
        right = np.all([has[label] == given[label] for label in has], axis=0)
        outcomes = [(ALL, probability, right)]
    else:
        named = {options.positive: probability} if isinstance(probability, str) else probability
        outcomes = [
            (label := _label(wanted, list(has)), column, has[label])
            for wanted, column in named.items()
        ]
    forecasts = []
    for label, column, outcome in outcomes:
        values = _numbers(frame, column, options)
        _refuse_rows(frame, column, (values < 0) | (values > 1), "are not between 0 and 1")
        forecasts.append(Forecasts(label, np.arange(len(frame)), values, outcome[item]))
    return forecasts
