"""hOCR, the HTML that Tesseract and the Internet Archive write. Each page is a document."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from lxml import etree

from ..records import Record
from ..sources import SourceFile
from .base import Format
from .ocr import Line, PageText, ocr_leftovers
from .options import ReadOptions

_LINES = {"ocr_line", "ocrx_line", "ocr_header", "ocr_footer", "ocr_caption", "ocr_textfloat"}
_WORDS = {"ocrx_word", "ocr_word"}


def read(file: SourceFile, options: ReadOptions) -> Iterator[Record]:
    if options.wants_spans or options.wants_tags:
        raise file.error("hOCR is read as text alone.", "Name it as the `pool`, to annotate it.")
    parser = etree.HTMLParser(encoding="utf-8", no_network=True, huge_tree=True)
    root = etree.fromstring(file.text().encode() or b" ", parser)
    pages = [] if root is None else _innermost(root, {"ocr_page"})
    if not pages:
        raise file.error("The hOCR file has no element of the class ocr_page.")
    for number, page in enumerate(pages, 1):
        text = PageText()
        lines = _innermost(page, _LINES) or _innermost(page, {"ocr_par", "ocr_carea"}) or [page]
        for _, block in groupby(lines, lambda line: line.getparent()):
            text.add_block([_line(line, text) for line in block])
        yield text.record(file, options.ledger, number if len(pages) > 1 else None)


def _innermost(root: Any, classes: set[str]) -> list[Any]:
    """List the elements of these classes that hold no other one, in the order of the file."""
    found = [e for e in root.iter(etree.Element) if classes & set(e.get("class", "").split())]
    outer = {ancestor for element in found for ancestor in element.iterancestors()}
    return [element for element in found if element not in outer]


def _line(line: Any, page: PageText) -> Line:
    words = _innermost(line, _WORDS)
    for word in words:
        if confidence := re.search(r"x_wconf\s+([\d.]+)", word.get("title", "")):
            page.add_confidence(confidence[1], best=100)
    if not words:
        return Line(" ".join("".join(line.itertext()).split()))
    # A word's letters may each have an element of their own, with line ends between them.
    texts = ("".join(piece.strip() for piece in word.itertext()) for word in words)
    return Line(" ".join(filter(None, texts)))


def _recognise(file: SourceFile) -> bool:
    return file.head.startswith("<") and bool(re.search(r"class=['\"][^'\"]*ocr_page", file.head))


FORMATS = [
    Format(
        name="hocr",
        read=read,
        recognise=_recognise,
        suffixes=(".hocr",),
        levels=("text",),
        leftovers=ocr_leftovers,
    )
]
