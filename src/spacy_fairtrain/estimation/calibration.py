"""What a prediction is worth: the gold amount to expect from it, learnt from the sample.

A text of the sample is judged without its own unit, so that its residual is an honest one.
"""

from typing import NamedTuple

import numpy as np

from ..tasks.counts import Array
from .study import Amounts, Study

_TINY = 1e-9


class Calibrated(NamedTuple):
    corpus: Array
    """The expected gold amount in the open part of each text."""
    sample: Array


def calibrate(study: Study, amounts: Amounts) -> Calibrated:
    if not amounts.weights.any():
        return Calibrated(amounts.open_raw * 1.0, amounts.predicted * 1.0)
    return (_by_class if study.kind == "share" else _by_line)(study, amounts)


def predicted_classes(study: Study, amounts: Amounts) -> tuple[Array, Array]:
    """Encode the predictions for the corpus and the sample: the class, or else yes or no."""
    if study.classes is None or study.sample.classes is None:
        return amounts.raw.astype(int), amounts.predicted.astype(int)
    return study.classes, study.sample.classes


def _of_others(values: Array, units: Array) -> Array:
    """Give each text the sum of the values of all other units."""
    return np.asarray(values.sum() - np.bincount(units, values)[units])


def _by_class(study: Study, amounts: Amounts) -> Calibrated:
    """Take the label's share among the texts of each predicted class, and one average text."""
    corpus, classes = predicted_classes(study, amounts)
    count = max(corpus.max(), classes.max()) + 1
    units, weights = study.sample.units, amounts.weights
    overall = weights @ amounts.gold / weights.sum()
    typical = np.bincount(classes, weights, count) / np.maximum(
        np.bincount(classes, weights > 0, count), 1
    )
    weights = weights / np.maximum(typical[classes], _TINY)
    hits, texts = (np.bincount(classes, each, count) for each in (weights * amounts.gold, weights))
    cells = np.unique(units * count + classes, return_inverse=True)[1]
    own_hits, own = (np.bincount(cells, each)[cells] for each in (weights * amounts.gold, weights))
    return Calibrated(
        ((hits + overall) / (texts + 1))[corpus] * amounts.open_sizes,
        (hits[classes] - own_hits + overall) / (texts[classes] - own + 1),
    )


def _by_line(study: Study, amounts: Amounts) -> Calibrated:
    """Regress the gold rate on the predicted one. With no evidence, the slope is 1."""
    sizes, units = np.maximum(study.sample.sizes, 1), study.sample.units
    weights = amounts.weights / amounts.weights[amounts.weights > 0].mean()
    # Centring keeps the sums of squares exact for numbers such as years.
    centre = weights @ amounts.predicted / (weights @ sizes)
    x, y = amounts.predicted - centre * sizes, amounts.gold - centre * sizes
    terms = [weights * each for each in (sizes, x, y, x * x / sizes, x * y / sizes)]
    prior = 1 / sizes.mean() if study.kind == "count" else _TINY * (1 + terms[3].sum())

    def expected(sums: list[Array], raw: Array, size: Array) -> Array:
        total, sum_x, sum_y, squares, products = sums
        mean_x, mean_y = (each / np.maximum(total, _TINY) for each in (sum_x, sum_y))
        slope = (products - sum_x * mean_y + prior) / (squares - sum_x * mean_x + prior)
        slope = np.maximum(slope, 0)
        return np.asarray((centre + mean_y) * size + slope * (raw - (centre + mean_x) * size))

    return Calibrated(
        expected([each.sum() for each in terms], amounts.open_raw, amounts.open_sizes),
        expected([_of_others(each, units) for each in terms], amounts.predicted, sizes),
    )
