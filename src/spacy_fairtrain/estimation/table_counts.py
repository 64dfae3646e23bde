"""Counts from any system's labels, corrected by a random sample that a person has checked."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from ..audit.columns import column_of, is_blank, numbers_of
from ..audit.groups import CROSS, Coded, Options, as_names, coded, make_groups, unit_codes, whole
from ..audit.reply_labels import predicted_numbers
from ..audit.table import task_for_table
from ..errors import InputError, listing
from ..fields.bins import Bins
from ..messages import Message, dump_messages, load_messages
from ..metrics import ALL
from ..schema import VALUE_KEY
from ..tasks import Task
from ..tasks.counts import Array
from .counted_labels import label_amounts
from .difference_estimator import Errors, corrected_by_rows, corrected_count

COLUMNS = [
    "attribute", "group", "label", "documents", "checked", "raw", "corrected", "low", "high",
    "raw_rate", "corrected_rate", "rate_low", "rate_high", "annotated_units", "note",
]  # fmt: skip
_UNEVEN_BELOW = 0.01
_PREDICTED = "predicted label"
_log = logging.getLogger("spacy_fairtrain")


def corrected_counts(
    frame: pd.DataFrame,
    *,
    gold: str,
    predicted: str,
    groups: Sequence[str] = (),
    unit: str | None = None,
    task: str = "textcat",
    intersections: Sequence[Sequence[str]] = (),
    bins: Mapping[str, Bins] | None = None,
    max_groups: int = 50,
    decimal: str | None = None,
    labels: Sequence[str] = (),
) -> pd.DataFrame:
    """Count each label in each group: as a system did, and corrected for the system's errors.

    What a reader must know of the result is logged, and is in its `attrs["notes"]`.

    Args:
        frame: A table with a row for each text of the whole corpus.
        gold: The column of checked labels. It is filled in for a random part, and empty elsewhere.
        predicted: The column of the system's labels.
        groups: The columns to count by.
        unit: The column whose values are independent of each other, such as the author.
        task: "textcat", "textcat_multilabel" or, to sum a number, "regression".
        intersections: Combinations of attributes to count by too.
        bins: For an attribute of numbers or dates, a width or the edges of its groups.
        max_groups: The most groups that one attribute may have.
        decimal: The decimal mark of numbers that are given as text, where it is unclear.
        labels: All the labels, if the checked rows lack some. No other reply is then counted.
    """
    options = Options({}, intersections, bins or {}, max_groups=max_groups, decimal=decimal)
    counts = count_frame(
        frame, gold, predicted, as_names(groups), unit, task, options, as_names(labels)
    )
    for note in load_messages(counts.attrs):
        if note.severity == "warning":
            _log.warning("%s", note)
    return counts


def count_frame(
    frame: pd.DataFrame,
    gold: str,
    predicted: str,
    groups: Sequence[str],
    unit: str | None,
    task: str,
    options: Options,
    labels: Sequence[str] = (),
) -> pd.DataFrame:
    """Do the work of `corrected_counts`."""
    kind = task_for_table(task)
    notes: list[Message] = []
    if not kind.has_labels:
        raise InputError(f"The task {task} has no labels to count.")
    if labels and kind.numeric:
        raise InputError("`labels` is for classes, and not for numbers.")
    is_checked = ~is_blank(coded(column_of(frame, gold))) if len(frame) else np.zeros(0, bool)
    if not is_checked.any():
        raise InputError(
            f"No row has a value in {gold!r}, so the system's errors are not known.",
            "Check a random sample first. `fairtrain count --draw 200` draws one.",
        )
    attributes = read_groups(frame, groups, options, notes)
    units = (
        unit_codes(unit, coded(column_of(frame, unit)), notes) if unit else np.arange(len(frame))
    )
    strata = dict(attributes)
    if kind.numeric:
        given = predicted_numbers(frame, predicted, options.decimal)
        amounts = {VALUE_KEY: (given, numbers_of(frame[is_checked], gold, options.decimal))}
    else:
        cells = coded(column_of(frame, predicted))
        answers = coded(column_of(frame[is_checked], gold))
        amounts, strata[_PREDICTED] = label_amounts(cells, answers, is_checked, labels, kind, notes)
    sample = _Sample(is_checked, units[is_checked], *_weights(strata, is_checked, units, notes))
    rows = [
        (name, *row)
        for name, attribute in {ALL: whole(len(frame)), **attributes}.items()
        for row in sample.rows(attribute, amounts, kind)
    ]
    counts = pd.DataFrame(rows, columns=COLUMNS)
    sentence = (
        "The corrected counts assume that the checked rows were drawn at random. If they were "
        "picked for being legible, famous or doubtful, the correction can be wrong."
    )
    sentence += "" if unit else " If whole books or authors were drawn, name them as the unit."
    counts.attrs |= dump_messages([*notes, Message("random_rows_assumed", sentence)])
    return counts


def read_groups(
    frame: pd.DataFrame, groups: Sequence[str], options: Options, notes: list[Message]
) -> dict[str, Coded]:
    columns = {name: coded(column_of(frame, name)) for name in groups}
    return make_groups(columns, None, options, notes)


def crossed(attributes: Sequence[Coded], rows: int) -> Array:
    """Give each row the number of its combination of groups."""
    key = np.zeros(rows, dtype=int)
    for attribute in attributes:
        key = pd.factorize(key * len(attribute.names) + attribute.codes)[0]
    return key


def _weights(
    candidates: Mapping[str, Coded], is_checked: Array, units: Array, notes: list[Message]
) -> tuple[Array, Array]:
    """Weight the checked rows, where some kinds of row were plainly more likely to be checked.

    Also mark the rows of those kinds of which none was checked.
    """
    rows = len(is_checked)
    sizes = np.bincount(units[is_checked])
    share_of_unit = sizes / np.maximum(np.bincount(units)[: len(sizes)], 1)
    # Rows that were checked unit by unit fall into the groups less evenly than single rows do.
    clustering = max(1.0, float((sizes**2 * share_of_unit).sum() / sizes.sum()))
    strata = np.zeros(rows, dtype=int)
    groups = [each for name, each in candidates.items() if name != _PREDICTED]
    tried = {name: each.codes for name, each in candidates.items()}
    if len(groups) > 1:
        tried[CROSS.join(name for name in candidates if name != _PREDICTED)] = crossed(groups, rows)
    uneven: list[str] = []
    while chances := {
        name: _chance(codes, strata, is_checked, clustering) for name, codes in tried.items()
    }:
        name = min(chances, key=chances.__getitem__)
        if chances[name] >= _UNEVEN_BELOW / len(chances):
            break
        uneven.append(name)
        strata = pd.factorize(strata * rows + tried.pop(name))[0]
    if uneven:
        sentence = (
            f"The share of checked rows differs by {listing(uneven, quote=str)}, so they were "
            "weighted to match the whole table."
        )
        notes.append(Message("sample_weighted", sentence))
    checked = np.bincount(strata, is_checked)
    weights = (np.bincount(strata) - checked) / np.maximum(checked, 1)
    return weights[strata[is_checked]], (checked == 0)[strata]


def _chance(codes: Array, strata: Array, is_checked: Array, clustering: float) -> float:
    """Return how likely so uneven a sample is, if within each stratum it was drawn at random."""
    cells = pd.factorize(strata * len(codes) + codes)[0]
    share = (np.bincount(strata, is_checked) / np.bincount(strata))[strata]
    expected, variance = np.bincount(cells, share), np.bincount(cells, share * (1 - share))
    # With fewer than one expected, a single checked row would look like a design.
    squares = (np.bincount(cells, is_checked) - expected) ** 2 / np.maximum(variance, 1)
    dof = cells.max() - strata.max()
    return float(chdtrc(dof, squares.sum() / clustering)) if dof else 1.0


@dataclass(frozen=True)
class _Sample:
    is_checked: Array
    units: Array
    """For each checked row."""
    weights: Array
    """For each checked row, the unchecked ones that it stands for."""
    is_unrepresented: Array

    def rows(
        self, attribute: Coded, amounts: Mapping[str, tuple[Array, Array]], task: Task
    ) -> list[tuple[Any, ...]]:
        rows = []
        for code, group in enumerate(attribute.names):
            inside = attribute.codes == code
            size, own = int(inside.sum()), inside[self.is_checked]
            units = len(np.unique(self.units[own]))
            for label, (given, has) in amounts.items():
                raw = float(given[inside].sum())
                values, note = self._corrected(inside, given, has, task)
                rates = [count / size for count in (raw, *values)]
                rows.append((group, label, size, int(own.sum()), raw, *values, *rates, units, note))
        return rows

    def _corrected(
        self, inside: Array, given: Array, has: Array, task: Task
    ) -> tuple[Sequence[float], str]:
        """Return the corrected count with its bounds, and a note where there is no estimate."""
        own, unchecked = inside[self.is_checked], inside & ~self.is_checked
        known, size = float(has[own].sum()), int(unchecked.sum())
        if not size:
            return [known] * 3, "every row is checked, so this is the gold count"
        if self.is_unrepresented[inside].any():
            return [np.nan] * 3, "not corrected: the sample is uneven, and lacks some kind of row"
        own &= self.weights > 0
        if len(np.unique(self.units[own])) < 2:
            return [np.nan] * 3, "not corrected: fewer than two checked units"
        residual = has[own].astype(float) - given[self.is_checked][own]
        raw = known + float(given[unchecked].sum())
        errors = Errors.by_unit(self.units[own], self.weights[own], 1, residual, residual**2)
        if task.numeric:
            return corrected_count(raw, size, errors, skewed=False), ""
        if (errors.sizes == 1).all():
            values = corrected_by_rows(raw, size, residual)
        else:
            values = corrected_count(raw, size, errors)
        return np.clip(values, known, known + size).tolist(), ""
