"""From the pointers that annotated files hold to the ids of a register's entries."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import PurePath
from typing import Any
from urllib.parse import unquote

from ..linking.register import Entry, Register, kind_of
from ..schema import LINKS, NIL
from .ledger import NOTED, Ledger
from .records import Annotation, Record
from .registers.authorities import address_key, address_of, is_address

_PLURALS = {"person": "persons", "place": "places", "org": "organisations"}


class LinkResolver:
    """Finds the entries that a pointer names, in any of the ways in which editions write one."""

    def __init__(self, register: Register, person_labels: Sequence[str] = ()) -> None:
        self.register, self.person_labels = register, person_labels

    def resolve(self, pointer: str, label: str = "", file: str = "") -> list[str]:
        """Return an id for each entry that is pointed at. One that is unknown keeps its own.

        The mention's `label` and `file` choose between entries that were given the same id.
        """
        pointer = pointer.strip()
        pointers = pointer.split()
        is_list = any("#" in each or address_of(each) for each in pointers) or (
            len(pointers) > 1 and all(any(self._candidates(each)) for each in pointers)
        )
        if not is_list or pointer in self._by_id:
            pointers = [pointer]
        ids = (self._entry_id(each, label, file) or _bare(each) for each in pointers)
        return list(dict.fromkeys(filter(None, ids)))

    def _entry_id(self, pointer: str, label: str, file: str) -> str:
        entries = next(filter(None, self._candidates(pointer)), [])
        if len({entry.given_id or entry.id for entry in entries}) > 1:
            return ""  # it could be any of them
        if len(entries) > 1:
            name = PurePath(unquote(pointer.rpartition("#")[0]) or file).name
            kind = kind_of(label, self.person_labels)
            entries = sorted(entries, key=lambda entry: (entry.file != name, entry.kind != kind))
        return entries[0].id if entries else ""

    def _candidates(self, pointer: str) -> Iterator[list[Entry]]:
        """Yield what a pointer could name, from the surest reading of it."""
        bare = _bare(pointer)
        if bare == NIL or not self.register:
            return
        yield self._by_id.get(pointer) or self._by_id.get(bare, [])
        if address := address_of(pointer):
            key = address_key(address)
            yield self._by_address.get(key, [])
            if re.fullmatch(r"\w+:[^/]+", key):  # an authority's number is not the edition's
                yield (
                    self._by_id.get(key.partition(":")[2].upper(), [])
                    if key.startswith(("wikidata", "gnd"))
                    else []
                )
                return
        last = re.split(r"[/:=]", bare.rstrip("/"))[-1]
        last = re.sub(r"\.(xml|html?)$", "", last)
        yield self._by_id.get(last, [])
        yield self._by_loose_id.get(_loose(bare)) or self._by_loose_id.get(_loose(last), [])

    @cached_property
    def _by_id(self) -> dict[str, list[Entry]]:
        return self._index(lambda entry: (entry.id, entry.given_id))

    @cached_property
    def _by_loose_id(self) -> dict[str, list[Entry]]:
        return self._index(lambda x: map(_loose, (x.given_id or x.id, *x.other_ids)))

    @cached_property
    def _by_address(self) -> dict[str, list[Entry]]:
        return self._index(
            lambda x: map(address_key, filter(None, (*x.authorities, address_of(x.id))))
        )

    def _index(self, keys: Any) -> dict[str, list[Entry]]:
        index: dict[str, list[Entry]] = {}
        for entry in self.register.values():
            for key in set(filter(None, keys(entry))):
                index.setdefault(key, []).append(entry)
        return index


def _bare(pointer: str) -> str:
    """Return `id` for `#id` and `persons.xml#id`. An authority's address stays whole."""
    if pointer.lstrip("#").upper() == NIL:
        return NIL
    if "#" not in pointer or (is_address(pointer) and "#" not in address_key(pointer)):
        return pointer
    return unquote(pointer.rpartition("#")[2])


def _loose(id: str) -> str:
    """Overlook the case, and the zeros that a spreadsheet takes from the front of a number."""
    return (id.lstrip("0") or "0") if id.isdecimal() else id.casefold()


def resolve_links(records: Sequence[Record], resolver: LinkResolver) -> None:
    """Turn each mention's pointer, and those of a letter's correspondents, into ids."""
    for record in records:
        for annotation in record.annotations:
            if annotation.link:
                _resolve(annotation, record, resolver)
        for field, pointers in record.correspondents.items():
            if pointers and resolver.register:
                ids = (id for each in pointers for id in resolver.resolve(each, "", record.file))
                record.meta.setdefault(field, "; ".join(dict.fromkeys(ids)))


def _resolve(annotation: Annotation, record: Record, resolver: LinkResolver) -> None:
    # TEI may have both a key and a ref, of which only one may fit the register.
    pointers = [annotation.link, *(annotation.attributes.get(key, "") for key in ("key", "ref"))]
    readings = [resolver.resolve(x, annotation.label, record.file) for x in pointers if x]
    ids = next((x for x in readings if any(id in resolver.register for id in x)), readings[0])
    ids.sort(key=lambda id: id not in resolver.register)
    annotation.link = ids[0] if ids else ""
    if len(ids) > 1:
        annotation.attributes = annotation.attributes | {LINKS: " ".join(ids)}


def report_links(records: Sequence[Record], resolver: LinkResolver, ledger: Ledger) -> None:
    """Note the mentions that point at no entry of the register, or at several."""
    register = resolver.register
    kinds = {entry.kind for entry in register.values()}
    for record in records if register else ():
        for each in filter(lambda each: each.link not in ("", NIL), record.annotations):
            ids = each.attributes.get(LINKS, "").split() or [each.link]
            pointer = each.attributes.get("ref") or " ".join(ids)
            item = f"{record.describe(each)} -> {pointer}"
            if any(id not in register for id in ids):
                kind = kind_of(each.label, resolver.person_labels)
                reason = "it points at no entry of the register, and keeps its pointer"
                if kind and kind not in kinds:
                    reason = f"the register lists no {_PLURALS[kind]}, so it keeps its pointer"
                ledger.cautions.add(reason)
                ledger.note(record, "link", NOTED, item, reason)
            elif len(ids) > 1:
                reason = "it points at several entries, of which the first is learnt"
                ledger.note(record, "link", NOTED, item, reason)
