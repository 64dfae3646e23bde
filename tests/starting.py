"""Starting models that need no download, and a project with a pool to try them on."""

import json

import spacy
from helpers import Project, rows_for, write_jsonl
from tiny_hub import encoder_files, write_files

ROWS = [row for row in rows_for("ner", 140) if row["meta"]["ocr"] == "good"]
LABELS = sorted({label for row in ROWS for *_, label in row["entities"]})


def recogniser(folder, names):
    """Save a spaCy pipeline that marks these names, each with its label."""
    nlp = spacy.blank("en")
    patterns = [{"label": label, "pattern": name} for name, label in names.items()]
    nlp.add_pipe("entity_ruler").add_patterns(patterns)
    nlp.to_disk(folder)
    return str(folder)


def sample_recogniser(folder):
    """It knows the sample's persons and places, under other labels than the sample's."""
    renamed = {"PER": "PERSON", "LOC": "GPE"}
    spans = [(row["text"][a:b], label) for row in ROWS for a, b, label in row["entities"]]
    return recogniser(folder, {name: renamed[label] for name, label in spans if label in renamed})


def pool_project(root, rows=ROWS, **keys):
    project = Project(root)
    bare = [{key: row[key] for key in ("id", "text", "meta")} for row in rows]
    write_jsonl(root / "assets/pool.jsonl", bare)
    sample_recogniser(root / "assets/recogniser")
    write_files(root / "assets/encoder", encoder_files())
    overrides = {"training.max_steps": 2, "corpora.train.augmenter.ocr": 0.0}
    project.keys = {"pool": "assets/pool.jsonl", "task": "ner", "lang": "en", "unit": "writer"}
    project.keys |= {"rounds": {"labels": LABELS}, "start": "assets/recogniser"}
    project.keys["training"] = {"model": "frozen", "encoder": "assets/encoder"}
    project.keys["training"]["overrides"] = overrides
    return project.edit(**keys)


def answer_first_round(project, rows=ROWS):
    """Export the batch as Label Studio does, with the sample's annotations."""
    (batch,) = (project.root / "rounds/mine").glob("*/batch.json")
    gold, tasks = {row["id"]: row for row in rows}, json.loads(batch.read_bytes())
    for number, task in enumerate(tasks):
        row, text = gold[task["data"]["document"]], task["data"]["text"]
        shift = row["text"].index(text)
        results = [
            {"value": {"start": start - shift, "end": end - shift, "labels": [label]}}
            for start, end, label in row["entities"]
            if shift <= start and end <= shift + len(text)
        ]
        task |= {"id": number, "annotations": [{"completed_by": 1, "result": results}]}
    batch.with_name("corrected.json").write_text(json.dumps(tasks))
