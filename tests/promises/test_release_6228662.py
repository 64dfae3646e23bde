"""What a project of release 6228662 stored, on today's library."""

import contextlib
import shutil

import pandas as pd
import pytest
import spacy
from helpers import ROOT, Project
from pydantic import create_model

from spacy_fairtrain import InputError
from spacy_fairtrain.components.loading import load_model
from spacy_fairtrain.config.corpus_file import CorpusFile, load_corpus_file
from spacy_fairtrain.config.fingerprint import fingerprint
from spacy_fairtrain.corpus.docbins import read_docs
from spacy_fairtrain.evaluation.scoring import evaluate_model
from spacy_fairtrain.report.facts import Facts
from spacy_fairtrain.report.methods import methods
from spacy_fairtrain.storage.files import digest_path, read_json, write_json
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


@pytest.mark.parametrize("corpus", MODELS)
def test_its_results_open_and_its_models_score_as_they_did(old, corpus):
    folder, data = model_folder(old, corpus), old.root / "corpus" / corpus
    settings = load_corpus_file(old.root / f"configs/corpora/{corpus}.yml")
    assert "each writer" in methods(Facts.from_disk(folder, "title", settings, data))
    nlp = load_model(folder / "model-best")
    test, train = (read_docs(data / f"{name}.spacy", nlp.vocab) for name in ("test", "train"))
    with contextlib.chdir(old.root):
        today = evaluate_model(nlp, test, train, settings, "writer").audit.rates
    assert list(today["value"]) == pytest.approx(
        list(pd.read_csv(folder / "rates.csv")["value"]), nan_ok=True
    )


def test_after_the_upgrade_step_it_runs_on_the_same_data_and_keeps_its_model(old):
    data, folder = old.root / "corpus/genres", model_folder(old, "genres")
    sets = [data / f"{name}.spacy" for name in ("all", "train", "dev", "test")]
    before, model = list(map(digest_path, sets)), digest_path(folder / "model-best")
    shutil.rmtree(old.root / "scripts")
    shutil.copytree(ROOT / "scripts", old.root / "scripts")
    assert "earlier results are kept" in " ".join(old.run(*ALL, corpus="genres").split())
    assert list(map(digest_path, sets)) == before
    assert digest_path(folder / "edited/model-best") == model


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


def test_a_newer_corpus_file_or_log_is_refused(old):
    (old.root / "configs/corpora/genres.yml").write_text("version: 2\nkey_to_come: 1\n")
    with pytest.raises(InputError, match="Upgrade"):
        load_corpus_file(old.root / "configs/corpora/genres.yml")
    (old.root / "log.jsonl").write_text('{"format_version": 2}\n')
    with pytest.raises(InputError, match="Upgrade"):
        read_log(old.root)
