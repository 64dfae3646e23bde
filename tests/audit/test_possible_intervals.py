"""Every interval holds its estimate, and stays within what its quantity can be."""

import numpy as np
import pandas as pd
import pytest
from helpers import cats_example

from spacy_fairtrain import audit_table
from spacy_fairtrain.audit.contrast import Scores
from spacy_fairtrain.audit.stats.paired_difference import Noise
from spacy_fairtrain.evaluation.correlation import correlations
from spacy_fairtrain.metrics import CRITERIA, METRICS
from spacy_fairtrain.tasks import get_task

RANGES = {"mae": (0, np.inf), "cer": (0, np.inf), "wer": (0, np.inf)}
RANGES["signed_error"] = (-np.inf, np.inf)


def range_of(metric):
    assert metric in METRICS
    return RANGES.get(metric, (0, 1))


def check(value, low, high, least, most):
    """Returns whether there was an interval to check."""
    if np.isnan(low):
        return False
    assert least - 1e-12 <= low <= high <= most + 1e-12
    assert low - 1e-6 <= value <= high + 1e-6
    return True


def tiny_table(rng, task):
    """A few uneven units, some always right and some always wrong: where intervals are widest."""
    count = rng.integers(4, 9)
    unit = np.repeat(np.arange(count), rng.integers(1, 12, count))
    right = rng.random(len(unit)) < rng.choice([0, 0.1, 0.5, 0.9, 1], count)[unit]
    gold = np.arange(len(unit)) % 3
    frame = pd.DataFrame({"gold": gold, "pred": np.where(right, gold, (gold + 1) % 3)})
    if task == "generation":
        frame = frame.map(["the old mill", "a", "he came by the north road"].__getitem__)
    for name, values in {"group": 2, "stratum": 2, "year": 60}.items():
        by_row = rng.integers(values, size=len(unit))
        frame[name] = by_row if rng.random() < 0.5 else rng.integers(values, size=count)[unit]
    if rng.random() < 0.3:
        frame["sampling_weight"] = rng.choice([1, 30], count)[unit]
    return frame.assign(unit=unit, p=rng.random(len(unit)))


def check_audit(audit):
    checked = 0
    for table in (audit.overall, audit.rates):
        for row in table.itertuples():
            checked += check(row.value, row.low, row.high, *range_of(row.metric))
    for row in audit.calibration.itertuples():
        checked += check(row.observed, row.low, row.high, 0, 1)
    for row in (*audit.ratios.itertuples(), *audit.adjusted.itertuples()):
        least, most = range_of(CRITERIA[row.criterion].name)
        checked += check(row.ratio, row.low, row.high, 0, np.inf)
        difference = (row.difference, row.difference_low, row.difference_high)
        checked += check(*difference, least - most, most - least)
    for row in audit.trends.itertuples():
        least, most = range_of(row.metric)
        change = (row.last - row.first) * np.array([row.slope, row.low, row.high])
        checked += check(*change, least - most, most - least)
    for row in audit.trend_points.dropna().itertuples():
        least, most = range_of(row.metric)
        assert least <= row.fitted <= most
    return checked


@pytest.mark.parametrize("tables", [3, pytest.param(40, marks=pytest.mark.slow)])
@pytest.mark.parametrize("task", ["textcat", "regression", "generation"])
def test_the_intervals_of_an_audit(task, tables):
    rng, checked = np.random.default_rng(0), 0
    for _ in range(tables):
        options = {"groups": ["group"], "unit": "unit", "trends": "year", "adjust_for": "stratum"}
        options |= {"task": task, "probability": "p" if task == "textcat" else None}
        audit = audit_table(tiny_table(rng, task), gold="gold", predicted="pred", **options)
        checked += check_audit(audit)
    assert checked > 5 * tables


def scores(right, units):
    examples = [
        cats_example({"a": 1.0, "b": 0.0}, {"a": 1.0 * hit, "b": 1.0 - hit}, unit=str(unit))
        for hit, unit in zip(right, units, strict=True)
    ]
    return Scores.of(examples, get_task("textcat"), unit="unit")


def test_the_difference_of_two_models_lies_between_minus_one_and_one():
    rng, at_the_edge = np.random.default_rng(0), 0
    for _ in range(40):
        units = np.arange(12) % rng.integers(2, 6)
        first, second = (scores(rng.random(12) < rng.random(6)[units], units) for _ in range(2))
        change = first.minus(second, seeds=Noise(rng.choice([0, 0.05]), 2))
        assert check(*change, -1, 1)
        at_the_edge += change.low == -1 or change.high == 1
    assert at_the_edge


def test_the_difference_of_two_models_is_still_covered():
    rng, units, covered = np.random.default_rng(1), np.arange(18) % 3, 0
    for _ in range(60):
        first, second = (
            scores(rng.random(18) < rng.beta(4 * rate, 4 * (1 - rate), 3)[units], units)
            for rate in (0.9, 0.1)
        )
        change = first.minus(second)
        covered += change.low <= 0.8 <= change.high
    assert covered >= 55


def test_correlations_and_their_difference():
    rng = np.random.default_rng(0)
    for _ in range(40):
        gold = rng.normal(size=8)
        first, second = (rng.choice([-9, 0, 9]) * gold + rng.normal(size=8) for _ in range(2))
        *each, difference = correlations(gold, first, second, np.arange(8) % rng.integers(2, 5))
        assert all(check(*estimate, -1, 1) for estimate in each) and check(*difference, -2, 2)
