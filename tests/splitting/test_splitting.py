import random
from collections import Counter
from itertools import pairwise
from unittest import mock

import pytest
from helpers import VOCAB, said, write_jsonl
from hypothesis import given
from hypothesis import strategies as st
from invented import LEXICON, misread, prose
from spacy.tokens import Doc

from spacy_fairtrain import InputError
from spacy_fairtrain.config.corpus_file import CorpusFile
from spacy_fairtrain.copies import near_duplicates as near_copies
from spacy_fairtrain.corpus.convert import convert
from spacy_fairtrain.splitting.split import make_folds, split_corpus
from spacy_fairtrain.text.cutting import cut_text

CORPUS = CorpusFile(source="", task="textcat", unit="author", groups=["gender"])


def docs_of(rows):
    """A row is (author, label, text)."""
    docs = []
    for number, (author, label, text) in enumerate(rows):
        doc = Doc(VOCAB, words=text.split())
        doc.cats = {label: 1.0}
        meta = {"author": str(author), "gender": "fm"[author % 2]}
        doc.user_data = {"id": str(number), "meta": meta}
        docs.append(doc)
    return docs


corpora = st.lists(st.tuples(st.integers(0, 30), st.sampled_from("abc")), max_size=60).map(
    lambda rows: docs_of(
        (author, label, f"text {n}")
        for n, (author, label) in enumerate([*rows, *((40 + n, "a") for n in range(8))])
    )
)


def where(parts, key):
    places = {}
    for name, docs in parts.items():
        for doc in docs:
            places.setdefault(key(doc), set()).add(name)
    return places


@given(corpora, st.integers(0, 99))
def test_a_split_keeps_units_whole_and_every_label_in_train(docs, seed):
    parts = split_corpus(docs, CORPUS, seed).parts
    assert sorted(id(doc) for part in parts.values() for doc in part) == sorted(map(id, docs))
    assert all(parts.values())
    assert {len(names) for names in where(parts, lambda d: d.user_data["unit"]).values()} == {1}
    assert all("train" in names for names in where(parts, lambda d: min(d.cats)).values())
    assert parts == split_corpus(docs, CORPUS, seed).parts


@given(corpora)
def test_folds_predict_each_unit_once_and_unseen(docs):
    folds = make_folds(docs, CORPUS, 3, 0)
    assert sorted(id(doc) for fold in folds for doc in fold["test"]) == sorted(map(id, docs))
    for fold in folds:
        assert sum(map(len, fold.values())) == len(docs)
        assert {len(names) for names in where(fold, lambda d: d.user_data["unit"]).values()} == {1}


def test_labels_and_groups_get_their_shares():
    rng = random.Random(0)
    rows = [(n, rng.choices("abc", [9, 3, 1])[0], f"text {n}") for n in range(400)]
    for row in split_corpus(docs_of(rows), CORPUS, 0).summary["balance"]:
        total = row["train"] + row["dev"] + row["test"]
        assert row["test"] == pytest.approx(0.2 * total, abs=1.5)


def test_copies_of_a_text_stay_together():
    rows = [(n, "a", ("Text {}." if n < 20 else "TEXT {}").format(n % 20)) for n in range(40)]
    parts = split_corpus(docs_of(rows), CORPUS, 0).parts
    assert {len(names) for names in where(parts, lambda d: d[1].text.strip(".")).values()} == {1}


def test_a_rare_label_is_named():
    rows = [(n, "a" if n else "rare", f"text {n}") for n in range(20)]
    summary = split_corpus(docs_of(rows), CORPUS, 0).summary
    assert "test set: 'label rare'" in said(summary, "too_rare")


def test_too_few_units_are_refused():
    with pytest.raises(InputError, match="only 2 separate unit"):
        split_corpus(docs_of([(0, "a", "one"), (1, "a", "two")]), CORPUS, 0)


def test_one_long_text_is_split_by_runs_of_sentences(tmp_path):
    text = "".join(f"Ada wrote letter {n:03} today. " for n in range(200))
    spans = [[at, at + 3, "PER"] for at in range(0, len(text), 28)]
    path = write_jsonl(tmp_path / "a.jsonl", [{"id": "book", "text": text, "spans": spans}])
    corpus = CorpusFile(source=str(path), task="ner", passage_characters=100)
    docs = convert(corpus).docs
    assert all(text.startswith(doc.text, doc.user_data["offset"]) for doc in docs)
    assert Counter(span.text for doc in docs for span in doc.ents) == {"Ada": 200}
    assert all(doc.text.endswith("today. ") and doc.user_data["id"] == "book" for doc in docs)
    assert said(split_corpus(docs, corpus, 0).summary, "runs_as_units")


@given(st.text("ab .!\n。", max_size=400), st.integers(20, 60), st.lists(st.integers(0, 400)))
def test_passages_are_the_text_and_cut_no_span(text, size, marks):
    edges = sorted({min(mark, len(text)) for mark in marks})
    spans = list(pairwise(edges))[::2]
    pieces = list(cut_text(text, size, spans))
    assert "".join(text[start:end] for start, end in pieces) == text
    assert not any(first < cut < last for cut, _ in pieces for first, last in spans)
    longest = max((last - first for first, last in spans), default=0)
    assert all(end - start <= 3 * size + longest for start, end in pieces)


def test_a_title_is_no_sentence_end():
    text = "She wrote nothing. Then came Mr. Darcy and all of his many friends."
    assert next(cut_text(text, 40)) == (0, 19)


def test_entries_on_one_form_are_no_copies_and_cost_few_comparisons(monkeypatch):
    rng = random.Random(0)
    form = prose(rng, 150).split()
    texts = [
        " ".join(rng.choice(LEXICON) if n % 12 == 0 else word for n, word in enumerate(form))
        for _ in range(400)
    ]
    compare = mock.Mock(wraps=near_copies.Alignment)
    monkeypatch.setattr(near_copies, "Alignment", compare)
    assert near_copies.near_copies([*texts, misread(texts[7], 0.03, rng)]) == [[7, 400]]
    assert compare.call_count < 4 * len(texts)


def test_spellings_of_a_unit_are_folded_openly_and_look_alikes_joined(tmp_path):
    names = ["O'Brien", "O'Brien", "O’Brien", "Brontë, Anne", "Anne Bronte", "Eliot"]
    rows = [{"text": f"t{n}", "label": "ab"[n % 2], "author": name} for n, name in enumerate(names)]
    corpus = CorpusFile(
        source=str(write_jsonl(tmp_path / "a.jsonl", rows)), task="textcat", unit="author"
    )
    conversion = convert(corpus)
    assert "'O’Brien' was read as \"O'Brien\"" in conversion.summary["changes"][0]["reason"]
    summary = split_corpus(conversion.docs, corpus, 0).summary
    assert len({doc.user_data["unit"] for doc in conversion.docs}) == 3
    assert "Brontë, Anne = Anne Bronte" in said(summary, "respellings_joined")


@pytest.mark.parametrize("seed", range(3))
def test_the_shares_hold_when_each_label_has_two_authors(seed):
    docs = docs_of((n // 6, f"label {n // 12}", f"text {n}") for n in range(300))
    splits = split_corpus(docs, CORPUS, seed)
    shares = [len(part) / 300 for part in splits.parts.values()]
    assert shares == pytest.approx([0.7, 0.1, 0.2], abs=0.05)
    assert len({min(doc.cats) for doc in splits.parts["train"]}) == 25


@pytest.mark.parametrize(
    ("author", "label", "cause"),
    [
        (lambda n: max(0, n - 89), lambda n: n % 2, "the largest holds 90%"),
        (lambda n: n, lambda n: min(n, 90), "every label must reach the training set"),
    ],
)
def test_shares_that_cannot_hold_are_explained(author, label, cause):
    docs = docs_of((author(n), str(label(n)), f"text {n}") for n in range(100))
    assert cause in said(split_corpus(docs, CORPUS, 0).summary, "shares_missed")
