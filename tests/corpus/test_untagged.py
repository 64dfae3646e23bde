"""Tagging that stops halfway is never gold by default, and a few texts without names are."""

import random
import re

import pytest
from helpers import spans_in, write_jsonl

from spacy_fairtrain import InputError, read_corpus

NAMES = ["Ada", "Tom", "Eve", "Hugh", "Maud", "Ralph"]
NAMELESS = ["Rain fell all day.", "Nothing to report.", "With best thanks."]


def letters(count, sentences=4, names=NAMES):
    rng = random.Random(0)
    words = ["the", "old", "mill", "was", "sold", "in", "spring", "for", "little"]

    def sentence():
        return f"We met [{rng.choice(names)}] and {' '.join(rng.choices(words, k=8))}."

    return [" ".join(sentence() for _ in range(sentences)) for _ in range(count)]


def untagged(text):
    return re.sub(r"[][]", "", text)


def spans_of(text):
    found = enumerate(re.finditer(r"\[(\w+)\]", text))
    return [(match.start() - 2 * n, match.end() - 2 * n - 2, match[1]) for n, match in found]


def inline(text):
    return text.replace("[", '<rs type="PER">').replace("]", "</rs>")


def write(folder, format, texts):
    """Write texts whose names are in brackets, and return the keys with which to read them."""
    if format == "jsonl":
        rows = [
            {"text": untagged(text), "spans": [[a, b, "PER"] for a, b, _ in spans_of(text)]}
            for text in texts
        ]
        write_jsonl(folder / "a.jsonl", rows)
    elif format == "conll":
        tokens = "".join(
            "-DOCSTART- O\n\n"
            + "".join(f"{untagged(w)} {'B-PER' if '[' in w else 'O'}\n" for w in text.split())
            + "\n"
            for text in texts
        )
        (folder / "a.conll").write_text(tokens)
    elif format == "entries":
        entries = "".join(f"<div><p>{inline(text)}</p></div>" for text in texts)
        (folder / "a.xml").write_text(f"<TEI><text><body>{entries}</body></text></TEI>")
        return {"divide_at": "div"}
    for number, text in enumerate(texts if format in ("tei", "brat") else ()):
        path = folder / f"{number:03}.xml"
        if format == "tei":
            path.write_text(f"<TEI><text><p>{inline(text)}</p></text></TEI>")
        else:
            lines = [f"T{a}\tPER {a} {b}\t{name}\n" for a, b, name in spans_of(text)]
            path.with_suffix(".ann").write_text("".join(lines))
            path.with_suffix(".txt").write_text(untagged(text))
    return {}


every_format = pytest.mark.parametrize("format", ["tei", "entries", "brat", "jsonl", "conll"])


@every_format
@pytest.mark.parametrize("done", [range(10), range(0, 20, 2)], ids=["first half", "every other"])
def test_untagged_texts_stop_until_the_corpus_file_decides(tmp_path, format, done):
    texts = [text if n in done else untagged(text) for n, text in enumerate(letters(20))]
    keys = write(tmp_path, format, texts)
    with pytest.raises(InputError, match="10 text.*tagged elsewhere.*`empty_texts: leave_out`"):
        read_corpus(tmp_path, **keys)
    docs = read_corpus(tmp_path, empty_texts="leave_out", **keys)
    assert [doc.text for doc in docs] == [untagged(texts[n]) for n in done]
    assert len(read_corpus(tmp_path, empty_texts="keep", **keys)) == 20


@every_format
def test_untagged_texts_stop_though_no_name_is_repeated(tmp_path, format):
    texts = [letters(1, names=[f"Name{n}"])[0] for n in range(12)]
    keys = write(tmp_path, format, [*texts[:6], *map(untagged, texts[6:])])
    with pytest.raises(InputError, match="6 text.*`empty_texts: keep`"):
        read_corpus(tmp_path, **keys)


@pytest.mark.parametrize("format", ["tei", "brat"])
def test_one_untagged_file_among_many_stops(tmp_path, format):
    *texts, last = letters(40)
    write(tmp_path, format, [*texts, untagged(last)])
    with pytest.raises(InputError, match="1 text.*'039'"):
        read_corpus(tmp_path)


@every_format
def test_a_few_short_texts_without_names_are_gold(tmp_path, format):
    keys = write(tmp_path, format, letters(10) + NAMELESS)
    assert [doc.text for doc in read_corpus(tmp_path, **keys)][-3:] == NAMELESS


def test_a_letter_whose_names_are_all_of_other_kinds_is_gold(tmp_path):
    write(tmp_path, "tei", letters(6))
    for n, text in enumerate(letters(6, names=["Mum"])):
        body = text.replace("[", "<persName>").replace("]", "</persName>")
        (tmp_path / f"{n:03}b.xml").write_text(f"<TEI><text><p>{body}</p></text></TEI>")
    assert len(read_corpus(tmp_path, elements=["rs"])) == 12


def test_sentences_that_mostly_have_no_name_are_gold(tmp_path):
    rng = random.Random(0)
    texts = letters(600, sentences=1)
    write(
        tmp_path, "jsonl", [t if rng.random() < 0.1 else re.sub(r"\[\w+]", "him", t) for t in texts]
    )
    assert len(read_corpus(tmp_path)) == 600


@every_format
def test_a_text_whose_tagging_ends_halfway_stops_and_keeps_its_tagged_half(tmp_path, format):
    first, second = letters(2, sentences=15)
    keys = write(tmp_path, format, [f"{first} {untagged(second)}"])
    with pytest.raises(InputError, match="long stretch.*`unfinished_texts: leave_out`"):
        read_corpus(tmp_path, **keys)
    (doc,) = read_corpus(tmp_path, unfinished_texts="leave_out", **keys)
    assert doc.text == untagged(first) and len(spans_in([doc])) == 15
    assert read_corpus(tmp_path, unfinished_texts="keep", **keys)[0].text.endswith(second[-20:])


def test_the_unlabelled_rest_of_a_list_stops_and_scattered_empty_lists_do_not(tmp_path):
    labelled = [{"text": f"t{n}", "label": ["ab"[n % 2]] if n % 5 else []} for n in range(20)]
    path = write_jsonl(tmp_path / "a.jsonl", labelled)
    assert len(read_corpus(path, "textcat_multilabel")) == 20
    write_jsonl(path, labelled + [{"text": f"u{n}", "label": []} for n in range(15)])
    with pytest.raises(InputError, match="15 text.*`empty_texts: leave_out`"):
        read_corpus(path, "textcat_multilabel")
