"""EPUB: a zip of web pages, with a list of their order."""

import posixpath
from typing import Any
from urllib.parse import unquote

from ...storage.sources import SourceFile, files_within
from .documents import Document, document_format
from .html import parse_html, shown_text
from .xml import parse_xml

_FIELDS = {"title": "title", "creator": "author", "language": "language"}
_REMEDY = "Download or export it again."


def extract(file: SourceFile) -> Document:
    parts = files_within(file)

    def part(name: str) -> SourceFile:
        if name not in parts:
            raise file.error(f"The book lacks its part {name!r}.", _REMEDY)
        return parts[name]

    rootfile = parse_xml(part("META-INF/container.xml")).find(".//{*}rootfile")
    package_name = "" if rootfile is None else rootfile.get("full-path", "")
    package = parse_xml(part(package_name))
    document, locked = Document(meta=_fields(package)), _encrypted(parts)
    chapters = []
    for item in _spine(package, file):
        address = unquote(item.get("href", "").partition("#")[0])
        name = posixpath.normpath(posixpath.join(posixpath.dirname(package_name), address))
        if name in locked:
            raise file.error("The book is locked by its seller (DRM).", "Use a copy that is not.")
        chapters.append(shown_text(parse_html(part(name).text(), part(name)), document))
    document.text = "\n\n".join(filter(None, chapters))
    if not document.text:
        raise file.error("The book has only pictures, and no text.", "Run OCR on it.")
    return document


def _spine(package: Any, file: SourceFile) -> list[Any]:
    """Return the manifest's items of text, in reading order."""
    items = {item.get("id"): item for item in package.iterfind("{*}manifest/{*}item")}
    names = dict.fromkeys(ref.get("idref") for ref in package.iterfind("{*}spine/{*}itemref"))
    if not names or names.keys() - items.keys():
        raise file.error("The book's list of chapters is damaged.", _REMEDY)
    chosen = (items[name] for name in names)
    chosen = (item if _is_text(item) else items.get(item.get("fallback"), item) for item in chosen)
    return list(filter(_is_text, chosen))


def _is_text(item: Any) -> bool:
    kind = item.get("media-type", "")
    return "html" in kind or "svg" in kind or kind.endswith(("dtbook+xml", "oeb1-document"))


def _fields(package: Any) -> dict[str, str]:
    fields = {}
    for tag, name in _FIELDS.items():
        found = package.iter(f"{{http://purl.org/dc/elements/1.1/}}{tag}")
        if values := [" ".join(element.text.split()) for element in found if element.text]:
            fields[name] = "; ".join(values) if name == "author" else values[0]
    return fields


def _encrypted(parts: dict[str, SourceFile]) -> set[str]:
    if not (listing := parts.get("META-INF/encryption.xml")):
        return set()
    return {unquote(each.get("URI", "")) for each in parse_xml(listing).iter("{*}CipherReference")}


FORMATS = [document_format("epub", (".epub",), extract)]
