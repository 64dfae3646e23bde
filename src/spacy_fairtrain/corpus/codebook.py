"""The codebook: what each label means, how else it is spelt, and examples of it."""

import re
from collections.abc import Callable, Iterator, Mapping
from difflib import get_close_matches

from ..config.corpus_file import CorpusFile, Reading
from ..config.corpus_file import Entry as Entry
from ..errors import Faults, InputError, listing
from ..fields.values import find_any_name, find_name, spelling_key, tidy
from ..storage.sources import single_file
from ..text.label_spellings import LabelFolder, bare
from .tables.rows import Table, read_table

_LABEL_COLUMNS = ("label", "labels", "category", "class", "tag", "name", "code", "type")
_COLUMNS = {
    "description": ("description", "definition", "meaning", "explanation", "guidelines"),
    "spellings": ("spellings", "other spellings", "spelling", "aliases", "abbreviation", "code"),
    "examples": ("examples", "example"),
}
_MARKDOWN = re.compile(r"(`{3,}|~{3,})\w*|:?-{3,}:?(\s+:?-{3,}:?)+")
"""A row that is a fence, or the rule under a header, as in a table pasted from a chat."""


def read_codebook(corpus: Reading) -> dict[str, Entry]:
    """Return each label's entry in the codebook's order, as `labels` renames and merges them."""
    entries: dict[str, Entry] = {}
    for label, entry in _as_written(corpus).items():
        if name := _renamed(label, corpus.labels):
            earlier = entries.get(name, Entry())
            spellings = (*earlier.spellings, label, *entry.spellings)
            entries[name] = Entry(
                description=f"{earlier.description}\n{entry.description}".strip(),
                spellings=[each for each in spellings if each != name],
                examples=[*earlier.examples, *entry.examples],
            )
    return entries


def named_labels(corpus: CorpusFile) -> list[str]:
    """List the labels of `rounds.labels` and of the codebook, as `labels` renames them."""
    respell = respeller(corpus)
    listed = (_renamed(respell(label), corpus.labels) for label in corpus.rounds.labels)
    return list(dict.fromkeys(filter(None, [*listed, *read_codebook(corpus)])))


def codebook_spellings(corpus: Reading) -> dict[str, str]:
    """Map each label of the codebook, and each other spelling, to the label as it is written."""
    entries = _as_written(corpus)
    return {each: label for label, entry in entries.items() for each in (label, *entry.spellings)}


def respeller(corpus: Reading) -> Callable[[str], str]:
    """Return a function from a spelling to the codebook's label. `labels` applies after it."""
    key = _spelling_key(corpus)
    renamed = set(map(key, corpus.labels))  # a spelling that `labels` names is left to it
    spellings = codebook_spellings(corpus).items()
    labels = {key(each): label for each, label in spellings if key(each) not in renamed}
    return lambda spelling: labels.get(key(spelling), spelling)


class LabelReader:
    """Reads a system's reply as the labels of a codebook, in any of their spellings."""

    def __init__(self, codebook: Mapping[str, Entry]) -> None:
        others = {each: label for label, entry in codebook.items() for each in entry.spellings}
        self._labels = others | {label: label for label in codebook}
        self._folder = LabelFolder(self._labels)

    def read(self, reply: str, *, several: bool) -> tuple[list[str], list[str]]:
        """Return the labels that a reply gives, and what else it gives in a label's place."""
        if several:
            found, others = self._folder.several(reply)
        else:
            found, others = ([one], []) if (one := self._folder.one(reply)) else ([], [bare(reply)])
        return list(dict.fromkeys(self._labels[each] for each in found)), others

    def respelt(self, reply: str, *, several: bool) -> str:
        """Rewrite a reply as its labels, or leave one that gives none of them."""
        labels, others = self.read(reply, several=several)
        return ";".join([*labels, *others]) if labels else reply


def _as_written(corpus: Reading) -> dict[str, Entry]:
    if not isinstance(corpus, CorpusFile) or not corpus.codebook:
        return {}
    key = _spelling_key(corpus)
    if isinstance(corpus.codebook, str):
        entries = _checked(_rows(corpus.codebook), key, corpus.codebook)
    else:
        entries = _checked(((None, *each) for each in corpus.codebook.items()), key, "`codebook`")
    targets = {key(new): new for new in corpus.labels.values() if new}
    for label, entry in entries.items():
        for new in filter(None, map(targets.get, map(key, (label, *entry.spellings)))):
            if new != _renamed(label, corpus.labels):
                raise InputError(
                    f"`labels` gives the name {new!r}, which the codebook reads as {label!r}.",
                    f"Write {label!r} there.",
                )
    return entries


def _spelling_key(corpus: Reading) -> Callable[[str], str]:
    return tidy if corpus.task_kind.keeps_case else spelling_key


def _renamed(label: str, new_names: Mapping[str, str | None]) -> str | None:
    loose = {spelling_key(old): new for old, new in new_names.items()}
    return new_names.get(label, loose.get(spelling_key(label), label))


def _checked(
    rows: Iterator[tuple[int | None, str, Entry]], key: Callable[[str], str], file: str
) -> dict[str, Entry]:
    """Tidy the entries, and refuse a spelling that could mean two labels."""
    entries: dict[str, Entry] = {}
    meanings: dict[str, str] = {}
    with Faults() as faults:
        for line, typed, entry in rows:
            label = tidy(typed)
            spellings = {key(each): tidy(each) for each in entry.spellings if tidy(each)}
            spellings.pop(key(label), None)
            taken = [each for each in (label, *spellings.values()) if key(each) in meanings]
            if not label:
                problem = "An entry has no label. Give each label one row, with all its examples."
                faults.add(InputError(problem, file=file, line=line))
            elif taken:
                problem = f"{taken[0]!r} already stands for the label {meanings[key(taken[0])]!r}."
                faults.add(InputError(problem, "Name it once.", file=file, line=line))
            else:
                meanings |= dict.fromkeys([key(label), *spellings], label)
                entries[label] = Entry(
                    description="\n".join(filter(None, map(tidy, entry.description.splitlines()))),
                    spellings=list(spellings.values()),
                    examples=list(filter(None, map(tidy, entry.examples))),
                )
    if not entries:
        raise InputError("The codebook holds no label.", file=file)
    return entries


def _rows(path: str) -> Iterator[tuple[int, str, Entry]]:
    expected = [*_LABEL_COLUMNS, *(name for names in _COLUMNS.values() for name in names)]
    table = read_table(single_file(path), expected)
    label_column, columns = _columns(table)
    for line, row in table.rows:
        if _MARKDOWN.fullmatch(" ".join(row.values()).strip()):
            continue
        cells = {part: [row[name] for name in names] for part, names in columns.items()}
        entry = Entry(
            description="\n".join(cells["description"]),
            spellings=[each for cell in cells["spellings"] for each in _items(cell, "\n|;", ",")],
            examples=[each for cell in cells["examples"] for each in _items(cell, "\n|", ";")],
        )
        yield line, row[label_column], entry


def _columns(table: Table) -> tuple[str, dict[str, list[str]]]:
    """Find the column of labels, and those of each part of an entry, such as "example 2"."""
    label_column = find_any_name(_LABEL_COLUMNS, table.columns)
    others = [name for name in table.columns if name != label_column]
    columns = {
        part: [name for name in others if find_name(name.rstrip("0123456789 _"), names)]
        for part, names in _COLUMNS.items()
    }
    unused = [name for name in others if not any(name in names for names in columns.values())]
    for name in unused:
        if close := get_close_matches(name, _COLUMNS, n=1, cutoff=0.85):
            problem = f"The codebook has a column {name!r}. Did you mean {close[0]!r}?"
            raise table.file.error(problem, "Rename it.")
    if label_column is None or (unused and not columns["description"]):
        raise table.file.error(
            "A codebook needs the columns 'label' and 'description', and this has "
            f"{listing(table.columns)}.",
            "Put these words in its first row. It may also have 'spellings' and 'examples'.",
        )
    return label_column, columns


def _items(cell: str, marks: str, weaker_mark: str) -> list[str]:
    """Divide a cell at any of the marks or, if it has none of them, at the weaker one."""
    items = re.split(f"[{marks}]", cell.strip())
    return items if len(items) > 1 else cell.split(weaker_mark)
