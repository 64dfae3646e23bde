"""The real `fairtrain label` on Edgeworth's letters, with their editors' tags as the annotator.

    python benchmarks/label_speed.py waiting [--passages 100] [--python PATH]
    python benchmarks/label_speed.py opening

`waiting` follows the first tutorial to its report, and times each answer while a model trains and
while none does. `opening` times the start on 10,000 answers, beside the start on none.
"""

import argparse
import contextlib
import json
import random
import re
import shutil
import subprocess
import sys
import time
from urllib.request import ProxyHandler, Request, build_opener

import numpy as np
from harness import WORK, public_corpus, row

from spacy_fairtrain.labelling.entries import Answer, Design, Mark, Passage, Round
from spacy_fairtrain.labelling.store import Store

FOLDER = (WORK / "label").resolve()
SECONDS_A_PASSAGE = 1.5


def fairtrain(python, *words):
    return [python, "-m", "spacy_fairtrain", *words]


class Page:
    def __init__(self, python, *options):
        command = fairtrain(python, "label", "--no-browser", "--annotator", "gold", *options)
        self.process = subprocess.Popen(command, cwd=FOLDER, stdout=subprocess.PIPE, text=True)
        found = (re.search(r"http://\S+", line) for line in self.process.stdout)
        self.url = next(filter(None, found))[0]

    def ask(self, path, body=None):
        data = body and json.dumps(body).encode()
        request = Request(f"{self.url}api/{path}", data, {"Content-Type": "application/json"})
        with build_opener(ProxyHandler({})).open(request) as reply:
            return json.load(reply)

    def next(self):
        while not (passage := self.ask("next")["passage"]):
            if problem := self.ask("state")["problem"]:
                raise SystemExit(problem)
            time.sleep(0.1)
        return passage

    def close(self):
        self.process.terminate()
        self.process.wait()


def new_project(python):
    """Return each letter's text and the editors' names in it."""
    corpus, docs = public_corpus("edgeworth")
    shutil.rmtree(FOLDER, ignore_errors=True)
    options = ["--task", "ner", "--lang", "en", "--labels", "PER,LOC", "--unit", "none"]
    init = fairtrain(python, "init", str(WORK / "label"), "--pool", *corpus.source, *options)
    subprocess.run([*init, "--group", "date"], check=True, stdout=sys.stderr)
    letters, labels = {}, {"persName": "PER", "placeName": "LOC"}
    for doc in docs:
        text, names = letters.get(doc.user_data["id"], ("", []))
        names += [
            (len(text) + e.start_char, len(text) + e.end_char, labels[e.label_]) for e in doc.ents
        ]
        letters[doc.user_data["id"]] = text + doc.text, names
    return letters


def gold_in(passage, letters):
    text, names = letters[passage["document"]]
    shift = text.index(passage["text"])
    return [
        {"start": start - shift, "end": end - shift, "label": label}
        for start, end, label in names
        if shift <= start and end <= shift + len(passage["text"])
    ]


def waiting(python, passages, model):
    letters, waits, with_suggestions = new_project(python), {True: [], False: []}, 0
    started = time.perf_counter()
    with contextlib.closing(Page(python, "--model", model)) as page:
        page.next()
        print(f"The first passage came after {time.perf_counter() - started:.1f} s.")
        for _ in range(passages):
            passage, state = page.next(), page.ask("state")
            if state["problem"]:
                raise SystemExit(state["problem"])
            suggested = bool(passage["suggestions"])
            body = {"passage": passage["id"], "annotations": gold_in(passage, letters)}
            with_suggestions, started = with_suggestions + suggested, time.perf_counter()
            page.ask("answers", body | {"suggested": suggested})
            page.next()
            waits[state["activity"].startswith("Training")].append(time.perf_counter() - started)
            time.sleep(SECONDS_A_PASSAGE)
        state = page.ask("state")
    print(
        f"{with_suggestions} passages had suggestions.", state["score"], state["advice"], sep="\n"
    )
    row("A model trains", "Answers", "Median, ms", "95th percentile", "Longest")
    for is_training, seconds in waits.items():
        row(
            is_training,
            len(seconds),
            *map(float, np.quantile(seconds or [np.nan], [0.5, 0.95, 1]) * 1000),
        )
    subprocess.run(fairtrain(python, "run", "all", "--model", model), cwd=FOLDER, check=True)


def opening(python):
    words, chance = (
        " ".join(text for text, _ in new_project(python).values()).split(),
        random.Random(0),
    )
    store = Store(FOLDER / "rounds/encoded-letters")
    design = Design(unit=None, fresh_start=0, salt=0, run_characters=0, units={"": ("train", "")})

    def add_round(number):
        starts = [chance.randrange(len(words) - 300) for _ in range(20)]
        passages = [
            Passage(
                id=f"r01-{number}x{start}",
                role="train",
                text=f"{number} {' '.join(words[start + 70 : start + 200])}",
                before=" ".join(words[start : start + 70]),
                after=" ".join(words[start + 200 : start + 270]),
                document="letter",
                start=0,
            )
            for start in starts
        ]
        store.add(
            Round(by="gold", task="ner", labels=["PER", "LOC"], design=design, passages=passages)
        )
        return passages

    row("Answers", "Seconds to the first passage", "An answer, ms")
    marks = [Mark(label="PER", start=10 * n, end=10 * n + 5) for n in range(5)]
    given = {"by": "gold", "annotations": marks, "labels": ["LOC", "PER"], "suggested": True}
    add_round(0)
    for rounds in (0, 500):
        for number in range(1, rounds + 1):
            store.add(*(Answer(passage=each.id, **given) for each in add_round(number)))
        started = time.perf_counter()
        with contextlib.closing(Page(python)) as page:
            page.ask("state")
            passage, seconds, waits = page.next(), time.perf_counter() - started, []
            for _ in range(5):
                started = time.perf_counter()
                passage = page.ask("answers", {"passage": passage["id"], "annotations": []})[
                    "passage"
                ]
                waits.append(time.perf_counter() - started)
                page.ask("state")
        row(20 * rounds, seconds, 1000 * float(np.median(waits)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("what", choices=["waiting", "opening"])
    parser.add_argument("--passages", type=int, default=100)
    parser.add_argument("--model", default="default")
    parser.add_argument(
        "--python", default=sys.executable, help="such as a Windows one, under Wine"
    )
    args = parser.parse_args()
    waiting(args.python, args.passages, args.model) if args.what == "waiting" else opening(
        args.python
    )
