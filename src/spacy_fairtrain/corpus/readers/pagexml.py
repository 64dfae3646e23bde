"""PAGE XML, as Transkribus, eScriptorium and OCR-D write it. Transkribus's tags are spans."""

import re
from collections.abc import Iterator
from typing import Any

from ..offsets import to_characters
from ..records import Annotation, Doubt, Record
from ..sources import SourceFile
from .base import Format
from .ocr import Line, PageText, ocr_leftovers
from .options import ReadOptions
from .xml import local_name, parse_xml, root_name

_TAG = re.compile(r"([^\s{}]+)\s*\{([^}]*)\}")
# Transkribus's own tags for the state and look of the writing. Any other is taken for a name.
_EDITORIAL = {
    "textStyle", "abbrev", "unclear", "gap", "sic", "supplied", "comment", "add", "del", "div",
    "blackening", "regionType", "structure", "readingOrder", "speech",
}  # fmt: skip


def read(file: SourceFile, options: ReadOptions) -> Iterator[Record]:
    page = parse_xml(file).find("{*}Page")
    if page is None:
        raise file.error("The PAGE file has no <Page>.")
    text = PageText()
    for region in _in_reading_order(page):
        lines = _sorted_by_index(region.findall("{*}TextLine"))
        has_inner_text = next(region.iterdescendants("{*}TextLine", "{*}TextRegion"), None)
        if lines:
            text.add_block([_line(file, line, text, options) for line in lines])
        elif has_inner_text is None:
            text.add_block(map(Line, _transcription(region, text).splitlines()))
    record = text.record(file, options.ledger)
    if options.wants_spans:
        record.annotations = _joined(record, text.line_starts)
        record.if_empty = Doubt("it has no tag, and may be still untagged", keep=False)
    yield record


def _in_reading_order(page: Any) -> list[Any]:
    """List the regions and table cells by <ReadingOrder>. Those that it omits come last."""
    order = list(_references(page.find("{*}ReadingOrder")))
    places = {name: place for place, name in enumerate(order)}

    def place(region: Any) -> int:
        related = (region, *region.iterancestors())
        return next((places[e.get("id")] for e in related if e.get("id") in places), len(order))

    regions = list(page.iter("{*}TextRegion", "{*}TableCell"))
    return sorted(regions if order else _sorted_by_index(regions), key=place)


def _references(group: Any) -> Iterator[str]:
    members = [] if group is None else [child for child in group if local_name(child)]
    for member in sorted(members, key=lambda child: _whole_number(child.get("index")) or 0):
        if name := member.get("regionRef"):
            yield name
        yield from _references(member)


def _sorted_by_index(elements: list[Any]) -> list[Any]:
    """Sort siblings by the place that each gives itself, if all do."""
    indices = [
        _whole_number(dict(_tags(each)).get("readingOrder", {}).get("index", each.get("index")))
        for each in elements
    ]
    if None in indices or len({each.getparent() for each in elements}) > 1:
        return elements
    pairs = sorted(zip(indices, elements, strict=True), key=lambda pair: pair[0] or 0)
    return [element for _, element in pairs]


def _whole_number(value: str | None) -> int | None:
    return int(value) if value and re.fullmatch(r"[0-9]{1,9}", value) else None


def _tags(element: Any) -> Iterator[tuple[str, dict[str, str]]]:
    """Read `custom`, as in: person {offset:4; length:5; lastname:van\\u0020Dam;}."""
    for name, content in _TAG.findall(element.get("custom", "")):
        pairs = (item.partition(":") for item in content.split(";") if item.strip())
        yield name, {key.strip(): _unescaped(value.strip()) for key, _, value in pairs}


def _unescaped(value: str) -> str:
    return re.sub(r"\\u(00[0-9a-fA-F]{2})", lambda match: chr(int(match[1], 16)), value)


def _transcription(element: Any, page: PageText) -> str:
    """Return an element's main transcription, which has the lowest index."""
    versions = _sorted_by_index(element.findall("{*}TextEquiv"))
    if not versions:
        return ""
    page.add_confidence(versions[0].get("conf"))
    return str(versions[0].findtext("{*}Unicode") or "")


def _line(file: SourceFile, line: Any, page: PageText, options: ReadOptions) -> Line:
    known = len(page.confidences)
    words = " ".join(_transcription(word, page) for word in line.findall("{*}Word"))
    of_words = page.confidences[known:]
    text = _transcription(line, page) or words
    if of_words:  # they say more than the line's
        page.confidences[known:] = of_words
    return Line(text, list(_spans(file, line, text, options)) if options.wants_spans else [])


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


def _joined(record: Record, line_starts: set[int]) -> list[Annotation]:
    """Make one span of a tag's pieces on neighbouring lines, which are all marked `continued`."""
    joined: list[Annotation] = []
    unfinished: dict[str, Annotation] = {}
    for span in sorted(record.annotations, key=lambda span: span.start):
        is_piece = span.attributes.pop("continued", "") == "true"
        earlier = unfinished.pop(span.label, None)
        if (
            is_piece
            and earlier
            and span.start in line_starts
            and _continues(record.text, earlier, span)
        ):
            earlier.end = span.end
            span = earlier
        else:
            joined.append(span)
        if is_piece:
            unfinished[span.label] = span
    return joined


def _continues(text: str, earlier: Annotation, later: Annotation) -> bool:
    agree = all(
        later.attributes.get(key, value) == value for key, value in earlier.attributes.items()
    )
    return (
        agree and earlier.end <= later.start and not text[earlier.end : later.start].strip(" \n-")
    )


FORMATS = [
    Format(
        name="pagexml",
        read=read,
        recognise=lambda file: root_name(file) == "PcGts",
        levels=("span", "text"),
        settings=("elements",),
        leftovers=ocr_leftovers,
    )
]
