"""The steps on a small corpus: outputs, skipping, bad input and failures."""

import os
import shutil
import signal
import subprocess
import sys
import time

import pytest
import spacy
from helpers import Project, rows_for, small_cnn
from spacy.cli import evaluate

from spacy_fairtrain.storage.files import digest_path, read_csv, read_json, restore_interrupted

STEPS = ("convert", "split", "train", "evaluate")


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("ner")).corpus(training=small_cnn("ner", 100))
    project.printed = project.run("fetch", *STEPS, "report")
    return project


@pytest.fixture
def quick(project):
    project.corpus("textcat", rows_for("textcat", 40)).run()
    return project


def rerun(project):
    printed = project.run()
    return [step for step in STEPS if f"Skipping '{step}'" not in printed]


def test_scores_are_those_of_spacy_evaluate(trained):
    peer = evaluate(str(trained.output / "model-best"), trained.data / "test.spacy")
    metrics = trained.read("metrics.json")
    assert 0.3 < peer["ents_f"] < 1
    for key in ("ents_p", "ents_r", "ents_f", "ents_per_type"):
        assert metrics[key] == peer[key]
    audited = next(row for row in metrics["fairness"]["overall"] if row["metric"] == "f1")
    assert audited["value"] == pytest.approx(peer["ents_f"])


def test_the_terminal_needs_80_columns_and_shows_both_losses(trained):
    assert max(map(len, trained.printed.splitlines())) <= 80
    assert "train loss    dev loss" in trained.printed and "0 left out" in trained.printed


def test_the_model_records_its_origin_and_holds_no_monitor(trained):
    nlp = spacy.load(trained.output / "model-best")
    assert nlp.component_names == ["ner"]
    origin = nlp.meta["fairtrain"]
    assert origin["data"]["train.spacy"] == digest_path(trained.data / "train.spacy")
    assert (origin["seed"], origin["versions"]["spacy"]) == (0, spacy.__version__)
    sizes = origin["split"]["sizes"].values()
    assert sum(size["documents"] for size in sizes) == len(read_csv(trained.data / "splits.csv"))


def test_only_what_depends_on_a_change_is_rerun(quick):
    assert rerun(quick) == []
    quick.edit(reference={"gender": "female"}, epsilon=0.9)
    assert rerun(quick) == ["evaluate"]
    assert quick.read("metrics.json")["fairness"]["epsilon"] == 0.9
    with (quick.root / "scripts/evaluate.py").open("a") as script:
        script.write("# edited\n")
    assert rerun(quick) == ["evaluate"]
    quick.edit(training={"learner": "svm"})
    assert rerun(quick) == ["train", "evaluate"]
    quick.corpus("textcat", rows_for("textcat", 44))
    assert rerun(quick) == list(STEPS)


def test_a_changed_library_retrains_only_if_training_has_changed(quick, monkeypatch):
    shutil.rmtree(quick.root / "corpus/.stamps")
    monkeypatch.setattr("spacy_fairtrain.project.records.library_digest", lambda: "newer")
    assert rerun(quick) == ["convert", "split", "evaluate"]
    shutil.rmtree(quick.root / "corpus/.stamps")
    monkeypatch.setattr("spacy_fairtrain.training.recipe.training_digest", lambda: "newer")
    assert rerun(quick) == ["train", "evaluate"]


def test_a_model_is_never_scored_on_another_split(quick):
    quick.run("split", seed=1)
    assert "out of date" in quick.error("evaluate", seed=1)


def test_training_needs_no_test_set(quick):
    before = digest_path(quick.output / "model-best" / "textcat")
    (quick.data / "test.spacy").write_bytes(b"no DocBin")
    quick.run("train", force=True)
    assert digest_path(quick.output / "model-best" / "textcat") == before


def test_bad_input_gets_one_message_and_loses_nothing(quick):
    before = digest_path(quick.data), digest_path(quick.output)
    assert "Did you mean 'litbank'" in quick.error("fetch", corpus="litbnk")
    assert "Did you mean 'frozen'" in quick.error("fetch", model="frozn")
    message = quick.edit(groups=["gendr"]).error()
    assert "mine.yml" in message and "Did you mean 'gender'" in message
    quick.edit(groups=["ocr", "gender"], training={"overrides": {"training.dropuot": 0}})
    assert "Did you mean 'dropout'" in quick.error()
    with (quick.root / "assets/mine.jsonl").open("a") as source:
        source.write('{"text": "cut')
    assert "mine.jsonl, line 41" in quick.error()
    assert (digest_path(quick.data), digest_path(quick.output)) == before


def test_a_full_disk_keeps_the_previous_model(quick, monkeypatch):
    def full(self, path, **options):
        path.mkdir(exist_ok=True)
        raise OSError(28, "No space left on device")

    before = digest_path(quick.output)
    monkeypatch.setattr("spacy_fairtrain.components.learner.Learner.to_disk", full)
    assert "No space left" in quick.error("train", force=True)
    assert digest_path(quick.output) == before


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.slow
def test_an_interrupt_keeps_the_previous_model(project, stop):
    project.corpus(rows=rows_for("ner", 30), training=small_cnn("ner", 3)).run(*STEPS[:3])
    before = digest_path(project.output / "model-best")
    project.edit(training=small_cnn("ner", 10**6))
    with subprocess.Popen(
        [sys.executable, *project.command("train")],
        cwd=project.root,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as process:
        while not (project.output / ".training.partial/log.jsonl").exists():
            assert process.poll() is None
            time.sleep(0.02)
        os.kill(process.pid, stop)
        assert b"Traceback" not in process.stderr.read()
    assert process.returncode and digest_path(project.output / "model-best") == before


def test_a_model_set_aside_by_a_kill_comes_back(tmp_path):
    (tmp_path / ".model-best.previous").mkdir()
    restore_interrupted(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["model-best"]


@pytest.mark.slow
def test_crossval_pools_every_unit_and_keeps_finished_folds(quick):
    quick.run("crossval", folds=3, workers=2)
    folder = quick.output / "crossval"
    first = read_json(folder / "metrics.json")["fairness"]
    assert first["groups"][0]["items"] == 40 and (folder / "report.html").exists()
    (folder / "fold-2" / "predictions.spacy").unlink()
    assert "2 of 3 models are already trained" in quick.run("crossval", folds=3)
    assert read_json(folder / "metrics.json")["fairness"] == first


@pytest.mark.slow
def test_the_learning_curve_grows_to_the_whole_training_set(quick):
    assert "Doubling the training set" in quick.run("curve")
    units = [int(row["units"]) for row in quick.read("curve/curve.csv") if row["group"] == "(all)"]
    assert units == sorted(set(units)) and len(units) == 4
    assert units[-1] == read_json(quick.data / "split.json")["sizes"]["train"]["units"]


@pytest.mark.slow
def test_compare_pairs_the_models_and_the_baseline(quick):
    quick.edit(models={"svm": {"learner": "svm"}})
    quick.run("compare", models="svm")
    best, baseline = read_csv(quick.root / "training/mine/compare/compare.csv")
    assert (best["model"], baseline["model"]) == ("svm", "(baseline)")
    assert float(baseline["difference"]) == pytest.approx(
        float(baseline["value"]) - float(best["value"])
    )
    assert "(baseline)" in (quick.root / "training/mine/compare/report.html").read_text("utf-8")


def test_clean_spares_the_sources(quick):
    quick.run("clean")
    assert not quick.data.exists() and (quick.root / "assets/mine.jsonl").exists()
