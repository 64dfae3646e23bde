"""Authority files, whose records have many spellings of one address."""

import re
from typing import NamedTuple
from urllib.parse import unquote


class Authority(NamedTuple):
    names: tuple[str, ...]
    """As a prefix, a column or the type of an <idno> calls it."""
    address: str
    pattern: str
    """Finds the record's number in any of its addresses."""


_AUTHORITIES = (
    Authority(
        ("wikidata", "wd", "qid"), "https://www.wikidata.org/entity/", r"wikidata\.org/\w+/(q\d+)"
    ),
    Authority(
        ("gnd", "pnd"),
        "https://d-nb.info/gnd/",
        r"(?:d-nb\.info|lobid\.org|gnd\.network)/gnd/([\dx-]+)",
    ),
    Authority(("viaf",), "https://viaf.org/viaf/", r"viaf\.org/(?:\w\w/)?(?:viaf/)?(\d+)"),
    Authority(("geonames", "geonameid"), "https://sws.geonames.org/", r"geonames\.org/(\d+)"),
    Authority(("pleiades",), "https://pleiades.stoa.org/places/", r"stoa\.org/places/(\d+)"),
    Authority(("tgn",), "http://vocab.getty.edu/tgn/", r"getty\.edu/(?:page/)?tgn/(\d+)"),
    Authority(("ulan",), "http://vocab.getty.edu/ulan/", r"getty\.edu/(?:page/)?ulan/(\d+)"),
    Authority(("orcid",), "https://orcid.org/", r"orcid\.org/([\dx-]+)"),
    Authority(("isni",), "https://isni.org/isni/", r"isni\.org/(?:isni/)?([\dx]+)"),
)


def is_address(text: str) -> bool:
    return text.lower().startswith(("http://", "https://"))


def authority_named(name: str) -> Authority | None:
    """Return the authority that a name such as "GND-ID" stands for."""
    words = re.findall(r"[a-z]+", name.lower())
    words += [word.removesuffix("id") for word in words]
    return next((each for each in _AUTHORITIES if not set(words).isdisjoint(each.names)), None)


def address_of(value: str, authority: str = "") -> str:
    """Return the address for an address, `gnd:118540238`, Q42 or an authority's number, or ""."""
    value = value.strip()
    if is_address(value):
        return value
    prefix, _, number = value.rpartition(":")
    named = authority_named(prefix or authority or ("wd" if re.fullmatch(r"Q\d+", value) else ""))
    return named.address + number if named and re.fullmatch(r"[Qq]?\d[\dXx-]*", number) else ""


def address_key(address: str) -> str:
    """Return a key that is equal for the spellings of one record's address."""
    address = unquote(address).lower()
    for authority in _AUTHORITIES:
        if found := re.search(authority.pattern, address):
            return f"{authority.names[0]}:{found[1]}"
    return re.sub(r"^https?://(www\.)?", "", address).rstrip("/")
