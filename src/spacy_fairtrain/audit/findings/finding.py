"""A finding, and the rows of an audit's tables in the form that its sentences take."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from .gap_sentences import Comparison
from .trend_sentences import Trend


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


def comparisons(ratios: pd.DataFrame) -> list[Comparison]:
    """Turn the rows of raw or adjusted ratios into what the sentences take."""
    return _rows(ratios, Comparison)


def trend_list(trends: pd.DataFrame) -> list[Trend]:
    return _rows(trends, Trend)


def _rows(table: pd.DataFrame, kind: Any) -> list[Any]:
    columns = (table[name].tolist() for name in kind._fields)
    return [kind(*row) for row in zip(*columns, strict=True)]
