"""What the formats of OCR share: making a record of each page."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise
from statistics import fmean

from tqdm import tqdm

from ...errors import InputError
from ...storage.sources import SourceFile
from ..ledger import LEFT_OUT, REPAIRED
from ..records import Annotation, Doubt, Record
from . import all_formats
from .base import Format
from .ocr_layout import FURNITURE, Block, Page, with_drop_capitals_in_place
from .ocr_text import PageText, Spellings
from .options import ReadOptions
from .volumes import Volumes, is_label, label_folder, page_folders

CONFIDENCE = "ocr_confidence"
SAMPLE_WORDS = 250_000
"""How much of a corpus is read ahead, to see how it spells words with a hyphen."""
_MARKUP = {".xml", ".hocr", ".html", ".htm", ".xhtml", ".alto", ".abbyy", ""}


@dataclass(frozen=True)
class PageReader:
    """A format's `read`, made from a function that yields a file's pages."""

    title: str
    pages: Callable[[SourceFile, ReadOptions], Iterator[Page]]
    has_tags: bool = False

    def __call__(self, file: SourceFile, options: ReadOptions) -> Iterator[Record]:
        if (options.wants_spans or options.wants_tags) and not self.has_tags:
            remedy = "Name it as the `pool`, to annotate it."
            raise file.error(f"{self.title} is read as text alone.", remedy)
        number = 0
        for page, following in pairwise(chain(self.pages(file, options), [None])):
            number += 1
            if page:
                record = _empty_record(file, options, number if following or number > 1 else None)
                _fill(record, page, _corpus_of(file, options), options)
                yield record
        if not number:
            raise file.error(f"The {self.title} file has no page.")


def is_ocr(format: Format) -> bool:
    return isinstance(format.read, PageReader)


def ocr_format(file: SourceFile) -> Format | None:
    """Return a file's format, if it is one of OCR."""
    formats = filter(is_ocr, all_formats().values())
    with suppress(InputError):  # it is reported when the file is read
        if file.suffix in _MARKUP:
            return next((format for format in formats if format.recognise(file)), None)
    return None


class _Corpus:
    """What the other files of a source tell about a page."""

    def __init__(self, files: Sequence[SourceFile], options: ReadOptions) -> None:
        self.files, self.options = files, ReadOptions(task=options.task, annotated=False)
        self.volumes = Volumes(files, lambda file: ocr_format(file) is not None)

    def count(self, spelling: str) -> int:
        return self._spellings.counts[spelling]

    @cached_property
    def _spellings(self) -> Spellings:
        spellings, purpose = Spellings(), "Looking for words with a hyphen"
        for page in tqdm(self._pages(), purpose, unit=" pages", disable=None, delay=1, leave=False):
            spellings.add(line.text for block in page.blocks for line in block.lines)
            if spellings.words > SAMPLE_WORDS:
                break
        return spellings

    def _pages(self) -> Iterator[Page]:
        """Yield pages from all over the corpus, in an order that more files hardly change."""
        for file in sorted(self.files, key=lambda file: zlib.crc32(ascii(str(file.path)).encode())):
            if (format := ocr_format(file)) and isinstance(format.read, PageReader):
                with suppress(InputError):
                    yield from format.read.pages(file, self.options)


def _corpus_of(file: SourceFile, options: ReadOptions) -> _Corpus:
    key = f"OCR beside {next(iter(file.siblings.values()), file).name}"
    if key not in options.parsed:
        options.parsed[key] = _Corpus(list(file.siblings.values()) or [file], options)
    corpus: _Corpus = options.parsed[key]
    return corpus


def _empty_record(file: SourceFile, options: ReadOptions, page: int | None) -> Record:
    """Name a page. `page` is its number, in a file that holds several."""
    path = file.path
    folder = _corpus_of(file, options).volumes.name(path)
    name = "/".join(filter(None, [folder, *page_folders(path), path.stem]))
    record = Record(f"{name}, page {page}" if page else name, "", file.name)
    record.meta["file"] = path.stem
    if is_label(options):
        folder = label_folder(path)
    elif page and not folder:  # the file is the volume
        folder = path.stem
    if folder:
        record.meta["folder"] = folder
    return record


def _fill(record: Record, page: Page, corpus: _Corpus, options: ReadOptions) -> None:
    blocks = with_drop_capitals_in_place(page.blocks)
    own = Spellings()
    own.add(line.text for block in blocks for line in block.lines)
    text = PageText(
        [block for block in blocks if block.role not in FURNITURE],
        lambda spelling: max(own.counts[spelling], corpus.count(spelling)),
    )
    record.text = text.text
    # Some engines write 0 for every word, which says nothing of the page.
    record.meta[CONFIDENCE] = f"{fmean(page.confidences):.2f}" if any(page.confidences) else ""
    if options.wants_spans:
        record.annotations = _joined(text)
        record.if_empty = Doubt("it has no tag, and may be still untagged", keep=False)
    for block in blocks:
        if block.role in FURNITURE:
            _leave_out(block, record, options)
    if text.joined_words:
        reason = "words that were broken at a line's end were joined"
        options.ledger.note(record, "page", REPAIRED, f"{text.joined_words} word(s)", reason)


def _leave_out(block: Block, record: Record, options: ReadOptions) -> None:
    reason = f"a {block.role} is no running text"
    options.ledger.note(record, "words", LEFT_OUT, block.text, reason)
    for line in block.lines:
        for span in line.spans:
            item = f"{span.label} {line.text[span.start : span.end]!r}"
            options.ledger.leave_out_unread(record, item, reason)


def _joined(page: PageText) -> list[Annotation]:
    """Make one span of a tag's pieces on neighbouring lines, which are all marked `continued`."""
    joined: list[Annotation] = []
    unfinished: dict[str, Annotation] = {}
    for span in sorted(page.spans, key=lambda span: span.start):
        is_piece = span.attributes.pop("continued", "") == "true"
        earlier = unfinished.pop(span.label, None)
        may_continue = is_piece and span.start in page.line_starts
        if may_continue and earlier and _continues(page.text, earlier, span):
            earlier.end = span.end
            span = earlier
        else:
            joined.append(span)
        if is_piece:
            unfinished[span.label] = span
    return joined


def _continues(text: str, earlier: Annotation, later: Annotation) -> bool:
    agree = all(later.attributes.get(key, own) == own for key, own in earlier.attributes.items())
    between = text[earlier.end : later.start]
    return agree and earlier.end <= later.start and not between.strip(" \n-")
