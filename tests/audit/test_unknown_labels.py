"""A label that was not on offer is scored, counted and learnt as if only the other texts had it."""

import random

import numpy as np
import pytest
import spacy
from helpers import cats_example, one, rows_for, said, small_cnn, span_example
from spacy.scorer import get_ner_prf
from spacy.training import Example

from spacy_fairtrain.audit.examples import audit_examples
from spacy_fairtrain.corpus.docbins import read_docs, write_docs
from spacy_fairtrain.errors import InputError
from spacy_fairtrain.estimation.counts import Counting
from spacy_fairtrain.schema import UNKNOWN_LABELS, WEIGHT_KEY
from spacy_fairtrain.tasks import get_task
from spacy_fairtrain.training.unknown_labels import allow_for_unknown_labels

TASKS = ["ner", "spancat", "textcat_multilabel"]
PLACES = [(0, 2, "PER"), (3, 4, "PER"), (6, 8, "SHIP"), (10, 11, "SHIP"), (14, 15, "SHIP")]


def examples_of(task, count=60, weighted=False):
    """SHIP is on offer for every third text."""
    rng, examples = random.Random(0), []
    for number in range(count):
        labels = ["PER"] if number % 3 else ["PER", "SHIP"]
        if get_task(task).has_classes:
            gold = {label: float(rng.random() < 0.5) for label in labels}
            example = cats_example(gold, {"PER": rng.random(), "SHIP": rng.random()})
        else:
            gold, given = ([span for span in PLACES if rng.random() < 0.7] for _ in range(2))
            example = span_example([span for span in gold if span[2] in labels], given, task=task)
        data = example.reference.user_data
        data |= {"id": str(number), "unit": str(number), "offset": 0}
        data |= {UNKNOWN_LABELS: ["SHIP"]} if number % 3 else {}
        data |= {WEIGHT_KEY: 1 + number % 4} if weighted else {}
        examples.append(example)
    return examples


def per_type(scores):
    return next(v for k, v in scores.items() if k.endswith("per_type") and "auc" not in k)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("task", TASKS)
def test_a_label_is_scored_on_the_texts_where_it_is_known(task, weighted):
    kind, examples = get_task(task), examples_of(task, weighted=weighted)
    ours, oracle = (per_type(kind.spacy_scores(x))["SHIP"] for x in (examples, examples[::3]))
    assert ours == pytest.approx(oracle) and 0 < ours["p"] < 1
    audits = [audit_examples(x, task=task, positive="SHIP") for x in (examples, examples[::3])]
    ours, oracle = (audit.overall.set_index(["level", "metric"]) for audit in audits)
    for column in ("value", "low", "high"):
        assert list(ours[column]) == pytest.approx(list(oracle[column]), nan_ok=True), column
    assert "20 of the 60" in said(audits[0], "label_partly_unknown")
    for example in examples[1::3]:
        assert "SHIP" not in {mistake.get("predicted_label") for mistake in kind.mistakes(example)}


@pytest.mark.parametrize("task", TASKS)
def test_a_late_label_is_weighted_by_stratum_among_the_texts_where_it_is_known(task):
    def in_strata(examples):
        """Two strata of one size. One has most of the texts, but few with the label on offer."""
        names = [int(x.reference.user_data["id"]) in range(0, 45, 3) for x in examples]
        for example, name in zip(examples, names, strict=True):
            weight = 1 / names.count(name)
            example.reference.user_data |= {"drawn": {"stratum": str(name)}, WEIGHT_KEY: weight}
        return examples

    ours, oracle = in_strata(examples_of(task)), in_strata(examples_of(task)[::3])
    scores = [per_type(get_task(task).spacy_scores(x))["SHIP"] for x in (ours, oracle)]
    assert scores[0] == pytest.approx(scores[1])
    tables = [audit_examples(x, task=task, positive="SHIP").overall for x in (ours, oracle)]
    for column in ("value", "low", "high"):
        assert list(tables[0][column]) == pytest.approx(list(tables[1][column]), nan_ok=True)


def test_the_overall_score_is_spacys_without_the_unknown_predictions():
    examples = examples_of("ner")
    ours = get_task("ner").spacy_scores(examples)
    assert get_ner_prf(examples)["ents_p"] < ours["ents_p"] - 0.1
    for example in examples[1::3] + examples[2::3]:
        example.predicted.ents = [x for x in example.predicted.ents if x.label_ == "PER"]
    assert ours["ents_f"] == pytest.approx(get_ner_prf(examples)["ents_f"])


@pytest.mark.parametrize("task", TASKS)
def test_errors_in_counts_are_known_only_where_the_label_is(task):
    examples = examples_of(task)
    known = get_task(task).count_errors(examples)["SHIP"].known
    assert list(known) == [number % 3 == 0 for number in range(60)]
    assert not get_task(task).count_errors(examples[1::3])["SHIP"].known.any()


def test_the_count_of_a_late_label_takes_in_the_texts_that_were_annotated_before():
    gold, documents = [], []
    for number in range(30):  # a flawless model, and two ships in every text
        example = span_example(PLACES[:2] if number % 3 else PLACES[:4], PLACES[:4])
        drawn = {"document": str(number)}
        example.reference.user_data |= {"id": "", "unit": str(number), "offset": 0, "drawn": drawn}
        example.reference.user_data[UNKNOWN_LABELS] = ["SHIP"] if number % 3 else []
        gold.append(example)
        found = [[span.label_, span.start_char, 0.9] for span in example.predicted.ents]
        documents.append(
            {"key": str(number), "words": 20, "sample": "", "meta": {}, "found": found}
        )
    counting = Counting(get_task("ner"), [], [each.reference for each in gold], [gold])
    table = counting.estimates(documents).counts
    assert [one(table, label=x)["corrected"] for x in ("SHIP", "PER")] == pytest.approx([60, 60])


def test_the_span_loss_sums_over_none_and_the_unknown_labels():
    examples = examples_of("spancat", 2)
    pipe = spacy.blank("xx").add_pipe("fairtrain_spans", config={"nested": True})
    pipe.cfg |= {"labels": ["PER", "SHIP"], "max_width": 2}
    logits = np.random.default_rng(0).normal(size=(2, 3, 2, 40))  # two members

    def loss(logits):
        odds = np.exp(logits)
        return pipe.get_loss(examples, odds / odds.sum(axis=1, keepdims=True))

    value, gradient = loss(logits)
    for place in [(1, row, 0, token) for row in range(3) for token in (3, 18, 23, 38)]:
        nudged = logits.copy()
        nudged[place] += 1e-5
        assert (loss(nudged)[0] - value) / 1e-5 == pytest.approx(gradient[place], abs=1e-3)
    _, person, ship = gradient[1, :, 0, 38]  # an unmarked word of the second text
    assert ship < 0 < person and gradient[1, 2, 0, 18] > 0


def test_a_config_that_would_take_unknown_for_absent_is_refused(tmp_path):
    write_docs(tmp_path / "train.spacy", [each.reference for each in examples_of("ner", 2)])
    reader = {"@readers": "spacy.Corpus.v1"}
    config = {"components": {"ner": {"factory": "ner"}}, "corpora": {"train": reader}}
    with pytest.raises(InputError, match="not on offer"):
        allow_for_unknown_labels(config, tmp_path / "train.spacy")


@pytest.mark.slow
@pytest.mark.parametrize("task", TASKS)
def test_a_label_on_offer_for_a_third_of_the_texts_is_learnt(project, task):
    kind = get_task(task)
    label = "damaged" if kind.has_classes else "LOC"
    training = {} if kind.has_classes else small_cnn(task, 120)
    project.corpus(task, rows_for(task, 200), training=training).run("convert", "split")
    vocab = spacy.blank("xx").vocab
    for name in ("train", "dev"):
        docs = read_docs(project.data / f"{name}.spacy", vocab)
        for doc in docs[1::3] + docs[2::3]:
            doc.user_data[UNKNOWN_LABELS] = [label]
            if kind.has_classes:
                del doc.cats[label]
            else:
                kind.set_spans(doc, [span for span in kind.spans(doc) if span.label_ != label])
        write_docs(project.data / f"{name}.spacy", docs)
    project.run("train")
    nlp = spacy.load(project.output / "model-best")

    def scores(name):
        docs = read_docs(project.data / f"{name}.spacy", nlp.vocab)
        return kind.spacy_scores([Example(nlp(doc.text), doc) for doc in docs])

    learnt = per_type(scores("test"))[label]
    assert learnt["r"] > 0.7 and learnt["p"] > 0.7
    assert nlp.meta["performance"][kind.score_key] == pytest.approx(scores("dev")[kind.score_key])
