"""What a new project trains, and what it is told about the run."""

import pytest
import yaml
from helpers import rows_for, write_jsonl

from spacy_fairtrain.config.corpus_file import CorpusFile
from spacy_fairtrain.project.scaffold import init_project
from spacy_fairtrain.training.diagnosis import diagnose
from spacy_fairtrain.training.recipe import Recipe, model_settings


@pytest.mark.parametrize(("task", "model"), [("ner", "frozen"), ("textcat", None)])
def test_init_writes_frozen_for_spans_and_names_the_download(tmp_path, capsys, task, model):
    source = write_jsonl(tmp_path / "mine.jsonl", rows_for(task, 20))
    init_project(tmp_path / "project", {"source": str(source), "task": task, "lang": "en"})
    corpus = yaml.safe_load((tmp_path / "project/configs/corpora/mine.yml").read_text("utf-8"))
    assert corpus.get("training", {}).get("model") == model
    assert ("roberta-base" in capsys.readouterr().out) == bool(model)


def test_quick_is_minilm_unless_the_corpus_file_has_a_model_of_that_name():
    def encoder(name, **keys):
        corpus = CorpusFile(source="x", task="ner", lang="en", training={"model": "frozen"}, **keys)
        return Recipe(corpus=corpus, settings=model_settings(corpus, name)[1]).encoder

    assert "MiniLM" in encoder("quick") and "roberta" in encoder("default")
    assert "roberta" in encoder("quick", models={"quick": {"epochs": 1}})


@pytest.mark.parametrize(
    ("dev", "scores", "state"),
    [
        ([60, 12, 9, 8.4, 8.1, 8.0, 7.9], [0, 0.5, 0.62, 0.68, 0.70, 0.71, 0.72], "converged"),
        ([60, 12, 9, 8.4, 9.5, 10, 11], [0, 0.5, 0.62, 0.68, 0.70, 0.71, 0.72], "converged"),
        ([60, 12, 9, 8.4, 8.1, 8.2, 8.3], [0, 0.5, 0.62, 0.68, 0.72, 0.71, 0.71], "overfitting"),
    ],
)
def test_a_run_that_gains_to_its_last_step_is_not_overfitting(dev, scores, state):
    train = [60, 10, 6, 4, 3, 2.5, 2.2]
    keys = ("step", "train_loss", "dev_loss", "score")
    rows = zip(range(7), train, dev, scores, strict=True)
    assert diagnose([dict(zip(keys, row, strict=True)) for row in rows]).state == state


def test_overfitting_is_dated_from_the_lowest_dev_loss_that_was_printed():
    dev = [67, 9.3, 8.6, 7.5, 9.2, 10.3, 10.6]
    log = [
        {"step": step, "train_loss": 70 / 5**step, "dev_loss": loss, "score": 0.9}
        for step, loss in enumerate(dev)
    ]
    assert (diagnose(log).state, diagnose(log).step) == ("overfitting", 3)


@pytest.mark.slow
@pytest.mark.parametrize(("precision", "ocr"), [("auto", 0.05), ("float32", 0.0)])
def test_the_methods_name_the_precision_and_the_copies(project, tiny_encoder, precision, ocr):
    overrides = {"training.max_steps": 2, "components.encoder.precision": precision}
    overrides |= {} if ocr else {"corpora.train.augmenter.ocr": 0.0}
    settings = {"model": "frozen", "encoder": tiny_encoder, "overrides": overrides}
    project.corpus(rows=rows_for("ner", 20), training=settings).run()
    project.run("report")
    page = (project.output / "report.html").read_text("utf-8")
    assert ("quantised to 8-bit integers" in page) == (precision == "auto")
    assert ("copies of the training texts with simulated OCR errors" in page) == bool(ocr)
