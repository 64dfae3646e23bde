"""Cutting a long text into passages, in the same way for training and for annotating.

The rules know no language's words. They cut where the signs of a name or a title are absent.
"""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from itertools import chain

# Thai, Lao, Tibetan, Burmese, Khmer, the Japanese syllables and the Chinese characters.
WITHOUT_SPACES = re.compile("[\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")

CUTS = "cuts"
"""A Doc whose user data have this key is cut at just these characters, which may be none."""

_LONGEST = 3
"""A sentence stays whole up to so many times the size of a passage."""
_WORD_REACH = 60
_NEARBY = 2000
_HYPHENS = {"-", "‐", "‑", "\u00ad", "¬", "⸗", "=", "־"}
_AFTER_ABBREVIATION = {".", "..", ":", ".:", ":."}

_EMPTY_LINE = r"\n[ \t\r]*\n\s*"
# Those of Chinese, Japanese, Indic scripts, Urdu, Armenian, Ethiopic, Tibetan, Burmese and Khmer.
_OTHER_STOPS = "。！？｡।॥۔։።፧།။។"
_STOP = re.compile(
    rf"[.!?…؟](?: ?[”’)\]]|[\"'»«“])*\s+|[{_OTHER_STOPS}]+[”’)\]」』）]*\s*|{_EMPTY_LINE}"
)
_PAUSE = re.compile(r"[;:,—–،؛]\s+|[，；：、]\s*|\n\s*")
_LINE_END = re.compile(r"\n\s*")
_SPACE = re.compile(r"[^\S\u00a0\u202f]\s*")  # a no-break space ties two words
# After a mark that parts words or syllables, and after a Japanese particle or ending.
_JOINT = re.compile(r"\s+|[\u200b་፡,;/—]|[\u3041-\u3096](?=[\u30a1-\u30fa\u3400-\u9fff])")
_NEXT_WORD = re.compile(r"\W{0,4}(\w*)")


def count_words(text: str) -> int:
    """Count the words between spaces. In a script without spaces, each character is one."""
    return len((text if text.isascii() else WITHOUT_SPACES.sub(" x ", text)).split())


def spaced_out(text: str) -> str:
    """Put spaces around each character of a script that has none, so that it counts as a word."""
    return WITHOUT_SPACES.sub(r" \g<0> ", text)


def cut_text(
    text: str,
    size: int,
    keep_whole: Sequence[tuple[int, int]] = (),
    sentence_starts: Sequence[int] = (),
) -> Iterator[tuple[int, int]]:
    """Cut a text into passages of about `size` characters, leaving nothing out.

    A cut inside a span of `keep_whole` is left out, and moves no other cut. So a text is cut at
    the same places with its annotations as without them.
    """
    inside = bytearray(len(text) + 1)
    for first, last in keep_whole:
        inside[first + 1 : last] = b"\1" * (last - first - 1)
    start = cut = 0
    while (cut := passage_end(text, cut, size, sentence_starts)) < len(text):
        if not inside[cut]:
            yield start, cut
            start = cut
    yield start, len(text)


def passage_end(text: str, start: int, size: int, sentence_starts: Sequence[int] = ()) -> int:
    """Return where the passage that begins at `start` ends.

    That is the last sentence end that fits, or else the next. A sentence that is too long is
    cut between words.
    """
    first, aim, limit = start + size // 8, start + size, start + _LONGEST * size
    if aim >= len(text):
        return len(text)

    gap = cache(partial(_Gap, text))  # several rules look at each

    def best(cuts: Sequence[int], suits: Callable[[_Gap], bool]) -> int | None:
        fitting = bisect_right(cuts, aim)
        nearest_first = chain(reversed(cuts[:fitting]), cuts[fitting:])
        return next((cut for cut in nearest_first if suits(gap(cut))), None)

    def by_rules(rules: Sequence[_Rule]) -> int | None:
        for pattern, suits in rules:
            ends = (match.end() for match in pattern.finditer(text, first, limit))
            if cut := best([end for end in ends if end < limit], suits):
                return cut
        return None

    # A file's own sentences were mostly found by a program, which also stops at "Mr."
    given = sentence_starts[
        bisect_right(sentence_starts, first) : bisect_right(sentence_starts, limit)
    ]
    if cut := best(given, _Gap.likely_ends_a_sentence) or by_rules([_SURE_END]):
        return cut
    if limit >= len(text):  # so a passage that is cut again stays as it is
        return len(text)
    cut = by_rules([_LIKELY_END]) or best(given, _Gap.follows_no_initial)
    cut = cut or by_rules(_WITHIN_A_SENTENCE)
    return cut or _between_letters(text, aim, limit)


class _Gap:
    """A place where a text could be cut, with the words on its two sides."""

    def __init__(self, text: str, at: int) -> None:
        self.text, self.at = text, at
        left = text[max(0, at - _WORD_REACH) : at]
        end = len(left)
        while end and not _is_in_a_word(left[end - 1]):
            end -= 1
        start = end
        while start and _is_in_a_word(left[start - 1]):
            start -= 1
        word = left[start:end]
        self.between, self.marks = left[end:], left[end:].strip()
        # Decomposed, since a Korean syllable is one character and several letters.
        self.letters = sum(map(str.isalpha, unicodedata.normalize("NFD", word)))
        self.follows_capital = any(map(str.isupper, word))
        following = _NEXT_WORD.match(text, at, at + _WORD_REACH)
        self.next_word = following[1] if following else ""
        self.precedes_capital = self.next_word[:1].isupper()

    def parts_no_word(self) -> bool:
        """Tell that no word is hyphenated here, at the end of a line or of a page."""
        return not (self.marks in _HYPHENS and self.between.startswith(self.marks))

    def may_be_in_a_name(self) -> bool:
        """Tell whether the last word may be a first name or a title: Dr., Honble., Wm: or prof."""
        if self.marks in _AFTER_ABBREVIATION:
            return self.follows_capital or self.letters < (5 if self.precedes_capital else 4)
        return self.follows_capital and not self.marks

    def surely_ends_a_sentence(self) -> bool:
        goes_on = self.next_word[:1].islower()
        return self.parts_no_word() and not self.may_be_in_a_name() and not goes_on

    def likely_ends_a_sentence(self) -> bool:
        """Accept a doubtful stop if the next word has its capital only here, as "The" has."""
        if not self.may_be_in_a_name():
            return self.parts_no_word()
        if not self.marks:
            return self.between.count("\n") > 1
        if self.letters < (5 if self.follows_capital else 2) or not self.precedes_capital:
            return False
        nearby = self.text[max(0, self.at - _NEARBY) : self.at + _NEARBY]
        return f" {self.next_word.lower()} " in nearby

    def follows_plain_word(self) -> bool:
        """Look for small letters. Short words do not count, since de and von stand in names."""
        return self.letters > 3 and not self.follows_capital and self.parts_no_word()

    def is_between_plain_words(self) -> bool:
        return self.follows_plain_word() and not self.precedes_capital

    def precedes_no_name(self) -> bool:
        return not self.precedes_capital and not self.may_be_in_a_name() and self.parts_no_word()

    def follows_no_initial(self) -> bool:
        return self.parts_no_word() and not (self.marks in _AFTER_ABBREVIATION and self.letters < 5)


_Rule = tuple[re.Pattern[str], Callable[[_Gap], bool]]
_SURE_END: _Rule = (_STOP, _Gap.surely_ends_a_sentence)
_LIKELY_END: _Rule = (_STOP, _Gap.likely_ends_a_sentence)
# From the safest place to the least safe.
_WITHIN_A_SENTENCE: list[_Rule] = [
    (_PAUSE, _Gap.follows_plain_word),
    (_SPACE, _Gap.is_between_plain_words),
    (_PAUSE, _Gap.precedes_no_name),
    (_SPACE, _Gap.follows_plain_word),
    (_LINE_END, _Gap.follows_no_initial),
    (_STOP, _Gap.follows_no_initial),
    (_PAUSE, _Gap.follows_no_initial),
    (_SPACE, _Gap.follows_no_initial),
    (_JOINT, _Gap.parts_no_word),
]


def _is_in_a_word(character: str) -> bool:
    return character.isalnum() or _is_accent(character)


def _is_accent(character: str) -> bool:
    return unicodedata.category(character).startswith("M")


def _between_letters(text: str, aim: int, limit: int) -> int:
    """Cut where nothing marks the words: not before an accent, nor inside a number or "London"."""

    def is_free(at: int) -> bool:
        pair = text[at - 1 : at + 1]
        is_one_word = pair.isalnum() and not WITHOUT_SPACES.search(pair)
        return not is_one_word and not _is_accent(text[at])

    return next(filter(is_free, range(aim, limit)), aim)
