"""Word, PDF, HTML, EPUB and Markdown, alone and among other files, and `fairtrain read`."""

import contextlib
import gzip
import json
import random
import shutil

import pytest
from document_files import SCAN, draw, para, run, write_docx, write_epub, write_pdf
from helpers import write_jsonl

from spacy_fairtrain import InputError, read_corpus, read_texts
from spacy_fairtrain.cli import main
from spacy_fairtrain.corpus.read_texts import pool_settings, pool_texts
from spacy_fairtrain.storage import sources


def read(path, **keys):
    """Return the texts, and the ledger's entries."""
    entries = []
    return list(pool_texts(pool_settings(path, None, keys), entries.append)), entries


def text_and_left_out(path):
    (document,), entries = read(path)
    return document.text, {entry.item for entry in entries}


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def test_word_gives_the_text_that_its_author_sees(tmp_path):
    box = f"<w:txbxContent>{para('In a box.')}</w:txbxContent>"
    body = [
        para('<w:pPr><w:framePr w:dropCap="drop"/></w:pPr>', "M"),
        para(
            "rs Har",
            "low left ",
            "<w:del><w:r><w:delText>Leeds</w:delText></w:r></w:del>",
            f"<w:ins>{run('York')}</w:ins>",
            '<w:r><w:footnoteReference w:id="2"/></w:r>',
            run(" secretly", "<w:vanish/>"),
            f"<w:r><mc:AlternateContent><mc:Choice><w:drawing>{box}</w:drawing></mc:Choice>"
            f"<mc:Fallback><w:pict>{box}</w:pict></mc:Fallback></mc:AlternateContent></w:r>",
            " in ",
            f'<w:fldSimple w:instr="DATE">{run("1851")}</w:fldSimple>',
            ".",
        ),
        para("Anna", '<w:r><w:br w:type="page"/></w:r>', "Holm &lt;sic&gt;"),
        "<w:tbl>"
        + f"<w:tr><w:tc>{para('Ada')}</w:tc><w:tc>{para('Bath')}</w:tc></w:tr>" * 2
        + "</w:tbl>",
    ]
    path = write_docx(
        tmp_path / "a.docx",
        "".join(body),
        footnotes=("footnotes", f'<w:footnote w:id="2">{para("By coach.")}</w:footnote>'),
        header1=("hdr", para("Harlow papers")),
        comments=("comments", f'<w:comment w:id="1">{para("Is this right?")}</w:comment>'),
    )
    assert text_and_left_out(path) == (
        "Mrs Harlow left York in 1851.\n\nIn a box.\n\nAnna\nHolm <sic>\n\n"
        "Ada\tBath\n\nAda\tBath\n\nBy coach.",
        {"Leeds", "secretly", "Harlow papers", "Is this right?"},
    )


def test_html_gives_the_text_that_a_browser_shows(tmp_path):
    page = """<title>T</title><style>p {}</style><nav>Home</nav><script>x = "<p>no";</script>
    <h1>Řehoř</h1><p>Mrs <b>Har</b>low<sup><a href="#n">1</a></sup> left
    Ox&shy;ford<span class="pagenum">[12]</span> &amp; Bath.<br>Then<!-- no --> York<p hidden>Gone
    <ul><li>Ada<li>Anna</ul><pre>a  b\nc</pre></body></html><p>Last.
    <footer><a href="/">Imprint</a></footer>"""
    assert text_and_left_out(write(tmp_path / "a.html", page)) == (
        "Řehoř\n\nMrs Harlow left Oxford & Bath.\nThen York\n\nAda\nAnna\n\na  b\nc\n\nLast.",
        {"Home", "1", "[12]", "Gone", "Imprint"},
    )


def test_html_is_read_in_its_declared_encoding_and_to_its_end(tmp_path):
    page = '<meta charset="windows-1250"><p>Dvořák ' + "<font>a " * 400 + "end"
    text, _ = text_and_left_out(write(tmp_path / "a.html", page.encode("cp1250")))
    assert text == "Dvořák " + "a " * 400 + "end"
    with pytest.raises(InputError, match="cannot be read to its end"):
        read(write(tmp_path / "b.html", "<font>a " * 5_000))


def test_markdown_loses_its_marks_and_no_word(tmp_path):
    source = (
        "---\nyear: 0851\n---\n# A letter\n\n*Ada* wrote[^1] to [Anna](http://x.org) <illegible>"
        " ~~twice~~.\n\n1851. A wet year.\n\n[^1]: By hand.\n\n[^2]: Unused.\n"
    )
    (document,), entries = read(write(tmp_path / "a.md", source.replace("\n", "\r\n")))
    assert document.text == (
        "A letter\n\nAda wrote to Anna <illegible> .\n\n1851. A wet year.\n\nBy hand.\n\nUnused."
    )
    assert (document.meta, [entry.item for entry in entries]) == ({"year": "0851"}, ["twice"])


def test_an_epub_is_read_in_the_order_of_its_spine(tmp_path):
    path = write_epub(tmp_path / "a.epub", ["<p>One&nbsp;day.<a id='x'/></p>", "<p>Two.</p>"])
    (document,), _ = read(path)
    assert (document.text, document.meta) == ("One\xa0day.\n\nTwo.", {"author": "Nora Quill"})
    lock = {"META-INF/encryption.xml": '<e><CipherReference URI="book/part%209.xhtml"/></e>'}
    with pytest.raises(InputError, match="DRM"):
        read(write_epub(path, ["x"], **lock))


LEFT = [
    "The coach left the inn at noon and",
    "went along the river to the mill of",
    "old Mrs Harlow, who had lived in",
]
RIGHT = [
    "the parish since the great flood and",
    "knew the name of every one there",
    "who had ever come to her door.",
]


@pytest.mark.parametrize("order", ["by column", "right first", "across"])
def test_a_pdfs_columns_are_read_one_after_the_other(tmp_path, order):
    left = [draw(line, 72, 700 - 12 * n) for n, line in enumerate(LEFT)]
    right = [draw(line, 320, 700 - 12 * n) for n, line in enumerate(RIGHT)]
    across = [one + other for one, other in zip(left, right, strict=True)]
    page = {"by column": left + right, "right first": right + left, "across": across}[order]
    text, _ = text_and_left_out(write_pdf(tmp_path / "a.pdf", ["".join(page)]))
    assert text == " ".join(LEFT + RIGHT)


def test_a_pdfs_table_is_read_across(tmp_path):
    rows = [("Ada Holm", "Bath"), ("Anna Vane", "York"), ("Nora Quill", "Leeds")]
    page = "".join(
        draw(a, 72, 700 - 12 * n) + draw(b, 320, 700 - 12 * n) for n, (a, b) in enumerate(rows)
    )
    text, _ = text_and_left_out(write_pdf(tmp_path / "a.pdf", [page]))
    assert text == "\n\n".join(map("\t".join, rows))


def test_a_pdfs_sentences_run_past_heads_numbers_notes_and_hyphens(tmp_path):
    bodies = [
        ["A well-known man saw the \\256eld and a well-", "known mill on the long road to Hather-"],
        ["by, and from there he went on to Newcastle-", "Emlyn, where he stayed for many a"],
        ["year with his sister, who kept the school", "there."],
    ]
    pages = [
        draw(f"{41 + n} THE MILL", y=750) + draw(body) + draw(f"- {n + 1} -", 300, 40)
        for n, body in enumerate(bodies)
    ]
    pages[0] += draw("1 See below.", y=200, size=7)
    pages = [page + draw("Downloaded today", 30, 300, turn="0 1 -1 0") for page in pages]
    text, left_out = text_and_left_out(write_pdf(tmp_path / "a.pdf", pages))
    assert text == (
        "A well-known man saw the field and a well-known mill on the long road to Hatherby, and "
        "from there he went on to Newcastle-Emlyn, where he stayed for many a year with his "
        "sister, who kept the school there.\n\n1 See below."
    )
    assert {"41 THE MILL", "43 THE MILL", "- 2 -", "Downloaded today"} < left_out


def test_a_pdfs_recurring_greeting_is_text(tmp_path):
    pages = [draw("Dear Sir,", y=720) + draw(lines, y=690) for lines in (LEFT, RIGHT, LEFT)]
    assert text_and_left_out(write_pdf(tmp_path / "a.pdf", pages))[0].count("Dear Sir,") == 3


def test_an_accent_and_a_notes_mark_that_are_drawn_apart(tmp_path):
    page = "BT /F 10 Tf 72 700 Td [(Miss Bront) -110 (\\310) 443 (e left York)] TJ"
    page += " /F 6 Tf 4 Ts (12) Tj ET"
    assert text_and_left_out(write_pdf(tmp_path / "a.pdf", [page]))[0] == "Miss Brontë left York 12"


def test_a_pdfs_narrow_spaces_are_found_and_one_under_a_ligature_is_not(tmp_path):
    page = "BT /F 10 Tf 72 700 Td [(The letters of) -130 (importance to de\\256 ) 278 (ne)] TJ ET"
    text, _ = text_and_left_out(write_pdf(tmp_path / "a.pdf", [page]))
    assert text == "The letters of importance to define"


def test_words_that_are_drawn_twice_to_look_bold_are_read_once(tmp_path):
    page = draw(LEFT + RIGHT) + draw(LEFT + RIGHT, x=72.4)
    assert text_and_left_out(write_pdf(tmp_path / "a.pdf", [page]))[0] == " ".join(LEFT + RIGHT)


def test_scans_are_named(tmp_path):
    with pytest.raises(InputError, match="scan without a text layer.*OCR"):
        read(write_pdf(tmp_path / "a.pdf", [SCAN, SCAN + draw("Digitised by a library")]))
    pages = [draw(LEFT), SCAN, "", SCAN + " 3 Tr " + draw("Read by OCR.")]
    (document,), (entry,) = read(write_pdf(tmp_path / "b.pdf", pages))
    assert document.text.endswith("Read by OCR.")
    assert entry.item == "page 2" and "scan" in entry.reason


def test_a_password_is_named(tmp_path):
    lock = f"/ID[<00><00>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'11' * 32}>/U<{'22' * 32}>>>"
    for path in (
        write_pdf(tmp_path / "a.pdf", [draw(LEFT)], lock),
        write(tmp_path / "a.docx", b"\xd0\xcf\x11\xe0" + bytes(100)),
    ):
        with pytest.raises(InputError, match="has a password"):
            read(path)


def one_of_each(folder):
    return [
        write_docx(folder / "a.docx", para("From Word.")),
        write_pdf(folder / "b.pdf", [draw("From PDF.")]),
        write(folder / "c.txt", "From text."),
        write_epub(folder / "d.epub", ["From EPUB."]),
        write(folder / "e.html", "<p>From HTML."),
        write(folder / "f.md.gz", gzip.compress(b"From *Markdown*.")),
    ]


def test_formats_mix_and_a_damaged_file_is_named(tmp_path, caplog):
    for path in one_of_each(tmp_path):
        if path.suffix not in (".txt", ".html"):
            write(path.with_name(f"cut-{path.name}"), path.read_bytes()[:25])
    write(tmp_path / "README.md", "About it.")
    write(tmp_path / "old.doc", b"\xd0\xcf\x11\xe0")
    names = ["Word", "PDF", "text", "EPUB", "HTML", "Markdown"]
    assert [each.text for each in read_texts(tmp_path)] == [f"From {name}." for name in names]
    for name in ("cut-a.docx", "cut-b.pdf", "cut-d.epub", "cut-f.md.gz", "old.doc", "as .docx"):
        assert name in caplog.text
    assert [each.id for each in read_texts(tmp_path, format="pdf")] == ["b"]


def test_a_mangled_document_gives_no_other_error(tmp_path):
    rng = random.Random(0)
    for path in one_of_each(tmp_path):
        whole = path.read_bytes()
        for _ in range(15):
            at = rng.randrange(len(whole))
            path.write_bytes(whole[:at] + rng.randbytes(2) + whole[at + 2 :])
            with contextlib.suppress(InputError):
                assert list(read_texts(path))


def add_strays(folder):
    write(folder / "README.md", "About it.")
    write(folder / "index.html", "<p>A list of files.")
    write(folder / "notes.rtf", "{\\rtf1 Notes}")


def test_what_lies_beside_an_export_or_a_table_is_no_document(tmp_path):
    write(tmp_path / "t" / "a.csv", "text,label\nOne,x\nTwo,y\n")
    write_jsonl(
        tmp_path / "j" / "a.jsonl", [{"text": "One", "label": "x"}, {"text": "Two", "label": "y"}]
    )
    for folder in tmp_path.iterdir():
        own = next(folder.iterdir())
        write(own.with_name(f"{own.name}.gz"), gzip.compress(own.read_bytes()))
        add_strays(folder)
        write_pdf(folder / "guidelines.pdf", [SCAN])
        write(folder / "a.parquet", b"PAR1")
        assert [each.text for each in read_texts(folder)] == ["One", "Two"]
        assert [doc.text for doc in read_corpus(folder, "textcat")] == ["One", "Two"]


def test_what_lies_beside_plain_texts_is_no_document(tmp_path):
    for number in range(4):
        write(tmp_path / "xy"[number % 2] / f"{number}.txt", f"This is text {number}.")
    write_pdf(tmp_path / "x" / "0.pdf", [draw("This is text 0.")])
    write_pdf(tmp_path / "y" / "1.pdf", [SCAN])
    add_strays(tmp_path)
    assert sorted(each.id for each in read_texts(tmp_path)) == list("0123")
    write_pdf(tmp_path / "codebook.pdf", [SCAN])
    assert len(read_corpus(tmp_path, "textcat")) == 4


def test_stray_data_and_pictures_displace_no_document(tmp_path):
    one_of_each(tmp_path)
    write(tmp_path / "settings.json", '{"zoom": 1}')
    write(tmp_path / "scanner.xml", "<scan/>")
    write(tmp_path / "photo.JPG", b"\xff\xd8\xff")
    write_docx(tmp_path / "~WRL0001.tmp", para("An earlier draft."))
    texts, entries = read(tmp_path)
    assert [each.id for each in texts] == list("abcdef")
    failed = {entry.item for entry in entries if entry.kind == "file"}
    assert failed == {"settings.json", "scanner.xml", "~WRL0001.tmp"}


@pytest.mark.parametrize("suffix", ["", ".txt", ".doc", ".pdf", ".docx"])
def test_a_document_is_read_whatever_it_is_called(tmp_path, suffix):
    for path in one_of_each(tmp_path):
        if path.suffix in (".docx", ".pdf", ".epub"):
            path.rename(path.with_suffix(suffix))
    texts = [each.text for each in read_texts(tmp_path)]
    assert {"From Word.", "From PDF.", "From EPUB."} <= set(texts)


def test_markup_that_is_called_a_text_is_not_read_as_words(tmp_path, caplog):
    write(tmp_path / "a.txt", "<!DOCTYPE html><html><body><p>A <b>page</b>.</p></body></html>")
    write(tmp_path / "b.txt", "{\\rtf1\\ansi A letter.}")
    assert [each.text for each in read_texts(tmp_path)] == ["A page."]
    assert "b.txt: The file is RTF" in caplog.text


@pytest.mark.parametrize(
    ("place", "root", "top"),
    [("letters", "letters", "."), ("letters", ".", "letters"), ("letters/all", ".", "letters")],
)
def test_a_zip_beside_its_unpacked_files_is_not_read_again(tmp_path, place, root, top):
    folder = tmp_path / "texts"
    for name in "abcd":
        write(folder / "letters" / f"{name}.txt", f"Letter {name}.")
    archive = shutil.make_archive(tmp_path / "packed", "zip", folder / root, top)
    shutil.move(archive, folder / f"{place}.zip")
    write(folder / "letters" / "d.txt", "Letter d, corrected.")
    texts = [each.text for each in read_texts(folder)]
    assert texts == ["Letter a.", "Letter b.", "Letter c.", "Letter d, corrected."]


def test_other_texts_of_one_name_are_both_read(tmp_path):
    write(tmp_path / "a.txt", "The first letter.")
    write_docx(tmp_path / "a.docx", para("Quite another one."))
    assert [each.id for each in read_texts(tmp_path)] == ["a", "a#2"]


def test_a_table_that_describes_documents_is_asked_for_and_joined(tmp_path):
    write_docx(tmp_path / "a.docx", para("From Word."))
    table = write(tmp_path / "list.csv", "file,year\na.docx,1851\n")
    with pytest.raises(InputError, match="metadata table"):
        read(tmp_path)
    assert next(read_texts(tmp_path, metadata={"table": str(table)})).meta["year"] == "1851"


WRAPPERS = [
    (
        "*** START OF THE PROJECT GUTENBERG EBOOK MILL ***",
        "*** END OF THE PROJECT GUTENBERG EBOOK ***",
    ),
    (
        "***START OF THIS PROJECT GUTENBERG EBOOK THE\nMILL***",
        "End of Project Gutenberg's The Mill",
    ),
    ("*END*THE SMALL PRINT! FOR PUBLIC DOMAIN ETEXTS*END*", "End of the Project Gutenberg Etext"),
    ("*END THE SMALL PRINT! FOR PUBLIC DOMAIN ETEXTS*END*", "End of Project Gutenberg Etext"),
    (
        "*** START OF THE PROJECT GUTENBERG EBOOK, MILL ***",
        "*** END OF THE PROJECT GUTENBERG EBOOK ***\n*END THE SMALL PRINT! FOR EBOOKS*END*",
    ),
]


@pytest.mark.parametrize(("opening", "closing"), WRAPPERS)
def test_gutenbergs_licence_is_left_out(tmp_path, opening, closing):
    book = "Nora came from Project Gutenberg."
    parts = ["Terms of use.", opening, book, closing, "A licence."]
    plain = "\n\n".join(parts).replace("\n", "\r\n")
    markup = "".join(f"<p>{part}</p>" for part in parts)
    write(tmp_path / "a.txt", plain)
    for path in (
        tmp_path / "a.txt",
        write(tmp_path / "b.htm", markup),
        write_epub(tmp_path / "c.epub", [markup]),
    ):
        (document,), (entry,) = read(path)
        assert document.text.strip() == book and "Gutenberg" in entry.reason
    start = plain.index("Nora")
    assert next(read_texts(tmp_path / "a.txt")).text.index("Nora") == start
    write(tmp_path / "a.ann", f"T1\tPER {start} {start + 4}\tNora\n")
    (gold,) = read_corpus(tmp_path / "a.ann")
    assert (gold.text, gold.ents[0].start_char) == (plain, start)


def test_a_gzipped_file_that_unpacks_to_too_much_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "STREAM_FROM_BYTES", 1_000)
    with pytest.raises(InputError, match="unpacks to more than the limit"):
        read(write(tmp_path / "a.txt.gz", gzip.compress(b"a" * 1_000_000)))


def test_the_command_shows_texts_and_names_what_is_left_out(tmp_path, capsys):
    one_of_each(tmp_path)
    write_pdf(tmp_path / "scan.pdf", [SCAN])
    write(tmp_path / "g.html", "<nav>Home</nav>Text")
    main(["read", str(tmp_path), "--first", "2"])
    shown = " ".join(capsys.readouterr().out.split())
    assert "From PDF." in shown and "From text." not in shown
    assert all(
        words in shown for words in ("7 document(s)", "author (in 1)", "g: 'Home'", "is a scan")
    )


@pytest.mark.parametrize("name", ["all.jsonl", "all.csv", "all"])
def test_the_commands_output_is_read_as_its_input_was(tmp_path, name):
    rows = [
        {"id": id, "text": f"Text {n},\nhere.", "Year": "1851"}
        for n, id in enumerate(["../a", "A", "a"])
    ]
    source, output = write_jsonl(tmp_path / "in.jsonl", rows), tmp_path / name
    for _ in range(2):
        main(["read", str(source), "--output", str(output)])
    if output.is_dir():
        again = read_texts(output / "texts", metadata={"table": str(output / "metadata.csv")})
    else:
        again = read_texts(output)
    found = sorted((each.text, each.meta.get("year") or each.meta["Year"]) for each in again)
    assert found == [(row["text"], "1851") for row in rows]


def test_the_command_overwrites_no_other_file(tmp_path):
    gold = write(tmp_path / "gold.jsonl", json.dumps({"text": "Mine."}))
    with pytest.raises(SystemExit):
        main(["read", str(write(tmp_path / "a.txt", "New.")), "--output", str(gold)])
    assert "Mine." in gold.read_text()


def test_a_document_is_dropped_only_for_a_true_copy(tmp_path):
    texts = {name: f"Letter {name} tells of the harvest in {name}shire." for name in "abcde"}
    for name, text in texts.items():
        write_docx(tmp_path / f"{name.upper()}.docx", para(run(text)))
        (tmp_path / f"{name}.txt").write_text(text)
    (tmp_path / "d.txt").write_text("Ask the archive for this one.")
    (tmp_path / "e.txt").write_text("Letter e tells")
    write_docx(tmp_path / "Licence to sell beer.docx", para(run("He may sell beer.")))
    read = [document.text.strip() for document in read_texts(tmp_path)]
    others = ["Ask the archive for this one.", "Letter e tells", "He may sell beer."]
    assert sorted(read) == sorted([*texts.values(), *others])
