"""PDF with a text layer. PDFium finds the letters, and the other pdf_ modules make text of them."""

import math
import re
from collections.abc import Iterator
from contextlib import closing
from typing import Any

from tqdm import tqdm

from ...storage.sources import SourceFile
from .documents import Document, document_format
from .ocr_layout import Box
from .ocr_text import PageText, Spellings, join_words
from .pdf_furniture import take_furniture
from .pdf_layout import PdfPage, lines_of, paragraphs_of
from .pdf_letters import Letters

MAX_PAGES = 10_000
_SCANNED = "the page is a scan or a picture without a text layer, and needs OCR"
_UNREADABLE = "the page's fonts do not say which letters they draw, so it needs OCR"
_DAMAGED = "the page is damaged"
_MOST_WORDS_OF_A_STAMP = 12
_FEW_WORDS = 60
_PRIVATE = re.compile("[\ue000-\uf8ff]")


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
        is_tex = bool(re.search("TeX|dvips", str(pdf.get_metadata_dict())))
        for number in tqdm(range(len(pdf)), "Reading a PDF", disable=None, delay=3, leave=False):
            try:
                with closing(pdf[number]) as page:
                    yield _page(page, is_tex=is_tex)
            except pypdfium2.PdfiumError:
                yield PdfPage([], Box(0, 0, 0, 0), problem=_DAMAGED)


def _page(page: Any, *, is_tex: bool) -> PdfPage:
    letters = Letters(page, is_tex=is_tex)
    words = list(letters.words())
    # A page of drawn letters has no text either, but an empty page may have a rule or a frame.
    is_picture = (len(words) < _FEW_WORDS and _is_a_scan(page, letters)) or (
        not words and sum(1 for _ in page.get_objects()) > _FEW_WORDS
    )
    return PdfPage(
        lines_of(word for word, is_upright in words if is_upright),
        letters.upright(*page.get_bbox()),
        sideways=join_words(word.text for word, is_upright in words if not is_upright),
        is_picture=is_picture,
    )


def _is_a_scan(page: Any, letters: Letters) -> bool:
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


FORMATS = [document_format("pdf", (".pdf",), extract)]
