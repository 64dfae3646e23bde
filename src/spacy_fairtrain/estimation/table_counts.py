"""Counts and regressions from any system's labels, corrected by a checked random sample."""

import logging
from collections.abc import Mapping, Sequence

import pandas as pd

from ..audit.groups import Options, as_names
from ..fields.bins import Bins
from ..messages import Message, dump_messages
from . import messages as sentences
from .formulas import Formula
from .table_study import Columns, study_of, table_regressions
from .tables import estimate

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
    columns = Columns(
        gold=gold,
        predicted=predicted,
        groups=as_names(groups),
        unit=unit,
        task=task,
        labels=as_names(labels),
        options=options,
    )
    notes: list[Message] = []
    return _with_notes(estimate(study_of(frame, columns, notes)).counts, notes, unit)


def corrected_regression(
    frame: pd.DataFrame,
    formula: str,
    *,
    gold: str,
    predicted: str,
    positive: object = None,
    family: str | None = None,
    unit: str | None = None,
    task: str = "textcat",
    decimal: str | None = None,
    labels: Sequence[str] = (),
) -> pd.DataFrame:
    """Fit a regression on a system's labels, corrected for its errors by the checked rows.

    The result has a row for each term: `estimate`, its standard `error` and its 95% interval,
    `raw` with the system's labels taken as true, and `checked_only`. What a reader must know of
    it is logged, and is in its `attrs["notes"]`.

    Args:
        frame: A table with a row for each text of the whole corpus.
        formula: Such as "topic ~ year + gender". It names `predicted` on either side.
        gold: The column of checked labels. It is filled in for a random part, and empty elsewhere.
        predicted: The column of the system's labels.
        positive: The label that counts as 1. Without it, a predictor has a term for each class.
        family: "linear", "logistic" or "poisson". The default is logistic for an outcome of
            0 or 1, and else linear.
        unit: The column whose values are independent of each other, such as the author.
        task: "textcat", "textcat_multilabel" or, if the system gives a number, "regression".
        decimal: The decimal mark of numbers that are given as text, where it is unclear.
        labels: All the labels, if the checked rows lack some. No other reply is then counted.
    """
    parsed, options = Formula(formula), Options(decimal=decimal)
    columns = Columns(
        gold=gold,
        predicted=predicted,
        unit=unit,
        task=task,
        labels=as_names(labels),
        options=options,
    )
    notes: list[Message] = []
    study = study_of(frame, columns, notes)
    (fitted,) = table_regressions(
        frame, study, columns, parsed, positive=positive, family=family, notes=notes
    )
    fitted.table.attrs["family"] = fitted.family
    return _with_notes(fitted.table, notes, unit)


def _with_notes(table: pd.DataFrame, notes: list[Message], unit: str | None) -> pd.DataFrame:
    table.attrs |= dump_messages([*notes, sentences.random_rows_assumed(has_unit=bool(unit))])
    for note in notes:
        if note.severity == "warning":
            _log.warning("%s", note)
    return table
