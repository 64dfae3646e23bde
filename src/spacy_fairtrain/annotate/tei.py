"""Putting names inline in TEI, without disturbing the markup that is there."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from itertools import chain, count
from typing import Any

from lxml import etree

from ..corpus.prepare.silver_labels import mark_for
from ..corpus.readers.options import ReadOptions
from ..corpus.readers.tei import CHECKED, MODEL, names_in, running_texts, statements_of_model
from ..corpus.readers.tei_labels import as_type
from ..corpus.readers.tei_markup import BLOCKS, Spelling
from ..corpus.readers.tei_text import Run, RunningText
from ..corpus.readers.xml import XML, local_name, parse_xml
from ..corpus.records import Annotation, Record
from ..linking.register import kind_of
from ..storage.sources import SourceFile
from ..tasks import get_task
from ..text.xml_text import NOT_XML
from . import gold
from .tei_naming import Naming, link_probability

_SHELL = (
    '<TEI xmlns="http://www.tei-c.org/ns/1.0"><teiHeader><fileDesc><titleStmt><title/></titleStmt>'
    "<publicationStmt><p>Unpublished. The names are model-labelled.</p></publicationStmt>"
    "<sourceDesc><p/></sourceDesc></fileDesc></teiHeader><text><body><ab/></body></text></TEI>"
)
_EDGE = "fairtrain-edge"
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

NOT_WRITTEN = "not written"
Remarks = list[tuple[str, str, str]]
_Span = tuple[str, int, int]


def tei_with_names(
    file: SourceFile | None,
    documents: Sequence[tuple[Record, list[Annotation]]],
    reading: str,
    remarks: Remarks,
    divide_at: str | None = None,
    naming: Naming | None = None,
) -> bytes:
    """Return the source file with names added or, for a text that was no TEI, a new file."""
    naming = naming or Naming()
    options = ReadOptions(task=get_task("spancat"), reading=reading, divide_at=divide_at)
    if file is None:
        record = documents[0][0]
        root = _new_document(record, remarks)
        texts = [RunningText(options, Record(record.id, "", ""), Spelling(root)).read([root[1]])]
    else:
        root = parse_xml(file)
        texts = list(running_texts(file, root, options))
    _withdraw_checks(root)
    makers = {name for _, spans in documents for span in spans for name in _makers(span)}
    people = _free_ids(root, "annotator", sorted(makers - {gold.MODEL}))
    ids = people | _free_ids(root, MODEL, [gold.MODEL])
    remaining = iter(texts)
    for record, predicted in documents:  # `only` may have left some of the texts out
        text = next(each for each in remaining if not file or _holds(each.record, record))
        shift = max(0, text.record.text.find(record.text))  # a wrapper may have been cut off
        spans = {(span.label, span.start + shift, span.end + shift): span for span in predicted}
        new = _not_yet_tagged(list(spans), text.record, naming, remarks)
        new.sort(key=lambda span: (span[2] - span[1], span[1], span[0]))
        for span in _wrap_all(text, {span: _element(spans[span], naming, ids) for span in new}):
            item = text.record.describe(Annotation(*span))
            remarks.append((record.id, item, f"{NOT_WRITTEN}: it would cross other markup"))
        for label in sorted({label for label, _, _ in new} - naming.kinds.keys()):
            if label != as_type(label):
                remark = f"TEI's `type` is one word, so it is {as_type(label)}"
                remarks.append((record.id, label, remark))
    etree.strip_tags(root, _EDGE)
    _declare_people(root, people)
    _declare_model(root, ids[gold.MODEL], naming)
    return bytes(etree.tostring(root.getroottree(), encoding="UTF-8", xml_declaration=True))


def _makers(span: Annotation) -> list[str]:
    return gold.annotator_of(span).split("; ")


def _not_yet_tagged(
    spans: Sequence[_Span], record: Record, naming: Naming, remarks: Remarks
) -> list[_Span]:
    """Leave out the names that the file has already, even if it draws their bounds otherwise."""
    present = {(name.label, name.start, name.end) for name in record.annotations}
    tagged: dict[object, bytearray] = {}
    bounds = set()
    for label, start, end in present:
        if kind := naming.kinds.get(label) or kind_of(label):
            letters = tagged.get(kind) or tagged.setdefault(kind, bytearray(len(record.text)))
            letters[start:end] = b"\1" * (end - start)
            bounds.add((kind, start, end))
    new = []
    for label, start, end in spans:
        kind = naming.kinds.get(label)
        if (label, start, end) in present or (kind, start, end) in bounds:
            continue
        if kind in tagged and any(tagged[kind][start:end]):
            item = record.describe(Annotation(label, start, end))
            remarks.append((record.id, item, f"{NOT_WRITTEN}: the file has a name there already"))
        else:
            new.append((label, start, end))
    return new


def _element(span: Annotation, naming: Naming, ids: dict[str, str]) -> tuple[str, dict[str, str]]:
    """Return the name and the attributes of a span's element."""
    name, attributes = naming.element(span.label)
    makers, pointers = _makers(span), naming.pointers(span.link)
    attributes |= {key: NOT_XML.sub(" ", value) for key, value in pointers.items()}
    if pointers and (probability := link_probability(span)) is not None:
        attributes["cert"] = f"{probability:.2f}"
        makers.append(gold.MODEL)
    elif pointers and span.link in naming.files and span.link not in naming.register:  # proposed
        makers.append(gold.MODEL)
    return name, attributes | {"resp": " ".join(f"#{ids[x]}" for x in dict.fromkeys(makers))}


def _holds(whole: Record, record: Record) -> bool:
    return whole.id == record.id and record.text in whole.text


def _new_document(record: Record, remarks: Remarks) -> Any:
    root = etree.fromstring(_SHELL)
    block = root.find(".//{*}ab")
    block.set(XML + "space", "preserve")
    block.text, replaced = NOT_XML.subn(" ", record.text)
    root.find(".//{*}title").text = NOT_XML.sub(" ", record.id)
    if replaced:
        remark = f"{replaced} control character(s), which XML cannot hold, became spaces"
        remarks.append((record.id, "", remark))
    return root


def _wrap_all(text: RunningText, spans: dict[_Span, tuple[str, dict[str, str]]]) -> list[_Span]:
    """Wrap the spans, shortest first, each in its element. Returns those that cannot be."""
    starts = [run.start for run in text.runs]
    marks: dict[tuple[int, bool], Any] = {}
    # Empty elements go in at every edge first, from the back so that the positions stay true.
    edges = {(start, True) for _, start, _ in spans} | {(end, False) for _, _, end in spans}
    for at, opening in sorted(edges, reverse=True):
        run = text.runs[bisect_right(starts, at - (not opening)) - 1]
        marks[at, opening] = _insert_edge(run, at - run.start)
    crossing = []
    for (label, start, end), element in spans.items():
        first = _climb(marks[start, True], text, start, end)
        last = _climb(marks[end, False], text, start, end)
        pair = next(((a, b) for a in first for b in last if _can_wrap(a, b)), None)
        if pair is None:
            crossing.append((label, start, end))
        else:
            text.extents[_wrap(*pair, *element)] = (start, end)
    return crossing


def _can_wrap(first: Any, last: Any) -> bool:
    parent = first.getparent()
    return parent is last.getparent() and local_name(parent) not in _HOLDS_NO_NAMES


def _withdraw_checks(root: Any) -> None:
    """Remove what an earlier export says of its checking, which the new names have not had."""
    for statement in statements_of_model(root):
        if statement.getparent() is None:  # a comment before the root
            statement.text = ""
        else:
            statement.getparent().remove(statement)
    for element in root.xpath("//*[contains(@ana, $pointer)]", pointer=CHECKED):
        if others := [each for each in element.attrib.pop("ana").split() if each != CHECKED]:
            element.set("ana", " ".join(others))


def _free_ids(root: Any, stem: str, makers: Sequence[str]) -> dict[str, str]:
    taken = set(root.xpath("//@xml:id"))
    names = chain([stem], (f"{stem}-{number}" for number in count(2)))
    return dict(zip(makers, (name for name in names if name not in taken), strict=False))


def _declare_people(root: Any, ids: dict[str, str]) -> None:
    used = {pointer for resp in root.xpath("//@resp") for pointer in resp.split()}
    for person, identifier in ids.items():
        if f"#{identifier}" in used:
            _declare(root, identifier, ["Annotated names"], NOT_XML.sub(" ", person))


def _declare_model(root: Any, model: str, naming: Naming) -> None:
    """Add the statement that the names' `resp` points to, and that marks the file as unchecked."""
    labels = [NOT_XML.sub(" ", statement) for statement in naming.statements()]
    _declare(root, model, [mark_for(names_in(root)), *labels], "spacy-fairtrain")


def _declare(root: Any, identifier: str, work: Sequence[str], name: str) -> None:
    if (titles := root.find(".//{*}titleStmt")) is None:
        comment = " ".join([f" {work[0]}.", *work[1:], f"#{identifier} is {name} "])
        root.addprevious(etree.Comment(re.sub("--+", "-", comment)))
        return
    namespace = etree.QName(titles).namespace
    added = etree.SubElement(titles, etree.QName(namespace, "respStmt"), {XML + "id": identifier})
    for sentence in work:
        etree.SubElement(added, etree.QName(namespace, "resp")).text = sentence
    etree.SubElement(added, etree.QName(namespace, "name")).text = name


def _insert_edge(run: Run, offset: int) -> Any:
    """Put an empty element `offset` characters into a run."""
    edge, node = etree.Element(_EDGE), run.node
    if run.at is None and offset == 0:
        node.addprevious(edge)
    elif run.at is None or run.in_tail:
        at, tail = 0 if run.at is None else run.at + offset, node.tail or ""
        node.tail, edge.tail = tail[:at], tail[at:]
        node.getparent().insert(node.getparent().index(node) + 1, edge)
    else:
        at = run.at + offset
        node.text, edge.tail = node.text[:at], node.text[at:]
        node.insert(0, edge)
    return edge


def _climb(mark: Any, text: RunningText, start: int, end: int) -> list[Any]:
    """List the mark, and each inline element around it that lies wholly within the span."""
    around = [mark]
    for parent in mark.iterancestors():
        first, last = text.extents.get(parent, (-1, -1))
        if first < start or last > end or local_name(parent) in BLOCKS or parent in text.roots:
            break
        around.append(parent)
    return around


def _wrap(first: Any, last: Any, name: str, attributes: dict[str, str]) -> Any:
    namespace = etree.QName(first.getparent()).namespace
    element = etree.Element(etree.QName(namespace, name), attributes)
    inside = [first]
    while inside[-1] is not last:
        inside.append(inside[-1].getnext())
    tail, last.tail = last.tail, None
    first.addprevious(element)
    element.extend(inside)
    element.tail = tail
    return element
