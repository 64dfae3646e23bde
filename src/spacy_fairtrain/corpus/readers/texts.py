"""Plain text files, a document each."""

from collections.abc import Iterator

from ..gutenberg import leave_out_licence
from ..records import Record
from ..sources import SourceFile
from .base import Format
from .documents import record_of_file
from .options import ReadOptions


def read(file: SourceFile, options: ReadOptions) -> Iterator[Record]:
    record = record_of_file(file, file.text(), options)
    if not options.annotated:
        leave_out_licence(record, options.ledger, keep_offsets=options.task.level != "text")
    yield record


FORMATS = [Format(name="texts", read=read, suffixes=(".txt", ".text"))]
