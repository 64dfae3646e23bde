"""Repeating the results that are claimed without single units, to see which hang on one."""

import math
from collections.abc import Sequence

from ..groups import CROSS
from ..influence import Influence
from ..result import Audit
from . import claims
from .finding import Without
from .selection import claims_of

_MOST_OWED = 3


def hanging_on_one_unit(audit: Audit, influence: Influence) -> dict[tuple[str, ...], Without]:
    """Find the gaps that are not clear without some unit, and the odd ratios that are then even."""
    if not influence.has_units:
        return {}
    found, striking = {}, []
    for claim in claims_of(audit):
        if isinstance(claim, claims.Gap):
            found[claim.row.key] = _weakest(influence.on_ratio(claim.row))
        elif isinstance(claim, claims.Drift):
            found[claim.row.key] = _weakest(influence.on_trend(claim.row))
        elif isinstance(claim, claims.Bound | claims.TooFew):
            striking += [
                row
                for row in claim.rows
                if row.verdict == "inconclusive" and not row.in_band and CROSS not in row.attribute
            ]
    for row in sorted(striking, key=lambda row: -abs(row.difference))[:_MOST_OWED]:
        without = _weakest([each for each in influence.on_ratio(row) if not math.isnan(each.low)])
        if without and abs(without.difference) < abs(row.difference) / 3:
            found[row.key] = without
    return {key: without for key, without in found.items() if without}


def _weakest(repeats: Sequence[Without]) -> Without | None:
    unclear = [each for each in repeats if not each.is_significant]
    return min(
        unclear, key=lambda each: (math.isnan(each.difference), abs(each.difference)), default=None
    )
