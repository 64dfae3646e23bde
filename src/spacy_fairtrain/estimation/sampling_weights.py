"""How many rows each checked row stands for, and whether they can be a random sample at all."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import chdtrc, pdtrc

from ..audit.groups import CROSS, Coded, as_text, coded
from ..errors import InputError, listing
from ..fields.scales import Scale
from ..fields.values import find_name
from ..messages import Message
from ..tasks.counts import Array

PREDICTED = "predicted label"
_UNEVEN_BELOW = 0.01
_MOST_KINDS = 50
_GLANCE = 500
_DRAW = "Draw a random sample with `fairtrain count --draw 200`."


@dataclass(frozen=True, kw_only=True)
class Drawn:
    """What a sample has recorded of its own drawing."""

    weights: Array
    """One over the chance of each checked row, in the table's order."""
    by: Sequence[str]
    rows: int
    strata_lacking: int
    """The number of strata in which no row has an answer."""


class Weighted(NamedTuple):
    weights: Array
    """For each checked row, the unchecked ones that it stands for."""
    is_unrepresented: Array
    """Marks the rows of those kinds of which none was checked."""
    growth: Array | None = None
    """For each checked row, by what factor those have multiplied since the draw."""


def crossed(attributes: Sequence[Coded], rows: int) -> Array:
    """Give each row the number of its combination of groups."""
    key = np.zeros(rows, dtype=int)
    for attribute in attributes:
        key = pd.factorize(key * len(attribute.names) + attribute.codes)[0]
    return key


def recorded_weights(
    drawn: Drawn, groups: Mapping[str, Coded], is_checked: Array, notes: list[Message]
) -> Weighted:
    """Weight a sample as it was drawn. If the table has been cut down, match its groups too."""
    rows = len(is_checked)
    if drawn.strata_lacking:
        raise InputError(
            f"The sample was drawn from each group of {listing(drawn.by, quote=str)}, and "
            f"{drawn.strata_lacking} of these have no answer yet.",
            "Fill in the sample from the top, and skip no row.",
        )
    as_drawn = np.maximum(drawn.weights - 1, 0)
    if rows == drawn.rows:
        return Weighted(as_drawn, np.zeros(rows, dtype=bool))
    candidates = _candidates(groups)
    if rows < drawn.rows:
        sentence = (
            f"WARNING: The table has {rows:,} of the {drawn.rows:,} rows that the sample was drawn "
            "from. The checked rows among them are random for it, unless their answers decided "
            "which rows were kept."
        )
        notes.append(Message("table_changed", sentence, "warning"))
        return _matched(candidates, is_checked, drawn.weights, 1, notes)[0]
    sentence = (
        f"WARNING: The sample was drawn from {drawn.rows:,} rows, and the table now has {rows:,}. "
        "Nothing is known of the system's errors in the others, so the intervals of shares allow "
        "for any label in them. For narrower ones, count the table as it was, or draw a new sample."
    )
    notes.append(Message("table_changed", sentence, "warning"))
    # The sample speaks for the rows that it was drawn from. Matching shows where the others are.
    matched = _matched(candidates, is_checked, drawn.weights, 1, [])[0]
    return Weighted(
        as_drawn, matched.is_unrepresented, matched.weights / np.maximum(as_drawn, 1e-9)
    )


def inferred_weights(
    frame: pd.DataFrame,
    attributes: Mapping[str, Coded],
    ignored: Collection[str],
    is_checked: Array,
    units: Array,
    notes: list[Message],
) -> Weighted:
    """Weight checked rows of unknown origin, where some kinds were plainly more often checked.

    The kinds are the `attributes` and those of any other column, since a sample may have been
    drawn by one column and be counted by another. Rows that are no random sample are refused.
    """
    if is_checked.all():
        return Weighted(np.zeros(len(frame)), ~is_checked)
    sizes = np.bincount(units[is_checked])
    share_of_unit = sizes / np.maximum(np.bincount(units)[: len(sizes)], 1)
    # Rows that were checked unit by unit fall into the groups less evenly than single rows do.
    clustering = max(1.0, float((sizes**2 * share_of_unit).sum() / sizes.sum()))
    others = dict(_other_kinds(frame, [*attributes, *ignored], is_checked))
    candidates = _candidates(attributes) | others
    equal = np.ones(int(is_checked.sum()))
    weighted, uneven = _matched(candidates, is_checked, equal, clustering, notes)
    in_doubt = np.ones(len(frame), dtype=bool)
    in_doubt[np.flatnonzero(is_checked)[weighted.weights == 0]] = False
    if _stand_together(units[in_doubt], is_checked[in_doubt]):
        _refuse_if_sorted(frame, ignored, uneven, notes)
    unnamed = [name for name in uneven if name in others or name == PREDICTED]
    if not weighted.weights.any() or (unnamed and weighted.is_unrepresented.mean() > 0.05):
        raise InputError(
            f"The checked rows are no random sample: they differ from the others in "
            f"{listing(uneven, quote=str)}, and {weighted.is_unrepresented.sum():,} rows are of "
            "a kind of which none was checked.",
            _DRAW,
        )
    return weighted


def _candidates(attributes: Mapping[str, Coded]) -> dict[str, Array]:
    candidates = {name: each.codes for name, each in attributes.items()}
    groups = {name: each for name, each in attributes.items() if name != PREDICTED}
    if len(groups) > 1:
        rows = len(next(iter(candidates.values())))
        candidates[CROSS.join(groups)] = crossed(list(groups.values()), rows)
    return candidates


def _other_kinds(
    frame: pd.DataFrame, ignored: Collection[str], is_checked: Array
) -> Iterator[tuple[str, Array]]:
    """Yield the columns that have few values, and in quarters those of numbers or dates."""
    for name, cells in frame.items():
        if find_name(str(name), ignored):
            continue
        glance = coded(cells.iloc[:: max(1, len(cells) // _GLANCE)]).names
        if len(glance) <= _MOST_KINDS and len((column := coded(cells)).names) <= _MOST_KINDS:
            codes = column.codes
            is_empty = np.array([not value.strip() for value in column.names])[codes]
        elif (numbers := _as_numbers(cells, glance)) is not None:
            is_empty = np.isnan(numbers)
            edges = np.nanquantile(numbers, [0.25, 0.5, 0.75])
            codes = np.where(is_empty, 4, np.searchsorted(edges, numbers))
        else:
            continue
        # Such a column tells of the checking itself: who did it, or their remarks.
        marks_checked = np.ptp(codes[~is_checked]) == 0 and (
            is_empty[~is_checked].all() or codes[~is_checked][0] not in codes[is_checked]
        )
        if not marks_checked:
            yield str(name), codes


def _as_numbers(cells: pd.Series, glance: Sequence[str]) -> Array | None:
    if pd.api.types.is_numeric_dtype(cells):
        return np.asarray(cells.to_numpy(dtype=float, na_value=np.nan))
    if max(map(len, glance)) > 40:
        return None
    numbers = pd.to_numeric(cells.astype(str).str.replace(",", "."), errors="coerce")
    if numbers.notna().mean() > 0.9:
        return np.asarray(numbers.where(np.isfinite(numbers)).to_numpy(float))
    if not Scale(glance, ".").is_dates:
        return None
    column = coded(cells)
    places = Scale(column.names, ".").places
    middles = [places[value].middle if value in places else np.nan for value in column.names]
    return np.asarray(np.array(middles)[column.codes]) if places else None


def _matched(
    candidates: dict[str, Array],
    is_checked: Array,
    weights: Array,
    clustering: float,
    notes: list[Message],
) -> tuple[Weighted, list[str]]:
    """Post-stratify by each candidate in turn by which the weighted sample is plainly uneven."""
    rows = len(is_checked)
    strata, uneven = np.zeros(rows, dtype=int), []
    clustering *= len(weights) * (weights @ weights) / weights.sum() ** 2
    in_table = np.zeros(rows)
    in_table[is_checked] = weights / weights.mean()
    while chances := {
        name: _chance(codes, strata, in_table, clustering) for name, codes in candidates.items()
    }:
        name = min(chances, key=chances.__getitem__)
        if chances[name] >= _UNEVEN_BELOW / len(chances):
            break
        uneven.append(name)
        strata = pd.factorize(strata * rows + candidates.pop(name))[0]
    if uneven:
        sentence = (
            f"The share of checked rows differs by {listing(uneven, quote=str)}, so they were "
            "weighted to match the whole table."
        )
        notes.append(Message("sample_weighted", sentence))
    checked = np.bincount(strata, in_table)
    scale = np.bincount(strata, ~is_checked) / np.maximum(checked, 1e-12)
    return Weighted((in_table * scale[strata])[is_checked], (checked == 0)[strata]), uneven


def _chance(codes: Array, strata: Array, checked: Array, clustering: float) -> float:
    """Return how likely so uneven a sample is, if within each stratum it was drawn at random."""
    cells = pd.factorize(strata * len(codes) + codes)[0]
    share = (np.bincount(strata, checked) / np.bincount(strata))[strata]
    expected, variance = np.bincount(cells, share), np.bincount(cells, share * (1 - share))
    # With fewer than one expected, a single checked unit would look like a design.
    squares = (np.bincount(cells, checked) - expected) ** 2 / np.maximum(variance, clustering)
    dof = cells.max() - strata.max()
    return float(chdtrc(dof, squares.sum() / clustering)) if dof else 1.0


def _stand_together(units: Array, is_checked: Array) -> bool:
    """Tell whether the checked units follow each other in a few runs, far beyond chance."""
    marks = np.bincount(pd.factorize(units)[0], is_checked) > 0
    count, neighbours = int(marks.sum()), int((marks[1:] & marks[:-1]).sum())
    expected = count * (count - 1) / len(marks)
    is_far = neighbours > 3 and neighbours - expected > 0.7 * (count - 1 - expected)
    return bool(is_far and pdtrc(neighbours - 1, expected) < 1e-3)


def _refuse_if_sorted(
    frame: pd.DataFrame, ignored: Collection[str], uneven: Sequence[str], notes: list[Message]
) -> None:
    """Allow rows that stand together only where nothing speaks against a shuffled table."""
    ordered = [
        str(name)
        for name, cells in frame.items()
        if not find_name(str(name), ignored) and _is_in_order(cells)
    ]
    if not ordered and not uneven:
        sentence = (
            "WARNING: The checked rows stand together. They are a random sample only if the table "
            "was shuffled before they were chosen, or sorted afterwards."
        )
        notes.append(Message("checked_rows_together", sentence, "warning"))
        return
    sign = f"the table is sorted by {listing(ordered, 3, str)}"
    if not ordered:
        sign = f"differ from the others in {listing(uneven, 3, str)}"
    raise InputError(
        f"The checked rows are no random sample: they stand together, and {sign}.",
        f"{_DRAW} If you drew whole books or authors, name them as the unit.",
    )


def _is_in_order(cells: pd.Series) -> bool:
    texts = cells.iloc[:: max(1, len(cells) // _GLANCE)].map(as_text).str.casefold()
    texts = texts[texts != ""]
    return texts.nunique() > 1 and any(
        each.is_monotonic_increasing or each.is_monotonic_decreasing
        for each in (texts, pd.to_numeric(texts, errors="coerce"))
    )
