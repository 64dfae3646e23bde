"""Finding what surrounds a book's own text, since it gives away the year or the publisher."""

import re

from .books import is_book
from .cutting import count_words

_WRAPPED_TITLE = r"[^\n]*?(?:(?:\n[^\n]*?){0,3}?\*{3}[ \t]*\r?$|$)"
_HEADER_END = re.compile(
    rf"(?im)^[ \t]*\*{{3}} ?START OF (?:TH\w+ )?(?:COPYRIGHTED )?PROJECT GUTENBERG{_WRAPPED_TITLE}"
)
_SMALL_PRINT_END = re.compile(r"(?im)^[ \t]*\*END\W{1,3}THE SMALL PRINT.*")
_LICENCE_START = re.compile(
    r"(?im)^[ \t*]*(?:(?:END OF|THE END OF|ENDE DIESES|FIN DE) (?:TH\w+ )?(?:COPYRIGHTED )?"
    r"PROJE[CK]T GUTENBERG|START: FULL LICENSE|THE FULL PROJECT GUTENBERG\S* LICENSE\s*$)"
)
_CREDIT = re.compile(
    r"(?i)\W*(produced by|e-?text prepared by|transcribed from|transcriber.s note)"
)
_ENTRY_OF_CONTENTS = re.compile(r"\s*(?:CHAP|Chap|[IVXLC]+\.|[IVXLC]{2,}\s|\d+[.\s])|.*\s\d+\s*$")
_THE_END = re.compile(
    r"(?m)^[ \t*_]*(?:THE END|The End|FINIS|Finis|FINE?|FIM|EI?NDE|Ende|SLUT|KONI?EC|КОНЕЦ)"
    r"[ \t\r*_.]*$"
)
_FEWEST_WORDS_OF_PROSE = 30
_LONGEST_OPENING = 20_000
_LONGEST_WRAPPER = 100_000


def inside_wrapper(text: str) -> tuple[int, int]:
    """Return where a text begins and ends without Project Gutenberg's header and licence."""
    header = _HEADER_END.search(text, 0, _LONGEST_WRAPPER)
    start = header.end() if header else 0
    # In the 1990s the small print closed the header. For a while after, it followed the book.
    small_print = _SMALL_PRINT_END.search(text, start, _LONGEST_WRAPPER)
    if small_print and not _LICENCE_START.search(text, start, small_print.start()):
        start = small_print.end()
    licence = _LICENCE_START.search(text, max(start, len(text) - _LONGEST_WRAPPER))
    return start, licence.start() if licence else len(text)


def body_of(text: str) -> tuple[int, int]:
    """Return where a book's first prose begins, and where its line "THE END" ends."""
    if not is_book(text):
        return 0, len(text)
    ends = [match.end() for match in _THE_END.finditer(text, len(text) - len(text) // 10)]
    return _first_prose(text), ends[-1] if ends and text[ends[-1] :].strip() else len(text)


def own_text(text: str) -> tuple[int, int]:
    """Return where a text begins and ends without any of its paratext."""
    first, last = inside_wrapper(text)
    start, end = body_of(text[first:last])
    return first + start, first + end


def _first_prose(text: str) -> int:
    """Return where the first paragraph of prose begins, or 0 if the opening has none."""
    opening = text[: min(_LONGEST_OPENING, len(text) // 4)]
    has_empty_lines = re.search(r"\n\s*\n", opening)
    paragraphs = re.finditer(r"(?:\S.*\n?[ \t]*)+" if has_empty_lines else r"\S.*", opening)
    return next((match.start() for match in paragraphs if _is_prose(match[0])), 0)


def _is_prose(paragraph: str) -> bool:
    words, lines = paragraph.split(), paragraph.splitlines()
    if count_words(paragraph) < _FEWEST_WORDS_OF_PROSE or _CREDIT.match(paragraph):
        return False
    capitals = sum(word[0].isupper() or word[0].isdigit() for word in words)
    entries = sum(bool(_ENTRY_OF_CONTENTS.match(line)) for line in lines)
    return capitals < len(words) / 2 and entries < max(2, len(lines) / 3)
