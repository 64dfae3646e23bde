"""Answers and roles outlast a change in how the pool is read."""

import json
import random
import shutil

import pytest
from helpers import Project
from spacy.vocab import Vocab

from spacy_fairtrain.corpus.docbins import read_docs
from spacy_fairtrain.storage.files import read_json

WORDS = [a + b + c for a in "bdfgklmnprst" for b in "aeiou" for c in ("ll", "rt", "nd", "ck")]


def write_pool(root, path_of, head):
    """Write 12 issues of 3 pages, and return each page's issue by its last words."""
    chance, issues = random.Random(0), {}
    shutil.rmtree(root / "assets/pool", ignore_errors=True)
    for issue in range(12):
        for page in range(3):
            text = " ".join(chance.choices(WORDS, k=30))
            path = root / "assets/pool" / path_of(issue, page)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(head + text, "utf-8")
            issues[text[-40:]] = issue
    return issues


@pytest.fixture
def answer_a_round(tmp_path):
    def run(path_of):
        project = Project(tmp_path)
        project.issues = write_pool(tmp_path, path_of, "THE HERALD. ")
        project.keys = {"pool": "assets/pool", "task": "ner", "unit": "folder"}
        project.edit(rounds={"labels": ["X"]}).run("suggest", words=450)
        folder = tmp_path / "rounds/mine/01"
        tasks = json.loads((folder / "batch.json").read_bytes())
        result = [{"value": {"start": 4, "end": 10, "labels": ["X"]}}]
        for number, task in enumerate(tasks):
            task |= {"id": number, "annotations": [{"completed_by": 1, "result": result}]}
        (folder / "done.json").write_text(json.dumps(tasks))
        project.manifest = read_json(folder / "round.json")
        return project

    return run


def texts_in(project, *sets):
    return {doc.text for name in sets for doc in read_docs(project.data / f"{name}.spacy", Vocab())}


def offered(project, role):
    return {passage["text"] for passage in project.manifest["passages"] if passage["role"] == role}


@pytest.mark.slow
def test_answers_and_roles_are_kept_when_text_id_and_unit_all_change(answer_a_round):
    project = answer_a_round(lambda issue, page: f"old{issue}/{issue}-{page}.txt")
    write_pool(project.root, lambda issue, page: f"new{issue}/p{page}-{issue}.txt", "")
    project.run("convert", "split", "suggest", words=100)
    assert texts_in(project, "test") == offered(project, "test")
    assert texts_in(project, "train", "dev") == offered(project, "train")
    units = read_json(project.root / "rounds/mine/02/round.json")["design"]["units"]
    for unit in {passage["unit"] for passage in project.manifest["passages"]}:
        assert units[unit.replace("old", "new")] == project.manifest["design"]["units"][unit]


def test_a_new_unit_that_holds_a_test_answer_trains_nothing(answer_a_round):
    project = answer_a_round(lambda issue, page: f"old{(issue + 4 * page) % 12}/{issue}-{page}.txt")
    write_pool(project.root, lambda issue, page: f"new{issue}/p{page}-{issue}.txt", "")
    project.run("convert", "split")
    tested = {project.issues[text[-40:]] for text in offered(project, "test")}
    clean = {text for text in offered(project, "train") if project.issues[text[-40:]] not in tested}
    assert texts_in(project, "test") == offered(project, "test")
    assert texts_in(project, "train", "dev") == clean != offered(project, "train")
