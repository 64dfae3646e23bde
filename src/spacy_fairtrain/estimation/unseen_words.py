"""How many of a text's words occur nowhere in the annotated corpus."""

import re
from collections import Counter
from collections.abc import Iterable


class Vocabulary:
    """The words of some documents, each of which is given as a list of passages."""

    def __init__(self, documents: Iterable[list[str]]) -> None:
        frequencies = [
            Counter(word for text in passages for word in _words(text)) for passages in documents
        ]
        self.documents_with = Counter(word for words in frequencies for word in words)
        in_one_document = sum(
            times
            for words in frequencies
            for word, times in words.items()
            if self.documents_with[word] == 1
        )
        total = sum(words.total() for words in frequencies)
        self.usual_share_of_new = in_one_document / max(1, total)
        """The share of one document's words that the others lack."""

    def count_new(self, excerpt: str) -> tuple[int, int]:
        """Count an excerpt's words, and the new ones. Its first and last word may be cut."""
        words = _words(excerpt)[1:-1]
        return len(words), len(words) - sum(map(self.documents_with.__contains__, words))


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())
