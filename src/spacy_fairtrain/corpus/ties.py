"""The texts that tie Docs to each other, where a Doc is a question or a pair."""

from collections.abc import Sequence

from spacy.tokens import Doc

from ..doc_data import questions_of
from ..pairs import split_pair
from ..tasks import Task


def shares_texts(task: Task) -> bool:
    """Tell whether it is usual for several Docs to have a text in common."""
    return task.pairs or task.level == "question"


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
