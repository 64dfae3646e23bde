"""Finding what surrounds a book's own text, since it gives away the year or the publisher."""

import re

from ..books import is_book
from ..cutting import count_words

_GUTENBERG_START = re.compile(
    r"(?im)^\*{3} ?START OF TH\w+ PROJECT GUTENBERG[^*]*\*{3}|^\*END\*.*SMALL PRINT.*"
)
_GUTENBERG_END = re.compile(r"(?im)^(?:\*{3} ?)?END OF (?:TH\w+ )?PROJECT GUTENBERG")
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
    opening = _GUTENBERG_START.search(text, 0, _LONGEST_WRAPPER)
    start = opening.end() if opening else 0
    closing = _GUTENBERG_END.search(text, max(start, len(text) - _LONGEST_WRAPPER))
    return start, closing.start() if closing else len(text)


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
