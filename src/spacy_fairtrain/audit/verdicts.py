"""Each ratio against the band, its significance, and how many more units would settle it.

The tables and the findings both follow from what is decided here.
"""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..metrics import CRITERIA, Metric
from ..tasks import Task
from .conclusions import with_conclusions
from .stats.intervals import Array, Ratios
from .stats.multiple_testing import leaders

MAY_BE_CHANCE = "among so many comparisons, this may be chance"
_GROWTHS = np.geomspace(1.1, 100, 24)


def is_tested(ratios: Ratios, keys: pd.DataFrame) -> Array:
    """Mark the comparisons that could show a gap."""
    return np.asarray(ratios.estimable & (_is_signed(keys) | ~np.isnan(ratios.value)))


def is_significant(
    ratios: Ratios, alpha: Array | float, *, signed: Array | bool = False, growth: float = 1
) -> Array:
    """Mark the comparisons that exclude equality at their share `alpha` of the false alarms.

    Those that are `signed` have no ratio, and are judged by their difference.
    """
    low, high = ratios.interval(1 - alpha, growth)
    differs = (low > 1) | (high < 1)
    if np.any(signed):
        below, above = ratios.difference_interval(1 - alpha)
        differs = np.where(signed, (below > 0) | (above < 0), differs)
    return np.asarray(differs)


def name_gaps(
    significant: Array, change: Array, metrics: Sequence[Metric], levels: Sequence[str], task: Task
) -> Array:
    """Call each significant change worse or better or, if it need be neither, higher or lower."""
    words = np.full(len(significant), "", dtype=object)
    for row in np.flatnonzero(significant).tolist():
        metric, is_higher = metrics[row], change[row] > 0
        if levels[row] == task.density_level or metric.name in ("positive_rate", "signed_error"):
            words[row] = "higher" if is_higher else "lower"
        else:
            words[row] = "better" if is_higher == metric.higher_is_better else "worse"
    return words


def judge(
    keys: pd.DataFrame, ratios: Ratios, alpha: Array, task: Task, epsilon: float
) -> pd.DataFrame:
    """Make the table of ratios. `keys` has the columns that say what each row compares."""
    group, reference, signed = ratios.group, ratios.reference, _is_signed(keys)
    ratio, low, high = (
        np.where(signed, np.nan, values) for values in (ratios.value, *ratios.interval())
    )
    excludes_one = (low > 1) | (high < 1)
    leader = leaders(_identities(keys, ratios), _recall_first(keys, alpha))
    alpha = alpha[leader]
    significant = is_significant(ratios, alpha, signed=signed)[leader]
    significant &= ~np.isin(leader, leader[~excludes_one & ~signed])
    verdict = _verdicts(low, high, significant, epsilon)
    no_overlap = (keys["adjusted_for"] != "").to_numpy() & (group.denominator == 0)
    reasons = {
        "a signed error has no ratio; read the difference": signed,
        "the two groups have nothing alike to compare": no_overlap,
        "the group has nothing to count": group.denominator == 0,
        "the reference group has nothing to count": reference.denominator == 0,
        "the group has only one unit": group.units < 2,
        "the reference group has only one unit": reference.units < 2,
        "both rates are zero": np.isnan(ratio),
        "the gap is clear; only its size is open": significant & (verdict == "inconclusive"),
        MAY_BE_CHANCE: excludes_one & ~significant & (verdict == "inconclusive"),
    }
    difference = group.value - reference.value
    difference_low, difference_high = ratios.difference_interval()
    metrics = [CRITERIA[name] for name in keys["criterion"]]
    judged: dict[str, Any] = {
        "ratio": ratio,
        "low": low,
        "high": high,
        "difference": difference,
        "verdict": verdict,
        "reason": np.select(list(reasons.values()), list(reasons), ""),
        "in_band": (ratio >= epsilon - 1e-12) & (ratio <= 1 / epsilon + 1e-12),
        "excludes_one": excludes_one,
        "difference_low": difference_low,
        "difference_high": difference_high,
        "value": group.value,
        "reference_value": reference.value,
        "units": group.units.astype(int),
        "reference_units": reference.units.astype(int),
        "more_units": _more_units(ratios, verdict == "inconclusive", alpha, epsilon),
    }
    corrected = {
        "clear_gap": name_gaps(significant, difference, metrics, keys["level"].tolist(), task),
        "alpha": np.where(is_tested(ratios, keys), alpha, np.nan),
    }
    columns = {name: keys[name].to_numpy() for name in keys}
    first = dict(list(columns.items())[:5])
    return with_conclusions(pd.DataFrame(first | judged | columns | corrected))


def _identities(keys: pd.DataFrame, ratios: Ratios) -> list[Hashable]:
    """Give equal keys to rows that compare the same counts under different names.

    With two classes, one's accuracy is the other's, and its misses are the other's false alarms.
    """
    sides = (ratios.group, ratios.reference)
    values = np.array([side.value for side in sides])
    direct, mirrored = (map(tuple, each.round(10).T.tolist()) for each in (values, 1 - values))
    sizes = np.array([each for side in sides for each in (side.denominator, side.size)])
    rows = zip(direct, mirrored, sizes.round(6).T.tolist(), keys["adjusted_for"], strict=True)
    is_shared = ratios.group.proportion & is_tested(ratios, keys)
    return [
        (min(rates, opposite), *size, held_equal) if is_shared[row] else row
        for row, (rates, opposite, size, held_equal) in enumerate(rows)
    ]


def _recall_first(keys: pd.DataFrame, alpha: Array) -> Array:
    """Break ties against the false alarm rate, whose ratio of small numbers is the less steady."""
    return np.where(keys["criterion"] == "predictive_equality", alpha * (1 - 1e-9), alpha)


def _is_signed(keys: pd.DataFrame) -> Array:
    return np.asarray(keys["criterion"].to_numpy() == "signed_error")


def _verdicts(low: Array, high: Array, significant: Array, epsilon: float) -> Array:
    within = (low >= epsilon) & (high <= 1 / epsilon)
    outside = significant & ((high < epsilon) | (low > 1 / epsilon))
    return np.select(
        [np.isnan(low), within, outside], ["not_estimable", "within", "outside"], "inconclusive"
    )


def _more_units(ratios: Ratios, undecided: Array, alpha: Array, epsilon: float) -> Array:
    """Estimate how many more units, in both groups, would settle a verdict if the rates held.

    Infinite past a hundredfold.
    """
    needed = np.where(undecided, np.inf, np.nan)
    rows = np.flatnonzero(undecided)
    for growth in _GROWTHS:
        if not len(rows):
            break
        part = ratios.take(rows)
        low, high = part.interval(growth=growth)
        beyond = np.flatnonzero((high < epsilon) | (low > 1 / epsilon))
        significant = np.zeros(len(rows), dtype=bool)  # it matters only beyond the band
        significant[beyond] = is_significant(part.take(beyond), alpha[rows[beyond]], growth=growth)
        settled = _verdicts(low, high, significant, epsilon) != "inconclusive"
        added = sum(np.ceil((growth - 1) * side.units) for side in (part.group, part.reference))
        needed[rows[settled]] = np.asarray(added)[settled]
        rows = rows[~settled]
    return needed
