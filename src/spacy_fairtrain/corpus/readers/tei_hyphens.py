"""What a hyphen at a line's end means, by how the rest of the file is spelt."""

import re
from collections import Counter
from functools import cached_property
from itertools import pairwise
from typing import Any, Literal

from lxml import etree

from .tei_markup import NAME_ELEMENTS
from .xml import local_name

LETTERS = r"[^\W\d_](?:[^\W\d_]|[\u0300-\u036f])*"
HYPHENS = "-‐‑⸗=¬"
# After these, a hyphen stands for the rest of a word, as in "Ein- und Ausgang".
_CONJUNCTIONS = {"und", "vnd", "vnnd", "u", "oder", "bzw", "and", "or", "och", "eller"}
_WORDS_PER_DASH = 1000


class Spelling:
    """The words of one file. They are counted only if it has a broken one."""

    def __init__(self, root: Any) -> None:
        self.root = root

    def meaning(
        self, first: str, hyphen: str, second: str, *, is_one_word: bool
    ) -> Literal["break", "compound", "dash"]:
        """Tell what the hyphen between two lines is. `is_one_word` is what the markup says."""
        compound, whole = (self._counts[f"{first}{x}{second}".casefold()] for x in ("-", ""))
        if compound != whole:
            return "compound" if compound > whole else "break"
        if not (is_one_word or whole or hyphen == "¬"):
            is_word = second[0].isupper() or self._counts[second.casefold()] > 1
            if second in _CONJUNCTIONS or (hyphen == "-" and is_word and self._has_dashes):
                return "dash"
        return "compound" if second[0].isupper() and first[-1].islower() else "break"

    @cached_property
    def _text(self) -> str:
        # Tagging a name must not change the text, so its tags part no words.
        pieces = []
        for event, node in etree.iterwalk(self.root, events=("start", "end", "comment", "pi")):
            pieces.append("" if local_name(node) in NAME_ELEMENTS else "\0")
            pieces.append((node.text if event == "start" else node.tail) or "")
        return "".join(pieces)

    @cached_property
    def _counts(self) -> Counter[str]:
        """Count the words, and each two that a hyphen joins within a line."""
        written = Counter(re.findall(rf"{LETTERS}(?:[-‐‑⸗]{LETTERS})*", self._text.casefold()))
        counts: Counter[str] = Counter()
        for word, count in written.items():
            pieces = re.split("[-‐‑⸗]", word)
            for key in [*pieces, *map("-".join, pairwise(pieces))]:
                counts[key] += count
        return counts

    @cached_property
    def _has_dashes(self) -> bool:
        """Whether the file types a hyphen for a dash, as transcripts of handwriting do."""
        after_dashes = re.findall(r"\w(?:\s+-\s+|- )(\w+)", self._text)
        dashes = sum(word not in _CONJUNCTIONS for word in after_dashes)
        return dashes > self._counts.total() / _WORDS_PER_DASH
