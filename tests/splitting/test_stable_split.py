"""Once a unit is in the test set, it stays there."""

import random
import shutil

import pytest
from helpers import rows_for, write_jsonl
from spacy.vocab import Vocab

from spacy_fairtrain import api
from spacy_fairtrain.corpus.docbins import read_docs
from spacy_fairtrain.storage.files import read_csv


def sets_of(project, **variables):
    project.run("convert", "split", **variables)
    return {row["id"]: row["split"] for row in read_csv(project.data / "splits.csv")}


def in_test(sets):
    return {name for name, part in sets.items() if part == "test"}


@pytest.mark.parametrize("unit", ["writer", "none"])
def test_no_text_changes_set_as_the_corpus_grows_shrinks_and_is_reordered(project, unit):
    rows, rng, earlier = rows_for("textcat", 200), random.Random(0), {}
    for size in (65, 130, 100, 200):
        present = rng.sample(rows[:size], size)
        sets = sets_of(project.corpus("textcat", present, unit=unit))
        assert all(earlier.get(name, part) == part for name, part in sets.items())
        earlier |= sets
    assert 0.1 < len(in_test(sets)) / 200 < 0.3


@pytest.mark.parametrize("long_books", [False, True])
def test_texts_without_ids_and_runs_of_sentences_stay_too(project, long_books):
    def test_texts(rows):
        rows = [{"text": row["text"], "entities": row["entities"]} for row in rows]
        if long_books:
            text = "\n\n".join(row["text"] for row in rows)
            rows = [{"id": "book", "text": text, "entities": rows[0]["entities"]}]
        project.corpus(
            "ner", rows, unit="none", groups=[], passage_characters=200, unfinished_texts="keep"
        )
        project.run("convert", "split")
        test = read_docs(project.data / "test.spacy", Vocab())
        return {doc.text for doc in test if doc.text.endswith("\n") or not long_books}

    rows = rows_for("ner", 200)
    before = test_texts(rows[:90])
    after = test_texts(rows if long_books else rows[::-1])
    assert before and before <= after and len(after) < 4 * len(before)


def test_only_an_explicit_choice_starts_afresh(project):
    project.corpus("textcat", rows_for("textcat", 200), unit="none")
    first = sets_of(project)
    project.run("clean")
    assert sets_of(project.edit(groups=["gender"])) == first
    assert in_test(sets_of(project, seed=1)) != in_test(first) and sets_of(project) == first
    larger = sets_of(project.edit(split={"train": 0.5, "dev": 0.1, "test": 0.4}))
    assert in_test(first) < in_test(larger)
    assert "start afresh" in " ".join(project.edit(split={}).run("split").split())
    afresh = sets_of(project.edit(split={"fresh_start": 1}))
    assert len(in_test(afresh) - in_test(larger)) > 10 and len(in_test(afresh)) < 50


def test_a_project_from_before_the_history_keeps_its_sets(project):
    rows = rows_for("textcat", 200)
    first = sets_of(project.corpus("textcat", rows[:65], unit="none"))
    shutil.rmtree(project.root / "splits")
    assert first.items() <= sets_of(project.corpus("textcat", rows, unit="none")).items()


def test_a_volume_that_was_known_by_its_last_folder_stays(project):
    rows = rows_for("textcat", 200)
    first = sets_of(project.corpus("textcat", rows))
    for row in rows:
        row["text"], row["meta"]["writer"] = (
            f"Head. {row['text']}",
            f"Herald/{row['meta']['writer']}",
        )
    assert first.items() >= sets_of(project.corpus("textcat", rows[50:])).items()


def test_a_notebook_can_remember_its_split(tmp_path):
    def test_ids(count):
        path = write_jsonl(tmp_path / "texts.jsonl", rows_for("textcat", count))
        sets = api.split(
            api.convert(path, task="textcat", unit="none"), remember=tmp_path / "split.json"
        )
        return {doc.user_data["id"] for doc in sets.test}

    assert test_ids(65) < test_ids(150)
