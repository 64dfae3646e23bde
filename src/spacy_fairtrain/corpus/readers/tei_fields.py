"""The metadata of TEI: the fields of a header, and those of one of a file's many texts."""

import re
from collections.abc import Iterator
from copy import deepcopy
from functools import cache, cached_property
from itertools import chain
from typing import Any

from lxml import etree

from ...fields.values import tidy
from ...storage.sources import SourceFile
from .options import ReadOptions
from .tei_markup import main_edition, pointer
from .xml import XML, local_name

_USUAL_HEADER = {
    "title": "fileDesc/titleStmt/title",
    "author": "fileDesc/titleStmt/author",
    "sender": ".//correspAction[@type='sent']/persName",
    "recipient": ".//correspAction[@type='received']/persName",
    "language": ".//langUsage/language/@ident",
}
# Where headers say when a text was written, in the order of trust. A later printing says nothing.
_DATES = (
    ".//correspAction[@type='sent']/date",
    ".//creation//date | .//origDate | .//origin/date",
    "profileDesc/settingDesc/setting/date",
    ".//msDesc/head/date",
    ".//sourceDesc//*[@type='firstEdition']/date | .//sourceDesc//date[@type='firstPublication']",
)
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


def correspondents(document: Any) -> dict[str, list[str]]:
    """Return the pointers of those who sent and received a letter, by the field for their ids."""
    found: dict[str, list[str]] = {}
    for action in document.iterfind("{*}teiHeader//{*}correspAction"):
        if field := {"sent": "sender_id", "received": "recipient_id"}.get(action.get("type")):
            names = action.iterchildren("{*}persName", "{*}orgName", "{*}name", "{*}rs")
            found.setdefault(field, []).extend(filter(None, map(pointer, names)))
    return found


def _header_values(file: SourceFile, header: Any, options: ReadOptions) -> dict[str, str]:
    header = without_namespaces(header)
    meta = {"date": next(filter(None, (_dates_at(header, path) for path in _DATES)), "")}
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
    return {name: meta[name] for name in {**_USUAL_HEADER, **meta} if meta.get(name)}


def _dates_at(header: Any, path: str) -> str:
    dates = (_when(each) or _bare_year(each) for each in header.xpath(path))
    return "; ".join(dict.fromkeys(filter(None, dates)))


def _bare_year(date: Any) -> str:
    return text if re.fullmatch(r"\d{4}", text := tidy(date.text or "")) else ""


def _when(element: Any) -> str:
    """Write an element's dating attributes as a date or a range that `parse_date` reads."""
    given = {re.sub("-iso|-custom", "", key): value for key, value in element.items() if value}
    if "when" in given:
        return str(given["when"])
    first, last = (
        next((_with_era(given[key]) for key in keys if key in given), "")
        for keys in (("from", "notBefore"), ("to", "notAfter"))
    )
    if first.endswith("BC") and last[:4].isdigit():
        last = f"AD {int(last[:4])}"
    if first and last:
        return first if first == last else f"{first} to {last}"
    if "notBefore" in given:
        return f"not before {first}"
    return f"not after {last}" if last else first


def _with_era(date: str) -> str:
    return f"{int(year[1])} BC" if (year := re.match(r"-(\d+)", date)) else date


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
        self.root, self.options = root, options
        self._of_header = cache(lambda header: _header_values(file, header, options))
        self._shared_date = cache(_shared_date)

    def of_document(self, document: Any) -> dict[str, str]:
        """Read a <TEI>'s header. That of a corpus around it says what its own does not."""
        around = [*reversed(list(document.iterancestors())), document]
        headers = (each.find("{*}teiHeader") for each in around)
        values = [self._of_header(header) for header in headers if header is not None]
        meta = {name: value for each in values for name, value in each.items()}
        if "date" not in meta and "date" not in self.options.header:
            body, divisions = (document.findall(f"{{*}}text/{{*}}body{x}") for x in ("", "/{*}div"))
            around = [*divisions, *body] if len(divisions) == 1 else body
            if date := next(filter(None, map(self._shared_date, around)), ""):
                meta["date"] = date
        # A project often lists all of its languages in every header.
        is_open = "language" not in meta or "; " in meta["language"]
        if is_open and "language" not in self.options.header and (own := self._language(document)):
            meta["language"] = own
        return meta

    def _language(self, document: Any) -> str:
        places = [*document.findall("{*}text/{*}body"), *document.findall("{*}text")]
        if places and (edition := main_edition(places[0], self.options.reading)) is not None:
            places.insert(0, edition)
        stated = [each.get("mainLang") for each in document.iterfind("{*}teiHeader//{*}textLang")]
        return next(filter(None, [*(each.get(XML + "lang") for each in places), *stated]), "")

    def of_part(self, part: Any) -> dict[str, str]:
        """Describe one of a document's texts. It shares the date and the speaker around it."""
        around = [part, *part.iterancestors()]
        who = next(filter(None, (each.get("who") for each in around)), "")
        speakers = [each.rpartition("#")[2] for each in who.split()]
        meta = {
            "id": part.get(XML + "id", ""),
            **{name: part.get(name, "").replace("#", "") for name in _ATTRIBUTES},
            "language": part.get(XML + "lang", ""),
            "heading": _text_of_child(part, "head"),
            "date": next(filter(None, chain(_dates(part), map(self._shared_date, around[1:]))), ""),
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


def _shared_date(element: Any) -> str:
    """Return the date of all that is in an element. Dated paragraphs have none in common."""
    opening = {_when(date) for child in element if (date := _opening_date(child)) is not None}
    return next(_dates(element, may_open=len(opening) == 1), "")


def _dates(element: Any, may_open: bool = True) -> Iterator[str]:
    """Yield the dates that an element bears, as against those that its text mentions."""
    places = [element]
    for child in element:
        if local_name(child) in _HEADINGS:
            places += [each for each in child.iter("{*}date", "{*}docDate") if not _in_note(each)]
        elif may_open and (date := _opening_date(child)) is not None:
            places.append(date)
        if local_name(child) in ("p", "ab", "div"):
            break
    return filter(None, map(_when, [*places, *element.findall("{*}closer//{*}date")]))


def _opening_date(child: Any) -> Any:
    if local_name(child) in ("p", "ab") and len(child) and not (child.text or "").strip():
        child = child[0]
    return child if local_name(child) == "date" else None


def _in_note(element: Any) -> bool:
    return next(element.iterancestors("{*}note"), None) is not None
