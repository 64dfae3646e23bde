"""A prediction-powered difference estimate: the model's count, plus its error measured on gold."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import exprel, stdtrit

from ..audit.stats.intervals import Array, Sample, estimate
from ..audit.stats.unit_counts import effective_weights

_UNSEEN_ERRORS = 4


@dataclass(frozen=True)
class Errors:
    """Held-out predictions of one label, an entry for each annotated unit."""

    sizes: Array
    """Words or documents."""
    residuals: Array
    """The gold count less the predicted."""
    noise: float
    """The variance of the total residual if errors were independent: their number."""

    @classmethod
    def by_unit(
        cls, units: Array, weights: Array, sizes: Array | int, residuals: Array, noise: Array
    ) -> "Errors":
        """Sum the errors of single texts, each with its sampling weight."""
        unit = np.unique(units, return_inverse=True)[1]
        weights = effective_weights(weights, np.zeros_like(unit))
        sizes, residuals = (np.bincount(unit, each * weights) for each in (sizes, residuals))
        return cls(sizes, residuals, float(noise @ weights**2))


class Corrected(NamedTuple):
    value: float
    low: float
    high: float


def corrected_count(
    raw: float, size: float, errors: Errors, model_variance: float = 0.0, *, skewed: bool = True
) -> Corrected:
    """Correct the count `raw` of texts of total `size`, from the errors on two units or more.

    `model_variance` is that of the error rate from one trained model to another, for errors
    that were measured on other models than the one that counted.
    """
    total = errors.sizes.sum()
    rate = estimate(_sample(errors, np.array([(errors.noise + 1) / total**2])))
    # The counted texts' own errors vary too, the more so the fewer they are.
    spread = size * np.sqrt(rate.variance[0] * (1 + total / size) + model_variance)
    t = stdtrit(_degrees_of_freedom(errors, rate.value[0], rate.dof[0]), 0.975)
    value = raw + size * rate.value[0]
    half_width = t * spread
    stretch = _skew(half_width / (size * (errors.noise + 1) / total)) if skewed else 1
    return Corrected(value, value - half_width, value + half_width * stretch)


def corrected_by_rows(raw: float, size: float, residuals: Array) -> Corrected:
    """Correct the count `raw` of `size` texts, from a simple random sample of single texts.

    Each has a residual of -1, 0 or 1. Such errors cannot gather in a unit that the sample lacks,
    so the interval needs no more than Agresti and Coull's adjustment for having seen few.
    """
    checked, t = len(residuals), stdtrit(len(residuals) - 1, 0.975)
    variance = (checked * residuals.var() + _UNSEEN_ERRORS) / checked**2
    value = raw + size * residuals.mean()
    half_width = t * size * np.sqrt(variance * (1 + checked / size))
    return Corrected(value, value - half_width, value + half_width)


def _sample(errors: Errors, least_variance: Array | None = None) -> Sample:
    count = len(errors.sizes)
    units = np.ones(count), np.arange(count)
    return Sample(
        errors.residuals[None], errors.sizes[None], *units, np.array([False]), least_variance
    )


def _skew(relative_half_width: float) -> float:
    """Return the factor by which the upper limit reaches further than the lower.

    A rare label's misses gather in a few units, which a sample often lacks.
    So the upper limit is set on the log scale of the number of errors, and at most doubled.
    """
    return float(min(2, exprel(relative_half_width)))


def _degrees_of_freedom(errors: Errors, rate: float, most: float) -> float:
    """Return the degrees of dof, which are few where a few units make most of the variance."""
    squares = (errors.residuals - rate * errors.sizes) ** 2
    if not squares.any():
        return most
    return float(np.clip(squares.sum() ** 2 / (squares**2).sum(), 1, most))


def between_models(folds: list[Errors]) -> float:
    """Return how much more the folds' error rates vary than their sampling explains."""
    usable = [fold for fold in folds if len(fold.sizes) > 1]
    if len(usable) < 2:
        return 0.0
    rates = [estimate(_sample(fold)) for fold in usable]
    observed = np.var([rate.value[0] for rate in rates], ddof=1)
    from_sampling = np.mean([rate.variance[0] for rate in rates])
    return max(0.0, float(observed - from_sampling))
