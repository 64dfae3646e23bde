"""Whole books and rare labels: the default's cost, and its scores beside scikit-learn's.

python benchmarks/books.py cost [BOOKS ...]
python benchmarks/books.py labels
python benchmarks/books.py peer [CORPUS_FILE ...]
"""

import contextlib
import json
import os
import random
import resource
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path
from statistics import mean

import numpy as np
from harness import WORK, public_corpus, row
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import MultiLabelBinarizer

from spacy_fairtrain import api, read_corpus
from spacy_fairtrain.config.corpus_file import load_corpus_file
from spacy_fairtrain.corpus.convert import convert
from spacy_fairtrain.evaluation.held_out import predict_examples
from spacy_fairtrain.predictors.pipeline import Pipeline
from spacy_fairtrain.project.scaffold import init_project

FOLDER = (WORK / "books").resolve()
NOVELS = "assets/eltec-eng/level1"


def run_workflow(name, keys):
    """Run `fairtrain run all` in a new project. Returns its CPU seconds and its peak in MB."""
    project = FOLDER / name
    shutil.rmtree(project, ignore_errors=True)
    with contextlib.redirect_stdout(sys.stderr):
        init_project(project)
    (project / "configs/corpora/mine.yml").write_text(json.dumps(keys))
    command = [sys.executable, __file__, "measured"]
    return json.loads(subprocess.check_output(command, cwd=project))


def measured():
    """Runs in a process of its own, so that its children are the workflow alone."""
    command = [sys.executable, "-m", "weasel", "run", "all", ".", "--corpus", "mine"]
    environment = os.environ | {"OMP_NUM_THREADS": "1"}
    subprocess.run(command, check=True, stdout=sys.stderr, env=environment)
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(json.dumps([usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024]))


def cost(*sizes):
    """Each novel is 80,000 words: one of ELTeC's, with the words shuffled within each sentence."""
    public_corpus("eltec")
    novels = [doc.text.split(". ") for doc in read_corpus(NOVELS, "textcat", annotated=False)]
    row("novels", "CPU seconds", "peak MB")
    for size in map(int, sizes or (150, 1500)):
        texts = FOLDER / "novels"
        shutil.rmtree(texts, ignore_errors=True)
        for number in range(size):
            rng, words = random.Random(number), []
            while len(words) < 80_000:
                sentence = rng.choice(novels[number % len(novels)]).split()
                words += [*rng.sample(sentence, len(sentence)), "."]
            path = texts / ("high" if number % 4 == 0 else "low") / f"{number}.txt"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(" ".join(words).replace(" .", "."), "utf-8")
        keys = {"source": str(texts), "task": "textcat", "lang": "en", "paratext": "leave_out"}
        row(size, *run_workflow("cost", keys))


def labels():
    """500 labels on 2,000 inquests. A label is a word that the text has."""
    docs = public_corpus("coroners")[1][:2000]
    words = [{token.lower_ for token in doc if token.is_alpha} for doc in docs]
    chosen = {
        word for word, _ in Counter(w for each in words for w in each).most_common(1300)[800:]
    }
    path = FOLDER / "labels.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    rows = (
        {"text": doc.text, "label": sorted(w & chosen)} for doc, w in zip(docs, words, strict=True)
    )
    path.write_text("".join(json.dumps(each) + "\n" for each in rows))
    row("labels", "CPU seconds", "peak MB")
    row(500, *run_workflow("labels", {"source": str(path), "task": "textcat_multilabel"}))


def causes_of_death():
    """The inquests by their cause of death, where the catalogue has that three times or more."""
    corpus, docs = public_corpus("coroners")
    counts = Counter(doc.user_data["meta"].get("cause_of_death", "").lower() for doc in docs)
    common = [cause for cause, count in counts.items() if cause and count >= 3]
    return corpus.changed(label="cause_of_death", labels={}, only={"cause_of_death": common})


def peer_labels(sets, whole_texts):
    """TF-IDF with balanced logistic regression. It reads the whole of each book."""
    task = sets.settings.task_kind
    train, test = (
        [whole_texts.get(d.user_data["id"], d.text) for d in s] for s in (sets.train, sets.test)
    )
    vectorizer = TfidfVectorizer(sublinear_tf=True)
    rows, gold = vectorizer.fit_transform(train), [task.labels(doc) for doc in sets.train]
    learner = LogisticRegression(class_weight="balanced", max_iter=1000)
    if task.exclusive:
        learner.fit(rows, [labels[0] for labels in gold])
        return [[label] for label in learner.predict(vectorizer.transform(test))]
    table = MultiLabelBinarizer()
    learner = OneVsRestClassifier(learner).fit(rows, table.fit_transform(gold))
    return table.inverse_transform(learner.predict(vectorizer.transform(test)))


def micro_and_macro(gold, predicted):
    """The macro F is over the labels that the test set has."""
    table = MultiLabelBinarizer().fit([*gold, *predicted])
    truth, guess = table.transform(gold), table.transform(predicted)
    present = np.flatnonzero(truth.any(axis=0))
    macro = f1_score(truth, guess, average="macro", labels=present, zero_division=0)
    return f1_score(truth, guess, average="micro"), macro


def peer(*files):
    if files:
        corpora = {Path(path).stem: (load_corpus_file(Path(path)), 3) for path in files}
    else:
        corpora = {
            "coroners": (public_corpus("coroners")[0], 3),
            "coroners, cause of death": (causes_of_death(), 1),
            "eltec": (public_corpus("eltec")[0].changed(training={}), 5),
        }
    row("corpus", "labels", "splits", "micro F", "peer's", "macro F", "peer's", "worst split")
    for name, (settings, splits) in corpora.items():
        corpus, results = api.Corpus(settings, convert(settings)), []
        has_books = "book" in corpus.docs[0].user_data
        whole = convert(settings, cut=False).docs if has_books else []
        whole_texts = {doc.user_data["id"]: doc.text for doc in whole}
        for seed in range(splits):
            sets, task = api.split(corpus, seed=seed), settings.task_kind
            with contextlib.redirect_stdout(sys.stderr):
                model = api.train(sets, FOLDER / "peer", seed=seed)
            ours = [
                task.labels(each.predicted)
                for each in predict_examples(Pipeline(model.nlp, task), sets.test)
            ]
            gold = [task.labels(doc) for doc in sets.test]
            theirs = peer_labels(sets, whole_texts)
            results.append([micro_and_macro(gold, predicted) for predicted in (ours, theirs)])
            print(name, seed, results[-1], file=sys.stderr)
        means = [mean(each[side][kind] for each in results) for kind in (0, 1) for side in (0, 1)]
        worst = min(ours[kind] - theirs[kind] for ours, theirs in results for kind in (0, 1))
        count = len({label for doc in corpus.docs for label in task.labels(doc)})
        row(name, count, splits, *(f"{value:.3f}" for value in means), f"{worst:+.3f}")


if __name__ == "__main__":
    {f.__name__: f for f in (cost, labels, peer, measured)}[sys.argv[1]](*sys.argv[2:])
