"""Telling the encoding of bytes that are not UTF-8. chardet ranks; an unsure answer is refused."""

import re
from typing import NamedTuple

from ..errors import InputError

ENCODING_REMEDY = "Save it as UTF-8, or name its `encoding` in the corpus file or with --encoding."
_WESTERN = "cp1252"
# What Windows, old Macs, DOS and Unix save. Rarer ones would only make near ties.
_ENCODINGS = [
    *("utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp874", "cp932", "cp949", "gb18030", "big5"),
    *(f"cp{number}" for number in range(1250, 1259)),
    *("euc-jp", "koi8-r", "iso-8859-2", "iso-8859-5", "iso-8859-7", "mac-roman", "cp850", "cp866"),
]
_CLEAR_LEAD = 1.03
"""chardet's confidence tells more of a text's length than of its encoding, so ratios decide."""
_RIVALS = (_WESTERN, "cp1250", "cp1251", "cp1253", "mac-roman")
_RIVAL_LEAD = 3


class Guess(NamedTuple):
    encoding: str
    confidence: float


def is_utf8(data: bytes) -> bool:
    try:
        return "\0" not in data.decode()[:2]  # as UTF-16 begins, if it has no byte order mark
    except UnicodeError:
        return False


def find_encoding(data: bytes, file: str) -> str:
    """Name the encoding, or stop with the readings between which the user must choose."""
    _refuse_damaged_utf8(data, file)
    # Line by line, since chardet judges a long file by its beginning, which may be all ASCII.
    lines = [line for line in data.splitlines() if not line.isascii()]
    sample = data if len(data) < 20_000 or b"\0" in data else b"\n".join(lines)
    guesses = _guesses(sample)
    if not guesses:
        raise InputError("The file is no text in any usual encoding.", ENCODING_REMEDY, file=file)
    best = next(iter(guesses.values())).confidence
    close = [guess.encoding for guess in guesses.values() if guess.confidence * _CLEAR_LEAD > best]
    if len(close) == 1:
        return close[0]
    words = b" ".join(word for word in sample.split() if not word.isascii()) + b" "
    if sample.decode(_WESTERN, "replace") in (sample.decode(name, "replace") for name in close):
        # In English with a few foreign names several code pages tie, and the names must decide.
        scores = {text: guess.confidence for text, guess in _guesses(words).items()}
        score = {name: scores.get(words.decode(name, "replace"), 0) for name in _RIVALS}
        rival = max(_RIVALS, key=score.__getitem__)
        if score[rival] <= max(_RIVAL_LEAD * score[_WESTERN], max(scores.values(), default=0) / 2):
            return _WESTERN
        close = [rival, _WESTERN]
    problem = f"The encoding is unclear: {_contrast(words, *close[:2])}."
    raise InputError(problem, ENCODING_REMEDY, file=file)


def _guesses(data: bytes) -> dict[str, Guess]:
    """Return each distinct reading with its likeliest encoding, the best first."""
    import chardet

    guesses: dict[str, Guess] = {}
    for result in chardet.detect_all(
        data, ignore_threshold=True, include_encodings=_ENCODINGS, compat_names=False
    ):
        if name := result["encoding"]:
            guesses.setdefault(data.decode(name, "replace"), Guess(name, result["confidence"]))
    return guesses


def _refuse_damaged_utf8(data: bytes, file: str) -> None:
    """Stop at UTF-8 with a few stray bytes, which any code page would garble throughout."""
    text = data.decode("utf-8", "replace")
    strays = text.count("\ufffd")
    if len(re.findall(r"[^\0-\x7f\ufffd]", text)) >= strays and b"\0" not in data:
        line = text.count("\n", 0, text.index("\ufffd")) + 1
        remedy = "Type that character again and save the file as UTF-8, or name its `encoding`."
        raise InputError("The file is UTF-8, but for a stray byte.", remedy, file=file, line=line)


def _contrast(words: bytes, first: str, second: str) -> str:
    pairs = (
        (word.decode(first, "replace"), word.decode(second, "replace")) for word in words.split()
    )
    one, other = next((pair for pair in pairs if pair[0] != pair[1]), ("", ""))
    return f"a word reads {one[:30]!r} in {first}, and {other[:30]!r} in {second}"
