"""Which element a name gets in TEI, and how it points to its entry: as the edition's own do."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from urllib.parse import quote

from ..corpus.links import LinkResolver
from ..corpus.readers.tei_labels import as_type, statement_of
from ..corpus.readers.tei_markup import NAME_ELEMENTS
from ..corpus.readers.xml import parse_xml, root_name
from ..corpus.records import Annotation
from ..errors import InputError
from ..linking.register import Entry, Kind, Register
from ..schema import NIL
from ..storage.sources import SourceFile

ELEMENTS: dict[Kind, str] = {"person": "persName", "place": "placeName", "org": "orgName"}
_MOST_FILES_LOOKED_AT = 300
_AUTHORITY = re.compile(r"https?://(?:www\.)?([^/]+)/.*")


class _Pointer(NamedTuple):
    """One word of `ref` or `key`: an id after a prefix, or the entry's address at an authority."""

    attribute: str
    prefix: str = ""
    which_id: int = 0
    authority: str = ""


_Style = tuple[_Pointer, ...]
Styles = Mapping[str, _Style]
"""For each file of the register, how the edition most often points into it."""


@dataclass(frozen=True, kw_only=True)
class Naming:
    kinds: Mapping[str, Kind] = field(default_factory=dict)
    """The labels that name persons, places or organisations, the commonest first."""
    register: Register = field(default_factory=dict)
    styles: Styles = field(default_factory=dict)
    files: Mapping[str, str] = field(default_factory=dict)
    """For entries that are new to the edition, the path of the file that lists them."""

    def element(self, label: str) -> tuple[str, dict[str, str]]:
        """Return the name of a label's element, and the attributes that tell the label."""
        if (element := self._own_element(label)) is None:
            return "rs", {"type": as_type(label)}
        is_usual = label == element or label == self._labels_of(element)[0]
        return element, {} if is_usual else {"type": as_type(label)}

    def statements(self) -> list[str]:
        """Say which label each element stands for, where that is not its own name."""
        return [
            statement_of(element, label)
            for element in ELEMENTS.values()
            if (labels := self._labels_of(element)) != [element]
            for label in labels
        ]

    def pointers(self, link: str) -> dict[str, str]:
        if link in ("", NIL):
            return {}
        if link in self.files:
            return {"ref": f"{self.files[link]}#{link}"}
        if (entry := self.register.get(link)) is None:
            return {"key": link}
        words = defaultdict[str, list[str]](list)
        for pointer in self.styles.get(entry.file, ()):
            if word := _written(pointer, entry):
                words[pointer.attribute].append(word)
        return {name: " ".join(own) for name, own in words.items()} or _plain_pointer(entry)

    def _own_element(self, label: str) -> str | None:
        if label in NAME_ELEMENTS[:4]:
            return label
        return ELEMENTS[self.kinds[label]] if label in self.kinds else None

    def _labels_of(self, element: str) -> list[str]:
        labels = [label for label in self.kinds if self._own_element(label) == element]
        return sorted(labels, key=lambda label: label != element)


def link_probability(name: Annotation) -> float | None:
    """Return the linker's probability for a name's link, or None if it did not make the link."""
    return float(score) if (score := name.attributes.get("entity_score")) else None


def _plain_pointer(entry: Entry) -> dict[str, str]:
    """Nothing can point into a table, and for such an id TEI has `key`."""
    identifier = _ids_of(entry)[0]
    if entry.file.lower().endswith((".xml", ".tei")) and _is_one_word(identifier):
        return {"ref": f"{quote(entry.file)}#{identifier}"}
    return {"key": identifier}


def _is_one_word(text: str) -> bool:
    return text.split() == [text]


def _written(pointer: _Pointer, entry: Entry) -> str:
    if pointer.authority:
        return next((each for each in entry.authorities if _host(each) == pointer.authority), "")
    if pointer.which_id >= len(_ids_of(entry)):
        return ""
    word = pointer.prefix + _ids_of(entry)[pointer.which_id]
    return word if pointer.attribute == "key" or _is_one_word(word) else ""


def _host(address: str) -> str:
    return match[1] if (match := _AUTHORITY.fullmatch(address)) else ""


def pointer_styles(files: Sequence[SourceFile], register: Register) -> Styles:
    """Learn from an edition's TEI files, headers too, how it points to its register."""
    if not register:
        return {}
    resolver, seen = LinkResolver(register), defaultdict[str, Counter[_Style]](Counter)
    for name in _names(files[:: len(files) // _MOST_FILES_LOOKED_AT + 1]):
        words = [("key", name.get("key", "")), *(("ref", x) for x in name.get("ref", "").split())]
        links = (link for _, word in words if word for link in resolver.resolve(word))
        if entry := next(filter(None, map(register.get, links)), None):
            style = (_pointer_of(attribute, word, entry) for attribute, word in words)
            seen[entry.file][tuple(dict.fromkeys(filter(None, style)))] += 1
    return {file: styles.most_common(1)[0][0] for file, styles in seen.items()}


def _names(files: Iterable[SourceFile]) -> Iterator[Any]:
    for file in files:
        with suppress(InputError):  # it is reported when the file is read
            if root_name(file) in ("TEI", "teiCorpus"):
                yield from parse_xml(file).iter(*(f"{{*}}{name}" for name in NAME_ELEMENTS))


def _pointer_of(attribute: str, word: str, entry: Entry) -> _Pointer | None:
    for number, identifier in enumerate(_ids_of(entry)):
        if word.endswith(identifier):
            return _Pointer(attribute, prefix=word.removesuffix(identifier), which_id=number)
    return _Pointer(attribute, authority=host) if (host := _host(word)) else None


def _ids_of(entry: Entry) -> tuple[str, ...]:
    return entry.given_id or entry.id, *entry.other_ids
