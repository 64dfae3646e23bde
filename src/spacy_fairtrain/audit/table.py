"""Auditing a table of predictions from any system."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..errors import InputError, unknown
from ..fields.bins import Bins
from ..messages import Message
from ..metrics import ALL
from ..tasks import Task, all_tasks
from ..tasks.classes import Classes, Decisions
from ..tasks.counts import Counts, Forecasts, error_block
from ..tasks.generation import Generation
from ..text.replies import NO_LABEL
from . import messages as auditing
from .analysis import Counted, analyse
from .columns import (
    column_of,
    labels_in,
    labels_of,
    numbers_of,
    refuse_rows,
    refuse_too_many,
    sampling_of,
    texts_of,
    true_numbers,
)
from .default_unit import settle_unit
from .examples import keep_one_label
from .fields import read_fields
from .groups import Coded, Options, as_names, coded, unit_codes
from .labels import find_label, one_spelling
from .reply_labels import folded_column, predicted_numbers
from .result import Audit
from .stats.intervals import Array
from .stats.unit_counts import Items


class _Merged(NamedTuple):
    """Rows that agree in every column, merged into items, which are far fewer."""

    item_of_row: Array
    first_rows: Array
    """One row of each item."""
    sizes: Array


def audit_table(
    frame: pd.DataFrame,
    *,
    gold: str | Sequence[str],
    predicted: str,
    groups: Sequence[str],
    unit: str | None = None,
    task: str = "textcat",
    probability: str | Mapping[str, str] | None = None,
    reference: Mapping[str, object] | None = None,
    intersections: Sequence[Sequence[str]] = (),
    bins: Mapping[str, Bins] | None = None,
    positive: object = None,
    epsilon: float = 0.8,
    max_groups: int = 50,
    decimal: str | None = None,
    trends: Sequence[str] = (),
    adjust_for: Sequence[str] = (),
) -> Audit:
    """Audit a table of predictions, with a row for each text.

    Args:
        frame: The table. A column `sampling_weight` says how many texts each row stands for.
        gold: The column of true labels, numbers or texts. Generated text may have several.
        predicted: The column of predicted ones.
        groups: The columns to compare by.
        unit: The column whose values are independent of each other, such as the author. Without
            it, one that names an author or a volume is taken; "none" makes each row a unit.
        task: "textcat", "textcat_multilabel", "regression" or "generation".
        probability: The column with the probability of the `positive` label, or else of the
            predicted one; or a column for each label.
        reference: For an attribute, the group to compare with. Without it, the largest.
        intersections: Combinations of attributes to compare too.
        bins: For an attribute of numbers or dates, a width or the edges of its groups.
        positive: The one label to audit.
        epsilon: The lower edge of the band that counts as a small difference.
        max_groups: The most groups that one attribute may have.
        decimal: The decimal mark of numbers that are given as text, where it is unclear.
        trends: Fields of numbers or dates along which to look for a drift in the scores. A
            group attribute of numbers or dates gets a trend without being named here.
        adjust_for: Fields to hold equal, so that the ratios are also adjusted for them.
    """
    options = Options.among(locals())
    notes: list[Message] = []
    taken = [*as_names(groups), *as_names(gold), predicted]
    unit = settle_unit(unit, map(str, frame), taken, lambda n: coded(column_of(frame, n)), notes)
    counted = count_table(
        frame, gold, predicted, groups, unit, task=task, probability=probability, options=options
    )
    counted.notes += notes
    return analyse(counted)


def count_table(
    frame: pd.DataFrame,
    gold: str | Sequence[str],
    predicted: str,
    groups: Sequence[str],
    unit: str | None,
    *,
    task: str,
    probability: str | Mapping[str, str] | None,
    options: Options,
) -> Counted:
    """Check a table and count its rows. `audit_table` describes the arguments."""
    kind, golds = task_for_table(task), as_names(gold)
    if (kind.numeric or not kind.has_labels) and (probability or options.positive is not None):
        raise InputError(f"`positive` and `probability` are for classes, and the task is {task}.")
    if not golds or (len(golds) > 1 and kind.has_labels):
        raise InputError(f"The task {task} needs one gold column, and {len(golds)} are named.")
    if not len(frame):
        raise InputError("The table has no rows.")
    notes: list[Message] = []
    columns = {name: coded(column_of(frame, name)) for name in options.fields(groups)}
    unit_names = coded(column_of(frame, unit)) if unit else None
    units = unit_codes(unit, unit_names, notes) if unit and unit_names else None
    if (sampling := sampling_of(frame, options.decimal)) is not None:
        notes.append(auditing.passages_weighted())
    if isinstance(kind, Generation):
        texts = texts_of(frame, golds, predicted)
        merged, counts = _unmerged(len(frame)), kind.count_texts(*texts)
        notes += kind.notes_on_texts(*texts)
    elif kind.numeric:
        numbers = (
            true_numbers(frame, golds[0], options.decimal),
            predicted_numbers(frame, predicted, options.decimal),
        )
        merged, counts = _unmerged(len(frame)), Counts([error_block(*numbers)])
    else:
        answers = [labels_of(frame, name, kind) for name in (golds[0], predicted)]
        named = [options.positive, *(probability if isinstance(probability, Mapping) else ())]
        answers[1] = folded_column(answers[0], answers[1], kind, named, notes)
        codes = [column.codes for column in (*answers, *columns.values())]
        merged = _unmerged(len(frame))
        if sampling is None:
            merged = _merge_rows(codes if units is None else [*codes, units])
        truth, guess = (column.take(merged.first_rows) for column in answers)
        sizes = Items(merged.sizes, None, sampling).counted()
        assert isinstance(kind, Classes)
        decisions = _decisions(truth, guess, sizes, kind, notes)
        counts = kind.count_decisions(decisions)
        if probability:
            counts.forecasts = _forecasts(
                frame, probability, decisions, merged.item_of_row, kind, options
            )
        if options.positive is not None:
            keep_one_label(counts, find_label(options.positive, decisions.labels))
    columns = {name: column.take(merged.first_rows) for name, column in columns.items()}
    unit_names = unit_names and unit_names.take(merged.first_rows)
    attributes, fields = read_fields(columns, groups, unit_names, merged.sizes, options, notes)
    items = Items(merged.sizes, None if units is None else units[merged.first_rows], sampling)
    return Counted(
        kind, counts, items, merged.item_of_row, attributes, fields, unit, options, notes
    )


def task_for_table(name: str) -> Task:
    tasks = {task.name: task for task in all_tasks().values() if task.level == "text"}
    if name not in tasks:
        raise unknown("task for a table called", name, tasks)
    return tasks[name]


def _unmerged(rows: int) -> _Merged:
    return _Merged(np.arange(rows), np.arange(rows), np.ones(rows))


def _merge_rows(columns: Sequence[Array]) -> _Merged:
    key, possible_keys = np.zeros(len(columns[0]), dtype="int64"), 1
    for column in columns:
        size = int(column.max()) + 1
        if possible_keys * size > 2**62:  # renumber, or the key would overflow
            key, possible_keys = pd.factorize(key)[0], len(key)
        key *= size
        key += column
        possible_keys *= size
    item_of_row, distinct = pd.factorize(key)
    first_rows = np.empty(len(distinct), dtype="int64")
    first_rows[item_of_row] = np.arange(len(item_of_row))
    return _Merged(item_of_row, first_rows, np.bincount(item_of_row).astype(float))


def _decisions(
    gold: Coded, predicted: Coded, sizes: Array, task: Task, notes: list[Message]
) -> Decisions:
    def frequencies(column: Coded) -> Counter[str]:
        return Counter(label for cell in column.names for label in labels_in(cell, task))

    spelling = one_spelling(frequencies(gold), frequencies(predicted), notes)
    labels = sorted(set(spelling.values()))
    if task.exclusive and len({spelling[cell] for cell in gold.names}) == 1:
        sentence = "Every row has the same gold class, so the scores say nothing of any other."
        notes.append(Message("one_gold_class", sentence))
    refuse_too_many(labels, task)

    def marks(column: Coded) -> Array:
        cells = [{spelling[label] for label in labels_in(cell, task)} for cell in column.names]
        return np.asarray(np.array([[x in cell for x in labels] for cell in cells])[column.codes])

    has, given = marks(gold), marks(predicted)
    return Decisions(labels, has, given, given, np.ones_like(has), sizes)


def _forecasts(
    frame: pd.DataFrame,
    probability: str | Mapping[str, str],
    decisions: Decisions,
    item_of_row: Array,
    task: Task,
    options: Options,
) -> list[Forecasts]:
    """Pair each column of probabilities with whether they came true."""

    def forecast(label: str, column: str, came_true: Array) -> Forecasts:
        values = numbers_of(frame, column, options.decimal)
        refuse_rows(frame, column, (values < 0) | (values > 1), "are not between 0 and 1")
        return Forecasts(label, np.arange(len(frame)), values, came_true[item_of_row])

    has = dict(zip(decisions.labels, decisions.has.T, strict=True))
    is_right = np.asarray((decisions.has == decisions.given).all(axis=1))
    if isinstance(probability, str) and options.positive is None:
        return [forecast(ALL, probability, is_right)]
    columns = {options.positive: probability} if isinstance(probability, str) else probability
    labelled = {find_label(wanted, list(has)): column for wanted, column in columns.items()}
    each = [forecast(label, column, has[label]) for label, column in labelled.items()]
    if labelled.keys() < has.keys() - {NO_LABEL}:
        return each
    rows, values, came_true = (np.array([one[n] for one in each]) for n in (1, 2, 3))
    if task.exclusive:
        return [Forecasts(ALL, rows[0], values.max(axis=0), is_right[item_of_row]), *each]
    return [Forecasts(ALL, rows.T.ravel(), values.T.ravel(), came_true.T.ravel()), *each]
