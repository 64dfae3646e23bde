"""Drawing, choosing and weighting, each against what it must give in theory."""

import random
from collections import Counter

import numpy as np
import pytest
from helpers import cats_example, rows_for, said, small_cnn, write_jsonl
from sklearn.metrics import accuracy_score

from spacy_fairtrain import audit_examples
from spacy_fairtrain.active_learning import sampling as drawing
from spacy_fairtrain.active_learning.advice import next_hour, trend
from spacy_fairtrain.active_learning.exclusions import Barred
from spacy_fairtrain.active_learning.pool import Census, Pool
from spacy_fairtrain.active_learning.selection import first_words, passages_for_training
from spacy_fairtrain.active_learning.test_units import extended
from spacy_fairtrain.active_learning.uncertainty import Doubt
from spacy_fairtrain.audit.contrast import Scores
from spacy_fairtrain.config.corpus_file import CorpusFile
from spacy_fairtrain.labelling.entries import Design
from spacy_fairtrain.tasks import get_task


def candidate(name, unit=None, group="a", text=None):
    return drawing.Candidate(-0.5, text or name, name, name, 0, unit or name, {"g": group}, 50)


def first_two(doubts, label_counts=None, **changes):
    """Which two of the passages a, b and c are chosen? `changes` replace a passage."""
    candidates = [changes.get(name, candidate(name)) for name in "abc"]
    ranked = passages_for_training(
        candidates, [[doubt] for doubt in doubts], label_counts or {}, get_task("ner"), 100
    )
    return next(ranked).text + next(ranked).text


def test_doubt_decides_unless_a_name_a_unit_or_a_group_repeats_or_a_label_is_rare():
    a, b, c = Doubt("Ann", "PER", 0.5), Doubt("Bob", "PER", 0.45), Doubt("Cy", "PER", 0.42)
    assert first_two([a, b, c]) == "ab" and first_two([c, b, a]) == "cb"
    assert first_two([a, b._replace(about="Ann"), c]) == "ac"
    assert first_two([a, b, c], b=candidate("b", unit="a")) == "ac"
    assert first_two([a, b, c], c=candidate("c", group="other")) == "ac"
    assert first_two([a, b, c._replace(label="SHIP")], {"PER": 200, "SHIP": 3}) == "ca"


def test_copies_and_near_copies_are_passed_over():
    first, second, third = [row["text"] for row in rows_for("ner") if len(row["text"]) > 150][:3]
    texts = [first.replace("e", "c", 2), second, second.upper(), second.replace("a", "o", 2), third]
    candidates = [candidate(str(n), text=text) for n, text in enumerate(texts)]
    chosen = first_words(candidates, 100, [first], with_near_copies=True)
    assert [each.text for each in chosen] == [second, third]


@pytest.fixture
def lopsided(tmp_path):
    """A pool in which one text in ten is of a rare kind."""
    rows = [
        {"id": f"t{n}", "text": f"text number {n}", "kind": "common" if n % 10 else "rare"}
        for n in range(200)
    ]
    path = write_jsonl(tmp_path / "pool.jsonl", rows)
    pool = Pool(CorpusFile(pool=str(path), task="textcat", groups=["kind"]))
    census = Census()
    list(pool.survey(census))
    return pool, census


def design_for(census, salt):
    blank = Design(unit=None, fresh_start=0, salt=salt, run_characters=0)
    return extended(blank, census, {}, 0.2, 1)


def test_a_small_group_is_drawn_more_often_and_within_a_group_all_alike(lopsided):
    pool, census = lopsided
    times = Counter()
    for salt in range(60):
        design = design_for(census, salt)
        drawn = drawing.draw(
            pool, census, design, drawing.Seen([], []), Barred.of(census, design, []), 60
        )
        in_order = drawing.passages_for_testing(drawn.test, design, [], design.strata)
        times.update(int(next(in_order).document[1:]) for _ in range(16))
    assert sum(times[n] for n in range(0, 200, 10)) == 60 * 4  # as the roots of 20 and 180
    common = np.array([times[n] for n in range(200) if n % 10])
    assert 0.7 < common.var() / (common.mean() * (1 - 12 / 180)) < 1.3  # binomial


def test_the_candidates_are_bounded_and_stay_the_same_from_round_to_round(lopsided, monkeypatch):
    pool, census = lopsided
    design = design_for(census, 0)
    kept = []
    for room in (300, 600):
        monkeypatch.setattr(drawing, "CANDIDATE_CHARACTERS", room)
        train = drawing.draw(
            pool, census, design, drawing.Seen([], []), Barred.of(census, design, []), 1
        ).train
        kept.append({each.text for stratum in train.values() for each in stratum})
        assert room <= sum(map(len, kept[-1])) < room + 40
    assert kept[0] < kept[1]


def example(right, unit, weight=1.0, **meta):
    made = cats_example({"a": 1, "b": 0}, {"a": 0.8 * right + 0.1, "b": 0.9 - 0.8 * right}, **meta)
    made.reference.user_data |= {"unit": str(unit), "sampling_weight": weight}
    return made


def test_weighted_scores_agree_with_scikit_learn_and_a_group_keeps_its_true_counts():
    rng = random.Random(0)
    kinds = ["rare"] * 40 + ["common"] * 40
    right = [rng.random() < (0.4 if kind == "rare" else 0.9) for kind in kinds]
    weights = [1.0 if kind == "rare" else 9.0 for kind in kinds]
    examples = [example(right[n], n, weights[n], kind=kinds[n]) for n in range(80)]
    audit = audit_examples(examples, task="textcat", groups=["kind"])
    overall = audit.overall.iloc[0]
    assert overall["value"] == pytest.approx(
        accuracy_score([True] * 80, right, sample_weight=weights)
    )
    assert overall["denominator"] == pytest.approx(sum(weights) ** 2 / sum(w * w for w in weights))
    rare = audit.rates.query("group == 'rare' and label == '(all)' and metric == 'accuracy'").iloc[
        0
    ]
    assert (rare["numerator"], rare["denominator"]) == (sum(right[:40]), 40)
    assert said(audit, "passages_weighted")


@pytest.mark.parametrize(
    ("size", "before", "after", "state"),
    [
        (600, 300, 420, "rising"),
        (600, 420, 420, "flat"),
        (20, 12, 14, "unknown"),
        (20, 14, 14, "unknown"),
    ],
)
def test_the_verdict_on_flattening_follows_the_paired_interval(size, before, after, state):
    scores = {
        number: Scores.of([example(n < right, n) for n in range(size)], get_task("textcat"))
        for number, right in ((1, before), (2, after))
    }
    assert trend((scores[2], 2000), (scores[1], 1000))[0] == state
    pool = {"spare_test_units": {"ocr": {"good": 0, "poor": 2}}}
    focus = {"rising": "training", "unknown": ""}.get(state, "ocr=poor")
    assert next_hour(state, scores[2], pool).command.focus == focus
    # Nothing is asked for that the pool no longer has.
    command = next_hour(state, scores[2], pool | {"used_up": ["test"]}).command
    assert (command and command.focus) == ("training" if "flat" not in state else None)


@pytest.mark.parametrize("by_list", [True, False])
def test_a_corpus_that_a_list_labelled_stops_until_the_corpus_file_decides(project, by_list):
    rng, rows = random.Random(0), []
    for number in range(120):
        name = rng.choice(["Anna", "Bruno", "Clara", "Dirk"])
        text = f"{name} wrote letter {number} " + " ".join(rng.choices("abcdefgh", k=5))
        is_marked = by_list or rng.random() < 0.8
        rows.append({"text": text, "entities": [[0, len(name), "PER"]] * is_marked})
    project.corpus("ner", rows, unit=None, groups=[], training=small_cnn("ner", 3))
    project.edit(split={"train": 0.5, "dev": 0.1, "test": 0.4}).run("convert", "split", "train")
    if by_list:
        for step in ("evaluate", "curve"):
            assert "`labelled_by: people`" in project.error(step)
        assert not (project.output / "metrics.json").exists()
        project.edit(labelled_by="people")
    project.run("evaluate")
    assert (project.read("metrics.json")["baseline"]["value"] == 1) == by_list
