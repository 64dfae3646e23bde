"""ALTO, in which libraries deliver OCR. Each page is a document."""

from collections.abc import Iterator
from typing import Any

from ..records import Record
from ..sources import SourceFile
from .base import Format
from .ocr import Line, PageText, ocr_leftovers
from .options import ReadOptions
from .xml import local_name, parse_xml, root_name


def read(file: SourceFile, options: ReadOptions) -> Iterator[Record]:
    if options.wants_spans or options.wants_tags:
        raise file.error("ALTO is read as text alone.", "Name it as the `pool`, to annotate it.")
    root = parse_xml(file)
    pages = list(root.iter("{*}Page"))
    if not pages:
        raise file.error("The ALTO file has no <Page>.")
    order = [name for ref in root.iter("{*}ElementRef") for name in ref.get("REF", "").split()]
    for number, page in enumerate(pages, 1):
        text = PageText()
        for block in _in_reading_order(list(page.iter("{*}TextBlock")), order):
            text.add_block([_line(line, text) for line in block.iter("{*}TextLine")])
        if not any(text.confidences):
            text.confidences = []
            text.add_confidence(page.get("PC"))
        yield text.record(file, options.ledger, number if len(pages) > 1 else None)


def _in_reading_order(blocks: list[Any], order: list[str]) -> list[Any]:
    """Follow <ReadingOrder>, or else the chains of IDNEXT, or else the order in the file."""
    if not order:
        following = {block.get("ID"): block.get("IDNEXT") for block in blocks}
        continuations = set(following.values()) - {None}
        for name in [first for first in following if first not in continuations]:
            while name in following:
                order = [*order, name]
                name = following.pop(name)
    places = {name: place for place, name in reversed(list(enumerate(order)))}

    def place(block: Any) -> int:
        related = (block, *block.iterancestors(), *block.iter("{*}TextLine"))
        return next((places[e.get("ID")] for e in related if e.get("ID") in places), len(order))

    return sorted(blocks, key=place)


def _line(line: Any, page: PageText) -> Line:
    """Join a line's words. Many files leave out <SP>, so a space is put between any two."""
    strings = [child for child in line if local_name(child) == "String"]
    for string in strings:
        page.add_confidence(string.get("WC"))
    text = " ".join(filter(None, (string.get("CONTENT", "").strip() for string in strings)))
    if not text:
        return Line("")
    last = strings[-1]
    if last.get("SUBS_TYPE") == "HypPart1":
        half = last.get("CONTENT", "").rstrip("-¬")
        is_compound = last.get("SUBS_CONTENT", "").startswith(f"{half}-")
        return Line(text.rstrip("-¬") + "-", hyphen="kept" if is_compound else "dropped")
    return Line(text if line.find("{*}HYP") is None else text.rstrip("-¬") + "-")


FORMATS = [
    Format(
        name="alto",
        read=read,
        recognise=lambda file: root_name(file) == "alto",
        levels=("text",),
        leftovers=ocr_leftovers,
    )
]
