"""Finding a PDF's running heads and page numbers: what recurs at the edges, outside the text."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from .ocr_layout import FOOTER, PAGE_NUMBER, RUNNING_HEAD
from .pdf_layout import PdfLine, PdfPage

_MOST_ROWS = 3
_MOST_WORDS = 30
_NEARBY_PAGES = 4
_MARGIN = 0.2
"""The share of a page's height in which they are looked for."""
_NUMBER = re.compile(
    r"(?i)\W*(?:(?:page|p|seite|s|pág|página|pagina|sida|side)\W+)?"
    r"(\d{1,4}|(?=[ivxl])(?:xl|l?x{0,3})(?:ix|iv|v?i{0,3}))(?:\s*(?:/|of|von|de|sur|di|av)\s*\d+)?\W*"
)


class _Row(NamedTuple):
    """The lines at one height. `depth` is their distance from the page's edge."""

    lines: list[PdfLine]
    depth: float
    height: float

    @property
    def text(self) -> str:
        return " ".join(line.text for line in sorted(self.lines, key=lambda line: line.box.left))


def take_furniture(pages: Sequence[PdfPage]) -> Iterator[tuple[str, str]]:
    """Take them off the pages, and yield the words of each with its role."""
    stamps = Counter(re.sub(r"\d+", "", page.sideways) for page in pages)
    for page in pages:
        is_stamp = stamps[re.sub(r"\d+", "", page.sideways)] > max(1, len(pages) / 2)
        if page.sideways and is_stamp:
            yield page.sideways, "stamp in the margin"
            page.sideways = ""
    heights = [line.box.height for page in pages for line in page.lines]
    usual = median(heights) if heights else 0
    for role in (RUNNING_HEAD, FOOTER):
        rows = [_rows(page, from_top=role == RUNNING_HEAD) for page in pages]
        outer = [_set_apart(own, page) for own, page in zip(rows, pages, strict=True)]
        found = [
            [row for row in own if row.height < 1.3 * usual and _recurs(row, number, outer, role)]
            for number, own in enumerate(outer)
        ]
        # A heading or a greeting also recurs, but where other pages have their text.
        starts = sorted(
            next(row.depth for row in own if row not in taken)
            for own, taken in zip(rows, found, strict=True)
            if len(own) > len(taken)
        )
        text_area = starts[len(starts) // 4] if starts else 0
        for page, own, recurring in zip(pages, outer, found, strict=True):
            for row in own:
                number = _NUMBER.fullmatch(row.text)
                is_low = number and (not number[1].isdecimal() or int(number[1]) <= len(pages))
                # At the top, a number may be that of a chapter.
                is_alone = is_low and row is own[0] and (role == FOOTER or row.text.islower())
                if is_alone or (row in recurring and row.depth < text_area - row.height / 2):
                    page.lines = [line for line in page.lines if line not in row.lines]
                    yield row.text, PAGE_NUMBER if number else role


def _rows(page: PdfPage, *, from_top: bool) -> list[_Row]:
    def depth(line: PdfLine) -> float:
        return line.box.middle - page.box.top if from_top else page.box.bottom - line.box.middle

    rows: list[_Row] = []
    for line in sorted(page.lines, key=depth):
        if rows and depth(line) - rows[-1].depth < line.box.height / 2:
            rows[-1].lines.append(line)
        else:
            rows.append(_Row([line], depth(line), line.box.height))
    return rows


def _set_apart(rows: Sequence[_Row], page: PdfPage) -> list[_Row]:
    """Return the few rows at the edge that more than a line's distance parts from the rest."""
    steps = sorted(inner.depth - row.depth for row, inner in pairwise(rows))
    pitch = min(steps[len(steps) // 3], 1.6 * rows[0].height) if steps else 0
    count = 0
    for number, row in enumerate(rows[:_MOST_ROWS], 1):
        if row.depth > _MARGIN * page.box.height or len(row.text.split()) > _MOST_WORDS:
            break
        if number == len(rows) or rows[number].depth - row.depth > 1.2 * pitch:
            count = number
    return list(rows[:count])


def _recurs(row: _Row, page: int, outer: Sequence[list[_Row]], role: str) -> bool:
    """Tell whether pages nearby have the same words there, or a number that counts the pages."""
    if row.text.endswith((",", ":")):
        return False
    same, counting = set(), set()
    for other in range(max(0, page - _NEARBY_PAGES), min(len(outer), page + _NEARBY_PAGES + 1)):
        for rival in outer[other] if other != page else ():
            if abs(rival.depth - row.depth) > 2 * row.height:
                continue
            counts = bool(_page_offsets(row, page) & _page_offsets(rival, other))
            if counts:
                counting.add(other)
            if _without_numbers(row) == _without_numbers(rival) and (
                counts or row.text == rival.text or _NUMBER.fullmatch(row.text)
            ):
                same.add(other)
    # A footnote on each page would count too, but a head that changes with the subject may.
    return bool(same) or (role == RUNNING_HEAD and len(counting) > 1)


def _without_numbers(row: _Row) -> list[str]:
    return [] if _NUMBER.fullmatch(row.text) else re.findall(r"[^\W\d]+", row.text.casefold())


def _page_offsets(row: _Row, page: int) -> set[int]:
    return {int(number) - page for number in re.findall(r"(?<!\d)\d{1,6}(?!\d)", row.text)}
