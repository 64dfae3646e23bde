"""Numbers and sentences that would still look right if they were turned round."""

from types import SimpleNamespace

import pytest
from helpers import cats_example, rows_for, span_example, write_jsonl

from spacy_fairtrain import api
from spacy_fairtrain.display import formatting
from spacy_fairtrain.estimation.counts import Counting
from spacy_fairtrain.experiments import curve
from spacy_fairtrain.report.score_sentences import _against_baseline
from spacy_fairtrain.tasks import get_task


@pytest.mark.parametrize(
    ("metric", "low", "high", "words"),
    [
        ("f1", 0.1, 0.2, "clearly better"),
        ("f1", -0.2, -0.1, "clearly worse"),
        ("f1", -0.1, 0.2, "not clearly better"),
        ("f1", None, None, "not clearly better"),
        ("mae", -9, -2, "clearly better"),
    ],
)
def test_the_model_is_better_than_the_baseline_only_if_it_is(metric, low, high, words):
    assert _against_baseline({"metric": metric, "gain": {"low": low, "high": high}}) == words


def counted(task, examples, found):
    for number, example in enumerate(examples):
        example.reference.user_data |= {"id": str(number), "unit": str(number)}
    counting = Counting(get_task(task), [], [each.reference for each in examples], [examples])
    document = {"key": "new", "words": 500, "sample": "", "meta": {}, "found": found}
    return counting.estimates([document] * 4).counts.iloc[0]


def test_an_attribute_that_the_texts_lack_gives_them_no_second_count():
    examples = [span_example([(0, 1, "PER")], [(0, 1, "PER")], sex=x) for x in ("f", "", "", "")]
    for number, example in enumerate(examples):
        example.reference.user_data |= {"id": str(number), "unit": str(number)}
    counting = Counting(get_task("ner"), ["sex"], [x.reference for x in examples], [examples])
    document = {"key": "new", "words": 500, "sample": "", "meta": {}, "found": [["PER", 0, 0.9]]}
    found = counting.estimates([document] * 4)
    assert set(found.counts["attribute"]) == {"(all)"}
    assert "texts_lack_attribute" in {note.code for note in found.notes}


def test_spans_are_counted_for_each_ten_thousand_words():
    examples = [span_example([(0, 1, "PER")], [(0, 1, "PER")]) for _ in range(5)]
    row = counted("ner", examples, [["PER", 0, 0.9]] * 3)
    assert (row["raw"], row["raw_rate"], row["corrected_rate"]) == pytest.approx((12, 60, 60))


def test_a_model_that_runs_high_has_its_mean_lowered():
    examples = [cats_example({"value": 1800 + n}, {"value": 1810 + n}) for n in range(5)]
    row = counted("regression", examples, [["value", None, 1812]])
    assert (row["raw_rate"], row["corrected_rate"]) == pytest.approx((1812, 1802))


def test_the_curve_calls_a_rise_with_more_data_a_gain(monkeypatch, tmp_path):
    def prepare(recipe, parts, folder):
        """Stands in for training: each text to learn from gets two more of 100 right."""
        right = 2 * len(parts["train"])
        examples = [cats_example({"a": 1}, {"a": n < right, "b": n >= right}) for n in range(100)]
        return SimpleNamespace(held_out=lambda: SimpleNamespace(examples=examples))

    monkeypatch.setattr(curve.Trial, "prepare", prepare)
    monkeypatch.setattr(curve, "run_trials", lambda trials, workers: None)
    path = write_jsonl(tmp_path / "texts.jsonl", rows_for("textcat", 56))
    sets = api.split(api.convert(path, task="textcat"))
    recipe = SimpleNamespace(corpus=sets.settings, seed=0)
    _, (advice, _) = curve.learning_curve(sets.train, sets.dev, recipe, tmp_path, seeds=1)
    assert advice.code == "more_data_helps"


@pytest.mark.parametrize(
    ("count", "noun", "words"),
    [
        (1, "author", "1 author"),
        (2, "diary", "2 diaries"),
        (2, "parish", "2 parishes"),
        (1200, "run of sentences", "1,200 runs of sentences"),
        (2, "doc_ref", "2 units (doc_ref)"),
    ],
)
def test_any_unit_can_be_counted(count, noun, words):
    assert formatting.counted(count, noun) == words
