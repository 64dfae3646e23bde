"""What the formats of OCR share: making running text of a page's lines."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from statistics import fmean
from typing import Literal

from ...errors import InputError
from ..ledger import REPAIRED, Ledger
from ..records import Annotation, Record
from ..sources import SourceFile
from .xml import root_name

CONFIDENCE = "ocr_confidence"
_BREAK = re.compile(r"(?<=[^\W\d_])[\u0300-\u036f]*([-‐‑⸗=¬\xad]+)$")
_ONLY_FOR_BREAKS = set("¬\xad")
# After these, a hyphen stands for the rest of a word, as in "Ein- und Ausgang".
_CONJUNCTIONS = {"und", "vnd", "oder", "bzw", "and", "och", "eller"}
_TECHNICAL_FOLDERS = {"alto", "page", "pagexml", "hocr", "ocr", "xml", "fulltext"}
_PREFERRED = ["PcGts", "alto", "hocr"]
"""Of one page in several formats, the first is read."""
_MARKUP = {".xml", ".hocr", ".html", ".xhtml"}
_IMAGES = {".jpg", ".jpeg", ".png", ".tif", ".tiff", ".jp2", ".pdf"}


@dataclass
class Line:
    text: str
    spans: list[Annotation] = field(default_factory=list)
    """With offsets in the line."""
    hyphen: Literal["kept", "dropped"] | None = None
    """What becomes of a final hyphen in the joined word, if the file says."""


class PageText:
    """Joins lines by a space, blocks by an empty line, and a broken word's halves directly."""

    def __init__(self) -> None:
        self.text = ""
        self.spans: list[Annotation] = []
        self.confidences: list[float] = []
        self.line_starts: set[int] = set()
        self.joined_words = 0
        self.last_line = Line("")

    def add_block(self, lines: Iterable[Line]) -> None:
        gap = "\n\n"
        for line in lines:
            if not (words := line.text.strip()):
                continue
            if self.text and not self._join_broken_word(words, across_blocks=gap != " "):
                self.text += gap
            shift = len(self.text) - (len(line.text) - len(line.text.lstrip()))
            start = len(self.text)
            self.line_starts.add(start)
            self.text += words
            for span in line.spans:
                span.start = min(max(span.start + shift, start), len(self.text))
                span.end = min(max(span.end + shift, span.start), len(self.text))
                self.spans.append(span)
            gap, self.last_line = " ", line

    def _join_broken_word(self, next_line: str, *, across_blocks: bool) -> bool:
        """Prepare the text's end for a word's second half, if the next line begins with one."""
        ending = _BREAK.search(self.text[-8:])
        second_half = re.match(r"[^\W\d_]+", next_line)
        if not ending or not second_half or (across_blocks and not next_line[0].islower()):
            return False
        mark, hyphen = ending[1], self.last_line.hyphen
        is_sure = hyphen or not _ONLY_FOR_BREAKS.isdisjoint(mark)
        if not is_sure and second_half[0] in _CONJUNCTIONS:
            return False
        self.text = self.text[: -len(mark)]
        looks_compound = next_line[0].isupper() and self.text[-1].islower()  # as Nord-Amerika does
        if hyphen == "kept" or (hyphen is None and looks_compound):
            self.text += "-"
        for span in self.spans:
            span.start, span.end = min(span.start, len(self.text)), min(span.end, len(self.text))
        self.joined_words += 1
        return True

    def record(self, file: SourceFile, ledger: Ledger, page: int | None = None) -> Record:
        """Make the page's record. `page` is its number, in a file that holds several."""
        folder = next(filter(_is_a_volume, reversed(file.path.parent.parts)), "")
        name = "/".join(filter(None, [folder, file.path.stem]))
        record = Record(f"{name}, page {page}" if page else name, self.text, file.name)
        record.annotations = self.spans
        record.meta["file"] = file.path.stem
        if folder:
            record.meta["folder"] = folder
        # Some engines write 0 for every word, which says nothing of the page.
        record.meta[CONFIDENCE] = f"{fmean(self.confidences):.2f}" if any(self.confidences) else ""
        if self.joined_words:
            reason = "words that were broken at a line's end were joined"
            ledger.note(record, "page", REPAIRED, f"{self.joined_words} word(s)", reason)
        return record

    def add_confidence(self, value: str | None, best: float = 1) -> None:
        """Note how sure the engine was of a word or line, on a scale up to `best`."""
        if value and re.fullmatch(r"\d*[.,]?\d+(?:[eE]-\d+)?", value.strip()):
            confidence = float(value.replace(",", "."))
            # Some programs write per cent where the format asks for a share.
            self.confidences.append(min(1, confidence / (100 if confidence > best else best)))


def _is_a_volume(folder: str) -> bool:
    return folder.lower() not in _TECHNICAL_FOLDERS


def ocr_leftovers(files: Sequence[SourceFile]) -> set[PurePosixPath]:
    """Find what an export brings beside its pages: scans, descriptions, and the pages once more."""
    kinds = {file.path: _kind(file) for file in files if file.suffix in _MARKUP}
    pages = {path: kind for path, kind in kinds.items() if kind in _PREFERRED}
    if not pages:
        return set()
    best: dict[tuple[str, ...], PurePosixPath] = {}
    for path in sorted(pages, key=lambda path: _PREFERRED.index(pages[path])):
        best.setdefault(_page_name(path), path)
    return {
        file.path
        for file in files
        if file.suffix in _IMAGES
        or kinds.get(file.path) in ("mets", "trpDocMetadata")
        or (
            (file.path in pages or file.suffix == ".txt")
            and best.get(_page_name(file.path), file.path) != file.path
        )
    }


def _kind(file: SourceFile) -> str | None:
    try:
        return "hocr" if "ocr_page" in file.head else root_name(file)
    except InputError:  # it is reported when the file is read
        return None


def _page_name(path: PurePosixPath) -> tuple[str, ...]:
    folders = [name for name in path.parent.parts if _is_a_volume(name) and name != "txt"]
    return (*folders, path.stem)
