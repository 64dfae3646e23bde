"""The entries of TEI's listPerson, listPlace and listOrg, wherever in a file they stand."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from lxml import etree

from ...fields.values import tidy
from ...linking.register import Kind
from ...storage.sources import SourceFile
from ..readers.xml import XML, local_name, parse_xml
from .authorities import address_of
from .facts import Listed, coordinates, entry_of, middle_year, quoted_names, sex_of, unique, year_of
from .names import Name, is_one_surname, other_name, peerage, person_name

_KINDS: dict[str, Kind] = {
    "person": "person",
    "personGrp": "person",
    "place": "place",
    "org": "org",
}
_NAMES = {
    "person": ("persName", "name"),
    "place": ("placeName", "geogName", "name"),
    "org": ("orgName", "name"),
}
_LISTS = ("{*}listPerson", "{*}listPlace", "{*}listOrg")
_AREAS = ("district", "settlement", "region", "country", "bloc")
_FIELDS = ("occupation", "nationality", "faith", "socecStatus", "affiliation", "residence")
_NOT_NAME = {"", "note", "idno", "date", "birth", "death", "ptr", "desc", "bibl", "location"}
_PARTS = {"forename", "surname", "nameLink", "genName", "roleName", "addName"}
_PREFERRED = {"pref", "preferred", "main", "reg", "regular", "standard", "primary", "index"}
_OTHER_FORMS = ("alt", "var", "birth", "maiden", "married", "nick", "pseud", "former")
_SURNAME_FORMS = ("birth", "maiden", "married", "geburt")
_QUOTING = ("{*}q", "{*}quote", "{*}soCalled", "{*}mentioned", "{*}addName")
_POINTERS = ("sameAs", "ref", "corresp", "source")


def listed_in(file: SourceFile) -> Iterator[Listed]:
    root = parse_xml(file)
    elements = list(root.iter(*(f"{{*}}{name}" for name in _KINDS)))
    for element in elements:
        if listed := _listed(element, file):
            entry = listed.entry
            if len(elements) == 1 and entry.id == entry.name:  # mentions then point at its file
                others = unique([root.get(XML + "id", ""), file.path.stem])
                listed = listed._replace(entry=replace(entry, other_ids=others))
            yield listed


def has_text(file: SourceFile) -> bool:
    """Tell a letter that lists its persons from a register that has headings and a preface."""
    texts = list(parse_xml(file).iter("{*}text"))[:1]
    whole = sum(len(tidy(_all_words(text))) for text in texts)
    for text in texts:
        etree.strip_elements(text, *_LISTS, with_tail=False)
    return sum(len(tidy(_all_words(text))) for text in texts) > whole / 4


def _listed(element: Any, file: SourceFile) -> Listed | None:
    kind = _KINDS[local_name(element)]
    children: dict[str, list[Any]] = {}
    for child in element:
        is_wrapper = local_name(child) == "listEvent"
        for each in child.iterchildren("{*}birth", "{*}death") if is_wrapper else [child]:
            children.setdefault(local_name(each), []).append(each)
    named = [each for name in _NAMES[kind] for each in children.get(name, ())]
    if kind == "place" and not any(map(_words, named)):  # the smallest area is then its name
        named = next((children[name] for name in _AREAS if name in children), [])
    named.sort(key=lambda each: not _is_preferred(each))
    names: list[Name] = []
    for each in named:
        read = [name for name in _names(each, kind) if name.text]
        is_further = kind == "person" and names and names[0].forenames
        names += _completed(read, each, names[0]) if is_further else read
    idnos = [*children.get("idno", ()), *(x for each in named for x in each.iterfind("{*}idno"))]
    authorities = _authorities(element, named, idnos)
    ids = unique(
        [
            *(element.get(key, "").strip() for key in (XML + "id", "id")),
            *(each.get(key, "").strip() for key in (XML + "id", "key") for each in named),
            *(_words(each) for each in idnos if not address_of(_words(each), each.get("type", ""))),
        ]
    )
    if not (ids or names):  # a template, or a pointer to an entry elsewhere
        return None
    geos = [*children.get("geo", ()), *element.iterfind("{*}location/{*}geo")]
    place, faults = coordinates(next(filter(None, map(_words, geos)), ""))
    if not (ids or authorities):
        faults.append("it has no identifier, so its name serves as one")
    notes = (*children.get("note", ()), *children.get("desc", ()))
    entry = entry_of(
        names,
        _fields(element, children),
        next(filter(None, (tidy(_all_words(note)) for note in notes)), ""),
        quoted=quoted_names(
            map(_all_words, notes), (_all_words(x) for n in notes for x in n.iter(*_QUOTING))
        ),
        id=next(iter(ids + authorities), "") or names[0].text,
        kind=kind,
        birth=_year(children.get("birth", [])),
        death=_year(children.get("death", [])),
        authorities=authorities,
        file=file.path.name,
        other_ids=ids[1:],
        **place,
    )
    return Listed(entry, element.sourceline, faults)


def _completed(names: list[Name], element: Any, first: Name) -> list[Name]:
    """Give the forenames to a further name that is only a surname, such as a birth name.

    As a whole name, it would fit that word better than all who bear the surname do.
    """
    types = (element.get(key, "").lower() for key in ("type", "subtype"))
    is_surname = any(each.startswith(_SURNAME_FORMS) for each in types)
    completed = []
    for name in names:
        is_tagged = name.surnames == [name.text] and not name.forenames
        if is_tagged or (is_surname and is_one_surname(name.text)):
            completed += [
                Name(" ".join([*first.forenames, surname]), surnames=[surname], titles=name.titles)
                for surname in name.text.split(", ")
            ]
        else:
            completed.append(name)
    return completed


def _is_preferred(name: Any) -> bool:
    return any(name.get(key, "").lower() in _PREFERRED for key in ("type", "subtype"))


def _part(element: Any) -> str:
    """Tell which part of a name an element is, also if it is `<name type="surname">`."""
    name = local_name(element)
    name = element.get("type", "").replace("middlename", "forename") if name == "name" else name
    return name if name in _PARTS else ""


def _all_words(element: Any) -> str:
    return str(element.xpath("string()"))


def _words(element: Any) -> str:
    """Return an element's text, without the notes in it and with a space between its parts."""
    pieces = [element.text or ""]
    for child in element:
        name = local_name(child)
        if name == "choice" and len(child):
            pieces.append(_words(child[-1]))
        elif name not in _NOT_NAME:
            is_part = name in _PARTS or name in _AREAS or name in ("name", "lb")
            pieces.append(f" {_words(child)} " if is_part else _words(child))
        pieces.append(child.tail or "")
    return tidy("".join(pieces)).replace(" ,", ",")


def _names(element: Any, kind: Kind) -> list[Name]:
    """Read an element that holds one name, the parts of one, or several forms of it."""
    read = person_name if kind == "person" else other_name
    forms = [x for x in element if local_name(x) in ("reg", "orig", *_NAMES[kind]) and not _part(x)]
    has_own_words = any(
        any(map(str.isalpha, text or "")) for text in (element.text, *(x.tail for x in element))
    )
    parts = [each for each in element if _part(each) and _words(each)]
    if has_own_words or not (forms or parts):
        name = read(_words(element))
        if kind == "person" and parts:
            tagged = _from_parts(parts)
            name.forenames = tagged.forenames or name.forenames
            name.surnames = tagged.surnames or name.surnames
            name.titles += tagged.titles
        return [name]
    names = [_from_parts(parts)] if parts else []
    forms_read = [name for form in forms for name in _names(form, kind)]
    return names + forms_read if names and names[0].surnames else forms_read + names


def _from_parts(parts: list[Any]) -> Name:
    """Put a name's parts in reading order, however the register sorts them."""

    def of(part: str) -> list[Any]:
        return [each for each in parts if _part(each) == part]

    def usual(part: str) -> list[str]:
        """Leave out a part's other forms, such as a nickname, unless it has nothing else."""
        plain = [x for x in of(part) if not x.get("type", "").lower().startswith(_OTHER_FORMS)]
        return list(unique(map(_words, plain or of(part)[:1])))

    forenames, surnames = usual("forename"), usual("surname")
    links, numbers, titles, added = (
        [_words(each) for each in of(part)]
        for part in ("nameLink", "genName", "roleName", "addName")
    )
    name = Name(
        " ".join([*forenames, *links, *surnames, *numbers]),
        forenames=[word for each in of("forename") for word in _words(each).split()],
        surnames=[_words(each) for each in of("surname")],
        titles=titles,
    )
    if not (forenames or surnames):
        name.text, *added = [*added, *titles, name.text]
    elif titles and not forenames and len(titles[0].split()) == 1:
        name.text = f"{titles[0]} {name.text}"
    if forenames and len(name.surnames) > 1:
        name.variants += [" ".join([*forenames, surname]) for surname in name.surnames]
    name.variants += [*added, *filter(None, map(peerage, titles))]
    return name


def _authorities(element: Any, named: list[Any], idnos: list[Any]) -> tuple[str, ...]:
    values = [
        address_of(_words(each), f"{each.get('type', '')} {each.get('subtype', '')}")
        for each in idnos
    ]
    pointers = [element.get(key, "") for key in _POINTERS]
    pointers += [each.get(key, "") for each in named for key in ("ref", "sameAs")]
    pointers += [each.get("target", "") for each in element.iterchildren("{*}ptr", "{*}ref")]
    for note in element.iterchildren("{*}note"):
        if len(note) == 1 and not _all_words(note).strip():  # a note that is only a link
            pointers.append(note[0].get("target", "") if local_name(note[0]) else "")
    return unique([*values, *(address_of(each) for text in pointers for each in text.split())])


def _year(events: list[Any]) -> int | None:
    for event in events:
        for each in (event, *event.iterfind("{*}date")):
            years = {
                key.partition("-")[0]: int(year[0])
                for key, value in sorted(each.items(), reverse=True)  # the plain attribute wins
                if key != "when-custom" and (year := re.match(r"-?\d{3,4}", value))
            }
            ends = [years[key] for key in ("notBefore", "from", "notAfter", "to") if key in years]
            if "when" in years or ends:
                return years.get("when") or (middle_year(*sorted(ends)[:2]) if ends[1:] else None)
        written = (*map(_words, event.iterfind("{*}date")), tidy(event.text or ""))
        for text in (*written, event.get("when-custom")):
            if text and (read := year_of(text)):
                return read
    return None


def _fields(element: Any, children: dict[str, list[Any]]) -> dict[str, str]:
    def joined(elements: Any) -> str:
        return "; ".join(unique(map(_value, elements)))

    is_group = local_name(element) == "personGrp"
    fields = {"type": "group" if is_group else element.get("type", "")}
    fields["role"] = element.get("role", "").replace("#", "")
    for key in ("sex", "gender"):
        stated = [element.get(key, ""), *map(_value, children.get(key, ()))]
        stated += [each.get("value", "") for each in children.get(key, ())]
        values = [sex_of(value) for value in stated if value]
        known = [value for value in values if value in ("female", "male")]
        fields[key] = "; ".join(unique(known or values))
    fields["sex"] = fields["sex"] or fields["gender"]
    for key in _FIELDS:
        fields[key] = joined(children.get(key, ()))
    if local_name(element) == "place":
        for key in _AREAS:
            fields[key] = joined(children.get(key) or element.iterfind("{*}location/{*}" + key))
    for list_ in element.iterancestors(*_LISTS):
        fields["list"] = fields.get("list") or list_.get("type") or list_.get("sortKey", "")
    return fields


def _value(element: Any) -> str:
    """Return a field's words or, where it has none, the code that stands for them."""
    codes = (element.get(key, "") for key in ("value", "key", "type", "code", "ref"))
    return _words(element) or str(next(filter(None, codes), "")).rpartition("#")[2]
