"""`fairtrain link`."""

from pathlib import Path

import pytest

from spacy_fairtrain.cli import main
from spacy_fairtrain.storage.files import read_csv, write_csv

REGISTER = "id;name;kind\ntom;Thomas Tilney;person\nben;Benjamin Tilney;person\ny;York;place\n"
NAMES = """Document,Text,Label,Entity,score,Remark
a,Thomas Tilney,PER,,0.7,=1+1
b,the Bear,PER,#ben,0.8,
a,Mr. Tilney,PER,NA,0.9,
c,the Bear,PER,,,
c,York,GPE,,,
c,Mrs. Wickham,PER,,,
d,Mrs Wickham's,PER,,,
d,Somebody,PER,lost,,
d,Tuesday,DATE,,,
d,,PER,,,
"""


@pytest.fixture
def link(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "register.csv").write_text(REGISTER)
    (tmp_path / "names.csv").write_text(NAMES)

    def run(names="names.csv", *options, output="out", register=("--register", "register.csv")):
        main(["link", names, *register, "--output", output, *options])
        return read_csv(tmp_path / output / "links.csv"), " ".join(capsys.readouterr().out.split())

    return run


def test_the_rows_come_back_in_order_with_their_links(link, tmp_path):
    rows, said = link()
    (proposed,) = read_csv(tmp_path / "out/proposed.csv")
    new = proposed["id"]
    assert new.startswith("proposed-mrs-wickham-")
    assert (proposed["mentions"], proposed["documents"]) == ("2", "2")
    entities = ["tom", "ben", "tom", "ben", "y", new, new, "lost", "", ""]
    assert [row["entity"] for row in rows] == entities
    assert [row["Text"] for row in rows] == [x.split(",")[1] for x in NAMES.splitlines()[1:]]
    assert [number for number, row in enumerate(rows) if row["score"] == "1"] == [1, 7]
    assert (rows[0]["input_score"], rows[0]["entity_name"]) == ("0.7", "Thomas Tilney")
    assert "'=1+1" in (tmp_path / "out/links.csv").read_text("utf-8")
    assert "not in the register: 'lost'" in said
    assert "'DATE' name no person" in said
    assert link("names.csv", "--kind", "DATE=org")[0][8]["entity"].startswith("proposed-tuesday")


def test_corrections_in_links_csv_are_learnt_and_guesses_are_not(link, tmp_path, capsys):
    rows, _ = link()
    rows[5]["entity"] = "ben"
    rows[0]["guess"] = ""
    write_csv(tmp_path / "out/links.csv", list(rows[0]), (row.values() for row in rows))
    edited = (tmp_path / "out/links.csv").read_bytes()
    for names in ("names.csv", "out/links.csv"):
        with pytest.raises(SystemExit):
            link(names)
    assert (tmp_path / "out/links.csv").read_bytes() == edited
    again, _ = link("out/links.csv", output="second")
    assert list(again[0]) == list(rows[0])
    assert [number for number, row in enumerate(again) if row["score"] == "1"] == [0, 1, 5, 7]
    assert again[6]["entity"] == "ben"


@pytest.mark.parametrize("score", ["", "1", "1.00", "1,0", "1.0E+00", "100%", "NA", "0.9", "0,999"])
def test_a_known_link_stays_however_a_spreadsheet_or_pandas_writes_it(link, tmp_path, score):
    (tmp_path / "register.csv").write_text("id,name,kind\n7,Tom Tilney,person\n8,Ada Hale,person")
    rows = [["a", "Ada Hale", "PER", "7.0", score]]
    write_csv(tmp_path / "names.csv", ["document", "text", "label", "entity", "entity_score"], rows)
    (row,), _ = link()
    assert row["entity_name"] == ("Ada Hale" if score.startswith("0") else "Tom Tilney")
    assert row["input_entity_score"] == score and "entity_score" not in row


def test_without_a_register_the_known_ids_are_the_entries(link):
    rows, _ = link(register=())
    assert rows[0]["entity"].startswith("proposed-thomas-tilney")
    assert rows[3]["entity"] == "ben"


def table(name, rows, columns=("document", "text", "label", "entity")):
    write_csv(Path(name), columns, rows)
    return name


def saved(rows, *without):
    columns = [column for column in rows[0] if column not in without]
    return table("back.csv", ([row[x] for x in columns] for row in rows), columns)


def refusal(link, capsys, *arguments, **options):
    with pytest.raises(SystemExit):
        link(*arguments, **options)
    return capsys.readouterr().err


def test_the_accuracy_is_measured_as_the_other_rows_are_linked(link):
    """Half of the links are of words that only their own document can explain."""
    rows = []
    for number in range(15):
        rows += [
            [number, "the Bear", "PER", "ben"],
            [number, chr(0x4E00 + number), "PER", "tom"],
        ] * 2
    beside, apart = [[0, chr(0x4E00), "PER", ""]], [["new", "the Bear", "PER", ""]] * 2
    said = link(table("known.csv", rows + beside + apart))[1]
    assert "1 row(s) in documents with a known link: hidden a fifth at a time, 100.0% of 60" in said
    assert "2 row(s) in documents with no known link: with their documents held out, 50.0%" in said
    assert "held out" not in link(table("known.csv", rows + beside))[1]
    assert "is not known" in link()[1]


def test_without_a_register_a_hidden_link_does_not_lend_its_spelling(link):
    rows = [[n, chr(0x4E00 + n), "PER", f"id{n % 2}"] for n in range(50)]
    assert "held out, 0.0% of 50" in link(table("known.csv", rows), register=())[1]


@pytest.mark.parametrize(
    "without", [("guess",), ("guess", "entity_name"), ("guess", "score"), ("entity",)]
)
def test_guesses_that_have_lost_their_mark_are_refused(link, capsys, without):
    back = saved(link()[0], *without)
    assert "`guess`" in refusal(link, capsys, back, output="second")


def test_a_guess_stays_one_when_pandas_writes_it_as_a_float(link, tmp_path):
    (tmp_path / "register.csv").write_text("id,name,kind\n07,Tom Tilney,person\n8,Ada Hale,person")
    cells = [("7", "7.0"), ("7", "8.0"), ("7.0", "nan"), ("?", "8.0")]
    columns = ["document", "text", "label", "entity", "guess"]
    table("names.csv", [[n, "Ada Hale", "PER", *x] for n, x in enumerate(cells)], columns)
    for rows in (link()[0], link("out/links.csv", output="second")[0]):
        assert rows[0]["guess"]
        assert [(x["entity"], x["score"]) for x in rows[1:]] == [("07", "1")] * 2 + [("?", "")]


def test_an_id_that_occurs_twice_is_told_apart_by_the_label_and_the_name(link, tmp_path):
    entries = "3,Tom Tilney,person\n3,Ada Hale,person\n3,York,place\n"
    (tmp_path / "register.csv").write_text("id,name,kind\n" + entries)
    names = [("Tom Tilney", "PER"), ("Ada Hale", "PER"), ("York", "LOC")]
    rows, said = link(table("names.csv", [["a", *x, id] for id in ("3", "") for x in names]))
    assert [row["entity"] for row in rows] == ["3", "3-2", "3"] * 2
    assert [row["entity_name"] for row in rows] == [name for name, _ in names] * 2
    assert "count by `label` and `entity`" in said


def test_proposed_entries_that_serve_as_a_register_are_not_replaced(link, tmp_path, capsys):
    link()
    before = (tmp_path / "out/proposed.csv").read_bytes()
    assert "own input" in refusal(link, capsys, "names.csv", "--register", "out/proposed.csv")
    assert (tmp_path / "out/proposed.csv").read_bytes() == before


def test_proposed_entries_that_a_person_has_merged_stay_one_and_are_listed(link, tmp_path):
    names = ["Mrs. Wickham", "Lydia", "Lydia"]
    rows, _ = link(table("names.csv", [[n, x, "PER", ""] for n, x in enumerate(names)]))
    rows[0]["guess"], rows[1]["entity"] = "", rows[0]["entity"]
    again, _ = link(saved(rows), output="second")
    (entry,) = read_csv(tmp_path / "second/proposed.csv")
    assert {row["entity"] for row in again} == {entry["id"]} == {rows[0]["entity"]}
    assert (entry["name"], entry["variants"], entry["mentions"]) == ("Mrs. Wickham", "Lydia", "3")


def test_without_a_register_a_surname_does_not_join_two_who_bear_it(link):
    rows = [["a", "Müller", "PER", "m"], ["b", "Anna Müller", "PER", ""]]
    assert link(table("one.csv", rows), register=())[0][1]["entity"] == "m"
    found, _ = link(table("two.csv", [*rows, ["c", "Karl Müller", "PER", ""]]), register=())
    assert len({row["entity"] for row in found}) == 3


@pytest.mark.parametrize("number", [0, 5])
def test_a_correction_in_the_column_of_names_is_not_overwritten(link, capsys, number):
    rows, _ = link()
    rows[number]["entity_name"] = "Benjamin Tilney"
    assert ": Benjamin Tilney" in refusal(link, capsys, saved(rows), output="second")


def test_a_link_follows_its_entry_to_a_new_id_or_into_the_register(link, tmp_path):
    entries = "ben,Benjamin Tilney,person,b7\nproposed-hess-1,Hess,person,\n"
    (tmp_path / "register.csv").write_text("id,name,kind,old id\n" + entries)
    rows, said = link(table("names.csv", [["a", "Bear", "PER", "b7"], ["a", "Hess", "PER", "NIL"]]))
    assert [row["entity"] for row in rows] == ["ben", "proposed-hess-1"]
    assert "1 row(s) had NIL" in said
