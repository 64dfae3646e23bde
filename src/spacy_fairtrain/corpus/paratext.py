"""Leaving out what surrounds a book's own text, since it gives away the year or the publisher."""

import re

from ..books import is_book
from ..cutting import count_words
from .ledger import LEFT_OUT, Ledger
from .records import Record

_GUTENBERG_START = re.compile(
    r"(?im)^\*{3} ?START OF TH\w+ PROJECT GUTENBERG[^*]*\*{3}|^\*END\*.*SMALL PRINT.*"
)
_GUTENBERG_END = re.compile(r"(?im)^(?:\*{3} ?)?END OF (?:TH\w+ )?PROJECT GUTENBERG")
_CREDIT = re.compile(
    r"(?i)\W*(produced by|e-?text prepared by|transcribed from|transcriber.s note)"
)
_ENTRY_OF_CONTENTS = re.compile(r"\s*(?:CHAP|Chap|[IVXLC]+\.|[IVXLC]{2,}\s|\d+[.\s])|.*\s\d+\s*$")
_FEWEST_WORDS_OF_PROSE = 30
_LONGEST_OPENING = 20_000


def leave_out_paratext(record: Record, ledger: Ledger) -> None:
    """Cut off Project Gutenberg's wrapper and, of a book, all that comes before its first prose."""
    whole = record.text
    opening = _GUTENBERG_START.search(whole, 0, 5 * _LONGEST_OPENING)
    start = opening.end() if opening else 0
    closing = _GUTENBERG_END.search(whole, max(start, len(whole) - 5 * _LONGEST_OPENING))
    text = whole[start : closing.start() if closing else None]
    if text != whole:
        reason = "it is Project Gutenberg's wrapper"
        ledger.note(record, "paratext", LEFT_OUT, f"{len(whole) - len(text):,} characters", reason)
    if is_book(text) and not record.is_body_alone and (first := _first_prose(text)):
        reason = "it comes before the first prose, as a title page or a table of contents does"
        ledger.note(record, "paratext", LEFT_OUT, " ".join(text[:first].split())[:200], reason)
        text = text[first:]
    if text != whole:
        record.text, record.tokens, record.sentence_starts = text, None, []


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
