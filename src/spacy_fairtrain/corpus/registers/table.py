"""A register that is kept as a table, with a row for each entry or for each of its names."""

import re
from collections import Counter
from collections.abc import Iterator

from ...errors import listing
from ...fields.dates import parse_date
from ...fields.values import spelling_key, split_labels, tidy
from ...linking.register import Kind, kind_of
from ...storage.sources import SourceFile
from ..tables.rows import WORKBOOK_SUFFIXES, Table, read_table, sheet_names
from .authorities import address_of, authority_named
from .facts import Listed, coordinates, entry_of, quoted_names, sex_of, unique, year_of
from .names import Name, other_name, person_name

_THINGS = ("person", "place", "org", "organisation", "organization", "entity", "entry", "ort")
# Each column's usual names, from the surest, in small letters and with nothing between the words.
_COLUMNS = {
    "id": (
        *("id", "xmlid", "identifier", *(f"{thing}id" for thing in _THINGS)),
        *("kbid", "key", "ref", "nr", "no", "number", "code", "entity", "uri", "geonameid", "item"),
    ),
    "former_id": ("formerid", "oldid", "previousid", "otherid"),
    "name": (
        *("name", "fullname", "preferredname", "standardname", "canonicalname", "displayname"),
        *("persname", *(f"{thing}name" for thing in _THINGS), "ortsname", "nom", "nombre"),
        *("heading", "toponym", "person", "place", "ort", "organisation", "organization", "label"),
        *("itemlabel", "personlabel", "placelabel"),  # as Wikidata's query service has them
    ),
    "forename": ("forename", "firstname", "givenname", "vorname", "prénom", "voornaam"),
    "surname": ("surname", "lastname", "familyname", "nachname", "familienname", "achternaam"),
    "title": ("title", "titel", "titre"),
    "kind": ("kind", "type", "entitytype", "typ", "category", "class", "label"),
    "sex": ("sex", "gender", "geschlecht", "sexe", "sexo", "geslacht", "sexlabel", "genderlabel"),
    "birth": (
        *("birth", "born", "birthyear", "birthdate", "yearofbirth", "dateofbirth", "dob"),
        *("geboren", "geburt", "geburtsjahr", "geburtsdatum", "naissance"),
    ),
    "death": (
        *("death", "died", "deathyear", "deathdate", "yearofdeath", "dateofdeath", "dod"),
        *("gestorben", "tod", "todesjahr", "sterbejahr", "sterbedatum", "décès", "mort"),
    ),
    "dates": ("dates", "lifedates", "lifespan", "lebensdaten"),
    "latitude": ("latitude", "lat", "reprlat", "breite", "breitengrad"),
    "longitude": ("longitude", "lon", "long", "lng", "reprlong", "länge", "längengrad"),
    "geo": ("geo", "coordinates", "coord", "latlon", "latlong", "koordinaten"),
    "note": ("note", "description", "comment", "remark", "anmerkung", "bemerkung"),
}
_VARIANTS = re.compile(
    r"(name|namens|spelling)?variant(e|en|s|names?)?|alias(es)?|aka|alsoknownas|spellings?|"
    r"(other|alt|alternate|alternative|nick|maiden|birth)(name|label|spelling)s?|pseudonyms?|"
    r"(item|person|place)altlabel"
)
_WITH_COMMAS = re.compile(r"alternatenames|\w+altlabel")
"""GeoNames and Wikidata divide names by commas."""
_ADDRESSES = {"authority", "authorities", "uri", "url", "sameas", "link", "links", "item"}
_HEADER = ("id", "name", "surname", "variants", "type")
_NOTHING = {"", "-", "?", "na", "n/a", "nan", "null", "none", "unknown"}


def listed_in(file: SourceFile) -> Iterator[Listed]:
    """Read a table, or every sheet of a workbook that has names."""
    sheets = sheet_names(file) if file.suffix in WORKBOOK_SUFFIXES else [""]
    tables = {sheet: read_table(file, _HEADER, sheet) for sheet in sheets}
    named = {sheet: table for sheet, table in tables.items() if _has_names(table)}
    if not named:
        columns = listing(column for table in tables.values() for column in table.columns)
        raise file.error(
            f"The register has no column of names. Its columns are {columns}.",
            "Give it a header with `id` and `name`, or with `id`, `forename` and `surname`.",
        )
    for sheet, table in named.items():
        yield from _Sheet(table, sheet).listed()


def _clean(cell: str) -> str:
    """Tidy a cell, and take out the control characters that no XML file could hold."""
    return cell and tidy(cell if cell.isprintable() else re.sub(r"[\0-\x1f]", " ", cell))


def _plain(column: str) -> str:
    return re.sub(r"\(.*\)|[\W\d_]", "", column)


def _columns(table: Table) -> dict[str, str]:
    """Find the column that plays each part. None plays two."""
    free = {_plain(column): column for column in reversed(table.columns)}
    found = {}
    for part, names in _COLUMNS.items():
        if key := next((k for name in names for k in (name, f"{name}s") if k in free), None):
            found[part] = free.pop(key)
    if "title" in found and found.keys().isdisjoint(("name", "surname", "forename")):
        found["name"] = found.pop("title")  # as in Pleiades and Linked Places
    return found


def _has_names(table: Table) -> bool:
    columns = _columns(table)
    if _plain(columns.get("name", "")) in _COLUMNS["title"]:  # or it is a list of books
        return not columns.keys().isdisjoint(("latitude", "geo"))
    return not columns.keys().isdisjoint(("name", "surname"))


class _Sheet:
    def __init__(self, table: Table, title: str) -> None:
        self.file, self.columns = table.file, _columns(table)
        self.rows = [(line, {k: _clean(v) for k, v in row.items()}) for line, row in table.rows]
        others = [column for column in table.columns if column not in self.columns.values()]
        self.variants = [column for column in others if _VARIANTS.fullmatch(_plain(column))]
        self.addresses = [
            column
            for column in table.columns
            if authority_named(column) or _plain(column) in _ADDRESSES
        ]
        self.fields = [each for each in others if each not in self.variants + self.addresses]
        headings = (title, self.file.path.stem, *map(self.columns.get, ("name", "id")))
        words = (word for each in headings for word in re.findall(r"[^\W\d_]+", each or ""))
        self.kind = next(filter(None, map(kind_of, words)), None)

    def listed(self) -> Iterator[Listed]:
        ids = Counter(row.get(self.columns.get("id", ""), "") for _, row in self.rows)
        recurring = sum(count > 1 for id, count in ids.items() if id)
        continues = recurring > max(1, len(ids) / 10)
        for line, row in self.rows:
            if listed := self._row(line, row):
                yield listed._replace(continues=continues)

    def _row(self, line: int, row: dict[str, str]) -> Listed | None:
        cells = dict.fromkeys(_COLUMNS, "")
        for part, column in self.columns.items():
            if part in ("id", "name", "surname") or row[column].lower() not in _NOTHING:
                cells[part] = row[column]
        place, faults = coordinates(cells["geo"] or f"{cells['latitude']}; {cells['longitude']}")
        kind = kind_of(cells["kind"]) or self._kind(cells)
        if kind is None:
            faults.append("nothing says what it is, so it counts as a person; add a column `type`")
        names = self._names(cells, row, kind or "person")
        if not (names or cells["id"]):
            return None
        authorities = unique(
            address_of(value, column)
            for column in self.addresses
            for value in re.split(r"[;|\s]+|,\s", row[column])
        )
        id = re.sub(r"^(\d+)\.0$", r"\1", cells["id"].removeprefix("#"))
        if not id and "id" in self.columns:
            faults.append("it has no identifier, so its name serves as one")
        if not names:
            faults.append("it has no name, so its identifier serves as one")
        for date in (cells["birth"], cells["death"]):
            if date and year_of(date) is None and parse_date(date) is None:
                faults.append("its date of birth or death cannot be read, and is not used")
        life = person_name(f"x, {cells['dates']}") if cells["dates"] else Name()
        fields = {column: row[column] for column in self.fields}
        fields["sex"] = sex_of(cells["sex"])
        if spelling_key(cells["kind"]) not in ("person", "per", "place", "loc", "org"):
            fields["type"] = cells["kind"]
        entry = entry_of(
            [*names, Name(birth=life.birth, death=life.death)],
            fields,
            cells["note"],
            id=id or names[0].text,
            kind=kind or "person",
            birth=year_of(cells["birth"]) if cells["birth"] else None,
            death=year_of(cells["death"]) if cells["death"] else None,
            authorities=authorities,
            other_ids=unique(split_labels(cells["former_id"])),
            quoted=quoted_names([cells["note"]]),
            file=self.file.path.name,
            **place,
        )
        return Listed(entry, line, faults)

    def _kind(self, cells: dict[str, str]) -> Kind | None:
        """Tell what a row is from the table's name, from its cells, or from the columns."""
        of_persons = ("sex", "birth", "death", "dates", "forename", "surname")
        of_places = ("latitude", "geo")
        if any(cells[part] for part in of_persons):
            return "person"
        if self.kind:
            return self.kind
        if any(cells[part] for part in of_places):
            return "place"
        has_persons = any(part in self.columns for part in of_persons)
        has_places = any(part in self.columns for part in of_places)
        return None if has_persons == has_places else "person" if has_persons else "place"

    def _names(self, cells: dict[str, str], row: dict[str, str], kind: Kind) -> list[Name]:
        read = person_name if kind == "person" else other_name
        whole, forename, surname = cells["name"], cells["forename"], cells["surname"]
        if forename and "surname" not in self.columns and forename not in whole:
            whole, surname = "", whole  # as in the columns Name and Vorname
        names = [read(each) for each in split_labels(whole)]
        if forename or surname:
            title = "" if forename else cells["title"]
            names.append(
                Name(tidy(f"{title} {forename} {surname}"), [], forename.split(), [surname])
            )
        for column in self.variants:
            is_list = bool(_WITH_COMMAS.fullmatch(_plain(column))) and kind != "person"
            names += map(read, _variants(row[column], is_list))
        names = [name for name in names if name.text]
        if names and cells["title"]:
            names[0].titles += split_labels(cells["title"])
        return names


def _variants(cell: str, is_list: bool) -> list[str]:
    """Divide a cell at ; and |. One comma turns a name round, so only several divide it."""
    names = split_labels(cell)
    if len(names) == 1 and (is_list or (cell.count(",") > 1 and not re.search(r"\d", cell))):
        names = cell.split(",")
    return [name for name in names if name.strip().lower() not in _NOTHING]
