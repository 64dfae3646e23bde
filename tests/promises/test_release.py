"""A whole project that release 6228662 made, with its own scripts, on today's library."""

import ast
import importlib
import shutil

import pandas as pd
import pytest
import spacy
from helpers import ROOT, Project
from pydantic import create_model

from spacy_fairtrain import InputError
from spacy_fairtrain.corpus.fingerprint import fingerprint
from spacy_fairtrain.corpus.settings import CorpusFile
from spacy_fairtrain.files import digest_path, read_csv, read_json, write_json
from spacy_fairtrain.training.logger import read_log

MODELS = {"names": "cnn", "genres": "linear", "nested": "frozen"}
ALL = ("fetch", "convert", "split", "train", "evaluate", "report")


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    shutil.unpack_archive(ROOT / "tests/stored/project-6228662.tar.xz", folder)
    return folder / "project"


@pytest.fixture
def old(unpacked, tmp_path):
    return Project(shutil.copytree(unpacked, tmp_path / "old project"))


def model_folder(project, corpus):
    if MODELS[corpus] == "frozen":
        pytest.importorskip("spacy_transformers")
    return project.root / "training" / corpus / MODELS[corpus]


def test_all_that_its_scripts_import_is_there(unpacked):
    trees = [ast.parse(path.read_bytes()) for path in (unpacked / "scripts").glob("*.py")]
    imports = [
        node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)
    ]
    names = {(node.module, alias.name) for node in imports for alias in node.names}
    promised = {(module, name) for module, name in names if module.startswith("spacy_fairtrain")}
    assert len(promised) == 49
    for module, name in promised:
        exec(f"from {module} import {name}", {})
        assert hasattr(importlib.import_module(module), name)


@pytest.mark.parametrize("corpus", MODELS)
def test_its_models_are_current_and_score_as_they_did(old, corpus):
    folder = model_folder(old, corpus)
    model, rates = digest_path(folder / "model-best"), pd.read_csv(folder / "rates.csv")
    old.run("evaluate", "report", corpus=corpus)
    assert digest_path(folder / "model-best") == model
    today, ends = pd.read_csv(folder / "rates.csv"), ["low", "high"]
    pd.testing.assert_frame_equal(today.drop(columns=ends), rates.drop(columns=ends))
    # That release's intervals did not borrow the clustering across groups.
    assert today[ends].isna().equals(rates[ends].isna())
    assert not ((today.low > rates.value) | (today.high < rates.value)).any()
    assert not list(old.root.rglob("OUT-OF-DATE.txt")) and not list(old.root.rglob("edited"))


@pytest.mark.parametrize("corpus", ["names", "genres"])
def test_it_annotates_as_it_did_and_trusts_its_crossval(old, corpus):
    folder = model_folder(old, corpus) / "annotations"
    before = {name: pd.read_csv(folder / name) for name in ("annotations.csv", "counts.csv")}
    printed = old.run("annotate", corpus=corpus, input="assets/more.jsonl", export="labelstudio")
    assert "measured by cross-validation" in printed
    for name, table in before.items():
        pd.testing.assert_frame_equal(pd.read_csv(folder / name), table, atol=1e-3)


def test_its_crossval_is_not_trusted_once_the_unit_changes(old):
    path = old.root / "configs/corpora/genres.yml"
    path.write_text(path.read_text().replace("unit: writer", "unit: id"))
    old.run(*ALL[1:5], corpus="genres")
    printed = old.run("annotate", corpus="genres", input="assets/more.jsonl")
    assert "measured on the test set" in printed


@pytest.mark.slow
def test_every_step_runs_and_the_data_come_out_the_same(old):
    data, folder = old.root / "corpus/genres", model_folder(old, "genres")
    sets = [digest_path(data / f"{name}.spacy") for name in ("all", "train", "dev", "test")]
    old.run(*ALL, "crossval", "curve", "probe", "mitigate", corpus="genres", folds=2)
    assert sets == [digest_path(data / f"{name}.spacy") for name in ("all", "train", "dev", "test")]
    assert read_json(folder / "crossval/metrics.json")["fairness"]["groups"][0]["items"] == 160
    assert len({row["share"] for row in read_csv(folder / "curve/curve.csv")}) == 4
    assert read_csv(folder / "probe.csv")[0]["change"] == "OCR damage 5%"
    assert len(read_csv(folder / "mitigate/remedies.csv")) == 4
    old.run("compare", "package", corpus="genres", models="linear")
    compared = read_csv(folder.parent / "compare/compare.csv")
    assert [row["model"] for row in compared] == ["linear", "(baseline)"]
    assert len(list((old.root / "packages").rglob("*.whl"))) == 2
    old.run("clean", corpus="genres")
    assert not data.exists() and not folder.exists()


def test_a_config_part_that_it_lacks_comes_from_the_package(old):
    (old.root / "configs/tasks/learner.cfg").unlink()
    old.run("train", corpus="genres", force=True)
    assert "textcat" in spacy.load(model_folder(old, "genres") / "model-best").pipe_names


def test_a_new_key_counts_only_once_it_is_set():
    later = create_model("CorpusFile", __base__=CorpusFile, colour=(str, "red"))
    keys = {"source": "a", "task": "ner"}
    assert fingerprint(later(**keys)) == fingerprint(CorpusFile(**keys))
    assert fingerprint(later(**keys, colour="blue")) != fingerprint(CorpusFile(**keys))


def make_newer(path):
    write_json(path, read_json(path) | {"format_version": 99})


@pytest.mark.parametrize(
    ("corpus", "component"),
    [
        ("genres", "model-best/textcat"),
        ("genres", "mitigate/thresholds/model-best/fairtrain_thresholds"),
        ("nested", "model-best/encoder"),
        ("nested", "model-best/spancat"),
    ],
)
def test_a_model_goes_through_bytes_and_a_newer_one_is_refused(old, corpus, component):
    path = model_folder(old, corpus) / component
    nlp, text = spacy.load(path.parent), "News of Melton came by barge, and Ada wrote of it."
    copy = spacy.util.load_model_from_config(nlp.config).from_bytes(nlp.to_bytes())
    assert nlp(text).to_json() == copy(text).to_json()
    assert nlp(text).cats or nlp(text).spans["sc"]
    pipe = nlp.get_pipe(path.name)
    if hasattr(pipe, "cfg"):
        pipe.cfg["format_version"] = 99
        with pytest.raises(InputError, match="version is 99"):
            copy.from_bytes(nlp.to_bytes())
    make_newer(path / "cfg")
    with pytest.raises(InputError, match="version is 99.*Upgrade"):
        spacy.load(path.parent)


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
    make_newer(old.root / name)
    assert "Upgrade spacy-fairtrain" in old.error("report", corpus="genres")


def test_a_newer_corpus_file_or_log_is_refused(old):
    (old.root / "configs/corpora/genres.yml").write_text("version: 2\nkey_to_come: 1\n")
    assert "Upgrade spacy-fairtrain" in old.error("convert", corpus="genres")
    (old.root / "log.jsonl").write_text('{"format_version": 2}\n')
    with pytest.raises(InputError, match="Upgrade"):
        read_log(old.root)
