"""Leaving Project Gutenberg's header and licence out of texts that await annotation."""

import re

from ...text.cutting import count_words
from ...text.paratext import inside_wrapper
from ..ledger import LEFT_OUT, Ledger
from ..records import Record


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
