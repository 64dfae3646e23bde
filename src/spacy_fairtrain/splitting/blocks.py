"""Blocks, which a split never cuts: units, joined wherever they share a text."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from scipy.cluster.hierarchy import DisjointSet
from spacy.tokens import Doc

from ..config.corpus_file import CorpusFile
from ..copies.near_duplicates import Copies, CopyFinder
from ..copies.shingles import commonness
from ..corpus.shared_texts import text_key, texts_in

Document = list[Doc]
"""The passages of one document, or of one run of its sentences."""
Family = list[Document]

_LARGEST_SHARE_OF_A_NOTICE = 0.1


@dataclass
class Blocks:
    numbers: list[int]
    """The block of each Doc."""
    identical: list[Family]
    near_copies: list[Family]
    """The families of texts that are nearly, but not all exactly, the same."""
    untied: list[Doc]
    """Docs with copies in other blocks, since joining all those would leave little to split."""


def find_blocks(docs: Sequence[Doc], corpus: CorpusFile) -> Blocks:
    """Join the units that share a text or a near-copy of one. The Docs must have their units."""
    by_text = _by_text(docs, corpus)
    versions = [documents for _, documents in by_text]
    copies = _copies(by_text) if corpus.split.seeks_near_copies else Copies([], [], {})
    identical = [documents for documents in versions if len(documents) > 1]
    near = [[document for n in family for document in versions[n]] for family in copies.families]
    untied = [document for n in copies.chained for document in versions[n]]
    sizes = Counter[str]()
    for doc in docs:
        sizes[doc.user_data["unit"]] += len(doc)
    if corpus.task_kind.shares_texts:  # the two texts of a pair may well be nearly the same
        near = [family for family in near if len(_units(family)) > 1]
    else:
        untied += (each for f in (*identical, *near) if _is_notice(f, sizes) for each in f)
        identical = [family for family in identical if not _is_notice(family, sizes)]
        near = [family for family in near if not _is_notice(family, sizes)]
    units = DisjointSet(sizes)
    for first, *others in map(_units, (*identical, *near)):
        for other in others:
            units.merge(first, other)
    numbers: dict[str, int] = {}
    for name in sorted(sizes):
        numbers.setdefault(units[name], len(numbers))
    return Blocks(
        [numbers[units[doc.user_data["unit"]]] for doc in docs],
        identical,
        near,
        [doc for document in untied for doc in document],
    )


def _units(family: Family) -> set[str]:
    return {document[0].user_data["unit"] for document in family}


def _is_notice(family: Family, sizes: Counter[str]) -> bool:
    """Tell whether a text is a small part of many units, as a library's notice or a blank page."""
    units, size = _units(family), sum(len(doc) for document in family for doc in document)
    is_small = size <= _LARGEST_SHARE_OF_A_NOTICE * sum(sizes[unit] for unit in units)
    return is_small and len(units) >= commonness(len(sizes))


def _by_text(docs: Sequence[Doc], corpus: CorpusFile) -> list[tuple[str, Family]]:
    """List each different text, with the documents that have it.

    Of questions and pairs, one Doc stands for all those of its unit that have the text.
    """
    task = corpus.task_kind
    held: dict[tuple[str, str], tuple[Document, list[str]]] = {}
    for doc in docs:
        unit = doc.user_data["unit"]
        if task.shares_texts:
            for text in texts_in(doc, task):
                held.setdefault((text_key([text]), unit), ([doc], [text]))
        else:
            document, texts = held.setdefault((doc.user_data["id"], unit), ([], []))
            document.append(doc)
            texts.append(doc.text)
    by_key: dict[str, tuple[str, Family]] = {}
    for document, texts in held.values():
        by_key.setdefault(text_key(texts), ("".join(texts), []))[1].append(document)
    return list(by_key.values())


def _copies(by_text: Sequence[tuple[str, Family]]) -> Copies:
    """Find the near-copies. Books were compared while they were whole, in `convert`."""
    of_books: dict[str, list[int]] = {}
    for number, (_, documents) in enumerate(by_text):
        if family := documents[0][0].user_data.get("family"):
            of_books.setdefault(family, []).append(number)
    short = ("" if "book" in documents[0][0].user_data else text for text, documents in by_text)
    with CopyFinder(short) as finder:
        copies = finder.copies()
    copies.families.extend(family for family in of_books.values() if len(family) > 1)
    return copies
