"""The changes that `probe` makes, and the remedies of `mitigate`."""

import random

import numpy as np
import pandas as pd
import pytest
import spacy
from fairlearn.postprocessing import ThresholdOptimizer
from helpers import ROOT, rows_for, small_cnn, span_example
from sklearn.linear_model import LogisticRegression
from spacy.training import Example

from spacy_fairtrain.audit.contrast import Scores
from spacy_fairtrain.config.corpus_file import CorpusFile
from spacy_fairtrain.experiments.mitigate import conclusions, remedy_table
from spacy_fairtrain.experiments.probe import probe
from spacy_fairtrain.experiments.thresholds import Candidates, fit_thresholds
from spacy_fairtrain.tasks import get_task
from spacy_fairtrain.training import augmentation as changes

NAMES = [("Florence", "female"), ("Ada", "female"), ("Bartholomew", "male")]


def gold(nlp, unit="a"):
    doc = nlp.make_doc("She saw Florence in Florence, and FLORENCE saw him.")
    places = [(8, 16, "PER"), (20, 28, "LOC"), (34, 42, "PER")]
    doc.ents = [doc.char_span(*place) for place in places]
    doc.spans["sc"], doc.cats = list(doc.ents), {"letter": 1.0}
    doc.user_data = {"meta": {"writer": unit}, "unit": unit}
    return doc


def test_swaps_keep_the_gold_right_and_spare_places():
    swaps = [changes.swap_names(NAMES, "male"), changes.swap_pairs([("he", "she"), ("him", "her")])]
    doc = changes.apply_changes(gold(spacy.blank("en")), swaps, random.Random(0))
    assert doc.text == "He saw Bartholomew in Florence, and BARTHOLOMEW saw her."
    assert [span.text for span in doc.ents] == ["Bartholomew", "Florence", "BARTHOLOMEW"]


def test_ocr_damage_comes_at_the_chosen_rate():
    words = changes.ocr_damage(0.2)(None, ["e"] * 5000, random.Random(0))
    assert 1 - words.count("e") / 5000 == pytest.approx(0.2, abs=0.02)


def test_the_augmenter_keeps_metadata_cats_and_spans():
    nlp, lists = spacy.blank("en"), ROOT / "assets" / "wordlists"
    augment = spacy.registry.augmenters.get("fairtrain.Changes.v1")(
        names=str(lists / "names.csv"), pairs=str(lists / "word-pairs.csv"), ocr=0.3, old_spelling=1
    )
    original = gold(nlp)
    docs = [eg.reference for eg in augment(nlp, Example(nlp.make_doc(original.text), original))]
    assert len({doc.text for doc in docs}) == 3
    for doc in docs:
        assert (doc.cats, doc.user_data["meta"]) == ({"letter": 1.0}, {"writer": "a"})
        for spans in (doc.ents, doc.spans["sc"]):
            assert [(span.start, span.label_) for span in spans] == [
                (2, "PER"),
                (4, "LOC"),
                (7, "PER"),
            ]


def test_the_probe_exposes_a_model_that_knows_only_womens_names(tmp_path):
    nlp = spacy.blank("en")
    patterns = [{"label": "PER", "pattern": [{"LOWER": name}]} for name in ("florence", "ada")]
    nlp.add_pipe("entity_ruler").add_patterns(patterns)
    (tmp_path / "n.csv").write_text("word,group\n" + "\n".join(map(",".join, NAMES)))
    corpus = CorpusFile(source="", task="ner", probe={"names": str(tmp_path / "n.csv")})
    women, men, between = probe(nlp, [gold(nlp, str(n)) for n in range(30)], corpus).itertuples()
    assert (women.difference, women.flipped) == (0, 0)
    assert (men.after, men.flipped, between.difference) == pytest.approx((0, 2 / 3, 2 / 3))
    assert men.high < 0


@pytest.mark.parametrize(
    ("criterion", "constraint"),
    [
        ("equal_opportunity", "true_positive_rate_parity"),
        ("predictive_equality", "false_positive_rate_parity"),
        ("statistical_parity", "demographic_parity"),
    ],
)
def test_thresholds_do_as_well_as_fairlearns(criterion, constraint):
    rng = np.random.default_rng(0)
    group = rng.integers(2, size=4000)
    truth = rng.random(4000) < 0.5 - 0.15 * group
    signal = (rng.normal(size=4000) + truth * (2 - group) - 0.4 * group)[:, None]
    model = LogisticRegression().fit(signal, truth)
    scores = model.predict_proba(signal)[:, 1]
    peer = ThresholdOptimizer(estimator=model, constraints=constraint, prefit=True)
    peer.fit(signal, truth, sensitive_features=group)
    theirs = peer.predict(signal, sensitive_features=group, random_state=0)
    found = fit_thresholds(
        {n: Candidates(scores[group == n], truth[group == n]) for n in (0, 1)}, criterion
    )
    ours = scores >= np.where(group, found[1], found[0])
    among = {"equal_opportunity": truth, "predictive_equality": ~truth}.get(criterion, group >= 0)

    def gap(decisions):
        return abs(decisions[among & (group == 0)].mean() - decisions[among & (group == 1)].mean())

    print(criterion, [(gap(d), (d == truth).mean()) for d in (scores >= 0.5, ours, theirs)])
    assert gap(ours) <= 0.02 < gap(scores >= 0.5)
    assert (ours == truth).mean() == pytest.approx((theirs == truth).mean(), abs=0.01)


def test_saved_thresholds_need_the_group_and_else_change_nothing(tmp_path):
    nlp = spacy.blank("en")
    config = {"task": "textcat", "attribute": "ocr", "label": "yes"}
    nlp.add_pipe("fairtrain_thresholds", config=config).thresholds = {"poor": 0.3}
    nlp.to_disk(tmp_path)
    nlp = spacy.load(tmp_path)
    for meta, expected in (({"ocr": "Poor"}, 14 / 23), ({"ocr": "good"}, 0.4), ({}, 0.4)):
        doc = nlp.make_doc("text")
        doc.cats, doc.user_data["meta"] = {"yes": 0.4, "no": 0.6}, meta
        assert nlp(doc).cats == pytest.approx({"yes": expected, "no": 1 - expected})


def test_levelling_down_is_named_and_the_choice_is_made_on_dev():
    spans = [(n, n + 1, "A") for n in range(10)]

    def scores(poor, good):
        found = [("poor", poor), ("good", good)] * 20
        return Scores.of(
            [span_example(spans, spans[:n], ocr=g) for g, n in found], get_task("ner"), ["ocr"]
        )

    results = {"none": (scores(5, 9),) * 2, "down": (scores(6, 9), scores(5, 6))}
    keys = ("ocr", "poor"), ("ocr", "good")
    texts = {each.code: each.text for each in conclusions(remedy_table(results, *keys))}
    assert "got worse" in texts["levelling_down"] and "no_remedy_helped" in texts
    table = remedy_table(results | {"lucky": (scores(5, 9), scores(9, 9))}, *keys)
    assert list(table["chosen"]) == [False, True, False]


@pytest.mark.slow
def test_mitigate_saves_each_remedys_model(project):
    rows = rows_for("textcat", 160)
    split = {"train": 0.4, "dev": 0.4, "test": 0.2}
    project.corpus("textcat", rows, positive="letter", split=split).run("convert", "split", "train")
    assert "need each text's ocr" in " ".join(project.run("mitigate", seeds=1).split())
    table = pd.read_csv(project.output / "mitigate/remedies.csv")
    assert list(table["remedy"]) == ["none", "balance", "augment", "thresholds"]
    nlp = spacy.load(project.output / "mitigate/thresholds/model-best")
    assert set(nlp.get_pipe("fairtrain_thresholds").thresholds) == {"good", "poor"}


def test_overlap_reaches_the_probe():
    nlp = spacy.blank("en")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "PER", "pattern": "saw Florence"}])
    docs = [gold(nlp, str(n)) for n in range(30)]
    before = {
        matching: probe(nlp, docs, CorpusFile(source="", task="ner", matching=matching))["before"][
            0
        ]
        for matching in ("exact", "overlap")
    }
    assert before == {"exact": 0, "overlap": 0.5}


@pytest.mark.slow
def test_overlap_reaches_the_curve_and_the_remedies(project):
    split = {"train": 0.4, "dev": 0.4, "test": 0.2}
    project.corpus(rows=rows_for("ner", 100), split=split, training=small_cnn("ner", 30))
    scores = {}
    for matching in ("exact", "overlap"):
        project.edit(matching=matching).run(
            "convert", "split", "train", "evaluate", "curve", "mitigate"
        )
        audited = next(row for row in project.read("overall.csv") if row["metric"] == "f1")
        assert project.read("mitigate/remedies.csv")[0]["overall"] == audited["value"]
        scores[matching] = [float(row["value"]) for row in project.read("curve/curve.csv")]
    assert sum(scores["overlap"]) > sum(scores["exact"])
