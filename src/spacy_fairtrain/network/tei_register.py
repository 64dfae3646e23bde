"""Entries that are new to an edition, as a TEI register that can be edited and read back."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from lxml.builder import ElementMaker
from lxml.etree import tostring

from ..annotate.tei_naming import ELEMENTS
from ..corpus.readers.xml import XML
from ..linking.register import Entry
from ..storage.files import write_bytes
from ..text.xml_text import NOT_XML

_TEI = "http://www.tei-c.org/ns/1.0"
_new = ElementMaker(namespace=_TEI, nsmap={None: _TEI})


def write_register(path: Path, entries: Sequence[Entry], title: str, origin: str) -> None:
    lists = [
        _new(f"list{kind.title()}", *map(_entry, own))
        for kind in ELEMENTS
        if (own := [entry for entry in entries if entry.kind == kind])
    ]
    description = _new.fileDesc(
        _new.titleStmt(_new.title(title)),
        _new.publicationStmt(_new.p("Unpublished.")),
        _new.sourceDesc(_new.p(origin)),
    )
    # Not in <standOff>, which the schemas of before 2020 lack.
    root = _new.TEI(_new.teiHeader(description), _new.text(_new.body(*lists)))
    write_bytes(path, tostring(root, encoding="UTF-8", xml_declaration=True, pretty_print=True))


def _entry(entry: Entry) -> Any:
    name, *variants = (NOT_XML.sub(" ", each) for each in (entry.name, *entry.variants))
    parts = [_new(ELEMENTS[entry.kind], name)]
    parts += [_new(ELEMENTS[entry.kind], each, type="variant") for each in variants]
    if sex := entry.fields.get("sex"):
        parts.append(_new.sex(NOT_XML.sub(" ", sex)))
    if entry.note:
        parts.append(_new.note(NOT_XML.sub(" ", entry.note)))
    return _new(entry.kind, {XML + "id": entry.id}, *parts)
