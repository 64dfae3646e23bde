"""Which field is the unit, and which spellings are one unit."""

import contextlib
import random
import shutil
from collections import Counter

import pytest
import yaml
from helpers import Project, said, write_jsonl
from invented import LEXICON, prose, write_table

from spacy_fairtrain import InputError, api, cli
from spacy_fairtrain.fields.unit_fields import unit_fields
from spacy_fairtrain.fields.unit_names import same_names
from spacy_fairtrain.splitting.split import split_corpus
from spacy_fairtrain.storage.files import read_csv, read_json


@pytest.mark.parametrize(
    "names",
    [
        ["Brontë, Anne", "Anne Bronte", "A. Brontë", "BRONTË, Anne, 1820-1849", "Miss Anne Brontë"],
        ["Anne-Marie", "Anne Marie", "AnneMarie", "anne_marie"],
        ["Müller, Hans", "Hans Mueller", "Hans Muller (the elder)"],
        ["O'Brien", "O’Brien", "OBrien", "O Brien"],
        ["Толстой, Лев", "Лев Толстой", "Л. Толстой"],
        ["MS 012", "ms-12", "MS12"],
        ["Marx; Engels", "Engels"],
        ["Rivera, Luis de", "L. Rivera", "Don Luis de Rivera"],
        ["Braddon, Mary Elizabeth", "Mary Braddon", "M. E. Braddon", "Mrs Braddon"],
        ["Goethe, Johann Wolfgang von", "J.W. Goethe", "Goethe"],
        ["Karl Marx and Friedrich Engels", "Marx, Karl", "F. Engels"],
    ],
)
def test_respellings_are_one_name(names):
    assert len(set(same_names(Counter(names)).values())) == 1


def test_other_names_stay_apart():
    names = ["Anne Brontë", "Emily Brontë", "C. Brontë", "Vol. 1, part 2", "Vol. 2, part 1", "1.12"]
    names += ["11.2", "Times 1850-1859", "Times 1860-1869", "1850-01-02", "1850-02-01", "", "?"]
    names += ["कमल", "कोमल", "Author A", "Author B", "1850", "-", "(a)", "(b)"]
    names += ["1.2", "2.1", "N.Y. Times 1850-01-02", "N.Y. Times 1850-01-03"]
    names += ["Book I", "Book II", "Book IV", "Book V", "Book VI"]
    names += ["Smith", "Ann Smith", "Bob Smith", "Cy Smith", "Di Smith"]
    assert same_names(Counter(names)) == {name: name for name in names}


def test_fields_are_known_in_many_languages():
    units = ["Author", "author_name", "AuthorID", "dc:creator", "Verfasser", "Name des Autors"]
    units += ["Briefschreiber", "Autorenname", "nom de l'auteur", "Автор", "имя автора", "作者"]
    units += ["Författare", "Συγγραφέας", "letter_writer", "Band", "book_title", "vol.", "том"]
    others = ["author_gender", "gender of author", "Autor_Geschlecht", "authority", "Geburtsjahr"]
    others += ["author birth", "sexe de l'auteur", "title", "year", "topic", "workhouse", "id", ""]
    assert unit_fields([*others, *units]) == units


def by_authors(path, field, authors=30):
    """Each author has favourite words and one label, so only recognising them helps."""
    rng, rows = random.Random(0), [["text", "label", field]]
    for author in range(authors):
        favourites = " ".join(rng.sample(LEXICON[2000:], 4))
        rows += [
            [f"{prose(rng, 8)} {favourites}", "ab"[author % 2], f"P{author}"] for _ in "abcdef"
        ]
    return write_table(path, rows)


def init(tmp_path, *arguments):
    with contextlib.chdir(tmp_path):
        cli.main(["init", "project", *arguments])
    return yaml.safe_load((tmp_path / "project/configs/corpora/mine.yml").read_bytes())


def test_init_takes_the_author_and_the_score_is_that_of_chance(tmp_path, capsys):
    by_authors(tmp_path / "mine.csv", "Verfasser")
    assert init(tmp_path, "--source", "mine.csv", "--task", "textcat")["unit"] == "verfasser"
    assert "The unit is the field 'verfasser'" in capsys.readouterr().out
    project = Project(tmp_path / "project")
    project.run()
    assert project.read("metrics.json")["cats_micro_f"] < 0.75


@pytest.mark.parametrize("field", ["author", "unterzeichnet von"])
def test_a_corpus_file_that_is_silent_on_the_unit_stops(tmp_path, field):
    path = by_authors(tmp_path / "a.csv", field)
    with pytest.raises(InputError, match=f"`unit: {field}`.*`unit: none`"):
        api.split(api.convert(path, task="textcat"))
    sets = api.split(api.convert(path, task="textcat", unit="None"), shares=(0.6, 0.2, 0.2))
    assert len({doc.user_data["unit"] for doc in sets.test}) == len(sets.test)


def test_a_unit_that_parts_the_authors_who_fix_the_label_stops(tmp_path):
    rows = [{"text": f"t{n}", "label": "ab"[n % 2], "author": n % 10, "book": n} for n in range(60)]
    corpus = api.convert(write_jsonl(tmp_path / "a.jsonl", rows), task="textcat", unit="book")
    with pytest.raises(InputError, match="`unit: author`.*shared_units: keep"):
        api.split(corpus)
    kept = corpus.settings.changed(split={"shared_units": "keep"})
    assert "author" in said(split_corpus(corpus.docs, kept, 0).summary, "label_follows")


def test_the_chapters_of_a_book_with_no_author_stay_together(tmp_path):
    rows = [
        {"text": f"t{n}", "label": "ab"[n % 2], "author": f"P{n // 6}" * (n < 30), "book": n // 6}
        for n in range(60)
    ]
    path = write_jsonl(tmp_path / "a.jsonl", rows)
    sets = api.split(api.convert(path, task="textcat", unit="author"))
    parts = (sets.train, sets.dev, sets.test)
    assert sum(len({doc.user_data["meta"]["book"] for doc in docs}) for docs in parts) == 10


def test_an_author_who_is_the_label_is_no_unit(tmp_path):
    rows = [{"text": f"t{n}", "author": "abc"[n % 3], "author_id": n % 3} for n in range(60)]
    path = write_jsonl(tmp_path / "mine.jsonl", rows)
    assert "unit" not in init(
        tmp_path, "--source", str(path), "--task", "textcat", "--label=author"
    )


def pool_with(tmp_path, **columns):
    rng = random.Random(0)
    rows = [[prose(rng, 30), *(f"V{n % k}" for k in columns.values())] for n in range(40)]
    write_table(tmp_path / "mine.csv", [["text", *columns], *rows])
    return "--pool", "mine.csv", "--task", "ner", "--labels", "PER"


def test_a_pool_takes_the_volume_where_the_authors_are_too_few(tmp_path):
    assert init(tmp_path, *pool_with(tmp_path, auteur=2, tome=8))["unit"] == "tome"
    project, path = Project(tmp_path / "project"), tmp_path / "project/configs/corpora/mine.yml"
    path.write_text(path.read_text().replace('unit: "tome"', ""))
    assert "`unit: tome`" in project.error("suggest")


def test_init_writes_none_when_told(tmp_path):
    assert init(tmp_path, *pool_with(tmp_path, author=8), "--unit", "none")["unit"] == "none"
    assert "Round 1 has" in Project(tmp_path / "project").run("suggest", words=200)


@pytest.mark.slow
def test_a_project_moves_with_its_texts_and_gives_the_same_numbers(tmp_path):
    here = tmp_path / "here"
    by_authors(here / "texts/mine.csv", "author")
    assert (
        init(here, "--source", "texts/mine.csv", "--task=textcat")["source"] == "../texts/mine.csv"
    )
    Project(here / "project").run()
    project = Project(shutil.move(here, tmp_path / "another place") / "project")
    assert project.run().count("Skipping") == 4
    before = read_csv(project.output / "predictions.csv"), read_json(project.data / "split.json")
    project.run(force=True)
    assert (project.read("predictions.csv"), read_json(project.data / "split.json")) == before
