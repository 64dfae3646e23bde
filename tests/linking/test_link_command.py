"""`fairtrain link`."""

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
    entities = ["tom", "#ben", "tom", "ben", "y", new, new, "lost", "", ""]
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


def test_the_accuracy_is_that_of_held_out_documents(link, tmp_path):
    """Half of the links are of words that no other document has, and cannot be found again."""
    rows = []
    for number in range(15):
        rows += [
            [number, "the Bear", "PER", "ben"],
            [number, chr(0x4E00 + number), "PER", "tom"],
        ] * 2
    write_csv(tmp_path / "known.csv", ["document", "text", "label", "entity"], rows)
    assert "50.0% of the 60 known links were found again" in link("known.csv")[1]
    assert "is not known" in link()[1]
