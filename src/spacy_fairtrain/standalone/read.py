"""`fairtrain read`: showing texts as a pool reads them, and all that was left out."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from tqdm import tqdm

from ..corpus.ledger import Entry
from ..corpus.read_texts import Text, pool_settings, pool_texts
from ..corpus.unannotated import with_file
from ..display.console import paragraph, printable
from ..errors import InputError, listing
from ..storage.files import atomic, csv_writer, digest_path, write_csv, write_text
from ..storage.outputs import shared_folder
from ..text.cutting import count_words

_SHOWN_CHARACTERS = 500
_SHOWN_FILES = 20
_SHOWN_EXAMPLES = 5
_LONGEST_NAME = 100
_NOT_IN_A_NAME = re.compile(
    r'[\0-\x1f<>:"/\\|?*]|^[. ~]|^(?=(con|prn|aux|nul|com\d|lpt\d)\b)', re.I
)


@dataclass
class _Account:
    """What passed by, of a corpus that may be too large to keep."""

    first: int
    shown: list[Text] = field(default_factory=list)
    documents: int = 0
    words: int = 0
    fields: Counter[str] = field(default_factory=Counter)
    entries: list[Entry] = field(default_factory=list)

    def counting(self, texts: Iterable[Text]) -> Iterator[Text]:
        for text in tqdm(texts, "Reading", unit=" texts", disable=None, delay=1, leave=False):
            self.documents += 1
            self.words += count_words(text.text)
            self.fields.update(text.meta.keys())
            if len(self.shown) < self.first:
                self.shown.append(text)
            yield text


def preview(
    path: str, keys: Mapping[str, Any], *, corpus_file: Path | None, first: int, output: Path | None
) -> str:
    """Read all texts, write them to any `output`, and return what to print."""
    if first < 0:
        raise InputError("--first cannot be negative.")
    if output:
        require_apart(output, path)
    account = _Account(first)
    texts = account.counting(
        pool_texts(pool_settings(path, corpus_file, keys), account.entries.append)
    )
    if output is None:
        for _ in texts:
            pass
    elif output.suffix.lower() in (".jsonl", ".csv"):
        _write_file(output, texts)
    elif output.suffix[1:].isalpha() and not output.is_dir():
        remedy = "Name a .jsonl file, a .csv file or a folder."
        raise InputError(f"Texts cannot be written as {output.suffix}.", remedy, file=output)
    else:
        _write_folder(output, texts, account)
    parts = [*map(_document, account.shown), _totals(account), _remarks(account.entries)]
    return "\n\n".join(filter(None, [*parts, f"All of them are in {output}" if output else ""]))


def require_apart(output: Path, texts: str) -> None:
    if output.resolve().is_relative_to(Path(texts).expanduser().resolve()):
        problem = "The output would lie among the texts, and be read with them."
        raise InputError(problem, "Choose another place.", file=output)


def _document(text: Text) -> str:
    lines = [f"== {printable(text.id)} ({count_words(text.text):,} words)"]
    lines += [
        paragraph(f"{name}: {value[:200]}", "   ") for name, value in text.meta.items() if value
    ]
    whole = text.text.strip()
    opening = whole[:_SHOWN_CHARACTERS] + " […]" * (len(whole) > _SHOWN_CHARACTERS)
    body = "\n".join(map(paragraph, re.sub(r"\n\s*\n", "\n\n", opening).splitlines()))
    return "\n".join([*lines, "", body])


def _totals(account: _Account) -> str:
    fields = ", ".join(
        name if count == account.documents else f"{name} (in {count:,})"
        for name, count in account.fields.items()
    )
    totals = f"Read {account.documents:,} document(s) with {account.words:,} words."
    return paragraph(f"{totals} Their fields: {fields or 'none'}.")


def _remarks(entries: list[Entry]) -> str:
    if not entries:
        return "Nothing was left out."
    lines = []
    if failures := [entry for entry in entries if entry.kind == "file"]:
        lines.append(f"{len(failures):,} file(s) were left out:")
        lines += [_bullet(with_file(entry)) for entry in failures[:_SHOWN_FILES]]
        if len(failures) > _SHOWN_FILES:
            lines.append(_bullet(f"and {len(failures) - _SHOWN_FILES:,} more"))
    by_reason: dict[tuple[str, str], list[Entry]] = {}
    for entry in entries:
        if entry.kind != "file":
            by_reason.setdefault((entry.action, entry.reason), []).append(entry)
    for (action, reason), same in by_reason.items():
        lines.append(paragraph(f"{action.capitalize()}, {len(same):,} time(s): {reason}."))
        lines += map(_bullet, _examples(same))
    if max(map(len, by_reason.values()), default=0) > _SHOWN_EXAMPLES or failures[_SHOWN_FILES:]:
        lines.append("With a folder as --output, its ledger.csv lists every one.")
    return "\n".join(lines)


def _bullet(text: str) -> str:
    return paragraph(text, "  - ")


def _examples(entries: list[Entry]) -> Iterator[str]:
    """Name the first items of the first documents, or else the first files."""
    items: dict[str, dict[str, None]] = {}
    for entry in entries:
        items.setdefault(entry.document, {})[entry.item] = None
    for document, own in islice(items.items(), _SHOWN_EXAMPLES):
        names = listing(own, _SHOWN_EXAMPLES)
        yield f"{document}: {names}" if document else names
    if len(items) > _SHOWN_EXAMPLES:
        yield f"and in {len(items) - _SHOWN_EXAMPLES:,} more documents"


def _write_file(path: Path, texts: Iterable[Text]) -> None:
    with atomic(path) as scratch:
        if path.suffix.lower() == ".csv":
            write_table(
                scratch, (with_fields(text, {"id": text.id, "text": text.text}) for text in texts)
            )
        else:
            with scratch.open("w", encoding="utf-8", newline="\n") as stream:
                for text in texts:
                    row = {"id": text.id, "text": text.text, "meta": text.meta}
                    print(json.dumps(row, ensure_ascii=False), file=stream)
        if digest_path(path) not in ("", digest_path(scratch)):
            problem = "There is another file of this name, and nothing is overwritten."
            raise InputError(problem, "Delete it, or choose another name.", file=path)


def _write_folder(folder: Path, texts: Iterable[Text], account: _Account) -> None:
    taken: set[str] = set()
    with shared_folder(folder, replace_all=True) as scratch:

        def written(text: Text) -> dict[str, str]:
            name = stem = (
                _NOT_IN_A_NAME.sub("_", text.id).encode()[:_LONGEST_NAME].decode(errors="ignore")
            )
            if name.casefold() in taken:
                name = f"{stem}~{len(taken)}"
            taken.add(name.casefold())
            write_text(scratch / "texts" / f"{name}.txt", text.text)
            return with_fields(text, {"id": f"{name}.txt"})

        write_table(scratch / "metadata.csv", map(written, texts))
        write_csv(scratch / "ledger.csv", Entry._fields, account.entries)


def with_fields(text: Text, own: dict[str, str]) -> dict[str, str]:
    """Add a text's fields to the columns of our own, under names that no other column has."""
    for name, value in text.meta.items():
        if own.get(name.lower()) != value:
            own[f"{name} (field)" if name.lower() in own else name.lower()] = value
    return own


def write_table(path: Path, rows: Iterable[dict[str, str]]) -> None:
    """Write rows whose columns are known only when the last has been seen."""
    columns: dict[str, None] = {}
    with TemporaryFile("w+", encoding="utf-8") as waiting:
        for row in rows:
            columns |= dict.fromkeys(row)
            print(json.dumps(row), file=waiting)
        waiting.seek(0)
        with csv_writer(path, list(columns)) as write_row:
            for row in map(json.loads, waiting):
                write_row(row.get(name, "") for name in columns)
