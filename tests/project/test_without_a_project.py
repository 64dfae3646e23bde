"""The steps beyond `all`, as functions in an empty folder, beside the same in a project."""

import json
from pathlib import Path

import pandas as pd
import pytest
from helpers import Project, rows_for, write_jsonl

from spacy_fairtrain import InputError, api
from spacy_fairtrain.storage.files import read_csv

ROWS = rows_for("textcat", 60)
KEYS = {"task": "textcat", "unit": "writer", "groups": ["ocr", "gender"]}
KEYS["split"] = {"train": 0.4, "dev": 0.4, "test": 0.2}  # `mitigate` compares groups on dev


@pytest.fixture(scope="module")
def twin(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("twin")).corpus(rows=ROWS, **KEYS)
    project.run()
    return project


@pytest.fixture
def corpus(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_jsonl(Path("letters.jsonl"), ROWS)
    Path("mine.yml").write_text(json.dumps({"source": "letters.jsonl", **KEYS}))
    return api.convert(corpus_file="mine.yml")


def trained(corpus):
    return api.train(api.split(corpus), "model")


CALLS = {
    "study": (lambda corpus: api.study(corpus, "out", folds=2), "study/rates.csv"),
    "crossval": (lambda corpus: api.cross_validate(corpus, "out", folds=2), "crossval/rates.csv"),
    "curve": (lambda c: api.learning_curve(api.split(c), "out", seeds=1), "curve/curve.csv"),
    "mitigate": (lambda c: api.mitigate(trained(c), "out", seeds=1), "mitigate/remedies.csv"),
    "review": (lambda corpus: api.review(api.split(corpus), "out", folds=2), "review/review.csv"),
}


@pytest.mark.parametrize("step", CALLS)
@pytest.mark.slow
def test_a_function_gives_what_the_project_gives(corpus, twin, step):
    call, name = CALLS[step]
    assert len(call(corpus).table)
    twin.run(step, folds=2, seeds=1)
    assert read_csv(Path("out") / Path(name).name) == read_csv(twin.output / name)
    with pytest.raises(InputError, match="nothing is overwritten"):
        api.train(api.split(corpus), "out")


@pytest.mark.slow
def test_probe_and_compare(corpus, twin):
    twin.run("probe")
    probed = api.probe(model=trained(corpus)).table
    assert list(probed["flipped"]) == pytest.approx(
        list(pd.read_csv(twin.output / "probe.csv")["flipped"])
    )
    compared = api.compare(api.split(corpus), "out", models=["linear"], seeds=1).table
    assert compared["value"][0] == pytest.approx(float(twin.read("overall.csv")[0]["value"]))


def test_clean_keeps_what_the_user_added_or_changed(corpus):
    model = trained(corpus)
    api.evaluate(model).to_disk("model")
    for name in ("model/notes.txt", "model/config.cfg", "model/errors.csv"):
        Path(name).write_text("mine")
    api.clean("model")
    assert {path.name for path in model.folder.iterdir()} == {
        "notes.txt",
        "config.cfg",
        "errors.csv",
    }
    with pytest.raises(InputError, match="No results"):
        api.clean(".")


def test_fetch_finds_a_packaged_corpus(corpus):
    assert len(api.convert(corpus_file=api.fetch("sample-genre")).docs) == 280


def test_rounds_need_only_a_corpus_file(corpus):
    write_jsonl(Path("pool.jsonl"), [{k: row[k] for k in ("id", "text", "meta")} for row in ROWS])
    genres = {row["id"]: row["label"] for row in ROWS}
    rounds = {"labels": sorted(set(genres.values()))}
    Path("pool.yml").write_text(json.dumps({"pool": "pool.jsonl", "rounds": rounds, **KEYS}))
    batch = api.suggest("pool.yml", words=4000)
    sheet = pd.read_csv(batch.folder / "batch.csv", encoding="utf-8-sig")
    sheet.assign(label=sheet["document"].map(genres)).to_csv(batch.folder / "done.csv", index=False)
    model = trained(api.convert(corpus_file="pool.yml"))
    second = api.suggest("pool.yml", model=model, words=1000)
    assert second.folder.name == "02" and not set(second.table["text"]) & set(batch.table["text"])


@pytest.mark.slow
def test_package(corpus):
    names = [wheel.name for wheel in api.package(trained(corpus), "wheels", name="letters")]
    assert names[1].startswith("xx_letters_linear") and names[0].startswith("spacy_fairtrain")
