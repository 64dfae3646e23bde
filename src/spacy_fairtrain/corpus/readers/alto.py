"""ALTO, in which libraries deliver OCR. Each page is a document."""

import re
from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import Any

from ...storage.sources import SourceFile
from .base import Format
from .ocr import PageReader
from .ocr_layout import ASIDE, DROP_CAPITAL, FOOTER, RUNNING_HEAD, Block, Box, Line, Page, role_of
from .ocr_text import HYPHENS, join_words
from .options import ReadOptions
from .xml import local_name, parse_xml, root_name

_MARGINS = {
    "TopMargin": RUNNING_HEAD,
    "BottomMargin": FOOTER,
    "LeftMargin": ASIDE,
    "RightMargin": ASIDE,
}
_CLOSING_MARKS = re.compile(r"[.,;:!?)\]]+")
_NARROWEST_SPACE = 0.15
"""As a share of the line's height."""


def _pages(file: SourceFile, options: ReadOptions) -> Iterator[Page]:
    root = parse_xml(file)
    order = [name for ref in root.iter("{*}ElementRef") for name in ref.get("REF", "").split()]
    labels = {tag.get("ID"): tag.get("LABEL") for tag in root.iterfind("{*}Tags/*")}
    for element in root.iter("{*}Page"):
        page, blocks = Page(), list(element.iter("{*}TextBlock"))
        places = {name: n for n, name in enumerate(dict.fromkeys(order or _chained(blocks)))}
        marks_spaces = element.find(".//{*}SP") is not None
        for block in sorted(blocks, key=lambda block: _place(block, places)):
            lines = list(block.iter("{*}TextLine"))
            if all(line.get("ID") in places for line in lines):
                lines.sort(key=lambda line: places[line.get("ID")])
            role = _role(block, labels)
            for is_capital, group in groupby(lines, lambda line: _is_capital(line, labels)):
                read = [_line(line, page, marks_spaces=marks_spaces) for line in group]
                if is_capital and role != DROP_CAPITAL:
                    page.blocks += [Block([line], DROP_CAPITAL, line.box) for line in read]
                else:
                    page.blocks.append(Block(read, role, _box(block)))
        if not any(page.confidences):
            page.confidences = []
            page.add_confidence(element.get("PC"))
        yield page


def _chained(blocks: list[Any]) -> list[str]:
    """List the blocks' ids along the chains of IDNEXT."""
    following = {block.get("ID"): block.get("IDNEXT") for block in blocks if block.get("ID")}
    continuations = set(following.values())
    order = []
    for name in [first for first in following if first not in continuations]:
        while name in following:
            order.append(name)
            name = following.pop(name)
    return order


def _place(block: Any, places: Mapping[str, int]) -> int:
    related = (block, *block.iterancestors(), *block.iter("{*}TextLine"))
    return next((places[e.get("ID")] for e in related if e.get("ID") in places), len(places))


def _role(block: Any, labels: Mapping[str, str]) -> str:
    for element in (block, *block.iterancestors()):
        names = [element.get("TYPE"), *map(labels.get, element.get("TAGREFS", "").split())]
        if role := role_of(*names) or _MARGINS.get(local_name(element)):
            return role
    return ""


def _is_capital(line: Any, labels: Mapping[str, str]) -> bool:
    names = (labels.get(name) or "" for name in line.get("TAGREFS", "").split())
    return any(name.startswith("DropCapitalLine") for name in names)


def _box(element: Any) -> Box | None:
    try:
        left, top, width, height = (
            float(element.get(name, "")) for name in ("HPOS", "VPOS", "WIDTH", "HEIGHT")
        )
    except ValueError:
        return None
    return Box(left, top, left + width, top + height)


def _line(line: Any, page: Page, *, marks_spaces: bool) -> Line:
    words: list[str] = []
    box, last = _box(line), None
    for string in line.iterchildren("{*}String"):
        page.add_confidence(string.get("WC"))
        if not (content := string.get("CONTENT", "").strip()):
            continue
        if last is not None and _is_one_word(last, string, box, marks_spaces=marks_spaces):
            words[-1] += content
        else:
            words.append(content)
        last = string
    text = join_words(words)
    if last is None:
        return Line("")
    if last.get("SUBS_TYPE") == "HypPart1":
        half = last.get("CONTENT").strip().rstrip(HYPHENS)
        is_compound = last.get("SUBS_CONTENT", "").startswith(f"{half}-")
        return Line(text.rstrip(HYPHENS) + "-", [], "kept" if is_compound else "dropped", box)
    if next(last.itersiblings("{*}HYP"), None) is not None:
        text = text.rstrip(HYPHENS) + "-"
    return Line(text, box=box)


def _is_one_word(first: Any, second: Any, line: Box | None, *, marks_spaces: bool) -> bool:
    """Tell two pieces of a word. Many files leave out <SP>, so its absence alone says little."""
    if second.getprevious() is not first:
        return False
    is_mark = _CLOSING_MARKS.fullmatch(second.get("CONTENT"))
    if not (is_mark or marks_spaces):
        return False
    if is_mark and marks_spaces:
        return True
    if not ((left := _box(first)) and (right := _box(second))):
        return False
    gap = max(right.left - left.right, left.left - right.right)
    return gap < _NARROWEST_SPACE * (line or left).height


_READ = PageReader("ALTO", _pages)
FORMATS = [Format("alto", _READ, lambda file: root_name(file) == "alto", levels=("text",))]
