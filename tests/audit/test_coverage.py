"""The main claim: with clustered data, a 95% interval holds the truth about 95% of the time."""

import numpy as np
import pandas as pd

from spacy_fairtrain import audit_table

ACCURACY = {"a": 0.8, "b": 0.6, "c": 0.65, "d": 0.7, "e": 0.75, "f": 0.8, "g": 0.85, "h": 0.7}
AUTHORS_IN_A_GROUP = 12
CORRELATION = 0.15
"""How alike two texts by one author are in being predicted right."""


def clustered_predictions(rng):
    """Authors have unequal numbers of texts, and each an accuracy of their own."""
    group = np.repeat(list(ACCURACY), AUTHORS_IN_A_GROUP)
    mean, concentration = np.repeat([*ACCURACY.values()], AUTHORS_IN_A_GROUP), 1 / CORRELATION - 1
    own = rng.beta(mean * concentration, (1 - mean) * concentration)
    author = np.repeat(np.arange(len(own)), np.ceil(rng.lognormal(3, 0.6, len(own))).astype(int))
    gold, is_right = rng.random(len(author)) < 0.5, rng.random(len(author)) < own[author]
    columns = {"author": author, "group": group[author], "gold": gold}
    return pd.DataFrame(columns | {"predicted": gold == is_right})


def coverage(unit, audits):
    """Return how often the intervals of a rate, a ratio and a difference hold the true value."""
    rng = np.random.default_rng(0)
    rates, ratios, differences = [], [], []
    for _ in range(audits):
        audit = audit_table(
            clustered_predictions(rng),
            gold="gold",
            predicted="predicted",
            groups=["group"],
            unit=unit,
            reference={"group": "a"},
        )
        for row in audit.rates.itertuples():
            if (row.metric, row.label) == ("accuracy", "(all)"):
                rates.append(row.low <= ACCURACY[row.group] <= row.high)
        for row in audit.ratios.itertuples():
            if (row.criterion, row.label) == ("accuracy", "(all)"):
                own, other = ACCURACY[row.group], ACCURACY["a"]
                ratios.append(row.low <= own / other <= row.high)
                differences.append(row.difference_low <= own - other <= row.difference_high)
    assert (len(rates), len(ratios)) == (8 * audits, 7 * audits)
    return np.mean(rates), np.mean(ratios), np.mean(differences)


def test_intervals_hold_the_truth_about_95_times_in_100():
    # By chance alone, such a share is off by 0.01 to 0.015.
    for share in coverage("author", audits=60):
        assert 0.92 <= share <= 0.99


def test_they_would_not_if_the_units_were_ignored():
    assert max(coverage("none", audits=10)) < 0.8
