"""Tables of words and tags: with a list of each in a row's cells, or with a row for each word."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice

from ...errors import listing
from ...fields.values import find_any_name, find_name, spelling_key
from ..records import Record
from ..tables.rows import Table
from ..tag_schemes import ENTITY_TAG
from .json_rows import Row, Rows
from .jsonl import read_rows
from .options import ReadOptions
from .word_lists import WORD_NAMES, as_list

_SAMPLE_ROWS = 200
_SENTENCE_NAMES = ("sentence #", "sentence_id", "sentence_idx", "sent_id", "sentence", "sent")
_DOCUMENT_NAMES = ("doc_id", "document_id", "document", "doc", "text_id", "file")
_TAG_NAMES = ("upos", "pos", "pos_tags", "xpos", "tags", "tag", "labels", "label")
Cells = dict[str, str]
Numbered = tuple[int, Cells]


def read_words(table: Table, options: ReadOptions) -> Iterator[Record] | None:
    """Read a table of words, or return None if it is none. The table can then still be read."""
    first = list(islice(table.rows, _SAMPLE_ROWS))
    table.rows = chain(first, table.rows)
    sample = [row for _, row in first]
    wants_tags = options.wants_spans or options.wants_tags
    lists = [name for name in table.columns if _holds_lists([row[name] for row in sample])]
    text = find_any_name([options.text] if options.text else options.text_names, table.columns)
    if lists and (wants_tags or text in lists or (not text and find_any_name(WORD_NAMES, lists))):
        rows = ((line, _with_lists(table, line, row, lists)) for line, row in table.rows)
        return read_rows(table.file, rows, options)
    if not wants_tags or not (tags := _tag_column(table, sample, options)):
        return None
    others = [name for name in table.columns if name != tags]
    names = [options.text] if options.text else [*WORD_NAMES, *options.text_names]
    if any(len(row[tags].split()) > 1 for row in sample):
        fitting = (name for name in others if _as_many_words(sample, name, tags))
        if not (words := find_any_name(names, others) or next(fitting, None)):
            return None
        rows = (
            (line, _as_row(row, {name: row[name].split() for name in (words, tags)}, options))
            for line, row in table.rows
        )
        return read_rows(table.file, rows, options)
    words = find_any_name(names, others)
    if not words or sum(len(row[words].split()) > 1 for row in sample) > len(sample) / 4:
        return None  # texts with a class each
    return read_rows(table.file, _sentences(table, words, tags, options), options)


def _holds_lists(cells: list[str]) -> bool:
    filled = [cell for cell in cells if cell.strip()]
    return sum(as_list(cell) is not None for cell in filled[:20]) > len(filled[:20]) / 2


def _with_lists(table: Table, line: int, row: Cells, lists: list[str]) -> Row:
    values: Row = {name: as_list(row[name]) if row[name].strip() else [] for name in lists}
    if broken := [name for name in lists if values[name] is None]:
        remedy = 'Expected a whole list, such as ["Anna", "left"].'
        raise table.file.error(f"The cell under {listing(broken)} is no list.", remedy, line)
    return row | values


def _tag_column(table: Table, sample: list[Cells], options: ReadOptions) -> str | None:
    if options.layer:
        return table.column(options.layer)
    if options.wants_tags:
        return find_any_name(_TAG_NAMES, table.columns)
    found = []
    for name in table.columns:
        tags = [tag for row in sample for tag in row[name].split()]
        if sum(bool(ENTITY_TAG.fullmatch(tag)) for tag in tags) > 0.9 * len(tags):
            found.append(name)
    usual = find_any_name(["ner", "ner_tags", "ne", "tag", "tags", "label", "labels"], found)
    if len(found) > 1 and not usual:
        raise table.file.error(f"The columns {listing(found)} hold tags.", "Name one as `layer`.")
    return usual or next(iter(found), None)


def _as_many_words(sample: list[Cells], name: str, tags: str) -> bool:
    return all(len(row[name].split()) == len(row[tags].split()) for row in sample[:5])


def _as_row(cells: Cells, lists: dict[str, list[str]], options: ReadOptions) -> Row:
    """Put `lists`, of the words and then of the tags, in the place of their columns."""
    words, tags = lists.values()
    meta = {name: cell for name, cell in cells.items() if name not in lists}
    return meta | {options.text or "tokens": words, options.layer or "tags": tags}


def _sentences(table: Table, words: str, tags: str, options: ReadOptions) -> Rows:
    """Gather the rows of each sentence. A column marks it in all its rows, or in the first."""
    others = [name for name in table.columns if name not in (words, tags)]
    usual = (find_any_name(names, others) for names in (_DOCUMENT_NAMES, _SENTENCE_NAMES))
    marks = [name for name in (find_name(options.id or "", others), *usual) if name]
    for rows in _divided(table.rows, marks):
        line, first = rows[0]
        # Only what holds for all of its words describes the sentence.
        shared = {
            name: cell
            for name, cell in first.items()
            if all(row[name] in (cell, "") for _, row in rows)
            and (name in marks or spelling_key(name) not in (*_TAG_NAMES, "id", "lemma"))
        }
        lists = {name: [row[name].strip() for _, row in rows] for name in (words, tags)}
        yield line, _as_row(shared, lists, options)


def _divided(rows: Iterable[Numbered], marks: list[str]) -> Iterator[list[Numbered]]:
    gathered: list[Numbered] = []
    for line, row in rows:
        if gathered:
            is_new = any(row[name] not in ("", gathered[0][1][name]) for name in marks)
            if is_new or (not marks and line > gathered[-1][0] + 1):  # after an empty row
                yield gathered
                gathered = []
        gathered.append((line, row))
    if gathered:
        yield gathered
