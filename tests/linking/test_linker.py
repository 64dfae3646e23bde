"""The linker, its baseline and proposed entries, on an invented register."""

import json
import random

import numpy as np
import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree
from scipy.optimize import minimize
from spacy.tokens import Span

from spacy_fairtrain.components.linker import FACTORY, NAME
from spacy_fairtrain.linking import weights
from spacy_fairtrain.linking.accuracy import interval
from spacy_fairtrain.linking.linker import Linker
from spacy_fairtrain.linking.lookup import Lookup
from spacy_fairtrain.linking.mentions import NO_LINK, Document, Link, Mention
from spacy_fairtrain.linking.proposals import propose
from spacy_fairtrain.linking.register import Entry
from spacy_fairtrain.schema import NIL


def person(id, name, **facts):
    return Entry(id=id, kind="person", name=name, **facts)


ENTRIES = [
    person("john", "John Orwell", fields={"sex": "male"}, birth=1750, death=1810),
    person("young", "John Orwell", fields={"sex": "male"}, birth=1812),
    person("peg", "Margaret Orwell", fields={"sex": "female"}),
    person("fanny", "Frances Tilney"),
    person("tom", "Thomas Tilney"),
    person("ben", "Benjamin Tilney"),
    person("hw", "Hartmut Löwenbach"),
    person("ivan", "Иван Соколов"),
    person("li", "李白"),
    Entry(id="town", kind="place", name="Tilney"),
    Entry(id="street", kind="place", name="Queen Street"),
    Entry(id="bank", kind="org", name="Selton Savings Bank"),
]
REGISTER = {entry.id: entry for entry in ENTRIES}


def letter(*mentions, id="d", **meta):
    own = [Mention(each, "PER") if isinstance(each, str) else each for each in mentions]
    return Document(id, tuple(own), meta)


def linked(linker, *mentions, **meta):
    return [link.entity for link in linker.link(letter(*mentions, **meta))]


def known(text, link, count, **meta):
    mention = Mention(text, "PER", link)
    return [letter(mention, id=f"{link}{meta}{number}", **meta) for number in range(count)]


@pytest.mark.parametrize(
    ("mention", "entity"),
    [
        ("Mrs. Orwell", "peg"),
        (Mention("Orwell", "PER", before="I saw Mrs. "), "peg"),
        ("M. Orwell's", "peg"),
        ("Fanny", "fanny"),
        ("Thos. Tilney", "tom"),
        ("Tbomas Tilncy", "tom"),
        ("Löwenbachs", "hw"),
        ("Herrn LOEWENBACH", "hw"),
        ("Löwen-\nbach", "hw"),
        ("Соколова", "ivan"),
        ("李白", "li"),
        (Mention("Tilney", "LOC"), "town"),
        (Mention("Queen-street", "placeName"), "street"),
        (Mention("the Selton Bank", "ORG"), "bank"),
        ("Mr. Wickham", NIL),
        ("Thomas Wickham", NIL),
        ("Frau Löwenbach Meier", NIL),
        ("?", NIL),
        (Mention("Tilney", "DATE"), ""),
    ],
)
def test_it_needs_no_known_link(mention, entity):
    assert linked(Linker(REGISTER), mention) == [entity]


def test_the_date_and_the_other_names_choose_between_namesakes():
    linker = Linker(REGISTER)
    assert linked(linker, "John Orwell", date="3 May 1800") == ["john"]
    assert linked(linker, "John Orwell", date="1850-05-03") == ["young"]
    binned = {"date": "1800–1899", "date (exact)": "3.5.1800"}
    assert linked(linker, "John Orwell", **binned) == ["john"]
    for name, entity in (("Thomas Tilney", "tom"), ("Benjamin Tilney", "ben")):
        assert linked(linker, name, "Mr. Tilney") == [entity, entity]
    first, second, *_ = linker.candidates(letter("Mr. Tilney"))[0]
    assert first.score == second.score < 0.5


def test_one_known_link_counts_and_stays():
    linker = Linker(REGISTER).fit(known("the Bear", "tom", 1) + known("Mr. Tilney", NIL, 3))
    assert linked(linker, "the Bear", "Mr. Tilney") == ["tom", NIL]
    told = letter(Mention("Mr. Tilney", "PER", "ben"), "Mr. Tilney", Mention("X", "PER", "lost"))
    first, second, third = Linker(REGISTER).link(told)
    assert (first, second.entity, third) == (Link("ben", 1), "ben", Link("lost", 1))
    assert second.score < 1


def test_the_sender_and_the_words_around_tell_what_the_same_words_mean():
    documents = known("mother", "peg", 4, sender="A") + known("mother", "fanny", 6, sender="B")
    for number, (before, link) in enumerate([("my ", "john"), ("your ", "tom")] * 5):
        documents.append(letter(Mention("father", "PER", link, before), id=str(number)))
    linker = Linker(REGISTER).fit(documents)
    assert linked(linker, "mother", Mention("father", "PER", "", "my "), sender="A") == [
        "peg",
        "john",
    ]
    assert linked(linker, "mother", Mention("father", "PER", "", "your "), Sender="B") == [
        "fanny",
        "tom",
    ]
    assert linked(Lookup(REGISTER).fit(documents), "mother", "John Orwell", "frances tilney") == [
        "fanny",
        NIL,
        "fanny",
    ]


def test_links_that_never_hold_in_another_document_are_not_trusted():
    chance = random.Random(0)
    entities = [chance.choice(["tom", "ben"]) for _ in range(60)]
    documents = [
        letter(*[Mention("Mr. Tilney", "PER", entity)] * 3, id=str(number), sender=str(number))
        for number, entity in enumerate(entities)
    ]
    (link,) = Linker(REGISTER).fit(documents).link(letter("Mr. Tilney", sender="7"))
    assert link.score < 0.85


def test_a_rule_and_a_label_of_no_usual_name():
    documents = [letter(Mention("Tom", "FRIEND", "tom"), Mention("May", "MONTH"))]
    linker = Linker(REGISTER).fit(documents, {("PER", "John Orwell"): "young"})
    links = linker.link(letter(Mention("Fanny", "FRIEND"), Mention("May", "MONTH"), "John\nOrwell"))
    assert (links[0].entity, *links[1:]) == ("fanny", NO_LINK, Link("young", 1))


def test_neither_the_order_of_documents_nor_saving_changes_a_link():
    chance = random.Random(0)
    names = ["Mr. Tilney", "Tom", "Orwell", "Mrs. O.", "Fanny", "Wickham", "John Orwell"]
    links = ["", "", NIL, "tom", "ben", "peg", "john"]
    documents = [
        letter(
            *(Mention(x, "PER", chance.choice(links)) for x in chance.sample(names, 3)),
            id=str(number),
            date=str(chance.randint(1790, 1830)),
        )
        for number in range(30)
    ]
    linker = Linker(REGISTER).fit(documents)
    others = (
        Linker(dict(reversed(REGISTER.items()))).fit(documents[:5]).fit(reversed(documents)),
        Linker.from_json(json.loads(json.dumps(linker.to_json()))),
    )
    for other in others:
        assert other.register == REGISTER
        assert list(map(other.candidates, documents[::-1]))[::-1] == list(
            map(linker.candidates, documents)
        )


def test_among_many_namesakes_the_one_that_the_document_names_is_found():
    crowd = [person(f"a{number}", f"John Smith{number:04}x") for number in range(300)]
    linker = Linker({each.id: each for each in [*crowd, person("z", "John Zimmer")]})
    assert linked(linker, "John Zimmer", "John") == ["z", "z"]


def test_the_weights_are_those_that_scipy_finds():
    chance, start = np.random.default_rng(0), weights.as_array(weights.START)
    choices = [
        weights.Choice(chance.normal(size=(size, len(start))), 0, chance.random())
        for size in chance.integers(2, 6, 30)
    ]

    def loss(w):
        likelihood = sum(
            each.weight * ((x := each.features @ w)[0] - np.logaddexp.reduce(x)) for each in choices
        )
        return np.sum((w - start) ** 2) / 2 - likelihood

    assert loss(weights.fitted(choices)) == pytest.approx(minimize(loss, start).fun, abs=0.01)


def test_the_interval_holds_the_accuracy_where_documents_differ():
    chance, held = np.random.default_rng(0), 0
    for _ in range(500):
        sizes = chance.integers(1, 30, 25)
        low, high = interval(chance.binomial(sizes, chance.beta(4, 1, 25)).tolist(), sizes.tolist())
        held += low <= 0.8 <= high
    assert 0.92 < held / 500 < 0.99


def groups(*names, kind="person"):
    proposals = propose([(kind, name) for name in names], {})
    return sorted(sorted([each.name, *each.variants]) for each in proposals.entries.values())


def test_names_are_grouped_only_where_nothing_else_is_possible():
    assert groups("Mr. Ruxton", "Mr Ruxton's", "Mrs. Ruxton", "Ruxton") == [
        ["Mr Ruxton's", "Mr. Ruxton"],
        ["Mrs. Ruxton"],
        ["Ruxton"],
    ]
    assert len(groups("Walden", "Waldens", "H. Walden", "Herwarth Walden")) == 1
    assert len(groups("Walden", "Nell Walden", "Herwarth Walden")) == 3
    assert len(groups("Mrs. Ruxton", "John Ruxton")) == 2
    assert len(groups("York", "New York", "YORK", kind="place")) == 2


@given(
    st.lists(
        st.tuples(st.sampled_from(["person", "place"]), st.text("aAbs1 .ü李-:\n", max_size=12))
    )
)
def test_proposed_ids_are_valid_and_stable_and_never_the_registers(names):
    proposals = propose(names, {})
    assert propose(reversed(names), {}) == proposals
    assert not propose(names, proposals.entries).entries.keys() & proposals.entries.keys()
    for name in names:
        etree.QName(proposals.id_of(*name))


def test_the_component_links_nested_spans_and_survives_saving(tmp_path):
    nlp = spacy.blank("en")
    nlp.add_pipe(FACTORY, NAME).linker = Linker(REGISTER)
    nlp.to_disk(tmp_path)
    doc = nlp.make_doc("Thomas Tilney of Tilney came")
    spans = [Span(doc, 3, 4, "LOC"), Span(doc, 0, 2, "PER"), Span(doc, 1, 2, "LOC", "old")]
    doc.spans["sc"] = spans
    doc.spans["sc"].attrs["scores"] = [0.1, 0.2, 0.3]
    doc.ents = spans[:2]
    spacy.load(tmp_path)(doc)
    assert [span.kb_id_ for span in doc.spans["sc"]] == ["town", "tom", "town"]
    assert [span.kb_id_ for span in doc.ents] == ["tom", "town"]
    assert all(0.5 < span._.link_score < 1 for span in doc.spans["sc"])
    assert doc.spans["sc"].attrs["scores"] == [0.1, 0.2, 0.3]


def _persons(**names):
    return {id: Entry(id=id, kind="person", name=name) for id, name in names.items()}


def _said(*answers):
    return [Document(str(n), (Mention(text, "PER", x),)) for n, (text, x) in enumerate(answers)]


def test_nil_for_names_that_the_register_has_does_not_spoil_the_others():
    names = [f"{a}o{b}ert {b}a{a}{a}ington".title() for a in "bdgkm" for b in "lnprs"]
    register = _persons(**{f"p{n}": name for n, name in enumerate(names)}, ada="Ada Hale")
    linker = Linker(register).fit(_said(*((name, NIL) for name in names)))
    (link,) = linker.link(*_said(("Ada Hale", "")))
    assert link.entity == "ada" and link.score > 0.9


def test_earlier_answers_follow_the_register():
    register = _persons(**{"proposed-hess-1": "Hess"})
    register["ada"] = Entry(id="ada", kind="person", name="Ada Hale", other_ids=("p7",))
    answers = _said(("Hess", NIL), ("Hess", NIL), ("Mouse", "p7"))
    linker = Linker(register).fit(answers, {("PER", "Kitten"): "p7"})
    asked = [*answers[1:], *_said(("Hess", ""), ("Mouse", ""), ("Kitten", ""))]
    found = [linker.link(each)[0].entity for each in asked]
    assert found == ["proposed-hess-1", "ada", "proposed-hess-1", "ada", "ada"]


def test_a_town_leads_the_district_that_is_listed_under_its_name():
    district = Entry(id="a", kind="place", name="Berlin, Steglitz", variants=("Berlin",))
    register = {"a": district, "b": Entry(id="b", kind="place", name="Berlin")}
    assert Linker(register).link(Document("", (Mention("Berlin", "LOC"),)))[0].entity == "b"
