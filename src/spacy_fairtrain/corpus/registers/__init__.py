"""Reading a register from TEI or from tables."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from hashlib import sha256
from itertools import count, filterfalse
from pathlib import Path

from ...config.corpus_file import CorpusFile
from ...errors import InputError
from ...fields.values import name_key
from ...linking.register import Entry, Register
from ...schema import NIL
from ...storage.files import digest
from ...storage.sources import SourceFile, find_files
from ..decisions import decisions_of
from ..ledger import NOTED, Ledger
from ..ledger import Entry as Remark
from ..tables.rows import WORKBOOK_SUFFIXES
from . import table, tei
from .facts import Listed, unique

_TEI_SUFFIXES = (".xml", ".tei")
_TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".parquet", *WORKBOOK_SUFFIXES)
_ENTRY = "register entry"
_COUNTED = re.compile(r"^[^\W\d]+[._-]?\d{1,2}$")
_FACTS = ("birth", "death", "latitude", "longitude")
_LISTS = ("forenames", "surnames", "titles", "authorities", "other_ids", "quoted")
_last_read: dict[str, tuple[dict[str, Entry], Ledger]] = {}
"""By a digest of the files. Several steps of one run ask, and 100,000 entries take seconds."""


def read_register(
    paths: str | Path | Iterable[str | Path], ledger: Ledger | None = None
) -> dict[str, Entry]:
    """Read the entries in files, folders, globs or zips. Their faults go in the `ledger`."""
    paths = [paths] if isinstance(paths, str | Path) else paths
    files = {path: register_files(path) for path in paths}
    if not files:
        return {}
    key = digest([(x.name, sha256(x.content()).hexdigest()) for xs in files.values() for x in xs])
    if (known := _last_read.get(key)) is None:
        faults = Ledger()
        known = _by_id(_found_in(files, faults), faults), faults
        _last_read.clear()
        _last_read[key] = known
    register, faults = known
    if ledger:
        ledger.entries += faults.entries
        ledger.cautions |= faults.cautions
    return dict(register)


def register_of(
    corpus: CorpusFile, ledger: Ledger | None = None, *, held_back: bool = False
) -> Register:
    """Return a corpus's register, if it has one, with the entries that were made on the page.

    `held_back` adds those that only test passages use, of which a model must not know.
    """
    made = decisions_of(corpus).entries(held_back=held_back)
    register = read_register(corpus.register_files, ledger)
    return register | {id: entry for id, entry in made.items() if id not in register}


def register_files(path: str | Path) -> list[SourceFile]:
    """List the files that a register's path stands for. A folder may hold other things too."""
    files = find_files(path)
    known = [file for file in files if file.suffix in (*_TEI_SUFFIXES, *_TABLE_SUFFIXES)]
    return known if known or len(files) > 1 else files


def without_register(files: list[SourceFile], paths: Sequence[str]) -> list[SourceFile]:
    """Leave a register's files out of the texts among which they lie, unless they are texts too."""
    if not paths:
        return files
    listed = {Path(file.name).resolve() for path in paths for file in register_files(path)}
    texts = [file for file in files if Path(file.name).resolve() not in listed or _has_text(file)]
    return texts or files


def _found_in(
    files: dict[str | Path, list[SourceFile]], ledger: Ledger
) -> list[tuple[SourceFile, Listed]]:
    found: list[tuple[SourceFile, Listed]] = []
    for path, its_files in files.items():
        before = len(found)
        for file in its_files:
            found += ((file, listed) for listed in _listed_in(file))
            for remark in file.remarks:
                ledger.caution(file.name, "encoding", file.path.name, remark)
        if len(found) == before:
            raise InputError(
                "The register has no entries.",
                "Give TEI with a listPerson, listPlace or listOrg, or a table of `id` and `name`.",
                file=path,
            )
    return found


def _has_text(file: SourceFile) -> bool:
    return _is_xml(file) and tei.has_text(file)


def _is_xml(file: SourceFile) -> bool:
    return file.suffix in _TEI_SUFFIXES or file.head.startswith("<")


def _listed_in(file: SourceFile) -> Iterator[Listed]:
    return tei.listed_in(file) if _is_xml(file) else table.listed_in(file)


def _by_id(found: list[tuple[SourceFile, Listed]], ledger: Ledger) -> dict[str, Entry]:
    """Join what is listed twice, and give an id of its own to what only shares one."""
    register: dict[str, Entry] = {}
    holders: dict[str, list[str]] = {NIL: []}
    taken = {listed.entry.id for _, listed in found}
    for file, (entry, line, faults, continues) in found:
        given = entry.id
        earlier = [register[id] for id in holders.get(given, ())]
        if same := next((each for each in earlier if _is_same(each, entry, continues)), None):
            register[same.id] = _joined(same, entry)
            if same.file == entry.file and not continues:
                faults = [*faults, "its identifier occurs twice for one name, so it is one entry"]
        else:
            if given in holders:
                id = next(filterfalse(taken.__contains__, (f"{given}-{n}" for n in count(2))))
                entry = replace(entry, id=id, given_id=given)
                taken.add(id)
                faults = [*faults, "its identifier occurs twice, so it is kept under a new one"]
            holders.setdefault(given, []).append(entry.id)
            register[entry.id] = entry
        ledger.cautions.update(faults)
        item = f"{entry.id} {entry.name!r}"
        ledger.entries += (Remark(file.name, line, "", _ENTRY, NOTED, item, x) for x in faults)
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
    if first.file != second.file and re.search(r"[^\W\d_]{3}", re.sub(_COUNTED, "", second.id)):
        # One letter's header may say Goethe and another's J. W. Goethe. A `p1` tells nothing.
        names = [{word for name in each for word in name.split()} for each in names]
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
