"""Parsing XML strictly: no recovery, no external entities, bounded depth and expansion."""

import re
from typing import Any

from lxml import etree

from ...storage.sources import SourceFile

XML = "{http://www.w3.org/XML/1998/namespace}"


def parse_xml(file: SourceFile) -> Any:
    parser = etree.XMLParser(
        resolve_entities="internal", no_network=True, load_dtd=False, collect_ids=False
    )
    try:
        return etree.fromstring(file.content(), parser)
    except etree.XMLSyntaxError as error:
        remedy = "Mend it in an XML editor. Entities from other files are never read."
        raise file.error(f"The XML cannot be read: {error.msg}.", remedy, error.lineno) from None


def local_name(element: Any) -> str:
    """Return the name without its namespace, or "" for a comment or an instruction."""
    return str(element.tag.rpartition("}")[2]) if isinstance(element.tag, str) else ""


def root_name(file: SourceFile) -> str | None:
    """Return the name of the first element, if the file opens as XML."""
    without_comments = re.sub(r"(?s)<!--.*?-->", "", file.head)
    first = re.search(r"<(?:\w+:)?(\w+)", without_comments)
    return first[1] if first and file.head.startswith("<") else None
