"""From the words on a PDF's pages to lines, columns and paragraphs.

Most files draw their words in reading order. It is kept, unless the places speak against it.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from .ocr_layout import ASIDE, MOST_TO_SORT, Block, Box, Line, reordered
from .ocr_text import join_words

_FEWEST_LINES_OF_A_COLUMN = 3
_FEWEST_WORDS_OF_PROSE = 3.5
"""In a line, on average. With fewer, columns are those of a table, and are read across."""
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
_SENTENCE_END = re.compile(r"[.!?:。！？…][\"'’”»)\]]*( \d{1,3})?$")


class Word(NamedTuple):
    text: str
    box: Box


@dataclass(eq=False)
class PdfLine:
    words: list[Word]

    @cached_property
    def text(self) -> str:
        """With a tab between the cells of a table."""
        cells = [[self.words[0].text]]
        for one, other in pairwise(self.words):
            gap = max(other.box.left - one.box.right, one.box.left - other.box.right)
            if gap > 2.5 * self.box.height and not _RIGHT_TO_LEFT.search(one.text + other.text):
                cells.append([])
            cells[-1].append(other.text)
        return "\t".join(map(join_words, cells))

    @cached_property
    def box(self) -> Box:
        """As high as its usual word, whatever an initial or a note's mark adds."""
        usual = sorted((word.box for word in self.words), key=lambda box: box.height)
        whole = _around(usual)
        return usual[len(usual) // 2]._replace(left=whole.left, right=whole.right)


@dataclass
class PdfPage:
    lines: list[PdfLine]
    box: Box
    sideways: str = ""
    """The words that run another way than the rest, as a stamp in the margin does."""
    is_picture: bool = False
    problem: str = ""


Column = list[PdfLine]


def lines_of(words: Iterable[Word]) -> list[PdfLine]:
    lines: list[list[Word]] = []
    for word in _drawn_once(words):
        if lines and (_is_beside(lines[-1][-1], word) or _is_beside(lines[-1][0], word)):
            lines[-1].append(word)
        else:
            lines.append([word])
    return [PdfLine(words) for words in lines]


def _drawn_once(words: Iterable[Word]) -> Iterator[Word]:
    """Skip the words that are drawn again almost in place, to look bold or shadowed."""
    places: dict[str, list[Box]] = {}
    for word in words:
        box, earlier = word.box, places.setdefault(word.text, [])
        slack = min(box.height / 5, (box.right - box.left) / 2)
        if not any(
            abs(box.left - each.left) + abs(box.top - each.top) < slack for each in earlier[-20:]
        ):
            earlier.append(box)
            yield word


def _is_beside(one: Word, other: Word) -> bool:
    lower, higher = sorted((one.box.height, other.box.height))
    shared = min(one.box.bottom, other.box.bottom) - max(one.box.top, other.box.top)
    is_initial = len(one.text) <= 2 and one.text.isupper() and one.box.height > 2 * other.box.height
    return shared > lower * 0.55 and not is_initial and higher < 4 * lower


def _around(boxes: Iterable[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return Box(min(lefts), min(tops), max(rights), max(bottoms))


def _parted(lines: Sequence[PdfLine]) -> list[PdfLine]:
    """Part the columns of prose that a file draws line by line across the page."""
    parted: list[PdfLine] = []
    start = 0
    while start < len(lines):
        found = (_two_columns(lines, start, gap) for gap in _wide_gaps(lines[start]))
        if columns := next(filter(None, found), None):
            count, first, second = columns
            parted += _parted(first) + _parted(second)
            start += count
        else:
            parted.append(lines[start])
            start += 1
    return parted


def _wide_gaps(line: PdfLine) -> Iterator[tuple[float, float]]:
    for one, other in pairwise(sorted(word.box for word in line.words)):
        if other.left - one.right > 0.7 * line.box.height:
            yield one.right, other.left


def _two_columns(
    lines: Sequence[PdfLine], start: int, gutter: tuple[float, float]
) -> tuple[int, Column, Column] | None:
    """Follow a gutter down the page. Returns the number of lines, and what is on its sides."""
    (left, right), width = gutter, 0.7 * lines[start].box.height
    rows: list[PdfLine] = []
    for line in lines[start:]:
        free = left, right
        for box in (word.box for word in line.words):
            if box.right > free[0] and box.left < free[1]:
                sides = (free[0], box.left), (box.right, free[1])
                free = max(sides, key=lambda side: side[1] - side[0])
        if free[1] - free[0] < width or (rows and line.box.middle < rows[-1].box.top):
            break
        left, right = free
        rows.append(line)
    first = [[word for word in row.words if word.box.left < left] for row in rows]
    second = [[word for word in row.words if word.box.left >= left] for row in rows]
    if sum(map(all, zip(first, second, strict=True))) < _FEWEST_LINES_OF_A_COLUMN:
        return None
    sides_ = [[PdfLine(words) for words in side if words] for side in (first, second)]
    if not all(map(_is_prose, sides_)):
        return None
    one, other = sides_[::-1] if _RIGHT_TO_LEFT.search(rows[0].text) else sides_
    return len(rows), one, other


def _is_prose(column: Column) -> bool:
    words = [word.text for line in column for word in line.words]
    plain = sum(word[0].isalpha() and not word[0].isupper() for word in words)
    return len(words) >= _FEWEST_WORDS_OF_PROSE * len(column) and plain > 0.4 * len(words)


def _columns(lines: Sequence[PdfLine]) -> list[Column]:
    """Gather the lines that follow each other down the page, and put those runs in order."""
    columns: list[Column] = []
    for line in _parted(lines):
        if columns and _is_under(line.box, columns[-1][-1].box):
            columns[-1].append(line)
        else:
            columns.append([line])
    if len(columns) > MOST_TO_SORT:
        return columns
    boxes = [_around(line.box for line in column) for column in columns]
    is_text = [len(each) >= _FEWEST_LINES_OF_A_COLUMN and _is_prose(each) for each in columns]
    may_lead = [not _RIGHT_TO_LEFT.search(column[0].text) for column in columns]

    def precedes(new: int, old: int) -> bool:
        by_side = may_lead[new] and is_text[new] and is_text[old]
        return boxes[new].is_above(boxes[old]) or (by_side and _is_left(boxes[new], boxes[old]))

    return reordered(columns, precedes)


def _is_under(box: Box, last: Box) -> bool:
    is_near = 0 < box.middle - last.middle < 5 * max(box.height, last.height)
    slack = 4 * box.height
    return is_near and box.left < last.right + slack and last.left < box.right + slack


def _is_left(box: Box, other: Box) -> bool:
    shared = min(box.bottom, other.bottom) - max(box.top, other.top)
    return box.right <= other.left and shared > max(box.height, other.height) / 2


def _line_pitch(lines: Sequence[PdfLine]) -> float:
    """Return the usual distance between the lines of a paragraph, in heights of a line."""
    steps = sorted(
        (below.box.bottom - line.box.bottom) / line.box.height
        for line, below in pairwise(lines)
        if line.box.height and below.box.middle > line.box.bottom
    )
    return min(steps[len(steps) // 3], 2.6) if steps else 1.2


def paragraphs_of(pages: Sequence[PdfPage]) -> list[Block]:
    """Return the paragraphs. One goes on in the next column or page, past any footnotes."""
    heights = [word.box.height for page in pages for line in page.lines for word in line.words]
    usual = median(heights) if heights else 0
    blocks: list[Block] = []
    open_block, open_height = None, 0.0
    for page in pages:
        pitch = _line_pitch(page.lines)
        for column in _columns(page.lines):
            paragraphs = _divided(column, pitch)
            for number, lines in enumerate(paragraphs):
                own = [Line(line.text) for line in lines]
                height = median(line.box.height for line in lines)
                is_low = lines[0].box.top > page.box.middle
                if open_block and is_low and height < 0.92 * min(usual, open_height):
                    blocks.append(Block(own, ASIDE))
                    continue
                if blocks and _is_initial(blocks[-1], open_height, height):
                    blocks[-1].lines[0].is_drop_capital = True
                    blocks[-1].lines += own
                elif (
                    open_block and not number and _goes_on(open_block, own[0], open_height, height)
                ):
                    open_block.lines += own
                else:
                    blocks.append(Block(own))
                    open_block = blocks[-1]
                open_height = height
        if page.sideways:
            blocks.append(Block([Line(page.sideways)], ASIDE))
    return blocks


def _is_initial(block: Block, its_height: float, height: float) -> bool:
    return len(block.text) == 1 and block.text.isupper() and its_height > 1.8 * height


def _goes_on(block: Block, line: Line, its_height: float, height: float) -> bool:
    last = block.lines[-1].text
    if _SENTENCE_END.search(last) or abs(height - its_height) > 0.2 * height:
        return False
    is_full = len(block.lines) > 1 and len(last) > 0.8 * len(block.lines[-2].text)
    return line.text[0].islower() or is_full or last.endswith("-")


def _divided(column: Column, pitch: float) -> list[Column]:
    is_list = all(len(line.words) <= 3 and line.text[0].isupper() for line in column)
    if is_list and len(column) > 3:
        return [[line] for line in column]
    paragraphs = [[column[0]]]
    for place, (line, below) in enumerate(pairwise(column)):
        near = column[max(0, place - 2) : place + 4]
        if _ends_paragraph(line, below, _around(each.box for each in near), pitch):
            paragraphs.append([])
        paragraphs[-1].append(below)
    return paragraphs


def _ends_paragraph(line: PdfLine, below: PdfLine, column: Box, pitch: float) -> bool:
    height = max(line.box.height, below.box.height)
    step = below.box.bottom - line.box.bottom
    is_lower = below.text[0].islower()
    if step > (1.9 if is_lower else 1.3) * pitch * min(line.box.height, below.box.height):
        return True
    if is_lower or line.text.endswith("-"):
        return False
    if "\t" in line.text and "\t" in below.text:
        return True
    if _RIGHT_TO_LEFT.search(line.text):
        room, indent = line.box.left - column.left, line.box.right - below.box.right
    else:
        room, indent = column.right - line.box.right, below.box.left - line.box.left
    following = below.words[0].box
    is_short = room > following.right - following.left + height
    if _SENTENCE_END.search(line.text):
        return is_short or indent > height / 2
    return is_short and room > 0.4 * (column.right - column.left)
