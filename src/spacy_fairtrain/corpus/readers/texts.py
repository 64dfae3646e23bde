"""Plain text files, a document each."""

from collections.abc import Iterator

from ..records import Record
from ..sources import SourceFile
from .base import Format
from .options import ReadOptions
from .volumes import folder_of_text, is_label


def read(file: SourceFile, options: ReadOptions) -> Iterator[Record]:
    folder = file.path.parent.name if is_label(options) else folder_of_text(file.path)
    meta = {"folder": folder} if folder else {}
    yield Record(file.path.stem, file.text(), file.name, meta=meta)


FORMATS = [Format(name="texts", read=read, suffixes=(".txt", ".text"))]
