"""TEI: a record for each <TEI> element, or for each of the texts that it is divided into."""

import re
from collections.abc import Container, Iterator
from contextlib import suppress
from itertools import groupby
from typing import Any

from lxml import etree

from ...errors import InputError
from ...storage.sources import SourceFile
from ..ledger import LEFT_OUT, NOTED
from ..prepare.silver_labels import find_mark
from ..records import Annotation, Doubt, Mark, Record
from .base import Format
from .options import ReadOptions
from .tei_fields import Fields, correspondents, without_namespaces, without_prefixes
from .tei_labels import restore_labels
from .tei_markup import NAME_ELEMENTS, Spelling, pointer
from .tei_text import RunningText
from .xml import XML, local_name, parse_xml, root_name

MODEL = "model"
"""The id to which the names that `annotate` adds point with `resp`."""
CHECKED = "#checked"
"""As `ana` of one text of a model-labelled file, this says that a person has checked it."""
_UNTAGGED = Doubt("it has no tagged name, and may be still untagged", keep=True)
_SIGNS_OF_MODEL = (
    f"boolean(.//@resp[. = '#{MODEL}']) or "
    "boolean(.//*[local-name() = 'publicationStmt'][contains(., 'names are model-labelled')])"
)
_PART_BY_LINKS = {(False, True): "I", (True, True): "M", (True, False): "F"}
_DOCUMENTS = ("{*}TEI", "{*}TEI.2")
# What a corpus keeps in files of their own, beside its texts.
_COMPANIONS = {"teiCorpus", "teiHeader", "listPerson", "listOrg", "listPlace", "taxonomy"}


def read(file: SourceFile, options: ReadOptions) -> Iterator[Record]:
    root = parse_xml(file)
    if local_name(root) in _COMPANIONS and next(root.iter(*_DOCUMENTS), None) is None:
        reason = "it describes a corpus or lists its files, and holds no text itself"
        options.ledger.note_file(file.name, "description", file.path.name, reason)
        return
    texts = list(running_texts(file, root, options))
    if not any(text.record.text.strip() for text in texts):
        _refuse_pointers(file, root)
    if options.wants_spans:
        _set_marks(root, texts)
        statements = " ".join(map(_words, statements_of_model(root)))
        restore_labels(statements, (name for text in texts for name in text.record.annotations))
    for text in texts:
        _join_continued(text.record)
        yield text.record


def running_texts(file: SourceFile, root: Any, options: ReadOptions) -> Iterator[RunningText]:
    documents = list(root.iter(*_DOCUMENTS))
    if not documents:
        raise file.error(
            "The XML has no <TEI> element.", "TEI, ALTO, PAGE and UIMA XMI can be read."
        )
    dividers = _dividers(file, root, options) if options.divide_at else set()
    has_joins = bool(root.xpath("(//@join)[1]"))
    fields, spelling = Fields(file, root, options), Spelling(root)
    for number, document in enumerate(documents, 1):
        name = file.path.stem
        if len(documents) > 1:
            name = document.get(XML + "id", f"{name}:{number}")
        record = Record(name, "", file.name, document.sourceline)
        record.meta = fields.of_document(document)
        record.correspondents = correspondents(document)
        if options.divide_at:
            record.meta["file"] = file.path.stem
        roots = document.findall("{*}text") or document.findall("{*}sourceDoc")
        whole = RunningText(options, record, spelling, dividers, has_joins).read(roots)
        _note_inclusions(whole)
        whole.account_for_left_out()
        texts = _divided(whole, fields) if whole.parts else [whole]
        if options.divide_at and not whole.parts and record.text and dividers.isdisjoint(roots):
            reason = "nothing in it fits `divide_at`, so it is one text"
            options.ledger.note(record, "document", NOTED, record.text[:80], reason)
        if options.wants_spans and not any(map(_is_tagged, texts)):
            for text in texts:
                text.record.if_empty = _UNTAGGED
        yield from texts


def _is_tagged(text: RunningText) -> bool:
    """Tell whether someone has been at a text, if only for names that `elements` leaves out."""
    return bool(text.record.annotations) or any(
        local_name(each) in NAME_ELEMENTS for each in text.extents
    )


def _dividers(file: SourceFile, root: Any, options: ReadOptions) -> set[Any]:
    """Find the elements at which a file is divided. Some file of the corpus must have one."""
    found = _select(file, root, str(options.divide_at))
    if found or "divide_at" not in options.parsed:
        others = (other for other in file.siblings.values() if other is not file)
        options.parsed["divide_at"] = bool(found) or any(
            _has_dividers(other, str(options.divide_at)) for other in others
        )
    if not options.parsed["divide_at"]:
        raise file.error(
            f"No element with text in it fits `divide_at: {options.divide_at}`.",
            "Name the element that holds each text, such as u or div[@type='entry'].",
        )
    return found


def _select(file: SourceFile, root: Any, pattern: str) -> set[Any]:
    plain = without_namespaces(root)
    paths = without_prefixes(pattern.strip(" <>")).split("|")
    path = "|".join(each if each.strip().startswith("/") else f"//{each.strip()}" for each in paths)
    try:
        selected = plain.xpath(path)
    except etree.XPathError as error:
        remedy = "Write an element's name, such as u, or div[@type='entry']."
        raise file.error(f"`divide_at: {pattern}` is no XPath: {error}.", remedy) from None
    chosen = set(selected) if isinstance(selected, list) else set()
    found = {own for own, copy in zip(root.iter(), plain.iter(), strict=True) if copy in chosen}
    return found if any("".join(each.itertext()).strip() for each in found) else set()


def _has_dividers(file: SourceFile, pattern: str) -> bool:
    with suppress(InputError):  # it is reported when the file is read
        return _is_tei(file) and bool(_select(file, parse_xml(file), pattern))
    return False


def _divided(whole: RunningText, fields: Fields) -> list[RunningText]:
    """Name and describe a document's parts, and account for what lies between them."""
    document, ledger = whole.record, whole.options.ledger
    reason = "it is outside the elements that `divide_at` names"
    for line in filter(str.strip, document.text.splitlines()):
        ledger.note(document, "text", LEFT_OUT, line[:80], reason)
    for name in document.annotations:
        ledger.leave_out_unread(document, document.describe(name), reason)
    for number, part in enumerate(whole.parts, 1):
        part.record.meta = document.meta | fields.of_part(part.roots[0])
        part.record.id = f"{document.id}:{part.roots[0].get(XML + 'id', number)}"
        part.record.correspondents = document.correspondents
        part.record.is_body_alone = document.is_body_alone
        part.account_for_left_out()
    return whole.parts


def _note_inclusions(text: RunningText) -> None:
    for root in text.roots:
        for inclusion in root.iter("{http://www.w3.org/2001/XInclude}include"):
            reason = "it is in another file, which XInclude names and which is not read with this"
            text.options.ledger.note(
                text.record, "text", LEFT_OUT, inclusion.get("href", ""), reason
            )


def statements_of_model(root: Any) -> list[Any]:
    """Find where `annotate` has marked a file: in the header or, without one, in a comment."""
    places = [*root.iterfind(".//{*}titleStmt/{*}respStmt"), *root.itersiblings(preceding=True)]
    return [place for place in places if find_mark(_words(place), ())]


def _words(node: Any) -> str:
    return "".join(node.itertext()) if local_name(node) else str(node.text or "")


def names_in(root: Any) -> list[tuple[object, ...]]:
    """List the names in a file's texts, with offsets that no change of its layout moves."""
    names: list[tuple[object, ...]] = []
    starts, at = [], 0
    for text in root.iter("{*}text"):
        for event, node in etree.iterwalk(text, events=("start", "end", "comment", "pi")):
            if event == "start":
                starts.append(at)
            elif event == "end":
                start = starts.pop()
                if local_name(node) in NAME_ELEMENTS:
                    name = (local_name(node), node.get("type", ""), start, at)
                    link = f"#{MODEL}" in node.get("resp", "") and pointer(node)
                    names.append((*name, link) if link else name)
            at += len("".join(((node.text if event == "start" else node.tail) or "").split()))
    return names


def _set_marks(root: Any, texts: list[RunningText]) -> None:
    """Say of each text whether a model made its names, and whether anyone has checked them."""
    statements = statements_of_model(root)
    # Exports that were gathered into one teiCorpus each speak for themselves.
    marks: dict[Any, Mark | None] = {}
    for statement in statements:
        owner = _document_of(statement, root) if len(statements) > 1 else root
        marks.setdefault(owner, find_mark(_words(statement), names_in(owner)))
    for owner, its_texts in groupby(texts, lambda text: _owner(text, marks, root)):
        if mark := marks.get(owner) or (owner.xpath(_SIGNS_OF_MODEL) and Mark.UNCHECKED):
            checked = [(text.record, any(map(_is_checked, text.roots))) for text in its_texts]
            if mark is not Mark.CHECKED and any(is_checked for _, is_checked in checked):
                mark = Mark.AS_WRITTEN  # that explains the edits
            for record, is_checked in checked:
                record.mark = Mark.CHECKED if is_checked else mark


def _document_of(element: Any, root: Any) -> Any:
    return next(element.iterancestors(*_DOCUMENTS), root)


def _owner(text: RunningText, marks: Container[Any], root: Any) -> Any:
    """Return the element whose mark holds for a text."""
    document = _document_of(text.roots[0], root) if text.roots else root
    return document if document in marks or root not in marks else root


def _is_checked(element: Any) -> bool:
    return any(
        CHECKED in each.get("ana", "").split() for each in (element, *element.iterancestors())
    )


def _refuse_pointers(file: SourceFile, root: Any) -> None:
    """Refuse a stand-off file, such as CATMA's, whose text lies in another file."""
    for element in root.iter("{*}ptr"):
        if other := re.search(r"([^/:#]+)#char=", element.get("target", "")):
            raise file.error(
                f"The file holds no text, only stand-off pointers into {other[1]}.",
                "Export the annotations inline, as TEI with the names in the text.",
                element.sourceline,
            )


def _join_continued(record: Record) -> None:
    """Make one name of the elements into which a line's end has cut it."""
    joined: list[Annotation] = []
    unfinished: dict[str, Annotation] = {}
    for span in record.annotations:
        links = ("prev" in span.attributes, "next" in span.attributes)
        part = span.attributes.get("part") or _PART_BY_LINKS.get(links)
        is_piece = span.attributes.get("continued") == "true" or part in ("I", "M", "F")
        earlier = unfinished.pop(span.label, None)
        if is_piece and part != "I" and earlier and _continues(record.text, earlier, span):
            earlier.end, earlier.link = span.end, earlier.link or span.link
            span = earlier
        else:
            joined.append(span)
        if is_piece and part != "F":
            unfinished[span.label] = span
    record.annotations = joined


def _continues(text: str, earlier: Annotation, later: Annotation) -> bool:
    references = {earlier.link, later.link} - {""}
    between = text[earlier.end : later.start]
    return earlier.end <= later.start and not between.strip(" \n-¬") and len(references) < 2


def _is_tei(file: SourceFile) -> bool:
    return root_name(file) in ("TEI", "teiCorpus")


_SETTINGS = ("elements", "reading", "divide_at")
FORMATS = [Format("tei", read, _is_tei, suffixes=(".xml", ".tei"), settings=_SETTINGS)]
