"""Plain text files, a document each."""

from collections.abc import Iterator

from ..records import Record
from ..sources import SourceFile
from .options import ReadOptions


def read(file: SourceFile, options: ReadOptions) -> Iterator[Record]:
    meta = {"folder": file.path.parent.name} if file.path.parent.name else {}
    yield Record(file.path.stem, file.text(), file.name, meta=meta)
