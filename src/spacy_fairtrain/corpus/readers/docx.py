"""Word documents, with their tracked changes accepted and their notes after the body.

mammoth reads them. It passes over some things without a word, so those are settled first.
"""

import io
import re
import zipfile
from typing import Any

from lxml import etree

from ...storage.sources import SourceFile, files_within
from .documents import Document, document_format
from .html import parse_html, shown_text
from .xml import local_name, parse_xml

MAX_XML_BYTES = 64 * 2**20
"""mammoth needs some fifty times as much memory."""
_OLD_CONTAINER = b"\xd0\xcf\x11\xe0"
_REMEDY = "Open it in Word or LibreOffice, and save it again as .docx."
_BESIDE_THE_TEXT = {
    "hdr": "a page's header is no running text",
    "ftr": "a page's footer is no running text",
    "comments": "a comment is no running text",
    "chartSpace": "a chart or diagram is no running text",
    "dataModel": "a chart or diagram is no running text",
}
_LEFT_OUT = {
    "{*}del": "it is deleted, as a tracked change",
    "{*}rt": "a pronunciation above a word is no running text",
    "{*}oMath": "a formula is no running text",
}
_WRAPPERS = ("{*}fldSimple", "{*}ruby", "{*}rubyBase", "{*}dir", "{*}bdo")
_STYLES = """
br[type='page'] => br
br[type='column'] => br
"""


def extract(file: SourceFile) -> Document:
    import mammoth

    with file.open() as stream:
        if stream.read(4) == _OLD_CONTAINER:
            raise file.error("The document has a password, or is an old .doc.", _REMEDY)
    document = Document()
    prepared = _prepared(file, document)
    try:
        markup = mammoth.convert_to_html(
            prepared,
            style_map=_STYLES,
            include_default_style_map=False,
            include_embedded_style_map=False,
        ).value
    except Exception as error:  # whatever a missing part or attribute causes within the library
        raise file.error(f"The document is damaged: {str(error)[:100]}.", _REMEDY) from None
    # The marks of notes would stick to the word before.
    markup = re.sub(r'<a href="#(?:foot|end)note-[^"]*"[^>]*>(?:\[\d+\]|↑)</a>', "", markup)
    document.text = shown_text(parse_html(markup, file), document)
    if not document.text and any("/media/" in name for name in files_within(file)):
        raise file.error("The document has only pictures, and no text.", "Run OCR on them.")
    return document


def _prepared(file: SourceFile, document: Document) -> io.BytesIO:
    """Return a copy with only the XML, and without what is left out."""
    parts = {
        name: part for name, part in files_within(file).items() if name.endswith((".xml", ".rels"))
    }
    if sum(part.size for part in parts.values()) > MAX_XML_BYTES:
        problem = f"The document's XML is over the limit of {MAX_XML_BYTES >> 20} MB."
        raise file.error(problem, "Divide it, or save it as plain text.")
    copy = io.BytesIO()
    with zipfile.ZipFile(copy, "w") as archive:
        for name, part in parts.items():
            if name.startswith(("customXml/", "docProps/")) or not part.size:
                continue
            root = parse_xml(part)
            if reason := _BESIDE_THE_TEXT.get(local_name(root)):
                for paragraph in root.iter("{*}p"):
                    document.leave_out(_words(paragraph), reason)
                root.clear()
            elif local_name(root) in ("styles", "numbering"):
                root.clear()  # they hold no text, and mammoth takes longer over them than over it
            elif local_name(root) in ("document", "footnotes", "endnotes"):
                if root.find(".//{*}altChunk") is not None:
                    raise file.error("The document's text is in files within it.", _REMEDY)
                _settle(root, document)
            archive.writestr(name, etree.tostring(root))
    return copy


def _settle(root: Any, document: Document) -> None:
    _lift_text_boxes(root)
    for tag, reason in _LEFT_OUT.items():
        for element in list(root.iter(tag)):
            owner = element.getparent()
            if local_name(owner) == "trPr":  # the mark of a deleted row
                document.leave_out(_words(owner.getparent(), " "), reason)
            elif len(element):  # an empty one marks a paragraph's end as deleted
                document.leave_out(_words(element), reason)
                owner.remove(element)
    for mark in list(root.iterfind(".//{*}r/{*}rPr/{*}vanish")):
        if not {"0", "false", "off"} & set(mark.attrib.values()):
            run = mark.getparent().getparent()
            document.leave_out(_words(run), "hidden text is not shown to a reader")
            for text in run.findall("{*}t"):
                run.remove(text)
    _make_plain(root)


def _make_plain(root: Any) -> None:
    """Turn initials, chosen entries of forms, rare breaks and fields into ordinary text."""
    for frame in list(root.iterfind(".//{*}p/{*}pPr/{*}framePr")):
        kinds = [value for key, value in frame.attrib.items() if key.endswith("dropCap")]
        initial = frame.getparent().getparent()
        if kinds not in ([], ["none"]) and (rest := initial.getnext()) is not None:
            rest[:0] = initial.findall("{*}r")
    for choices in list(root.iterfind(".//{*}r/{*}fldChar/{*}ffData/{*}ddList")):
        values = {str(n): each.values() for n, each in enumerate(choices.findall("{*}listEntry"))}
        chosen = "".join(value for each in choices.findall("{*}result") for value in each.values())
        text = etree.SubElement(
            next(choices.iterancestors("{*}r")), re.sub(r"\w+$", "t", choices.tag)
        )
        text.text = "".join(values.get(chosen or "0", ()))
    for element in root.iter("{*}cr", "{*}ptab"):
        element.tag = re.sub(r"\w+$", "br", element.tag)
    etree.strip_tags(root, *_WRAPPERS)


def _lift_text_boxes(root: Any) -> None:
    """Put each text box after the paragraph that it hangs on, once, and drop the pictures."""
    for alternatives in list(root.iter("{*}AlternateContent")):
        with_boxes = [each for each in alternatives if each.find(".//{*}txbxContent") is not None]
        for repeated in with_boxes[1:]:
            alternatives.remove(repeated)
    for box in reversed(list(root.iter("{*}txbxContent"))):
        if (anchor := next(box.iterancestors("{*}p"), None)) is None:
            continue
        is_gone = next(box.iterancestors("{*}del", "{*}moveFrom"), None) is not None
        for block in () if is_gone else reversed(box):
            anchor.addnext(block)
    for picture in root.iter("{*}drawing", "{*}pict", "{*}object"):
        if next(picture.iterancestors("{*}del"), None) is None:
            picture.tag = "picture"
    etree.strip_elements(root, "picture")


def _words(element: Any, gap: str = "") -> str:
    pieces = element.iter("{*}t", "{*}delText", "{*}tab")
    return gap.join(piece.text or " " for piece in pieces)


FORMATS = [document_format("docx", (".docx", ".docm"), extract)]
