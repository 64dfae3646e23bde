"""What a starting model and the default encoder gain, with the real steps and default settings.

    python benchmarks/start.py little topres19th:1000 sturm:1000 [--before 1000 10000]
    python benchmarks/start.py whole litbank topres19th
    python benchmarks/start.py actions

`little` annotates so many words of a corpus's training set, and a seventh as many of its dev set.
The rest of the training set is the pool. "Before" is the default of release 13a9380: MiniLM for
English, XLM-R for other languages, and no starting model. `whole` trains on all of a training set,
as `run all` does. `actions` counts the marking in three rounds of Edgeworth's letters, and times
the retraining. For those letters and their index, set FAIRTRAIN_MIRROR to a folder that has
Maria-Edgeworth-Letters-Project/me-tei as `edgeworth`.
"""

import argparse
import contextlib
import io
import json
import os
import random
import shutil
import time
from functools import cache
from itertools import product
from pathlib import Path
from statistics import mean

import yaml
from harness import WORK, public_corpus, row
from lxml import etree
from spacy.vocab import Vocab

from spacy_fairtrain.config.corpus_file import CorpusFile, Training, validated
from spacy_fairtrain.corpus.convert import convert
from spacy_fairtrain.corpus.docbins import read_docs, write_docs
from spacy_fairtrain.corpus.records import Annotation, Record
from spacy_fairtrain.encoders.catalogue import ENGLISH_RECOGNISER, MINILM, XLM_R
from spacy_fairtrain.evaluation.held_out import predict_examples
from spacy_fairtrain.evaluation.scoring import scores_of
from spacy_fairtrain.experiments.trials import trained_model
from spacy_fairtrain.predictors.start import starting_model
from spacy_fairtrain.predictors.suggestions import marking_actions, worth_suggesting
from spacy_fairtrain.project.run import Run
from spacy_fairtrain.project.runner import run_script
from spacy_fairtrain.project.scaffold import init_project
from spacy_fairtrain.project.unlabelled import with_pool
from spacy_fairtrain.splitting.split import split_corpus
from spacy_fairtrain.storage.files import digest, read_json
from spacy_fairtrain.text.batches import batches_of_size
from spacy_fairtrain.text.cutting import count_words
from spacy_fairtrain.training.recipe import Recipe
from spacy_fairtrain.training.train import train_model

FOLDER = (WORK / "start").resolve()
CACHE = FOLDER / "cache"
TEST_WORDS = 10_000
STARTS = {"en": ENGLISH_RECOGNISER, "de": "de_core_news_md"}


def letters():
    return Path(os.environ["FAIRTRAIN_MIRROR"], "edgeworth")


def load(name):
    if name != "edgeworth":
        return public_corpus(name)
    keys = {"source": str(letters() / "Encoded Letters"), "task": "ner", "lang": "en"}
    keys |= {"elements": ["persName", "placeName"], "unit": "none"}
    keys |= {"unfinished_texts": "leave_out", "empty_texts": "leave_out"}
    corpus = validated(CorpusFile, keys)
    return corpus, convert(corpus).docs


def first_words(docs, words):
    return next(batches_of_size(docs, words, lambda doc: count_words(doc.text)))


@cache
def sets_of(name):
    corpus, docs = load(name)
    parts = split_corpus(docs, corpus, 0).parts
    parts["test"] = first_words(sorted(parts["test"], key=lambda doc: digest(doc.text)), TEST_WORDS)
    return corpus, parts


def prepare(name, words, seed):
    """Write the three sets and the pool, and return their folder and the corpus file."""
    (corpus, parts), rng, folder = sets_of(name), random.Random(seed), FOLDER / "data"
    train, dev = (rng.sample(parts[each], len(parts[each])) for each in ("train", "dev"))
    write_docs(folder / "train.spacy", first_words(train, words))
    write_docs(folder / "dev.spacy", first_words(dev, words // 7))
    write_docs(folder / "test.spacy", parts["test"])
    lines = [json.dumps({"id": f"p{n}", "text": doc.text}) for n, doc in enumerate(parts["train"])]
    (folder / "pool.jsonl").write_text("\n".join(lines))
    labels = sorted({span.label_ for doc in train for span in doc.ents})
    keys = corpus.model_dump(include={"task", "lang", "tokens"}) | {"rounds": {"labels": labels}}
    keys |= {"pool": str(folder / "pool.jsonl"), "start": STARTS[corpus.lang]}
    return folder, validated(CorpusFile, keys)


def f_score(predictor, data, corpus):
    examples = predict_examples(predictor, read_docs(data / "test.spacy", Vocab()))
    return 100 * scores_of(examples, corpus).score().value


def trained_score(name, words, seed, *, is_before):
    data, corpus = prepare(name, words, seed)
    settings = Training(model="frozen")
    if is_before:
        settings = Training(model="frozen", encoder=MINILM if corpus.lang == "en" else XLM_R)
        corpus = corpus.changed(start="none")
    recipe = Recipe(corpus=corpus, settings=settings, seed=seed, cache=CACHE)
    train_model(with_pool(recipe, data), data, data, shows="nothing")
    return f_score(trained_model(data, recipe), data, corpus)


def start_score(name, words, seed):
    data, corpus = prepare(name, words, seed)
    start = starting_model(corpus, gold=read_docs(data / "train.spacy", Vocab()), cache=CACHE)
    return f_score(start, data, corpus)


def little(cases, before, seeds):
    def show(name, words, what, scores):
        row(name, words, what, f"{mean(scores):.1f}", ", ".join(f"{x:.1f}" for x in scores))

    for name, words in (case.split(":") for case in cases):
        words = int(words)
        show(name, words, "now", [trained_score(name, words, x, is_before=False) for x in seeds])
        show(name, words, "start alone", [start_score(name, words, x) for x in seeds])
        for size in before or [words]:
            show(
                name, size, "before", [trained_score(name, size, x, is_before=True) for x in seeds]
            )


def whole(names, seeds, models):
    """One split, that of seed 0. The seeds are those of training."""
    row("corpus", "model", "seed", "F", "low", "high", "CPU seconds to train")
    for name in names:
        (corpus, docs), data = public_corpus(name), FOLDER / f"whole-{name}"
        split_corpus(docs, corpus, 0).to_disk(data)
        for model, seed in product(models, seeds):
            recipe = Recipe(corpus=corpus, settings=Training(model=model), seed=seed, cache=CACHE)
            seconds = train_model(recipe, data, data / model, shows="nothing")["cpu_seconds"]
            test = read_docs(data / "test.spacy", Vocab())
            examples = predict_examples(trained_model(data / model, recipe), test)
            row(name, model, seed, *scores_of(examples, corpus).score(), seconds)


def index():
    """List the edition's own index of persons and places, as the rows of a gazetteer."""
    for file, entry, label in (("Person", "person", "persName"), ("Place", "place", "placeName")):
        tree = etree.parse(letters() / f"People_Places_Works/{file}ography.xml")
        for name in tree.iterfind(f".//{{*}}{entry}/{{*}}{label}"):
            if text := " ".join("".join(name.itertext()).replace('"', "").split()):
                yield f'"{text}",{label}'


def step(name, **variables):
    arguments = [f"--{key}={value}" for key, value in ({"corpus": "pool"} | variables).items()]
    with contextlib.redirect_stdout(io.StringIO()):
        run_script(name, arguments)


def answer(gold):
    """Answer the open batch from the gold. Returns its training passages, each with its spans."""
    batch = sorted(Path("rounds/pool").glob("*/batch.json"))[-1]
    tasks, training = json.loads(batch.read_bytes()), []
    for number, task in enumerate(tasks):
        text, (whole, spans) = task["data"]["text"], gold[task["data"]["document"]]
        shift = whole.index(text)
        own = [Annotation(label, start - shift, end - shift) for start, end, label in spans]
        own = [span for span in own if span.start >= 0 and span.end <= len(text)]
        values = [{"start": x.start, "end": x.end, "labels": [x.label]} for x in own]
        task |= {"id": number, "annotations": [{"result": [{"value": x} for x in values]}]}
        training.append((text, own))
    batch.with_name("corrected.json").write_text(json.dumps(tasks))
    return training


def actions(seeds, words=3500):
    """Three rounds of training passages, as many as a default batch has."""
    gold = {}
    for doc in load("edgeworth")[1]:
        text, spans = gold.get(doc.user_data["id"], ("", []))
        spans += [(len(text) + x.start_char, len(text) + x.end_char, x.label_) for x in doc.ents]
        gold[doc.user_data["id"]] = text + doc.text, spans
    row("seed", "round", "suggestions from", "actions", "with no suggestions")
    for seed in seeds:
        root = FOLDER / "rounds"
        shutil.rmtree(root, ignore_errors=True)
        with contextlib.redirect_stdout(io.StringIO()):
            init_project(root)
        with contextlib.chdir(root):
            _rounds(gold, seed, words)


def _rounds(gold, seed, words):
    lines = [json.dumps({"id": name, "text": text}) for name, (text, _) in gold.items()]
    Path("pool.jsonl").write_text("\n".join(lines))
    Path("index.csv").write_text("\n".join(["name,label", *index()]), "utf-8")
    keys = {"pool": "pool.jsonl", "task": "ner", "lang": "en", "unit": "none"}
    keys |= {"rounds": {"labels": ["persName", "placeName"]}, "training": {"model": "frozen"}}
    Path("configs/corpora/pool.yml").write_text(yaml.safe_dump(keys | {"start": STARTS["en"]}))
    Path("training").mkdir()
    Path("training/.cache").symlink_to(CACHE)
    run = Run(corpus_name="pool", seed=seed)
    step("suggest", words=300, focus="test", seed=seed)  # the split needs a test set
    answer(gold)
    for number in (1, 2, 3):
        # Under the name of a model that is not trained, `suggest` spreads the passages over the
        # pool. That spares embedding all of it.
        step("suggest", words=words, focus="training", seed=seed, model="cnn")
        passages = answer(gold)
        docs = [*run.docs("train"), *run.docs("dev")] if number > 1 else []
        starts = {
            "the start": [STARTS["en"]],
            "the start and the index": [STARTS["en"], "index.csv"],
        }
        starts["the index"] = ["index.csv"]
        predictors = {
            name: starting_model(run.corpus.changed(start=entries), gold=docs, cache=CACHE)
            for name, entries in starts.items()
        }
        if number > 1:
            predictors["the trained model"] = trained_model(run.output, run.recipe)
        for name, predictor in predictors.items():
            found = predictor.predict([Record("", text, "") for text, _ in passages])
            pairs = zip(found, passages, strict=True)
            cost = sum(marking_actions(worth_suggesting(x.annotations), y) for x, (_, y) in pairs)
            row(seed, number, name, cost, sum(marking_actions([], y) for _, y in passages))
        if number < 3:
            for name in ("convert", "split", "train"):
                step(name, seed=seed)
    first = read_json(run.output / "training.json")["cpu_seconds"]
    started = time.process_time()
    step("train", seed=seed, force=True)
    row(seed, "CPU seconds to train after round 2", first, "cached", time.process_time() - started)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["little", "whole", "actions"])
    parser.add_argument("cases", nargs="*", metavar="CORPUS[:WORDS]")
    parser.add_argument("--models", nargs="+", default=["frozen", "quick"], help="for `whole`")
    parser.add_argument("--before", type=int, nargs="+", help="the sizes for the earlier default")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    args = parser.parse_args()
    CACHE.mkdir(parents=True, exist_ok=True)
    if args.part == "little":
        little(args.cases, args.before, args.seeds)
    elif args.part == "whole":
        whole(args.cases, args.seeds, args.models)
    else:
        actions(args.seeds)
