"""Quality and CPU time on LitBank's published split, beside spaCy's stock NER.

The argument `inference` times prediction alone. A trained model's folder may follow it.
"""

import shutil
import sys
import time
from pathlib import Path
from statistics import mean, median

import spacy
from accuracy import prepare, score_on_test_set
from harness import WORK, measure, row

from spacy_fairtrain.components.fast_matrices import use_fast_matrices
from spacy_fairtrain.config.corpus_file import Training
from spacy_fairtrain.corpus.docbins import read_docs
from spacy_fairtrain.encoders.catalogue import MINILM, ROBERTA
from spacy_fairtrain.storage.files import read_json, write_json
from spacy_fairtrain.training.monitor import Monitor
from spacy_fairtrain.training.recipe import Recipe
from spacy_fairtrain.training.train import train_model

TIMED_PASSAGES = 12
FOLDER = WORK / "models"
FLAT, NESTED = "litbank", "litbank-nested"


def train(name, model, encoder, seed, output):
    """Runs in a process of its own, and records how long the monitor took."""
    spent, score = [], Monitor.score

    def timed(*arguments, **options):
        started = time.process_time()
        scores = score(*arguments, **options)
        spent.append(time.process_time() - started)
        return scores

    Monitor.score = timed
    corpus, sets = prepare(name)
    settings = Training(model=model, encoder=encoder)
    train_model(
        Recipe(corpus=corpus, settings=settings, seed=int(seed), cache=FOLDER / "cache"),
        sets,
        Path(output),
    )
    write_json(Path(output) / "monitor.json", sum(spent))


def f_score(model, name):
    corpus, _ = prepare(name)
    return score_on_test_set(spacy.load(model / "model-best"), name, corpus.task_kind)


def ours(name, model, stock, encoder=MINILM, seeds=(0,)):
    """Only the first seed embeds the corpus, so only its cost is reported."""
    shutil.rmtree(FOLDER / "cache", ignore_errors=True)
    outputs = [FOLDER / f"{name}-{model}-{Path(encoder).name}-{seed}" for seed in seeds]
    costs = [
        measure(__file__, name, model, encoder, *run) for run in zip(seeds, outputs, strict=True)
    ]
    scores = [f_score(output, name) for output in outputs]
    monitor = read_json(outputs[0] / "monitor.json")
    added = monitor / (read_json(outputs[0] / "training.json")["cpu_seconds"] - monitor)
    each = " ".join(f"{score:.1f}" for score in scores)
    row(
        outputs[0].name,
        mean(scores),
        each,
        costs[0].cpu_seconds,
        costs[0].cpu_seconds / stock,
        f"{added:.1%}",
    )
    return outputs[0]


def inference(model):
    """Against spaCy's stock transformer NER.

    Its head is untrained, which does not change its speed.
    """
    config = FOLDER / "transformer.cfg"
    measure("-m", "spacy", "init", "config", "-p", "ner", "-G", "-F", config)
    overrides = {"components.transformer.model.name": read_json(model / "training.json")["encoder"]}
    stock = spacy.util.load_model_from_config(
        spacy.util.load_config(config, overrides=overrides), auto_fill=True
    )
    _, sets = prepare(FLAT)
    docs = read_docs(sets / "test.spacy", stock.vocab)[:TIMED_PASSAGES]
    stock.initialize(
        lambda: [spacy.training.Example(stock.make_doc(doc.text), doc) for doc in docs]
    )
    pipelines = {"stock": stock}
    for name in ("float32", "int8"):
        precision = {"components.encoder.precision": name}
        pipelines[name] = use_fast_matrices(spacy.load(model / "model-best", config=precision))
    rounds = [[words_per_cpu_second(nlp, docs) for nlp in pipelines.values()] for _ in range(3)]
    speeds = list(map(median, zip(*rounds, strict=True)))
    for name, speed in zip(pipelines, speeds, strict=True):
        row(f"{name}: words per CPU second, and against stock", speed, speed / speeds[0])


def words_per_cpu_second(nlp, docs):
    list(nlp.pipe(doc.text for doc in docs[:2]))
    started = time.process_time()
    words = sum(map(len, nlp.pipe(doc.text for doc in docs)))
    return words / (time.process_time() - started)


def inference_alone(model=None):
    if not model:
        model = FOLDER / "inference"
        measure(__file__, FLAT, "frozen", ROBERTA, 0, model)
    inference(Path(model))


def main():
    _, sets = prepare(FLAT)
    prepare(NESTED)  # now, so that no timed process does it
    measure("-m", "spacy", "init", "config", "-p", "ner", "-F", FOLDER / "stock.cfg")
    paths = [f"--paths.{part}={sets / part}.spacy" for part in ("train", "dev")]
    stock = measure(
        "-m", "spacy", "train", FOLDER / "stock.cfg", "-o", FOLDER / "stock", *paths
    ).cpu_seconds
    row("model", "test F", "by seed", "CPU seconds", "of stock's", "monitor adds")
    row("stock", f_score(FOLDER / "stock", FLAT), "", stock, 1.0, "")
    ours(FLAT, "cnn", stock)
    inference(ours(FLAT, "frozen", stock, seeds=(0, 1, 2)))
    ours(NESTED, "frozen", stock, seeds=(0, 1, 2))
    ours(NESTED, "frozen", stock, ROBERTA)


if __name__ == "__main__":
    FOLDER.mkdir(parents=True, exist_ok=True)
    if sys.argv[1:2] == ["inference"]:
        inference_alone(*sys.argv[2:])
    elif sys.argv[1:]:
        train(*sys.argv[1:])
    else:
        main()
