"""Metadata from file names and a joined table, and the attributes derived from it."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import repeat
from pathlib import PurePosixPath

from ...config.corpus_file import CorpusFile, Derived, Metadata, Reading
from ...errors import InputError, listing
from ...fields.bins import Bins, automatic_bins, bin_values, is_bin_name
from ...fields.scales import by_reason, require_scale
from ...fields.values import (
    common_spellings,
    field_values,
    find_any_name,
    find_name,
    spelling_key,
    tidy,
)
from ...storage.sources import single_file
from ..ledger import NOTED, REPAIRED, Ledger
from ..records import Record
from ..tables.rows import read_table

_KEY_NAMES = ("id", "file", "filename", "file name", "document", "name")
_TEXT_SUFFIX = re.compile(r"\.(txt|ann|xml|tei|tsv|conllu?|xmi|docx|pdf|x?html?|epub|md)(\.gz)?$")


class Describer:
    """Adds to each record what its file's name and the metadata table say about it."""

    def __init__(self, settings: Metadata, ledger: Ledger, encoding: str | None = None) -> None:
        self.settings, self.ledger = settings, ledger
        self.rows: dict[str, list[tuple[int, dict[str, str]]]] = {}
        self.used: set[str] = set()
        if settings.table:
            expected = [settings.key] if settings.key else _KEY_NAMES
            file = single_file(settings.table, encoding)
            table = read_table(file, expected, settings.sheet)
            for remark in file.remarks:
                ledger.caution(file.name, "encoding", file.path.name, remark)
            usual = find_any_name(_KEY_NAMES, table.columns)
            self.key = table.column(settings.key) if settings.key else usual or table.columns[0]
            for line, row in table.rows:
                values = {name: tidy(cell) for name, cell in row.items()}
                self.rows.setdefault(_join_key(row[self.key]), []).append((line, values))

    def describe(self, record: Record, path: PurePosixPath) -> None:
        if self.settings.filename:
            if match := re.search(self.settings.filename, path.name):
                record.meta |= {name: value or "" for name, value in match.groupdict().items()}
            else:
                reason = "the file's name does not fit the pattern"
                self.ledger.note(record, "metadata", NOTED, path.name, reason)
        if self.settings.table:
            self._join(record, path)

    def _join(self, record: Record, path: PurePosixPath) -> None:
        field = find_name(self.settings.match or self.key, record.meta)
        candidates = [record.meta[field]] if field else []
        if not self.settings.match:
            candidates += [f"{path.parent.name}/{path.name}", record.id, path.name]
        key = next((key for key in map(_join_key, candidates) if key in self.rows), None)
        if key is None:
            reason = "the metadata table has no row for the document"
            self.ledger.note(record, "metadata", NOTED, record.id, reason)
            return
        (first_line, values), *others = self.rows[key]
        for line, other in others:
            if other != values:
                problem = f"{values[self.key]!r} is also on line {first_line}, with other values."
                remedy = "Keep one row for each."
                raise InputError(problem, remedy, file=self.settings.table, line=line)
        self.used.add(key)
        for name, value in values.items():
            if value or not find_name(name, record.meta):
                _set_field(record, name, value)

    def report_unused(self) -> None:
        if self.rows and not self.used:
            examples = listing((rows[0][1][self.key] for rows in self.rows.values()), 3)
            raise InputError(
                f"No document matches the column {self.key!r}, which holds {examples}.",
                "Name the column of file names or ids as `metadata.key`.",
                file=self.settings.table,
            )
        file = str(self.settings.table)
        reason = "no document matches this row of the metadata table"
        for key in (key for key in self.rows if key not in self.used):
            for line, values in self.rows[key]:
                self.ledger.note_file(file, "row", values[self.key], reason, line)


def _set_field(record: Record, name: str, value: str) -> None:
    """Set a field, and any of that name in another letter case, which would hide the new one."""
    others = [field for field in record.meta if find_name(name, [field])]
    record.meta |= dict.fromkeys([name, *others], value)


def _join_key(value: str) -> str:
    return _TEXT_SUFFIX.sub("", spelling_key(value).replace("\\", "/"))


def fields_of(records: Iterable[Record]) -> list[str]:
    return list(dict.fromkeys(name for record in records for name in record.meta))


def values_of(records: Sequence[Record], name: str, file: object = None) -> list[str]:
    """Return one field of every record, with its spacing tidied."""
    return [tidy(value) for value in field_values([record.meta for record in records], name, file)]


def mapped_values(values: Sequence[str], rule: Derived) -> list[str]:
    renamed = {spelling_key(old): new or "" for old, new in rule.map.items()}
    mapped = {value: renamed.get(spelling_key(value), value) for value in set(values)}
    return [mapped[value] for value in values]


def keep_unbinned(record: Record, name: str, value: str) -> None:
    """Remember the number or date behind a field's bin, along which a trend is measured."""
    record.user_data["unbinned"] = record.user_data.get("unbinned", {}) | {name: value}


def behind_bin(record: Record, name: str, value: str) -> str:
    """Return the number or date that a field's value is the bin of, or else the value."""
    kept = record.user_data.get("unbinned", {})
    return str(kept.get(find_name(name, kept), value)) if is_bin_name(value) else value


def missing_because(name: str, reason: str, values: Iterable[str] = ()) -> str:
    """Word the ledger's entry on a value that has no bin."""
    examples = f" ({listing(values, 3)})" if values else ""
    return f"its {name} {reason}{examples}, and counts as missing"


def derive_attributes(
    records: Sequence[Record], settings: Reading, file: object, ledger: Ledger
) -> None:
    for name, rule in settings.derive.items():
        values = values_of(records, rule.source, file)
        if rule.bins is not None:
            values = list(map(behind_bin, records, repeat(rule.source), values))
        values = mapped_values(values, rule)
        if rule.bins is not None:
            values = _binned(records, name, values, rule.bins, settings, ledger)
        for record, value in zip(records, values, strict=True):
            _set_field(record, name, value)


def _binned(
    records: Sequence[Record],
    name: str,
    values: Sequence[str],
    bins: Bins,
    settings: Reading,
    ledger: Ledger,
) -> list[str]:
    """Return the bin of each record's value, and put in the ledger those that have none."""
    counts, reasons = Counter(values), dict[str, str]()
    names = bin_values(name, sorted(counts), bins, settings.decimal, reasons)
    entries = {
        reason: missing_because(name, reason, examples)
        for reason, examples in by_reason(reasons, counts).items()
    }
    ledger.cautions.update(entries.values())
    for record, value in zip(records, values, strict=True):
        keep_unbinned(record, name, value)
        if value in reasons:
            ledger.note(record, "metadata", NOTED, value, entries[reasons[value]])
    return [names[value] for value in values]


def settle_groups(
    records: Sequence[Record],
    settings: Reading,
    ledger: Ledger,
    file: object,
    pool_bins: Mapping[str, Bins],
) -> dict[str, Bins]:
    """Give the unit and each group one spelling, and bin many numbers. Returns the bins chosen.

    The pool's bins come first, since they stay the same from round to round.
    """
    chosen: dict[str, Bins] = {}
    for name in dict.fromkeys(filter(None, [settings.unit, *settings.groups])):
        values = values_of(records, name, file)
        spellings = common_spellings(Counter(values))
        for record, value in zip(records, values, strict=True):
            record.meta[name] = spellings[value]
            if spellings[value] != value:
                reason = f"{name} {value!r} was read as {spellings[value]!r}"
                ledger.note(record, "metadata", REPAIRED, value, reason)
        counts = Counter(record.meta[name] for record in records)
        if (
            name in settings.groups
            and not find_name(name, settings.derive)
            and (bins := pool_bins.get(name) or automatic_bins(counts, settings.decimal))
        ):
            chosen[name] = bins
            exact = [record.meta[name] for record in records]
            binned = _binned(records, name, exact, bins, settings, ledger)
            for record, value, group in zip(records, exact, binned, strict=True):
                record.meta |= {f"{name} (exact)": value, name: group}
    if settings.unit in chosen:
        raise InputError(
            f"{settings.unit!r} is both the unit and a group with many values.",
            "Bin it under another name with `derive`.",
            file=file,
        )
    return chosen


def require_audit_fields(records: Sequence[Record], corpus: CorpusFile, file: object) -> None:
    """Refuse now, and not after the training, a field or setting that the audit could not use."""
    corpus.task_kind.require_matching(corpus.matching)
    fields = fields_of(records)
    for name in (*corpus.trends, *corpus.adjust_for):
        if find_name(name, [corpus.label or ""]) and not find_name(name, fields):
            raise InputError(
                f"{name!r} is the label, and so no field for `trends` or `adjust_for`.",
                "To use it all the same, copy it under another name with `derive`.",
                file=file,
            )
        values = values_of(records, name, file)
        if name in corpus.trends:
            require_scale(name, map(behind_bin, records, repeat(name), values), corpus.decimal)


def suggest_groups(records: Sequence[Record], skip: Iterable[str | None] = ()) -> list[str]:
    """List the fields that divide the corpus into a few groups, or could when binned."""
    suggestions = []
    for name in fields_of(records):
        counts = Counter(record.meta.get(name, "") for record in records)
        few = 2 <= len(counts) <= min(12, len(records) // 2)
        dated = re.search("year|date|quality|confidence", name, re.IGNORECASE) and len(counts) > 1
        if (few or dated) and not any(other and find_name(other, [name]) for other in skip):
            suggestions.append(name)
    return suggestions
