"""How often a 95% interval holds the truth, and how often a model with no gap yields a finding."""

import sys
from functools import cache, partial

import numpy as np
import pandas as pd
import sharper
from harness import row
from scipy.special import expit, logit, ndtr
from simulation import SETS, sample, sizes, unit_rates

from spacy_fairtrain import audit_table
from spacy_fairtrain.audit.stats.intervals import compare, estimate
from spacy_fairtrain.audit.stats.partial_pooling import estimate_together
from spacy_fairtrain.metrics import FIVE

UNITS = (2, 3, 5, 10, 20, 50)


def separate(rng, sets, units, rates=(0.75, 0.75), correlation=0.05, sigma=0.8, others=None):
    samples = []
    for first, rate, count in zip((0, units), rates, (units, others or units), strict=True):
        n = sizes(rng, (sets, count), sigma=sigma)
        samples.append(
            sample(rng.binomial(n, unit_rates(rng, n.shape, rate, correlation)), n, first)
        )
    return samples


def one_clustered(rng, sets, units):
    return [
        separate(rng, sets, units, correlation=correlation)[side]
        for side, correlation in enumerate((0.2, 0.02))
    ]


def shared(rng, sets, units, share):
    """Both groups occur in a share of the units, whose difficulty they then have in common."""
    shift = round(units * (1 - share))
    difficulty = rng.normal(0, 0.5, (sets, units + shift))
    samples = []
    for first, rate in ((0, 0.6), (shift, 0.75)):
        n = sizes(rng, (sets, units))
        odds = logit(rate) + difficulty[:, first : first + units] + rng.normal(0, 0.25, n.shape)
        samples.append(sample(rng.binomial(n, expit(odds)), n, first))
    return samples


def size_related(rng, sets, units):
    """Long texts are harder in one group, and easier in the other."""
    samples = []
    for first, slope in ((0, -0.5), (units, 0.5)):
        n = sizes(rng, (sets, units))
        odds = 1 + slope * np.log(n / 60) + rng.normal(0, 0.3, n.shape)
        samples.append(sample(rng.binomial(n, expit(odds)), n, first))
    return samples


def f_scores(rng, sets, units):
    samples = []
    for recall in separate(rng, sets, units, (0.6, 0.75)):
        found, gold = recall.numerators, recall.denominators
        false = rng.poisson(gold * rng.gamma(4, 0.05, gold.shape))
        samples.append(sample(2 * found, found + gold + false, recall.units[0]))
    return samples


def errors(rng, sets, units, signed=False):
    """Each unit has a bias of its own, as a poet who writes in an older style has."""
    samples = []
    for first, scale, bias in ((0, 1.3, 0.5), (units, 1, 0)):
        n = np.minimum(sizes(rng, (sets, units), mean=10), 40)
        error = scale * (rng.normal(bias, 1, (*n.shape, 1)) + rng.standard_t(5, (*n.shape, 40)))
        error = (error if signed else np.abs(error)) * (np.arange(40) < n[..., None])
        total = n.sum(axis=1)
        variance = (error**2).sum(axis=(1, 2)) / total - (error.sum(axis=(1, 2)) / total) ** 2
        samples.append(sample(error.sum(axis=2), n, first, variance / (total - 1)))
    return samples


@cache
def cross_validated(rng, sets, units):
    """Recall of a linear classifier that is really trained, in five folds by unit.

    The third value is the recall that each data set's own five models have on new units.
    """
    found, gold = np.zeros((2, sets // 2, 2 * units))
    true_recall = np.zeros((2, sets // 2))
    for number in range(sets // 2):
        unit = np.repeat(np.arange(2 * units), sizes(rng, 2 * units, mean=20))
        truth = rng.random(len(unit)) < 0.5
        x = rng.normal(size=(len(unit), 8)) + rng.normal(0, 0.4, (2 * units, 8))[unit]
        x[np.arange(len(unit)), 1 * (unit >= units)] += truth * np.where(unit < units, 1.5, 2)
        x = np.c_[x, np.ones(len(x))]
        for fold in range(5):
            train = x * (rest := unit % 5 != fold)[:, None]
            weights = np.linalg.solve(train.T @ train + np.eye(9), train.T @ truth)
            found[number] += np.bincount(unit, ~rest & truth & (x @ weights > 0.5))
            spread = np.linalg.norm(weights[:8]) * np.hypot(1, 0.4)
            true_recall[:, number] += ndtr((weights[:2] * [1.5, 2] + weights[8] - 0.5) / spread) / 5
        gold[number] = np.bincount(unit, truth)
    parts = [sample(found[:, at : at + units], gold[:, at : at + units], at) for at in (0, units)]
    return *parts, true_recall


def retrained(rng, sets, units):
    """The same, against the mean over all training sets, which the intervals do not aim at."""
    return cross_validated(rng, sets, units)[:2]


def ratio_interval(a, b):
    return compare(a, b, estimate_together([a, b])).interval()


def by_unit(rng, a, b, truth):
    return ratio_interval(a, b), truth[0] / truth[1]


def by_row(rng, a, b, truth):
    """Resampling a group's rows is a binomial draw at its observed rate."""
    draws = []
    for side in (a, b):
        x, n = side.numerators.sum(axis=1), side.denominators.sum(axis=1).astype(int)
        draws.append(rng.binomial(n, x / n, (500, len(n))) / n)
    return np.quantile(draws[0] / draws[1], [0.025, 0.975], axis=0), truth[0] / truth[1]


def of_group(rng, a, b, truth):
    return estimate_together([a, b])[0].interval(), truth[0]


def single(rng, a, b, truth):
    return estimate(a).interval(), truth[0]


def difference(rng, a, b, truth):
    return compare(a, b).difference_interval(), truth[0] - truth[1]


rare = partial(separate, rates=(0.02, 0.1), correlation=0.15)
SCENARIOS = {
    "Ratio of recalls of 0.75, **resampling rows**": (separate, by_row),
    "The same, by unit": (separate, by_unit),
    "A true ratio of 0.6": (partial(separate, rates=(0.45, 0.75)), by_unit),
    "Rates of 90% and 98%": (partial(separate, rates=(0.9, 0.98)), by_unit),
    "Rates of 2% and 10%, correlation 0.15": (rare, by_unit),
    "Very unequal units (sigma 1.5)": (partial(separate, sigma=1.5), by_unit),
    "Against a reference group of 50 units": (partial(separate, others=50), by_unit),
    "A correlation of 0.3": (partial(separate, correlation=0.3), by_unit),
    "One group ten times as clustered as the other": (one_clustered, by_unit),
    "Ratio of F-scores": (f_scores, by_unit),
    "All units shared by both groups": (partial(shared, share=1), by_unit),
    "Half of the units shared": (partial(shared, share=0.5), by_unit),
    "Unit size related to the rate": (size_related, by_unit),
    "Cross-validated predictions": (cross_validated, by_unit),
    "Ratio of mean absolute errors": (errors, by_unit),
    "Difference of signed errors": (partial(errors, signed=True), difference),
    "A group's rate of 0.75": (separate, of_group),
    "A group's rate of 2%, correlation 0.15": (rare, of_group),
    "A group's rate, related to unit size": (size_related, of_group),
    "A group's rate, ten times as clustered as the other": (one_clustered, of_group),
    "The overall rate of 0.75": (separate, single),
    "The overall rate of 2%, correlation 0.15": (rare, single),
    "The overall rate, related to unit size": (size_related, single),
    "The overall rate, cross-validated": (cross_validated, single),
    "One mean absolute error": (errors, single),
    "Not aimed at: a ratio's mean over other training sets": (retrained, by_unit),
}


def coverage(rng, scenario, method, units):
    a, b, *known = scenario(rng, SETS, units)
    # The mean over all data sets is the truth, to far better than any one interval's width.
    truth = [side.numerators.sum() / side.denominators.sum() for side in (a, b)]
    (low, high), value = method(rng, a, b, known[0] if known else truth)
    return 100 * ((low <= value) & (value <= high))[~np.isnan(low)].mean()


def audit_without_gap(rng, units, labels, groups):
    unit = np.repeat(np.arange(units * groups), sizes(rng, units * groups))
    gold = rng.integers(labels, size=len(unit))
    right = rng.random(len(unit)) < unit_rates(rng, units * groups, 0.75, 0.05)[unit]
    guess = np.where(right, gold, (gold + rng.integers(1, labels, len(unit))) % labels)
    frame = pd.DataFrame({"gold": gold, "guess": guess, "unit": unit, "group": unit % groups})
    frame["year"] = rng.integers(1800, 1900, units * groups)[unit]
    frame["period"] = frame["year"] // 50
    options = {"trends": ["year"], "adjust_for": ["period"]}
    options |= {"groups": ["group"], "unit": "unit", "positive": 1 if labels == 2 else None}
    audit = audit_table(frame, gold="gold", predicted="guess", **options)
    flagged = not audit.ratios[audit.ratios["criterion"].isin(FIVE)]["in_band"].all()
    tables = (audit.ratios, audit.adjusted, audit.trends)
    return flagged, any((table["clear_gap"] != "").any() for table in tables)


def main(seed=20261225, runs=300):
    rng = np.random.default_rng(seed)
    row("coverage in %, by units a group", *UNITS)
    for name, parts in SCENARIOS.items():
        row(name, *(f"{coverage(rng, *parts, units):.1f}" for units in UNITS))
    row("median width of a ratio's interval", *UNITS)
    pairs = [separate(rng, SETS, units) for units in UNITS]
    for name, interval in (
        ("Each group alone", lambda a, b: compare(a, b).interval()),
        ("Borrowing the clustering", ratio_interval),
    ):
        row(name, *(f"{np.median(np.diff(interval(*pair), axis=0)):.2f}" for pair in pairs))
    sharper.main(rng)
    row(
        "no gap: labels, groups, units a group", "% flagged by point estimate", "% with a clear gap"
    )
    for shape in [(5, 2, 2), (10, 2, 2), (50, 2, 2), (10, 2, 6), (20, 30, 2)] if runs else []:
        shares = 100 * np.mean([audit_without_gap(rng, *shape) for _ in range(runs)], axis=0)
        row(f"{shape[1]}, {shape[2]}, {shape[0]}", *(f"{share:.1f}" for share in shares))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
