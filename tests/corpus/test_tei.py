"""TEI as editions really have it, and files that hold many texts."""

import random

import pytest
from helpers import spans_in

from spacy_fairtrain import InputError, api, read_corpus, read_texts
from spacy_fairtrain.annotate.tei import tei_with_names
from spacy_fairtrain.config.corpus_file import Reading, load_corpus_file
from spacy_fairtrain.corpus.convert import convert
from spacy_fairtrain.corpus.ledger import Ledger
from spacy_fairtrain.corpus.reading import Source
from spacy_fairtrain.corpus.records import Annotation, Record
from spacy_fairtrain.fields.dates import parse_date
from spacy_fairtrain.schema import is_unchecked
from spacy_fairtrain.storage.sources import single_file


def tei(folder, body, header="", titles="", name="a.xml", back=""):
    (folder / name).write_text(
        '<TEI xmlns="http://www.tei-c.org/ns/1.0"><teiHeader><fileDesc><titleStmt>'
        f"<title>T</title>{titles}</titleStmt></fileDesc>{header}</teiHeader>"
        f"<text><body>{body}</body>{back}</text></TEI>",
        "utf-8",
    )
    return folder / name


def records(path, task="ner", **keys):
    source = Source(Reading(source=str(path), task=task, **keys), Ledger())
    return [record for part in source.parts for record in source.records(part)]


READINGS = {
    "<p>a <app><rdg>b</rdg> <lem>c</lem><wit>A</wit></app></p>": "a c",
    "<p>a <app><rdgGrp><rdg>b</rdg></rdgGrp><rdgGrp><lem>c</lem></rdgGrp></app></p>": "a c",
    "<p>a <app><rdgGrp><rdg>b</rdg><rdg>c</rdg></rdgGrp><rdg>d</rdg></app></p>": "a b",
    '<p>a b<app from="#x"><rdg>c</rdg></app></p><listApp><app><lem>b</lem></app></listApp>': "a b",
    '<div type="translation"><p>alone</p></div>': "alone",
    '<div type="edition" subtype="x">b</div><div type="edition" subtype="primary">a</div>': "a",
    '<div type="edition">a</div><div type="edition">b</div><div type="apparatus">c</div>': "a\nb",
    '<div type="edition"><p/></div><div type="edition" subtype="x">a</div>': "a",
    '<div type="edition" subtype="diplomatic">A</div><div type="edition" subtype="x">a</div>': "a",
    "<castItem><role>Ada</role>, <roleDesc>a cook</roleDesc>.</castItem>": "Ada, a cook.",
    "<l><abbr>Iniuriu's<expan> <ex>iniurius es</ex></expan></abbr>,</l>": "Iniuriu's,",
    "<l><abbr>Aug<expan>ustus</expan></abbr></l>": "Augustus",
    '<div xml:space="preserve"><ab>\n  <lb/>one\n  <lb/>two  \n</ab></div>': "one two",
    '<p xml:space="preserve">one  <hi>two</hi>\nthree</p>': "one  two\nthree",
    "<p><expan><abbr>Aug<am>g</am></abbr><ex>usti</ex></expan> e<surplus>e</surplus>t</p>": (
        "Augusti et"
    ),
    "<p>Ge-<lb/>\n<fw>12</fw><pb/>schichte <hi>Ein</hi>-<lb/>und Nord-<lb/>Amerika</p>": (
        "Geschichte Ein- und Nord-Amerika"
    ),
    "<p>mother-in-law, mother-<lb/>in-law, 1850-<lb/>1860</p>": (
        "mother-in-law, mother-in-law, 1850- 1860"
    ),
    "<p>dear Sir-<lb/>very well - very cer-<lb/>tain</p>": "dear Sir- very well - very certain",
    '<p>Zu⸗<lb/>kunft Ma¬<lb/>ria Wal\xad\n ter in<lb type="inWord"/> side</p>': (
        "Zukunft Maria Walter inside"
    ),
    "<p>Li<gap/>coln <gap/> a<gap/>, b,<gap/>c</p>": "Li•coln a, b, c",
    '<p>a<gap unit="word"/>b <gap><desc>••</desc></gap>ng <gap><desc>Greek</desc></gap></p>': (
        "a b ••ng"
    ),
    '<s><w>I</w><w>am</w> <pc join="left">,</pc><pc join="right">(</pc> <w>so</w></s>': "I am, (so",
    "<u><seg>One.</seg><seg>Two<vocal><desc>ha</desc></vocal>three</seg></u>": "One.\nTwo three",
    "<p>Yes.<note>noise</note>So I sa<note>sic</note>id<note>1</note>.</p>": "Yes. So I said.",
    '<p>uner<g ref="char:EOLhyphen"/>\n <gap><desc>•</desc></gap>ing</p>': "uner•ing",
    '<div type="edition">to <del rend="erasure">Geta</del><del>x</del></div>': "to Geta",
    '<p>us<expan>\n <ex>que</ex>\n</expan> <label type="milestone">4</label></p>': "usque",
    "<sp><speaker>A.</speaker><stage>aside</stage><p>Go<stage>exit</stage></p></sp>": (
        "A.\naside\nGo exit"
    ),
}


@pytest.mark.parametrize("task", ["ner", "textcat"])
@pytest.mark.parametrize(("body", "text"), READINGS.items())
def test_the_running_text(tmp_path, body, text, task):
    assert records(tei(tmp_path, body), task)[0].text == text


def test_names_that_are_written_into_any_markup_read_back_and_change_no_word(tmp_path):
    path, rng, written = tei(tmp_path, "".join(READINGS)), random.Random(0), 0
    (record,) = records(path)
    words = [(at, at + len(word)) for at, word in _words(record.text)]
    for _ in range(20):
        spans, remarks = sorted(rng.sample(words, 12)), []
        found = [(record, [Annotation("X", *span) for span in spans])]
        (tmp_path / "b.xml").write_bytes(
            tei_with_names(single_file(path), found, "editor", remarks)
        )
        (again,) = records(tmp_path / "b.xml")
        refused = {remark[1].split()[1] for remark in remarks}
        expected = [(start, end) for start, end in spans if f"{start}-{end}" not in refused]
        assert again.text == record.text
        assert sorted((span.start, span.end) for span in again.annotations) == expected
        written += len(expected)
    assert written > 200


def _words(text):
    at = 0
    for word in text.split():
        at = text.index(word, at)
        yield at, word
        at += len(word)


def test_the_linked_pieces_of_a_name_are_one(tmp_path):
    body = '<hi>to <name next="#b">New</name></hi> <name prev="#a">York</name> <name>Ada</name>'
    assert spans_in(read_corpus(tei(tmp_path, body))) == [["New York", "name"], ["Ada", "name"]]


def test_words_that_are_left_out_are_in_the_ledger(tmp_path):
    body = (
        '<div type="edition"><p><name>Ada</name> <app><rdg>went</rdg><rdg>rode</rdg></app>'
        '<note>on <name>Ada</name></note><!-- no --></p></div><div type="translation">Elle</div>'
    )
    entries = convert(Reading(source=str(tei(tmp_path, body)), task="ner")).ledger.entries
    assert [(entry.kind, entry.item.removesuffix(" on line 1")) for entry in entries] == [
        ("text", "'rode'"),
        ("text", "'on Ada'"),
        ("annotation", "name 'Ada'"),
        ("text", "'Elle'"),
    ]


@pytest.mark.parametrize(
    ("author", "name"),
    [
        ("<persName><surname>Kant</surname><forename>I.</forename></persName>", "Kant I."),
        ('<persName>Ada<idno>7</idno></persName><persName xml:lang="ru">Ада</persName>', "Ada"),
        ("<persName>Ada</persName> and <persName>Tom</persName><note>?</note>", "Ada and Tom"),
        ("<idno>Q7</idno>", "Q7"),
    ],
)
def test_an_author_is_a_name(tmp_path, author, name):
    path = tei(tmp_path, "<p>a</p>", titles=f"<author>{author}</author>")
    assert records(path)[0].meta["author"] == name


def test_an_edition_is_read_without_the_matter_around_it_and_in_its_own_language(tmp_path):
    header = '<langUsage><language ident="en"/><language ident="la"/></langUsage>'
    body = (
        '<div type="edition" subtype="diplomatic" xml:lang="la">AVE</div>'
        '<div type="edition" subtype="transcription" xml:lang="la">ave</div>'
    )
    back = '<back><div type="commentary">Marble.</div></back>'
    (record,) = records(path := tei(tmp_path, body, header, back=back))
    assert (record.text, record.meta["language"]) == ("ave", "la")
    assert records(path, reading="source")[0].text == "AVE"
    book = tei(tmp_path, '<div type="edition">Second</div><div>One</div>', back="<back>End</back>")
    assert records(book)[0].text == "Second\nOne\nEnd"


@pytest.mark.parametrize(
    ("header", "years"),
    [
        ('<msDesc><head><date when="1783-08-15"/></head></msDesc>', (1783, 1783)),
        ('<origDate notBefore-custom="0401" notAfter-custom="0450"/>', (401, 450)),
        ('<origin><date notBefore="-0145" notAfter="-0135"/></origin>', (-145, -135)),
        ('<origDate notBefore="-0027" notAfter="0014"/>', (-27, 14)),
        ('<origDate notBefore="1819" notAfter="1820"/>', (1819, 1820)),
        ('<creation><date from="1819-05-01" to="1822-01"/></creation>', (1819, 1822)),
        ('<origDate notBefore="1819-05"/>', (1819, float("inf"))),
        (
            '<correspAction type="sent"><date when="1820"/></correspAction>'
            '<creation><date when="2019"/></creation>',
            (1820, 1820),
        ),
        (
            "<sourceDesc><bibl><date>1977</date></bibl>"
            '<bibl type="firstEdition"><date>1844</date></bibl></sourceDesc>',
            (1844, 1844),
        ),
    ],
)
def test_the_date_of_a_text(tmp_path, header, years):
    assert parse_date(records(tei(tmp_path, "<p>a</p>", header))[0].meta["date"]) == years


JOURNAL = (
    '<div><head>In <name>May</name></head><div type="entry" xml:id="e1">'
    '<head><date when="1819-05-01"/></head><p>Saw <name>Ada</name></p></div>'
    '<div type="entry"><p><date when="1819-05-02">Sunday</date> with Tom</p></div>'
    '<div type="entry"><p>Since <date when="1800">1800</date> with Tom</p></div></div>'
)


def test_a_journal_is_divided_into_dated_entries(tmp_path):
    path = tei(tmp_path, JOURNAL)
    conversion = convert(Reading(source=str(path), task="ner", divide_at="tei:div[@type='entry']"))
    found = [(d.user_data["id"], d.text, d.user_data["meta"].get("date")) for d in conversion.docs]
    assert found == [
        ("a:e1", "Saw Ada", "1819-05-01"),
        ("a:2", "Sunday with Tom", "1819-05-02"),
        ("a:3", "Since 1800 with Tom", None),
    ]
    assert spans_in(conversion.docs) == [["Ada", "name"]]
    assert [entry.item for entry in conversion.ledger.entries] == ["In May", "name 3-6 'May'"]


@pytest.mark.parametrize("name", ["p", "div"])
def test_an_undated_entry_does_not_take_the_date_of_the_first(tmp_path, name):
    entries = ['<date when="1819"/>a', '<date when="1823"/>b', "c"]
    path = tei(tmp_path, "".join(f"<{name}>{entry}</{name}>" for entry in entries))
    assert [r.meta.get("date") for r in records(path, divide_at=name)] == ["1819", "1823", None]
    assert "date" not in records(path)[0].meta


def test_a_letter_without_a_date_in_its_header_has_that_of_its_dateline(tmp_path):
    body = '<div><opener><date when="1820-03"/></opener><p>Since <date when="1800"/></p></div>'
    assert records(tei(tmp_path, body))[0].meta["date"] == "1820-03"


def test_texts_within_texts_are_read_once(tmp_path):
    found = [text.text for text in read_texts(tei(tmp_path, JOURNAL), divide_at="div")]
    assert found == ["In May", "Saw Ada", "Sunday with Tom", "Since 1800 with Tom"]


def test_speeches_have_their_speaker_and_the_date_of_the_sitting(tmp_path):
    header = (
        '<profileDesc><settingDesc><setting><date when="2020-02-12"/></setting></settingDesc>'
        '<listPerson><person xml:id="Vane"><sex value="F"/></person></listPerson></profileDesc>'
    )
    body = '<u who="#Vane" ana="#chair">Order.</u><sp><speaker>Holt.</speaker><p>No.</p></sp>'
    tei(tmp_path, body, header)
    tei(tmp_path, "<p>Adjourned.</p>", name="0.xml")
    (tmp_path / "all.xml").write_text("<teiCorpus><teiHeader/></teiCorpus>")
    whole, first, second = read_texts(tmp_path, divide_at="u | sp")
    assert (whole.text, first.text, second.text) == ("Adjourned.", "Order.", "No.")
    shared = {"title": "T", "date": "2020-02-12", "file": "a"}
    assert first.meta == shared | {"speaker": "Vane", "speaker_sex": "F", "ana": "chair"}
    assert second.meta == shared | {"speaker": "Holt"}


@pytest.mark.parametrize("pattern", ["entry", "div[", "@type", "count(div)"])
def test_a_divide_at_that_divides_nothing_is_refused(tmp_path, pattern):
    with pytest.raises(InputError, match="divide_at"):
        read_corpus(tei(tmp_path, JOURNAL), divide_at=pattern)


def test_names_go_into_their_own_entry_and_entries_are_checked_one_by_one(tmp_path):
    keys = {"divide_at": "div[@type='entry']"}
    path, marked = tei(tmp_path, JOURNAL), tmp_path / "b.xml"
    found = [(Record("a:3", "Since 1800 with Tom", ""), [Annotation("PER", 16, 19)])]
    marked.write_bytes(tei_with_names(single_file(path), found, "editor", [], keys["divide_at"]))
    docs = read_corpus(marked, **keys)
    assert [[span.text for span in doc.ents] for doc in docs] == [["Ada"], [], ["Tom"]]
    assert all(map(is_unchecked, docs))
    marked.write_text(marked.read_text().replace('xml:id="e1"', 'xml:id="e1" ana="#checked"'))
    assert list(map(is_unchecked, read_corpus(marked, **keys))) == [False, True, True]


def test_a_setting_that_no_file_can_use_is_refused_with_its_line(tmp_path):
    (tmp_path / "a.csv").write_text("text,label\na,x\nb,y\n")
    path = tmp_path / "corpus.yml"
    path.write_text(f"source: {tmp_path / 'a.csv'}\ntask: textcat\nreading: source\n")
    with pytest.raises(InputError, match="line 3: `reading` has no effect.*Delete this line"):
        Source(load_corpus_file(path), Ledger()).refuse_idle_settings(path)
    with_pool = load_corpus_file(path).changed(pool=str(tei(tmp_path, "<p>a</p>")))
    Source(with_pool, Ledger()).refuse_idle_settings(path)


def test_a_metadata_table_overrides_the_header_in_any_letter_case(tmp_path):
    (tmp_path / "a.xml").write_text(
        '<TEI xmlns="http://www.tei-c.org/ns/1.0"><teiHeader><profileDesc><creation>'
        '<date when="1900"/></creation></profileDesc></teiHeader>'
        "<text><body><p><persName>Ada</persName> wrote.</p></body></text></TEI>"
    )
    (tmp_path / "t.csv").write_text("file,Date\na.xml,1843\n")
    table = {"table": str(tmp_path / "t.csv")}
    for metadata, date in ((None, "1900"), (table, "1843")):
        (doc,) = api.convert(tmp_path / "a.xml", task="ner", metadata=metadata).docs
        assert doc.user_data["meta"]["date"] == date
