"""`annotate` beside `spacy apply`, and its peak memory as the corpus grows.

Needs `fairtrain run all` on litbank with `--model cnn`. An argument runs one part: speed,
agreement or memory. `workers MODEL WORDS PAIRS` sets two workers against one, for any model.
"""

import json
import os
import random
import re
import sys
from pathlib import Path
from statistics import median

import spacy
from harness import WORK, measure, peak_megabytes, row

from spacy_fairtrain.corpus.docbins import read_docs
from spacy_fairtrain.storage.files import remove, write_text
from spacy_fairtrain.training.augmentation import ocr_damage

MODEL = Path("training/litbank/cnn")
TEXTS = WORK / "texts"
WORDS_IN_TEXT, WORDS_IN_FILE = 200, 100_000
_SET_OFF = re.compile(r" (?=[,.;:!?)”]|['’]s |n['’]t )|(?<=[(“]) ")  # LitBank's files are tokenised


def write_texts(words, damage):
    """LitBank over and over, where fresh OCR damage keeps the vocabulary growing.

    The files are of one size, since a small file is read whole and a large one is not.
    Returns the number of distinct forms.
    """
    books = sorted(Path("assets/litbank/entities/brat").glob("*.txt"))
    every = [word for book in books for word in book.read_text("utf-8").split()]
    rng, change, forms = random.Random(0), ocr_damage(damage), set()
    remove(TEXTS)
    for first in range(0, words, WORDS_IN_FILE):
        lines = []
        for start in range(first, first + WORDS_IN_FILE, WORDS_IN_TEXT):
            at = start % (len(every) - WORDS_IN_TEXT)
            text = change(None, every[at : at + WORDS_IN_TEXT], rng)
            forms.update(text)
            lines.append(json.dumps({"text": _SET_OFF.sub("", " ".join(text))}) + "\n")
        write_text(TEXTS / f"{first:09}.jsonl", "".join(lines))
    return len(forms)


def annotate(path=TEXTS, workers=1, meter=measure, model="cnn"):
    remove(MODEL.with_name(model) / "annotations")
    options = ["--corpus=litbank", f"--model={model}", f"--input={path}", f"--workers={workers}"]
    return meter("-m", "spacy_fairtrain.step", "annotate", *options)


def apply(*options):
    paths = MODEL / "model-best", TEXTS, WORK / "applied.spacy"
    return measure("-m", "spacy", "apply", *paths, "--force", *options)


def speed():
    row("words", "distinct forms", "command", "words a second", "against", "ratio")
    for words in (1_000_000, 5_000_000):
        size = f"{words:,}", f"{write_texts(words, 0.01):,}"
        peers = {
            "spacy apply": apply().seconds,
            "spacy apply --batch-size 64": apply("--batch-size=64").seconds,
        }
        # In turns, since a shared machine's speed drifts.
        pairs = [[annotate(workers=n).seconds for n in (1, 2)] for _ in range(5)]
        one, two = map(median, zip(*pairs, strict=True))
        for name, seconds in peers.items():
            row(*size, name, words / seconds, "", "")
            row(*size, "one worker", words / one, name, seconds / one)
        row(*size, "two workers", words / two, "one worker", one / two)
        row(*size, "each pair", "", "", " ".join(f"{a / b:.2f}" for a, b in pairs))


def two_workers(model, words, pairs):
    write_texts(int(words), 0.01)
    row("model", "words", "seconds, one worker", "two workers", "ratio")
    for _ in range(int(pairs)):
        one, two = (annotate(workers=n, model=model).seconds for n in (1, 2))
        row(model, words, one, two, one / two)


def agreement():
    write_texts(1_000_000, 0.01)
    annotate()
    nlp, ours, theirs = spacy.load(MODEL / "model-best"), set(), set()
    for shard in sorted((MODEL / "annotations/docs").iterdir()):
        docs = read_docs(shard, nlp.vocab)
        for found, passages in (ours, docs), (theirs, nlp.pipe(doc.text for doc in docs)):
            for number, doc in enumerate(passages):
                found.update((shard, number, e.start_char, e.end_char, e.label) for e in doc.ents)
    row("entities of spaCy's own", "of ours", "in both")
    row(len(theirs), len(ours), len(ours & theirs))


def memory():
    row("words", "distinct forms", "peak MB", "without libraries")
    for words in (2_000_000, 20_000_000):
        forms = write_texts(words, 0.05)
        row(f"{words:,}", f"{forms:,}", *annotate(meter=peak_megabytes))
    lines = (
        line for path in sorted(TEXTS.iterdir())[:20] for line in path.read_text().splitlines()
    )
    text = " ".join(json.loads(line)["text"] for line in lines)[:5_000_000]
    write_text(WORK / "long.txt", text)
    peaks = annotate(WORK / "long.txt", meter=peak_megabytes)
    row(f"one file of {len(text):,} characters", "", *peaks)


if __name__ == "__main__":
    # Every command runs as in a plain install: `cnn` needs no torch, whose size would hide growth.
    os.environ["PYTHONPATH"] = str(Path("tests/without_torch").resolve())
    parts = {"speed": speed, "agreement": agreement, "memory": memory}
    if sys.argv[1:2] == ["workers"]:
        two_workers(*sys.argv[2:])
    else:
        for name in sys.argv[1:] or parts:
            parts[name]()
