"""The linker in a saved model, and in `annotate`."""

import subprocess
import sys

import pytest
import spacy
from helpers import VOCAB, Project, sample_rows, small_cnn, write_jsonl
from starting import pool_project

from spacy_fairtrain.annotate.shards import annotations_in
from spacy_fairtrain.components.linker import read_linker
from spacy_fairtrain.corpus.docbins import read_docs
from spacy_fairtrain.linking.docs import link_scores, names_in
from spacy_fairtrain.schema import span_key
from spacy_fairtrain.storage.files import digest_path, read_csv, write_csv

ROWS = sample_rows(80)


def id_of(name):
    return name.lower().replace(" ", "-")


def persons(rows):
    return [row["text"][a:b] for row in rows for a, b, label in row["entities"] if label == "PER"]


def write_register(project, names, *more):
    rows = [[id_of(name), name, "person"] for name in sorted(set(names))]
    write_csv(project.root / "assets/register.csv", ["id", "name", "kind"], [*rows, *more])


def linked_rows(rows):
    """Every person is linked to the entry of its own spelling."""
    return [
        {key: row[key] for key in ("id", "text", "meta")}
        | {
            "spans": [
                {"start": a, "end": b, "label": label}
                | ({"kb_id": id_of(row["text"][a:b])} if label == "PER" else {})
                for a, b, label in row["entities"]
            ]
        }
        for row in rows
    ]


def annotations(project):
    """Read annotations.csv, and make sure that the Docs say the same."""
    folder = project.output / "annotations"
    rows = read_csv(folder / "annotations.csv")
    docs = [x for path in sorted(folder.glob("docs/*")) for x in read_docs(path, VOCAB)]
    in_docs = [
        (span.text, span.kb_id_, link_scores(doc).get(span_key(span)))
        for doc in docs
        for span in names_in(doc)
    ]
    assert in_docs == [
        (x["text"], x.get("entity", ""), float(x["entity_score"]) if x.get("entity") else None)
        for x in rows
    ]
    return rows


@pytest.mark.slow
def test_a_model_links_and_a_new_register_costs_no_training(tmp_path):
    project = Project(tmp_path / "project")
    write_register(project, persons(ROWS))
    settings = {"training": small_cnn("ner"), "register": "assets/register.csv"}
    project.corpus("ner", linked_rows(ROWS), **settings).run()
    model = project.output / "model-best"

    tested = {doc.user_data["id"] for doc in read_docs(project.data / "test.spacy", VOCAB)}
    learnt = persons(row for row in ROWS if row["id"] not in tested)
    assert 0 < read_linker(model).known_links == len(learnt) < len(persons(ROWS))

    clean = [row for row in sample_rows()[80:] if row["meta"]["ocr"] == "good"][:30]
    code = (
        "import spacy, sys; doc = spacy.load(sys.argv[1])(sys.argv[2]); "
        "[print(x.text, x.kb_id_, x._.link_score, sep='|') for x in doc.ents]"
    )
    text = " ".join(row["text"] for row in ROWS if row["meta"]["ocr"] == "good")
    lines = subprocess.check_output([sys.executable, "-c", code, model, text], text=True)
    named = [x for line in lines.splitlines() if (x := line.split("|"))[0] in learnt]
    assert len(named) > 10
    assert sum(link == id_of(name) and 0 < float(p) < 1 for name, link, p in named) > 0.8 * len(
        named
    )

    bare = [{key: row[key] for key in ("id", "text", "meta")} for row in ROWS[:10] + clean]
    write_jsonl(project.root / "assets/new.jsonl", bare)
    project.run("annotate", input="assets/new.jsonl")
    rows = annotations(project)
    by_people = [x for x in rows if x["annotator"] == "source" and x["label"] == "PER"]
    assert len(by_people) == len(persons(ROWS[:10]))
    assert all((x["entity"], x["entity_score"]) == (id_of(x["text"]), "1") for x in by_people)
    stranger = next(
        x["text"] for x in rows if x["label"] == "PER" and id_of(x["text"]) != x["entity"]
    )

    weights = digest_path(model / "ner")
    write_register(project, persons(ROWS), ["new", stranger, "person"])
    assert "the linker alone" in project.run()
    assert "1 shard(s), of which 1 were done" in project.run("annotate", input="assets/new.jsonl")
    assert digest_path(model / "ner") == weights
    assert "new" in {x["entity"] for x in annotations(project) if x["text"] == stranger}

    del project.keys["register"]
    assert "the linker alone" in project.edit().run()
    assert "linker" not in spacy.load(model).pipe_names
    assert "1 were done" in project.run("annotate", input="assets/new.jsonl")
    assert "entity" not in project.read("annotations/annotations.csv")[0]
    assert "Training the model" in project.run("train", force=True)


def test_names_are_linked_on_day_one(tmp_path):
    rows = [row for row in ROWS if row["meta"]["ocr"] == "good"][:12]
    project = pool_project(tmp_path / "project", rows, register="assets/register.csv")
    full = {name for name in persons(rows) if "." not in name and " " in name}
    write_register(project, full)
    project.run("annotate", export="brat,labelstudio")
    found = annotations(project)
    folder, note = project.output / "annotations", f"entity: {id_of(min(full))} (the linker's, "
    assert note in (folder / "labelstudio.json").read_text("utf-8")
    assert any(note in path.read_text("utf-8") for path in folder.glob("brat/*.ann"))
    assert {(x["text"], x["entity"]) for x in found if x["text"] in full} == {
        (name, id_of(name)) for name in full
    }
    assert {x["entity"] for x in found if x["label"] == "LOC"} == {"NIL"}

    del project.keys["register"]
    project.edit().run("annotate")
    assert "entity" not in annotations(project)[0]


def test_a_persons_link_is_read_back_as_the_linker_has_updated_it():
    row = ["PER", 0, 4, "Hess", "Hess", 1, "Ann"]
    stored = {
        "standing": [row],
        "found": [],
        "peoples_links": ["NIL"],
        "links": [["proposed-hess", 1]],
    }
    (name,) = annotations_in(stored)
    assert name.link == "proposed-hess" and "entity_score" not in name.attributes
