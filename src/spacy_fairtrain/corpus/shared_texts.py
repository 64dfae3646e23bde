"""Telling which Docs have a text in common, as copies, questions and pairs do."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable, Sequence

from spacy.tokens import Doc

from ..schema import questions_of
from ..tasks import Task
from ..text.pairs import split_pair


def text_key(pieces: Iterable[str]) -> str:
    """Return one key for all texts that differ only in case, spacing, marks or Unicode form."""
    text = unicodedata.normalize("NFKC", "".join(pieces)).casefold()
    return hashlib.sha256(
        (re.sub(r"[\s!-/:-@\[-`{-~‐-‧«»]+", "", text) or text).encode()
    ).hexdigest()[:24]


def texts_in(doc: Doc, task: Task) -> Sequence[str]:
    return split_pair(doc.text) if task.pairs else [doc.text]


def count_tokens(docs: Sequence[Doc]) -> int:
    """Count the tokens of some Docs, those of a text with several questions only once."""
    lengths = {doc.text if questions_of(doc) else n: len(doc) for n, doc in enumerate(docs)}
    return sum(lengths.values())


def first_relatives(keys: Sequence[Sequence[str]]) -> list[int]:
    """Return for each item the first one that it is tied to by a key, directly or by a chain."""
    from scipy.cluster.hierarchy import DisjointSet

    families = DisjointSet(range(len(keys)))
    holders: dict[str, int] = {}
    for position, own in enumerate(keys):
        for key in own:
            families.merge(holders.setdefault(key, position), position)
    first: dict[int, int] = {}
    return [first.setdefault(families[position], position) for position in range(len(keys))]
