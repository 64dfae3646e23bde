"""Classes and numbers that depend on two texts."""

import json

import numpy as np
import pytest
import spacy
from helpers import documented, write_jsonl
from hypothesis import given
from hypothesis import strategies as st
from invented import documented_table, pairs, run_commands, write_table
from scipy.stats import spearmanr

from spacy_fairtrain import InputError, api, read_corpus
from spacy_fairtrain.config.corpus_file import CorpusFile, validated
from spacy_fairtrain.evaluation.correlation import correlations
from spacy_fairtrain.storage.files import read_csv
from spacy_fairtrain.text.pairs import join_pair, pair_docs, split_pair
from spacy_fairtrain.training.recipe import model_settings

HEADER = documented_table("pairs.md")[0]
TEXT = ["source", "echo"]
NLP = spacy.blank("en")


def corpus_of(tmp_path, rows, task="regression", **keys):
    path = write_table(tmp_path / "pairs.csv", [HEADER, *rows])
    return api.convert(path, task=task, text=TEXT, label="similarity", **keys)


@given(*[st.text("ab |.\n", max_size=12)] * 2)
def test_any_two_texts_can_be_told_apart_again(first, second):
    joined = join_pair(first, second)
    halves = split_pair(joined)
    assert [half.replace(" ", "") for half in halves] == [
        text.strip().replace(" ", "") for text in (first, second)
    ]
    assert tuple(doc.text for doc in pair_docs(NLP(joined))) == halves


def test_tables_with_and_without_a_header_and_json_lines_agree(tmp_path):
    rows = [
        ["One,\ntwo.", "Two,\n one.", 4, "a"],
        ["Three", "Four", 0.5, "b"],
        ["Five", "", 1, "a"],
    ]
    named = {"text": TEXT, "label": "similarity"}
    files = {
        write_table(tmp_path / "a.csv", [HEADER, *rows]): named,
        write_table(tmp_path / "b.csv", rows): {"text": ["1", "2"], "label": "3"},
        write_jsonl(tmp_path / "c.jsonl", [dict(zip(HEADER, r, strict=True)) for r in rows]): named,
    }
    for path, keys in files.items():
        corpus = api.convert(path, task="regression", **keys)
        assert [(doc.text, doc.cats["value"]) for doc in corpus.docs] == [
            ("One,\ntwo. ||| Two,\n one.", 4),
            ("Three ||| Four", 0.5),
        ]
        assert "one of its two texts is empty" in corpus.ledger["reason"].tolist()
    for name in ("a.csv", "c.jsonl"):
        with pytest.raises(InputError, match="'copy'"):
            read_corpus(tmp_path / name, "regression", text=["source", "copy"], label="similarity")


@pytest.mark.parametrize("unit", [None, "genre"])
def test_pairs_that_share_a_text_stay_in_one_set(tmp_path, unit):
    rows = [[*row[:3], f"unit {n}"] for n, row in enumerate(pairs(90))]
    for number in range(0, 90, 3):  # chains of three, tied by second and first texts
        rows[number + 1][0], rows[number + 2][1] = rows[number][1].upper(), rows[number + 1][1]
    sets = api.split(corpus_of(tmp_path, rows, unit=unit))
    parts = (sets.train, sets.dev, sets.test)
    texts = [{text.lower() for doc in part for text in split_pair(doc.text)} for part in parts]
    assert all(parts) and sum(map(len, texts)) == len(set().union(*texts))
    assert len({doc.user_data["unit"] for part in parts for doc in part}) == (90 if unit else 30)


def test_pairs_that_are_all_one_family_are_refused(tmp_path):
    rows = [["The same source", *row[1:]] for row in pairs(20)]
    with pytest.raises(InputError, match="share a text"):
        api.split(corpus_of(tmp_path, rows))


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"text": ["a", "b", "c"]}, "two different ones"),
        ({"text": ["a", "A"]}, "two different ones"),
        ({"task": "ner"}, "get classes or numbers"),
        ({"pool": "texts"}, "single texts"),
        ({"paratext": "leave_out"}, "single texts"),
        ({"annotate": {"text": "a"}}, "as many columns"),
        ({"training": {"model": "cnn"}}, "on pairs of texts. Choose from: frozen, linear"),
    ],
)
def test_settings_that_cannot_apply_are_refused(keys, message):
    with pytest.raises(InputError, match=message):
        corpus = validated(CorpusFile, {"source": "a", "task": "textcat", "text": TEXT} | keys)
        model_settings(corpus, "default")


def test_correlations_equal_scipys_and_units_widen_their_intervals():
    rng = np.random.default_rng(0)
    gold = rng.integers(6, size=40).astype(float)
    numbers = [gold, gold + rng.normal(0, 1, 40), gold + rng.normal(0, 3, 40)]
    model, cosine, difference = correlations(*numbers, np.arange(40))
    assert model.value == pytest.approx(spearmanr(gold, numbers[1]).statistic)
    assert cosine.value == pytest.approx(spearmanr(gold, numbers[2]).statistic)
    assert 0 < difference.low < difference.value == model.value - cosine.value
    copies = [np.tile(each, 10) for each in numbers]
    by_unit = correlations(*copies, np.tile(np.arange(40), 10))[1]
    by_row = correlations(*copies, np.arange(400))[1]
    assert by_unit.high - by_unit.low > 2 * (by_row.high - by_row.low)
    assert np.isnan(correlations(*numbers, np.zeros(40))[0].low)
    assert np.isnan(correlations(np.ones(40), *numbers[1:], np.arange(40))[0].value)


def test_the_order_of_the_texts_can_decide_a_class(tmp_path):
    rows = []
    for number, (first, second, *_) in enumerate(pairs(80)):
        texts = [f"{first} {second}", first]
        rows.append([*texts, "cut", ""] if number % 2 else [*texts[::-1], "padded", ""])
    model = api.train(api.split(corpus_of(tmp_path, rows, "textcat")), tmp_path / "model")
    nlp = spacy.load(model.folder / "model-best")
    assert nlp("a b c d e f ||| a b c").cats["cut"] > 0.5 > nlp("a b c ||| a b c d e f").cats["cut"]
    with pytest.raises(InputError, match="is no pair"):
        nlp("a b c")


@pytest.mark.slow
def test_the_manuals_commands_and_every_other_step(tmp_path):
    write_table(tmp_path / "pairs.csv", [*documented_table("pairs.md"), *pairs(150)])
    new = [*pairs(20, seed=1), ["a b " * 2000, "c d " * 2000, 0, "letter"]]  # as long as a book
    write_table(tmp_path / "candidates.csv", [[*row[:2], row[3]] for row in [HEADER, *new]])
    project, printed = run_commands(documented("pairs.md", "bash")[0], tmp_path)
    output = project.root / "training/pairs/linear"
    overall, *groups = read_csv(output / "correlations.csv")
    held_out = read_csv(output / "predictions.csv")
    numbers = [[float(row[name]) for row in held_out] for name in ("gold", "prediction")]
    assert float(overall["spearman"]) == pytest.approx(spearmanr(*numbers).statistic, abs=1e-4)
    assert float(overall["spearman"]) > 0.9 and len(groups) == 2
    assert "plain cosine" in " ".join(printed.split())
    assert "plain cosine" in (output / "report.html").read_text("utf-8")
    scores = [float(row["score"]) for row in read_csv(output / "annotations/annotations.csv")]
    assert len(scores) == 21 and scores[:20] == pytest.approx([row[2] for row in new[:20]], abs=0.8)

    project.run("study", corpus="pairs", folds=2)
    pooled = float(read_csv(output / "crossval/correlations.csv")[0]["spearman"])
    stated = (output / "study/statement.txt").read_text("utf-8").partition("numbers is ")[2]
    assert float(stated.split()[0]) == pytest.approx(pooled, abs=0.001)
    assert read_csv(output / "crossval/correlations.csv")[0]["pairs"] == "152"
    project.run("probe", "package", corpus="pairs")
    project.run("annotate", corpus="pairs", input="../candidates.csv", export="labelstudio")
    exported = json.loads((output / "annotations/labelstudio.json").read_bytes())
    assert [exported[0]["data"][name] for name in TEXT] == new[0][:2]
    path = output / "annotations/labelstudio.json"
    assert read_corpus(path, "regression", text=TEXT, annotated=False)[0].text == join_pair(
        *new[0][:2]
    )


@pytest.mark.slow
def test_the_plain_cosine_is_that_of_the_two_embeddings(tmp_path, tiny_encoder):
    sets = api.split(corpus_of(tmp_path, pairs(40)))
    nlp = api.train(sets, tmp_path / "model", model="frozen", encoder=tiny_encoder).nlp
    single = spacy.blank("xx")
    single.add_pipe("fairtrain_encoder", config={"encoder": tiny_encoder, "pooled": True})
    single.initialize()
    first, second = (single(text).tensor[0] for text in ("the king", "a bell rang"))
    expected = first @ second / np.linalg.norm(first) / np.linalg.norm(second)
    assert nlp("the king ||| a bell rang").user_data["cosine"] == pytest.approx(expected, abs=0.01)
