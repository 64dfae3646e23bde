"""A project that release 13a9380 made, with its own scripts and configs, on today's library.

The corpus `mine` is a pool with two answered rounds and an open one. `genres` is annotated.
"""

import contextlib
import shutil

import pandas as pd
import pytest
from helpers import ROOT, Project
from spacy.vocab import Vocab

from spacy_fairtrain.cli import main
from spacy_fairtrain.corpus.docbins import read_docs
from spacy_fairtrain.project.inputs import trained_on
from spacy_fairtrain.project.records import write_record
from spacy_fairtrain.project.run import Run
from spacy_fairtrain.project.steps.base import all_steps
from spacy_fairtrain.storage.files import digest, digest_path, read_csv, read_json, write_json

MODELS = {"mine": "cnn", "genres": "linear"}


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    shutil.unpack_archive(ROOT / "tests/stored/project-13a9380.tar.xz", folder)
    return folder / "project"


@pytest.fixture
def old(unpacked, tmp_path):
    return Project(shutil.copytree(unpacked, tmp_path / "old project"))


def model_folder(project, corpus):
    return project.root / "training" / corpus / MODELS[corpus]


def annotations_in(folder, name):
    return [
        (doc.text, doc.to_json().get("ents"), doc.cats, doc.user_data.get("sampling_weight"))
        for doc in read_docs(folder / f"{name}.spacy", Vocab())
    ]


@pytest.mark.parametrize("corpus", MODELS)
def test_its_models_score_and_annotate_as_they_did(old, corpus):
    folder = model_folder(old, corpus)
    names = ("rates.csv", "annotations/annotations.csv", "annotations/counts.csv")
    model, before = digest_path(folder / "model-best"), [pd.read_csv(folder / n) for n in names]
    if corpus == "mine":  # its sets now name their annotators, which would have it trained again
        old.run("convert", "split")
        with contextlib.chdir(old.root):
            write_record(
                all_steps()["train"], run := Run(corpus_name="mine"), digest(trained_on(run))
            )
    texts = "assets/genres.jsonl" if corpus == "genres" else ""
    printed = old.run("evaluate", "report", "annotate", corpus=corpus, input=texts)
    assert ("measured by cross-validation" in printed) == (corpus == "genres")
    assert digest_path(folder / "model-best") == model
    for name, table in zip(names, before, strict=True):
        ends = table.columns.intersection(["low", "high"] if name == "rates.csv" else [])
        today = pd.read_csv(folder / name)
        if "annotator" in today:  # people's annotations have taken the model's place
            shards = sorted(folder.glob("annotations/.parts/*.json"))
            documents = (each for path in shards for each in read_json(path)["documents"])
            found = [[each["id"], *row[:3], row[-1]] for each in documents for row in each["found"]]
            assert set(table) < set(today) and set(today["annotator"]) - {"model"}
            table = table[["document", "label", "start", "end", "score"]]
            today = pd.DataFrame(found, columns=table.columns).astype(table.dtypes)
        today = today[table.columns]
        if "corrected" in table:  # the estimator is now another, and the model's counts the same
            assert ((today["low"] <= table["high"]) & (table["low"] <= today["high"])).all()
            ends = ["corrected", "low", "high", "corrected_rate", "rate_low", "rate_high"]
        pd.testing.assert_frame_equal(today.drop(columns=ends), table.drop(columns=ends), atol=1e-3)
    assert not list(old.root.rglob("edited"))


def test_its_rounds_give_the_same_sets_and_go_on(old):
    sets = ("train", "dev", "test")
    before, rounds = [annotations_in(old.data, name) for name in sets], old.root / "rounds/mine"
    stored = {folder: digest_path(folder) for folder in rounds.iterdir()}
    with contextlib.chdir(old.root):
        main(["run", "all", "--corpus", "mine"])
    assert [annotations_in(old.data, name) for name in sets] == before and all(before)
    assert {folder: digest_path(folder) for folder in stored} == stored and len(
        old.read("rounds.csv")
    ) == 2
    old.run("suggest", words=600)
    offered = [
        passage["text"]
        for manifest in rounds.glob("*/round.json")
        for passage in read_json(manifest)["passages"]
    ]
    assert (rounds / "04").is_dir() and len(offered) == len(set(offered))


@pytest.mark.slow
def test_every_other_script_runs(old):
    steps = ("study", "curve", "probe", "compare", "review", "package")
    old.run(*steps, corpus="genres", folds=2, seeds=1, models="linear")
    folder = model_folder(old, "genres")
    assert read_csv(folder / "study/groups.csv")[0]["items"] == "60"
    assert len(list((old.root / "packages").rglob("*.whl"))) == 2
    # Its dev set of six texts is too small for `mitigate`, in that release as in this one.
    with (old.root / "configs/corpora/genres.yml").open("a") as corpus_file:
        corpus_file.write("split: {train: 0.4, dev: 0.4, test: 0.2, fresh_start: 1}\n")
        corpus_file.write("mitigate: {attribute: gender}\n")
    old.run("split", "train", "mitigate", corpus="genres", seeds=1)
    assert len(read_csv(folder / "mitigate/remedies.csv")) > 1
    old.run("clean", corpus="genres")
    assert not folder.exists()


def test_its_copy_of_a_config_counts_until_it_is_deleted(old):
    part = old.root / "configs/tasks/learner.cfg"
    part.write_text(part.read_text() + "\nno_such_setting = 1\n")
    assert "config is not valid" in old.error("train", corpus="genres")
    shutil.rmtree(old.root / "configs/tasks")
    assert "Training the model" in old.run("train", corpus="genres")


@pytest.mark.parametrize(
    "name",
    [
        "corpus/genres/conversion.json",
        "training/genres/linear/.steps/train.json",
        "training/genres/linear/metrics.json",
        "training/genres/linear/training.json",
    ],
)
def test_a_newer_file_is_refused(old, name):
    write_json(old.root / name, read_json(old.root / name, 2) | {"format_version": 99})
    assert "Upgrade spacy-fairtrain" in old.error("report", corpus="genres")
