"""Spearman's correlation for pairs of texts with a number: the model's, and the plain cosine's."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.stats import rankdata
from spacy.training import Example

from ..audit.contrast import Estimate
from ..audit.examples import metadata_column, units_of
from ..audit.messages import correlation
from ..audit.stats.intervals import Array, kish_dof, quietly, t_quantile
from ..display.formatting import with_interval
from ..fields.bins import MISSING, group_order
from ..messages import Message
from ..metrics import ALL
from ..schema import VALUE_KEY

_MOST_PARTS = 100
"""With more units than this, the jackknife leaves out a part of them at a time."""
_FEWEST_PAIRS = 5
_ALMOST_ONE = 1 - 1e-9
_UNKNOWN = Estimate(np.nan, np.nan, np.nan)


def correlation_rows(examples: Sequence[Example], groups: Sequence[str]) -> list[dict[str, Any]]:
    """List the rows of correlations.csv: for all pairs, and then for each group."""
    docs = [example.reference for example in examples]
    gold = np.array([doc.cats[VALUE_KEY] for doc in docs])
    predicted = np.array([example.predicted.cats[VALUE_KEY] for example in examples])
    cosines = np.array([example.predicted.user_data.get("cosine", np.nan) for example in examples])
    units = np.asarray(units_of(docs, None, [])[0].units)
    members = {(ALL, ALL): np.ones(len(docs), dtype=bool)}
    for name in groups:
        column = metadata_column(docs, name)
        for group in sorted(column.names, key=group_order):
            members[name, group or MISSING] = column.codes == column.names.index(group)
    rows = []
    for (attribute, group), own in members.items():
        row = {"attribute": attribute, "group": group, "pairs": int(own.sum())}
        row["units"] = len(np.unique(units[own]))
        estimates = correlations(gold[own], predicted[own], cosines[own], units[own])
        for name, each in zip(("spearman", "cosine", "difference"), estimates, strict=True):
            row |= each.columns(name)
        rows.append(row)
    return rows


def correlation_note(row: dict[str, Any]) -> Message:
    model, cosine, difference = (
        Estimate(row[name], row[f"{name}_low"], row[f"{name}_high"])
        for name in ("spearman", "cosine", "difference")
    )
    sentence = correlation(model)
    if np.isnan(model.value):
        sentence = (
            "There is no Spearman's correlation: the pairs are too few, or their numbers equal."
        )
    elif not np.isnan(cosine.value):
        verdict = "not clearly better or worse"
        if difference.low > 0 or difference.high < 0:
            verdict = "clearly better" if difference.value > 0 else "clearly worse"
        sentence += (
            " The plain cosine of the two texts, with no training, has "
            f"{with_interval(*cosine, 3)}. The difference is {with_interval(*difference, 3)}, so "
            f"the model ranks the pairs {verdict}."
        )
    return Message("correlation", sentence)


@quietly
def correlations(gold: Array, first: Array, second: Array, units: Array) -> list[Estimate]:
    """Estimate two systems' correlations with the gold numbers, and the first less the second.

    The variance is the jackknife's over units, on Fisher's scale, and no less than independent
    pairs would give. The difference joins the two intervals by the MOVER method.
    """
    if len(gold) < _FEWEST_PAIRS:
        return [_UNKNOWN] * 3
    numbers = np.array([gold, first, second])
    values = _spearman(numbers)
    parts = np.unique(units, return_inverse=True)[1] % _MOST_PARTS
    sizes = np.bincount(parts)
    low = high = np.full(2, np.nan)
    together = np.nan
    if len(sizes) > 1:
        left_out = _fisher(np.array([_spearman(numbers[:, parts != n]) for n in range(len(sizes))]))
        deviations = left_out - left_out.mean(axis=0)
        covariance = (len(sizes) - 1) / len(sizes) * deviations.T @ deviations
        variance = np.maximum(covariance.diagonal(), (1 + values**2 / 2) / (len(gold) - 3))
        half_width = t_quantile(kish_dof(sizes, np.ones(len(sizes))), 0.95) * np.sqrt(variance)
        low, high = np.tanh(_fisher(values) - half_width), np.tanh(_fisher(values) + half_width)
        together = np.nan_to_num(covariance[0, 1] / np.sqrt(covariance.diagonal().prod()))

    def joint(a: float, b: float) -> float:
        return float(np.sqrt(np.maximum(a**2 + b**2 - 2 * together * a * b, 0)))

    below, above, difference = values - low, high - values, float(values[0] - values[1])
    return [
        *(Estimate(*map(float, each)) for each in zip(values, low, high, strict=True)),
        Estimate(
            difference,
            difference - joint(below[0], above[1]),
            difference + joint(above[0], below[1]),
        ),
    ]


def _spearman(numbers: Array) -> Array:
    """Correlate the ranks of the first row with those of each other row."""
    ranks = rankdata(numbers, axis=1)
    ranks -= (ranks.shape[1] + 1) / 2
    lengths = np.linalg.norm(ranks, axis=1)
    return np.asarray(ranks[1:] @ ranks[0] / (lengths[1:] * lengths[0]))


def _fisher(values: Array) -> Array:
    return np.asarray(np.arctanh(np.clip(values, -_ALMOST_ONE, _ALMOST_ONE)))
