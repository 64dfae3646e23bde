"""The figures of docs/reference/results.md and coverage.md. Name one part:

coverage      how often the 95% intervals of their metrics hold the truth
xquad         a reader as it is, on all of XQuAD's English
inquests      a reader as it is and tuned, asked who the deceased was
stsb FOLDER   both models on the STS benchmark, from a folder with stsb-en-{train,dev,test}.csv
"""

import csv
import random
import shutil
import sys
from pathlib import Path

import numpy as np
import spacy
from harness import WORK, public_corpus, row
from scipy.special import expit
from scipy.stats import spearmanr
from simulation import SETS, sample, sizes

from spacy_fairtrain import api
from spacy_fairtrain.audit.stats.intervals import compare, estimate
from spacy_fairtrain.audit.stats.partial_pooling import estimate_together
from spacy_fairtrain.display.formatting import with_interval
from spacy_fairtrain.evaluation.correlation import correlations
from spacy_fairtrain.evaluation.scoring import evaluate_model
from spacy_fairtrain.splitting.units import assign_units

UNITS = (3, 5, 10, 20, 50)
READER = "distilbert/distilbert-base-cased-distilled-squad"


def answers(rng, units, odds, first_unit):
    """Articles of unequal difficulty. Most wrong answers share no word, and the others some."""
    n = np.minimum(sizes(rng, (SETS, units), mean=25), 100)
    asked = np.arange(100) < n[..., None]
    exact = rng.random(asked.shape) < expit(odds + rng.normal(0, 0.5, (*n.shape, 1)))
    partial = (rng.random(asked.shape) < 0.6) * rng.beta(3, 2, asked.shape)
    scores = {"exact match": exact, "F1": np.where(exact, 1, partial)}
    return {name: sample((s * asked).sum(axis=2), n, first_unit) for name, s in scores.items()}


def covered(bounds, truth):
    low, high = bounds
    return 100 * ((low <= truth) & (truth <= high))[~np.isnan(low)].mean()


def answer_coverage(rng, units):
    group, reference = answers(rng, units, 0.3, 0), answers(rng, units, 0.9, units)
    shares = {}
    for name in group:
        both = [group[name], reference[name]]
        truth = [side.numerators.sum() / side.denominators.sum() for side in both]
        shares[f"One {name}"] = covered(estimate(both[1]).interval(), truth[1])
        ratio = compare(*both, estimate_together(both))
        shares[f"Ratio of two groups' {name}"] = covered(ratio.interval(), truth[0] / truth[1])
    return shares


def similarities(rng, units):
    """Gold in six grades. Units differ in their level, and in how far both systems are off."""
    unit = np.repeat(np.arange(units), sizes(rng, units, mean=15) + 1)
    true = rng.normal(0, 0.5, units)[unit] + rng.normal(size=len(unit))
    shared = rng.normal(0, 0.2, units)[unit] + rng.normal(0, 0.4, len(unit))
    noise = rng.lognormal(0, 0.3, units)[unit] * rng.normal(size=(2, len(unit)))
    gold = np.clip(np.round(true * 1.3 + 2.5), 0, 5)
    return gold, true + shared + 0.3 * noise[0], true + shared + 0.45 * noise[1], unit


def spearman_coverage(rng, units, sets=1000):
    gold, model, cosine, _ = similarities(rng, 50_000)
    truth = [spearmanr(gold, model).statistic, spearmanr(gold, cosine).statistic]
    found = np.array([correlations(*similarities(rng, units)) for _ in range(sets)])
    return {
        "One Spearman's correlation": covered(found[:, 0, 1:].T, truth[0]),
        "Its difference from the cosine's": covered(found[:, 2, 1:].T, truth[0] - truth[1]),
    }


def coverage():
    rng = np.random.default_rng(0)
    columns = [answer_coverage(rng, units) | spearman_coverage(rng, units) for units in UNITS]
    row("coverage in %, by units", *UNITS)
    for name in columns[0]:
        row(name, *(f"{column[name]:.1f}" for column in columns))


def scores(audit):
    return [
        f"{rate.label} {rate.metric} {with_interval(rate.value, rate.low, rate.high, 3)}"
        for rate in audit.overall.itertuples()
    ]


def xquad():
    corpus, docs = public_corpus("xquad")
    nlp = spacy.blank("en", vocab=docs[0].vocab)
    nlp.add_pipe("fairtrain_reader", config={"reader": READER})
    nlp.initialize()
    unit, _ = assign_units(docs, corpus.unit, corpus.task_kind)
    evaluation = evaluate_model(nlp, docs, [], corpus, unit)
    row(READER, len(docs), *scores(evaluation.audit), evaluation.scores["speed"])


def fresh(name):
    shutil.rmtree(WORK / name, ignore_errors=True)
    (WORK / name).mkdir(parents=True)
    return WORK / name


def inquests():
    """160 inquests that spell the name as the catalogue does, and 40 of persons with no name."""
    named, nameless = [], []
    for doc in public_corpus("coroners")[1]:
        meta = doc.user_data["meta"]
        if not meta["given"] and not meta["surname"]:
            nameless.append([doc.text, "-", meta["bundle"]])
        elif meta["the_deceased"] in doc.text:
            named.append([doc.text, meta["the_deceased"], meta["bundle"]])
    rng, folder = random.Random(0), fresh("inquests")
    with (folder / "inquests.csv").open("w", encoding="utf-8", newline="") as stream:
        rows = rng.sample(named, 160) + rng.sample(nameless, 40)
        csv.writer(stream).writerows([["text", "Who was the deceased?", "bundle"], *rows])
    (folder / "corpus.yml").write_text("split: {train: 0.5, dev: 0.1, test: 0.4}\ntask: qa\n"
        f"lang: en\nunit: bundle\nsource: {(folder / 'inquests.csv').as_posix()}")  # fmt: skip
    sets = api.split(api.convert(corpus_file=folder / "corpus.yml"))
    for kind in ("reader", "tuned_reader"):
        model = api.train(sets, folder / kind, model=kind, encoder=READER)
        row(kind, len(sets.train), len(sets.test), *scores(api.evaluate(model).audit))


def stsb(source):
    folder = fresh("stsb")
    files = {name: f"{source}/stsb-en-{name}.csv" for name in ("train", "dev", "test")}
    settings = f"source: {files}\ntask: regression\nlang: en\ntext: [1, 2]\nlabel: 3\ndecimal: ."
    (folder / "corpus.yml").write_text(settings + "\nsplit: {shared_units: leave_out}")
    sets = api.split(api.convert(corpus_file=folder / "corpus.yml"))
    print(sets)
    for kind in ("linear", "frozen"):
        print(api.evaluate(api.train(sets, folder / kind, model=kind)))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (coverage, xquad, inquests, stsb)}
    if len(sys.argv) < 2 or sys.argv[1] not in parts:
        raise SystemExit(__doc__)
    parts[sys.argv[1]](*(Path(folder).as_posix() for folder in sys.argv[2:]))
