"""Plain text files, a document each."""

from collections.abc import Iterator

from ..records import Record
from ..sources import SourceFile
from .base import Format
from .options import ReadOptions


def read(file: SourceFile, options: ReadOptions) -> Iterator[Record]:
    meta = {"folder": file.path.parent.name} if file.path.parent.name else {}
    yield Record(file.path.stem, file.text(), file.name, meta=meta)


FORMATS = [Format(name="texts", read=read, suffixes=(".txt", ".text"))]
