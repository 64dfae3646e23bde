"""One file of the store: JSON lines that are only ever added to."""

import codecs
import json
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Generic, TypeVar

from pydantic import AwareDatetime, BaseModel, Field, TypeAdapter, ValidationError

from ..errors import InputError
from .files import check_version

_VERSIONS = {b'"kind":"links"': 2}
"""A later kind has a later version, so that earlier releases do not take its lines for damaged."""
_OPENING = b'{"format_version":'
_CUT_OFF = b" [cut off]"
"""Closes a line that a killed program left unfinished, and so never confirmed."""
_CONFLICT_MARK = re.compile(rb"[<|=>]{7}( .*)?")
_ALWAYS_WRITTEN = {"format_version", "kind"}
_TAIL = 200


class Line(BaseModel):
    format_version: int = 1
    id: str = ""
    """A digest of the content, so that a line counts once however often it is copied."""
    by: str = ""
    time: AwareDatetime = Field(default_factory=lambda: datetime.now(UTC))


Entry = TypeVar("Entry", bound=Line)


def is_journal(path: Path) -> bool:
    with path.open("rb") as stream:
        head = stream.read(400)
    return bool(re.search(rb'\{"format_version":\d+,"kind":"', head))


def append(path: Path, entries: Sequence[Line]) -> None:
    """Add entries, which are on the disk when this returns. The caller holds the store's lock."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a+b") as stream:
        stream.write(_end_of_last_line(path) + b"".join(map(_line, entries)))
        stream.flush()
        os.fsync(stream.fileno())


def _line(entry: Line) -> bytes:
    data = entry.model_dump(mode="json", include=_ALWAYS_WRITTEN)
    data |= entry.model_dump(mode="json", exclude_defaults=True)
    text = json.dumps(data, ensure_ascii=False, separators=(",", ":"))
    # An editor may take these for the ends of lines.
    return re.sub("[\x85\u2028\u2029]", lambda m: f"\\u{ord(m[0]):04x}", text).encode() + b"\n"


def _end_of_last_line(path: Path) -> bytes:
    with path.open("rb") as stream:
        stream.seek(max(0, path.stat().st_size - 1))
        if stream.read() in (b"", b"\n"):
            return b""
    last = path.read_bytes().rpartition(b"\n")[2]
    return b"\n" if _is_json(last) else _CUT_OFF + b"\n"


def _is_json(line: bytes) -> bool:
    try:
        json.loads(line)
    except ValueError:
        return False
    return True


@dataclass
class Journal(Generic[Entry]):
    """Reads a file, and from then on only what was added to it."""

    path: Path
    adapter: TypeAdapter[Entry]
    only_kind: str = ""
    _read: int = 0
    _tail: bytes = b""
    _lines: int = 0

    def new_entries(self) -> Iterator[Entry]:
        with self.path.open("rb") as stream:
            stream.seek(self._read - len(self._tail))
            if stream.read(len(self._tail)) != self._tail:  # git has merged it, say
                self._read, self._tail, self._lines = 0, b"", 0
                stream.seek(0)
            data = stream.read()
        whole, newline, unfinished = data.rpartition(b"\n")
        lines = whole.split(b"\n") if newline else []
        for number, line in enumerate([*lines, *filter(_is_json, [unfinished])], self._lines + 1):
            line = line.removeprefix(codecs.BOM_UTF8).strip()
            if self.only_kind and f'"kind":"{self.only_kind}"'.encode() not in line:
                continue
            if line and not line.endswith(_CUT_OFF) and not _CONFLICT_MARK.fullmatch(line):
                yield self._parse(line, number)
        self._read += len(whole + newline)
        self._tail = (self._tail + whole + newline)[-_TAIL:]
        self._lines += len(lines)

    def _parse(self, line: bytes, number: int) -> Entry:
        if not line.startswith(_OPENING + b"1,") and _is_json(line):
            newest = next((n for kind, n in _VERSIONS.items() if kind in line), 1)
            check_version(json.loads(line), self.path, newest)
        try:
            return self.adapter.validate_json(line)
        except ValidationError:
            raise InputError(
                "This line of the answers is damaged.",
                "Mend or delete the line. What was entered on this computer then comes back from "
                "the backup.",
                file=self.path,
                line=number,
            ) from None
