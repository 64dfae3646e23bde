"""Blocks, which a split never cuts: units, joined wherever they share a text."""

from collections.abc import Sequence
from dataclasses import dataclass

from scipy.cluster.hierarchy import DisjointSet
from spacy.tokens import Doc

from ..tasks import Task
from .near_copies import editions, near_copies
from .settings import CorpusFile
from .ties import shares_texts, texts_in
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
    task = corpus.task_kind
    documents, texts = _shared_texts(docs, task) if shares_texts(task) else _documents(docs)
    by_text: dict[str, list[Document]] = {}
    for document, text in zip(documents, texts, strict=True):
        by_text.setdefault(text_key([text]), []).append(document)
    identical = [same for same in by_text.values() if len(same) > 1]
    families = []
    if corpus.split.near_copies == "together":
        families = _near_copy_families(documents, texts)
    if shares_texts(task):  # the two texts of a pair may well be nearly the same
        families = [each for each in families if len({d[0].user_data["unit"] for d in each}) > 1]
    names = sorted({doc.user_data["unit"] for doc in docs})
    units = DisjointSet(names)
    for first, *others in (*identical, *families):
        for other in others:
            units.merge(first[0].user_data["unit"], other[0].user_data["unit"])
    numbers: dict[str, int] = {}
    for name in names:
        numbers.setdefault(units[name], len(numbers))
    return Blocks([numbers[units[doc.user_data["unit"]]] for doc in docs], identical, families)


def _documents(docs: Sequence[Doc]) -> tuple[list[Document], list[str]]:
    """List the documents, and the text of each."""
    passages: dict[tuple[str, ...], Document] = {}
    for doc in docs:
        passages.setdefault((doc.user_data["id"], doc.user_data["unit"]), []).append(doc)
    documents = list(passages.values())
    return documents, ["".join(doc.text for doc in document) for document in documents]


def _shared_texts(docs: Sequence[Doc], task: Task) -> tuple[list[Document], list[str]]:
    """List each text of the questions or pairs once for every unit, with a Doc that has it."""
    held: dict[tuple[str, str], tuple[Document, str]] = {}
    for doc in docs:
        for text in texts_in(doc, task):
            held.setdefault((text_key([text]), doc.user_data["unit"]), ([doc], text))
    return [holder for holder, _ in held.values()], [text for _, text in held.values()]


def _near_copy_families(documents: list[Document], texts: list[str]) -> list[list[Document]]:
    # Two editions of a book are sampled at other places, so their samples would not show it.
    sketches = [document[0].user_data.get("book", {}).get("sketch", []) for document in documents]
    short = ["" if sketch else text for text, sketch in zip(texts, sketches, strict=True)]
    return [
        [documents[position] for position in family]
        for family in (*near_copies(short), *editions(sketches))
        if len({text_key([texts[position]]) for position in family}) > 1
    ]
