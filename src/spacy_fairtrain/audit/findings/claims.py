"""The kinds of thing that can be said of an audit. Each holds the rows that it rests on.

`selection` decides which are true of an audit, and `wording` makes every sentence from them.
"""

from dataclasses import dataclass
from typing import NamedTuple

from .finding import Comparison, Trend, Without


@dataclass(frozen=True)
class Claim:
    """Something that follows from an audit's tables."""


class Found(NamedTuple):
    label: str
    found: float
    annotated: float


@dataclass(frozen=True)
class Unfound(Claim):
    """These labels are never found, or hardly ever. The commonest is first."""

    labels: tuple[Found, ...]


@dataclass(frozen=True)
class OneUnit(Claim):
    """The leading score rests on one unit: there is no other, or none with anything to count."""

    is_the_only: bool


@dataclass(frozen=True)
class NotJudged(Claim):
    """The verdicts were withdrawn, since the model does not beat the baseline."""


@dataclass(frozen=True)
class Gap(Claim):
    """A group's errors clearly differ from the reference group's."""

    row: Comparison


@dataclass(frozen=True)
class UnequalShares(Claim):
    """A label is given clearly more or less often. The annotations have these shares of it."""

    row: Comparison
    annotated: tuple[float, float]


@dataclass(frozen=True)
class Drift(Claim):
    """A score has a clear trend."""

    row: Trend


@dataclass(frozen=True)
class NoClearDrift(Claim):
    row: Trend


@dataclass(frozen=True)
class Fragile(Claim):
    """The gap or trend just claimed is not clear without one unit."""

    row: Comparison | Trend
    without: Without


@dataclass(frozen=True)
class StoredAsFragile(Claim):
    """The same, as a sentence that an earlier release stored."""

    attribute: str
    group: str
    sentence: str


@dataclass(frozen=True)
class Adjusted(Claim):
    """One comparison as it stands and adjusted. `gap` is the claim that it follows, if any."""

    raw: Comparison
    adjusted: Comparison
    gap: Comparison | None
    says_entangled: bool


@dataclass(frozen=True)
class FurtherGaps(Claim):
    """These rows show clear gaps in errors too, and have no sentence of their own."""

    rows: tuple[Comparison | Trend, ...]


@dataclass(frozen=True)
class FurtherShares(Claim):
    """These rows differ clearly too, in rates that follow how common a label is."""

    rows: tuple[Comparison, ...]


@dataclass(frozen=True)
class Bound(Claim):
    """These groups of one attribute show no clear gap in the leading score, which bounds any."""

    rows: tuple[Comparison, ...]


@dataclass(frozen=True)
class TooFew(Claim):
    """The leading score of these groups of one attribute cannot usefully be compared."""

    rows: tuple[Comparison, ...]


@dataclass(frozen=True)
class CouldSettle(Claim):
    """Of an attribute's inconclusive ratios, this one needs the fewest further units."""

    row: Comparison


@dataclass(frozen=True)
class OwedToOneUnit(Claim):
    """A ratio lies outside the band but is not clear, and would be near 1 but for one unit."""

    row: Comparison
    without: Without


class Supply(NamedTuple):
    group: str
    unit: str
    share: float


@dataclass(frozen=True)
class Dominated(Claim):
    """One unit supplies most of each of these groups."""

    attribute: str
    groups: tuple[Supply, ...]
