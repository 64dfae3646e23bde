"""The names that an export puts into TEI: their elements, their pointers, and reading them back."""

import pytest
from lxml import etree

from spacy_fairtrain import InputError, read_corpus
from spacy_fairtrain.annotate.tei import tei_with_names
from spacy_fairtrain.annotate.tei_naming import Naming, pointer_styles
from spacy_fairtrain.corpus.records import Annotation, Record
from spacy_fairtrain.corpus.registers import read_register
from spacy_fairtrain.linking.register import Entry
from spacy_fairtrain.network.tei_register import write_register
from spacy_fairtrain.schema import is_unchecked
from spacy_fairtrain.storage.sources import single_file

GND = "http://d-nb.info/gnd/"
REGISTER = {
    "ada": Entry(id="ada", kind="person", name="Ada", file="p.xml", authorities=(f"{GND}1",)),
    "tom": Entry(id="tom", kind="person", name="Tom", file="p.xml", authorities=(f"{GND}2",)),
    "p 3": Entry(id="p 3", kind="person", name="Eve", file="p.csv"),
}
KINDS = {"PER": "person", "LOC": "place", "big town": "place"}


def edition(path, body):
    path.write_text(
        '<TEI xmlns="http://www.tei-c.org/ns/1.0"><teiHeader><fileDesc><titleStmt><title/>'
        f"</titleStmt></fileDesc></teiHeader><text><p>{body}</p></text></TEI>"
    )
    return single_file(path)


def name(label, start, end, link="", score=None, by="model"):
    attributes = {"annotator": by} | ({"entity_score": str(score)} if score else {})
    return Annotation(label, start, end, link=link, attributes=attributes)


def exported(tmp_path, body, text, names, remarks=None):
    file = edition(tmp_path / "a.xml", body)
    naming = Naming(kinds=KINDS, register=REGISTER, styles=pointer_styles([file], REGISTER))
    documents, remarks = [(Record("a", text, ""), names)], [] if remarks is None else remarks
    path = tmp_path / "b.xml"
    path.write_bytes(tei_with_names(file, documents, "editor", remarks, None, naming))
    return path, [dict(each.attrib) for each in etree.parse(path).find(".//{*}text/{*}p")]


@pytest.mark.parametrize(
    ("of_tom", "of_ada"),
    [
        ({"ref": "../lists/p.xml#tom"}, {"ref": "../lists/p.xml#ada"}),
        ({"ref": "psn:tom"}, {"ref": "psn:ada"}),
        ({"key": "tom", "ref": f"{GND}2"}, {"key": "ada", "ref": f"{GND}1"}),
        ({"ref": f"{GND}2"}, {"ref": f"{GND}1"}),
        ({}, {"ref": "p.xml#ada"}),
    ],
)
def test_a_name_points_to_its_entry_as_those_of_the_edition_do(tmp_path, of_tom, of_ada):
    attributes = "".join(f' {key}="{value}"' for key, value in of_tom.items())
    names = [name("PER", 0, 3, "ada", 0.9), name("PER", 8, 11, "ada", 0.834)]
    names.append(name("PER", 13, 16, "p 3", by="Jo"))
    body = f"<persName{attributes}>Tom</persName> and Ada, Eve"
    _, written = exported(tmp_path, body, "Tom and Ada, Eve", names)
    assert written == [
        of_tom,
        of_ada | {"cert": "0.83", "resp": "#model"},
        {"key": "p 3", "resp": "#annotator"},
    ]


def test_a_name_that_the_edition_has_with_other_bounds_is_not_tagged_twice(tmp_path):
    body, remarks = "Mrs <persName>Hay</persName>", []
    _, written = exported(tmp_path, body, "Mrs Hay", [name("PER", 0, 7)], remarks)
    assert written == [{}]
    assert [remark[1] for remark in remarks] == ["PER 0-7 'Mrs Hay'"]


def test_labels_and_links_read_back_and_are_unchecked(tmp_path):
    text = "Ada left Kent for Bath in May"
    names = [name("PER", 0, 3, "ada", 0.9, by="Jo"), name("LOC", 9, 13, "NIL", 0.7)]
    names += [name("big town", 18, 22), name("DATE", 26, 29)]
    path, written = exported(tmp_path, text, text, names)
    tags = [etree.QName(each).localname for each in etree.parse(path).find(".//{*}text/{*}p")]
    assert tags == ["persName", "placeName", "placeName", "rs"]
    assert written[0]["resp"] == "#annotator #model"
    assert written[1] == {"resp": "#model"}
    (doc,) = read_corpus(path)
    assert doc.text == text and is_unchecked(doc)
    assert [(x.label_, x.kb_id_) for x in doc.ents] == [
        ("PER", "ada"),
        ("LOC", ""),
        ("big town", ""),
        ("DATE", ""),
    ]
    path.write_text(path.read_text("utf-8").replace("#ada", "#tom"), "utf-8")
    with pytest.raises(InputError, match="edited"):
        read_corpus(path)


def test_proposed_entries_read_back_as_a_register(tmp_path):
    entries = [
        Entry(id="proposed-a", kind="person", name="Mrs. A & Co", variants=("Mrs\x0bA",)),
        Entry(id="proposed-b", kind="place", name="Bath"),
        Entry(id="proposed-c", kind="org", name="The Bank"),
    ]
    write_register(tmp_path / "proposed.xml", entries, "Proposed", "Grouped.")
    found = read_register(tmp_path / "proposed.xml").values()
    assert [(x.id, x.kind, x.name) for x in found] == [(x.id, x.kind, x.name) for x in entries]
    assert [x.variants for x in found] == [("Mrs A",), (), ()]
