"""Random documents, written as each tool would write them, must read back to the same spans."""

import json
import tempfile
from pathlib import Path
from xml.sax.saxutils import escape

import pytest
import spacy
from helpers import write_jsonl
from hypothesis import given
from hypothesis import strategies as st

from spacy_fairtrain import InputError
from spacy_fairtrain.config.corpus_file import Reading
from spacy_fairtrain.corpus.convert import convert

NLP = spacy.blank("xx")
WORDS = ["Anna", "𐌲𐌿𐌸", "e\u0301te\u0301", "שלום", "مدينة", "😀", "北京", "a<b", "x|y[1]", "of"]


@st.composite
def documents(draw, gaps=(" ", " ", "\n", "\r\n", "  ")):
    """The text, its words' offsets and some of them as labelled spans."""
    text, words, spans = "", [], []
    for word in draw(st.lists(st.sampled_from(WORDS), min_size=1, max_size=12)):
        text += draw(st.sampled_from(gaps)) if text else ""
        words.append((len(text), len(text) + len(word)))
        text += word
        choice = draw(st.sampled_from(["PER", "LOC", "extend", None])) if spans else "PER"
        if choice == "extend" and spans[-1][1] == words[-2][1]:
            spans[-1] = (spans[-1][0], len(text), spans[-1][2])
        elif choice in ("PER", "LOC"):
            spans.append((*words[-1], choice))
    return text, words, spans


def counted(text, at, reading):
    before = text[:at].replace("\r\n", "\n") if "crlf" in reading else text[:at]
    return len(before.encode("utf-16-le")) // 2 if "utf16" in reading else len(before)


def shifted(text, spans, reading):
    return [(counted(text, a, reading), counted(text, b, reading), label) for a, b, label in spans]


def jsonl(folder, text, words, spans, reading):
    items = [{"start": a, "end": b, "label": label} for a, b, label in spans]
    write_jsonl(folder / "a.jsonl", [{"text": text, "spans": items}])


def quoted(text, spans, reading):
    pairs = zip(spans, shifted(text, spans, reading), strict=True)
    return [
        ({"start": start, "end": end, "text": text[a:b]}, label)
        for (a, b, _), (start, end, label) in pairs
    ]


def prodigy(folder, text, words, spans, reading):
    items = [span | {"label": label} for span, label in quoted(text, spans, reading)]
    write_jsonl(folder / "a.jsonl", [{"text": text, "spans": items, "answer": "accept"}])


def doccano(folder, text, words, spans, reading):
    write_jsonl(folder / "a.jsonl", [{"text": text, "label": shifted(text, spans, reading)}])


def labelstudio(folder, text, words, spans, reading):
    results = [
        {"from_name": "label", "value": span | {"labels": [label]}}
        for span, label in quoted(text, spans, reading)
    ]
    task = {"data": {"text": text}, "annotations": [{"result": results}]}
    (folder / "a.json").write_text(json.dumps([task]))


def brat(folder, text, words, spans, reading):
    lines = []
    for number, (start, end, label) in enumerate(spans, 1):
        parts = [(a, b, "") for a, b in words if start <= a < end]
        if "\n" not in text[start:end]:
            parts = [(start, end, "")]
        offsets = ";".join(f"{a} {b}" for a, b, _ in shifted(text, parts, reading))
        lines.append(f"T{number}\t{label} {offsets}\t{' '.join(text[a:b] for a, b, _ in parts)}\n")
    (folder / "a.txt").write_bytes(text.encode())
    (folder / "a.ann").write_bytes("".join(lines).encode())


def webanno(folder, text, words, spans, reading):
    def escaped(piece):
        return piece.replace("|", r"\|").replace("[", r"\[").replace("]", r"\]")

    lines = ["#FORMAT=WebAnno TSV 3.3", "#T_SP=custom.NamedEntity|identifier|value", "", ""]
    lines += [f"#Text={escaped(line)}".replace("\r", r"\r") for line in text.split("\n")]
    for number, (a, b) in enumerate(words, 1):
        tags = [f"{label}[{n}]" for n, (x, y, label) in enumerate(spans, 1) if x <= a < y]
        place = f"{counted(text, a, reading)}-{counted(text, b, reading)}"
        lines.append("\t".join([f"1-{number}", place, escaped(text[a:b]), "_", *(tags or "_")]))
    (folder / "a.tsv").write_bytes("\n".join(lines).encode())


def xmi(folder, text, words, spans, reading):
    cassis = pytest.importorskip("cassis")
    types = cassis.TypeSystem()
    entity = types.create_type("custom.NamedEntity")
    types.create_feature(entity, "value", "uima.cas.String")
    types.to_xml(folder / "TypeSystem.xml")
    items = "".join(
        f'<custom:NamedEntity xmi:id="{n}" sofa="1" begin="{a}" end="{b}" value="{label}"/>'
        for n, (a, b, label) in enumerate(shifted(text, spans, reading), 2)
    )
    sofa = escape(text, {"\n": "&#10;", "\r": "&#13;"})
    members = " ".join(str(n + 2) for n in range(len(spans)))
    (folder / "a.xmi").write_text(
        '<xmi:XMI xmlns:xmi="http://www.omg.org/XMI" xmlns:cas="http:///uima/cas.ecore" '
        f'xmlns:custom="http:///custom.ecore" xmi:version="2.0">{items}'
        f'<cas:Sofa xmi:id="1" sofaNum="1" sofaID="_InitialView" sofaString="{sofa}"/>'
        f'<cas:View sofa="1" members="{members}"/></xmi:XMI>',
        "utf-8",
    )


def read_back(write, document, reading, **options):
    with tempfile.TemporaryDirectory() as folder:
        write(Path(folder), *document, reading)
        (doc,) = convert(Reading(source=folder, task="ner", **options), nlp=NLP).docs
    return doc.text, [(span.start_char, span.end_char, span.label_) for span in doc.ents]


@pytest.mark.parametrize(
    ("write", "reading"),
    [
        (jsonl, "characters"),
        (brat, "characters"),
        (prodigy, "characters"),
        (labelstudio, "characters"),
        (webanno, "utf16"),
        (xmi, "utf16"),
    ],
)
@given(document=documents())
def test_offsets_read_back(write, reading, document):
    assert read_back(write, document, reading) == (document[0], document[2])


@pytest.mark.parametrize("reading", ["utf16", "crlf", "utf16-crlf"])
@pytest.mark.parametrize("write", [brat, prodigy, labelstudio, doccano])
@given(document=documents())
def test_other_counts_are_repaired_or_refused(write, reading, document):
    text, _, spans = document
    try:
        found = read_back(write, document, reading)[1]
    except InputError as error:
        assert "`offsets`" in str(error)
        found = read_back(write, document, reading, offsets=reading)[1]
    if write is doccano and found == shifted(text, spans, reading):
        return  # with no quoted text, offsets that fall between words are taken as they are
    assert [(text[a:b].split(), label) for a, b, label in found] == [
        (text[a:b].split(), label) for a, b, label in spans
    ]


@given(document=documents())
def test_tei_names_read_back(document):
    text, _, spans = document

    def tei(folder, *_):
        body, at = "", 0
        for start, end, label in spans:
            body += f'{escape(text[at:start])}<rs type="{label}">{escape(text[start:end])}</rs>'
            at = end
        body += escape(text[at:])
        (folder / "a.xml").write_bytes(f"<TEI><text><p>{body}</p></text></TEI>".encode())

    running, found = read_back(tei, document, "")
    assert running == " ".join(text.split())
    assert [(running[a:b], label) for a, b, label in found] == [
        (" ".join(text[a:b].split()), label) for a, b, label in spans
    ]
