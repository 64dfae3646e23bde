"""A finding, and the rows of an audit's tables in the form that its sentences take."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from ..notes.beyond_groups import Trend
from ..notes.findings import Comparison


@dataclass(frozen=True)
class Finding:
    kind: str
    """gap (the errors differ), trend (they drift), share (a label is given more or less often),
    more (the tables have further gaps), adjusted (like with like), unit (much hangs on one),
    similar, no_trend or open."""
    attribute: str
    group: str
    text: str
    """A Note, whose `values` hold the rates behind the sentence unless it was read from disk."""
    brief: str = ""
    """The same in the fewest plain words, for a finding that belongs at the top of a report."""

    def __str__(self) -> str:
        return str(self.text)


def comparisons(ratios: pd.DataFrame) -> list[Comparison]:
    """Turn the rows of raw or adjusted ratios into what the sentences take."""
    return _rows(ratios, Comparison)


def trend_list(trends: pd.DataFrame) -> list[Trend]:
    return _rows(trends, Trend)


def _rows(table: pd.DataFrame, kind: Any) -> list[Any]:
    # An audit of the first release lacks the last columns, which have defaults.
    columns = (table[name].tolist() for name in kind._fields if name in table)
    return [kind(*row) for row in zip(*columns, strict=True)]
