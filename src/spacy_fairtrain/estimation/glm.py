"""Generalised linear models with a canonical link, for weights of either sign."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from ..tasks.counts import Array

_MOST_STEPS = 60
_MOST_LOG = 30
"""Beyond this on the scale of the link, a fit is running off to infinity."""


@dataclass(frozen=True)
class Family:
    mean: Callable[[Array], Array]
    variance: Callable[[Array], Array]


FAMILIES = {
    "linear": Family(lambda link: link, np.ones_like),
    "logistic": Family(expit, lambda mean: mean * (1 - mean)),
    "poisson": Family(lambda link: np.exp(np.minimum(link, 300)), lambda mean: mean),
}


class Rows(NamedTuple):
    """Observations whose score is x * weight * (y - exposure * mean)."""

    x: Array
    y: Array
    weights: Array
    exposure: Array
    units: Array

    def residuals(self, family: Family, coefficients: Array) -> tuple[Array, Array]:
        """Return each row's weighted residual, and its weight in the information matrix."""
        mean = family.mean(self.x @ coefficients)
        residuals = self.weights * (self.y - self.exposure * mean)
        return residuals, self.weights * self.exposure * family.variance(mean)


class Fit(NamedTuple):
    coefficients: Array
    information: Array


def fit(blocks: Sequence[Rows], name: str, penalty: Array | float = 0.0) -> Fit | None:
    """Set the sum of the scores to zero by Newton's method. None is for no finite solution.

    The columns should be on like scales.
    """
    family, width = FAMILIES[name], blocks[0].x.shape[1]
    coefficients, ridge = np.zeros(width), np.eye(width) * penalty
    for _ in range(_MOST_STEPS):
        score, information = -ridge @ coefficients, ridge.copy()
        for block in blocks:
            residuals, weights = block.residuals(family, coefficients)
            score += residuals @ block.x
            information += block.x.T @ (block.x * weights[:, None])
        values = np.linalg.eigvalsh(information)
        if not values[0] > 1e-11 * values[-1]:
            return None
        step = np.linalg.solve(information, score)
        if name == "linear":
            return Fit(step, information)
        longest = max(np.abs(block.x @ step).max(initial=0) for block in blocks)
        if longest < 1e-7:
            return Fit(coefficients + step, information)
        coefficients = coefficients + step * min(1, 4 / longest)
        if np.abs(coefficients).max() > _MOST_LOG:
            return None
    return None


def sums_by_unit(values: Array, units: Array, count: int) -> Array:
    return np.column_stack([np.bincount(units, column, count) for column in values.T])


def influences(blocks: Sequence[Rows], name: str, fitted: Fit) -> Array:
    """Return what each unit adds to each coefficient. Their squares sum to the sandwich."""
    count = max(int(block.units.max(initial=0)) for block in blocks) + 1
    scores = np.zeros((count, len(fitted.coefficients)))
    for block in blocks:
        residuals, _ = block.residuals(FAMILIES[name], fitted.coefficients)
        scores += sums_by_unit(block.x * residuals[:, None], block.units, count)
    return np.asarray(scores @ np.linalg.inv(fitted.information))


def without_each_unit(rows: Rows, name: str, fitted: Fit) -> tuple[Array, Array]:
    """Return how the coefficients move without each unit, after one step, and each row's unit."""
    units = np.unique(rows.units, return_inverse=True)[1]
    residuals, weights = rows.residuals(FAMILIES[name], fitted.coefficients)
    directions = rows.x @ np.linalg.inv(fitted.information)
    left = np.maximum(1 - weights * (directions * rows.x).sum(axis=1), 1e-6)
    moves = np.zeros((units.max() + 1, rows.x.shape[1]))
    moves[units] = -directions * (residuals / left)[:, None]
    members = np.split(np.argsort(units, kind="stable"), np.cumsum(np.bincount(units))[:-1])
    for unit in np.flatnonzero(np.bincount(units) > 1):
        own = members[unit]
        x = rows.x[own]
        others = fitted.information * (1 + 1e-6) - x.T @ (x * weights[own, None])
        moves[unit] = -np.linalg.solve(others, residuals[own] @ x)
    return moves, units
