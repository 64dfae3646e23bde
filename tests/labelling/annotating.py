"""A small pool, and people who answer its passages by every route."""

import itertools
import json
import os
import random
import time
from datetime import UTC, datetime
from pathlib import Path

import yaml

from spacy_fairtrain import api
from spacy_fairtrain.labelling.entries import Mark
from spacy_fairtrain.labelling.importing import open_store
from spacy_fairtrain.labelling_app.desk import Desk, Submission
from spacy_fairtrain.labelling_app.drawing import draw
from spacy_fairtrain.labelling_app.workspace import Workspace
from spacy_fairtrain.project.run import Run
from spacy_fairtrain.storage.files import read_csv, write_csv

WORDS = [a + b + c for a in "bdfgklmnprst" for b in "aeiou" for c in ("ll", "rt", "nd", "ck")]
CORPUS_FILE, ROUNDS = Path("configs/corpora/mine.yml"), Path("rounds/mine")


class Team:
    """Works in the present folder. Each volume is a unit, and all have the same page names."""

    def __init__(self, task="textcat", labels=("A", "B"), volumes=8, seed=0):
        self.chance, self.volumes, self.volume_of = random.Random(seed), itertools.count(), {}
        self.keys = {
            "pool": "pool",
            "task": task,
            "unit": "folder",
            "split": {"train": 0.5, "test": 0.4},
        }
        self.offer(labels)
        self.add_volumes(volumes)

    def offer(self, labels, /, **keys):
        self.labels = list(labels)
        self.keys |= {"rounds": {"labels": self.labels}, **keys}
        CORPUS_FILE.parent.mkdir(parents=True, exist_ok=True)
        CORPUS_FILE.write_text(yaml.safe_dump(self.keys), "utf-8")

    def add_volumes(self, count):
        for volume in itertools.islice(self.volumes, count):
            folder = Path(f"pool/volume {volume}")
            folder.mkdir(parents=True)
            for page in range(self.chance.randint(6, 10)):
                text = " ".join(self.chance.choices(WORDS, k=self.chance.randint(15, 25)))
                (folder / f"{page}.txt").write_text(text, "utf-8")
                self.volume_of[text] = volume

    @property
    def store(self):
        return open_store(Run(corpus_name="mine").corpus)

    def batch(self, words=400):
        folder = api.suggest(CORPUS_FILE, words=words).folder
        return folder, json.loads((folder / "round.json").read_bytes())["passages"]

    def desk(self, person, passages=0):
        workspace = Workspace(Run(corpus_name="mine"), person)
        if passages:
            draw(workspace, passages)
        return Desk(workspace)

    def convert(self):
        return api.convert(corpus_file=CORPUS_FILE)

    def classes(self):
        docs = self.convert().docs
        return {doc.text: "".join(label for label, has in doc.cats.items() if has) for doc in docs}


def submit(desk, view, *marks, queue="new", **more):
    """Answer as the page does. A mark is a class, or (start, end, label)."""
    annotations = [
        Mark(label=each)
        if isinstance(each, str)
        else Mark(start=each[0], end=each[1], label=each[2])
        for each in marks
    ]
    sent = {"passage": view["id"], "labels": desk.labels, "seen": view["seen"], "queue": queue}
    desk.answer(Submission(annotations=annotations, **sent, **more))


def save_sheet(path, blank, labels, annotator="", change=lambda rows: rows, age=0):
    """Fill in the top of a batch's sheet, and save it under any name."""
    rows = read_csv(blank / "batch.csv") if isinstance(blank, Path) else blank
    for row, label in itertools.zip_longest(rows, labels[: len(rows)], fillvalue=""):
        row["label"] = label
    rows[0]["annotator"] = annotator
    write_csv(path, list(rows[0]), [list(row.values()) for row in change(rows)])
    os.utime(path, (time.time() - age,) * 2)


def work(*spans, created=None, **more):
    """One annotation as Label Studio exports it. Every installation's first user is number 1."""
    now = datetime.now(UTC).isoformat()
    results = [
        {"value": {"start": start, "end": end, "labels": [label]}} for start, end, label in spans
    ]
    return {
        "completed_by": 1,
        "result": results,
        "created_at": created or now,
        "updated_at": now,
    } | more


def save_export(path, passages, works):
    tasks = [
        {
            "id": number,
            "data": {"text": each["text"], "passage": each["id"]},
            "annotations": [one] if one else [],
        }
        for number, (each, one) in enumerate(itertools.zip_longest(passages, works), 1)
    ]
    path.write_text(json.dumps(tasks), "utf-8")
