"""Whole books: sampled, learnt from in passages, and scored and annotated as books."""

import contextlib
import random
import re

import numpy as np
import pytest
from helpers import found_by_model, small_cnn, write_jsonl

from spacy_fairtrain import api, read_corpus
from spacy_fairtrain.cli import main
from spacy_fairtrain.components.classical.tuning import Table
from spacy_fairtrain.corpus.tokens import blank_language
from spacy_fairtrain.storage.files import read_csv
from spacy_fairtrain.text import books
from spacy_fairtrain.training.corpus_reader import corpus_reader

FILLER = ["the", "a", "of", "and", "she", "he", "went", "saw", "old", "day", "room", "letter"]


@pytest.fixture
def small_books(monkeypatch):
    monkeypatch.setattr(books, "LONGEST_WHOLE", 100)
    monkeypatch.setattr(books, "PASSAGE_WORDS", 40)
    monkeypatch.setattr(books, "CORPUS_PASSAGES", 150)


def prose(words, seed=0, extra=()):
    rng = random.Random(seed)
    sentences = (" ".join(rng.choices([*FILLER, *extra], k=9)) for _ in range(words // 10))
    return " ".join(f"{sentence[0].upper()}{sentence[1:]} again." for sentence in sentences)


def novels(task="textcat", count=30):
    """Sea novels have ships, and a later one has more engines. The first has no ship."""
    rows = []
    for number in range(count):
        is_sea, age = number % 3 == 0, number % 5
        extra = ["ship" if is_sea and number else "garden", "Pip", *["engine"] * age]
        label = 1850 + 10 * age if task == "regression" else ["land", "sea"][is_sea]
        text = prose([150, 600, 3000][number // 3 % 3], number, extra)
        rows.append({"id": f"b{number}", "text": text, "label": label, "writer": f"w{number}"})
    return rows


@pytest.mark.parametrize("words", [3_100, 22_000, 90_000])
def test_a_sample_is_bounded_spread_over_the_book_and_made_of_sentences(words):
    text = prose(words)
    passages = books.passages_of(text, None)
    assert all(text.startswith(passage, start) for start, passage in passages)
    assert all(re.fullmatch(r"[A-Z].*\.\s*", passage) for _, passage in passages)
    total = sum(len(passage.split()) for _, passage in passages)
    assert total == pytest.approx(min(words, 20_000), rel=0.1)
    edges = [0, *(start for start, _ in passages), len(text)]
    assert max(np.diff(edges)) < 2.5 * len(text) / len(passages)
    assert books.passages_of(prose(2_900), None) == [(0, prose(2_900))]


def test_names_are_masked_and_other_capitals_are_not():
    text = "Then I saw Mr. Darcy and Émile. DARCY, come! Rose bushes grew by the rose. Darcy’s hat."
    assert books.with_names_masked(["So bold, said M. Bold to John Bold."]) == [
        "So bold, said M. Name to Name Name."
    ]
    assert books.with_names_masked([text]) == [
        "Then I saw Name. Name and Name. Name, come! Rose bushes grew by the rose. Name’s hat."
    ]


def test_a_long_book_does_not_outweigh_a_short_one(project, small_books):
    project.corpus("textcat", novels(), groups=[]).run("convert", "split")
    for even in (False, True):
        reader = corpus_reader(project.data / "train.spacy", "textcat", even_books=even)
        examples = list(reader(blank_language("xx")))
        ids = [example.reference.user_data["id"] for example in examples]
        weights = None if even else Table.of(None, None, examples, len(examples)).weights
        totals = np.bincount(np.unique(ids, return_inverse=True)[1], weights)
        assert totals == pytest.approx(totals[0]) and (len(set(map(ids.count, ids))) == 1) == even


def test_books_are_scored_explained_and_annotated_as_books(project, small_books):
    rows = novels()
    project.corpus("textcat", rows, groups=[], training={"mask_names": True})
    said = " ".join(project.run().split())
    assert "30 long text(s) were each read as up to 5 passages" in said
    predictions = project.read("predictions.csv")
    assert len(predictions) == 6 and all(row["gold"] == row["prediction"] for row in predictions)
    words = project.read("features.csv")
    strongest = next(row for row in words if row["label"] == "sea")
    assert (strongest["feature"], strongest["stability"]) == ("ship", "1")
    assert "ship" in strongest["context"] and "pip" not in [row["feature"] for row in words]
    texts = {row["id"]: row["text"] for row in rows}
    for row in project.read("passages.csv"):
        assert texts[row["id"]].startswith(row["text"], int(row["start"]))
    project.run("annotate", input="assets/mine.jsonl")
    scores = {row["document"]: row for row in found_by_model(project)}
    for row in predictions:
        expected = float(row[f"p({row['prediction']})"])
        assert float(scores[row["id"]]["score"]) == pytest.approx(expected, abs=1e-4)
    assert "gold count" in project.read("annotations/counts.csv")[0]["note"]
    audit = ["audit", str(project.root / "assets/mine.jsonl"), "--task", "textcat", "--model"]
    main([*audit, str(project.output / "model-best"), "--output", str(project.root / "audit")])
    again = {row["id"]: row["p(sea)"] for row in read_csv(project.root / "audit/predictions.csv")}
    assert all(again[row["id"]] == row["p(sea)"] for row in predictions)
    project.run("crossval", folds=2)
    assert len(project.read("crossval/predictions.csv")) == len(rows)
    misjudged = [row for row in project.read("crossval/passages.csv") if row["kind"] == "misjudged"]
    assert {(row["id"], row["label"]) for row in misjudged} == {("b0", "land")}
    page = (project.output / "crossval/report.html").read_text("utf-8")
    assert "Misjudged books" in page and "<b>ship</b>" in page.lower()


@pytest.mark.parametrize(
    "training",
    [small_cnn("textcat", 30), {"representation": "frequent_words", "most_frequent": 20}],
)
def test_other_models_learn_from_passages_too(project, small_books, training):
    project.corpus("textcat", novels()[1:], groups=[], training=training).run()
    assert all(row["gold"] == row["prediction"] for row in project.read("predictions.csv"))
    first = next(row for row in project.read("passages.csv") if row["label"] == "sea")
    assert first["direction"] == "for" and "ship" in first["text"] and len(first["text"]) < 400


def test_numbers_get_intervals_whose_coverage_is_measured(project, small_books):
    project.corpus("regression", novels("regression", 60), groups=[]).run()
    project.run("report", "annotate", input="assets/mine.jsonl")
    rows = project.read("predictions.csv")
    inside = [float(row["low"]) <= float(row["gold"]) <= float(row["high"]) for row in rows]
    rates = {row["metric"]: float(row["value"]) for row in project.read("overall.csv")}
    assert rates["coverage"] == pytest.approx(np.mean(inside)) and rates["coverage"] > 0.7
    assert rates["mae"] < 7 and float(rows[0]["high"]) - float(rows[0]["low"]) < 30
    (project.root / "new.txt").write_text("A ship that nobody has dated.")
    project.run("annotate", input="new.txt")
    annotated = project.read("annotations/annotations.csv")[0]
    assert (
        float(annotated["score_low"]) < float(annotated["score"]) < float(annotated["score_high"])
    )
    assert "predicted" in (project.output / "figures/predictions.svg").read_text("utf-8")


def test_two_editions_of_a_book_stay_in_one_set(project, small_books):
    rows = novels()
    for row in rows[6:9]:
        reprint = f"{prose(130, 99)} {row['text']}".replace("letter again", "lettcr again")
        rows.append(
            row | {"id": f"{row['id']}-reprint", "text": reprint, "writer": f"x{row['id']}"}
        )
    said = " ".join(project.corpus("textcat", rows, groups=[]).run("convert", "split").split())
    assert "3 text(s) occur more than once as near-copies, which are in the same set" in said


def test_a_label_that_follows_the_author_is_pointed_out(project):
    rows = [
        {"text": prose(30, n), "label": "ab"[n % 8 < 4], "author": f"a{n % 8}", "shelf": n % 3}
        for n in range(48)
    ]
    said = project.corpus("textcat", rows, unit="none", groups=["shelf"]).run("convert", "split")
    assert "largely fixed by author" in said and "fixed by shelf" not in said
    assert "largely fixed" not in project.edit(unit="author").run("convert", "split")


def test_a_wrapper_a_title_page_and_the_contents_are_left_out(tmp_path):
    body = prose(4000).replace("again. ", "again.\n")
    contents = "\n".join(f"CHAPTER {n}. in which the hero goes to sea" for n in range(1, 9))
    text = (
        "The Project Gutenberg eBook of Ships\n\n*** START OF THE PROJECT GUTENBERG EBOOK SHIPS ***"
        f"\n\nSHIPS\n\nBy A. Writer\n\nLondon, 1890\n\nCONTENTS\n\n{contents}\n\n{body}\n"
        "*** END OF THE PROJECT GUTENBERG EBOOK SHIPS ***\nThe licence."
    )
    rows = [{"text": text.replace("\n", end), "label": end} for end in ("\n", "\r\n")]
    path = write_jsonl(
        tmp_path / "books.jsonl", [r | {"label": "ab"[n]} for n, r in enumerate(rows)]
    )
    corpus = api.convert(path, task="textcat", paratext="leave_out")
    assert [doc.text.split() for doc in corpus.docs] == [body.split()] * 2
    assert (corpus.ledger["kind"] == "paratext").sum() == 4
    assert read_corpus(path, "textcat")[0].text == text


def test_init_lists_the_headers_fields_and_takes_them(tmp_path, capsys):
    for n in range(12):
        (tmp_path / f"n{n}.xml").write_text(
            '<TEI xmlns="http://www.tei-c.org/ns/1.0"><teiHeader><profileDesc><textDesc>'
            f'<canon xmlns="urn:x" key="{"yes" if n % 3 else "no"}"/><sex>{"fm"[n % 2]}</sex>'
            "</textDesc></profileDesc></teiHeader><text><front><p>London 1890</p></front>"
            f"<body><p>{prose(40, n)}</p></body><back><p>Printed 1890</p></back></text></TEI>"
        )
    command = [
        "init",
        str(tmp_path / "p"),
        "--source",
        str(tmp_path / "*.xml"),
        "--task",
        "textcat",
    ]
    with pytest.raises(SystemExit):
        main(command)
    listed = re.findall(r'"NAME=(.*)"', capsys.readouterr().out)
    assert listed == ["//textDesc/canon/@key", "//textDesc/sex"]
    as_in_an_editor = "sex=/tei:TEI/tei:teiHeader/tei:profileDesc//tei:sex"
    main(
        [*command, "--header", f"label={listed[0]}", "--header", as_in_an_editor, "--group", "sex"]
    )
    (path,) = (tmp_path / "p/configs/corpora").glob("corpus.yml")
    with contextlib.chdir(tmp_path / "p"):
        docs = api.convert(corpus_file=path).docs
    assert sum(doc.cats["no"] for doc in docs) == 4 and docs[0].user_data["meta"]["sex"] == "f"
    assert docs[0].text == prose(40, 0)
