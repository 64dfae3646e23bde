"""Tables, metadata, annotators and limits."""

import codecs
import random
import re
import zipfile

import numpy as np
import pandas as pd
import pytest
import spacy
from helpers import CASES, spans_in, write_jsonl
from spacy.tokens import DocBin
from spacy.training import offsets_to_biluo_tags

from spacy_fairtrain import InputError, read_corpus
from spacy_fairtrain.config.corpus_file import Reading, load_corpus_file
from spacy_fairtrain.corpus.convert import convert
from spacy_fairtrain.corpus.docbins import STORED, write_docs
from spacy_fairtrain.storage import sources
from spacy_fairtrain.tasks.annotations import krippendorff_alpha

CLEAN = (
    'text,label,gender\n"Für Anna, bitte",NA,female\nZwei Brote,007,male\nDrei Äpfel,NA,female\n'
)
READ = [
    ("Für Anna, bitte", "NA", "female"),
    ("Zwei Brote", "007", "male"),
    ("Drei Äpfel", "NA", "female"),
]


def classes(path, **options):
    return [
        (doc.text, max(doc.cats, key=doc.cats.get), doc.user_data["meta"]["gender"])
        for doc in read_corpus(path, task="textcat", groups=["gender"], **options)
    ]


def converted(source, task="ner", **keys):
    return convert(Reading(source=str(source), task=task, **keys))


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode(),
        CLEAN.replace("\n", "\r\n").encode("cp1252"),
        CLEAN.replace("\n", "\r").encode("utf-8-sig"),
        codecs.BOM_UTF16_LE + CLEAN.replace(",", "\t").replace("\t ", ", ").encode("utf-16-le"),
        ("sep=;\n" + CLEAN.replace(",", ";").replace("; ", ", ")).encode(),
        ("My letters,,\n,,\n" + CLEAN.replace("\nZ", "\n,,\n\nZ")).encode(),
        CLEAN.replace("text,label,gender", " Text , LABEL,Gender ").encode(),
        CLEAN.replace("Äpfel,NA,female", "Äpfel, NA. ,Female ").encode(),
    ],
)
def test_a_table_reads_alike_however_it_was_saved(tmp_path, data):
    (tmp_path / "a.csv").write_bytes(data)
    assert classes(tmp_path / "a.csv") == READ


@pytest.mark.parametrize("suffix", ["xlsx", "ods"])
def test_the_sheet_is_found_by_its_header(tmp_path, suffix):
    with pd.ExcelWriter(tmp_path / f"a.{suffix}") as book:
        pd.DataFrame({"code": ["NA"], "meaning": ["a note"]}).to_excel(book, sheet_name="codes")
        frame = pd.DataFrame(READ, columns=["text", "label", "gender"]).assign(year=[1850, 0, 7.5])
        frame.to_excel(book, sheet_name="data", index=False, startrow=2)
    assert classes(tmp_path / f"a.{suffix}") == READ
    docs = read_corpus(tmp_path / f"a.{suffix}", task="textcat")
    assert [doc.user_data["meta"]["year"] for doc in docs] == ["1850", "0", "7.5"]


@pytest.mark.parametrize(
    ("content", "task", "words"),
    [
        ("text,label\na,x\nb, c,y\n", "textcat", "line 3: The row has 3 cells"),
        ('text,label\na,x\n"b,y\nc,x\n', "textcat", "line 3.*quotation mark"),
        ("text,label\na,1.250\nb,2.500\n", "regression", "decimals or thousands"),
        ("text,label\na,12\nb,soon\n", "regression", "line 3: 'soon' is no number"),
        ("text,label,Label\na,x,y\n", "textcat", "'label' twice"),
    ],
)
def test_an_unclear_table_is_refused_with_its_cause(tmp_path, content, task, words):
    (tmp_path / "a.csv").write_text(content)
    with pytest.raises(InputError, match=words):
        read_corpus(tmp_path / "a.csv", task=task)


def test_rows_without_text_or_label_are_counted(tmp_path):
    (tmp_path / "a.csv").write_text("text,label\na,x\n,y\nc,\nd,y\n")
    conversion = converted(tmp_path / "a.csv", "textcat")
    assert conversion.summary["annotations"] == {"read": 3, "kept": 2, "repaired": 0, "left_out": 1}
    left_out = [(e.line, e.reason) for e in conversion.ledger.entries if e.kind == "document"]
    assert left_out == [(3, "it has no text"), (4, "it has no label")]


def test_numbers_are_read_as_typed_and_a_row_of_totals_is_no_text(tmp_path):
    (tmp_path / "a.csv").write_text("text;label\na;1.850,5\nb;－７，５\nTotal;1843\n", "utf-8")
    conversion = converted(tmp_path / "a.csv", "regression")
    assert [doc.cats["value"] for doc in conversion.docs] == [1850.5, -7.5]
    assert conversion.ledger.entries[0].reason == "it is a row of totals"


def test_texts_take_metadata_from_folder_name_and_table(tmp_path):
    for name in ("poem/a_1851", "poem/b_1869", "letter/c_1870"):
        (tmp_path / "texts" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "texts" / f"{name}.txt").write_text(f"The text {name}.")
    (tmp_path / "m.csv").write_text("File;Born\nA_1851.txt;3 May 1801\nc_1870;1822-01-31\nd;1800\n")
    conversion = converted(
        tmp_path / "texts" / "*" / "*.txt",
        "textcat",
        metadata={"table": str(tmp_path / "m.csv"), "filename": r"_(?P<year>\d+)"},
        derive={"decade": {"from": "year", "bins": 10}, "age": {"from": "born", "bins": [1810]}},
    )
    metas = [doc.user_data["meta"] for doc in conversion.docs]
    assert [doc.cats["poem"] for doc in conversion.docs] == [0, 1, 1]
    assert [meta["decade"] for meta in metas] == ["1870–1879", "1850–1859", "1860–1869"]
    assert [meta["age"] for meta in metas] == ["1810 and over", "under 1810", ""]
    assert sorted(entry.item for entry in conversion.ledger.entries) == ["b_1869", "d"]


def test_tei_header_paths_give_metadata(tmp_path):
    (tmp_path / "a.xml").write_text(
        '<TEI xmlns="http://www.tei-c.org/ns/1.0"><teiHeader><person sex="2"/></teiHeader>'
        "<text><p><persName>Ada</persName></p></text></TEI>"
    )
    (doc,) = read_corpus(tmp_path, metadata={"header": {"sex": ".//person/@sex"}})
    assert doc.user_data["meta"] == {"sex": "2"}


def test_of_overlapping_entities_the_longest_stays(tmp_path):
    spans = [[0, 4, "LOC"], [0, 12, "ORG"], [5, 17, "X"]]
    path = write_jsonl(tmp_path / "a.jsonl", [{"text": "York Minster bell", "spans": spans}])
    conversion = converted(path)
    assert spans_in(conversion.docs) == [["York Minster", "ORG"]]
    assert conversion.summary["annotations"]["left_out"] == 2
    assert len(spans_in(read_corpus(path, task="spancat"))) == 3


def test_a_docbin_keeps_its_tokens_and_user_data(tmp_path):
    doc = spacy.tokens.Doc(spacy.blank("xx").vocab, ["New York", "is", "far", "."])
    doc.ents, doc.user_data["meta"] = [doc.char_span(0, 8, "LOC")], {"year": 1850}
    DocBin(store_user_data=True, docs=[doc]).to_disk(tmp_path / "a.spacy")
    (read,) = read_corpus(tmp_path / "a.spacy")
    assert [token.text for token in read] == ["New York", "is", "far", "."]
    assert (spans_in([read]), read.user_data["meta"]) == ([["New York", "LOC"]], {"year": "1850"})


@pytest.mark.parametrize("task", ["ner", "spancat", "tagger"])
def test_our_docbins_hold_what_spacys_do(tmp_path, task):
    case = "conllu-multiword-empty-node" if task == "tagger" else "tei-nested-names"
    (source,) = (path for path in (CASES / case).iterdir() if path.name != "expected.json")
    docs = read_corpus(source, task=task)
    write_docs(tmp_path / "a.spacy", docs)
    peer = DocBin(STORED, store_user_data=True, docs=docs).to_bytes()
    ours, theirs = (
        [(d.to_json(), d.user_data) for d in DocBin().from_bytes(data).get_docs(spacy.Vocab())]
        for data in ((tmp_path / "a.spacy").read_bytes(), peer)
    )
    assert ours == theirs and ours[0][1]["id"]


@pytest.mark.parametrize("scheme", [{}, {"L": "E", "U": "S"}, {"L": "I", "U": "B"}])
def test_tag_schemes_agree_with_spacys_own_encoding(tmp_path, scheme):
    doc = spacy.blank("xx")("Ada Byron King Mary met in Bath")
    spans = [(0, 14, "PER"), (15, 19, "PER"), (27, 31, "LOC")]
    tags = [scheme.get(tag[0], tag[0]) + tag[1:] for tag in offsets_to_biluo_tags(doc, spans)]
    (tmp_path / "a.txt").write_text(
        "".join(f"{w} {tag}\n" for w, tag in zip(doc, tags, strict=True))
    )
    assert spans_in(read_corpus(tmp_path)) == [[doc.text[a:b], label] for a, b, label in spans]


def test_annotators_vote_and_their_agreement_is_given(tmp_path):
    marks = {"a": [[0, 3, "PER"], [7, 11, "LOC"]], "b": [[0, 3, "PER"]], "c": [[0, 3, "PER"]]}
    rows = [{"text": "Ada in Bath", "spans": s, "annotator": who} for who, s in marks.items()]
    conversion = converted(write_jsonl(tmp_path / "a.jsonl", rows))
    assert spans_in(conversion.docs) == [["Ada", "PER"]]
    assert conversion.summary["agreement"]["value"] == pytest.approx(2 * 3 / (3 + 3 + 2))


def test_alpha_matches_krippendorffs_worked_example():
    """Four observers and twelve units, from "Computing Krippendorff's Alpha-Reliability"."""
    observers = ["123321412...", "1233224125.3", ".3332342251.", "12332441251."]
    items = [
        [int(value) for value in unit if value != "."] for unit in zip(*observers, strict=True)
    ]
    assert krippendorff_alpha(items) == pytest.approx(0.743, abs=5e-4)
    assert krippendorff_alpha(items, interval=True) == pytest.approx(0.849, abs=5e-4)


def test_several_formats_ask_for_the_option(tmp_path):
    write_jsonl(tmp_path / "a.jsonl", [{"text": "Ada", "spans": [[0, 3, "PER"]]}])
    (tmp_path / "b.conll").write_text("Bath B-LOC\nis O\n")
    with pytest.raises(InputError, match="several formats.*`format`"):
        read_corpus(tmp_path)
    assert spans_in(read_corpus(tmp_path, format="conll")) == [["Bath", "LOC"]]


def test_an_archive_writes_nothing(tmp_path):
    (tmp_path / "in").mkdir()
    with zipfile.ZipFile(tmp_path / "in" / "a.zip", "w") as archive:
        archive.writestr("../outside.conll", "Bath B-LOC\nis O\n")
    assert spans_in(read_corpus(tmp_path / "in" / "a.zip")) == [["Bath", "LOC"]]
    assert [path.name for path in tmp_path.rglob("*.*")] == ["a.zip"]


def test_an_archive_that_unpacks_to_too_much_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.txt", b" " * 2 * sources.STREAM_FROM_BYTES)
    with pytest.raises(InputError, match="unpacks to more than the limit"):
        read_corpus(tmp_path / "a.zip")


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "a.jsonl").open("wb") as stream:
        stream.truncate(sources.MAX_FILE_BYTES + 1)
    with pytest.raises(InputError, match="over the limit"):
        read_corpus(tmp_path / "a.jsonl")


def test_xml_reads_no_other_file(tmp_path):
    (tmp_path / "private.txt").write_text("private words")
    (tmp_path / "a.xml").write_text(
        f'<!DOCTYPE TEI [<!ENTITY e SYSTEM "{(tmp_path / "private.txt").as_uri()}">]>'
        "<TEI><text><persName>Ada &e;</persName></text></TEI>"
    )
    with pytest.raises(InputError, match="other files are never read"):
        read_corpus(tmp_path / "a.xml")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", '[{"text": ' + "[" * 100_000),
        ("a.xml", "<TEI><text>" + "<hi>" * 999 + "x" + "</hi>" * 999 + "</text></TEI>"),
    ],
    ids=["json", "xml"],
)
def test_deep_nesting_is_refused(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match="(?i)nesting|depth"):
        read_corpus(tmp_path / name)


def test_a_misspelt_key_gets_its_line_and_the_right_name(tmp_path):
    (tmp_path / "a.yml").write_text("source: a\ntask: ner\nlang: no\ngruops: [x]\n")
    with pytest.raises(InputError, match="line 4.*Did you mean 'groups'"):
        load_corpus_file(tmp_path / "a.yml")
    (tmp_path / "a.yml").write_text("source: a\ntask: ner\nlang: no\nlabels: {007: yes}\n")
    corpus = load_corpus_file(tmp_path / "a.yml")
    assert (corpus.lang, corpus.labels) == ("no", {"007": "yes"})


def test_many_numbers_are_binned_into_quarters(tmp_path):
    rng = random.Random(0)
    rows = [
        {"text": f"t{n}", "label": "x", "ocr": f"0,{rng.randrange(10, 99)}"} for n in range(200)
    ]
    docs = read_corpus(write_jsonl(tmp_path / "a.jsonl", rows), task="textcat", groups=["ocr"])
    sizes = np.unique([doc.user_data["meta"]["ocr"] for doc in docs], return_counts=True)[1]
    assert len(sizes) == 4 and sizes.min() > 40


@pytest.mark.parametrize("text", ["§ 12. «Tbe Kiug» 5° — ¬", "−3.5", "Ã la bataille Â§", "ſo ſaid"])
def test_valid_utf8_is_read_as_utf8(tmp_path, text):
    (tmp_path / "a.txt").write_text(f"{text}\n" * 3, "utf-8")
    assert read_corpus(tmp_path, annotated=False)[0].text.split("\n")[0] == text


def test_an_assumed_encoding_is_named_and_a_mixture_refused(tmp_path):
    (tmp_path / "a.csv").write_bytes(CLEAN.encode("cp1252"))
    assert "Windows-1252" in converted(tmp_path, "textcat").summary["changes"][0]["reason"]
    assert not converted(tmp_path, "textcat", encoding="cp1252").summary["changes"]
    (tmp_path / "a.csv").write_bytes(CLEAN.encode() + b"One stray \xe9,x\n")
    with pytest.raises(InputError, match="name its `encoding`"):
        converted(tmp_path, "textcat")


def test_a_contraction_keeps_its_written_form(tmp_path):
    words = [
        ("1", "Rue", "B-LOC"),
        ("2-3", "du", ""),
        ("2", "de", "I-LOC"),
        ("3", "le", "I-LOC"),
        ("4", "Bac", "I-LOC"),
    ]
    lines = [
        "\t".join([n, word, "_", "X", *"_____", f"NER={tag}" if tag else "_"])
        for n, word, tag in words
    ]
    (tmp_path / "a.conllu").write_text("\n".join(lines) + "\n")
    assert spans_in(read_corpus(tmp_path)) == [["Rue du Bac", "LOC"]]
    assert read_corpus(tmp_path, task="tagger", annotated=False)[0].text == "Rue du Bac"
    (change,) = converted(tmp_path, "tagger").summary["changes"]
    assert change["caution"] and "was divided" in change["reason"]


def test_our_own_passages_are_read_as_their_documents(tmp_path):
    text = "Ada wrote a letter today. " * 20
    spans = [[at, at + 3, "PER"] for at in range(0, len(text), 26)]
    rows = [{"id": name, "text": text + name, "spans": spans} for name in "ab"]
    passages = converted(write_jsonl(tmp_path / "a.jsonl", rows), passage_characters=60).docs
    write_docs(tmp_path / "test.spacy", passages)
    docs = read_corpus(tmp_path / "test.spacy")
    assert len(passages) > 10
    assert [(doc.user_data["id"], doc.text) for doc in docs] == [(r["id"], r["text"]) for r in rows]
    assert [[span.start_char, span.end_char, "PER"] for span in docs[1].ents] == spans


@pytest.mark.parametrize(
    ("name", "good", "bad", "task"),
    [
        ("a.conll", "Ada B-PER\nis O\nhere O\n", "lost\n", "ner"),
        ("a.conllu", "1\tAda" + "\t_" * 8 + "\n", "2\tlost\n", "tagger"),
        ("a.jsonl", '{"text": "a", "spans": []}\n', '{"text": "cut\n', "ner"),
        (
            "a.jsonl",
            '{"text": "a", "spans": []}\n',
            '{"text": "a", "spans": [[0, 9, "X"]]}\n',
            "ner",
        ),
        ("a.csv", "a,1\n", "a,soon\n", "regression"),
        ("a.csv", "a,x\n", "a,b,x\n", "textcat"),
    ],
)
def test_many_faulty_lines_are_counted_and_several_shown(tmp_path, name, good, bad, task):
    header = "text,label\n" if name == "a.csv" else ""
    (tmp_path / name).write_text(header + (good * 3 + bad) * 12)
    with pytest.raises(InputError, match="12 such faults") as error:
        read_corpus(tmp_path / name, task=task)
    assert len(set(re.findall(r"line (\d+):", str(error.value)))) == 5


def test_chinese_gets_advice_that_works(tmp_path):
    path = write_jsonl(tmp_path / "a.jsonl", [{"text": "孔子生於魯國。", "spans": [[0, 2, "PER"]]}])
    for tokens in ("language", "fine"):
        assert "`lang: zh`" in converted(path, tokens=tokens).summary["token_advice"]
    assert converted(path, lang="zh").summary["annotations"]["kept"] == 1
    with pytest.raises(InputError, match="does not suit 'zh'"):
        converted(path, lang="zh", tokens="fine")


def test_a_derived_field_is_the_group_in_any_letter_case(tmp_path):
    rows = [{"text": f"t{n}", "label": "xy"[n % 2], "Year": 1790 + 5 * n} for n in range(4)]
    derive = {"year": {"from": "Year", "bins": 100}}
    docs = converted(
        write_jsonl(tmp_path / "a.jsonl", rows), "textcat", derive=derive, groups=["Year"]
    ).docs
    assert {doc.user_data["meta"]["Year"] for doc in docs} == {"1700–1799", "1800–1899"}


def test_a_setting_that_no_file_can_use_is_named(tmp_path):
    (tmp_path / "a.csv").write_text(CLEAN, "utf-8")
    changes = converted(tmp_path, "textcat", elements=["rs"], labels={"Nx": "y"}).summary["changes"]
    reasons = " ".join(change["reason"] for change in changes if change["caution"])
    assert "`elements` has no effect" in reasons and "'Nx', which no annotation has" in reasons
