"""PDF with a text layer. PDFium finds the letters, and pdf_layout.py makes running text of them."""

import ctypes
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from typing import Any

from tqdm import tqdm

from ..sources import SourceFile
from .documents import Document, document_format
from .ocr_layout import Box
from .ocr_text import PageText, Spellings
from .pdf_furniture import take_furniture
from .pdf_layout import PdfPage, Word, lines_of, paragraphs_of

MAX_PAGES = 10_000
_SCANNED = "the page is a scan or a picture without a text layer, and needs OCR"
_UNREADABLE = "the page's fonts do not say which letters they draw, so it needs OCR"
_DAMAGED = "the page is damaged"
_MOST_WORDS_OF_A_STAMP = 12
_BROKEN_HERE = "\x02\ufffe"
"""PDFium puts these for a hyphen at a line's end."""
_WORD = re.compile(rf"[^ \t\r\n{_BROKEN_HERE}]+[{_BROKEN_HERE}]?|[{_BROKEN_HERE}]")
_NO_LETTER = re.compile("[\0-\x1f\x7f-\x9f\ud800-\udfff\ufffd\uffff]")
_PRIVATE = re.compile("[\ue000-\uf8ff]")
_NOTE_MARK = re.compile(r"(?<=[^\W\d_]{2})[.,;:!?’”\"')]*(\d{1,3})\W?$")
_ACCENTS = dict(
    zip(
        "`´ˆ˜¯˘˙¨˚˝ˇ¸˛",
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0328",
        strict=True,
    )
)
_ACCENT = re.compile(f"[{''.join(_ACCENTS)}]")


def extract(file: SourceFile) -> Document:
    document, pages = Document(), list(_pages(file))
    for words, role in take_furniture(pages):
        document.leave_out(words, f"a {role} is no running text")
    for number, page in enumerate(pages, 1):
        if problem := page.problem or _problem(page):
            document.missing_pages.setdefault(problem, []).append(number)
        if problem == _UNREADABLE:
            page.lines = []
    if document.missing_pages and not any(_has_own_text(page) for page in pages):
        raise _no_text(file, next(iter(document.missing_pages)))
    spellings = Spellings()
    spellings.add(line.text for page in pages for line in page.lines)
    document.text = PageText(paragraphs_of(pages), spellings.counts.__getitem__).text
    for word in re.findall(r"\w+\ufffd\w*|\ufffd\w+", document.text):
        document.leave_out(
            word, "a font does not say which letter it draws, and \ufffd stands for it"
        )
    return document


def _problem(page: PdfPage) -> str:
    text = "".join(word.text for line in page.lines for word in line.words)
    if 4 * (text.count("\ufffd") + len(_PRIVATE.findall(text))) > max(len(text), 20):
        return _UNREADABLE
    return _SCANNED if page.is_picture and not _has_own_text(page) else ""


def _has_own_text(page: PdfPage) -> bool:
    """Tell whether a page has more than the line that a library stamps on its scans."""
    words = sum(len(line.words) for line in page.lines)
    return words > (_MOST_WORDS_OF_A_STAMP if page.is_picture else 0)


def _no_text(file: SourceFile, problem: str) -> Exception:
    if problem == _DAMAGED:
        return file.error("The PDF is damaged.", "Download or export it again.")
    return file.error(
        "The PDF is a scan without a text layer."
        if problem == _SCANNED
        else "The PDF's text layer is unreadable: its fonts do not say which letters they draw.",
        "Run OCR on it first, for example with OCRmyPDF.",
    )


def _pages(file: SourceFile) -> Iterator[PdfPage]:
    import pypdfium2

    try:
        pdf = pypdfium2.PdfDocument(file.content())
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY):
            raise file.error("The PDF has a password.", "Save a copy without one.") from None
        raise _no_text(file, _DAMAGED) from None
    with closing(pdf):
        if len(pdf) > MAX_PAGES:
            raise file.error(
                f"The PDF has more than the limit of {MAX_PAGES:,} pages.", "Divide it."
            )
        for number in tqdm(range(len(pdf)), "Reading a PDF", disable=None, delay=3, leave=False):
            try:
                with closing(pdf[number]) as page:
                    yield _page(page)
            except pypdfium2.PdfiumError:
                yield PdfPage([], Box(0, 0, 0, 0), problem=_DAMAGED)


def _page(page: Any) -> PdfPage:
    letters = _Letters(page.get_textpage())
    box = letters.upright(*page.get_bbox())
    words = list(letters.words())
    count = len(words)
    # A page of drawn letters has no text either, but an empty page may have a rule or a frame.
    is_picture = (count < 5 * _MOST_WORDS_OF_A_STAMP and _is_a_scan(page, letters)) or (
        not count and sum(1 for _ in page.get_objects()) > 50
    )
    return PdfPage(lines_of(words), box, is_picture=is_picture)


def _is_a_scan(page: Any, letters: "_Letters") -> bool:
    """Tell whether pictures fill the page, with no text of OCR hidden behind them."""
    from pypdfium2 import raw

    area = 0.0
    for item in page.get_objects():
        if item.type == raw.FPDF_PAGEOBJ_TEXT:
            if raw.FPDFTextObj_GetTextRenderMode(item) == raw.FPDF_TEXTRENDERMODE_INVISIBLE:
                return not letters.text.strip()
        elif item.type == raw.FPDF_PAGEOBJ_IMAGE:
            left, bottom, right, top = item.get_bounds()
            area += (right - left) * (top - bottom)
    return area > (math.prod(page.get_size()) / 2 if letters.text.strip() else 0)


class _Letters:
    """A page's letters, with their places as a reader who holds the page upright sees them."""

    def __init__(self, textpage: Any) -> None:
        from pypdfium2 import raw

        self.raw, self.textpage, self.handle = raw, textpage, textpage.raw
        self.rectangle = raw.FS_RECTF()
        places = range(textpage.count_chars())
        codes = (raw.FPDFText_GetUnicode(self.handle, place) for place in places)
        self.text = "".join(chr(code) if code < 0x110000 else "\ufffd" for code in codes)
        turns = Counter(self._turns(place) for place in places[::7] if self.text[place].strip())
        self.turns = max(turns, key=turns.__getitem__, default=0)

    def words(self) -> Iterator[Word]:
        for match in _WORD.finditer(self.text):
            start, end = match.span()
            if (mark := _NOTE_MARK.search(match[0])) and self._is_raised(
                start + mark.start(1), start
            ):
                yield self._word(start, start + mark.start(1))
                start += mark.start(1)
            if match[0].strip():
                yield self._word(start, end)

    def upright(self, left: float, bottom: float, right: float, top: float) -> Box:
        box = Box(left, -top, right, -bottom)
        for _ in range(self.turns):
            box = Box(box.top, -box.right, box.bottom, -box.left)
        return box

    def _turns(self, place: int) -> int:
        return int(round(self.raw.FPDFText_GetCharAngle(self.handle, place) / (math.pi / 2)) % 4)

    def _box(self, place: int) -> Box:
        found = self.rectangle
        self.raw.FPDFText_GetLooseCharBox(self.handle, place, ctypes.byref(found))
        return self.upright(found.left, found.bottom, found.right, found.top)

    def _is_raised(self, place: int, beside: int) -> bool:
        mark, letter = self._box(place), self._box(beside)
        return mark.bottom < letter.bottom - letter.height / 5 and mark.height < letter.height

    def _word(self, start: int, end: int) -> Word:
        first, last = self._box(start), self._box(end - 1)
        box = Box(min(first.left, last.left), last.top, max(first.right, last.right), last.bottom)
        if (
            last.height < 0.8 * first.height
            and end - start > 1
            and not self.text[end - 1].isalpha()
        ):
            box = box._replace(top=first.top, bottom=first.bottom)
        text = self.text[start:end]
        if not (text.isascii() and text.isprintable()) or "`" in text:
            text = self._with_accents(start, end).rstrip(_BROKEN_HERE) + "-" * (
                text[-1] in _BROKEN_HERE
            )
            text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
            text = unicodedata.normalize("NFC", _NO_LETTER.sub("\ufffd", text))
        return Word(text, box)

    def _with_accents(self, start: int, end: int) -> str:
        """Put on its letter each accent that is drawn apart, as TeX and typewriters do."""
        letters = list(self.text[start:end])
        for match in _ACCENT.finditer(self.text, start, end):
            accent = self._box(place := match.start())
            centre = (accent.left + accent.right) / 2
            for other in range(start, end):
                box = self._box(other)
                if (
                    self.text[other].isalpha()
                    and not _ACCENT.match(self.text[other])
                    and box.left < centre < box.right
                ):
                    letters[other - start] = (
                        letters[other - start].replace("ı", "i") + _ACCENTS[match[0]]
                    )
                    letters[place - start] = ""
                    break
        return "".join(letters)


FORMATS = [document_format("pdf", (".pdf",), extract)]
