"""hOCR, the HTML that Tesseract and the Internet Archive write. Each page is a document."""

import re
from collections.abc import Iterator
from typing import Any

from lxml import etree

from ...storage.sources import SourceFile
from .base import Format
from .html import parse_html
from .ocr import PageReader
from .ocr_layout import ASIDE, FOOTER, PAGE_NUMBER, RUNNING_HEAD, Block, Line, Page
from .ocr_text import join_words
from .options import ReadOptions

_LINES = {"ocr_line", "ocrx_line"}
_WORDS = {"ocrx_word", "ocr_word"}
_ROLES = {
    "ocr_header": RUNNING_HEAD,
    "ocr_footer": FOOTER,
    "ocr_pageno": PAGE_NUMBER,
    "ocr_caption": ASIDE,
}
# Tesseract gives these classes to lines. Its ocr_header is a heading, and no running head.
_LINES_OF_TESSERACT = {"ocr_header", "ocr_caption", "ocr_textfloat"}
_BLOCK_TAGS = {"div", "p", "table", "td", "li", "h1", "h2", "h3", "h4", "h5", "h6"}
_PAGE_START = re.compile(r"<(\w+)\s[^<>]*?class\s*=\s*['\"]?[^'\"<>]*\bocr_page\b")
_CHOICES = re.compile(r"lstm_choices_|timestep|choice_|symbol_")


def _pages(file: SourceFile, options: ReadOptions) -> Iterator[Page]:
    for markup in _markup_by_page(file):
        for element in parse_html(markup, file).iter(etree.Element):
            if "ocr_page" in _classes(element):
                try:
                    yield _PageWalk(element).page
                except RecursionError:
                    problem = "Hundreds of elements are opened and never closed."
                    raise file.error(problem, "Export or download the file again.") from None


def _markup_by_page(file: SourceFile) -> Iterator[str]:
    """Cut a file before each page, since a book with each letter's place takes hundreds of MB."""
    held: list[str] = []
    tag = ""
    for line in file.lines():
        if "ocr_page" in line:
            line, held = "".join([*held, line]), []  # the tag may have begun on an earlier line
            cut = 0
            for match in _PAGE_START.finditer(line, 1 if tag else 0):
                if tag:
                    yield line[cut : match.start()]
                cut, tag = match.start(), match[1]
            line = line[cut:]
        held.append(line)
    if tag:
        last = "".join(held)
        # An HTML parser reads whatever it is given, so a broken download would go unseen.
        opened = len(re.findall(rf"(?i)<{tag}\b(?![^<>]*/>)", last))
        if opened > last.lower().count(f"</{tag.lower()}") and "</html" not in last.lower():
            raise file.error("The file ends in the middle of a page.", "Download it again.")
        yield last


def _classes(element: Any) -> set[str]:
    return set(element.get("class", "").split())


def _is_rejected(element: Any) -> bool:
    """Tell a reading that the engine considered and did not choose, or code."""
    return element.tag in ("del", "script", "style") or bool(_CHOICES.match(element.get("id", "")))


def _pieces(element: Any) -> Iterator[str]:
    yield element.text or ""
    for child in element:
        if not _is_rejected(child):
            yield from _pieces(child)
        yield child.tail or ""


class _PageWalk:
    """Collects all of a page's text, whichever of the levels between page and word it has."""

    def __init__(self, element: Any) -> None:
        self.page = Page()
        self._lines: list[Line] = []
        self._words: list[str] = []
        self._loose = ""
        self._walk(element, "")
        self._end_block("")

    def _walk(self, element: Any, role: str) -> None:
        self._loose += element.text or ""
        for child in element:
            if not _is_rejected(child):
                self._enter(child, role)
            self._loose += child.tail or ""

    def _enter(self, element: Any, role: str) -> None:
        classes = _classes(element)
        if classes & _WORDS and any(_classes(inner) & _WORDS for inner in element):
            self._loose += " "  # a stray "<" in a word has swallowed its closing tag
            self._walk(element, role)
        elif classes & _WORDS:
            self._add_word(element)
        elif classes & _LINES or element.tag == "br" or _is_line_of_tesseract(element, classes):
            self._end_line()
            self._walk(element, role)
            self._end_line()
        elif element.tag in _BLOCK_TAGS or classes & {"ocr_par", "ocr_carea", *_ROLES}:
            inner = next((_ROLES[name] for name in _ROLES if name in classes), role)
            self._end_block(role)
            self._walk(element, inner)
            self._end_block(inner)
        else:
            self._walk(element, role)

    def _add_word(self, word: Any) -> None:
        if confidence := re.search(r"x_w?conf\s+([\d.]+)", word.get("title", "")):
            self.page.add_confidence(confidence[1], best=100)
        # A word's letters may each have an element of their own, with line ends between them.
        text = "".join(piece.strip() for piece in _pieces(word))
        if self._loose[:1].strip() and self._words:  # a mark that stands outside its word
            self._loose = self._words.pop() + self._loose
        self._words += [*self._loose.split(), " ".join(text.split())]
        self._loose = ""

    def _end_line(self) -> None:
        text = join_words(self._words) + self._loose
        self._lines.append(Line(" ".join(text.split())))
        self._words, self._loose = [], ""

    def _end_block(self, role: str) -> None:
        self._end_line()
        self.page.blocks.append(Block(self._lines, role))
        self._lines = []


def _is_line_of_tesseract(element: Any, classes: set[str]) -> bool:
    return element.tag == "span" and bool(classes & _LINES_OF_TESSERACT)


def _recognise(file: SourceFile) -> bool:
    return file.head.startswith("<") and bool(_PAGE_START.search(file.head))


_READ = PageReader("hOCR", _pages)
FORMATS = [Format("hocr", _READ, _recognise, suffixes=(".hocr",), levels=("text",))]
