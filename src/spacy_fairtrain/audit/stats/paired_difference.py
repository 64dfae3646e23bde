"""The difference between two sets of predictions for the same items."""

from typing import NamedTuple, Self

import numpy as np

from .intervals import Array, Sample, jackknife, kish_dof, left_out, quietly, t_quantile


class Noise(NamedTuple):
    """A variance, and the degrees of freedom with which it is known."""

    variance: float = 0
    dof: float = np.inf

    @classmethod
    def between(cls, values: Array) -> Self:
        """Measure how one score varies from seed to seed. One seed shows nothing."""
        return cls(float(np.var(values, ddof=1)), len(values) - 1) if len(values) > 1 else cls()

    def times(self, factor: float) -> "Noise":
        return Noise(factor * self.variance, self.dof)

    def plus(self, other: "Noise") -> "Noise":
        """Add an independent noise, with Satterthwaite's degrees of freedom."""
        total = self.variance + other.variance
        if not other.variance or not self.variance:
            return Noise(total, self.dof if self.variance else other.dof)
        spread = self.variance**2 / self.dof + other.variance**2 / other.dof
        return Noise(total, total**2 / spread)

    def half_width(self, level: float) -> float:
        """Return half the width of an interval."""
        return float(t_quantile(np.array(self.dof), level) * np.sqrt(self.variance))


NO_NOISE = Noise()


@quietly
def paired_noise(first: Sample, second: Sample, changes: Array | None) -> Noise:
    """Return the noise of the difference between two samples' one rate.

    `changes` says for each item how many more errors the first has. Without it, units stand in.
    """
    sizes = (first.denominators + second.denominators) / 2
    present = (sizes > 0) * first.copies
    if present.sum() < 2:
        return Noise(np.nan)
    by_unit = jackknife(left_out(first) - left_out(second), present)[0]
    least = 0.0
    if first.proportion[0]:
        if changes is None:
            changes = (errors_in(first) - errors_in(second)) * first.copies
        # McNemar's variance, with one more disagreement: that two models agree on a few items
        # does not show that they always would.
        total = (sizes @ first.copies)[0]
        least = (np.abs(changes).sum() + 1 - changes.sum() ** 2 / total) / total**2
    return Noise(float(np.fmax(by_unit, least)), float(kish_dof(sizes, first.copies)[0]))


def errors_in(sample: Sample) -> Array:
    return np.asarray(sample.denominators[0] - sample.numerators[0])
