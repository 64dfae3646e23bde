"""A text with the weight 3 counts as three copies of it do, wherever a score is given."""

import numpy as np
import pandas as pd
import pytest
from helpers import VOCAB, cats_example, one, said, span_example
from sklearn import metrics
from spacy.scorer import Scorer, get_ner_prf
from spacy.tokens import Doc
from spacy.training import Example

from spacy_fairtrain import InputError, audit_examples, audit_table
from spacy_fairtrain.config.corpus_file import CorpusFile
from spacy_fairtrain.evaluation.held_out import HeldOut
from spacy_fairtrain.evaluation.scoring import evaluate
from spacy_fairtrain.tasks import get_task
from spacy_fairtrain.text.replies import NO_LABEL

LABELS = ["a", "b", "c"]


def spans(rng, skill, task):
    gold = [(3 * n, 3 * n + 2, LABELS[rng.integers(3)]) for n in range(4)]
    wrong = [(start + rng.integers(2), end, LABELS[rng.integers(3)]) for start, end, _ in gold]
    given = [pair[int(rng.random() > skill)] for pair in zip(gold, wrong, strict=True)]
    return span_example(gold, given[rng.integers(2) :], task=task)


def classes(rng, skill, task):
    gold = np.eye(3)[rng.integers(3)] if task == "textcat" else 1.0 * (rng.random(3) < 0.5)
    scores = (skill * gold + rng.random(3)) / (skill + 1)
    return cats_example(*(dict(zip(LABELS, each.tolist(), strict=True)) for each in (gold, scores)))


def tags(rng, skill, task):
    gold = rng.choice(LABELS, 6)
    given = np.where(rng.random(6) < skill, gold, "a")
    return Example(*(Doc(VOCAB, list("uvwxyz"), tags=each.tolist()) for each in (given, gold)))


def numbers(rng, skill, task):
    gold = rng.normal(0, 3)
    return cats_example({"value": gold}, {"value": gold + rng.normal() / skill})


def regression_scores(examples):
    pairs = np.array([[e.reference.cats["value"], e.predicted.cats["value"]] for e in examples]).T
    return {
        "mae": metrics.mean_absolute_error(*pairs),
        "rmse": metrics.mean_squared_error(*pairs) ** 0.5,
        "r2": metrics.r2_score(*pairs),
    }


def spancat_scores(examples):
    return Scorer.score_spans(
        examples, "spans_sc", getter=lambda doc, _: doc.spans["sc"], allow_overlap=True
    )


def cats_scores(several):
    return lambda examples: Scorer.score_cats(examples, "cats", labels=LABELS, multi_label=several)


# How an example is made, an unweighted scorer, and its name for the headline score.
TASKS = {
    "ner": (spans, get_ner_prf, "ents_f"),
    "spancat": (spans, spancat_scores, "spans_sc_f"),
    "textcat": (classes, cats_scores(several=False), "cats_micro_f"),
    "textcat_multilabel": (classes, cats_scores(several=True), "cats_micro_f"),
    "tagger": (tags, lambda examples: Scorer.score_token_attr(examples, "tag"), "tag_acc"),
    "regression": (numbers, regression_scores, "mae"),
}


def weighted(task):
    """Return examples of which the heavier are the harder, and each as often as it weighs."""
    rng, examples, copies = np.random.default_rng(0), [], []
    for number in range(45):
        weight = (1, 2, 7)[number % 3]
        example = TASKS[task][0](rng, 0.9 / weight, task)
        example.reference.user_data |= {"id": str(number), "sampling_weight": 0.37 * weight}
        examples.append(example)
        copies += [example] * weight
    return examples, copies


def evaluated(examples, task):
    return evaluate([HeldOut(examples, [])], CorpusFile(source="texts", task=task), None)


def flat(scores):
    return pd.json_normalize(scores).iloc[0].to_dict()


@pytest.mark.parametrize("task", TASKS)
def test_metrics_json_and_the_audit_give_the_scores_of_the_copies(task):
    (examples, copies), (_, scorer, key) = weighted(task), TASKS[task]
    evaluation = evaluated(examples, task)
    assert flat(evaluation.scores) == pytest.approx(flat(scorer(copies)))
    headline = one(evaluation.audit.overall, label="(all)", metric=get_task(task).headline_metric)
    assert headline.value == pytest.approx(scorer(copies)[key])
    assert headline.value != pytest.approx(scorer(examples)[key], abs=0.02)


def test_the_confusion_matrix_and_the_table_of_predictions_give_that_score_too():
    examples, copies = weighted("textcat")
    evaluation = evaluated(examples, "textcat")
    table = pd.DataFrame(evaluation.tables["predictions.csv"])
    again = audit_table(table, gold="gold", predicted="prediction", groups=[])
    docs = ([each.reference for each in copies], [each.predicted for each in copies])
    answers = ([max(doc.cats, key=doc.cats.get) for doc in side] for side in docs)
    expected = metrics.confusion_matrix(*answers, normalize="all")
    first = one(evaluation.audit.overall, label="(all)", metric="accuracy")
    for audit in (evaluation.audit, again):
        accuracy = one(audit.overall, label="(all)", metric="accuracy")
        assert [accuracy.value, accuracy.low] == pytest.approx([expected.trace(), first.low])
        matrix = audit.confusion.pivot_table("count", "gold", "predicted", fill_value=0)
        assert matrix.to_numpy() / accuracy.denominator == pytest.approx(expected)


def test_weights_count_only_where_every_text_has_one():
    examples, _ = weighted("ner")
    del examples[0].reference.user_data["sampling_weight"]
    audit = audit_examples(examples, task="ner")
    score = one(audit.overall, label="(all)", metric="f1").value
    assert score == pytest.approx(get_ner_prf(examples)["ents_f"])
    assert said(audit, "weights_set_aside")


@pytest.mark.parametrize("weight", [0, -1, None, "heavy"])
def test_a_table_with_an_impossible_weight_is_refused(weight):
    table = pd.DataFrame({"gold": ["a", "b"], "pred": "a", "Sampling weight": [2, weight]})
    with pytest.raises(InputError, match="'Sampling weight', 1 row"):
        audit_table(table, gold="gold", predicted="pred", groups=[])


def test_unchecked_texts_count_in_no_score():
    examples = [span_example([(0, 1, "a")], found) for found in ([(0, 1, "a")], [], [(0, 1, "a")])]
    examples[2].reference.user_data["unchecked"] = True
    assert evaluated(examples, "ner").scores["ents_r"] == 0.5


@pytest.mark.parametrize("answer", [{"a": 1.0, "b": 0.0}, {"a": 0.0, "b": 0.0, NO_LABEL: 1.0}])
def test_a_class_that_the_model_lacks_and_a_refusal_are_errors_in_spacys_scores(answer):
    gold = [{label: float(label == true) for label in LABELS} for true in LABELS]
    given = [{"a": 1.0, "b": 0.0}, {"a": 0.0, "b": 1.0}, answer]
    scores = evaluated(list(map(cats_example, gold, given)), "textcat").scores
    assert scores["cats_micro_f"] == pytest.approx(2 / 3)
    assert sorted(scores["cats_f_per_type"]) == LABELS
