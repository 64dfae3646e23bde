"""The findings that much hangs on one unit."""

import math
from collections.abc import Iterator, Sequence

from ...display.formatting import with_interval
from ...errors import listing
from ...metrics import ALL, METRICS
from ..groups import CROSS
from ..influence import Influence, Without
from ..result import Audit
from .finding import Comparison, Finding, Trend
from .gap_sentences import change_with_interval, group_words

_MOST_OWED = 3


def vanishing(row: Comparison | Trend, repeats: Sequence[Without], unit: str) -> list[Finding]:
    """Name the unit without which a finding is weakest, if it is then no longer clear."""
    unclear = [each for each in repeats if not each.is_significant]
    if not unclear:
        return []
    without = min(unclear, key=lambda each: abs(each.difference))
    numbers = (without.value, without.low, without.high)
    if isinstance(row, Trend):
        measure = f"the change is then {change_with_interval(*numbers, METRICS[row.metric])}"
    else:
        word = "difference" if row.criterion == "signed_error" else "ratio"
        measure = f"the {word} is then {with_interval(*numbers)}"
    outcome = f"{measure}, which is not clear once the many comparisons are allowed for"
    if math.isnan(without.low):
        outcome = "too few are then left to compare"
    text = f"That finding vanishes without one {_named(unit, without.unit)}: {outcome}."
    brief = f"That is no longer clear without one {_named(unit, without.unit)}."
    return [Finding("unit", row.attribute, getattr(row, "group", ""), text, brief)]


def owed_to_one_unit(
    rows: Sequence[Comparison], influence: Influence, unit: str
) -> Iterator[Finding]:
    """Point out a ratio that lies outside the band, and would be near 1 but for one unit."""
    striking = [
        row
        for row in rows
        if row.verdict == "inconclusive" and not row.in_band and CROSS not in row.attribute
    ]
    for row in sorted(striking, key=lambda row: -abs(row.difference))[:_MOST_OWED]:
        repeats = [each for each in influence.on_ratio(row) if not math.isnan(each.low)]
        without = min(repeats, key=lambda each: abs(each.difference), default=None)
        if without and abs(without.difference) < abs(row.difference) / 3:
            text = (
                f"The ratio of {row.ratio:.2f} {group_words(row)} is owed to one "
                f"{_named(unit, without.unit)}, without which it is "
                f"{with_interval(without.value, without.low, without.high)}."
            )
            yield Finding("unit", row.attribute, row.group, text)


def dominated_groups(audit: Audit) -> Iterator[Finding]:
    groups, unit = audit.groups, audit.unit
    # Of two units one always has more than half, so there it must have three quarters.
    is_most = groups["its_share"] > (1.5 / groups["units"]).clip(lower=0.5)
    for attribute, rows in groups[is_most].groupby("attribute", sort=False):
        names = ["all texts" if attribute == ALL else f"{attribute} = {n}" for n in rows["group"]]
        shares = list(zip(names, rows["largest_unit"], rows["its_share"], strict=True))
        if len(shares) == 1:
            ((group, name, share),) = shares
            supplies = f"One {_named(unit, name)} supplies {share:.0%} of {group}"
            text = f"{supplies}, so its score is mostly that {unit}'s."
        else:
            cases = (f"{group} ({share:.0%} from {name or 'one'})" for group, name, share in shares)
            text = f"One {unit} supplies most of each of: {listing(cases, 4, str)}."
        yield Finding("unit", attribute, "", text)


def _named(unit: str, name: str) -> str:
    return f"{unit} ({name})" if name else unit
