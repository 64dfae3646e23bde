"""What `annotate` exports is no gold until a person says so, wherever the files are taken."""

import json
import shutil

import pytest
from lxml import etree

from spacy_fairtrain import InputError, read_corpus
from spacy_fairtrain.annotate.edits import remember_as_written, require_unedited
from spacy_fairtrain.annotate.exports import _write_brat
from spacy_fairtrain.annotate.tei import tei_with_names
from spacy_fairtrain.corpus.records import Annotation, Record
from spacy_fairtrain.schema import is_unchecked
from spacy_fairtrain.storage.sources import single_file

TEXTS = {
    "a": ("Ada went to Bath.", [Annotation("PER", 0, 3, "Ada"), Annotation("LOC", 12, 16, "Bath")]),
    "b": ("Rain fell on Tom.", []),
}
both_formats = pytest.mark.parametrize("format", ["brat", "tei"])


def exported(tmp_path, format):
    folder = tmp_path / "annotations" / format
    folder.mkdir(parents=True)
    documents = [(None, Record(name, text, name), spans) for name, (text, spans) in TEXTS.items()]
    if format == "brat":
        _write_brat(documents, folder, [])
    for _, record, spans in documents if format == "tei" else ():
        marked = tei_with_names(None, [(record, spans)], "editor", [])
        (folder / f"{record.id}.xml").write_bytes(marked)
    remember_as_written(folder)
    return folder


def labelled_files(folder):
    return sorted([*folder.glob("*.ann"), *folder.glob("*.xml")])


def edit(path, old, new):
    assert old in path.read_text("utf-8")
    path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")


def unchecked(source, **keys):
    return [is_unchecked(doc) for doc in read_corpus(source, **keys)]


def zipped(folder):
    return shutil.make_archive(folder.parent / "sent", "zip", folder)


def renamed(folder):
    (folder / ".as-written.json").unlink()
    for path in folder.glob("[ab].*"):
        path.rename(path.with_stem(f"{path.stem} - Copy"))
    return folder


def saved_on_windows(folder):
    for path in labelled_files(folder):
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    return folder


def tidied(folder):
    for path in folder.glob("*.ann"):
        path.write_text("\n\n".join(reversed(path.read_text().splitlines())))
    for path in folder.glob("*.xml"):
        tree = etree.parse(path)
        etree.indent(tree)
        tree.write(path, encoding="utf-16")
    return folder


@both_formats
@pytest.mark.parametrize("handle", [zipped, renamed, saved_on_windows, tidied])
def test_moving_or_saving_an_export_does_not_check_it(tmp_path, format, handle):
    assert unchecked(handle(exported(tmp_path, format))) == [True, True]


@both_formats
def test_one_word_says_that_a_file_is_checked(tmp_path, format):
    folder = exported(tmp_path, format)
    edit(labelled_files(folder)[1], "unchecked", "checked")
    assert unchecked(folder) == [True, False]
    with pytest.raises(InputError, match="'b.(ann|xml)' changed"):
        require_unedited(folder.parent)


@both_formats
def test_one_correction_does_not_say_that_the_rest_was_read(tmp_path, format):
    folder = exported(tmp_path, format)
    edit(labelled_files(folder)[0], "LOC", "ORG")
    with pytest.raises(InputError, match="'a'.*edited.*'checked'.*`unfinished_texts: keep`"):
        read_corpus(folder)
    assert unchecked(folder, unfinished_texts="keep") == [False, True]
    edit(labelled_files(folder)[0], "unchecked", "checked")
    assert [span.label_ for span in read_corpus(folder)[0].ents] == ["PER", "ORG"]
    assert unchecked(folder) == [False, True]


def test_a_note_in_brat_says_that_a_file_is_checked(tmp_path):
    folder = exported(tmp_path, "brat")
    with (folder / "a.ann").open("a") as file:
        file.write("#2\tAnnotatorNotes T1\tAll checked\n")
    assert unchecked(folder) == [False, True]


@both_formats
def test_an_export_without_its_hidden_file_is_not_replaced(tmp_path, format):
    folder = exported(tmp_path, format)
    require_unedited(folder.parent)
    with pytest.raises(InputError, match="may have changed"):
        require_unedited(renamed(folder).parent)


def test_a_checked_file_that_is_annotated_again_is_unchecked_again(tmp_path):
    path = exported(tmp_path, "tei") / "b.xml"
    edit(path, "unchecked", "checked")
    found = [(Record("b", TEXTS["b"][0], ""), [Annotation("PER", 13, 16)])]
    (tmp_path / "c.xml").write_bytes(tei_with_names(single_file(path), found, "editor", []))
    assert unchecked(tmp_path / "c.xml") == [True]


@pytest.mark.parametrize("checked", [0, 1])
def test_exports_that_are_gathered_into_one_file_are_each_checked_alone(tmp_path, checked):
    paths = labelled_files(exported(tmp_path, "tei"))
    edit(paths[checked], "unchecked", "checked")
    corpus = etree.Element("teiCorpus")
    corpus.extend(etree.parse(path).getroot() for path in paths)
    corpus.append(etree.fromstring("<TEI><text><p>By <name>Eve</name></p></text></TEI>"))
    (tmp_path / "all.xml").write_bytes(etree.tostring(corpus))
    assert unchecked(tmp_path / "all.xml") == [checked != 0, checked != 1, False]


def test_a_brat_export_that_has_lost_its_comments_is_no_gold(tmp_path):
    folder = exported(tmp_path, "brat")
    (folder / "a.ann").write_text((folder / "a.ann").read_text().split("\n", 1)[1])
    for source in (folder, zipped(folder)):
        with pytest.raises(InputError, match="'a'.*`annotate` exported"):
            read_corpus(source)


def test_an_exported_file_keeps_its_name(tmp_path):
    names = ["Bronte\u0308, Anne (1847)", "A-long-title" * 8, "../a:1"]
    _write_brat([(None, Record(name, "a", ""), []) for name in names], tmp_path, [])
    assert {path.stem for path in tmp_path.glob("*.txt")} == {*names[:2], "_a_1"}


def without_marks(folder):
    """Make an export what the first releases wrote."""
    for path in [*folder.glob("*.ann"), *folder.glob("*.conf")]:
        lines = path.read_text().splitlines(keepends=True)
        path.write_text("".join(line for line in lines if line[0] != "#"), newline="")
    for path in folder.glob("*.xml"):
        tree = etree.parse(path)
        tree.find(".//{*}resp").text = "Model-labelled names, unchecked"
        if tree.find(".//{*}rs") is None:
            etree.strip_elements(tree, "{*}respStmt")
        tree.write(path)
    remember_as_written(folder)
    return folder


def test_the_first_brat_exports_are_recognised(tmp_path):
    folder = saved_on_windows(without_marks(exported(tmp_path, "brat")))
    assert unchecked(folder) == [True, True]
    with pytest.raises(InputError, match="`annotate` exported.*`unchecked`"):
        read_corpus(zipped(folder))
    edit(folder / "a.ann", "LOC", "ORG")
    assert unchecked(folder) == [False, True]


def test_the_first_tei_exports_are_recognised(tmp_path):
    folder = without_marks(exported(tmp_path, "tei"))
    assert unchecked(folder) == unchecked(zipped(folder)) == [True, True]
    edit(folder / "a.xml", "LOC", "ORG")
    assert unchecked(folder, unfinished_texts="keep") == [False, True]


def test_the_table_of_annotations_is_no_gold_as_a_source_or_as_metadata(tmp_path):
    table = tmp_path / "annotations.csv"
    table.write_text(
        "document,file,label,start,end,text,context,score,checked\n"
        "a,a.txt,x,,,,One text,0.9,\nb,b.txt,y,,,,Another,0.8,yes\n"
    )
    assert unchecked(table, task="textcat", text="context") == [True, False]
    rows = [{"id": "a", "text": "One text"}, {"id": "b", "text": "Another"}]
    (tmp_path / "texts.json").write_text(json.dumps(rows))
    joined = {"table": str(table), "key": "document"}
    assert unchecked(tmp_path / "texts.json", task="textcat", metadata=joined) == [True, False]
