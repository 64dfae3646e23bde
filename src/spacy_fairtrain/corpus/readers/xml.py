"""Parsing XML strictly: no recovery, no external entities, bounded depth and expansion."""

from typing import Any

from lxml import etree

from ..sources import SourceFile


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
    """The name without its namespace; empty for a comment or a processing instruction."""
    return str(element.tag.rpartition("}")[2]) if isinstance(element.tag, str) else ""
