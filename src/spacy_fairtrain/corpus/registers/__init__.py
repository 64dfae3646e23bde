"""Reading a register from TEI or from tables."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import count
from pathlib import Path

from ...config.corpus_file import Reading
from ...errors import InputError
from ...fields.values import name_key
from ...linking.register import Entry, Register
from ...schema import NIL
from ...storage.sources import SourceFile, find_files
from ..ledger import Ledger
from ..tables.rows import WORKBOOK_SUFFIXES
from . import table, tei
from .facts import Listed, unique

_TEI_SUFFIXES = (".xml", ".tei")
_TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".parquet", *WORKBOOK_SUFFIXES)
_FACTS = ("birth", "death", "latitude", "longitude")
_LISTS = ("forenames", "surnames", "titles", "authorities", "other_ids")


def read_register(
    paths: str | Path | Iterable[str | Path], ledger: Ledger | None = None
) -> dict[str, Entry]:
    """Read the entries in files, folders, globs or zips. Their faults go in the `ledger`."""
    ledger = ledger or Ledger()
    found: list[tuple[SourceFile, Listed]] = []
    for path in [paths] if isinstance(paths, str | Path) else dict.fromkeys(paths):
        before = len(found)
        for file in register_files(path):
            found += ((file, listed) for listed in _listed_in(file))
            for remark in file.remarks:
                ledger.caution(file.name, "encoding", file.path.name, remark)
        if len(found) == before:
            raise InputError(
                "The register has no entries.",
                "Give TEI with a listPerson, listPlace or listOrg, or a table of `id` and `name`.",
                file=path,
            )
    return _by_id(found, ledger)


def register_of(corpus: Reading, ledger: Ledger | None = None) -> Register:
    """Return a corpus's register, which is empty if it has none."""
    return read_register(corpus.register_files, ledger)


def register_files(path: str | Path) -> list[SourceFile]:
    """List the files that a register's path stands for. A folder may hold other things too."""
    files = find_files(path)
    known = [file for file in files if file.suffix in (*_TEI_SUFFIXES, *_TABLE_SUFFIXES)]
    return known if known or len(files) > 1 else files


def _listed_in(file: SourceFile) -> Iterator[Listed]:
    is_xml = file.suffix in _TEI_SUFFIXES or file.head.startswith("<")
    return tei.listed_in(file) if is_xml else table.listed_in(file)


def _by_id(found: list[tuple[SourceFile, Listed]], ledger: Ledger) -> dict[str, Entry]:
    """Join what is listed twice, and give an id of its own to what only shares one."""
    register: dict[str, Entry] = {}
    holders: dict[str, list[str]] = {NIL: []}
    taken = {listed.entry.id for _, listed in found}
    for file, listed in found:
        entry, faults = (
            replace(listed.entry, other_ids=tuple(listed.other_ids)),
            list(listed.faults),
        )
        earlier = [register[id] for id in holders.get(entry.id, ())]
        if same := next((x for x in earlier if _is_same(x, entry, listed.continues)), None):
            register[same.id] = _joined(same, entry)
            if same.file == entry.file and not listed.continues:
                faults.append("its identifier occurs twice for one name, so the two were joined")
        else:
            given = entry.id
            if given in holders:
                id = next(
                    f"{given}-{n}"
                    for n in count(len(earlier) + 1)
                    if n > 1 and f"{given}-{n}" not in taken
                )
                entry = replace(entry, id=id, given_id=given)
                taken.add(id)
                faults.append("its identifier occurs twice, so both are kept and it was numbered")
            holders.setdefault(given, []).append(entry.id)
            register[entry.id] = entry
        for fault in faults:
            ledger.caution(file.name, "register entry", f"{entry.id} {entry.name!r}", fault)
            ledger.entries[-1] = ledger.entries[-1]._replace(line=listed.line)
    return register


def _is_same(first: Entry, second: Entry, continues: bool) -> bool:
    """Tell whether two entries with one id describe one thing."""
    facts = [(getattr(first, key), getattr(second, key)) for key in _FACTS]
    facts.append((first.fields.get("sex"), second.fields.get("sex")))
    if first.kind != second.kind or any(None not in pair and pair[0] != pair[1] for pair in facts):
        return False
    if (continues and first.file == second.file) or second.id in (first.name, second.name):
        return True
    names = [{*map(name_key, (x.name, *x.variants)), *x.authorities} for x in (first, second)]
    return not names[0].isdisjoint(names[1])


def _joined(first: Entry, second: Entry) -> Entry:
    names = [name for each in (first, second) for name in (each.name, *each.variants)]
    name, *variants = unique(name for name in names if name != second.id) or [second.id]
    facts = {key: getattr(second, key) for key in _FACTS if getattr(first, key) is None}
    facts |= {key: unique(getattr(first, key) + getattr(second, key)) for key in _LISTS}
    fields = dict(first.fields)
    for key, value in second.fields.items():
        fields[key] = "; ".join(unique([*fields.get(key, "").split("; "), *value.split("; ")]))
    note = first.note or second.note
    return replace(first, name=name, variants=tuple(variants), fields=fields, note=note, **facts)
