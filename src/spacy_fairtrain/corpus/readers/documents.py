"""What Word, PDF, HTML, EPUB and Markdown share: a file is a document, without annotations."""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field

from ...storage.sources import SourceFile
from ..ledger import LEFT_OUT
from ..prepare.paratext import leave_out_licence
from ..records import Record
from .base import Format, Priority
from .options import ReadOptions
from .volumes import folder_of_text, is_label

FAMILY = "texts"
"""They mix with each other and with plain texts."""
_LONGEST_ITEM = 200
_SIGNATURES = re.compile(
    r"(?s)(?P<pdf>%PDF-\d)|PK\x03\x04(?:(?P<epub>.*META-INF/container)|(?P<docx>.*word/document))"
)
_MISNAMED = {"", ".txt", ".doc", ".docx", ".rtf", ".pdf", ".epub", ".htm", ".html"}
"""Under these the content decides. Word's .tmp and .wbk files are backups, and stay unread."""
_LIGATURES = dict(zip("ﬀﬁﬂﬃﬄﬅﬆ", ["ff", "fi", "fl", "ffi", "ffl", "ſt", "st"], strict=True))
_TYPESETTING = str.maketrans(_LIGATURES | dict.fromkeys("\xad\ufeff\u2060", ""))


@dataclass
class Document:
    text: str = ""
    meta: dict[str, str] = field(default_factory=dict)
    left_out: dict[tuple[str, str], None] = field(default_factory=dict)
    """Each reason with its words, once."""
    missing_pages: dict[str, list[int]] = field(default_factory=dict)
    """For each reason, the pages whose text could not be had."""

    def leave_out(self, words: str, reason: str) -> None:
        if re.search(r"\w", words):
            self.left_out[reason, " ".join(words.split())[:_LONGEST_ITEM]] = None


def document_format(
    name: str, suffixes: Collection[str], extract: Callable[[SourceFile], Document]
) -> Format:
    """Declare a format by the function that gets a file's text."""

    def read(file: SourceFile, options: ReadOptions) -> Iterator[Record]:
        if options.wants_spans or options.wants_tags:
            remedy = "Name it as the `pool`, to annotate it."
            raise file.error(f"A file in the format {name} is read as text alone.", remedy)
        yield _record(file, extract(file), options)

    def recognise(file: SourceFile) -> bool:
        if file.suffix in _MISNAMED and (signature := _SIGNATURES.match(file.head)):
            return signature.lastgroup == name
        # A web page may be hOCR, so it is left to the other formats to claim it first.
        return name != "html" and file.suffix in suffixes

    return Format(
        name,
        read,
        recognise,
        Priority.FILE_NAME,
        suffixes=suffixes,
        family=FAMILY,
        levels=("text",),
    )


def record_of_file(file: SourceFile, text: str, options: ReadOptions) -> Record:
    """Make the record of a file that is one document."""
    folder = file.path.parent.name if is_label(options) else folder_of_text(file.path)
    return Record(file.path.stem, text, file.name, meta={"folder": folder} if folder else {})


def _record(file: SourceFile, document: Document, options: ReadOptions) -> Record:
    record = record_of_file(file, document.text.translate(_TYPESETTING), options)
    record.meta = document.meta | record.meta
    for reason, words in document.left_out:
        options.ledger.note(record, "words", LEFT_OUT, words, reason)
    for reason, pages in document.missing_pages.items():
        options.ledger.cautions.add(reason)
        for page in pages:
            options.ledger.note(record, "page", LEFT_OUT, f"page {page}", reason)
    leave_out_licence(record, options.ledger)
    return record
