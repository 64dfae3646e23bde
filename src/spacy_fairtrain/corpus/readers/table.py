"""A table with a row per text."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...errors import listing
from ...values import find_any_name, find_name, spelling_key, tidy
from ..records import Record
from ..sources import SourceFile
from ..tables import WORKBOOK_SUFFIXES, Table, read_table
from .base import Format, Priority
from .options import ANNOTATOR_NAMES, ID_NAMES, LABEL_NAMES, TEXT_NAMES, ReadOptions

_TOTALS = {"total", "totals", "grand total", "sum", "mean", "average", "summe", "gesamt"}


def read(file: SourceFile, options: ReadOptions) -> Iterator[Record]:
    if options.wants_spans or options.wants_tags:
        raise file.error(
            f"A table holds classes or numbers, not what the task {options.task.name!r} needs.",
            "Choose textcat, textcat_multilabel or regression, or export in another format.",
        )
    expected = [options.text] if options.text else list(TEXT_NAMES)
    expected += [options.label] if options.label else LABEL_NAMES
    table = read_table(file, expected, options.sheet)
    text = _column(table, options.text, TEXT_NAMES, options) or _missing(table, "text")
    identifier = _column(table, options.id, ID_NAMES, options)
    annotator = _column(table, None, ANNOTATOR_NAMES, options)
    needs_label = options.wants_classes and not options.label_elsewhere
    if needs_label and not _column(table, options.label, LABEL_NAMES, options):
        _missing(table, "label")
    for number, (line, row) in enumerate(table.rows, 1):
        content = row.pop(text)
        record = Record(f"{file.path.stem}:{number}", content, file.name, line)
        record.meta = {name: tidy(cell) for name, cell in row.items()}
        if options.annotated:
            record.text = content.strip().replace("\r\n", "\n")
        if options.task.numeric and spelling_key(content).rstrip(":") in _TOTALS:
            record.unusable = "it is a row of totals"
        if annotator:
            record.annotator = record.meta.pop(annotator)
        if identifier:
            record.id = record.meta[identifier] or record.id
        yield record


def _column(
    table: Table, chosen: str | None, usual: Sequence[str], options: ReadOptions
) -> str | None:
    # Unannotated texts inherit the annotated corpus's column names, which need not fit them.
    if chosen and (options.annotated or find_name(chosen, table.columns)):
        return table.column(chosen)
    return find_any_name(usual, table.columns)


def _missing(table: Table, role: str) -> str:
    raise table.file.error(
        f"No column is called {role!r}; the columns are {listing(table.columns)}.",
        f"Say which one holds the {role}, with `{role}` in the corpus file or with --{role}.",
    )


_CSV = Format(
    name="csv",
    read=read,
    suffixes=(".csv", ".tsv", ".tab"),
    family="table",
    levels=("text",),
    settings=("text", "id"),
)
_WORKBOOK = replace(_CSV, suffixes=(), settings=("text", "id", "sheet"))
FORMATS = [
    _CSV,
    replace(_CSV, name="tsv", suffixes=()),
    replace(
        _WORKBOOK,
        name="xlsx",
        recognise=lambda file: file.suffix in WORKBOOK_SUFFIXES,
        priority=Priority.FILE_NAME,
    ),
    replace(_WORKBOOK, name="ods"),
]
