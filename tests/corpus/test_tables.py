"""Code pages, stray quotation marks, lists of words and tags, Parquet and DataFrames."""

import csv
import json
import random

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, spans_in, write_jsonl

from spacy_fairtrain import InputError, api, read_corpus, read_texts
from spacy_fairtrain.corpus.tables.rows import read_table
from spacy_fairtrain.storage.sources import single_file

ENGLISH = "The coach left the inn at noon, and went along the river to the mill. " * 10


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Ο Γιάννης πήγε στην Αθήνα χθες το βράδυ για να δει την αδελφή του.", "cp1253"),
        ("Иван Петрович приехал в Тверь поздно вечером.", "koi8-r"),
        ("Иван Петрович приехал в Тверь, а я остался дома.", "mac-cyrillic"),
        ("Herr Müller fährt über die Brücke nach Köln.", "mac-roman"),
        ("東京へ行きました。今日は雨です。", "shift_jis"),
        (f"{ENGLISH}Miss Brontë said “no”.", "cp1252"),
        (f"{ENGLISH}Señor Cæsar paid £5 for Molière’s fête.", "cp1252"),
        ("Řehoř Dvořák přišel včera do Třebíče a koupil dvě knihy.", "cp852"),
        ("Οι Άγγλοι πήγαν στην Αθήνα χθες το βράδυ για να δουν την αδελφή του.", "cp1253"),
        ("Così andò in città, e più tardi tornò a casa perché era già notte.", "cp1252"),
        ("text,label", "utf-16-le"),
    ],
    ids=lambda value: value[:9],
)
def test_a_code_page_is_recognised(tmp_path, text, encoding):
    (tmp_path / "a.txt").write_bytes(text.encode(encoding))
    assert next(read_texts(tmp_path)).text == text


@pytest.mark.parametrize("name", ["Dvořák", "Kučera", "Plzeň", "Łódź", "Wałęsa", "Petőfi"])
@pytest.mark.parametrize(
    "opening",
    [f"“{ENGLISH}”", "Herr Müller fährt über die Brücke nach Köln. " * 9, ENGLISH * 400],
    ids=["English", "German", "long"],
)
def test_an_unclear_encoding_stops_until_it_is_named(tmp_path, opening, name):
    text = f"{opening} {name} came."
    (tmp_path / "a.txt").write_bytes(text.encode("cp1250"))
    with pytest.raises(InputError, match=f"'{name}' in cp1250, and .* in cp1252.*`encoding`"):
        next(read_texts(tmp_path))
    assert next(read_texts(tmp_path, encoding="cp1250")).text == text


def rows_of(path):
    return [list(row.values()) for _, row in read_table(single_file(path), ["text"]).rows]


@pytest.mark.parametrize("mark", ["\t", ",", ";"])
@pytest.mark.parametrize("first", [2, pytest.param(1_200, marks=pytest.mark.slow)])
@pytest.mark.parametrize(
    "strays",
    [
        {(0, 2): '"', (3, 2): '"'},
        {(0, 2): '"'},
        {(0, 2): '"', (0, 3): '"', (1, 2): '"'},
        {(0, 3): '"', (1, 3): '"'},
        {(0, 1): '"I went home', (2, 1): 'and stayed."'},
        {(0, 1): '"Come" he said'},
    ],
    ids=["two dittos", "one", "side by side", "at the end", "speech", "within a cell"],
)
def test_stray_quotation_marks_are_text(tmp_path, mark, first, strays):
    rows = [[str(n), f"Entry {n}", "Melton", "xy"[n % 2]] for n in range(first + 8)]
    for (row, column), cell in strays.items():
        rows[first + row][column] = cell
    lines = [mark.join(row) for row in [["id", "text", "place", "label"], *rows]]
    (tmp_path / "a.csv").write_text("\n".join(lines) + "\n")
    assert rows_of(tmp_path / "a.csv") == rows


@pytest.mark.parametrize("mark", ["\t", ",", ";"])
def test_proper_quoting_is_read_as_it_was_written(tmp_path, mark):
    rng = random.Random(0)
    pieces = ["Dear Sir", ", ", "; ", "\n", "\n\t", '"', "1,000 men", " and "]
    rows = [
        ["A" + "".join(rng.choices(pieces, k=4)), rng.choice(["x", "y", '"'])] for _ in range(2_000)
    ]
    with (tmp_path / "a.csv").open("w", newline="") as stream:
        csv.writer(stream, delimiter=mark).writerows([["text", "label"], *rows])
    assert rows_of(tmp_path / "a.csv") == rows


WORDS = [["Anna", "Holm", "left", "Visby", ","], ["It's", "wet"]]
TAGS = [["B-PER", "I-PER", "O", "B-LOC", "O"], ["O", "O"]]
SPANS = [["Anna Holm", "PER"], ["Visby", "LOC"]]


def check(path):
    docs = read_corpus(path)
    assert ([doc.text.split() for doc in docs], spans_in(docs)) == (WORDS, SPANS)


@pytest.mark.parametrize(
    "names", [("tokens", "ner_tags"), ("mots", "étiquettes"), ("text", "labels")]
)
@pytest.mark.parametrize(
    "cell", [None, json.dumps, repr, lambda items: str(np.array(items)), " ".join]
)
def test_lists_of_words_and_tags_under_any_names(tmp_path, names, cell):
    frame = pd.DataFrame(dict(zip(names[::-1], (TAGS, WORDS), strict=True)))
    if cell:
        frame.map(cell).to_csv(tmp_path / "a.csv", index=False)
    else:
        frame.to_json(tmp_path / "a.jsonl", orient="records", lines=True)
    check(tmp_path)


@pytest.mark.parametrize("marks", [["1"] * 5 + ["2"] * 2, ["S1", "", "", "", "", "S2", ""]])
def test_a_row_for_each_word(tmp_path, marks):
    columns = {"Sentence #": marks, "Word": WORDS[0] + WORDS[1], "Tag": TAGS[0] + TAGS[1]}
    pd.DataFrame(columns).to_csv(tmp_path / "a.csv", index=False)
    check(tmp_path)


def test_gliners_spans_end_at_their_last_word(tmp_path):
    rows = [
        {"tokenized_text": WORDS[0], "ner": [[0, 1, "PER"], [3, 3, "LOC"]]},
        {"tokenized_text": WORDS[1], "ner": []},
    ]
    (tmp_path / "a.json").write_text(json.dumps(rows))
    check(tmp_path)
    with pytest.raises(InputError, match="within the 2 words"):
        read_corpus(write_jsonl(tmp_path / "b.jsonl", [rows[1] | {"ner": [[1, 2, "X"]]}]))


def test_other_lists_are_not_taken_for_words_and_tags(tmp_path):
    row = {"text": "Ada left.", "words": ["Ada"], "tags": ["Plan-B"], "label": "x"}
    assert next(read_texts(write_jsonl(tmp_path / "a.jsonl", [row]))).text == "Ada left."
    row = {"tokens": WORDS[0], "entities": [[0, 2, "PER"]]}
    with pytest.raises(InputError, match="how they count"):
        read_corpus(write_jsonl(tmp_path / "a.jsonl", [row]))


def test_an_id_that_the_records_lack_is_refused(tmp_path):
    path = write_jsonl(tmp_path / "a.jsonl", [{"text": "Ada", "spans": [[0, 3, "PER"]], "no": 1}])
    with pytest.raises(InputError, match="no key 'number'"):
        read_corpus(path, id="number")


def test_two_lists_of_tags_need_a_layer(tmp_path):
    row = {"w": WORDS[0], "mine": TAGS[0], "yours": ["O", "B-PER", "O", "O", "O"]}
    path = write_jsonl(tmp_path / "a.jsonl", [row])
    with pytest.raises(InputError, match="`layer`"):
        read_corpus(path)
    assert spans_in(read_corpus(path, layer="yours")) == [["Holm", "PER"]]


def test_parquet_with_hugging_faces_numbered_tags(tmp_path):
    pyarrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    names = ["O", "B-PER", "I-PER", "B-LOC"]
    features = {"ner_tags": {"feature": {"names": names, "_type": "ClassLabel"}, "_type": "List"}}
    table = pyarrow.table(
        {"tokens": WORDS, "ner_tags": [list(map(names.index, tags)) for tags in TAGS]},
        metadata={"huggingface": json.dumps({"info": {"features": features}})},
    )
    parquet.write_table(table, path := tmp_path / "a.parquet")
    check(path)
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(InputError, match="damaged"):
        read_corpus(path)


@pytest.mark.parametrize("as_parquet", [False, True])
def test_a_dataframe_is_read_as_its_table(tmp_path, as_parquet):
    source = pd.DataFrame(
        {
            "Text": ["One,\ntwo", "Three", "Four"],
            "label": pd.Categorical(["NA", "007", "NA"]),
            "year": [1851, None, 1853],
            "day": pd.to_datetime(["1851-03-04", None, "1853-01-02"]),
        },
        pd.Index(["a", "b", "c"], name="id"),
    )
    if as_parquet:
        pytest.importorskip("pyarrow")
        source.to_parquet(source := tmp_path / "a.parquet")
    docs = api.convert(source, task="textcat").docs
    metas = [doc.user_data["meta"] for doc in docs]
    assert [(doc.user_data["id"], doc.text, max(doc.cats, key=doc.cats.get)) for doc in docs] == [
        ("a", "One,\ntwo", "NA"),
        ("b", "Three", "007"),
        ("c", "Four", "NA"),
    ]
    assert [(meta["year"], meta["day"]) for meta in metas[:2]] == [("1851", "1851-03-04"), ("", "")]


@pytest.mark.slow
def test_a_dataframe_is_annotated_as_its_file(tmp_path):
    sample = ROOT / "assets" / "sample.jsonl"
    corpus = api.convert(sample, task="textcat", label="genre", unit="writer")
    model = api.train(api.split(corpus), tmp_path / "model")
    rows = [{"id": each.id, "text": each.text} for each in read_texts(sample)][:20]
    from_file = api.annotate(model, write_jsonl(tmp_path / "a.jsonl", rows), tmp_path / "a").table
    from_frame = api.annotate(model, pd.DataFrame(rows), tmp_path / "b").table
    columns = ["document", "label", "score"]
    assert len(from_frame) == 20 and from_frame[columns].equals(from_file[columns])


def test_one_column_as_pandas_saves_it_keeps_its_header(tmp_path):
    pd.DataFrame({"guess": list("abab")}).to_csv(tmp_path / "t.csv")
    table = read_table(single_file(tmp_path / "t.csv"), [])
    assert [row["guess"] for _, row in table.rows] == list("abab")
