"""`annotate` beside `spacy apply`, and its peak memory as the corpus grows.

Needs `weasel run all` on litbank and on sample-genre, whose quicker model reads the 20 million
words. With the argument speed or memory, only that part is run.
"""

import json
import random
import shutil
import sys
from pathlib import Path

from harness import WORK, measure, row

from spacy_fairtrain.training.changes import ocr_damage

MODEL = Path("training/litbank/cnn")


def write_texts(words, damage):
    """LitBank's paragraphs over and over. Fresh OCR damage keeps the vocabulary growing."""
    books = sorted(Path("assets/litbank/entities/brat").glob("*.txt"))
    every = [word for book in books for word in book.read_text("utf-8").split()]
    rng, change, forms = random.Random(0), ocr_damage(damage), set()
    path = WORK / f"texts-{words}.jsonl"
    WORK.mkdir(exist_ok=True)
    with path.open("w") as stream:
        for start in range(0, words, 200):
            at = start % (len(every) - 200)
            text = change(None, every[at : at + 200], rng)
            forms.update(text)
            print(json.dumps({"text": " ".join(text)}), file=stream)
    return path, len(forms)


def annotate(path, workers=1, corpus="litbank", model="cnn"):
    shutil.rmtree(Path("training", corpus, model, "annotations"), ignore_errors=True)
    options = [f"--corpus={corpus}", f"--model={model}", f"--input={path}", f"--workers={workers}"]
    return measure("scripts/annotate.py", *options)


def speed(words=1_000_000):
    path, _ = write_texts(words, 0)
    peer = measure("-m", "spacy", "apply", MODEL / "model-best", path, WORK / "applied.spacy", "-F")
    one, two = (annotate(path, workers).seconds for workers in (1, 2))
    row(
        "words a second: spacy apply, one worker, two",
        words / peer.seconds,
        words / one,
        words / two,
    )
    row("one worker over spacy apply, and two over one", peer.seconds / one, one / two)


def memory():
    row("words", "distinct forms", "peak MB")
    for words in (2_000_000, 20_000_000):
        path, forms = write_texts(words, 0.05)
        row(f"{words:,}", f"{forms:,}", annotate(path, 1, "sample-genre", "linear").peak_megabytes)
    with path.open() as stream:
        text = " ".join(json.loads(next(stream))["text"] for _ in range(6000))[:5_000_000]
    (WORK / "long.txt").write_text(text, "utf-8")
    row(f"one file of {len(text):,} characters", "", annotate(WORK / "long.txt").peak_megabytes)


if __name__ == "__main__":
    for part in sys.argv[1:] or ["speed", "memory"]:
        {"speed": speed, "memory": memory}[part]()
