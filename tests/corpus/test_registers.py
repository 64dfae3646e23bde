"""Reading registers, and the gold links that point into them."""

import contextlib
import json
from pathlib import Path

import pytest
from spacy.tokens import DocBin
from spacy.vocab import Vocab

from spacy_fairtrain.cli import main
from spacy_fairtrain.config.corpus_file import CorpusFile, load_corpus_file, validated
from spacy_fairtrain.corpus.convert import convert, read_corpus
from spacy_fairtrain.corpus.docbins import read_docs, write_docs
from spacy_fairtrain.corpus.ledger import Ledger
from spacy_fairtrain.corpus.links import LinkResolver
from spacy_fairtrain.corpus.records import Record
from spacy_fairtrain.corpus.registers import read_register
from spacy_fairtrain.corpus.registers.facts import coordinates
from spacy_fairtrain.corpus.registers.names import person_name
from spacy_fairtrain.corpus.unannotated import Texts
from spacy_fairtrain.errors import InputError
from spacy_fairtrain.linking.register import kind_of
from spacy_fairtrain.predictors.start import starting_model
from spacy_fairtrain.project import inputs
from spacy_fairtrain.project.run import Run
from spacy_fairtrain.schema import links_of, meta_of

LISTS = """<listPerson type="family">
<person xml:id="ada" sex="2" sameAs="http://d-nb.info/gnd/118500001">
  <persName type="variant">Addie</persName>
  <persName type="reg"><surname>Finch</surname>, <forename>Ada</forename>
    <surname type="birth">Hale</surname><roleName>Mrs.</roleName></persName>
  <birth notBefore="1780" notAfter="1784"/><death>3 May 1851<placeName>Bath</placeName></death>
  <occupation>poet</occupation><idno type="VIAF">77</idno>
  <note>Called <q>Wren</q> by <persName ref="#otto">Otto</persName>.</note>
</person>
<listPerson><person xml:id="otto"><sex value="M"/>
  <persName><forename>Otto</forename><nameLink>von</nameLink><surname>Berg</surname></persName>
  <listEvent><birth when="-0063"/></listEvent><death notBefore="1873"/>
</person></listPerson>
<personGrp xml:id="hales"><persName>Hale (Family)</persName></personGrp>
</listPerson>
<listPlace><place xml:id="kent"><region>Kent</region>
  <place xml:id="dover"><placeName>Dover</placeName><location><geo>51,13 1,31</geo></location>
  </place></place></listPlace>
<listOrg><org xml:id="bank"><orgName>Finch &amp; Co.</orgName></org></listOrg>"""


def tei(body, header=""):
    return (
        f'<TEI xmlns="http://www.tei-c.org/ns/1.0"><teiHeader>{header}</teiHeader>'
        f"<text><body>{body}</body></text></TEI>"
    )


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(name, text):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text, "utf-8")
        return name

    return write


def converted(source, **keys):
    return convert(validated(CorpusFile, {"source": source, "task": "ner"} | keys))


def links(docs):
    return [(span.text, span.kb_id_) for doc in docs for span in doc.ents or doc.spans["sc"]]


def test_tei_lists_are_read_with_their_facts(write):
    register = read_register(write("r.xml", tei(LISTS)))
    assert [(each.id, each.kind, each.name) for each in register.values()] == [
        ("ada", "person", "Ada Finch"),
        ("otto", "person", "Otto von Berg"),
        ("hales", "person", "Hale"),
        ("kent", "place", "Kent"),
        ("dover", "place", "Dover"),
        ("bank", "org", "Finch & Co."),
    ]
    ada, otto = register["ada"], register["otto"]
    assert (ada.variants, ada.titles, ada.quoted) == (("Ada Hale", "Addie"), ("Mrs.",), ("Wren",))
    assert (ada.birth, ada.death, otto.birth, otto.death) == (1782, 1851, -63, None)
    assert ada.fields == {"sex": "female", "occupation": "poet", "list": "family"}
    assert ada.authorities == ("https://viaf.org/viaf/77", "http://d-nb.info/gnd/118500001")
    assert (otto.fields["sex"], register["hales"].fields["type"]) == ("male", "group")
    assert (register["dover"].latitude, register["dover"].longitude) == (51.13, 1.31)
    assert register["kent"].latitude is None


@pytest.mark.parametrize(
    ("heading", "name", "variants", "life"),
    [
        ("Finch, Ada, 1780?-1851", "Ada Finch", [], (1780, 1851)),
        ("Finch, Ada (née Hale), d. 1851", "Ada Finch", ["Ada Hale"], (None, 1851)),
        ("Berg, Otto von (1770–1820)", "Otto von Berg", [], (1770, 1820)),
        ("Hale, Mr.", "Mr. Hale", [], (None, None)),
        ("Hale, T. R. (Tom Rhys), b. 2 Oct 1809", "T. R. Hale", ["Tom Rhys Hale"], (1809, None)),
        ("Kent, Ann Hale, Duchess of", "Ann Hale Kent", ["Duchess of Kent"], (None, None)),
        (
            "Otto II, King of Kent",
            "Otto II, King of Kent",
            ["Otto II", "King of Kent"],
            (None,) * 2,
        ),
        ("Tom Hale, Jr., fl. 1800-1810", "Tom Hale, Jr.", ["Tom Hale"], (None, None)),
        ("Hale, Jr., Tom", "Tom Hale", [], (None, None)),
        ("Gaius, 42 B.C.-37 A.D.", "Gaius", [], (-42, 37)),
        ("Gaius, 100-44 BC", "Gaius", [], (-100, -44)),
    ],
)
def test_a_heading_is_put_in_reading_order(heading, name, variants, life):
    read = person_name(heading)
    assert (read.text, read.variants, (read.birth, read.death)) == (name, variants, life)


@pytest.mark.parametrize(
    "written",
    [
        *("51.5 -3.25", "51.5,-3.25", "51,5, -3,25", "51,5; −3,25", "51.5 -3.25 20"),
        *("51°30′N 3°15′W", "3.25 W, 51.5 N", "POINT(-3.25 51.5)"),
    ],
)
def test_coordinates_are_read_as_people_write_them(written):
    assert coordinates(written) == ({"latitude": 51.5, "longitude": -3.25}, [])


def test_a_longitude_near_greenwich_may_have_an_exponent():
    assert coordinates("51.5; -5e-04") == ({"latitude": 51.5, "longitude": -0.0005}, [])


@pytest.mark.parametrize("written", ["51.5; ", "5.1E+01; 1.3E+00", "(23.5); (46.6)", "51 N, 3 O"])
def test_doubtful_coordinates_are_reported(written):
    place, faults = coordinates(written)
    assert not place and "cannot be read" in faults[0]


def test_a_table_is_read_whatever_its_columns_are_called(write):
    persons = (
        "Our people\nID;Name;Vorname;Other names;Geschlecht;Born;GND-ID;Trade\n"
        "7.0;Finch;Ada;Addie | Hale, Ada;w;3.5.1780;118500001;poet\n8;Berg;Otto;;;c. 1770;;\n"
    )
    places = "id,name,lat,lon\n7,Dover,51.13,1.31\n9,Atlantis,151,3\n"
    ledger = Ledger()
    register = read_register([write("a.csv", persons), write("b.csv", places)], ledger)
    ada, dover = register["7"], register["7-2"]
    assert (ada.name, ada.variants, ada.birth) == ("Ada Finch", ("Addie", "Ada Hale"), 1780)
    assert ada.fields == {"trade": "poet", "sex": "female"}
    assert ada.authorities == ("https://d-nb.info/gnd/118500001",)
    assert (dover.kind, dover.given_id, dover.latitude) == ("place", "7", 51.13)
    assert register["9"].latitude is None
    twice, out_of_range = ledger.entries
    assert "twice" in twice.reason and "out of range" in out_of_range.reason
    assert (out_of_range.file, out_of_range.line) == ("b.csv", 3)
    resolve = LinkResolver(register).resolve
    found = [resolve(*pair) for pair in (("007", "PER"), ("7", "LOC"), ("8", "LOC"))]
    assert found == [["7"], ["7-2"], ["place:8"]]


def test_rows_with_one_id_are_one_entry_only_if_nothing_speaks_against_it(write):
    long = "id,name,type\na,Voltaire,PER\na,Arouet,PER\nb,Bath,LOC\nb,Aquae Sulis,LOC\n"
    register = read_register(write("long.csv", long))
    assert [each.variants for each in register.values()] == [("Arouet",), ("Aquae Sulis",)]
    register = read_register(write("people.csv", "id,name\na,Ada Finch\na,Tom Finch\nb,Otto\n"))
    assert list(register) == ["a", "a-2", "b"]


def test_each_letter_may_list_its_own_persons(write):
    for number, (first, poet) in enumerate((("Ada", "Goethe"), ("Tom", "J. W. Goethe"))):
        persons = (("p1", first), ("goethe", poet))
        listed = "".join(
            f'<person xml:id="{a}"><persName>{b}</persName></person>' for a, b in persons
        )
        body = "".join(f'<p><persName ref="#{a}">{b}</persName></p>' for a, b in persons)
        write(f"letters/{number}.xml", tei(body, f"<listPerson>{listed}</listPerson>"))
    docs = converted("letters", register="letters").docs
    assert [link for _, link in links(docs)] == ["p1", "goethe", "p1-2", "goethe"]


@pytest.mark.parametrize(("text", "words"), [("a,b\n1,2\n", "no column"), (tei(""), "no entries")])
def test_what_is_no_register_is_refused(write, text, words):
    with pytest.raises(InputError, match=words):
        read_register(write("r", text))


def test_a_register_is_for_spans():
    with pytest.raises(InputError, match="is for names"):
        converted("x.csv", task="textcat", register="r.xml")


@pytest.mark.parametrize("task", ["ner", "spancat"])
def test_pointers_become_ids_and_outlast_cutting_and_storing(write, task):
    pointers = {
        'ref="#ada"': "ada",
        'ref="../r.xml#Ada"': "ada",
        'ref="psn:otto"': "otto",
        'key="otto" ref="http://viaf.org/viaf/1"': "otto",
        'key="Finch, Ada" ref="https://viaf.org/en/viaf/77/"': "ada",
        'ref="https://edition.example/persons/otto"': "otto",
        'ref="#gone"': "gone",
        'ref="NIL"': "NIL",
        'ref="#"': "",
        'ref="#otto #ada"': "otto",
    }
    body = "".join(f'<p>We saw <rs type="person" {each}>them</rs> today.</p>' for each in pointers)
    sent = '<correspAction type="sent"><persName ref="r.xml#ada">Ada</persName></correspAction>'
    write("edition/a.xml", tei(body, sent))
    keys = {"register": write("edition/r.xml", tei(f"<head>Index</head>{LISTS}")), "task": task}
    conversion = converted("edition", **keys, labels={"person": "PER"}, passage_characters=30)
    write_docs(Path("all.spacy"), conversion.docs)
    docs = read_docs(Path("all.spacy"), Vocab())
    assert [link for _, link in links(docs)] == list(pointers.values())
    assert links_of((docs[-1].ents or docs[-1].spans["sc"])[0]) == ["otto", "ada"]
    assert links(converted("all.spacy", **keys).docs) == links(docs)
    dangling = [each.item for each in conversion.ledger.entries if "no entry" in each.reason]
    assert len(dangling) == 1 and dangling[0].endswith("#gone")
    pool = Texts("edition", validated(CorpusFile, keys | {"source": "edition"}), {}).read()
    assert (
        [text.meta["sender_id"] for _, text in pool] == [meta_of(docs[0])["sender_id"]] == ["ada"]
    )


def test_a_docbin_without_links_has_no_column_for_them(write):
    write_docs(Path("a.spacy"), read_corpus(write("a.xml", tei("<persName>Ada</persName> came"))))
    assert len(DocBin().from_disk("a.spacy").attrs) == 4


TEXT = "Ada met Otto"
ADA, OTTO = ({"start": start, "end": end, "label": "PER"} for start, end in ((0, 3), (8, 12)))


def lines(*rows):
    return "\n".join(json.dumps({"text": TEXT} | row) for row in rows)


def region(span, value, **more):
    return {
        "id": str(span["start"]),
        "value": {"start": span["start"], "end": span["end"]} | value,
    } | more


RESULTS = [
    region(ADA, {"labels": ["PER"]}, meta={"text": ["Q1"]}),
    region(OTTO, {"labels": ["PER"]}),
    region(OTTO, {"text": ["NIL"]}, from_name="entity_id"),
]
CHOICE = {"_input_hash": 1, "answer": "accept", "options": [{"id": "Q1"}, {"id": "NIL_otherLink"}]}
FILES = {
    "hipe": {
        "a.tsv": "TOKEN\tNE-COARSE-LIT\tNEL-LIT\tMISC\n"
        "Ada\tB-PER\tQ1\t_\nmet\tO\t_\t_\nOtto\tB-PER\tNIL\t_\n"
    },
    "brat": {
        "a.txt": TEXT,
        "a.ann": "N1\tReference T1 Wikidata:Q1\tAda\nT1\tPER 0 3\tAda\nT2\tPER 8 12\tOtto\n"
        "N2\tReference T2 Wikidata:NIL\t\n",
    },
    "webanno": {
        "a.tsv": f"#FORMAT=WebAnno TSV 3.3\n#T_SP=x.NamedEntity|identifier|value\n\n#Text={TEXT}\n"
        "1-1\t0-3\tAda\thttp://www.wikidata.org/entity/Q1\tPER\t\n1-2\t4-7\tmet\t_\t_\t\n"
        "1-3\t8-12\tOtto\tNIL\tPER\t\n"
    },
    "jsonl": {"a.jsonl": lines({"spans": [ADA | {"kb_id": "Q1"}, OTTO | {"entity": "NIL"}]})},
    "prodigy": {
        "a.jsonl": lines(
            {"_input_hash": 1, "answer": "accept", "spans": [ADA, OTTO]},
            CHOICE | {"spans": [ADA], "accept": ["Q1"]},
            CHOICE | {"spans": [OTTO], "accept": ["NIL_otherLink"]},
        )
    },
    "labelstudio": {
        "a.json": json.dumps([{"data": {"text": TEXT}, "annotations": [{"result": RESULTS}]}])
    },
}


@pytest.mark.parametrize("format", FILES)
def test_other_formats_bring_their_links(write, format):
    for name, text in FILES[format].items():
        write(f"gold/{name}", text)
    register = write("people.csv", "id,name,wikidata\nada,Ada Finch,Q1\n")
    assert links(read_corpus("gold", register=register)) == [("Ada", "ada"), ("Otto", "NIL")]
    assert links(read_corpus("gold"))[0][1].endswith("Q1")


def test_annotators_agree_on_a_link_by_majority(write):
    given = {"a": ("x", ""), "b": ("y", ""), "c": ("y", "z")}
    rows = (
        {"annotator": name, "spans": [ADA | {"link": first}, OTTO | {"link": second}]}
        for name, (first, second) in given.items()
    )
    assert links(read_corpus(write("a.jsonl", lines(*rows)))) == [("Ada", "y"), ("Otto", "z")]


def test_labels_have_kinds():
    labels = ("PER", "pers.author", "persName", "GPE", "placeName", "ORG", "work", "Dichter")
    assert list(map(kind_of, labels)) == [*["person"] * 3, "place", "place", "org", None, None]
    assert [kind_of(each, ["Dichter"]) for each in ("Dichter", "PER")] == ["person", None]


def test_init_takes_a_register_that_suggests_names_and_is_watched(write, capsys):
    for number in range(30):
        write(f"texts/{number}.txt", f"Mrs. Finch wrote letter {number} from Dover.")
    write("r.xml", tei(LISTS))
    command = "init p --pool texts --task ner --labels Person,Ort --register r.xml --start none"
    main(command.split())
    assert "3 persons, 2 places" in capsys.readouterr().out
    with contextlib.chdir("p"):
        corpus = load_corpus_file(Path("configs/corpora/texts.yml"))
        assert corpus.register_files == ["../r.xml"]
        (found,) = starting_model(corpus).predict([Record("", "Finch left Dover.", "")])
        assert [each.key for each in found.annotations] == [(0, 5, "Person"), (11, 16, "Ort")]
        before = inputs.sources(Run(corpus_name="texts"))
        write("../r.xml", tei(LISTS.replace("Addie", "Adie")))
        assert inputs.sources(Run(corpus_name="texts")) != before


def test_init_leaves_paratext_alone_for_short_texts(write):
    rows = "".join(f"Text number {number},{'ab'[number % 2]}\n" for number in range(20))
    main(["init", "p", "--source", write("t.csv", f"text,label\n{rows}"), "--task", "textcat"])
    assert load_corpus_file(Path("p/configs/corpora/t.yml")).paratext == "keep"


def test_a_birth_name_alone_is_a_surname_and_no_whole_name(tmp_path):
    (tmp_path / "persons.xml").write_text(
        """<listPerson><person xml:id="ada">
        <persName><surname>Finch</surname><forename>Ada</forename></persName>
        <persName type="alt" subtype="birthname"><name>Hale</name></persName>
        <persName type="alt"><surname>Fink, Vinck</surname><forename/></persName>
        <persName type="alt" subtype="pseudonym">Wren</persName>
        </person></listPerson>"""
    )
    ada = read_register(tmp_path / "persons.xml")["ada"]
    assert ada.variants == ("Ada Hale", "Ada Fink", "Ada Vinck", "Wren")
    assert ada.surnames == ("Finch", "Hale", "Fink", "Vinck")


@pytest.mark.parametrize(
    ("header", "id", "variants", "place"),
    [
        ("geonameid,name,alternatenames,latitude,longitude", "27", '"Wien,Bec"', "48.2,16.4"),
        ("id,title,variants,reprLat,reprLong", "27", "Wien;Bec", "48.2,16.4"),
        ("item,itemLabel,itemAltLabel,coord", "Q17", '"Wien, Bec"', "Point(16.4 48.2)"),
    ],
)
def test_gazetteers_are_read_under_their_own_headers(tmp_path, header, id, variants, place):
    (tmp_path / "export.csv").write_text(f"{header}\n{id},Vienna,{variants},{place}\n")
    entry = read_register(tmp_path / "export.csv")[id]
    assert (entry.kind, entry.name, entry.variants) == ("place", "Vienna", ("Wien", "Bec"))
    assert (entry.latitude, entry.longitude) == (48.2, 16.4)


def test_an_entry_with_a_file_to_itself_is_found_by_that_file(tmp_path):
    entry = '<TEI xml:id="A1"><person><persName>Ada Hale</persName></person></TEI>'
    (tmp_path / "hale.xml").write_text(entry)
    resolver = LinkResolver(read_register(tmp_path))
    assert resolver.resolve("#A1") == resolver.resolve("persons/hale.xml") == ["Ada Hale"]
