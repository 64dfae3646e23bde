"""Cuts between passages avoid names and words, without the help of any annotation."""

import os
import random
import runpy
import unicodedata
from pathlib import Path

import pytest
from helpers import ROOT, write_jsonl
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_fairtrain.config.corpus_file import CorpusFile
from spacy_fairtrain.corpus.convert import convert
from spacy_fairtrain.corpus.shared_texts import text_key
from spacy_fairtrain.splitting.history import earlier_sets_of
from spacy_fairtrain.text import books
from spacy_fairtrain.text.cutting import cut_text

# No cut may fall within square brackets.
TEXTS = {
    "titles": "I write to [my dear Dr. Sprague] and [the Honble. Mrs. Fox] about the weather. ",
    "no stops": "we dined with [Mr. J. W. Croker] & [Wm: Smith] — then drove to [Captn.. Hall] ",
    "particles": "gestern kam Post von [Frl. J. v. Heemskerck] und [Prof. Dr. Marc] wieder an, ",
    "small titles": "vino [doña María de Zayas] con [d. Juan] desde aquella ciudad hasta aqui ",
    "capitals": "THEN CAME [MR. J. SMITH] WITH NEWS FROM ABROAD. ",
    "cyrillic": "вчера приехал [проф. Иванов] вместе с [А. С. Пушкиным] из деревни. ",
    "register": "[Smith, John], Baker\n[Jones, M. A.], Draper\n[J. Brown], Grocer\n",
    "wrapped": "she had spoken with [Elizabeth\nBennet] about everything that\nhappened there and ",
    "line ends": "an [extra-\nordinary] and [unfor¬\n\ngettable] [under\u00ad\ntaking] for them ",
    "arabic": "وصل [د. أحمد شوقي] إلى المدينة صباحا. ",
    "hindi": "कल [प्रो. राम शर्मा] और [डॉ. वर्मा] यहाँ आए थे। ",
    "korean": "어제 [김 철수]가 서울에 왔다. ",
    "chinese": "昨天[司马相如]到了[长安城]，见到了[卓文君]和[London]来的人，",
    "japanese": "きのう[夏目漱石]は[ロンドン]から[東京帝国大学]に戻って",
    "tibetan": "[བོད་][སྐད་][ཡིག་]",
    "thai": "[เมื่อวานนี้สมชายมาถึง] [แล้วก็กลับบ้านไป] ",
}


def without_brackets(marked):
    text, spans = "", []
    for character in marked:
        if character == "[":
            start = len(text)
        elif character == "]":
            spans.append((start, len(text)))
        else:
            text += character
    return text, spans


@pytest.mark.parametrize("kind", TEXTS)
def test_no_cut_parts_a_name_or_a_word(kind):
    text, spans = without_brackets(TEXTS[kind] * 30)
    for size in range(40, 140, 7):
        places = list(cut_text(text, size))
        assert max(end - start for start, end in places) <= 3 * size
        parted = [
            (text[first:cut], text[cut:last])
            for cut, _ in places
            for first, last in spans
            if first < cut < last
        ]
        assert not parted


def test_a_file_s_own_sentences_count_unless_they_end_at_a_title():
    text = "they all came home late then we saw Mr. Darcy and all of his many friends at the gate"
    starts = [0, text.index("then"), text.index("Darcy")]
    assert next(cut_text(text, 45, (), starts)) == (0, text.index("then"))


def test_a_text_without_any_gap_keeps_accents_and_numbers_whole():
    text = "น้ำที่นี่1234" * 50
    for size in range(20, 34):
        for cut, _ in list(cut_text(text, size))[1:]:
            assert unicodedata.category(text[cut]) != "Mn" and not text[cut - 1 : cut + 1].isdigit()


@settings(derandomize=True, max_examples=60)
@given(st.text("aB .,-!\n。中\u0301", max_size=400), st.integers(20, 60), st.integers(0, 400))
def test_a_span_takes_cuts_away_and_moves_none(text, size, first):
    places = list(cut_text(text, size))
    assert "".join(text[start:end] for start, end in places) == text
    assert all(end - start <= 3 * size for start, end in places)
    span = (min(first, len(text)), min(first + 30, len(text)))
    kept = [cut for cut, _ in places if not span[0] < cut < span[1]]
    assert [cut for cut, _ in cut_text(text, size, [span])] == kept


def test_a_gold_passage_notes_the_cut_that_its_span_kept_away(tmp_path):
    text = "They read the poem called Come home! Come now! aloud to all the children there."
    span = [text.index("Come home"), text.index(" aloud"), "WORK"]
    path = write_jsonl(tmp_path / "a.jsonl", [{"id": "a", "text": text, "spans": [span]}])
    first = convert(CorpusFile(source=str(path), task="ner", passage_characters=40)).docs[0]
    assert [each.text for each in first.ents] == ["Come home! Come now!"]
    assert first.user_data["cuts"] == [text.index("Come now")]


def test_a_book_without_stops_is_sampled_in_whole_words():
    rng = random.Random(0)
    words = ["alpha", "bravissimo", "charleston", "delta"]
    text = " ".join(rng.choices(words, k=30_000))
    passages = books.passages_of(text, None)
    assert {word for _, passage in passages for word in passage.split()} == set(words)
    assert all(400 < len(passage.split()) < 600 for _, passage in passages)


@pytest.mark.parametrize("word", ["word{}", "Слово{}", "字{}"])
def test_the_passages_of_an_earlier_split_are_found_after_the_cuts_moved(word):
    sentences = [f"{word.format(n)} „{word.format(n * n)}“ Straße ends. " for n in range(60)]
    sets = ["train", "train", "test", "train", "dev", "train"] * 2
    stored = {text_key(["a b", *sentences[5 * n : 5 * n + 5]]): sets[n] for n in range(12)}
    passages = ["".join(sentences[n : n + 3]) for n in range(0, 60, 3)]
    expected = [
        max({sets[n // 5], sets[(n + 2) // 5]}, key=["train", "dev", "test"].index)
        for n in range(0, 60, 3)
    ]
    assert earlier_sets_of("a b", passages, stored) == expected
    assert earlier_sets_of("another", passages, stored) == [None] * 20


@pytest.mark.slow
@pytest.mark.skipif("FAIRTRAIN_MIRROR" not in os.environ, reason="needs the corpora")
@pytest.mark.parametrize("name", ["edgeworth", "sturm", "mitford", "topres19th", "ajmc", "litbank"])
def test_under_one_cut_in_a_hundred_parts_a_name_in_real_corpora(name, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    benchmark = runpy.run_path(str(ROOT / "benchmarks" / "cuts.py"))
    records = benchmark["read"](Path(os.environ["FAIRTRAIN_MIRROR"]), name)
    for size in (200, 800, 2000):
        inside, cuts = benchmark["cuts_inside_spans"](records, size)
        assert cuts > 10 and inside < 0.01 * cuts
