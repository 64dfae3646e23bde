"""Leaving out what surrounds a book's own text, and listing it in the ledger."""

import re

from ...text.cutting import count_words
from ...text.paratext import body_of, inside_wrapper
from ..ledger import LEFT_OUT, Ledger
from ..records import Record


def leave_out_paratext(record: Record, ledger: Ledger) -> None:
    """Cut off Project Gutenberg's wrapper and a book's front and back matter."""
    whole = record.text
    text = whole[slice(*inside_wrapper(whole))]
    if text != whole:
        reason = "it is Project Gutenberg's wrapper"
        ledger.note(record, "paratext", LEFT_OUT, f"{len(whole) - len(text):,} characters", reason)
    start, end = (0, len(text)) if record.is_body_alone else body_of(text)
    for part, reason in (
        (text[:start], "it comes before the first prose, as a title page or the contents do"),
        (text[end:], "it comes after the line that ends the book, as a publisher's list does"),
    ):
        if part:
            ledger.note(record, "paratext", LEFT_OUT, " ".join(part.split())[:200], reason)
    if text[start:end] != whole:
        record.text, record.tokens, record.sentence_starts = text[start:end], None, []


def leave_out_licence(record: Record, ledger: Ledger, *, keep_offsets: bool = False) -> None:
    """Take the header and the licence off a text without annotations.

    With `keep_offsets` the header becomes blank, so that offsets still count from the file's
    start, as those of `annotate` and of earlier rounds do.
    """
    text = record.text
    start, end = inside_wrapper(text)
    if (start, end) == (0, len(text)):
        return
    words = count_words(text[:start] + text[end:])
    reason = "Project Gutenberg's header and licence are no part of the book"
    ledger.note(record, "words", LEFT_OUT, f"{words:,} words", reason)
    if keep_offsets:
        record.text = re.sub(r"\S", " ", text[:start]) + text[start:end]
    else:
        record.text = text[start:end].strip()
