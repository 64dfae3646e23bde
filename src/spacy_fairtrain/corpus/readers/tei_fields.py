"""The metadata of TEI: the fields of a header, and those of one of a file's many texts."""

import re
from collections.abc import Iterator
from copy import deepcopy
from functools import cache, cached_property
from typing import Any

from lxml import etree

from ...values import tidy
from ..sources import SourceFile
from .options import ReadOptions
from .xml import XML, local_name

_USUAL_HEADER = {
    "title": "fileDesc/titleStmt/title",
    "author": "fileDesc/titleStmt/author",
    "sender": ".//correspAction[@type='sent']/persName",
    "recipient": ".//correspAction[@type='received']/persName",
    "date": "(.//correspAction[@type='sent']/date | .//creation//date | .//origDate)/@when",
    "language": ".//langUsage/language/@ident",
}
_DATE_OF_SITTING = "profileDesc/settingDesc/setting/date/@when"
_PEOPLE = {"author", "editor", "persName", "name", "person"}
_ABOUT_A_PERSON = {"idno", "note", "affiliation", "email", "birth", "death", "date", "listBibl"}
_PARTS_OF_NAMES = {"persName", "forename", "surname", "nameLink", "genName", "roleName", "addName"}
_HEADINGS = ("head", "opener", "dateline", "docDate")
_ATTRIBUTES = ("n", "type", "subtype", "ana")


def without_namespaces(element: Any) -> Any:
    """Return a copy of an element in which users' paths need no prefix."""
    element = deepcopy(element)
    for inner in element.iter(etree.Element):
        inner.tag = local_name(inner)
    return element


def without_prefixes(path: str) -> str:
    """Accept a path as XML editors give it, with `tei:` before each name."""
    return re.sub(r"(?:^|(?<=[/\[(| ]))(?!xml:)[A-Za-z]\w*:(?=[A-Za-z])", "", path)


def _header_values(file: SourceFile, header: Any, options: ReadOptions) -> dict[str, str]:
    header = without_namespaces(header)
    meta = {"date": header.xpath(f"string({_DATE_OF_SITTING})")}
    for name, path in {**_USUAL_HEADER, **options.header}.items():
        from_header = re.sub(
            r"^/*(?:TEI(?:\[1\])?/+)?teiHeader(?:\[1\])?/", "./", without_prefixes(path)
        )
        try:
            selected = header.xpath(from_header)
        except etree.XPathError as error:
            raise file.error(f"The header path {path!r} is no XPath: {error}.") from None
        items = selected if isinstance(selected, list) else [selected]
        values = [_value(item) if etree.iselement(item) else tidy(str(item)) for item in items]
        if any(values) or name in options.header:
            meta[name] = "; ".join(dict.fromkeys(filter(None, values)))
    return {name: str(meta[name]) for name in {**_USUAL_HEADER, **meta} if meta.get(name)}


def _value(element: Any) -> str:
    name = tidy("".join(_name_alone(element))) if local_name(element) in _PEOPLE else ""
    return name or tidy("".join(element.itertext()))


def _name_alone(element: Any) -> Iterator[str]:
    """Yield a person's name without identifiers, dates and its forms in other languages."""
    yield element.text or ""
    previous, has_name = None, False
    for child in element:
        name = local_name(child)
        is_variant = has_name and name == "persName" and {"type", XML + "lang"} & set(child.keys())
        if name and name not in _ABOUT_A_PERSON and not is_variant:
            if name in _PARTS_OF_NAMES and previous is not None and not previous.tail:
                yield " "
            yield from _name_alone(child)
        yield child.tail or ""
        previous, has_name = child, has_name or name == "persName"


class Fields:
    """The fields of a file's texts. What many of them share is read once."""

    def __init__(self, file: SourceFile, root: Any, options: ReadOptions) -> None:
        self.root = root
        self._of_header = cache(lambda header: _header_values(file, header, options))
        self._date = cache(_date)

    def of_document(self, document: Any) -> dict[str, str]:
        """Read a <TEI>'s header. That of a corpus around it says what its own does not."""
        around = [*reversed(list(document.iterancestors())), document]
        headers = (each.find("{*}teiHeader") for each in around)
        values = [self._of_header(header) for header in headers if header is not None]
        return {name: value for each in values for name, value in each.items()}

    def of_part(self, part: Any) -> dict[str, str]:
        """Describe one of a document's texts. It shares the date and the speaker around it."""
        around = [part, *part.iterancestors()]
        who = next(filter(None, (each.get("who") for each in around)), "")
        speakers = [pointer.rpartition("#")[2] for pointer in who.split()]
        meta = {
            "id": part.get(XML + "id", ""),
            **{name: part.get(name, "").replace("#", "") for name in _ATTRIBUTES},
            "language": part.get(XML + "lang", ""),
            "heading": _text_of_child(part, "head"),
            "date": next(filter(None, map(self._date, around)), ""),
            "speaker": "; ".join(speakers) or _text_of_child(part, "speaker").rstrip(".:"),
            "speaker_sex": "; ".join(dict.fromkeys(filter(None, map(self._sexes.get, speakers)))),
        }
        return {name: value for name, value in meta.items() if value}

    @cached_property
    def _sexes(self) -> dict[str, str]:
        sexes = {}
        for person in self.root.iter("{*}person", "{*}personGrp"):
            stated = [each.get("value") or each.text for each in person.findall("{*}sex")]
            if sex := person.get("sex") or next(iter(stated), None):
                sexes[person.get(XML + "id")] = tidy(sex)
        return sexes


def _text_of_child(element: Any, name: str) -> str:
    child = element.find("{*}" + name)
    return "" if child is None else tidy("".join(child.itertext()))


def _date(element: Any) -> str:
    """Find the date that an element bears, as against those that its text mentions."""
    places = [element]
    for child in element:
        if local_name(child) in _HEADINGS:
            places += [each for each in child.iter("{*}date", "{*}docDate") if not _in_note(each)]
        elif local_name(child) == "date":
            places.append(child)
        elif local_name(child) in ("p", "ab", "div"):
            if len(child) and local_name(child[0]) == "date" and not (child.text or "").strip():
                places.append(child[0])
            break
    places += element.findall("{*}closer//{*}date")
    dates = (place.get(key) for place in places for key in ("when", "when-iso", "from"))
    return next(filter(None, dates), "")


def _in_note(element: Any) -> bool:
    return next(element.iterancestors("{*}note"), None) is not None
