"""What an edition's names are in a network: all that they say, and no more."""

import pytest

from spacy_fairtrain import read_corpus
from spacy_fairtrain.annotate.gold import SOURCE, GoldPassage, gold_passages
from spacy_fairtrain.annotate.gold_unlinked import leave_unlinked
from spacy_fairtrain.annotate.shards import annotations_in
from spacy_fairtrain.corpus.further_names import further_names_of
from spacy_fairtrain.corpus.records import Annotation
from spacy_fairtrain.linking.register import Entry
from spacy_fairtrain.network.entities import Entities
from spacy_fairtrain.network.makers import characters_read
from spacy_fairtrain.tasks import get_task


def left_open(*texts):
    """A text is a string of names: a letter is a linked one, and a dash one without a link."""
    passages = [
        GoldPassage(
            text=text,
            annotations=[
                Annotation("PER", n, n + 1, link=x.strip("-")) for n, x in enumerate(text)
            ],
            annotators=[SOURCE],
            unknown=[],
            document=str(number),
            document_key=str(number),
            offset=0,
        )
        for number, text in enumerate(texts)
    ]
    leave_unlinked(passages, [])
    return ["".join(name.link or "-" for name in each.annotations) for each in passages]


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["abc-", "-"], ["abc?", "?"]),
        (["ab-", "----", "a----"], ["ab?", "----", "a----"]),
        (["a" * 20, "-" * 10], ["a" * 20, "-" * 10]),
        (["--"], ["--"]),
    ],
)
def test_the_linker_gets_the_texts_that_editors_have_not_linked_and_no_others(texts, expected):
    assert left_open(*texts) == expected


def test_a_person_within_a_place_and_a_second_entry_survive_flat_spans(tmp_path):
    (tmp_path / "a.xml").write_text(
        '<TEI xmlns="http://www.tei-c.org/ns/1.0"><text><p>To <placeName ref="#farm">the farm of '
        '<persName ref="#body">Mr. Body</persName></placeName> with <persName ref="#a #b">the '
        'Webbs</persName> and <persName ref="#c">old <persName ref="#c">Cy</persName></persName>'
        "</p></text></TEI>"
    )
    (doc,) = read_corpus(tmp_path / "a.xml")
    further = [name for span in doc.ents for name in further_names_of(span)]
    assert [(x.link, doc.text[x.start : x.end]) for x in further] == [
        ("body", "Mr. Body"),
        ("b", "the Webbs"),
    ]
    (passage,) = gold_passages([doc], get_task("ner"))
    assert [bool(name.attributes) for name in passage.annotations] == [True, True, False]


def counted(register, rows, **stored):
    standing = [["PER", 0, 1, words, "", None, maker] for words, maker in rows]
    names = annotations_in({"standing": standing, **stored})
    entities = Entities(names, {"PER": "person"}, {entry.id: entry for entry in register})
    entities.count(list(map(entities.linked, names)), None)
    return {each.entry.id: each.columns() for each in entities.mentioned("person")}


def test_a_rule_is_not_counted_as_people_having_linked_each_mention():
    rows = counted(
        [Entry(id="ada", kind="person", name="Ada")],
        [("Ada", "Ann"), ("Ada", "model"), ("Ada", "model"), ("A.", "model")],
        peoples_links=["ada", "", "", ""],
        links=[["ada", 1.0]] * 3 + [["ada", 0.6]],
    )
    columns = ("linked_by_people", "linked_by_rule", "link_probability")
    assert [rows["ada"][name] for name in columns] == [1, 2, 0.6]


def test_a_proposed_entry_that_joins_the_register_keeps_its_names():
    rows, links = [("Mrs Quill", "Ann"), ("Mrs Quill", "model")], [["NIL", 1.0], ["NIL", 0.7]]
    (key,) = counted([], rows, peoples_links=["NIL", ""], links=links)
    entry = Entry(id=key, kind="person", name="Jane Quill", variants=("Mrs Quill",))
    after = counted([entry], rows, peoples_links=["NIL", ""], links=links)
    assert {x: (row["status"], row["mentions"]) for x, row in after.items()} == {
        key: ("register", 2)
    }


def test_a_passage_counts_as_read_once_and_only_if_persons_were_asked_for():
    stretches = [[0, 5, []], [3, 8, ["SHIP"]], [9, 11, ["PER"]]]
    assert characters_read("ab cd ef gh", stretches, {"PER"}) == (6, 8)
