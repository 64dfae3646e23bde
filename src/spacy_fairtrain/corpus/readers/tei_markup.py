"""What TEI's elements, and the hyphens at its lines' ends, mean for the running text."""

import re
from collections import Counter
from functools import cached_property
from itertools import pairwise
from typing import Any, Literal

from lxml import etree

from .xml import local_name

NAME_ELEMENTS = ("persName", "placeName", "orgName", "geogName", "name", "rs")
BLOCKS = {
    *("front", "body", "back", "div", *(f"div{level}" for level in range(8))),
    *("p", "ab", "l", "lg", "head", "item", "row", "cell", "sp", "speaker", "u"),
    *("addrLine", "opener", "closer", "salute", "signed", "dateline", "postscript"),
    *("byline", "trailer", "argument", "epigraph", "figure", "castItem", "entry"),
    *("titlePage", "titlePart", "docImprint", "docEdition", "imprimatur"),
}
LINE_BREAKS = {"lb", "pb", "cb", "gb", "line"}
"""A word may be broken at these."""
SET_APART = {
    *("space", "stage", "label", "roleDesc", "actor", "zone"),
    *("pause", "vocal", "kinesic", "incident"),
}
"""No word runs into or out of these."""
_NOT_TEXT = {
    *("teiHeader", "standOff", "facsimile", "note", "noteGrp", "fw", "del", "metamark"),
    *("figDesc", "desc", "index", "binaryObject", "wit", "witDetail", "listApp"),
    *("listPerson", "listPlace", "listOrg", "listBibl", "listEvent", "listRelation", "listWit"),
    *("fs", "fLib", "fvLib", "interpGrp", "spanGrp", "linkGrp"),
}
_READINGS = {"editor": ("corr", "expan", "reg"), "source": ("sic", "abbr", "orig")}
# Outside a <choice>, these hold the letters that only one of the readings has.
_NOT_IN_READING = {"editor": ("am", "surplus"), "source": ("ex",)}
_BESIDE_AN_EDITION = {
    *("translation", "commentary", "apparatus", "bibliography"),
    *("description", "history", "figure", "metadata"),
}
# An edition's `subtype`s, from the one that is read most readily. "" stands for any other.
_EDITIONS = {
    "editor": ("primary", None, "", "diplomatic"),
    "source": ("diplomatic", "primary", None, ""),
}
_PARATEXT_TYPES = {"titlepage", "contents", "toc", "imprint", "colophon", "advertisement"}
LETTERS = r"[^\W\d_](?:[^\W\d_]|[\u0300-\u036f])*"
HYPHENS = "-‐‑⸗=¬"
# After these, a hyphen stands for the rest of a word, as in "Ein- und Ausgang".
_CONJUNCTIONS = {"und", "vnd", "vnnd", "u", "oder", "bzw", "and", "or", "och", "eller"}
_WORDS_PER_DASH = 1000


def why_not_text(element: Any, name: str, reading: str) -> str:
    """Say why an element is no part of the running text, if it is not."""
    if name == "del" and _is_erased_inscription(element):
        return ""
    if name in _NOT_TEXT or not name:
        return f"it is inside <{name}>, which is not running text"
    if name in _NOT_IN_READING[reading] and _is_editorial(element, name):
        return f"it is inside <{name}>, which is not in the {reading}'s reading"
    if name == "expan" and _repeats_its_abbreviation(element):
        return "it spells out the abbreviation that it stands in"
    if name == "label" and element.get("type") == "milestone":
        return "it is a number in the margin"
    if name == "app" and _stands_apart(element):
        return "it is in an apparatus that stands apart from the text"
    if name in ("div", "front", "back") and _is_beside_an_edition(element, name, reading):
        return "it is a translation, a commentary or the like, beside the edition"
    return ""


def _is_erased_inscription(deletion: Any) -> bool:
    """EpiDoc prints what was chiselled out, often a name, unless something else took its place."""
    if deletion.get("rend") != "erasure" or local_name(deletion.getparent()) == "subst":
        return False
    return any(div.get("type") == "edition" for div in deletion.iterancestors("{*}div"))


def _is_editorial(element: Any, name: str) -> bool:
    """Tell an abbreviation's mark in its expansion from one that is all that the file has."""
    return name != "am" or any(local_name(each) == "expan" for each in element.iterancestors())


def _repeats_its_abbreviation(expan: Any) -> bool:
    """Tell Perseus's whole expansion inside an <abbr> from one that only adds letters."""
    parent = expan.getparent()
    short = (parent.text or "").strip().casefold() if local_name(parent) == "abbr" else ""
    return bool(short) and "".join(expan.itertext()).strip().casefold().startswith(short[0])


def _stands_apart(app: Any) -> bool:
    """Tell whether an entry only points to its words, which are then in the text already."""
    has_lemma = app.find(".//{*}lem") is not None
    return "from" in app.attrib or (not has_lemma and ("loc" in app.attrib or "to" in app.attrib))


def _is_beside_an_edition(element: Any, name: str, reading: str) -> bool:
    """Tell whether the file has the text itself in another division, as EpiDoc has."""
    parent, kind = element.getparent(), element.get("type")
    if name != "div":
        kinds = {div.get("type") for div in parent.iterfind("{*}body/{*}div")}
        return kinds - _BESIDE_AN_EDITION == {"edition"}
    if kind != "edition" and kind not in _BESIDE_AN_EDITION:
        return False
    main = main_edition(parent, reading)
    return main is not None and (kind != "edition" or element.get("subtype") != main.get("subtype"))


def main_edition(parent: Any, reading: str) -> Any:
    """Return the first division of the edition that is read. Templates leave some empty."""
    order = _EDITIONS[reading]

    def rank(div: Any) -> tuple[bool, int]:
        subtype = div.get("subtype")
        is_empty = not any(map(str.strip, div.itertext()))
        return is_empty, order.index(subtype if subtype in order else "")

    return min(parent.iterfind("{*}div[@type='edition']"), key=rank, default=None)


def holds_text(element: Any, name: str) -> bool:
    """Tell whether what stands between an element's children is text, and not mere indentation."""
    if name == "expan" and all(local_name(child) in ("am", "ex") for child in element):
        return any((text or "").strip() for text in (element.text, *(c.tail for c in element)))
    return name not in ("choice", "subst", "app", "rdgGrp")


def chosen_reading(element: Any, name: str, reading: str) -> Any:
    """Return the one child of a choice or an apparatus that is read, or None to read them all."""
    if name not in ("choice", "app", "rdgGrp"):
        return None
    children = [child for child in element if local_name(child)]
    if name == "choice":
        preferred = [child for child in children if local_name(child) in _READINGS[reading]]
        return next(iter(preferred + children), None)
    children = [child for child in children if local_name(child) in ("lem", "rdg", "rdgGrp")]
    lemmas = [child for child in children if _holds_lemma(child)]
    return next(iter(lemmas + children), None)


def _holds_lemma(element: Any) -> bool:
    name = local_name(element)
    return name == "lem" or (name == "rdgGrp" and any(map(_holds_lemma, element)))


def pointer(name: Any) -> str:
    """Return what a name points at. The edition's own id goes before an authority's address."""
    key, ref = (str(name.get(attribute, "")).strip() for attribute in ("key", "ref"))
    return ref if ref.partition("#")[2] or not key else key


def is_paratext(element: Any, name: str) -> bool:
    kind = re.sub(r"[\W_]", "", element.get("type", "")).lower()
    return name in ("front", "back", "titlePage") or kind in _PARATEXT_TYPES


def is_inside_word(element: Any) -> bool:
    """Tell whether a break says that it ends no word, in TEI's way or an edition's own."""
    older = element.get("type", "").lower() in ("inword", "worddiv")
    is_eebos_hyphen = element.get("ref") in ("char:EOLhyphen", "char:EOLunhyphen")
    return bool(older or is_eebos_hyphen or element.get("break") == "no")


def keeps_its_spaces(element: Any) -> bool:
    """Tell whether `xml:space="preserve"` is about the text, and not the indentation of lines."""
    names = map(local_name, element.iterdescendants())
    return not any(name in BLOCKS or name in LINE_BREAKS for name in names)


class Spelling:
    """The words of one file. They are counted only if it has a broken one."""

    def __init__(self, root: Any) -> None:
        self.root = root

    def meaning(
        self, first: str, hyphen: str, second: str, *, is_one_word: bool
    ) -> Literal["break", "compound", "dash"]:
        """Tell what the hyphen between two lines is. `is_one_word` is what the markup says."""
        compound, whole = (self._counts[f"{first}{x}{second}".casefold()] for x in ("-", ""))
        if compound != whole:
            return "compound" if compound > whole else "break"
        if not (is_one_word or whole or hyphen == "¬"):
            is_word = second[0].isupper() or self._counts[second.casefold()] > 1
            if second in _CONJUNCTIONS or (hyphen == "-" and is_word and self._has_dashes):
                return "dash"
        return "compound" if second[0].isupper() and first[-1].islower() else "break"

    @cached_property
    def _text(self) -> str:
        # Tagging a name must not change the text, so its tags part no words.
        pieces = []
        for event, node in etree.iterwalk(self.root, events=("start", "end", "comment", "pi")):
            pieces.append("" if local_name(node) in NAME_ELEMENTS else "\0")
            pieces.append((node.text if event == "start" else node.tail) or "")
        return "".join(pieces)

    @cached_property
    def _counts(self) -> Counter[str]:
        """Count the words, and each two that a hyphen joins within a line."""
        written = Counter(re.findall(rf"{LETTERS}(?:[-‐‑⸗]{LETTERS})*", self._text.casefold()))
        counts: Counter[str] = Counter()
        for word, count in written.items():
            pieces = re.split("[-‐‑⸗]", word)
            for key in [*pieces, *map("-".join, pairwise(pieces))]:
                counts[key] += count
        return counts

    @cached_property
    def _has_dashes(self) -> bool:
        """Whether the file types a hyphen for a dash, as transcripts of handwriting do."""
        after_dashes = re.findall(r"\w(?:\s+-\s+|- )(\w+)", self._text)
        dashes = sum(word not in _CONJUNCTIONS for word in after_dashes)
        return dashes > self._counts.total() / _WORDS_PER_DASH
