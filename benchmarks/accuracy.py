"""Test scores of one model on one corpus, seed by seed, and what training cost.

    python benchmarks/accuracy.py litbank-nested --model quick --seeds 0 1

LitBank is split as published. Only the first seed embeds the corpus. A trial of one change, such as
`--trial first-piece`, is scored on the dev set alone.
"""

import argparse
from pathlib import Path
from statistics import mean

import spacy
from harness import WORK, row

from spacy_fairtrain.components.fast_matrices import use_fast_matrices
from spacy_fairtrain.components.loading import load_model
from spacy_fairtrain.config.corpus_file import Split, Training, load_corpus_file
from spacy_fairtrain.corpus.convert import convert
from spacy_fairtrain.corpus.docbins import read_docs
from spacy_fairtrain.corpus.fetch import fetch
from spacy_fairtrain.evaluation.held_out import predict_examples
from spacy_fairtrain.predictors.pipeline import Pipeline
from spacy_fairtrain.splitting.split import split_corpus
from spacy_fairtrain.training.recipe import Recipe
from spacy_fairtrain.training.train import train_model

FOLDER = WORK / "accuracy"
TRIALS = {
    "first-piece": {"components.encoder.pieces": "first"},
    "no-spelling": {"components.TASK.model.tok2vec.spelling": False},
    "no-damage": {"corpora.train.augmenter.ocr": 0.0},
    "more-damage": {"corpora.train.augmenter.ocr": 0.08, "corpora.train.augmenter.copies": 2},
    "wide": {"components.TASK.model.tok2vec.width": 192},
    "three-members": {"components.TASK.model.members": 3},
    "no-averages": {"training.optimizer.use_averages": False},
    "long-passages": {},
}
LONG_PASSAGE = 2400


def prepare(name, trial=None):
    """The corpus file, and the folder of its three sets."""
    corpus, sets = load_corpus_file(Path(f"configs/corpora/{name}.yml")), FOLDER / name
    if name.startswith("litbank"):
        corpus = corpus.model_copy(
            update={"split": Split(column="published_split", shared_units="keep")}
        )
    if trial == "long-passages":
        corpus = corpus.model_copy(update={"passage_characters": LONG_PASSAGE})
        sets = FOLDER / f"{name}-{trial}"
    if not (sets / "test.spacy").exists():
        fetch(corpus.download, Path("assets"))
        split_corpus(convert(corpus).docs, corpus, 0).to_disk(sets)
    return corpus, sets


def score_on_test_set(nlp, name, task):
    examples = predict_examples(
        Pipeline(nlp, task), read_docs(FOLDER / name / "test.spacy", nlp.vocab)
    )
    return 100 * task.spacy_scores(examples)[task.score_key]


def main(name, model, encoder, seeds, float32, trial):
    (corpus, sets), dev, test = prepare(name, trial), [], []
    cache = FOLDER / "cache"
    changes = TRIALS.get(trial, {})
    overrides = {key.replace("TASK", corpus.task): value for key, value in changes.items()}
    for seed in seeds:
        settings = Training(model=model, encoder=encoder, overrides=overrides)
        recipe = Recipe(corpus=corpus, settings=settings, seed=seed, cache=cache)
        output = FOLDER / f"{name}-{trial or model}-{Path(recipe.encoder).name}-{seed}"
        summary = train_model(recipe, sets, output, shows="nothing")
        dev.append(100 * summary["dev_score"])
        row(output.name, "dev", dev[-1], "CPU seconds", summary["cpu_seconds"])
        if trial:
            continue
        nlp = load_model(output / "model-best", cache=cache)
        test.append(score_on_test_set(nlp, name, corpus.task_kind))
        row(output.name, "test", test[-1])
        if float32 and seed == 0:
            precision = {"components.encoder.precision": "float32"}
            nlp = use_fast_matrices(spacy.load(output / "model-best", config=precision))
            row(output.name, "test in float32", score_on_test_set(nlp, name, corpus.task_kind))
    row(name, "mean of dev", mean(dev), *(("of test", mean(test)) if test else ()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name")
    parser.add_argument("--model", default="frozen")
    parser.add_argument("--encoder")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--float32", action="store_true", help="predict in float32 too")
    parser.add_argument("--trial", choices=TRIALS)
    main(**vars(parser.parse_args()))
