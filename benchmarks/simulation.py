"""Units of unequal sizes whose items resemble each other, many data sets at a time."""

import numpy as np

from spacy_fairtrain.audit.stats.intervals import Sample

SETS = 4000


def sample(x, n, first_unit=0, least=None):
    """A row for each simulated data set, and a column for each unit."""
    sets, units = x.shape
    proportion = np.full(sets, least is None)
    return Sample(
        1.0 * x, 1.0 * n, np.ones(units), first_unit + np.arange(units), proportion, least
    )


def sizes(rng, shape, mean=60, sigma=0.8):
    return np.ceil(rng.lognormal(np.log(mean) - sigma**2 / 2, sigma, shape)).astype(int)


def unit_rates(rng, shape, rate, correlation):
    return rng.beta(rate * (1 / correlation - 1), (1 - rate) * (1 / correlation - 1), shape)
