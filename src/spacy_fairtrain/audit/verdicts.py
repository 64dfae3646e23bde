"""Each ratio against the band, and how many more units would settle an open case."""

from typing import Any

import numpy as np

from .intervals import Array, Ratios

_GROWTHS = np.geomspace(1.1, 100, 24)


def verdict_of(low: Array, high: Array, epsilon: float) -> Array:
    within = (low >= epsilon) & (high <= 1 / epsilon)
    outside = (high < epsilon) | (low > 1 / epsilon)
    return np.select(
        [np.isnan(low), within, outside], ["not_estimable", "within", "outside"], "inconclusive"
    )


def judge(ratios: Ratios, criteria: Array, epsilon: float) -> dict[str, Any]:
    group, reference = ratios.group, ratios.reference
    signed = criteria == "signed_error"
    ratio, low, high = (
        np.where(signed, np.nan, values) for values in (ratios.value, *ratios.interval())
    )
    verdict = verdict_of(low, high, epsilon)
    reasons = {
        "a signed error has no ratio; read the difference": signed,
        "the group has nothing to count": group.denominator == 0,
        "the reference group has nothing to count": reference.denominator == 0,
        "the group has only one unit": group.units < 2,
        "the reference group has only one unit": reference.units < 2,
        "both rates are zero": np.isnan(ratio),
    }
    difference_low, difference_high = ratios.difference_interval()
    return {
        "ratio": ratio,
        "low": low,
        "high": high,
        "difference": group.value - reference.value,
        "verdict": verdict,
        "reason": np.select(list(reasons.values()), list(reasons), ""),
        "in_band": (ratio >= epsilon - 1e-12) & (ratio <= 1 / epsilon + 1e-12),
        "excludes_one": (low > 1) | (high < 1),
        "difference_low": difference_low,
        "difference_high": difference_high,
        "value": group.value,
        "reference_value": reference.value,
        "units": group.units.astype(int),
        "reference_units": reference.units.astype(int),
        "more_units": _more_units(ratios, verdict == "inconclusive", epsilon),
    }


def _more_units(ratios: Ratios, undecided: Array, epsilon: float) -> Array:
    """Estimate how many more units, in both groups, would settle a verdict if the rates held.

    Infinite past a hundredfold.
    """
    needed = np.where(undecided, np.inf, np.nan)
    rows = np.flatnonzero(undecided)
    for growth in _GROWTHS:
        if not len(rows):
            break
        part = ratios.take(rows)
        settled = verdict_of(*part.interval(growth=growth), epsilon) != "inconclusive"
        added = sum(np.ceil((growth - 1) * side.units) for side in (part.group, part.reference))
        needed[rows[settled]] = np.asarray(added)[settled]
        rows = rows[~settled]
    return needed
