"""Plain text files, a document each."""

import re
from collections.abc import Iterator

from ...storage.sources import SourceFile
from ..prepare.paratext import leave_out_licence
from ..records import Record
from . import html
from .base import Format
from .documents import record_of_file
from .options import ReadOptions


def read(file: SourceFile, options: ReadOptions) -> Iterator[Record]:
    if file.head.startswith("{\\rtf"):
        raise file.error("The file is RTF, and no plain text.", "Save it as .docx.")
    if re.match(r"(?i)<(!doctype )?html\b", file.head) and not options.wants_spans:
        yield from html.FORMATS[0].read(file, options)
        return
    record = record_of_file(file, file.text(), options)
    if not options.annotated:
        leave_out_licence(record, options.ledger, keep_offsets=options.keeps_offsets)
    yield record


FORMATS = [Format(name="texts", read=read, suffixes=(".txt", ".text"))]
