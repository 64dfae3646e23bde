"""Cutting a long text into passages, in the same way for training and for annotating."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence

_CLOSE = r"[\"'”’»«)\]]*"
# From the surest sentence end to the least sure. A full stop after a short or capitalised word
# is often an abbreviation's, as in "Mr. Darcy", where a cut would part a name.
_SURE_MARK = r"(?:[!?…؟।]|(?<=[^\W\dA-ZÀ-Þ]{4})\.|(?<= )\.)"
_SENTENCE_ENDS = [
    re.compile(rf"(?:\n[ \t\r]*\n|{_SURE_MARK} ?{_CLOSE}\s|[。！？]{_CLOSE})\s*"),
    re.compile(rf"\.{_CLOSE}\s+"),
]
_WORD_ENDS = [re.compile(r"\n\s*"), re.compile(r"[;:,]\s+"), re.compile(r"\s+")]
# Thai, Lao, Tibetan, Burmese, Khmer, the Japanese syllables and the Chinese characters.
WITHOUT_SPACES = re.compile("[\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")


def count_words(text: str) -> int:
    """Count the words between spaces. In a script without spaces, each character is one."""
    return len((text if text.isascii() else WITHOUT_SPACES.sub(" x ", text)).split())


def cut_text(
    text: str,
    size: int,
    keep_whole: Sequence[tuple[int, int]] = (),
    sentence_starts: Sequence[int] = (),
) -> Iterator[tuple[int, int]]:
    """Cut a text into passages of about `size` characters, leaving nothing out.

    A cut falls at the last sentence end that fits. A longer sentence stays whole up to three
    times the size, and is then cut between words. No cut falls inside a span of `keep_whole`.
    """
    inside = bytearray(len(text) + 1)
    for first, last in keep_whole:
        inside[first + 1 : last] = b"\1" * (last - first - 1)
    start = 0
    while len(text) - start > size:
        end = _next_cut(text, start, size, inside, sentence_starts)
        if end >= len(text):
            break
        yield start, end
        start = end
    yield start, len(text)


def _next_cut(text: str, start: int, size: int, inside: bytearray, known: Sequence[int]) -> int:
    limit = start + 3 * size

    def found(pattern: re.Pattern[str]) -> list[int]:
        return [match.end() for match in pattern.finditer(text, start + size // 8, limit)]

    def best(cuts: Sequence[int]) -> int | None:
        free = [cut for cut in cuts if not inside[min(cut, len(text))]]
        return free[max(0, bisect_right(free, start + size) - 1)] if free else None

    given = known[bisect_right(known, start) : bisect_right(known, limit)]
    cut = best(given) or best(found(_SENTENCE_ENDS[0]))
    if cut or limit >= len(text):
        return cut or best(found(_SENTENCE_ENDS[1])) or len(text)
    cuts = (best(found(pattern)) for pattern in (_SENTENCE_ENDS[1], *_WORD_ENDS))
    return next(filter(None, cuts), None) or inside.index(0, start + size)


def spaced_out(text: str) -> str:
    """Put spaces around each character of a script that has none, so that it counts as a word."""
    return WITHOUT_SPACES.sub(r" \g<0> ", text)
