"""ABBYY FineReader's XML, as libraries and the Internet Archive have it. A page is a document."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from lxml import etree

from ...storage.sources import SourceFile
from .base import Format
from .ocr import PageReader
from .ocr_layout import ASIDE, RUNNING_HEAD, Block, Line, Page
from .options import ReadOptions
from .xml import local_name, root_name

_ROLES = {"rt": RUNNING_HEAD, "footnote": ASIDE, "endnote": ASIDE, "pictureCaption": ASIDE}
_UNKNOWN_CONFIDENCE = "255"


def _pages(file: SourceFile, options: ReadOptions) -> Iterator[Page]:
    """Read page by page, since a book with the place of each letter takes hundreds of MB."""
    roles: dict[str, str] = {}
    with file.open() as stream:
        elements = etree.iterparse(
            stream, tag=("{*}page", "{*}paragraphStyle"), resolve_entities=False, no_network=True
        )
        try:
            for _, element in elements:
                if local_name(element) == "page":
                    yield _page(element, roles)
                else:
                    roles[element.get("id")] = _ROLES.get(element.get("role"), "")
                element.clear()
        except etree.XMLSyntaxError as error:
            problem = f"The XML cannot be read: {error.msg}."
            raise file.error(problem, "Export or download it again.", error.lineno) from None


def _page(element: Any, roles: Mapping[str, str]) -> Page:
    page = Page()
    for paragraph in element.iter("{*}par"):
        lines = [_line(line, page) for line in paragraph.iterchildren("{*}line")]
        if lines and paragraph.get("dropCapCharsCount") == str(len(lines[0].text)):
            lines[0].is_drop_capital = True
        page.blocks.append(Block(lines, roles.get(paragraph.get("style"), "")))
    return page


def _line(line: Any, page: Page) -> Line:
    """Join a line's letters. Rejected readings lie deeper, in the elements for variants."""
    pieces = []
    for run in line.iterchildren("{*}formatting"):
        letters = list(run.iterchildren("{*}charParams"))
        if not letters:
            pieces += [run.text or "", *(child.tail or "" for child in run)]
        for letter in letters:
            own = (letter.text or "") + "".join(child.tail or "" for child in letter)
            pieces.append(own.strip() or " ")  # a space is often an empty element
            if own.strip() and (confidence := letter.get("charConfidence")) != _UNKNOWN_CONFIDENCE:
                page.add_confidence(confidence, best=100)
    return Line(" ".join("".join(pieces).split()))


def _recognise(file: SourceFile) -> bool:
    root = root_name(file)
    if root == "page":  # libraries cut the pages out of a document, and lose its namespace
        return bool(re.search(r"<page\b[^>]*\bresolution=", file.head))
    return root == "document" and "abbyy.com/FineReader" in file.head


FORMATS = [Format("abbyy", PageReader("ABBYY", _pages), _recognise, levels=("text",))]
