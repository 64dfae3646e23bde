"""Classes, numbers and answers from other systems, and the comparison of several."""

import random

import numpy as np
import pandas as pd
import pytest
from auditing import audited, notes, scored, value, write
from helpers import one
from scipy.stats import ttest_rel
from sklearn.metrics import accuracy_score, f1_score, roc_auc_score

from spacy_fairtrain import InputError
from spacy_fairtrain.cli import main
from spacy_fairtrain.evaluation.comparison import compare_systems
from spacy_fairtrain.predictions.request import name_systems

rng = random.Random(0)
GOLD = [rng.choice(["verse", "prose"]) for _ in range(40)]
VERSE = [round(rng.uniform(0, 0.7) + 0.3 * (label == "verse"), 4) for label in GOLD]
GUESS = ["verse" if score > 0.5 else "prose" for score in VERSE]
ROWS = [{"id": f"t{n}", "text": f"Text {n}.", "label": label} for n, label in enumerate(GOLD)]
BACKWARDS = list(enumerate(GUESS))[::-1]
GOLD_FILES = {
    "corpus.jsonl": ROWS,
    "labels.csv": "id,label\n" + "".join(f"t{n},{x}\n" for n, x in enumerate(GOLD)),
}
PREDICTED_FILES = {
    "ids.csv": "Id;Prediction\n" + "".join(f"t{n};{x.upper()}\n" for n, x in BACKWARDS),
    "beside the gold.jsonl": [ROWS[n] | {"predicted": x} for n, x in BACKWARDS],
    "object.json": {f"t{n}": x for n, x in BACKWARDS},
    "lines.txt": "\n".join(GUESS) + "\n\n",
    "best.jsonl": [{"id": f"t{n}", "output": [{"label": x, "score": 0.9}]} for n, x in BACKWARDS],
}


@pytest.mark.parametrize("gold", GOLD_FILES)
@pytest.mark.parametrize("name", PREDICTED_FILES)
def test_classes_are_paired_by_id_or_order(tmp_path, gold, name):
    files = write(tmp_path / gold, GOLD_FILES[gold]), write(tmp_path / name, PREDICTED_FILES[name])
    audit = audited(files[0], "--task=textcat", "--predicted", files[1])
    assert value(audit, "accuracy") == pytest.approx(accuracy_score(GOLD, GUESS))
    assert "auc" not in set(audit.overall["metric"])


def test_probabilities_are_scored_and_texts_paired_by_their_words(tmp_path):
    rows = [
        {"text": f" Text  {n}. ", "cats": {"verse": VERSE[n], "prose": 1 - VERSE[n]}}
        for n, _ in BACKWARDS
    ]
    gold, predicted = write(tmp_path / "g.jsonl", ROWS), write(tmp_path / "p.jsonl", rows)
    audit = audited(gold, "--task=textcat", "--predicted", predicted)
    truth = [label == "verse" for label in GOLD]
    assert value(audit, "auc", "verse") == pytest.approx(roc_auc_score(truth, VERSE))


@pytest.mark.parametrize("gold", GOLD_FILES)
def test_a_missing_class_is_wrong(tmp_path, gold):
    given = {f"t{n}": label for n, label in enumerate(GOLD[:30])} | {"t30": "", "other": "verse"}
    files = write(tmp_path / gold, GOLD_FILES[gold]), write(tmp_path / "p.json", given)
    audit = audited(files[0], "--task=textcat", "--predicted", files[1], "--missing=wrong")
    assert value(audit, "accuracy") == 0.75
    assert all(words in notes(audit) for words in ("9 document(s) ('t31'", "('t30')", "('other')"))


def test_an_id_does_not_pair_two_different_texts(tmp_path):
    rows = [ROWS[0] | {"text": "Wholly other words"}, *ROWS[1:]]
    gold, predicted = write(tmp_path / "g.jsonl", ROWS), write(tmp_path / "p.jsonl", rows)
    assert value(audited(gold, "--task=textcat", "--predicted", predicted), "accuracy") == 39 / 40


def test_several_labels_and_numbers(tmp_path):
    gold = write(tmp_path / "g.csv", "id,text,label,year\n1,a,x;y,1800\n2,b,y,1810\n3,c,x,1850\n")
    labels = write(tmp_path / "labels.json", {"1": ["x"], "2": "x|y"})
    audit = audited(gold, "--task=textcat_multilabel", "--predicted", labels)
    assert value(audit, "f1") == pytest.approx(4 / 7)
    years = write(tmp_path / "years.csv", "id;prediction\n2;1812,5\n3;1810\n1;1799\n")
    for option in ("--label", "--gold"):
        audit = audited(gold, "--task=regression", option, "year", "--predicted", years)
        assert value(audit, "mae") == pytest.approx((1 + 2.5 + 40) / 3)


def test_pairs_are_paired_by_both_texts(tmp_path):
    gold = write(tmp_path / "g.csv", "a,b,label\nx,y,same\nx,z,other\ny,z,other\n")
    predicted = write(tmp_path / "p.csv", "a,b,pred\ny,z,same\nx,z,other\nx,y,same\n")
    audit = audited(gold, "--task=textcat", "--text=a", "--text=b", "--predicted", predicted)
    assert value(audit, "accuracy") == pytest.approx(2 / 3)


def test_answers_are_paired_by_id_or_question_and_never_by_the_context(tmp_path):
    def question(name, text, *answers):
        found = [{"text": each, "answer_start": context.index(each)} for each in answers]
        return {"id": name, "question": text, "answers": found, "is_impossible": not found}

    context = "John Smith drowned in the Thames."
    asked = [question("1", "Who?", "John Smith"), question("2", "Where?", "the Thames")]
    asked += [question("3", "When?"), question("4", "Why?")]
    squad = {"data": [{"title": "T", "paragraphs": [{"context": context, "qas": asked}]}]}
    answers = [("3", "When?", ""), ("2", "Where?", "Thames."), ("1", "Who?", "Smith")]
    for name, content in {
        "squad.json": {name: answer for name, _, answer in answers},
        "hub.jsonl": [{"id": name, "prediction_text": answer} for name, _, answer in answers],
        "asked.jsonl": [{"question": q, "context": context, "answer": a} for _, q, a in answers],
        "asked.csv": "question,answer\n" + "".join(f"{q},{a}\n" for _, q, a in answers),
    }.items():
        files = write(tmp_path / "gold.json", squad), write(tmp_path / name, content)
        audit = audited(files[0], "--task=qa", "--predicted", files[1])
        assert value(audit, "exact_match") == 0.5
        assert value(audit, "f1") == pytest.approx((2 / 3 + 1 + 1 + 0) / 4)


def test_predictions_may_stand_beside_the_gold_of_any_task(tmp_path):
    rows = "question,context,answer,llm\nWho?,Ada wrote it.,Ada,Ada\nWhat?,Ada wrote it.,it,Ada\n"
    audit = audited(write(tmp_path / "both.csv", rows), "--task=qa", "--predicted=llm")
    assert value(audit, "exact_match") == 0.5


def test_an_audit_does_not_replace_the_predictions_that_it_reads(tmp_path, capsys):
    kept = write(tmp_path / "predictions.jsonl", ROWS)
    write(tmp_path / "metrics.json", {})
    with pytest.raises(SystemExit):
        main(["audit", "gold", "--task=textcat", f"--predicted={kept}", f"--output={tmp_path}"])
    assert "belongs to an earlier audit" in capsys.readouterr().err


def comparison(systems, metric):
    return compare_systems({each.output.name: each.tally().scores(metric) for each in systems})


def test_the_difference_of_two_systems_is_the_paired_t_interval_by_unit(tmp_path):
    random = np.random.default_rng(0)
    author = np.repeat(np.arange(12), 50)
    gold = random.integers(2, size=600)
    hard = random.uniform(0, 0.2, 12)[author]
    first = gold ^ (random.random(600) < hard)
    second = first ^ (random.random(600) < np.tile([0, 0.9, 0.5], 4)[author])
    frame = pd.DataFrame({"gold": gold, "a": first, "b": second, "author": author})
    frame.assign(half=author // 6).to_csv(tmp_path / "t.csv", index=False)
    columns = ("--gold=gold", "--predicted=a", "--predicted=b", "--unit=author", "--group=half")
    systems = scored(tmp_path / "t.csv", *columns)

    table = comparison(systems, "accuracy")
    right = [(frame[name] == gold).groupby(author).mean() for name in "ba"]
    for group, units in (("(all)", slice(None)), ("1", slice(6, None))):
        row = one(table, model="b", group=group)
        expected = ttest_rel(*(each.to_numpy()[units] for each in right)).confidence_interval()
        assert (row["difference_low"], row["difference_high"]) == pytest.approx(tuple(expected))
    assert one(table, model="b", group="(all)")["clear_gap"] == "worse"
    macro = one(comparison(systems, "macro_f1"), model="b", group="(all)")
    expected = f1_score(gold, second, average="macro") - f1_score(gold, first, average="macro")
    assert macro["difference"] == pytest.approx(expected)


def test_systems_get_short_names_that_differ(tmp_path):
    paths = [str(write(tmp_path / name, "")) for name in ("a/out.tsv", "b/out.tsv", "best.tsv")]
    names = [system.name for system in name_systems(paths, ["dslim/bert-base-NER"])]
    assert names == ["a/out.tsv", "b/out.tsv", "best", "bert-base-NER"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--gold=label --predicted=nothing", "no column 'nothing'"),
        ("--gold=label --predicted=id --predicted=id", "named twice"),
        ("--gold=label --predicted=id --metric=f1", "--metric is for comparing"),
        ("--gold=label --predicted=id --strings=once", "--strings is for spans"),
        ("--gold=label --predicted=id --layer=2", "--layer is for a corpus"),
        ("--gold=label --predicted=id --predicted-field=x", "are for a file, not a column"),
        ("--gold=label --gold=id --predicted=id", "needs one gold column"),
        ("--predicted=id", "with --gold for a table"),
    ],
)
def test_an_option_is_applied_or_refused(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        audited(write(tmp_path / "t.csv", GOLD_FILES["labels.csv"]), *options.split())
