"""ALTO, PAGE, hOCR and ABBYY as running text, and the folders in which they come."""

import gzip
import random
from html import escape

import pytest

from spacy_fairtrain import InputError, read_corpus, read_texts
from spacy_fairtrain.config.corpus_file import Reading
from spacy_fairtrain.corpus.ledger import Ledger
from spacy_fairtrain.corpus.reading import Source


def write(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return root


def records(root, files, annotated=False, **keys):
    """Returns the records and the ledger."""
    settings = Reading.model_validate({"source": str(write(root, files)), "task": "ner"} | keys)
    source = Source(settings, Ledger(), annotated=annotated)
    return [record for part in source.parts for record in source.records(part)], source.ledger


def text_of(root, content, name="p.xml"):
    (record,), _ = records(root, {name: content})
    return record.text


def coords(box):
    left, top, right, bottom = box or (0, 0, 0, 0)
    return f'<Coords points="{left},{top} {right},{top} {right},{bottom}"/>' if box else ""


def equiv(text):
    return f"<TextEquiv><Unicode>{escape(text)}</Unicode></TextEquiv>"


def line(text, box=None, custom=""):
    return f'<TextLine custom="{custom}">{coords(box)}{equiv(text)}</TextLine>'


def region(*lines, type="paragraph", box=None, text=""):
    lines = "".join(each if each.startswith("<") else line(each) for each in lines)
    return f'<TextRegion type="{type}">{coords(box)}{lines}{equiv(text)}</TextRegion>'


def page(*regions, scan="x.tif", about=""):
    return f'<PcGts>{about}<Page imageFilename="{scan}">{"".join(regions)}</Page></PcGts>'


def alto(*lines):
    strings = ("".join(f'<String CONTENT="{word}"/>' for word in each.split()) for each in lines)
    block = "".join(f"<TextLine>{each}</TextLine>" for each in strings)
    return f"<alto><Layout><Page><TextBlock>{block}</TextBlock></Page></Layout></alto>"


def read(tmp_path, name, content):
    path = tmp_path / "Herald" / "ocr" / name
    path.parent.mkdir(parents=True)
    path.write_text(content, "utf-8")
    return read_corpus(tmp_path, annotated=False)


@pytest.mark.parametrize(
    ("lines", "text"),
    [
        (["the har-", "bour"], "the harbour"),
        (["Ge⸗", "ſchichte", "Ha¬", "fen"], "Geſchichte Hafen"),
        (["Nord-", "Amerika"], "Nord-Amerika"),
        (["HAR-", "BOUR"], "HARBOUR"),
        (["Ein-", "und Ausgang"], "Ein- und Ausgang"),
        (["1914-", "1918 -", "and so"], "1914- 1918 - and so"),
        (["her husb-", "and, a good husband"], "her husband, a good husband"),
        (["Mc-", "Donald met McDonald"], "McDonald met McDonald"),
        (["to¬", "day, or to-day"], "to-day, or to-day"),
        (["東京", "大学に", "1905", "年"], "東京大学に1905年"),
        (["กรุงเทพ", "มหานคร และ"], "กรุงเทพมหานคร และ"),
        (["大韓", "民國은 나라"], "大韓 民國은 나라"),
        (["上海", "Daily"], "上海 Daily"),
        (["at\xa0noon"], "at noon"),
    ],
)
def test_a_broken_word_is_joined_and_nothing_else(tmp_path, lines, text):
    assert text_of(tmp_path, page(region(*lines))) == text


def test_a_hyphen_stays_where_another_page_of_the_corpus_shows_it(tmp_path):
    broken = alto("at Newcastle-", "upon-Tyne, in the har-", "bour")
    other = page(region("Newcastle-upon-Tyne has a harbour, a harbour and a har-bour"))
    found, _ = records(tmp_path, {"a/1.xml": broken, "b/1.xml": other})
    assert found[0].text == "at Newcastle-upon-Tyne, in the harbour"


ALTO = """<alto xmlns="http://www.loc.gov/standards/alto/ns-v4#">{order}<Layout><Page><PrintSpace>
<TextBlock ID="b" ><TextLine><String CONTENT="known" WC="1" SUBS_TYPE="HypPart2"/></TextLine>
</TextBlock>
<TextBlock ID="a" {chain}>
<TextLine><String CONTENT="Ships" WC="0.5"/><SP/><String CONTENT="arri" WC="0.5"/>
<HYP CONTENT="175"/></TextLine>
<TextLine><String CONTENT="ved," WC="1"/>
<String CONTENT="well" WC="1" SUBS_TYPE="HypPart1" SUBS_CONTENT="well-known"/></TextLine>
</TextBlock></PrintSpace></Page></Layout></alto>"""
ORDER = '<ReadingOrder><OrderedGroup><ElementRef REF="a"/><ElementRef REF="b"/></OrderedGroup>'


@pytest.mark.parametrize(
    "parts",
    [{"order": f"{ORDER}</ReadingOrder>", "chain": ""}, {"order": "", "chain": 'IDNEXT="b"'}],
)
def test_alto_is_read_in_its_reading_order(tmp_path, parts):
    (doc,) = read(tmp_path, "0001.xml", ALTO.format(**parts))
    assert (doc.user_data["id"], doc.text) == ("Herald/0001", "Ships arrived, well-known")
    assert doc.user_data["meta"] == {"file": "0001", "folder": "Herald", "ocr_confidence": "0.80"}
    with pytest.raises(InputError, match="Name it as the `pool`"):
        read_corpus(tmp_path)


def test_hocr_gives_a_document_for_each_page(tmp_path):
    def line(*words):
        spans = (f"<span class='ocrx_word' title='x_wconf {c}'>{w}</span>" for w, c in words)
        return f"<span class='ocr_line'>{''.join(spans)}</span>"

    first = f"<p class='ocr_par'>{line(('<em>Café</em>', 90), ('Zü-', 80))}{line(('rich', 70))}</p>"
    first += f"<p class='ocr_par'>{line(('&amp;c.', 1))}</p>"
    pages = [f"<div class='ocr_page'>{content}</div>" for content in (first, line(("End", 96)))]
    docs = read(tmp_path, "issue.html", f"<?xml version='1.0'?><html><body>{''.join(pages)}")
    assert [(d.user_data["id"], d.text, d.user_data["meta"]["ocr_confidence"]) for d in docs] == [
        ("Herald/issue, page 1", "Café Zürich\n\n&c.", "0.60"),
        ("Herald/issue, page 2", "End", "0.96"),
    ]


def test_shuffled_lines_are_read_from_the_top_and_columns_from_the_right(tmp_path):
    chance = random.Random(0)
    for trial in range(20):
        tops = [40 * number + chance.randint(0, 8) for number in range(12)]
        rows = [line(f"w{n}", (0, y, chance.randint(90, 900), y + 45)) for n, y in enumerate(tops)]
        columns = [line(chr(0x4E00 + n), (900 - y, 0, 945 - y, 700)) for n, y in enumerate(tops)]
        content = page(*(region(*chance.sample(lines, 12)) for lines in (rows, columns)))
        assert text_of(tmp_path / str(trial), content).split("\n\n") == [
            " ".join(f"w{n}" for n in range(12)),
            "".join(chr(0x4E00 + n) for n in range(12)),
        ]


def test_two_columns_in_one_region_are_not_interleaved(tmp_path):
    places = {"a": (0, 0), "b": (0, 50), "c": (500, 0), "d": (500, 50)}
    lines = [line(text, (x, y, x + 400, y + 40)) for text, (x, y) in places.items()]
    assert text_of(tmp_path, page(region(*lines))) == "a b c d"


def test_an_index_or_the_regions_own_text_orders_lines_before_their_places_do(tmp_path):
    high, low = (0, 0, 400, 40), (0, 50, 400, 90)
    told = region(line("second", high), line("first", low), text="first\nsecond")
    indexed = [
        line("b", high, "readingOrder {index:1;}"),
        line("a", low, "readingOrder {index:0;}"),
    ]
    assert text_of(tmp_path, page(told, region(*indexed))) == "first second\n\na b"


def test_regions_without_an_order_are_read_down_a_column_and_cells_row_by_row(tmp_path):
    cells = [
        f'<TableCell row="{r}" col="{c}">{line(f"{r}{c}")}</TableCell>' for c in "01" for r in "01"
    ]
    table = f"<TableRegion>{coords((0, 200, 90, 290))}{''.join(cells)}</TableRegion>"
    content = page(table, region("head", box=(0, 0, 90, 50)))
    assert text_of(tmp_path, content).split() == ["head", "00", "01", "10", "11"]


def test_page_gives_one_reading_from_whichever_level_has_text(tmp_path):
    def readings(*versions):
        found = (f"<TextEquiv {a}><Unicode>{text}</Unicode></TextEquiv>" for a, text in versions)
        return f"<TextLine>{''.join(found)}</TextLine>"

    glyphs = "".join(f"<Glyph>{equiv(letter)}</Glyph>" for letter in "Ulm")
    content = page(
        region(readings(('index="1"', "Bcrn"), ("", "Beru"), ('index="0"', "Bern"))),
        region(readings(('conf="0.2"', "Wicn"), ('conf="0.9"', "Wien"))),
        region(line(""), text="Graz"),
        region(f"<TextLine><Word>{glyphs}</Word></TextLine>"),
    )
    assert text_of(tmp_path, content).split() == ["Bern", "Wien", "Graz", "Ulm"]


@pytest.mark.parametrize("rest", ["Elchior", "MElchior"])
def test_a_drop_capital_goes_to_its_line_wherever_it_is_stored(tmp_path, rest):
    tag = f"person {{offset:0; length:{len(rest)};}}"
    body = region(
        line("The end.", (0, 0, 900, 40)),
        line(f"{rest} was", (110, 50, 900, 90), tag),
        line("a smith", (110, 100, 900, 140)),
        line("at Erlau.", (0, 150, 900, 190)),
    )
    capital = region("M", type="drop-capital", box=(0, 100, 100, 140))
    (record,), _ = records(tmp_path, {"p.xml": page(body, capital)}, annotated=True)
    assert record.text == "The end. MElchior was a smith at Erlau."
    assert [record.text[span.start : span.end] for span in record.annotations] == ["MElchior"]


def test_a_word_is_not_joined_to_the_note_between_its_halves(tmp_path):
    content = page(region("zu Linden-"), region("anno 1612", type="marginalia"), region("au hin"))
    assert text_of(tmp_path, content) == "zu Lindenau hin\n\nanno 1612"


def test_furniture_and_its_tags_enter_the_ledger_but_a_long_header_stays(tmp_path):
    head = region(line("History of Melton", custom="place {offset:11; length:6;}"), type="header")
    long = region("word " * 30, type="footer")
    content = page(head, long, region("Next", type="catch-word"))
    (record,), ledger = records(tmp_path, {"p.xml": content}, annotated=True)
    assert record.text.split() == ["word"] * 30
    assert [(entry.kind, entry.item) for entry in ledger.entries] == [
        ("words", "History of Melton"),
        ("annotation", "place 'Melton'"),
        ("words", "Next"),
    ]
    assert ledger.totals() == {"read": 1, "kept": 0, "repaired": 0, "left_out": 1}


def test_alto_takes_segmontos_zones_and_joins_the_pieces_of_a_word(tmp_path):
    def string(text, left, right):
        return (
            f'<String CONTENT="{text}" HPOS="{left}" WIDTH="{right - left}" VPOS="0" HEIGHT="40"/>'
        )

    words = f"{string('resen', 0, 50)}{string('t', 50, 60)}<SP/>{string('for', 80, 110)}"
    words += string("us", 130, 150) + string(",", 160, 165)
    content = f"""<alto><Tags><OtherTag ID="n" LABEL="NumberingZone:page"/>
    <OtherTag ID="d" LABEL="DropCapitalZone"/></Tags><Layout><Page>
    <TextBlock TAGREFS="n"><TextLine><String CONTENT="17"/></TextLine></TextBlock>
    <TextBlock TAGREFS="d"><TextLine><String CONTENT="P"/></TextLine></TextBlock>
    <TextBlock><TextLine>{words}</TextLine></TextBlock></Page></Layout></alto>"""
    assert text_of(tmp_path, content) == "Present for us,"


HOCR = """<html><head><title/></head><body><div
 class='ocr_page'><div class='ocr_header'><span class='ocr_line'>THE TIMES</span></div>
<span class='ocr_pageno'>4</span>
<p class='ocr_par'><span class='ocr_header'><span class='ocrx_word'>News</span></span></p>
<p class='ocr_par'><span class='ocr_line'><span class='ocrx_word'>
 <span class='ocrx_cinfo'>a</span>
 <span class='ocrx_cinfo' id='lstm_choices_1_1'><span id='choice_1_1'>o</span></span>
 <span class='ocrx_cinfo'>t</span></span> old <span class='ocrx_word'>Bath</span>,</span></p>
<p class='ocr_par'>no lines<br>here</p>
</div><div class='ocr_page'><span class='ocr_line'><span class='ocrx_word'>東</span>
<span class='ocrx_word'>京</span></span></div></body></html>"""


def test_hocr_keeps_headings_and_loose_text_and_no_rejected_reading(tmp_path):
    found, ledger = records(tmp_path, {"book_chocr.html.gz": gzip.compress(HOCR.encode())})
    assert [record.text for record in found] == ["News\n\nat old Bath,\n\nno lines here", "東京"]
    assert [entry.item for entry in ledger.entries] == ["THE TIMES", "4"]
    assert [record.meta["folder"] for record in found] == ["book_chocr"] * 2


def letters(text, confidence=80):
    return "".join(f'<charParams charConfidence="{confidence}">{c}</charParams>\n' for c in text)


ABBYY = f"""<document xmlns="http://www.abbyy.com/FineReader_xml/FineReader10-schema-v1.xml">
<documentData><paragraphStyle id="h" role="rt"/></documentData>
<page><block><text><par style="h"><line><formatting>THE TIMES</formatting></line></par>
<par dropCapCharsCount="1"><line><formatting>{letters("T")}</formatting></line>
<line><formatting>{letters("he ")}<wordRecVariants><wordRecVariant><variantText>
{letters("bar", 5)}</variantText></wordRecVariant></wordRecVariants>{letters("ha")}</formatting>
<formatting><charParams charConfidence="255"><charRecVariants><charRecVariant>n</charRecVariant>
</charRecVariants>r</charParams>{letters("¬")}</formatting></line>
<line><formatting>{letters("bour")}<charParams/>{letters("is")}</formatting></line></par>
</text></block></page>
<page><block><row><cell><text><par><line><formatting>Two </formatting>
<formatting>ships</formatting></line></par></text></cell></row></block></page></document>"""


def test_abbyy_gives_a_document_for_each_page(tmp_path):
    cut_out = '<page resolution="300"><par><line><formatting>Alone</formatting></line></par></page>'
    files = {"a/a_abbyy.gz": gzip.compress(ABBYY.encode()), "b/1.xml": cut_out}
    found, _ = records(tmp_path, files)
    assert [(r.id, r.text, r.meta["ocr_confidence"]) for r in found] == [
        ("a/a_abbyy, page 1", "The harbour is", "0.80"),
        ("a/a_abbyy, page 2", "Two ships", ""),
        ("b/1", "Alone", ""),
    ]


@pytest.mark.parametrize(
    "content", [ABBYY, HOCR, alto("a b c d e f"), page(region("a b"))], ids=range(4)
)
def test_a_file_that_breaks_off_is_refused_by_name(tmp_path, content):
    with pytest.raises(InputError, match=r"p\.xml.*(cannot be read|ends in the middle)"):
        list(read_texts(write(tmp_path, {"p.xml": content[:-40]})))


@pytest.mark.parametrize(
    "folders",
    [
        {
            "sn1/1905/01/02/ed-1/seq-1/ocr": "sn1/1905/01/02/ed-1",
            "sn1/1905/01/02/ed-1/seq-2/ocr": "sn1/1905/01/02/ed-1",
            "sn1/1906/01/02/ed-1/seq-1/ocr": "sn1/1906/01/02/ed-1",
        },
        {"BL/0002088/1832/1123/a_0001": "0002088/1832/1123"},
        {"Matin/18840430/ALTO/1": "Matin/18840430", "Temps/18840430/ALTO/1": "Temps/18840430"},
        {"export_7/4711/Diary/page/1": "Diary", "export_8/4711/Letters/page/1": "Letters"},
        {"bag/data/kant/GT-PAGE/1": "kant", "bag/data/hume/OCR-D-OCR-TESS/1": "hume"},
        {"Bote/Volltext/1": "Bote", "Post/Volltext/1": "Post"},
        {"Herald/June/0001/alto": "Herald/June", "Herald/June/0002/alto": "Herald/June"},
        {"old/Diary/1": "Diary", "new/Diary/2": "Diary", "new/Letters/1": "Letters"},
    ],
)
def test_folder_is_the_volume_or_the_issue(tmp_path, folders):
    found, _ = records(tmp_path, {f"{name}.xml": alto(name) for name in folders})
    assert {record.text: record.meta["folder"] for record in found} == folders
    assert len({record.id for record in found}) == len(folders)


def test_plain_pages_are_filed_by_issue_too(tmp_path):
    names = ["sn1/1905/01/02/ed-1/seq-1/ocr.txt", "Anne/1851/a.txt"]
    found, _ = records(tmp_path, dict.fromkeys(names, "Text"))
    assert [record.meta["folder"] for record in found] == ["1851", "sn1/1905/01/02/ed-1"]


def test_a_folder_that_is_the_class_keeps_its_own_name(tmp_path):
    files = {"Herald/1/alto/a.xml": alto("a"), "Herald/2/alto/b.xml": alto("b")}
    found, _ = records(tmp_path, files, annotated=True, task="textcat")
    assert [record.meta["folder"] for record in found] == ["1", "2"]


def test_of_a_pages_copies_the_best_is_read_and_the_others_are_named(tmp_path):
    step = '<MetadataItem type="processingStep"/>'
    files = {
        "OCR-D-GT-PAGE/PAGE_17.xml": page(region("true"), scan="IMG/17.tif"),
        "OCR-D-GT-SEG/OCR-D-GT-SEG_2.xml": page(region(""), scan="IMG/20.tif", about=step * 5),
        "OCR-D-OCR/OCR-D-OCR_1.xml": page(region("trne"), scan="IMG/17.tif", about=step),
        "OCR-D-OCR/OCR-D-OCR_2.xml": page(region("mcnded"), scan="IMG/20.tif", about=step),
        "OCR-D-POST/OCR-D-POST_2.xml": page(region("mended"), scan="IMG/20.tif", about=step * 2),
    }
    found, ledger = records(tmp_path, files)
    assert [record.text for record in found] == ["true", "mended"]
    assert [e.item for e in ledger.entries] == [name.split("/")[1] for name in list(files)[1:4]]


def test_mets_tells_which_files_are_one_page(tmp_path):
    files = {"GT/a.xml": page(region("true")), "OCR/b.xml": page(region("trne"), scan="bin.png")}
    listed = (f'<file ID="{n[0]}"><FLocat x:href="{n}"/></file>' for n in files)
    files["mets.xml"] = f"""<mets xmlns:x="http://www.w3.org/1999/xlink">{"".join(listed)}
    <div TYPE="page" ID="p1"><fptr FILEID="G"/><fptr FILEID="O"/></div></mets>"""
    assert [record.text for record in records(tmp_path, files)[0]] == ["true"]


def test_pages_that_name_one_scan_are_no_copies_within_a_folder(tmp_path):
    files = {f"{group}/{n}.xml": page(region(n)) for group in ("page", "xml") for n in "12"}
    assert [record.text for record in records(tmp_path, files)[0]] == ["1", "2"]


EXPORT = {
    "Diary/page/1.xml": page(region("from PAGE")),
    "Diary/alto/1.xml": alto("from ALTO"),
    "Diary/txt/1.txt": "from text",
    "Diary/1.jpg": b"\xff\xd8",
    "Diary/sums.txt": f"{'0a' * 16}  Diary/1.jpg\r\n",
    "Diary.pdf": b"%PDF",
    "Diary.txt": "all pages",
    "bagit.txt": "BagIt-Version: 0.97",
    "letter.txt": "A letter",
}


def test_an_export_is_read_once_and_other_texts_beside_it_are_kept(tmp_path):
    found, ledger = records(tmp_path, EXPORT)
    assert [record.text for record in found] == ["from PAGE", "A letter"]
    assert {entry.kind for entry in ledger.entries} == {"extra file"}
    assert len({entry.file for entry in ledger.entries}) == len(EXPORT) - 2


def test_format_chooses_among_the_copies(tmp_path):
    assert [r.text for r in records(tmp_path, EXPORT, format="alto")[0]] == ["from ALTO"]
    assert "from text" in [r.text for r in records(tmp_path, EXPORT, format="texts")[0]]


def test_any_pdf_in_a_librarys_package_is_a_copy(tmp_path):
    files = {"no1/text/1.xml": alto("Page"), "no1/no1-mets.xml": "<mets/>", "no1/all.pdf": b"%PDF"}
    found, ledger = records(tmp_path, files)
    assert [record.text for record in found] == ["Page"]
    assert {entry.item: entry.kind for entry in ledger.entries}["all.pdf"] == "extra file"


def test_classes_may_come_from_pages_and_plain_texts_together(tmp_path):
    files = {"poor/a.xml": alto("a"), "poor/b.txt": "b", "rates/c.xml": page(region("c"))}
    found, _ = records(tmp_path, files, annotated=True, task="textcat")
    assert [(r.text, r.meta["folder"]) for r in found] == list(
        zip("abc", ["poor", "poor", "rates"], strict=True)
    )


def test_hocr_with_endless_nesting_is_refused(tmp_path):
    content = f"<html><div class='ocr_page'>{'<span>a' * 1500}</div></html>"
    with pytest.raises(InputError, match="never closed"):
        text_of(tmp_path, content, "p.hocr")


def test_hocr_words_stay_apart_after_one_that_is_not_closed(tmp_path):
    words = " ".join(f"<span class='ocrx_word'>{word}</span>" for word in ("a", "b<?", "c", "d"))
    content = f"<div class='ocr_page'><span class='ocr_line'>{words}</span></div>"
    assert text_of(tmp_path, content, "p.hocr") == "a b c d"
