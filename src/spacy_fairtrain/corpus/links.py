"""From the pointers that annotated files hold to the ids of a register's entries."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import PurePath
from urllib.parse import unquote

from ..config.corpus_file import CorpusFile, Reading
from ..fields.values import find_any_name
from ..linking.names import parse, words_of
from ..linking.proposals import Adopted
from ..linking.register import PLURALS, Entry, Register, kind_of
from ..schema import LINKS, NIL
from .ledger import NOTED, Ledger
from .records import Annotation, Record
from .registers import read_register, register_of
from .registers.authorities import address_key, address_of, is_address
from .tag_schemes import read_tag

_LONG_NUMBER = 7
_ATTRIBUTES = (
    *("kb_id", "link", "identifier", "entity_id", "entity", "ref", "key"),
    *("wikidata", "wikidata_id", "qid", "uri"),
)
"""What annotation tools, and the people who set them up, call a span's link."""


class LinkResolver:
    """Finds the entries that a pointer names, in any of the ways in which editions write one."""

    def __init__(self, register: Register, person_labels: Sequence[str] = ()) -> None:
        self.register, self.person_labels = register, person_labels
        self._spellings: dict[str, str] = {}

    def resolve(self, pointer: str, label: str = "", file: str = "", text: str = "") -> list[str]:
        """Return an id for each entry that is pointed at. One that is unknown keeps its own.

        The mention's `file`, `label` and `text` choose between entries that share an id.
        """
        pointer = pointer.strip()
        pointers = re.split(r"[\s;|]+", pointer)
        if len(pointers) > 1 and not self._are_several(pointer, pointers):
            pointers = [pointer]
        ids = (self._entry_id(each, label, file, text) or self._unknown(each) for each in pointers)
        kind = kind_of(label, self.person_labels)
        return list(dict.fromkeys(self._adopted.link_of(id, kind, text) for id in ids if id))

    def _are_several(self, whole: str, pointers: list[str]) -> bool:
        """Tell a list of pointers from a key with spaces in it."""
        if _loose(whole.removeprefix("#")) in self._by_loose_id:
            return False
        return any("#" in each or address_of(each) for each in pointers) or all(
            re.fullmatch(r"\w+:\S+", each) or any(self._candidates(each)) for each in pointers
        )

    def _unknown(self, pointer: str) -> str:
        """Return the id in a pointer. Of one address's spellings, the first stands for all."""
        id = _bare(pointer)
        address = address_of(id)
        return self._spellings.setdefault(address_key(address), id) if address else id

    def _entry_id(self, pointer: str, label: str, file: str, text: str) -> str:
        entries = next(filter(None, self._candidates(pointer)), [])
        if len({entry.given_id or entry.id for entry in entries}) != 1:
            return ""  # it is none of them, or could be any
        entry = entries[0]
        if len(entries) == 1 and not entry.id.isdecimal():
            return entry.id
        kind = kind_of(label, self.person_labels)
        name = PurePath(unquote(pointer.rpartition("#")[0]) or file).name
        entry = min(entries, key=lambda x: (x.file != name, x.kind != kind, not _fits(text, x)))
        # Tables each count from 1, so place 7 is not person 7.
        is_other = kind not in (None, entry.kind) and entry.id.isdecimal()
        return f"{kind}:{entry.id}" if is_other and not address_of(pointer) else entry.id

    def _candidates(self, pointer: str) -> Iterator[list[Entry]]:
        """Yield what a pointer could name, from the surest reading of it."""
        bare = _bare(pointer)
        if bare == NIL or not self.register:
            return
        yield self._by_id.get(pointer) or self._by_id.get(bare, [])
        last = re.sub(r"\.(xml|html?)$", "", re.split(r"[/:=]", bare.rstrip("/"))[-1])
        if address := address_of(pointer):
            yield self._by_address.get(address_key(address), [])
            if last.isdecimal() and len(last) < _LONG_NUMBER:  # it would fit by chance
                return
        yield self._by_id.get(last, [])
        yield self._by_loose_id.get(_loose(bare)) or self._by_loose_id.get(_loose(last), [])
        if bare[:-1].isdecimal() and len(bare) >= _LONG_NUMBER:
            yield self._by_address.get(f"gnd:{bare.lower()}") or self._by_address.get(
                f"viaf:{bare}", []
            )

    @cached_property
    def _adopted(self) -> Adopted:
        return Adopted(self.register)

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

    def _index(self, keys: Callable[[Entry], Iterable[str]]) -> dict[str, list[Entry]]:
        index: dict[str, list[Entry]] = {}
        for entry in self.register.values():
            for key in set(filter(None, keys(entry))):
                index.setdefault(key, []).append(entry)
        return index


def _fits(text: str, entry: Entry) -> bool:
    """Tell whether every word of a mention is in an entry's names."""
    words = {word for name in (entry.name, *entry.variants) for word in words_of(name)}
    return words.issuperset(parse(text).words)


def _bare(pointer: str) -> str:
    """Return `id` for `#id` and `persons.xml#id`. An authority's address stays whole."""
    if re.fullmatch(r"(?i)(.*[#:/])?nil", pointer):
        return NIL
    if "#" not in pointer or (is_address(pointer) and "#" not in address_key(pointer)):
        return pointer
    return unquote(pointer.rpartition("#")[2])


def _loose(id: str) -> str:
    """Overlook the case, the zeros that a spreadsheet takes from a number, and pandas' 7.0."""
    number = id.removesuffix(".0")
    return (number.lstrip("0") or "0") if number.isdecimal() else id.casefold()


def resolver_for(settings: Reading, ledger: Ledger) -> LinkResolver:
    if isinstance(settings, CorpusFile) and settings.register_files:
        return LinkResolver(register_of(settings, ledger), settings.person_labels)
    return LinkResolver(read_register(settings.register_files, ledger))


def resolve_links(records: Sequence[Record], resolver: LinkResolver) -> None:
    """Turn each mention's pointer into an id."""
    for record in records:
        for annotation in record.annotations:
            if annotation.attributes and not annotation.link:
                annotation.link = _link_among(annotation)
            if annotation.link:
                _resolve(annotation, record, resolver)


def name_correspondents(record: Record, resolver: LinkResolver) -> None:
    """Give a letter the ids of those who sent and received it, as fields."""
    for field, pointers in record.correspondents.items():
        if ids := [id for each in pointers for id in resolver.resolve(each, "", record.file)]:
            record.meta.setdefault(field, "; ".join(dict.fromkeys(ids)))


def _link_among(annotation: Annotation) -> str:
    given = {name: value for name, value in annotation.attributes.items() if value.strip()}
    name = find_any_name(_ATTRIBUTES, given) or ""
    value = given.get(name, "")
    # To some tools, `entity` is the label.
    is_label = name.lower() == "entity" and bool(
        value == annotation.label or read_tag(value) or (value.isalpha() and kind_of(value))
    )
    return "" if is_label else value


def _resolve(annotation: Annotation, record: Record, resolver: LinkResolver) -> None:
    # TEI may have both a key and a ref, of which only one may fit the register.
    both = [annotation.attributes.get(key, "").strip() for key in ("key", "ref")]
    pointers = [annotation.link, *(both if annotation.link in both else ())]
    text = record.text[annotation.start : annotation.end]
    readings = [resolver.resolve(x, annotation.label, record.file, text) for x in pointers if x]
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
            ids = each.attributes.get(LINKS, "").split()
            ids = ids if each.link in ids else [each.link]
            pointer = each.attributes.get("ref") or " ".join(ids)
            item = f"{record.describe(each)} -> {pointer}"
            if any(id not in register for id in ids):
                kind = kind_of(each.label, resolver.person_labels)
                reason = "it points at no entry of the register, and keeps its pointer"
                if kind and kind not in kinds:
                    reason = f"the register lists no {PLURALS[kind]}, so it keeps its pointer"
                ledger.cautions.add(reason)
                ledger.note(record, "link", NOTED, item, reason)
            elif len(ids) > 1:
                reason = "it points at several entries, of which the first is learnt"
                ledger.note(record, "link", NOTED, item, reason)
