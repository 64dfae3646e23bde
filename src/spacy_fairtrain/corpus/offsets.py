"""Offsets as annotation tools count them, turned into positions in a Python string."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence

from ..errors import Faults, InputError
from .records import Annotation, Record

READINGS = {
    "characters": None,
    "utf16": "offsets counted UTF-16 units",
    "crlf": "offsets counted CRLF as one character",
    "utf16-crlf": "offsets counted UTF-16 units, and CRLF as one character",
}
_ASTRAL = "[\U00010000-\U0010ffff]"

Positions = list[tuple[int, int]]


def to_characters(text: str, reading: str) -> Callable[[int], int]:
    """Return a function from an offset in that reading to an index into `text`."""
    patterns = [
        pattern for part, pattern in (("utf16", _ASTRAL), ("crlf", "\r\n")) if part in reading
    ]
    marks, shifts = [], [0]
    for match in re.finditer("|".join(patterns), text) if patterns else ():
        marks.append(match.start() - shifts[-1])
        shifts.append(shifts[-1] + (1 if match[0] == "\r\n" else -1))
    return lambda offset: offset + shifts[bisect_left(marks, offset)]


def resolve_offsets(
    records: Sequence[Record], *, forced: str | None = None, guess: bool = False
) -> None:
    """Move the spans to the one reading that matches their quoted text, or refuse.

    With `guess`, spans that quote nothing must fall between words instead. A reading that
    suits all the records beats one that suits a single record by luck.
    """
    readings = [forced] if forced else list(READINGS)
    options = [{reading: _positions(record, reading) for reading in readings} for record in records]
    fitting = [
        _fitting(record, option, guess) for record, option in zip(records, options, strict=True)
    ]
    shared = set(readings).intersection(*fitting)
    with Faults() as faults:
        for record, option, fits in zip(records, options, fitting, strict=True):
            candidates = [reading for reading in fits if reading in shared] or fits
            if candidates:
                _move_spans(record, option, candidates)
            else:
                for misfit in _misfits(record, option[readings[0]]):
                    faults.add(misfit)


def _move_spans(record: Record, option: dict[str, Positions], candidates: list[str]) -> None:
    chosen = candidates[0]
    if chosen != "characters" and any(option[other] != option[chosen] for other in candidates):
        raise _unclear(record)
    for span, position in zip(_spans(record), option[chosen], strict=True):
        if position != (span.start, span.end):
            span.start, span.end = position
            span.repairs.append(str(READINGS[chosen]))


def _spans(record: Record) -> list[Annotation]:
    return [span for span in record.annotations if (span.start, span.end) != (-1, -1)]


def _positions(record: Record, reading: str) -> Positions:
    convert = to_characters(record.text, reading)
    return [(convert(span.start), convert(span.end)) for span in _spans(record)]


def _fitting(record: Record, options: dict[str, Positions], guess: bool) -> list[str]:
    spans = _spans(record)
    fits = [
        reading
        for reading, positions in options.items()
        if all(_holds(record.text, span, *at) for span, at in zip(spans, positions, strict=True))
    ]
    if all(span.quote is not None for span in spans):
        return fits
    if not guess:
        return [reading for reading in fits if options[reading] == next(iter(options.values()))]
    if len({tuple(positions) for positions in options.values()}) == 1:
        return fits
    # Only offsets on which the readings disagree are evidence: any other may lie inside a word.
    flat = {
        reading: [at for span in positions for at in span] for reading, positions in options.items()
    }
    disputed = [
        n for n, values in enumerate(zip(*flat.values(), strict=True)) if len(set(values)) > 1
    ]
    clean = [r for r in fits if not any(_cuts_word(record.text, flat[r][n]) for n in disputed)]
    if fits and not clean:
        raise _unclear(record)
    # Beside a very short word, a wrong reading cuts nothing but takes in a space.
    snug = [
        r for r in clean if not any(_on_space(record.text, flat[r][n], n % 2) for n in disputed)
    ]
    return snug or clean


def _holds(text: str, span: Annotation, start: int, end: int) -> bool:
    if not 0 <= start <= end <= len(text):
        return False
    if span.quote is None or _squeezed(span.quote) == _squeezed(text[start:end]):
        return True
    # A tool that writes a line for each span may cut its quotation at a line's end.
    first_line, _, rest = text[start:end].partition("\n")
    is_cut = bool(rest.strip()) and not _cuts_word(text, end) and not text[end - 1].isspace()
    return is_cut and bool(first_line.strip()) and _squeezed(span.quote) == _squeezed(first_line)


def _squeezed(text: str) -> str:
    # Label Studio writes a line break inside a quoted span as a backslash and an n.
    return "".join(unicodedata.normalize("NFC", text).replace("\\n", "").split())


def _cuts_word(text: str, at: int) -> bool:
    return 0 < at < len(text) and all(
        unicodedata.category(c)[0] in "LMN" for c in text[at - 1 : at + 1]
    )


def _on_space(text: str, at: int, is_end: int) -> bool:
    return text[at - is_end : at - is_end + 1].isspace()


def _unclear(record: Record) -> InputError:
    return record.error(
        "The text has CRLF line ends or characters such as emoji, which tools count in "
        "different ways, and the spans do not show which way was used.",
        f"Set `offsets` in the corpus file to one of: {', '.join(READINGS)}.",
    )


def _misfits(record: Record, positions: Positions) -> Iterator[InputError]:
    remedy = "Was the text edited after it was annotated? Restore it, or correct the offsets."
    for span, (start, end) in zip(_spans(record), positions, strict=True):
        name = f"The span {span.name or span.label} at {span.start}-{span.end}"
        if not 0 <= start <= end <= len(record.text):
            problem = f"{name} does not lie within the text's {len(record.text)} characters."
            yield record.error(problem, remedy)
        elif not _holds(record.text, span, start, end):
            quoted, actual = str(span.quote)[:80], record.text[start:end][:80]
            yield record.error(
                f"{name} should read {quoted!r}, but the text has {actual!r}.", remedy
            )
