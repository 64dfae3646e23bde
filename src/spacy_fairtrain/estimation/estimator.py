"""The one estimator of counts: what is known, the calibrated predictions, and their residuals.

docs/concepts/corrected-counts.md states the method.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtrit

from ..tasks.counts import Array
from .calibration import calibrate
from .study import MOST_ADDED, Amounts, Grouping, Kind, Sample, Study

Z = float(ndtri(0.975))
UNSEEN = 2
"""The errors, and the texts with the label, that a sample is taken to have missed by chance."""
ALL_KNOWN = "every text is annotated, so this is the gold count"
TOO_FEW = "not corrected: fewer than two checked units"
UNREPRESENTED = "not corrected: the sample is uneven, and lacks some kind of text"
UNLIKE = "not corrected: the held-out texts are plainly unlike these"
OUTGROWN = "not corrected: over a tenth of the texts had no chance of being in the sample"


class Interval(NamedTuple):
    value: float
    low: float
    high: float


NO_ESTIMATE = Interval(math.nan, math.nan, math.nan)


class _Rate(NamedTuple):
    """A label's amount per text or word in the open part of a group."""

    value: float
    spread: float
    """Its variance over p(1 - p) for a share, over p for a count, and as it is for a number."""
    quantile: float

    def interval(self, kind: Kind) -> Interval:
        """Return Wilson's interval, its analogue for Poisson counts, or Student's."""
        value, k = self.value, self.quantile**2 * self.spread
        if kind == "number":
            return Interval(value, value - math.sqrt(k), value + math.sqrt(k))
        is_share = kind == "share"
        value = min(max(value, 0), 1 if is_share else math.inf)

        def limits(k: float) -> list[float]:
            reach = math.sqrt(k * value * (1 - is_share * value) + k * k / 4)
            return [(value + k / 2 + each) / (1 + is_share * k) for each in (-reach, reach)]

        low, high = limits(k)
        if is_share:
            high = min(high, 1)
        else:  # mentions gather in a few units, which a sample often lacks
            high = limits(k * math.sqrt(high / max(value, high / 4, 1e-300)))[1]
        return Interval(value, min(max(low, 0), value), max(high, value))


@dataclass(frozen=True, kw_only=True)
class Count:
    """One label in one group."""

    raw: float
    known: float
    open_size: float
    checked: int
    units: int
    note: str = ""
    corrected: Interval = NO_ESTIMATE
    alone: Interval = NO_ESTIMATE
    """From the checked sample, without the system."""
    rate: _Rate | None = None
    influence: dict[int, float] = field(default_factory=dict)
    """What each checked unit adds to the count's error."""
    added: float = 0
    """The share of the open part that had no chance of being drawn."""

    def total(self, rate: _Rate, kind: Kind) -> Interval:
        value, low, high = rate.interval(kind)
        # None of the added texts may have the label, or all of them.
        if kind == "share" and self.added > MOST_ADDED:  # the rate is the sample's alone
            low, high = low * (1 - self.added), high * (1 - self.added) + self.added
        elif kind == "share":  # it includes their predictions, which may all be wrong
            low, high = max(0, low - self.added), min(1, high + self.added)
        return Interval(*(self.known + self.open_size * each for each in (value, low, high)))


class _Scatter(NamedTuple):
    """The weighted mean of some values, and its variance times the square of the sample's size."""

    mean: float
    squares: float
    clump: float
    """How many of the values that are not zero come together in a unit."""
    by_unit: Array


class _Part:
    """The texts of the sample that speak for one group."""

    def __init__(self, kind: Kind, sample: Sample, weights: Array, rows: Array) -> None:
        self.kind, self.rows = kind, rows
        self.sizes, weights = sample.sizes[rows], weights[rows]
        self.names, self.units = np.unique(sample.units[rows], return_inverse=True)
        # On this scale the weighted size is Kish's effective size.
        self.weights = weights * (weights @ self.sizes) / (weights**2 @ self.sizes)
        self.size = float(self.weights @ self.sizes)
        self.shares = np.bincount(self.units, self.weights * self.sizes) / self.size
        self.quantile = Z
        if kind != "share" or len(self.names) < len(rows):
            self.quantile = float(stdtrit(max(1, 1 / (self.shares @ self.shares) - 1), 0.975))

    def scatter(self, values: Array, prior: float = 0) -> _Scatter:
        """Take the larger of the jackknife's variances by unit and by text.

        Until the values show otherwise, `prior` texts go together, or else all of a unit.
        """
        values = values[self.rows]
        mean = float(self.weights @ values / self.size)
        deviations = self.weights * (values - mean * self.sizes)
        by_unit = np.bincount(self.units, deviations)
        of_texts = _jackknife(deviations, self.weights * self.sizes / self.size)
        squares = max(_jackknife(by_unit, self.shares), of_texts)
        if self.kind == "share":
            clump = (squares + (prior or self.shares @ np.bincount(self.units))) / (of_texts + 1)
        else:
            clump = (squares + 1) / (np.abs(deviations).sum() + 1)
        return _Scatter(mean, squares, max(1, float(clump)), by_unit / self.size)

    def dispersions(
        self, errors: _Scatter, gold: _Scatter, clumps: tuple[float, float]
    ) -> tuple[float, float]:
        """Return the variance with and without the system, over that of independent texts."""
        if self.kind == "number":
            least = gold.squares / len(self.rows)
            return max(errors.squares, least) / self.size, gold.squares / self.size
        usual = plain = hits = gold.mean * self.size
        if self.kind == "share":
            share = (hits + 1) / (self.size + 2)
            usual = self.size * share * (1 - share)
            plain = hits * (1 - gold.mean) * len(self.rows) / (len(self.rows) - 1)
        return (
            (errors.squares + UNSEEN * clumps[0] ** 2) / (usual + UNSEEN * clumps[1]),
            max(1, (gold.squares + UNSEEN * clumps[1] ** 2) / (plain + UNSEEN * clumps[1])),
        )


def _jackknife(deviations: Array, shares: Array) -> float:
    left_out = deviations / np.maximum(1 - shares, 1e-12)
    return float(left_out.var() * (len(left_out) - 1))


class LabelEstimator:
    """Estimates one label's count in any group."""

    def __init__(self, study: Study, amounts: Amounts) -> None:
        self.study, self.amounts = study, amounts
        self.expected, fitted = calibrate(study, amounts)
        self.residuals = amounts.gold - fitted
        self.is_usable = (amounts.weights > 0) & (study.sample.sizes > 0)
        self.clumps, self.least = (1.0, 1.0), (0.0, 0.0)
        if whole := self._part(self.is_usable):
            gold = whole.scatter(amounts.gold)
            errors = whole.scatter(self.residuals, gold.clump)
            # Where a unit's texts share their class, a system may get them all wrong together.
            self.clumps = max(errors.clump, gold.clump * (study.kind == "share")), gold.clump
            if study.kind != "number":  # a small group's few errors are more likely luck
                self.least = whole.dispersions(errors, gold, self.clumps)
        self.model_variance = self._between_models()

    def _part(self, chosen: Array) -> _Part | None:
        rows = np.flatnonzero(chosen & self.is_usable)
        if not len(rows) or not np.ptp(self.study.sample.units[rows]):
            return None
        return _Part(self.study.kind, self.study.sample, self.amounts.weights, rows)

    def _between_models(self) -> float:
        """Return how much more the folds' mean residuals vary than their sampling explains."""
        if (folds := self.study.sample.folds) is None:
            return 0.0
        parts = [part for fold in np.unique(folds) if (part := self._part(folds == fold))]
        if len(parts) < 2:
            return 0.0
        errors = [(part.scatter(self.residuals), part.size) for part in parts]
        observed = np.var([each.mean for each, _ in errors], ddof=1)
        return max(0.0, float(observed - np.mean([x.squares / size**2 for x, size in errors])))

    def counts(self, grouping: Grouping, *, is_unlike: bool = False) -> Iterator[Count]:
        amounts, sample = self.amounts, self.study.sample
        columns = (amounts.raw, amounts.known, amounts.open_sizes, self.expected)
        lacking = grouping.sums(amounts.is_unrepresented * amounts.open_sizes) > 0
        sums = zip(*(grouping.sums(each).tolist() for each in columns), strict=True)
        for code, (raw, known, size, expected) in enumerate(sums):
            inside = grouping.sample_codes == code
            own = inside & (self.is_usable | sample.is_all_that_is_known)
            units, added = (
                len(np.unique(sample.units[own])),
                sample.share_added(amounts.weights, own),
            )
            count = Count(raw=raw, known=known, open_size=size, checked=int(own.sum()), units=units)
            if not size:
                exact = Interval(known, known, known)
                yield replace(count, note=ALL_KNOWN, corrected=exact, alone=exact)
            elif not (part := self._part(inside)):
                yield replace(count, note=TOO_FEW)
            elif lacking[code]:
                yield replace(count, note=UNREPRESENTED)
            elif is_unlike:
                yield replace(count, note=UNLIKE)
            elif added > MOST_ADDED and self.study.kind != "share":
                yield replace(count, note=OUTGROWN)
            else:
                yield self._estimated(replace(count, added=added), part, expected / size)

    def _estimated(self, count: Count, part: _Part, expected: float) -> Count:
        kind = self.study.kind
        errors, gold = part.scatter(self.residuals), part.scatter(self.amounts.gold)
        own, without = part.dispersions(errors, gold, self.clumps)
        # The open part is a sample too, whose own errors vary the more, the smaller it is.
        scale = 1 / part.size + 1 / count.open_size
        alone = _Rate(gold.mean, max(without, self.least[1]) * scale, part.quantile)
        share = (gold.mean * part.size + 1) / (part.size + 2)
        variance_of_one = {"share": share * (1 - share), "count": share, "number": 1}[kind]
        spread = max(own, self.least[0]) * scale + self.model_variance / variance_of_one
        rate = _Rate(expected + errors.mean, min(spread, alone.spread), part.quantile)
        is_noise = own * scale + self.model_variance / variance_of_one > alone.spread * (1 + 1e-9)
        # The predictions for added texts cannot be told from those that the sample speaks for.
        if is_noise or count.added > MOST_ADDED:
            rate, errors = alone, gold
        influence = zip(part.names.tolist(), errors.by_unit * count.open_size, strict=True)
        return replace(
            count,
            corrected=count.total(rate, kind),
            alone=count.total(alone, kind),
            rate=rate,
            influence=dict(influence),
        )


def adding_up(counts: list[Count], size: float) -> list[Count]:
    """Scale the estimates of a group's classes, so that together they are its number of texts."""
    estimated = sum(count.corrected.value - count.known for count in counts)
    if not estimated > 0:
        return counts
    factor = (size - sum(count.known for count in counts)) / estimated
    scaled = []
    for count in counts:
        if count.rate:
            rate = count.rate._replace(value=count.rate.interval("share").value * factor)
            count = replace(count, corrected=count.total(rate, "share"))
        scaled.append(count)
    return scaled
