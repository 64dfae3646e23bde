"""Finding the fields of TEI headers that could serve as a label, a group or a unit."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from lxml import etree

from ..fields.values import tidy
from ..text.books import spread
from .readers.tei_fields import without_namespaces
from .readers.xml import parse_xml
from .reading import CorpusPart

_MOST_FILES = 100
_READ_ANYWAY = re.compile(
    r"//(titleStmt/(author|title)|author/persName)|//correspAction.*/(persName|date).*|.*/@ref"
)
_QUALIFIERS = ("type", "unit")
_TECHNICAL = {"revisionDesc", "encodingDesc", "publicationStmt", "respStmt", "ref", "idno"}
_TECHNICAL |= {"editionStmt", "seriesStmt", "editor", "sponsor", "funder", "principal"}


def header_fields(parts: Sequence[CorpusPart]) -> dict[str, Counter[str]]:
    """Return the values by XPath, for the fields that most headers have once, and that differ."""
    files = [part.file for part in parts if part.format.name == "tei"]
    headers = [
        without_namespaces(header)
        for position in spread(len(files), _MOST_FILES)
        for header in parse_xml(files[position]).iter("{*}teiHeader")
    ]
    fields: dict[str, Counter[str]] = {}
    for header in headers:
        values: dict[str, set[str]] = {}
        for path, value in _paths(header):
            values.setdefault(path, set()).add(value)
        for path in (path for path in values if len(values[path]) == 1):
            fields.setdefault(path, Counter()).update(values[path])
    useful = [
        path
        for path, counts in fields.items()
        if counts.total() >= 0.8 * len(headers)
        and _divides(counts)
        and not _READ_ANYWAY.fullmatch(path)
    ]
    useful.sort(key=lambda path: len(fields[path]))
    return {path: fields[path] for path in useful}


def _divides(counts: Counter[str]) -> bool:
    """Tell whether a field's values repeat, or are numbers or dates."""
    has_digits = all(re.match(r"\W*\d", value) for value in counts)
    return len(counts) > 1 and (has_digits or len(counts) < counts.total())


def _paths(header: Any) -> Iterator[tuple[str, str]]:
    """Yield a short path and the value, for each text and attribute in a header."""
    for element in header.iterdescendants(etree.Element):
        if _TECHNICAL.intersection(each.tag for each in (element, *element.iterancestors())):
            continue
        path = f"//{_step(element.getparent())}/{_step(element)}"
        if text := tidy("".join(element.itertext()) if len(element) == 0 else element.text or ""):
            yield path, text
        for name, value in element.attrib.items():
            if name not in _QUALIFIERS and not name.startswith("{") and "://" not in value:
                yield f"{path}/@{name}", tidy(value)


def _step(element: Any) -> str:
    for name in _QUALIFIERS:
        if re.fullmatch(r"[\w-]+", element.get(name, "")):
            return f"{element.tag}[@{name}='{element.get(name)}']"
    return str(element.tag)
