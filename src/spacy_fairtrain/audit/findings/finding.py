"""A finding, and the rows of an audit's tables in the form that its sentences take."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

from ...metrics import CRITERIA


@dataclass(frozen=True)
class Finding:
    kind: str
    """gap (the errors differ), trend (they drift), share (a label is given more or less often),
    more (the tables have further gaps), adjusted (for a confounder), unit (much hangs on one),
    unfound (a label is hardly ever found), similar, no_trend or open."""
    attribute: str
    group: str
    text: str
    brief: str = ""
    """The same in the fewest plain words, for a finding that belongs at the top of a report."""
    cites_band: bool = False
    """Whether the text speaks of the band, which a quotation must then define."""

    def __str__(self) -> str:
        return self.text


class Comparison(NamedTuple):
    """One group's rate beside the reference group's: a row of an audit's ratios."""

    attribute: str
    group: str
    reference: str
    label: str
    criterion: str
    level: str
    value: float
    reference_value: float
    ratio: float
    low: float
    high: float
    difference: float
    difference_low: float
    difference_high: float
    verdict: str
    reason: str
    more_units: float
    in_band: bool
    clear_gap: str = ""
    alpha: float = math.nan
    adjusted_for: str = ""

    @property
    def metric(self) -> str:
        return CRITERIA[self.criterion].name

    @property
    def key(self) -> tuple[str, ...]:
        """What tells it from every other row of an audit."""
        return self.attribute, self.group, self.label, self.criterion, self.adjusted_for

    @property
    def reach(self) -> float:
        """The largest difference, either way, that its 95% interval allows."""
        return max(-self.difference_low, self.difference_high)


class Trend(NamedTuple):
    """A row of an audit's trends."""

    attribute: str
    label: str
    metric: str
    slope: float
    low: float
    high: float
    first: float
    last: float
    reason: str
    level: str
    clear_gap: str
    alpha: float

    @property
    def key(self) -> tuple[str, ...]:
        return self.attribute, self.label, self.metric

    @property
    def change(self) -> tuple[float, float, float]:
        """The change from one end of the scale to the other, with its interval."""
        span = self.last - self.first
        return self.slope * span, self.low * span, self.high * span


class Without(NamedTuple):
    """A result as it is with one unit left out."""

    unit: str
    is_significant: bool
    difference: float
    value: float
    """The ratio or, where there is none, the difference or the change."""
    low: float
    high: float


def comparisons(ratios: pd.DataFrame) -> list[Comparison]:
    """Turn the rows of raw or adjusted ratios into what the sentences take."""
    return _rows(ratios, Comparison)


def trend_list(trends: pd.DataFrame) -> list[Trend]:
    return _rows(trends, Trend)


def _rows(table: pd.DataFrame, kind: Any) -> list[Any]:
    if table.empty:  # as the earliest releases' trends are, which lack columns
        return []
    columns = (table[name].tolist() for name in kind._fields)
    return [kind(*row) for row in zip(*columns, strict=True)]
