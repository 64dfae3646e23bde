"""Pairing predictions with the gold by a key of any name, and never in a wrong order."""

import random

import pandas as pd
import pytest
from auditing import audited, strict_counts, value, write
from helpers import said
from sklearn.metrics import accuracy_score

from spacy_fairtrain import InputError
from spacy_fairtrain.corpus.records import Annotation, Record
from spacy_fairtrain.predictions.alignment import Fitting, align
from spacy_fairtrain.predictions.output import Output
from spacy_fairtrain.predictions.pairing import HowToPair
from spacy_fairtrain.tasks import get_task

SIZE = 20
ROWS = list(range(SIZE))
SHUFFLED = random.Random(0).sample(ROWS, SIZE)
OTHER = random.Random(1).sample(ROWS, SIZE)


def numbers(order, form="{}", first=1):
    return [form.format(n + first) for n in order]


def paired(gold, predicted, order=SHUFFLED, **how):
    """Return, for each gold row, the row that its prediction was made for."""

    def records(columns, rows):
        for position, row in enumerate(rows):
            meta = {name: cells[position] for name, cells in columns.items()}
            text = meta.pop("text", "")
            yield Record(
                meta.get("id", ""), text, "f", annotations=[Annotation(f"{row:02}")], meta=meta
            )

    fitting = Fitting(task=get_task("textcat"), pairing=HowToPair(**how))
    output = Output("system", list(records(predicted, order)))
    aligned = align(list(records(gold, ROWS)), output, fitting, may_be_partial=True)
    return [each and int(each[0].label) for each in aligned]


NO = {"letter_no": numbers(ROWS)}
MIXED = numbers(SHUFFLED)
KEYS = {
    "one name": (NO, {"Letter No": MIXED}),
    "two names": (NO, {"brief": MIXED}),
    "floats": (NO, {"letter_no": numbers(SHUFFLED, "{}.0")}),
    "zeros stripped": ({"no": numbers(ROWS, "{:03}")}, {"nr": MIXED}),
    "zeros after the point": (
        {"no": numbers(ROWS, "{}.10")},
        {"no": numbers(SHUFFLED, "{},1")},
    ),
    "zeros that tell apart": (
        {"no": [f"{'0' * (n % 2)}{n // 2}" for n in ROWS]},
        {"no": [f"{'0' * (n % 2)}{n // 2}" for n in SHUFFLED]},
    ),
    "file names": ({"scan": numbers(ROWS, "p{}")}, {"source": numbers(SHUFFLED, "P{}.txt")}),
    "a fresh index": (
        NO | {"column 1": numbers(ROWS, first=0)},
        {"column 1": numbers(ROWS, first=0), "letter_no": MIXED},
    ),
    "a kept index": ({"column 1": numbers(ROWS)}, {"column 1": MIXED}),
    "ids that count rows": (NO | {"id": numbers(ROWS)}, {"id": numbers(ROWS), "letter_no": MIXED}),
    "ids of another kind": (
        {"id": numbers(ROWS, "g{}"), "mark": numbers(ROWS, "MS {}")},
        {"id": numbers(ROWS, "chat-{}"), "shelf": numbers(SHUFFLED, "MS {}")},
    ),
    "two keys that agree": (
        NO | {"mark": numbers(ROWS, "MS {}")},
        {"letter_no": MIXED, "mark": numbers(SHUFFLED, "MS {}")},
    ),
    "volume and page": (
        {"volume": [str(n // 5) for n in ROWS], "page": [str(n % 5) for n in ROWS]},
        {"volume": [str(n // 5) for n in SHUFFLED], "page": [f"{n % 5}.0" for n in SHUFFLED]},
    ),
    "requests": (NO, {"custom_id": numbers(SHUFFLED, "request-{}")}),
    "the text": ({"text": numbers(ROWS, "Sir, {}")}, {"letter": numbers(SHUFFLED, "Sir,  {}")}),
    "a cleaned text": ({"text": numbers(ROWS, "Sír, {}!")}, {"text": numbers(SHUFFLED, "sir {}")}),
    "equal texts": (NO | {"text": ["Sir"] * SIZE}, {"n": MIXED, "text": ["Sir"] * SIZE}),
    "texts cut short": (
        NO | {"text": numbers(ROWS, "Dear Sir, I write for the {}th time")},
        {"letter_no": MIXED, "text": ["Dear Sir, I"] * SIZE},
    ),
}


@pytest.mark.parametrize("name", KEYS)
def test_shuffled_predictions_find_their_gold(name):
    assert paired(*KEYS[name]) == ROWS


def test_sorted_predictions_find_a_shuffled_gold_and_some_may_lack():
    back = [SHUFFLED.index(n) for n in ROWS]
    assert paired({"letter_no": MIXED}, NO, back) == ROWS
    assert paired({"letter_no": MIXED}, {"n": numbers(ROWS)}, back, predicted_id="n") == ROWS
    for name in ("letter_no", "brief"):
        expected = [n if n in SHUFFLED[:5] else None for n in ROWS]
        assert paired(NO, {name: MIXED[:5]}, SHUFFLED[:5]) == expected


TWICE = ["1", *numbers(ROWS[:-1])]
AUTHORS = [f"author {n % 3}" for n in ROWS]
UNCLEAR = {
    "Two keys pair.*--predicted-id": (
        NO | {"mark": numbers(ROWS, "MS {}")},
        {"letter_no": MIXED, "mark": numbers(OTHER, "MS {}")},
    ),
    "Two keys": ({"id": numbers(ROWS)}, {"id": numbers(ROWS), "rank": MIXED}),
    "has '1' more than once": ({"no": TWICE}, {"no": [TWICE[n] for n in SHUFFLED]}),
    "'1' more than once": ({"no": TWICE}, {"brief": [TWICE[n] for n in SHUFFLED]}),
    "two predictions for '1'": (NO, {"letter_no": TWICE}),
    "to judge by 'author'": ({"author": AUTHORS}, {"author": [AUTHORS[n] for n in SHUFFLED]}),
    "judge by 'author'": (
        {"id": numbers(ROWS), "author": AUTHORS},
        {"id": numbers(ROWS), "author": [AUTHORS[n] for n in SHUFFLED]},
    ),
    "from 1 in the gold, and from 0": (NO, {"letter_no": numbers(SHUFFLED, first=0)}),
    "share no document.*'custom_id'": (NO, {"custom_id": numbers(SHUFFLED, "r-{}", 0)}),
    "share no document.*'letter_no'": (NO, {"letter_no": numbers(ROWS, first=100)}),
    "the gold has no ids": ({}, {"column 1": MIXED}),
    "may only number the rows, or": ({"letter_no": MIXED}, {"n": numbers(ROWS)}),
    "may only number the rows here": ({"index": MIXED}, {"index": numbers(ROWS)}),
    "10 predictions fit no gold text": (
        {"text": numbers(ROWS, "Sir {}")},
        {"text": numbers(ROWS, "Sir {}", 11)},
    ),
}


@pytest.mark.parametrize("message", UNCLEAR)
def test_an_unclear_pairing_stops(message):
    with pytest.raises(InputError, match=message):
        paired(*UNCLEAR[message])


def test_the_options_decide():
    sides = UNCLEAR["Two keys pair.*--predicted-id"]
    assert paired(*sides, id="letter_no") == paired(*sides, predicted_id="letter_no") == ROWS
    assert paired(*sides, OTHER, id="mark", predicted_id="mark") == ROWS
    assert paired(*sides, ROWS, in_order=True) == ROWS
    with pytest.raises(InputError, match="no column or key 'nr'"):
        paired(*sides, predicted_id="nr")


@pytest.mark.parametrize(
    "sides",
    [
        ({}, {}),
        (NO, {"column 1": numbers(ROWS, first=0)}),
        ({}, {"id": numbers(ROWS)}),
        ({"id": TWICE}, {"id": TWICE}),
        ({"author": AUTHORS}, {"author": AUTHORS, "seconds": numbers(OTHER, "0.{}1")}),
    ],
)
def test_order_serves_where_nothing_speaks_against_it(sides):
    assert paired(*sides, ROWS) == ROWS


@pytest.mark.parametrize("option", ["--gold=label", "--task=textcat"])
def test_a_table_and_a_corpus_get_scikit_learns_accuracy(tmp_path, option):
    gold = pd.DataFrame({"letter_no": numbers(ROWS, "{:03}"), "text": numbers(ROWS, "Letter {}.")})
    gold["label"] = random.Random(2).choices(["rates", "roads"], k=SIZE)
    guess = gold["label"].where(gold.index > 3, "rates")
    gold.to_csv(tmp_path / "gold.csv")
    predicted = pd.DataFrame({"Nr": gold.index + 1.0, "prediction": guess}).iloc[SHUFFLED]
    predicted.reset_index(drop=True).to_csv(tmp_path / "p.csv", sep=";")
    audit = audited(tmp_path / "gold.csv", option, "--predicted", tmp_path / "p.csv")
    assert value(audit, "accuracy") == pytest.approx(accuracy_score(gold["label"], guess))
    assert "'letter_no', which they call 'nr'" in said(audit, "paired_by")


def test_spans_answers_numbers_and_texts_are_paired_by_a_key(tmp_path):
    names = {7: "Ada", 3: "Tom", 5: "Una", 9: "Ned"}
    rows = [
        {"letter_no": n, "text": f"{name} wrote.", "spans": [[0, 3, "PER"]], "year": 1800 + n}
        | {"question": "Who?", "answer": name, "summary": f"By {name}"}
        for n, name in names.items()
    ]
    gold = write(tmp_path / "gold.jsonl", rows)
    for field, options, metric, best in (
        ("spans", ["--task=ner"], "f1", 1),
        ("answer", ["--task=qa"], "f1", 1),
        ("year", ["--task=regression", "--label=year"], "mae", 0),
        ("summary", ["--task=generation"], "cer", 0),
    ):
        given = [{"meta": {"nr": row["letter_no"]}, "output": row[field]} for row in rows[::-1]]
        audit = audited(gold, *options, "--predicted", write(tmp_path / "p.jsonl", given))
        assert value(audit, metric) == best
    table = "id,letter_no,mention,type\n1,5,Una,PER\n2,7,Ada,PER\n3,5,wrote,PER\n"
    audit = audited(gold, "--task=ner", "--predicted", write(tmp_path / "p.csv", table))
    assert strict_counts(audit) == (2, 1, 2) and not said(audit, "missing_count_as_wrong")


def test_metadata_are_joined_by_a_key_too(tmp_path):
    gold = write(tmp_path / "g.csv", "letter_no,gold,pred\n1,a,a\n2,b,b\n3,a,b\n4,b,a\n")
    table = write(tmp_path / "m.csv", "letter_no,hand\n4,bad\n3,bad\n2,fair\n1,fair\n")
    audit = audited(gold, "--gold=gold", "--predicted=pred", "--metadata", table, "--group=hand")
    rates = audit.rates.query("metric == 'accuracy' and label == '(all)'")
    assert dict(zip(rates["group"], rates["value"], strict=True)) == {"bad": 0, "fair": 1}
