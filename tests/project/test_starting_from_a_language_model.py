from dataclasses import replace
from types import SimpleNamespace

import pytest
from helpers import rows_for
from mock_language_model import completion, entities, serving
from spacy.vocab import Vocab
from starting import ROWS, pool_project

from spacy_fairtrain.config.corpus_file import CorpusFile, Training, validated
from spacy_fairtrain.corpus.docbins import read_docs, write_docs
from spacy_fairtrain.corpus.records import Record
from spacy_fairtrain.predictors.start import start_fingerprint, starting_model
from spacy_fairtrain.training.recipe import Recipe
from spacy_fairtrain.training.silver import silver_labels

REFUSAL = completion(None, refusal="No.")


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with serving(lambda text: REFUSAL if "Rome" in text else entities(("Ada", "PER"))) as server:
        server.keys = {
            "start": "language_model",
            "language_model": {"address": server.address, "model": "mock"},
        }
        yield server


def corpus(server, **keys):
    own = {"pool": "texts", "task": "ner", "codebook": {"PER": "A person", "LOC": "A place"}}
    return validated(CorpusFile, own | server.keys | keys)


def test_it_suggests_spans_beside_a_list_and_says_once_how_many_texts_go(server, tmp_path, capsys):
    (tmp_path / "names.csv").write_text("name,label\nBath,LOC\n")
    start = starting_model(corpus(server, start=["language_model", "names.csv"]))
    found = list(start.predict([Record("", f"Ada saw Bath {n} times.", "") for n in range(40)]))
    assert (0, 3, "PER") in [each.key for each in found[0].annotations]
    assert capsys.readouterr().err.count("Sending 40 text(s)") == 1


def test_it_suggests_classes(server):
    server.answer = lambda text: REFUSAL if "Rome" in text else {"label": "LOC"}
    start = starting_model(corpus(server, task="textcat"))
    answered, refused = start.predict([Record("", text, "") for text in ("Bath", "Rome")])
    assert [each.label for each in answered.annotations] == ["LOC"]
    assert refused.unanswered and not refused.annotations


def test_a_refused_passage_gives_no_silver_labels(server, tmp_path):
    for name in ("train", "dev"):
        write_docs(tmp_path / f"{name}.spacy", [])
    pool = SimpleNamespace(passages=lambda _: ["Ada left Bath.", "Ada left Rome.", "It rained."])
    recipe = Recipe(
        corpus=corpus(server), settings=Training(model="frozen"), cache=tmp_path / "cache"
    )
    silver = silver_labels(replace(recipe, unlabelled=pool), tmp_path)
    docs = read_docs(silver.path, Vocab())
    assert {doc.text: len(doc.ents) for doc in docs} == {"Ada left Bath.": 1, "It rained.": 0}
    assert "1 of 3 replies" in silver.summary["language_model"]


def test_a_description_counts_for_training_only_where_it_is_part_of_a_prompt(server):
    for start, is_same in (("names.csv", True), ("language_model", False)):
        one, other = (corpus(server, start=start, codebook={"PER": words}) for words in "ab")
        assert (start_fingerprint(one) == start_fingerprint(other)) == is_same
    capped = corpus(server, language_model=server.keys["language_model"] | {"max_requests": 5})
    assert start_fingerprint(capped) == start_fingerprint(corpus(server))


def test_annotate_sends_no_corpus_to_it(server, tmp_path):
    message = pool_project(tmp_path / "project", ROWS[:5], **server.keys).error("annotate")
    assert "fairtrain prompt" in message and not server.requests


@pytest.mark.slow
def test_it_is_the_baseline_for_classes_and_the_report_gives_its_prompt(server, project):
    genres = {row["text"].strip(): row["label"] for row in rows_for("textcat")}
    server.answer = lambda text: REFUSAL if len(server.texts) == 1 else {"label": genres[text]}
    project.corpus("textcat", groups=[], training={"model": "linear"}, **server.keys)
    project.run("convert", "split", "train", "evaluate", "report")
    assert 0.8 < project.read("metrics.json")["start"]["value"] < 1
    page = (project.output / "report.html").read_text("utf-8")
    assert "The language model was mock" in page and "gave no answer for 1 of" in page
    assert "Choose the one label below" in page
