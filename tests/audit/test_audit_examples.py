import random
from collections import Counter

import nervaluate
import pytest
from helpers import cats_example, one, span_example
from spacy.scorer import Scorer, get_ner_prf

from spacy_fairtrain import InputError, audit_examples
from spacy_fairtrain.audit.error_rows import list_mistakes
from spacy_fairtrain.audit.mentions import word_list_group
from spacy_fairtrain.tasks import get_task


def random_spans(rng, nested):
    if nested:
        starts = [rng.randrange(8) for _ in range(5)]
        return sorted({(at, at + rng.randint(1, 2), rng.choice("AB")) for at in starts})
    return [
        (at, at + rng.randint(1, 2), rng.choice("AB"))
        for at in range(0, 18, 2)
        if rng.random() < 0.6
    ]


def random_examples(seed, task="ner"):
    rng = random.Random(seed)
    sides = [[random_spans(rng, task == "spancat") for _ in range(2)] for _ in range(60)]
    return sides, [
        span_example(*pair, task=task, book=str(n % 12), group="ab"[n % 2])
        for n, pair in enumerate(sides)
    ]


def prf(table, **wanted):
    return [one(table, metric=name, **wanted).value for name in ("precision", "recall", "f1")]


def overall(examples, **options):
    audit = audit_examples(examples, **{"task": "ner"} | options)
    rows = [*audit.overall.itertuples(), *audit.details.itertuples()]
    return {row.metric: row.value for row in rows if row.label == "(all)"}


@pytest.mark.parametrize("seed", range(3))
def test_entities_agree_with_spacy_and_nervaluate(seed):
    sides, examples = random_examples(seed)
    audit = audit_examples(examples, task="ner", groups=["group"], unit="book")
    peer = get_ner_prf(examples[::2])
    assert prf(audit.rates, group="a", label="(all)") == pytest.approx(
        [peer[f"ents_{key}"] for key in "prf"]
    )
    assert prf(audit.rates, group="a", label="B") == pytest.approx(
        [peer["ents_per_type"]["B"][key] for key in "prf"]
    )
    gold, predicted = (
        [[{"start": a, "end": b - 1, "label": label} for a, b, label in spans] for spans in side]
        for side in zip(*sides, strict=True)
    )
    strict = nervaluate.Evaluator(gold, predicted, ["A", "B"], "dict").evaluate()["overall"][
        "strict"
    ]
    assert prf(audit.overall, label="(all)") == pytest.approx(
        [strict.precision, strict.recall, strict.f1]
    )


def test_nested_spans_agree_with_spacy():
    _, examples = random_examples(0, "spancat")
    peer = Scorer.score_spans(
        examples, "sc", getter=lambda d, key: d.spans[key], allow_overlap=True
    )
    assert prf(audit_examples(examples, task="spancat").overall, label="(all)") == pytest.approx(
        [peer[f"sc_{key}"] for key in "prf"]
    )


def test_classes_agree_with_spacy():
    rng = random.Random(0)
    examples = [
        cats_example(
            {label: float(label == "xyz"[n % 3]) for label in "xyz"},
            {label: rng.random() for label in "xyz"},
        )
        for n in range(90)
    ]
    for task in ("textcat", "textcat_multilabel"):
        peer = Scorer.score_cats(examples, "cats", labels="xyz", multi_label=task != "textcat")
        assert overall(examples, task=task)["macro_f1"] == pytest.approx(peer["cats_macro_f"])


def test_misses_links_and_new_names():
    gold = [(0, 1, "PER"), (2, 3, "PER"), (4, 6, "PER"), (8, 9, "PER"), (10, 11, "LOC")]
    predicted = [(0, 1, "PER"), (2, 3, "PER"), (4, 5, "PER"), (8, 9, "LOC")]
    found = overall([span_example(gold, predicted)], training_names={"W0", "w8"})
    expected = {"untagged": 1 / 5, "wrong_label": 1 / 5, "wrong_boundary": 1 / 5}
    expected |= {"links_missed": 5 / 6, "recall_seen": 1 / 2, "recall_unseen": 1 / 3}
    expected |= {"accuracy": 18 / 20, "positive_rate": 4 / 20, "base_rate": 6 / 20}
    assert {name: found[name] for name in expected} == pytest.approx(expected)


def test_overlap_matching_is_one_to_one_and_finds_the_most_pairs():
    gold, predicted = [(0, 4, "A"), (3, 5, "A")], [(0, 1, "A"), (1, 4, "A"), (1, 2, "A")]
    for spans in (predicted, predicted[::-1]):
        example = span_example(gold, spans, task="spancat")
        found = overall([example], task="spancat", matching="overlap")
        assert (found["recall"], found["precision"]) == pytest.approx((1, 2 / 3))


@pytest.mark.parametrize(
    "rule",
    [lambda span: "early" if span.start == 0 else "late", {"w0": "early", "w5": "late"}, "time"],
)
def test_groups_of_mentions_have_recall_only(rule):
    examples = [span_example([(0, 1, "PER"), (5, 6, "PER")], [(0, 1, "PER")]) for _ in range(9)]
    for example in examples:
        attributes = {"0:1:PER": {"time": "early"}, "5:6:PER": {"time": "late"}}
        example.reference.user_data["span_attributes"] = attributes
    rates = audit_examples(examples, task="ner", mention_groups={"named": rule}).rates
    assert set(zip(rates["group"], rates["metric"], rates["value"], strict=True)) == {
        ("early", "recall", 1),
        ("late", "recall", 0),
    }


def test_a_possessor_does_not_decide_a_mentions_group():
    import spacy

    group_of = word_list_group({"king": "male", "wife": "female"})
    assert group_of(spacy.blank("en")("the king's wife")[:]) == "female"


def test_labels_that_differ_only_in_spelling_are_refused():
    with pytest.raises(InputError, match="'PER' and the predicted 'per'"):
        overall([span_example([(0, 1, "PER")], [(0, 1, "per")])])


def test_the_errors_of_a_group_of_mentions_are_what_its_recall_lacks():
    gold = [(0, 1, "PER"), (2, 3, "PER"), (5, 6, "PER"), (8, 9, "LOC")]
    examples = [span_example(gold, [*gold[: n % 4], (12, 13, "PER")]) for n in range(9)]
    for number, example in enumerate(examples):
        example.reference.user_data["offset"] = 100 * number
    rules = {"named": word_list_group({"w0": "female", "w2": "male"}, ["PER"])}
    rates = audit_examples(examples, task="ner", mention_groups=rules).rates
    lacking = {
        row.group: row.denominator - row.numerator
        for row in rates[rates["label"] == "PER"].itertuples()
    }
    listed = Counter(
        row["group: named"] for row in list_mistakes(examples, get_task("ner"), [], rules)
    )
    assert lacking == {"female": 3, "male": 5, "(missing)": 7}
    assert listed == lacking | {"": 9 + 9}  # the places and the false hits


def test_texts_and_mentions_can_be_grouped_under_one_name():
    gold = [(0, 1, "PER"), (2, 3, "PER")]
    examples = [span_example(gold, gold[:1], gender=author) for author in ("woman", "man") * 3]
    rules = {"gender": {"w0": "female", "w2": "male"}}
    rates = audit_examples(examples, task="ner", groups=["gender"], mention_groups=rules).rates
    assert rates.groupby("attribute")["group"].agg(set).to_dict() == {
        "gender": {"woman", "man"},
        "gender of the mention": {"female", "male"},
    }
