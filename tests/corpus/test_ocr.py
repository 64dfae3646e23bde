"""ALTO, PAGE and hOCR as running text."""

import pytest

from spacy_fairtrain import InputError, read_corpus
from spacy_fairtrain.corpus.readers.ocr import Line, PageText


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
    ],
)
def test_a_broken_word_is_joined_and_nothing_else(lines, text):
    page = PageText()
    page.add_block(map(Line, lines))
    assert page.text == text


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
