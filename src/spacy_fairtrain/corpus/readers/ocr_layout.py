"""A scanned page as the OCR formats describe it, and the order in which it is read."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Literal, NamedTuple, TypeVar

from ..records import Annotation

T = TypeVar("T")
Hyphen = Literal["kept", "dropped"]

DROP_CAPITAL, ASIDE = "drop capital", "aside"
RUNNING_HEAD, FOOTER, PAGE_NUMBER = "running head", "footer", "page number"
FURNITURE = (RUNNING_HEAD, FOOTER, PAGE_NUMBER, "signature mark", "catchword")
# PAGE's types, SegmOnto's zones, and what users call them in Transkribus.
_ROLES = {
    RUNNING_HEAD: "header|pageheader|runningtitle|runninghead|runningheader",
    FOOTER: "footer|pagefooter",
    PAGE_NUMBER: "pagenumber|numbering|foliation|pagination",
    "signature mark": "signaturemark|quiremarks",
    "catchword": "catchword",
    DROP_CAPITAL: "dropcapital|dropcap",
    ASIDE: "marginalia|margintext|margin|footnote|footnotecontinued|endnote|caption",
}
_ROLE_OF = {name: role for role, names in _ROLES.items() for name in names.split("|")}
_MOST_WORDS_OF_FURNITURE = 25
_LONGEST_CAPITAL = 3
_TALLEST_CAPITAL = 7
"""In lines."""
MOST_TO_SORT = 2_000
IDEOGRAPHS = "\u2e80-\u30ff\u3400-\u9fff\uf900-\ufaff\uff00-\uff9f\U00020000-\U0003ffff"
"""Chinese and Japanese, with their punctuation, as ranges for a pattern."""


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def middle(self) -> float:
        return (self.top + self.bottom) / 2

    def turned(self) -> "Box":
        """Return it as it lies after a quarter turn of the page to the left."""
        return Box(self.top, -self.right, self.bottom, -self.left)

    def is_above(self, other: "Box") -> bool:
        """Tell whether it lies clearly higher in the same column."""
        in_column = self.left < other.right and other.left < self.right
        return in_column and self.middle < other.top and self.bottom < other.middle


@dataclass
class Line:
    text: str
    spans: list[Annotation] = field(default_factory=list)
    """With offsets in the line."""
    hyphen: Hyphen | None = None
    """What becomes of a final hyphen in the joined word, if the file says."""
    box: Box | None = None
    is_drop_capital: bool = False


@dataclass
class Block:
    lines: list[Line]
    role: str = ""
    """One of the roles above, or none for running text."""
    box: Box | None = None

    def __post_init__(self) -> None:
        self.lines = [line for line in self.lines if line.text.strip()]
        # Programs and people also put these names on what is plainly more.
        if self.role in FURNITURE and len(self.text.split()) > _MOST_WORDS_OF_FURNITURE:
            self.role = ASIDE
        if self.role == DROP_CAPITAL and len(self.text) > _LONGEST_CAPITAL:
            self.role = ""

    @property
    def text(self) -> str:
        return " ".join(line.text.strip() for line in self.lines)


@dataclass
class Page:
    blocks: list[Block] = field(default_factory=list)
    """In reading order."""
    confidences: list[float] = field(default_factory=list)

    def add_confidence(self, value: str | None, best: float = 1) -> None:
        """Note how sure the engine was of a word or line, on a scale up to `best`."""
        if value and re.fullmatch(r"\d*[.,]?\d+(?:[eE]-\d+)?", value.strip()):
            confidence = float(value.replace(",", "."))
            # Some programs write per cent where the format asks for a share.
            self.confidences.append(min(1, confidence / (100 if confidence > best else best)))


def role_of(*names: str | None) -> str:
    """Return the role for the first known type, such as catch-word or NumberingZone:page."""
    bare = (re.sub(r"[:#].*|zone|[^a-z]", "", name.lower()) for name in names if name)
    return next((_ROLE_OF[name] for name in bare if name in _ROLE_OF), "")


def from_the_top(items: Sequence[T], box_of: Callable[[T], Box | None]) -> list[T]:
    """Move each item before those that lie below it. What lies side by side keeps its order."""
    boxes = [box for item in items if (box := box_of(item))]
    if len(boxes) < len(items) or len(items) > MOST_TO_SORT:
        return list(items)
    return reordered(items, lambda new, old: boxes[new].is_above(boxes[old]))


def reordered(items: Sequence[T], precedes: Callable[[int, int], bool]) -> list[T]:
    """Move each item before the first that it `precedes`, which is given their positions."""
    order: list[int] = []
    for new in range(len(items)):
        later = (place for place, old in enumerate(order) if precedes(new, old))
        order.insert(next(later, len(order)), new)
    return [items[position] for position in order]


def lines_by_position(lines: Sequence[Line]) -> list[Line]:
    """Order lines from the top or, if they are Chinese or Japanese columns, from the right."""
    boxes = [line.box for line in lines if line.box]
    if sum(box.right - box.left for box in boxes) >= sum(box.height for box in boxes):
        return from_the_top(lines, lambda line: line.box)
    if not any(re.search(f"[{IDEOGRAPHS}]", line.text) for line in lines):
        return list(lines)  # turned on its side, and the boxes do not tell which way
    return from_the_top(lines, lambda line: line.box and line.box.turned())


def with_drop_capitals_in_place(blocks: Iterable[Block]) -> list[Block]:
    """Put each drop capital before the line that it begins, wherever the file has stored it."""
    blocks = [block for block in blocks if block.lines]
    for position, capital in enumerate(blocks):
        if capital.role != DROP_CAPITAL:
            continue
        following = ((block, 0) for block in blocks[position:] if not block.role)
        if place := _line_beside(capital.box, blocks) or next(following, None):
            block, index = place
            for line in capital.lines:
                line.is_drop_capital = True
            # Some transcribe the letter in its word too.
            is_twice = block.lines[index].text.lstrip().startswith(capital.text)
            if not is_twice or any(line.spans for line in capital.lines):
                block.lines[index:index] = capital.lines
            capital.lines = []
    return [block for block in blocks if block.lines]


def _line_beside(capital: Box | None, blocks: Sequence[Block]) -> tuple[Block, int] | None:
    """Find the highest line that begins at a capital's side."""
    if capital is None:
        return None
    slack = max(capital.right - capital.left, capital.height) / 2
    centre = (capital.left + capital.right) / 2
    # A tall capital also reaches lines of the paragraph before, but those make no room for it.
    beside = [
        (line.box.left < centre, line.box.middle, number, index)
        for number, block in enumerate(blocks)
        if block.role in ("", ASIDE)
        for index, line in enumerate(block.lines)
        if line.box
        and not line.is_drop_capital
        and capital.top <= line.box.middle <= capital.bottom
        and capital.left - slack <= line.box.left <= capital.right + slack < line.box.right
    ]
    if not beside:
        return None
    *_, number, index = min(beside)
    return blocks[number], _first_indented(blocks[number].lines, index, centre)


def _first_indented(lines: Sequence[Line], index: int, edge: float) -> int:
    """Go up the lines that make room for a capital, whose box often covers only its foot."""

    def is_indented(position: int) -> bool:
        box = lines[position].box if 0 <= position < len(lines) else None
        return bool(box and box.left > edge and not lines[position - 1].is_drop_capital)

    above = list(takewhile(is_indented, range(index, index - _TALLEST_CAPITAL, -1)))
    end = index + len(list(takewhile(is_indented, range(index, index + _TALLEST_CAPITAL))))
    # Beside a capital that stands in the margin, all lines begin further right.
    is_niche = above and end < len(lines) and end - above[-1] < _TALLEST_CAPITAL
    return above[-1] if is_niche else index
