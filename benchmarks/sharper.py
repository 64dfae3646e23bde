"""The part of intervals.py on trends, on like with like, and on two models."""

from functools import partial

import numpy as np
from harness import row
from simulation import SETS, sample, sizes, unit_rates

from spacy_fairtrain.audit.stats.intervals import Sample, compare
from spacy_fairtrain.audit.stats.paired_difference import NO_NOISE, Noise, paired_noise
from spacy_fairtrain.audit.stats.partial_pooling import estimate_together
from spacy_fairtrain.audit.stats.standardisation import adjusted_ratios
from spacy_fairtrain.audit.trends import fit

TREND_UNITS = (16, 24, 40, 80)
ADJUSTED_UNITS = (5, 10, 30, 60)
PAIRED_UNITS = (3, 5, 10, 20, 50)


def percent(flags):
    return f"{100 * np.mean(flags):.1f}"


def trend(rng, units, fall=0.0, correlation=0.05, skewed=False, books=1):
    """Return whether each data set's interval excludes no trend, and whether it holds the truth."""
    years = np.tile(np.arange(8) * 10.0, units * books // 8)
    if skewed:
        years = 70 * np.linspace(0, 1, units) ** 4
    n = sizes(rng, (SETS, units * books), mean=60 / books)
    # With several books, an author's own ease or difficulty goes with all of them.
    author = np.arange(units * books) // books
    rates = unit_rates(rng, (SETS, units), 0.75, correlation)[:, author] * (1 - fall * years / 70)
    if books == 1:
        rates = unit_rates(rng, n.shape, 0.75 * (1 - fall * years / 70), correlation)
    found = 1.0 * rng.binomial(n, rates)
    points = Sample(found, 1.0 * n, np.ones(len(author)), author, np.full(SETS, True))
    low, high = fit(points, years).interval()
    truth = -0.75 * fall / 70
    return (low > 0) | (high < 0), (low <= truth) & (truth <= high)


def by_period(rng, units, ratio=1.0, strata=3, spanning=False, errors=False, hides=False):
    """Two groups with opposite mixes of periods, in which the rate rises from 0.45 to 0.85."""
    recalls, mix = np.linspace(0.45, 0.85, strata), np.geomspace(7, 1, strata)
    if hides:  # the group that is served worse has the easier periods
        mix = mix[::-1]
    cells, totals = {}, []
    for group, shares, factor in ((0, mix, ratio), (1, mix[::-1], 1)):
        shares, n = shares / shares.sum(), sizes(rng, (SETS, units))
        if spanning:
            counts, ease = rng.multinomial(n, shares), unit_rates(rng, n.shape, 0.85, 0.05) / 0.85
            rates = factor * recalls * ease[..., None]
        else:
            counts = n[..., None] * rng.multinomial(1, shares, n.shape)
            rates = unit_rates(rng, counts.shape, factor * recalls, 0.05)
        found = rng.binomial(counts, rates)
        least = None
        if errors:
            found, least = rng.gamma(counts, 10 * rates), np.zeros(SETS)
        for stratum in range(strata):
            parts = (found[..., stratum], counts[..., stratum])
            cells[group, stratum] = sample(*parts, group * units, least)
        totals.append(sample(found.sum(axis=2), counts.sum(axis=2), group * units, least))
    raw = compare(*totals, estimate_together(totals)).interval()
    return raw, adjusted_ratios(cells, reference=1)[0].interval()


def adjusted_coverage(rng, units, ratio=1.0, **options):
    _, (low, high) = by_period(rng, units, ratio, **options)
    return ((low <= ratio) & (ratio <= high))[~np.isnan(low)]


def gap_found(rng, units, ratio, which):
    low, high = by_period(rng, units, ratio, hides=ratio < 1)[which]
    return high < 1 if ratio < 1 else (low > 1) | (high < 1)


def two_models(rng, units, gain=0.3, loss=0.04, mean=60, seed_sd=0.0, seeds=1):
    """Return whether the interval of the difference holds the truth, for each data set."""
    sets = SETS // 4
    n = sizes(rng, (sets, units), mean=mean)
    found = rng.binomial(n, unit_rates(rng, n.shape, 0.75, 0.05))
    gained = rng.binomial(n - found, unit_rates(rng, n.shape, gain, 0.05))
    lost = rng.binomial(found, unit_rates(rng, n.shape, loss, 0.03))
    luck = rng.normal(0, seed_sd, (sets, 2, seeds))
    holds = []
    for each, (first, second) in enumerate(luck):
        pair = [sample(x[each, None], n[each, None]) for x in (found + gained - lost, found)]
        changes = np.repeat([-1, 1], [gained[each].sum(), lost[each].sum()])
        of_seeds = Noise.between(first).plus(Noise.between(second)) if seeds > 1 else NO_NOISE
        reach = paired_noise(*pair, changes).plus(of_seeds).half_width(0.95)
        difference = -changes.sum() / n[each].sum() + first[0] - second[0]
        holds.append(abs(difference - (0.25 * gain - 0.75 * loss)) <= reach)
    return holds


def table(title, counts, rows):
    row(title, *counts)
    for name, measure in rows.items():
        row(name, *(percent(measure(count)) for count in counts))


def main(rng):
    def found(**options):
        return lambda units: trend(rng, units, **options)[0]

    trends = {
        "A fall from 0.75 to 0.525 is found": found(fall=0.3),
        "Its slope is covered": lambda units: trend(rng, units, fall=0.3)[1],
        "False alarms": found(),
        "False alarms, correlation 0.2": found(correlation=0.2),
        "False alarms, most units in the first years": found(skewed=True),
        "False alarms, each unit in three decades": found(books=3),
    }
    table("trends in %, by units in all", TREND_UNITS, trends)
    covered = partial(adjusted_coverage, rng)
    adjusted = {
        "No gap in any period: the raw interval excludes 1": lambda u: gap_found(rng, u, 1, 0),
        "The adjusted interval covers": covered,
        "The same, a true ratio of 0.7": partial(covered, ratio=0.7),
        "The same, ten periods, so that many cells have one unit": partial(covered, strata=10),
        "The same, each unit in several periods": partial(covered, spanning=True),
        "The same, for mean absolute errors": partial(covered, errors=True),
        "A ratio of 0.7 that the mixes hide is found: raw": lambda u: gap_found(rng, u, 0.7, 0),
        "The same: adjusted": lambda u: gap_found(rng, u, 0.7, 1),
    }
    table("like with like in %, by units a group", ADJUSTED_UNITS, adjusted)
    paired = {
        "They disagree on a tenth of the items": partial(two_models, rng),
        "They disagree on one item in 150": partial(
            two_models, rng, gain=0.02, loss=0.002, mean=20
        ),
        "Seeds differ by 0.02, and only one is trained": partial(two_models, rng, seed_sd=0.02),
        "The same, with three seeds": partial(two_models, rng, seed_sd=0.02, seeds=3),
    }
    table("two models: coverage in %, by units", PAIRED_UNITS, paired)
