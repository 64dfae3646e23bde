"""A finding, and the rows of an audit's tables in the form that its sentences take."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd


@dataclass(frozen=True)
class Finding:
    kind: str
    """gap (the errors differ), trend (they drift), share (a label is given more or less often),
    more (the tables have further gaps), adjusted (for a confounder), unit (much hangs on one),
    similar, no_trend or open."""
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
    def change(self) -> tuple[float, float, float]:
        """The change from one end of the scale to the other, with its interval."""
        span = self.last - self.first
        return self.slope * span, self.low * span, self.high * span


def comparisons(ratios: pd.DataFrame) -> list[Comparison]:
    """Turn the rows of raw or adjusted ratios into what the sentences take."""
    return _rows(ratios, Comparison)


def trend_list(trends: pd.DataFrame) -> list[Trend]:
    return _rows(trends, Trend)


def _rows(table: pd.DataFrame, kind: Any) -> list[Any]:
    columns = (table[name].tolist() for name in kind._fields)
    return [kind(*row) for row in zip(*columns, strict=True)]
