"""Leaving out what surrounds a book's own text, and listing it in the ledger."""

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
