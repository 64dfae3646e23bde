"""Invented prose, inquests and pairs, and a way to run a manual's commands on them."""

import contextlib
import csv
import io
import random
import shlex
from itertools import accumulate
from pathlib import Path

from helpers import Project, documented

from spacy_fairtrain import cli

WHO, WHERE = "Who was the deceased?", "Where was the body found?"
NAMES = [f"{a} {b}" for a in ("Ann", "John", "Mary", "Hugh") for b in ("Cole", "Ryall", "Webb")]
PLACES = ["the Park", "the Thames", "a cellar", "a stable"]
WORDS = "fleet harvest king plague river bread tower letter winter market horse bell mill".split()
ZIPF = list(accumulate(1 / rank for rank in range(1, 5001)))
LEXICON = [
    "".join(random.Random(n).choices("aeioubdgklmnprst", k=2 + n.bit_length() // 2))
    for n in range(5000)
]


def prose(rng, words=90):
    """Invented words at Zipf's frequencies, so that any two texts share the common ones."""
    ranks = rng.choices(range(1, 5001), cum_weights=ZIPF, k=words)
    return " ".join(LEXICON[rank - 1] for rank in ranks)


def misread(text, rate, rng):
    return "".join(rng.choice("ceilnor1 ") if rng.random() < rate else c for c in text)


def excerpt(text, size, rng):
    words = text.split()
    start = rng.randrange(len(words) - size + 1)
    return " ".join(words[start : start + size])


def write_table(path, rows, **dialect):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream, **dialect).writerows(rows)
    return path


def inquests(count, seed=0):
    """Rows of a text, its bundle, a gender and the answers to WHO and WHERE."""
    rng = random.Random(seed)
    for number in range(count):
        name, place = rng.choice([*NAMES, *"----"]), rng.choice([*PLACES, "-", "-"])
        person = "A man unknown" if name == "-" else name
        fate = "died of a fever" if place == "-" else f"was found dead in {place}"
        text = f"{' '.join(rng.sample(WORDS, rng.randint(3, 6)))}. {person} {fate}."
        yield [text, 1760 + number % 20, rng.choice(["female", "male"]), name, place]


def pairs(count, seed=0):
    """Rows of two texts, the number of words that they share, and a genre."""
    rng = random.Random(seed)
    words = [a + b for a in WORDS for b in WORDS]
    for _ in range(count):
        drawn, shared = rng.sample(words, 10), rng.randint(0, 5)
        echo = rng.sample(drawn[:shared] + drawn[5 + shared :], 5)
        yield [" ".join(drawn[:5]), " ".join(echo), shared, rng.choice(["sermon", "letter"])]


def documented_table(page):
    return list(csv.reader(documented(page, "csv")[0].splitlines()))


def run_commands(block, folder, after_init=lambda: None):
    """Run a block of the manual in this process, and return its project and what it printed."""
    printed, project = io.StringIO(), Project(folder) if (folder / "project.yml").exists() else None
    for program, *words in map(shlex.split, block.splitlines()):
        if program == "cd":
            project = Project(Path(folder, *words))
            after_init()
            continue
        assert program == "fairtrain"
        if words[:2] in (["run", "annotate"], ["run", "compare"]):
            words += ["--workers", "1"]  # other processes have no torch here
        place = project.root if words[0] == "run" else folder
        with contextlib.chdir(place), contextlib.redirect_stdout(printed):
            cli.main(words)
    return project, printed.getvalue()
