"""How often the linker finds known links again, with their documents held out."""

import hashlib
import math
from collections.abc import Mapping, Sequence
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from ..schema import NIL
from .linker import Linker
from .lookup import Lookup
from .mentions import Document
from .register import Kind, Register

_FEWEST_LINKS, _FEWEST_DOCUMENTS = 50, 10
_FOLDS = 5


class Accuracy(NamedTuple):
    accuracy: float
    low: float
    high: float
    lookup: float
    links: int
    documents: int


def cross_validated(
    register: Register, documents: Sequence[Document], kinds: Mapping[str, Kind]
) -> Accuracy | None:
    """Return None if the known links are too few."""

    def is_known(link: str) -> bool:
        return link == NIL or link in register

    linked = [x for x in documents if any(is_known(each.link) for each in x.mentions)]
    links = sum(is_known(each.link) for document in linked for each in document.mentions)
    if links < _FEWEST_LINKS or len(linked) < _FEWEST_DOCUMENTS:
        return None
    linked.sort(key=lambda x: hashlib.sha256(repr((x.id, x.mentions)).encode()).digest())
    linkers = Linker(register, kinds=kinds), Lookup(register)
    tallies = []
    for fold in tqdm(range(_FOLDS), "Cross-validating", disable=None, delay=1, leave=False):
        held_out = linked[fold::_FOLDS]
        hidden = set(map(id, held_out))
        others = [x.without_links() if id(x) in hidden else x for x in documents]
        for linker in linkers:
            linker.fit(others)
        for document in held_out:
            gold = [each.link if is_known(each.link) else None for each in document.mentions]
            answers = [linker.link(document.without_links()) for linker in linkers]
            right = [sum(x.entity == y for x, y in zip(own, gold, strict=True)) for own in answers]
            tallies.append([*right, sum(map(bool, gold))])
    found, looked_up, sizes = np.array(tallies).T.tolist()
    low, high = interval(found, sizes)
    return Accuracy(sum(found) / links, low, high, sum(looked_up) / links, links, len(linked))


def interval(right: Sequence[int], sizes: Sequence[int]) -> tuple[float, float]:
    """Return Wilson's 95% interval, for as many mentions as the documents are worth."""
    count, total = len(sizes), sum(sizes)
    share = sum(right) / total
    squares = sum((own - share * size) ** 2 for own, size in zip(right, sizes, strict=True))
    variance = squares / total**2 * count / (count - 1)
    worth = min(total, share * (1 - share) / variance) if variance else count
    z = NormalDist().inv_cdf(0.975)
    z += (z**3 + z) / (4 * (count - 1))  # as Student's t, for few documents
    middle = (share + z**2 / (2 * worth)) / (1 + z**2 / worth)
    half = z * math.sqrt(share * (1 - share) / worth + z**2 / (4 * worth**2)) / (1 + z**2 / worth)
    return max(0, middle - half), min(1, middle + half)
