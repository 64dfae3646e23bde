"""Blocks, which a split never cuts: units, joined wherever they share a text."""

from collections.abc import Sequence
from dataclasses import dataclass

from scipy.cluster.hierarchy import DisjointSet
from spacy.tokens import Doc

from .near_copies import editions, near_copies
from .settings import CorpusFile
from .units import text_key

Document = list[Doc]
"""The passages of one document, or of one run of its sentences."""


@dataclass
class Blocks:
    numbers: list[int]
    """The block of each Doc."""
    identical: list[list[Document]]
    near_copies: list[list[Document]]
    """The families of texts that are nearly, but not all exactly, the same."""


def find_blocks(docs: Sequence[Doc], corpus: CorpusFile) -> Blocks:
    """Join the units that share a text or a near-copy of one. The Docs must have their units."""
    documents = _documents(docs)
    by_text: dict[str, list[Document]] = {}
    for document in documents:
        by_text.setdefault(text_key(doc.text for doc in document), []).append(document)
    identical = [same for same in by_text.values() if len(same) > 1]
    families = _near_copy_families(documents) if corpus.split.near_copies == "together" else []
    names = sorted({doc.user_data["unit"] for doc in docs})
    units = DisjointSet(names)
    for first, *others in (*identical, *families):
        for other in others:
            units.merge(first[0].user_data["unit"], other[0].user_data["unit"])
    numbers: dict[str, int] = {}
    for name in names:
        numbers.setdefault(units[name], len(numbers))
    return Blocks([numbers[units[doc.user_data["unit"]]] for doc in docs], identical, families)


def _documents(docs: Sequence[Doc]) -> list[Document]:
    passages: dict[tuple[str, ...], Document] = {}
    for doc in docs:
        passages.setdefault((doc.user_data["id"], doc.user_data["unit"]), []).append(doc)
    return list(passages.values())


def _near_copy_families(documents: list[Document]) -> list[list[Document]]:
    texts = ["".join(doc.text for doc in document) for document in documents]
    # Two editions of a book are sampled at other places, so their samples would not show it.
    sketches = [document[0].user_data.get("book", {}).get("sketch", []) for document in documents]
    short = ["" if sketch else text for text, sketch in zip(texts, sketches, strict=True)]
    return [
        [documents[position] for position in family]
        for family in (*near_copies(short), *editions(sketches))
        if len({text_key([texts[position]]) for position in family}) > 1
    ]
