"""How often the linker finds known links again, when they are hidden from it."""

import hashlib
import math
import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from ..schema import NIL
from .linker import Linker
from .lookup import Lookup
from .mentions import Document
from .own_ids import OwnIdsLinker
from .register import Register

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
    linker: Linker | OwnIdsLinker,
    documents: Sequence[Document],
    register: Register,
    *,
    by_document: bool,
) -> Accuracy | None:
    """Refit `linker` with each fifth of the known links hidden. Return None if they are too few.

    A known link helps most in its own document. So whole documents are hidden to speak for the
    documents that have none, and single links to speak for the other names of those that have.
    """
    # The order must not be the table's, which may be sorted by anything.
    documents = sorted(
        documents, key=lambda x: hashlib.sha256(repr((x.id, x.mentions)).encode()).digest()
    )
    known = {
        number: own
        for number, document in enumerate(documents)
        if (
            own := [
                at for at, x in enumerate(document.mentions) if x.link in register or x.link == NIL
            ]
        )
        if by_document or len(own) > 1
    }
    links = sum(map(len, known.values()))
    if links < _FEWEST_LINKS or len(known) < _FEWEST_DOCUMENTS:
        return None
    tallies = defaultdict[int, list[tuple[bool, bool]]](list)
    folds = _folds(known, by_document)
    for hidden in tqdm(folds, "Cross-validating", disable=None, delay=1, leave=False):
        shown = [_hiding(x, hidden[n]) if n in hidden else x for n, x in enumerate(documents)]
        lookup = Lookup(linker.fit(shown).register).fit(shown)
        for number, positions in hidden.items():
            linked, looked_up = linker.link(shown[number]), lookup.link(shown[number])
            for at in positions:
                gold = documents[number].mentions[at].link
                gold = gold if gold in linker.register else NIL  # an id that only this fold has
                tallies[number].append((linked[at].entity == gold, looked_up[at].entity == gold))
    found, by_lookup = np.array([np.sum(own, axis=0) for own in tallies.values()]).T.tolist()
    low, high = interval(found, list(map(len, tallies.values())))
    return Accuracy(sum(found) / links, low, high, sum(by_lookup) / links, links, len(known))


def _folds(known: dict[int, list[int]], by_document: bool) -> list[dict[int, set[int]]]:
    """Deal out the positions of each document's known links."""
    folds: list[dict[int, set[int]]] = [{} for _ in range(_FOLDS)]
    chance = random.Random(0)
    for first, (number, positions) in enumerate(known.items()):
        for turn, at in enumerate(chance.sample(positions, len(positions))):
            fold = first if by_document else first + turn
            folds[fold % _FOLDS].setdefault(number, set()).add(at)
    return folds


def _hiding(document: Document, positions: set[int]) -> Document:
    mentions = enumerate(document.mentions)
    return replace(
        document,
        mentions=tuple(replace(x, link="") if at in positions else x for at, x in mentions),
    )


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
