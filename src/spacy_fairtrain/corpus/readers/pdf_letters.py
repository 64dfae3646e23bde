"""The letters that PDFium finds on a page, as words with their places."""

import ctypes
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from .ocr_layout import Box
from .pdf_layout import Word

_BROKEN_HERE = "\x02\ufffe"
"""PDFium puts these for a hyphen at a line's end."""
_WORD = re.compile(rf"[^ \t\r\n{_BROKEN_HERE}]+[{_BROKEN_HERE}]?|[{_BROKEN_HERE}]")
_NO_LETTER = re.compile("[\0-\x1f\x7f-\x9f\ud800-\udfff\ufffd\uffff]")
_NOTE_MARK = re.compile(r"(?<=[^\W\d_]{2})[.,;:!?’”\"')]*(\d{1,3})\W?$")
_LONG_RUN = re.compile("[A-Za-zÀ-ÖØ-öø-ž]{7,}")
_SPACED_LIGATURE = re.compile("(?<=f[fil]) (?=[a-zà-ž])")
_NARROW_SPACE, _TOUCHING = 0.1, 0.04
_COMBINING = "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0328"
_ACCENTS = dict(zip("`´ˆ˜¯˘˙¨˚˝ˇ¸˛", _COMBINING, strict=True))
_ACCENT = re.compile(f"[{''.join(_ACCENTS)}]")
_ACCENT_REACH = 100
"""How many letters earlier or later the letter under an accent may be drawn."""
# TeX's older fonts do not name their ligatures, but keep them at these codes.
_TEX_LIGATURES = dict(zip("\x0b\x0c\x0e\x0f\x1b\x1c\x1d\x1e\x1f", "ﬀﬁﬃﬄﬀﬁﬂﬃﬄ", strict=True))


class Letters:
    """Places are as a reader sees them who holds the page so that most of its text is upright."""

    def __init__(self, page: Any, *, is_tex: bool) -> None:
        from pypdfium2 import raw

        self._raw, self._rectangle = raw, raw.FS_RECTF()
        self._load(page)
        sample = (place for place in range(0, len(self.text), 7) if self.text[place].strip())
        turns = Counter(map(self._turns_at, sample))
        self._turns = max(turns, key=turns.__getitem__, default=0)
        if turns and (rotation := -90 * self._turns % 360) != page.get_rotation():
            page.set_rotation(rotation)  # PDFium orders the parts of a line as they are displayed
            self._load(page)
        self._letters = list(self.text.translate(str.maketrans(_TEX_LIGATURES if is_tex else {})))
        self._place_accents()
        self._close_ligatures()

    def _load(self, page: Any) -> None:
        self._textpage = page.get_textpage()
        self._handle = self._textpage.raw
        places = range(self._textpage.count_chars())
        codes = (self._raw.FPDFText_GetUnicode(self._handle, place) for place in places)
        self.text = "".join(chr(code) if code < 0x110000 else "\ufffd" for code in codes)

    def words(self) -> Iterator[tuple[Word, bool]]:
        """Yield each word, and whether it is upright."""
        for match in _WORD.finditer(self.text):
            start, end = match.span()
            mark = _NOTE_MARK.search(match[0])
            cut = start + mark.start(1) if mark else end
            is_marked = mark and self._is_raised(cut, start)
            edges = [start, *self._narrow_spaces(match), *([cut] if is_marked else []), end]
            for first, last in pairwise(edges):
                if (word := self._word(first, last)).text.strip():
                    yield word, self._turns_at(first) == self._turns

    def upright(self, left: float, bottom: float, right: float, top: float) -> Box:
        box = Box(left, -top, right, -bottom)
        for _ in range(self._turns):
            box = box.turned()
        return box

    def _turns_at(self, place: int) -> int:
        return int(round(self._raw.FPDFText_GetCharAngle(self._handle, place) / (math.pi / 2)) % 4)

    def _box(self, place: int) -> Box:
        found = self._rectangle
        self._raw.FPDFText_GetLooseCharBox(self._handle, place, ctypes.byref(found))
        return self.upright(found.left, found.bottom, found.right, found.top)

    def _gap(self, before: int, after: int) -> float:
        """Measure the room between two letters, in their height."""
        one, other = self._box(before), self._box(after)
        return (other.left - one.right) / (one.height or 1)

    def _narrow_spaces(self, word: re.Match[str]) -> Iterator[int]:
        """Find the spaces of a tightly set line, which PDFium takes for none."""
        for run in _LONG_RUN.finditer(self.text, *word.span()):
            gaps = {at: self._gap(at - 1, at) for at in range(run.start() + 1, run.end())}
            wide = [at for at, gap in gaps.items() if gap > _NARROW_SPACE]
            others = (gap for at, gap in gaps.items() if at not in wide)
            # Letters that are spaced out or unevenly placed tell nothing.
            if 0 < 3 * len(wide) < len(gaps) and max(others) < _TOUCHING:
                yield from wide

    def _close_ligatures(self) -> None:
        """Remove the space that some programs draw underneath a ligature."""
        for match in _SPACED_LIGATURE.finditer(self.text):
            if abs(self._gap((at := match.start()) - 1, at + 1)) < _TOUCHING:
                self.text, self._letters[at] = f"{self.text[:at]}_{self.text[at + 1 :]}", ""

    def _is_raised(self, place: int, beside: int) -> bool:
        mark, letter = self._box(place), self._box(beside)
        return mark.bottom < letter.bottom - letter.height / 5 and mark.height < letter.height

    def _word(self, start: int, end: int) -> Word:
        first, last = self._box(start), self._box(end - 1)
        # Its height is that of its last letter, as the first may be an initial.
        usual = last if self.text[end - 1].isalpha() else first
        box = usual._replace(left=min(first.left, last.left), right=max(first.right, last.right))
        text = "".join(self._letters[start:end])
        if not (text.isascii() and text.isprintable()):
            text = re.sub(f"[{_BROKEN_HERE}]", "-", text)
            text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
            text = unicodedata.normalize("NFC", _NO_LETTER.sub("\ufffd", text))
        return Word(text, box)

    def _place_accents(self) -> None:
        """Put on its letter each accent that is drawn apart, as TeX and typewriters do."""
        for match in _ACCENT.finditer(self.text):
            accent = self._box(place := match.start())
            centre = (accent.left + accent.right) / 2
            near = range(max(0, place - _ACCENT_REACH), min(place + _ACCENT_REACH, len(self.text)))
            for other in sorted(near, key=lambda other: abs(other - place)):
                if not self.text[other].isalpha() or self.text[other] in _ACCENTS:
                    continue
                box = self._box(other)
                is_level = abs(box.middle - accent.middle) < box.height / 2
                if is_level and box.left < centre < box.right:
                    letter = self._letters[other].replace("ı", "i")
                    self._letters[other], self._letters[place] = letter + _ACCENTS[match[0]], ""
                    break
