"""Putting names inline in TEI, without disturbing the markup that is there."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from typing import Any

from lxml import etree

from ..corpus.readers.options import ReadOptions
from ..corpus.readers.tei import BLOCKS, NAME_ELEMENTS, XML, RunningText, running_texts
from ..corpus.readers.xml import local_name, parse_xml
from ..corpus.records import Annotation, Record
from ..corpus.sources import SourceFile
from ..tasks import get_task

_SHELL = (
    '<TEI xmlns="http://www.tei-c.org/ns/1.0"><teiHeader><fileDesc><titleStmt><title/></titleStmt>'
    "<publicationStmt><p>Unpublished. The names are model-labelled.</p></publicationStmt>"
    "<sourceDesc><p/></sourceDesc></fileDesc></teiHeader><text><body><ab/></body></text></TEI>"
)
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_RESPONSIBLE = "model"
# TEI allows no name directly inside these, so a name takes in the whole element or is not written.
_HOLDS_NO_NAMES = {
    "w",
    "m",
    "c",
    "pc",
    "g",
    "am",
    "ex",
    "idno",
    "choice",
    "subst",
    "app",
    "lg",
    "list",
}

Remarks = list[tuple[str, str, str]]


def tei_with_names(
    file: SourceFile | None,
    documents: Sequence[tuple[Record, list[Annotation]]],
    reading: str,
    remarks: Remarks,
) -> bytes:
    """Return the source file with names added or, for a text that was no TEI, a new file."""
    options = ReadOptions(task=get_task("spancat"), reading=reading)
    if file is None:
        record = documents[0][0]
        root = _new_document(record, remarks)
        texts = [RunningText(options, Record(record.id, "", record.file))]
        texts[0].walk(root[1])
    else:
        root = parse_xml(file)
        texts = [text for text in running_texts(file, root, options) if text.record.text.strip()]
    for text, (record, predicted) in zip(texts, documents, strict=False):
        present = {(span.label, span.start, span.end) for span in text.record.annotations}
        spans = sorted(
            {(span.label, span.start, span.end) for span in predicted} - present,
            key=lambda span: (span[2] - span[1], span[1], span[0]),
        )
        for label, start, end in _wrap_all(text, spans):
            remarks.append(
                (
                    record.id,
                    f"{label} {start}-{end} {record.text[start:end][:80]!r}",
                    "not written: it would cross other markup",
                )
            )
        for label in sorted({label for label, _, _ in spans if label != _as_type(label)}):
            remarks.append(
                (record.id, label, f"TEI's `type` is one word, so it is {_as_type(label)}")
            )
    if root.xpath("//*[@resp = $pointer]", pointer=f"#{_RESPONSIBLE}"):
        _declare_model(root)
    return bytes(etree.tostring(root.getroottree(), encoding="UTF-8", xml_declaration=True))


def _new_document(record: Record, remarks: Remarks) -> Any:
    root = etree.fromstring(_SHELL)
    block = root.find(".//{*}ab")
    block.set(XML + "space", "preserve")
    block.text, count = _NOT_XML.subn(" ", record.text)
    root.find(".//{*}title").text = _NOT_XML.sub(" ", record.id)
    if count:
        remarks.append(
            (record.id, "", f"{count} control character(s), which XML cannot hold, became spaces")
        )
    return root


def _wrap_all(text: RunningText, spans: list[tuple[str, int, int]]) -> list[tuple[str, int, int]]:
    """Wrap the spans, shortest first. Returns those that cannot be."""
    starts = [run.start for run in text.runs]
    marks: dict[tuple[int, bool], Any] = {}
    # Empty elements go in at every edge first, from the back so that the positions stay true.
    edges = {(start, True) for _, start, _ in spans} | {(end, False) for _, _, end in spans}
    for at, opening in sorted(edges, reverse=True):
        run = text.runs[bisect_right(starts, at - (not opening)) - 1]
        marks[at, opening] = _insert_mark(run.node, run.in_tail, run.at + at - run.start)
    crossing = []
    for label, start, end in spans:
        first = _climb(marks[start, True], text, start, end)
        last = _climb(marks[end, False], text, start, end)
        pair = next(((a, b) for a in first for b in last if _can_wrap(a, b)), None)
        if pair is None:
            crossing.append((label, start, end))
        else:
            text.extents[_wrap(*pair, label)] = (start, end)
    for mark in marks.values():
        mark.tag = "fairtrain-mark"
    if marks:
        etree.strip_tags(text.runs[0].node.getroottree(), "fairtrain-mark")
    return crossing


def _can_wrap(first: Any, last: Any) -> bool:
    parent = first.getparent()
    return parent is last.getparent() and local_name(parent) not in _HOLDS_NO_NAMES


def _declare_model(root: Any) -> None:
    """Add the statement of responsibility that the names' `resp` points to."""
    statement = root.find(".//{*}titleStmt")
    if statement is None or root.xpath("//*[@xml:id = $id]", id=_RESPONSIBLE):
        return
    namespace = etree.QName(statement).namespace
    added = etree.SubElement(
        statement, etree.QName(namespace, "respStmt"), {XML + "id": _RESPONSIBLE}
    )
    etree.SubElement(added, etree.QName(namespace, "resp")).text = "Model-labelled names, unchecked"
    etree.SubElement(added, etree.QName(namespace, "name")).text = "spacy-fairtrain"


def _insert_mark(node: Any, in_tail: bool, at: int) -> Any:
    mark = etree.Element("mark")
    if in_tail:
        node.tail, rest = node.tail[:at], node.tail[at:]
        node.getparent().insert(node.getparent().index(node) + 1, mark)
    else:
        node.text, rest = node.text[:at], node.text[at:]
        node.insert(0, mark)
    mark.tail = rest
    return mark


def _climb(mark: Any, text: RunningText, start: int, end: int) -> list[Any]:
    """List the mark, and each inline element around it that lies wholly within the span."""
    chain = [mark]
    for parent in mark.iterancestors():
        first, last = text.extents.get(parent, (-1, -1))
        if first < start or last > end or local_name(parent) in BLOCKS:
            break
        chain.append(parent)
    return chain


def _as_type(label: str) -> str:
    return "".join(c if c.isprintable() and c != " " else "_" for c in label)


def _wrap(first: Any, last: Any, label: str) -> Any:
    parent = first.getparent()
    named = label in NAME_ELEMENTS[:4]
    element = etree.Element(
        etree.QName(etree.QName(parent).namespace, label if named else "rs"),
        {} if named else {"type": _as_type(label)},
        resp=f"#{_RESPONSIBLE}",
    )
    inside = [first]
    while inside[-1] is not last:
        inside.append(inside[-1].getnext())
    tail, last.tail = last.tail, None
    first.addprevious(element)
    element.extend(inside)
    element.tail = tail
    return element
