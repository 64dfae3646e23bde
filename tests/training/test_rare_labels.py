"""Uneven classes: learning them, scoring them, and saying when nothing was learnt."""

import random

import numpy as np
import pytest
from helpers import cats_example, said, sample_rows
from sklearn import metrics
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import MultiLabelBinarizer

from spacy_fairtrain import audit_examples, read_corpus
from spacy_fairtrain.components.classical import estimators
from spacy_fairtrain.storage.files import read_csv


def scored(size, seed, strength=1.5):
    """Examples of three uneven classes, with their truth and their probabilities."""
    rng = np.random.default_rng(seed)
    truth = rng.choice(3, size, p=[0.7, 0.2, 0.1])
    odds = np.exp((rng.normal(size=(size, 3)) + strength * np.eye(3)[truth]).round(1))
    scores = odds / odds.sum(axis=1, keepdims=True)
    examples = [
        cats_example({"abc"[label]: 1}, dict(zip("abc", row.tolist(), strict=True)))
        for label, row in zip(truth, scores, strict=True)
    ]
    return examples, truth, scores


def overall(audit):
    return audit.overall[audit.overall["label"] == "(all)"].set_index("metric")


def test_the_means_over_labels_agree_with_scikit_learn_and_leave_out_the_rare():
    examples, truth, scores = scored(300, 0)
    audit, guess = audit_examples(examples, task="textcat"), scores.argmax(axis=1)
    values = overall(audit)["value"]
    assert values["balanced_accuracy"] == pytest.approx(
        metrics.balanced_accuracy_score(truth, guess)
    )
    assert values["auc"] == pytest.approx(metrics.roc_auc_score(truth, scores, multi_class="ovr"))
    assert str(audit).startswith("Overall: balanced accuracy")
    audit = audit_examples(examples, task="textcat", rare_labels=["c"])
    expected = metrics.f1_score(truth, guess, labels=[0, 1], average="macro")
    assert overall(audit)["value"]["macro_f1"] == pytest.approx(expected)
    assert "'c'" in said(audit, "too_rare_to_learn")


def test_the_interval_of_the_auc_is_as_wide_as_a_bootstraps():
    examples, truth, scores = scored(400, 1, strength=0.7)
    rows = audit_examples(examples, task="textcat").overall
    auc = rows[(rows["metric"] == "auc") & (rows["label"] == "b")].iloc[0]
    draws = np.random.default_rng(0).integers(400, size=(400, 400))
    again = [metrics.roc_auc_score(truth[draw] == 1, scores[draw, 1]) for draw in draws]
    assert [auc["low"], auc["high"]] == pytest.approx(np.quantile(again, [0.025, 0.975]), abs=0.015)


@pytest.mark.slow
def test_many_rare_labels_are_learnt_as_well_as_by_scikit_learn(project):
    rng, rows = random.Random(0), []
    for number in range(400):
        labels = set(rng.choices(range(25), [1 / (rank + 1) for rank in range(25)], k=2))
        words = [f"w{rng.randrange(400)}" for _ in range(12)]
        words += [f"w{400 + 5 * label + rng.randrange(5)}" for label in labels for _ in range(2)]
        rows.append({"id": number, "text": " ".join(words), "label": [f"t{n}" for n in labels]})
    project.corpus("textcat_multilabel", rows, unit=None, groups=[]).run()
    sets = {row["id"]: row["split"] for row in read_csv(project.data / "splits.csv")}
    train, test = ([row for row in rows if sets[str(row["id"])] == s] for s in ("train", "test"))
    vectorizer, table = TfidfVectorizer(), MultiLabelBinarizer().fit(row["label"] for row in rows)
    peer = OneVsRestClassifier(LogisticRegression(class_weight="balanced")).fit(
        vectorizer.fit_transform(row["text"] for row in train),
        table.transform(row["label"] for row in train),
    )
    guess = peer.predict(vectorizer.transform(row["text"] for row in test))
    theirs = metrics.f1_score(table.transform(row["label"] for row in test), guess, average="micro")
    ours = next(row for row in project.read("overall.csv") if row["metric"] == "f1")
    assert float(ours["value"]) > theirs - 0.05 > 0.5


def test_a_model_that_learnt_nothing_says_so_first_and_judges_no_group(project):
    rows = [
        {"id": n, "text": "the " * (1 + n), "label": "ab"[n % 10 == 0], "sex": "fm"[n % 3 == 0]}
        for n in range(200)
    ]
    keys = {"training": {"representation": "frequent_words"}, "split": {"near_copies": "ignore"}}
    project.corpus("textcat", rows, unit=None, groups=["sex"], **keys).run(
        "convert", "split", "train"
    )
    lines = project.run("evaluate", "report").splitlines()
    assert lines[1].startswith("WARNING: the model does not beat a trivial baseline")
    assert {row["verdict"] for row in project.read("ratios.csv")} <= {
        "inconclusive",
        "not_estimable",
    }
    page = (project.output / "report.html").read_text("utf-8")
    assert 0 < page.find("WARNING: the model does not beat") < page.index("How good is it?")
    assert "No conclusion on groups is drawn" in page and "shows no clear gap" not in page
    assert "No comparison shows" not in page


def test_only_can_choose_among_the_labels(tmp_path):
    (tmp_path / "a.csv").write_text("text,topic\none,war\ntwo,trade\nthree,odd\n")
    docs = read_corpus(
        tmp_path / "a.csv", "textcat", label="topic", only={"topic": ["war", "trade"]}
    )
    assert [doc.text for doc in docs] == ["one", "two"]


def test_very_many_classes_are_fitted_one_by_one_to_the_same_effect(monkeypatch):
    rng = np.random.default_rng(0)
    targets = rng.choice([0, 2, 3, 5], 300)
    rows = (rng.normal(size=(300, 6)) + 2.5 * np.eye(6)[targets]).astype("float32")
    guesses = []
    for limit in (10**6, 1):
        monkeypatch.setattr(estimators, "_MOST_JOINT_WEIGHTS", limit)
        fits = estimators.fit_each_setting(
            "logistic", rows, targets, 6, 0, weights=None, values=[1]
        )
        model = next(fits)
        guesses.append(estimators.outputs(model, rows).argmax(axis=1))
    assert np.mean(guesses[0] == guesses[1]) > 0.95 and np.mean(guesses[1] == targets) > 0.85


def test_a_model_that_knows_the_classes_and_is_always_wrong_is_scored():
    examples = [cats_example({"a": 1}, {"a": 0.2, "b": 0.8}) for _ in range(3)]
    assert overall(audit_examples(examples, task="textcat"))["value"]["accuracy"] == 0


def test_a_label_that_was_decided_for_one_text_only_does_not_stop_training(project):
    rows = [
        {"text": row["text"], "cats": {"long": len(row["text"]) > 700}} for row in sample_rows(40)
    ]
    rows[0]["cats"]["odd"] = True
    project.corpus("textcat_multilabel", rows, unit=None, groups=[]).run()
    assert project.read("metrics.json")["rare_labels"] == ["odd"]
