"""TEI: the running text of each <TEI> element, with its names as spans."""

import re
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from lxml import etree

from ...values import tidy
from ..ledger import LEFT_OUT
from ..records import Annotation, Doubt, Record
from ..sources import SourceFile
from .base import Format
from .options import ReadOptions
from .xml import local_name, parse_xml, root_name

NAME_ELEMENTS = ("persName", "placeName", "orgName", "geogName", "name", "rs")
XML = "{http://www.w3.org/XML/1998/namespace}"
_NOT_TEXT = {
    "teiHeader",
    "standOff",
    "note",
    "fw",
    "del",
    "figDesc",
    "desc",
    "rdg",
    "listPerson",
    "listPlace",
    "listOrg",
    "listBibl",
    "listEvent",
    "listRelation",
    "listWit",
    "fs",
    "fLib",
    "fvLib",
    "interpGrp",
    "spanGrp",
    "linkGrp",
    "facsimile",
}
BLOCKS = {
    "p",
    "ab",
    "l",
    "lg",
    "div",
    "head",
    "item",
    "row",
    "cell",
    "sp",
    "speaker",
    "addrLine",
    "opener",
    "closer",
    "salute",
    "signed",
    "dateline",
    "postscript",
    "byline",
    "trailer",
    "u",
    "body",
    "front",
    "back",
}
_BREAKS = {"lb", "pb", "cb", "gap", "space"}
_SPACES = re.compile(r"[\t\r\n][ \t\r\n]*| [ \t\r\n]+")
_PARATEXT_TYPES = {"titlepage", "contents", "toc", "imprint", "colophon", "advertisement"}
_READINGS = {"editor": ("corr", "expan", "reg"), "source": ("sic", "abbr", "orig")}
_USUAL_HEADER = {
    "title": "fileDesc/titleStmt/title",
    "author": "fileDesc/titleStmt/author",
    "sender": ".//correspAction[@type='sent']/persName",
    "recipient": ".//correspAction[@type='received']/persName",
    "date": "(.//correspAction[@type='sent']/date | .//creation//date | .//origDate)/@when",
    "language": ".//langUsage/language/@ident",
}


class Run(NamedTuple):
    """Characters of the running text, and where in the XML they came from."""

    start: int
    length: int
    node: Any
    in_tail: bool
    at: int


@dataclass
class RunningText:
    """A walk through one document that collapses whitespace as a reader of the edition would."""

    options: ReadOptions
    record: Record
    parts: list[str] = field(default_factory=list)
    runs: list[Run] = field(default_factory=list)
    extents: dict[Any, tuple[int, int]] = field(default_factory=dict)
    length: int = 0
    gap: str = ""
    joined: bool = False

    def walk(self, element: Any, preserve: bool = False) -> None:
        name = local_name(element)
        if name in _NOT_TEXT or not name:
            self._leave_out(element, f"it is inside <{name}>, which is not running text")
            return
        if self.options.paratext == "leave_out" and _is_paratext(name, element):
            words = tidy(" ".join(element.itertext()))[:200]
            reason = "it is front or back matter, a title page or a table of contents"
            self.options.ledger.note(self.record, "paratext", LEFT_OUT, f"<{name}> {words}", reason)
            self.record.is_body_alone = True
            return
        if name in _BREAKS and element.get("break") == "no":
            self.gap, self.joined = "", True
        elif name in _BREAKS or name in BLOCKS:
            self._separate(name)
        preserve = element.get(XML + "space", "preserve" if preserve else "") == "preserve"
        first_run = len(self.runs)
        chosen = self._reading(element) if name == "choice" else None
        holds_text = name not in ("choice", "subst", "app")
        if holds_text:
            self._add(element, False, preserve)
        for child in element:
            if chosen is None or child is chosen:
                self.walk(child, preserve)
            else:
                self._leave_out(child, "it is in the other reading of a <choice>")
            if holds_text:
                self._add(child, True, preserve)
        start = self.runs[first_run].start if len(self.runs) > first_run else self.length
        self.extents[element] = (start, self.length)
        if label := self._label(element):
            attributes = {key.rpartition("}")[2]: value for key, value in element.attrib.items()}
            self.record.annotations.append(
                Annotation(label, start, self.length, attributes=attributes)
            )
        if name in BLOCKS:
            self._separate(name)

    def _separate(self, name: str) -> None:
        if name in BLOCKS:
            self.gap, self.joined = "\n", False
        elif not self.joined:
            self.gap = self.gap or " "

    def _add(self, node: Any, in_tail: bool, preserve: bool) -> None:
        raw = (node.tail if in_tail else node.text) or ""
        pattern = r"(?s)(.+)" if preserve else r"([^ \t\r\n]+)|[ \t\r\n]+"
        if self.options.task.level == "text" and not preserve:  # no word's own place is needed
            raw, pattern = _SPACES.sub(" ", raw), r"([^ ](?:.*[^ ])?)| "
        for match in re.finditer(pattern, raw):
            if match[1] is None:
                self._separate("")
                continue
            gap = self.gap if self.length else ""
            self.parts += [gap, match[1]]
            self.runs.append(
                Run(self.length + len(gap), len(match[1]), node, in_tail, match.start())
            )
            self.length += len(gap) + len(match[1])
            self.gap, self.joined = "", False

    def _reading(self, choice: Any) -> Any:
        children = [child for child in choice if local_name(child)]
        preferred = [
            child for child in children if local_name(child) in _READINGS[self.options.reading]
        ]
        return next(iter(preferred + children), None)

    def _label(self, element: Any) -> str | None:
        name = local_name(element)
        if not self.options.wants_spans or name not in (self.options.elements or NAME_ELEMENTS):
            return None
        return str(element.get("type") or name) if name in ("rs", "name") else name

    def _leave_out(self, element: Any, reason: str) -> None:
        for inner in element.iter():
            if label := self._label(inner):
                item = (
                    f"{label} {tidy(''.join(inner.itertext()))[:80]!r} on line {inner.sourceline}"
                )
                self.options.ledger.leave_out_unread(self.record, item, reason)


def _is_paratext(name: str, element: Any) -> bool:
    kind = re.sub(r"[\W_]", "", element.get("type", "")).lower()
    return name in ("front", "back", "titlePage") or kind in _PARATEXT_TYPES


def read(file: SourceFile, options: ReadOptions) -> Iterator[Record]:
    root = parse_xml(file)
    for text in running_texts(file, root, options):
        record = text.record
        if not record.text.strip():
            _refuse_pointers(file, root)
        if options.wants_spans:
            record.if_empty = Doubt("it has no tagged name, and may be still untagged", keep=True)
            _join_continued(record)
        yield record


def _refuse_pointers(file: SourceFile, root: Any) -> None:
    """Refuse a stand-off file, such as CATMA's, whose text lies in another file."""
    for pointer in root.iter("{*}ptr"):
        if other := re.search(r"([^/:#]+)#char=", pointer.get("target", "")):
            raise file.error(
                f"The file holds no text, only stand-off pointers into {other[1]}.",
                "Export the annotations inline, as TEI with the names in the text.",
                pointer.sourceline,
            )


def _join_continued(record: Record) -> None:
    """Make one name of the elements into which a line's end has cut it."""
    joined: list[Annotation] = []
    unfinished: dict[str, Annotation] = {}
    for span in record.annotations:
        part = span.attributes.get("part")
        is_piece = span.attributes.get("continued") == "true" or part in ("I", "M", "F")
        earlier = unfinished.pop(span.label, None)
        if is_piece and part != "I" and earlier and _continues(record.text, earlier, span):
            earlier.end = span.end
            span = earlier
        else:
            joined.append(span)
        if is_piece and part != "F":
            unfinished[span.label] = span
    record.annotations = joined


def _continues(text: str, earlier: Annotation, later: Annotation) -> bool:
    references = {span.attributes.get("ref") for span in (earlier, later)} - {None}
    between = text[earlier.end : later.start]
    return earlier.end <= later.start and not between.strip(" \n-¬") and len(references) < 2


def running_texts(file: SourceFile, root: Any, options: ReadOptions) -> Iterator[RunningText]:
    documents = [element for element in root.iter() if local_name(element) in ("TEI", "TEI.2")]
    if not documents:
        raise file.error(
            "The XML has no <TEI> element.", "TEI, ALTO, PAGE and UIMA XMI can be read."
        )
    for number, document in enumerate(documents, 1):
        name = (
            file.path.stem
            if len(documents) == 1
            else document.get(XML + "id", f"{file.path.stem}:{number}")
        )
        text = RunningText(options, Record(name, "", file.name, document.sourceline))
        for part in document:
            if local_name(part) == "teiHeader":
                text.record.meta = _header_values(file, part, options)
            elif local_name(part) == "text":
                text.walk(part)
        text.record.text = "".join(text.parts)
        yield text


def without_namespaces(header: Any) -> Any:
    """Return a copy of a header in which users' paths need no prefix."""
    header = deepcopy(header)
    for element in header.iter(etree.Element):
        element.tag = local_name(element)
    return header


def _from_the_header(path: str) -> str:
    """Accept a path as XML editors give it: with prefixes, and from the document's root."""
    path = re.sub(r"(?:^|(?<=[/\[(]))[A-Za-z]\w*:(?=[A-Za-z])", "", path)
    return re.sub(r"^/*(?:TEI(?:\[1\])?/+)?teiHeader(?:\[1\])?/", "./", path)


def _header_values(file: SourceFile, header: Any, options: ReadOptions) -> dict[str, str]:
    header = without_namespaces(header)
    meta = {}
    for name, path in {**_USUAL_HEADER, **options.header}.items():
        try:
            selected = header.xpath(_from_the_header(path))
        except etree.XPathError as error:
            raise file.error(f"The header path {path!r} is no XPath: {error}.") from None
        items = selected if isinstance(selected, list) else [selected]
        values = [
            tidy("".join(item.itertext()) if etree.iselement(item) else str(item)) for item in items
        ]
        if any(values):
            meta[name] = "; ".join(dict.fromkeys(filter(None, values)))
    return meta


FORMATS = [
    Format(
        name="tei",
        read=read,
        recognise=lambda file: root_name(file) in ("TEI", "teiCorpus"),
        suffixes=(".xml", ".tei"),
        settings=("elements", "reading"),
    )
]
