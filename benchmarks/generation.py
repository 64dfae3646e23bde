"""How often the 95% intervals of generated text's scores hold the truth.

A made-up system garbles sentences of XQuAD. A population of units is scored once, which gives the
true scores, and each simulated study draws a few of its units.
"""

import string
import sys

import numpy as np
from harness import public_corpus, row

from spacy_fairtrain.audit.stats.intervals import compare, estimate
from spacy_fairtrain.audit.stats.paired_difference import paired_noise
from spacy_fairtrain.audit.stats.partial_pooling import estimate_together
from spacy_fairtrain.audit.stats.unit_counts import Cells, Items
from spacy_fairtrain.tasks import get_task

UNITS = (3, 5, 10, 20, 50)
POPULATION = 1000
STUDIES = 2000
KINDS = ("the overall score", "a group's score", "a ratio of groups", "a difference of systems")
# The mean share of spoilt words, and the sigma of its logarithm between units.
SYSTEMS = {"translation": (0.4, 0.3), "OCR": (0.08, 0.8)}


def sentences():
    _, docs = public_corpus("xquad")
    paragraphs = dict.fromkeys(doc.text for doc in docs)
    return [part for text in paragraphs for part in text.split(". ") if 30 < len(part) < 200]


def garble(rng, text, share, whole_words):
    words = text.split()
    for n in np.flatnonzero(rng.random(len(words)) < share):
        if whole_words:
            words[n] = rng.choice(["", rng.choice(words)[::-1], f"{words[n]} {rng.choice(words)}"])
        else:
            at = rng.integers(len(words[n]))
            words[n] = words[n][:at] + string.ascii_letters[rng.integers(52)] + words[n][at + 1 :]
    return " ".join(filter(None, words))


def population(rng, texts, name):
    """Two systems' counts for the same units, which have eight texts on average."""
    mean, sigma = SYSTEMS[name]
    sizes = np.ceil(rng.lognormal(np.log(8) - 0.32, 0.8, POPULATION)).astype(int)
    units = np.repeat(np.arange(POPULATION), sizes)
    references = [texts[n] for n in rng.integers(len(texts), size=len(units))]
    first = rng.lognormal(np.log(mean) - sigma**2 / 2, sigma, POPULATION)
    blocks = []
    for shares in (first, first * rng.lognormal(np.log(0.8), 0.2, POPULATION)):
        outputs = [
            garble(rng, text, shares[unit], name == "translation")
            for text, unit in zip(references, units, strict=True)
        ]
        (block,) = get_task("generation").count_texts([[x] for x in references], outputs).blocks
        by_unit = {key: np.bincount(units, values) for key, values in block.counts.items()}
        blocks.append(block._replace(counts=by_unit))
    return blocks


def samples(block, drawn, groups=1):
    """The drawn units, dealt into groups of equal size."""
    items = Items(np.ones(len(drawn)), np.arange(len(drawn)))
    cells = Cells(items, np.arange(len(drawn)) % groups, groups)
    return cells.samples(block._replace(counts={k: v[drawn] for k, v in block.counts.items()}))


def study(rng, blocks, units, truth):
    """For each of the KINDS and each metric, whether the interval holds the truth."""
    drawn = rng.integers(POPULATION, size=2 * units)
    groups = samples(blocks[0], drawn, groups=2)
    of_groups = estimate_together(groups)
    own, other = (samples(block, drawn[::2])[0] for block in blocks)
    alone = estimate(own)
    difference = estimate(other).value - alone.value
    metrics = range(len(difference))
    reach = np.array(
        [paired_noise(_row(other, n), _row(own, n), None).half_width(0.95) for n in metrics]
    )
    intervals = (
        (alone.interval(), truth[0]),
        (of_groups[0].interval(), truth[0]),
        (compare(*groups, of_groups).interval(), 1),
        ((difference - reach, difference + reach), truth[1] - truth[0]),
    )
    return [(low <= true) & (true <= high) for (low, high), true in intervals]


def _row(sample, n):
    numerators, denominators = sample.numerators[[n]], sample.denominators[[n]]
    return type(sample)(
        numerators, denominators, sample.copies, sample.units, sample.proportion[[n]]
    )


def main(seed=20261227):
    rng, texts = np.random.default_rng(seed), sentences()
    row("units in a group", *UNITS)
    for name in SYSTEMS:
        blocks = population(rng, texts, name)
        truth = [estimate(samples(b, np.arange(POPULATION))[0]).value for b in blocks]
        held = [
            np.mean([study(rng, blocks, units, truth) for _ in range(STUDIES)], axis=0)
            for units in UNITS
        ]
        for kind, words in enumerate(KINDS):
            for n, metric in enumerate(blocks[0].metrics):
                title = f"{name}, {words}, {metric} of {truth[0][n]:.2f}"
                row(title, *(f"{100 * shares[kind, n]:.1f}" for shares in held))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
