"""A table with a row per text, per pair of texts, or per question."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...errors import listing
from ...fields.values import find_any_name, find_name, spelling_key, tidy
from ...storage.sources import SourceFile
from ..ledger import NOTED
from ..records import Record
from ..tables.rows import WORKBOOK_SUFFIXES, Table, read_table
from .base import Format, Priority
from .options import ANNOTATOR_NAMES, ID_NAMES, LABEL_NAMES, QUESTION_NAMES, ReadOptions
from .questions import is_question, questions_in_columns, questions_in_rows
from .word_tables import read_words

_TOTALS = {"total", "totals", "grand total", "sum", "mean", "average", "summe", "gesamt"}


def read(file: SourceFile, options: ReadOptions) -> Iterator[Record]:
    table = _open(file, options)
    if words := read_words(table, options):
        return words
    if options.wants_spans or options.wants_tags:
        raise file.error(
            f"The table has no words with tags, which the task {options.task.name!r} needs.",
            "For classes or numbers choose textcat, textcat_multilabel or regression. Or name the "
            "column of words as `text`, and that of tags as `layer`.",
        )
    text = _required(table, "text", options.text, options.text_names, options)
    records = _records(table, text, options)
    if options.wants_classes and not options.label_elsewhere:
        _required(table, "label", options.label, LABEL_NAMES, options)
    if not options.wants_answers:
        return records
    named = options.question or options.label or find_any_name(QUESTION_NAMES, table.columns)
    if not named and any(map(is_question, table.titles.values())):
        return questions_in_columns(records, table.titles)
    question = _required(table, "question", options.question, QUESTION_NAMES, options)
    answer = _required(table, "label", options.label, options.label_names, options)
    has_ids = bool(_column(table, options.id, ID_NAMES, options))
    return questions_in_rows(records, question, answer, has_ids=has_ids)


def _open(file: SourceFile, options: ReadOptions) -> Table:
    """Open the table. If its columns are given by their numbers, it has no header."""
    named = list(filter(None, [options.text, options.second_text, options.question, options.label]))
    expected = list(named)
    expected += () if options.text else options.text_names
    expected += () if options.label else options.label_names
    is_numbered = bool(options.text) and all(name.isdecimal() for name in named)
    names = named if is_numbered else expected
    table = read_table(file, names, options.sheet, numbered=is_numbered)
    if not table.titles:
        reason = (
            "the columns are given by number, so the first row is read as data, not as a header"
        )
        options.ledger.note(Record("", "", file.name), "setting", NOTED, "text", reason)
    return table


def _records(table: Table, text: str, options: ReadOptions) -> Iterator[Record]:
    file = table.file
    second = table.column(options.second_text) if options.second_text else None
    identifier = _column(table, options.id, ID_NAMES, options)
    label_names = [options.label] if options.label else LABEL_NAMES
    label = options.wants_classes and find_any_name(label_names, table.columns)
    annotator = _column(table, None, ANNOTATOR_NAMES, options)
    for number, (line, row) in enumerate(table.rows, 1):
        content = row.pop(text)
        record = Record(f"{file.path.stem}:{number}", content, file.name, line)
        record.meta = {name: cell if name == second else tidy(cell) for name, cell in row.items()}
        if label and "\n" in row.get(label, "").strip():  # the lines of a model's reply
            record.meta[label] = row[label]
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
    if chosen and (options.annotated or options.task.pairs or find_name(chosen, table.columns)):
        return table.column(chosen)
    return find_any_name(usual, table.columns)


def _required(
    table: Table, key: str, chosen: str | None, usual: Sequence[str], options: ReadOptions
) -> str:
    """Find the column that the corpus file's `key` names, or that has one of the usual names."""
    if column := _column(table, chosen, usual, options):
        return column
    raise table.file.error(
        f"No column is called {usual[0]!r}; the columns are {listing(table.columns)}.",
        f"Say which one holds the {usual[0]}, with `{key}` in the corpus file or with --{key}. "
        "If the table has no header, give every column by its number.",
    )


_CSV = Format(
    name="csv",
    read=read,
    suffixes=(".csv", ".tsv", ".tab"),
    family="table",
    levels=("text", "question"),
    settings=("text", "id", "question", "layer"),
)
_WORKBOOK = replace(_CSV, suffixes=(), settings=(*_CSV.settings, "sheet"))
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
