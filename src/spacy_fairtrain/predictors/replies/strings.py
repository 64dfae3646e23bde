"""Placing names that a system gave as strings, as language models do, in their text."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...copies.character_alignment import NOWHERE, Letters, bare_letters
from ...corpus.ledger import LEFT_OUT, NOTED, REPAIRED, Ledger
from ...corpus.offsets import to_characters
from ...corpus.records import Annotation, Record
from ...text.cutting import WITHOUT_SPACES

Place = tuple[int, int]
NOT_IN_TEXT = "the text does not have these words, so they count as a false hit"


def place_strings(record: Record, ledger: Ledger, *, everywhere: bool) -> None:
    """Give offsets to the spans that lack them, or whose offsets point at other words.

    The listings of one name take its occurrences in order. With `everywhere`, the last listing
    also takes all that remain. A name that is not in the text keeps the offsets NOWHERE.
    """
    placed = [span for span in record.annotations if _is_in_place(span, record.text)]
    if len(placed) == len(record.annotations):
        return
    listings: dict[str, list[Annotation]] = {}
    for span in record.annotations:
        if span.quote is None and not _is_in_place(span, record.text):
            raise record.error(
                f"The span {span.label} at {span.start}-{span.end} does not lie within the "
                f"{len(record.text)} characters of {record.id!r}.",
                "Give each span's `text` too, or each document's.",
            )
        if not _is_in_place(span, record.text):
            listings.setdefault(squeezed(span.quote or ""), []).append(span)
    finder = _Finder(record, ledger, placed)
    # The longest go first, so that "York" is not looked for in "New York".
    for name in sorted(listings, key=len, reverse=True):
        placed += finder.place(name, listings[name], everywhere)
    record.annotations = placed


def recount_offsets(record: Record, unit: str) -> None:
    """Turn offsets that count "utf16" units, UTF-8 "bytes" or "words" into characters."""
    text = record.text
    words = [word.span() for word in re.finditer(r"\S+", text)] if unit == "words" else []
    data = text.encode(errors="replace") if unit == "bytes" else b""
    convert = to_characters(text, unit)
    for span in (span for span in record.annotations if span.start != NOWHERE):
        if unit == "words" and span.start < span.end <= len(words):
            span.start, span.end = words[span.start][0], words[span.end - 1][1]
        elif unit == "bytes" and span.end <= len(data):
            edges = (span.start, span.end)
            span.start, span.end = (len(data[:at].decode(errors="ignore")) for at in edges)
        elif unit in ("words", "bytes"):
            problem = f"The span at {span.start}-{span.end} is none of the {unit} of {record.id!r}."
            raise record.error(problem, "Count from 0, with the end past the span's last one.")
        else:
            span.start, span.end = convert(span.start), convert(span.end)


def cuts_word(text: str, at: int) -> bool:
    """Tell whether an offset lies inside a word, in a script that shows where words end."""
    around = text[max(0, at - 1) : at + 1]
    is_inside = len(around) == 2 and all(unicodedata.category(c)[0] in "LMN" for c in around)
    return is_inside and not WITHOUT_SPACES.search(around)


def _is_in_place(span: Annotation, text: str) -> bool:
    if not 0 <= span.start <= span.end <= len(text):
        return False
    words = text[span.start : span.end]
    return span.quote in (None, words) or bare_letters(span.quote or "") == bare_letters(words)


def squeezed(text: str) -> str:
    return "".join(unicodedata.normalize("NFC", text).split())


class _Finder:
    """Finds names in one text, and remembers which places are taken."""

    def __init__(self, record: Record, ledger: Ledger, placed: Sequence[Annotation]) -> None:
        self.record, self.ledger = record, ledger
        self.letters = Letters(record.text)
        self.taken = bytearray(len(record.text))
        for span in placed:
            self._moved(span, (span.start, span.end))

    def place(self, name: str, listings: list[Annotation], everywhere: bool) -> list[Annotation]:
        places = self._places(name)
        remaining, spans = list(places), []
        for span in listings:
            if remaining:
                place = min(remaining, key=lambda place: abs(place[0] - span.start))
                remaining.remove(place)
                spans.append(self._moved(span, place))
                if span.start != NOWHERE:
                    reason = "its offsets point at other words, so it was placed by its own"
                    self._note(span, REPAIRED, reason)
            elif not places:
                spans.append(replace(span, start=NOWHERE, end=NOWHERE))
                self._note(span, NOTED, NOT_IN_TEXT)
            elif span.label not in {other.label for other in spans}:
                spans.append(self._moved(span, places[0]))
            elif everywhere:
                self._note(span, LEFT_OUT, "it repeats another annotation")
            else:
                spans.append(replace(span, start=NOWHERE, end=NOWHERE))
                reason = "it is listed more often than the text has it, and counts as a false hit"
                self._note(span, NOTED, reason)
        if everywhere and listings[-1].start == NOWHERE:
            spans += [self._moved(listings[-1], place) for place in remaining]
        return spans

    def _places(self, name: str) -> list[Place]:
        """List a name's occurrences of the best kind that there is: whole, as spelt, and free."""
        text, found = self.record.text, list(self._occurrences(bare_letters(name)))
        whole = [place for place in found if not any(cuts_word(text, at) for at in place)]
        as_spelt = [place for place in found if squeezed(text[slice(*place)]) == name]
        places = sorted(set(as_spelt) & set(whole)) or whole or as_spelt[:1]
        return [place for place in places if self.taken.find(1, *place) < 0] or places[:1]

    def _occurrences(self, bare: str) -> Iterator[Place]:
        at = self.letters.bare.find(bare) if bare else -1
        while at >= 0:
            yield self.letters.place(at, at + len(bare))
            at = self.letters.bare.find(bare, at + 1)

    def _moved(self, span: Annotation, place: Place) -> Annotation:
        start, end = place
        self.taken[start:end] = b"\1" * (end - start)
        return replace(span, start=start, end=end)

    def _note(self, span: Annotation, action: str, reason: str) -> None:
        self.ledger.note(self.record, "annotation", action, f"{span.label} {span.quote}", reason)
