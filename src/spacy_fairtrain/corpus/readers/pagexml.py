"""PAGE XML, as Transkribus, eScriptorium and OCR-D write it. Transkribus's tags are spans."""

import math
import re
from collections.abc import Callable, Iterator
from typing import Any

from ...storage.sources import SourceFile
from ..offsets import to_characters
from ..records import Annotation
from .base import Format
from .ocr import PageReader
from .ocr_layout import Block, Box, Line, Page, from_the_top, lines_by_position, role_of
from .ocr_text import join_words
from .options import ReadOptions
from .xml import local_name, parse_xml, root_name

_TAG = re.compile(r"([^\s{}]+)\s*\{([^}]*)\}")
# Transkribus's own tags for the state and look of the writing. Any other is taken for a name.
_EDITORIAL = {
    "textStyle", "abbrev", "unclear", "gap", "sic", "supplied", "comment", "add", "del", "div",
    "blackening", "regionType", "structure", "readingOrder", "speech",
}  # fmt: skip
_MOST_SKEW = 20
"""In degrees. Beyond it, the top of the image is not the top of the text."""


def _pages(file: SourceFile, options: ReadOptions) -> Iterator[Page]:
    element = parse_xml(file).find("{*}Page")
    if element is None:
        return
    page = Page()
    for region in _in_reading_order(element):
        structure = dict(_tags(region)).get("structure", {}).get("type")
        lines = _lines(file, region, page, options)
        page.blocks.append(Block(lines, role_of(structure, region.get("type")), _box(region)))
    yield page


def _in_reading_order(page: Any) -> list[Any]:
    """List the regions and table cells by <ReadingOrder>. Those that it omits come last."""
    order = list(dict.fromkeys(_references(page.find("{*}ReadingOrder"))))
    places = {name: place for place, name in enumerate(order)}

    def place(region: Any) -> int:
        related = (region, *region.iterancestors())
        return next((places[e.get("id")] for e in related if e.get("id") in places), len(order))

    return sorted(_regions(page), key=place)


def _regions(parent: Any) -> Iterator[Any]:
    """Yield the regions that may hold text, each level in the order that it shows by itself."""
    children = [child for child in parent if local_name(child).endswith(("Region", "TableCell"))]
    with_text = [child for child in children if _holds_text(child)]
    placed = _sorted_by(_row_and_column, with_text) or _sorted_by(_index, with_text)
    for child in placed or _down_one_column(with_text):
        if local_name(child) in ("TextRegion", "TableCell"):
            yield child
        yield from _regions(child)


def _holds_text(region: Any) -> bool:
    return next(region.iter("{*}TextRegion", "{*}TableCell"), None) is not None


def _sorted_by(place_of: Callable[[Any], list[str | None]], elements: list[Any]) -> list[Any]:
    """Sort siblings by the place that each gives itself. Unless all do, return none."""
    places: dict[Any, Any] = {each: list(map(_whole_number, place_of(each))) for each in elements}
    are_known = all(None not in place for place in places.values())
    return sorted(elements, key=places.__getitem__) if are_known else []


def _row_and_column(cell: Any) -> list[str | None]:
    role = cell.find("{*}Roles/{*}TableCellRole")
    given = cell.attrib if role is None else role.attrib
    return [given.get("row", given.get("rowIndex")), given.get("col", given.get("columnIndex"))]


def _index(element: Any) -> list[str | None]:
    return [dict(_tags(element)).get("readingOrder", {}).get("index", element.get("index"))]


def _down_one_column(regions: list[Any]) -> list[Any]:
    """Sort regions from the top. Among several columns, only the file knows how a text goes on."""
    boxes = [box for region in regions if (box := _box(region))]
    is_column = boxes and max(box.left for box in boxes) < min(box.right for box in boxes)
    return from_the_top(regions, _box) if is_column else regions


def _references(group: Any) -> Iterator[str]:
    members = [] if group is None else [child for child in group if local_name(child)]
    for member in sorted(members, key=lambda child: _whole_number(child.get("index")) or 0):
        if name := member.get("regionRef"):
            yield name
        yield from _references(member)


def _box(element: Any) -> Box | None:
    coords = element.find("{*}Coords")
    if coords is None:
        return None
    # Until 2013 each point was an element.
    points = coords.get("points") or " ".join(f"{p.get('x')},{p.get('y')}" for p in coords)
    numbers = [float(number) for number in re.findall(r"-?\d+(?:\.\d+)?", points)]
    xs, ys = numbers[0::2], numbers[1::2]
    return Box(min(xs), min(ys), max(xs), max(ys)) if ys else None


def _lines(file: SourceFile, region: Any, page: Page, options: ReadOptions) -> list[Line]:
    elements = region.findall("{*}TextLine")
    indexed = _sorted_by(_index, elements)
    lines = [_line(file, line, page, options) for line in indexed or elements]
    lines = [line for line in lines if line.text.strip()]
    if not lines:
        if any(inner is not region for inner in region.iter("{*}TextRegion")):
            return []
        return [Line(text) for text in _transcription(region, page).splitlines()]
    if indexed:
        return lines
    as_told = _as_in(_transcription(region, Page()), lines)
    is_turned = abs(_number(region.get("orientation"))) > _MOST_SKEW
    if as_told or is_turned or region.get("textLineOrder") in ("bottom-to-top", "left-to-right"):
        return as_told or lines
    return lines_by_position(lines)


def _as_in(text: str, lines: list[Line]) -> list[Line]:
    """Sort lines as their region's own text has them, if that consists of the same lines."""
    waiting: dict[str, list[Line]] = {}
    for line in reversed(lines):
        waiting.setdefault("".join(line.text.split()), []).append(line)
    wanted = ["".join(row.split()) for row in text.splitlines() if row.strip()]
    ordered = [waiting[row].pop() for row in wanted if waiting.get(row)]
    return ordered if len(ordered) == len(lines) else []


def _number(value: str | None) -> float:
    try:
        return float(value or 0)
    except ValueError:
        return 0


def _whole_number(value: str | None) -> int | None:
    return int(value) if value and re.fullmatch(r"[0-9]{1,9}", value) else None


def _tags(element: Any) -> Iterator[tuple[str, dict[str, str]]]:
    """Read `custom`, as in: person {offset:4; length:5; lastname:van\\u0020Dam;}."""
    for name, content in _TAG.findall(element.get("custom", "")):
        pairs = (item.partition(":") for item in content.split(";") if item.strip())
        yield name, {key.strip(): _unescaped(value.strip()) for key, _, value in pairs}


def _unescaped(value: str) -> str:
    return re.sub(r"\\u(00[0-9a-fA-F]{2})", lambda match: chr(int(match[1], 16)), value)


def _transcription(element: Any, page: Page) -> str:
    """Return an element's main reading, which has the lowest index or else the most confidence."""

    def rank(version: Any) -> tuple[float, float]:
        index = _whole_number(version.get("index"))
        return math.inf if index is None else index, -_number(version.get("conf"))

    versions = element.findall("{*}TextEquiv")
    for version in sorted(versions, key=rank) if len(versions) > 1 else versions:
        if text := version.findtext("{*}Unicode") or version.findtext("{*}PlainText"):
            page.add_confidence(version.get("conf"))
            return str(text)
    return ""


def _word(word: Any, page: Page) -> str:
    glyphs = (_transcription(glyph, Page()) for glyph in word.iterchildren("{*}Glyph"))
    return _transcription(word, page) or "".join(glyphs)


def _line(file: SourceFile, line: Any, page: Page, options: ReadOptions) -> Line:
    known = len(page.confidences)
    words = join_words([_word(word, page) for word in line.iterchildren("{*}Word")])
    of_words = page.confidences[known:]
    text = _transcription(line, page) or words
    if of_words:  # they say more than the line's
        page.confidences[known:] = of_words
    spans = list(_spans(file, line, text, options)) if options.wants_spans else []
    return Line(text, spans, box=_box(line))


def _spans(file: SourceFile, line: Any, text: str, options: ReadOptions) -> Iterator[Annotation]:
    position = to_characters(text, "utf16")  # Transkribus is written in Java
    for name, attributes in _tags(line):
        is_wanted = name in options.elements if options.elements else name not in _EDITORIAL
        if not is_wanted or "offset" not in attributes:
            continue
        offset, length = (_whole_number(attributes.pop(key, "")) for key in ("offset", "length"))
        if offset is None or length is None or position(offset + length) > len(text):
            problem = f"The tag {name!r} does not lie within the line {text[:60]!r}."
            raise file.error(problem, "Tag it again, and export anew.", line.sourceline)
        yield Annotation(name, position(offset), position(offset + length), attributes=attributes)


FORMATS = [
    Format(
        name="pagexml",
        read=PageReader("PAGE", _pages, has_tags=True),
        recognise=lambda file: root_name(file) == "PcGts",
        levels=("span", "text"),
        settings=("elements",),
    )
]
