"""Finding texts that are nearly the same, such as a reprint or another OCR of one page.

MinHash proposes pairs that share runs of letters, and an alignment of their words decides. Each
text is aligned with a bounded number of others, so the time grows about as the corpus does.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Indel
from tqdm import tqdm

FEWEST_LETTERS = 80
"""Shorter texts resemble each other by chance, and are tied only if they are identical."""
LEAST_SHARED = 0.85
"""The share of the shorter text that must stand in the longer one, misread or not."""
_LEAST_SHARED_OF_ITS_OWN = 0.75
_LEAST_LIKENESS_OF_MISREADING = 0.6
_SHINGLE = 10
_MOST_SHINGLES = 1000
_HASHES = 128
_FEWEST_EQUAL_HASHES = 3
_MOST_FAILURES = 3
_BOOK_SHINGLE = 24
_SKETCH = 200
_MOST_EDITIONS = 12
# A word, or one character of a script that is written without spaces.
_WORD = re.compile(
    r"[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]|[^\W_\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]+"
)


def near_copies(texts: Sequence[str]) -> list[list[int]]:
    """Return the families of near-copies, each as the positions of its texts."""
    from scipy.cluster.hierarchy import DisjointSet

    progress = tqdm(texts, "Looking for copies", unit=" texts", disable=None, delay=2, leave=False)
    positions, signatures = _signatures(progress)
    common_words = _common_words(texts)
    families = DisjointSet(positions)
    failures = dict.fromkeys(positions, 0)
    for first, second in _likely_pairs(signatures):
        pair = positions[first], positions[second]
        if min(failures[n] for n in pair) >= _MOST_FAILURES or families.connected(*pair):
            continue
        if is_near_copy(texts[pair[0]], texts[pair[1]], common_words):
            families.merge(*pair)
        else:
            for position in pair:
                failures[position] += 1
    return sorted(sorted(family) for family in families.subsets() if len(family) > 1)


def is_near_copy(first: str, second: str, common_words: Container[str] = ()) -> bool:
    """Tell whether nearly all of the shorter text stands in the longer one, misread or not.

    That must also be so without the `common_words`. Two entries on one printed form share most of
    their words, but not their names, and are no copies.
    """
    shorter, longer = sorted((_words(first), _words(second)), key=lambda w: sum(map(len, w)))
    letters = np.array([len(word) for word in shorter])
    shared = _shared_words(shorter, longer)
    own = np.array([word not in common_words for word in shorter])
    return bool(
        letters[shared].sum() >= LEAST_SHARED * letters.sum()
        and letters[shared & own].sum() >= _LEAST_SHARED_OF_ITS_OWN * letters[own].sum()
    )


def _shared_words(shorter: list[str], longer: list[str]) -> NDArray[np.bool]:
    """Mark the words that both texts have, and those that are misread between two such words."""
    shared = np.ones(len(shorter), dtype=bool)
    start = other_start = 0
    for block in Indel.opcodes(shorter, longer).as_matching_blocks():
        if block.size < 2 and 0 < block.a < len(shorter):
            continue  # one word alone is often equal by chance, at the wrong place
        ours, theirs = "".join(shorter[start : block.a]), "".join(longer[other_start : block.b])
        shared[start : block.a] = _is_misreading(ours, theirs)
        start, other_start = block.a + block.size, block.b + block.size
    return shared


def _is_misreading(ours: str, theirs: str) -> bool:
    """Tell whether `theirs` is much like `ours`, leaving aside a heading or ending that it adds."""
    size = len(ours)
    if size <= 2 and 0 < len(theirs) <= 3:  # too short to judge
        return True
    readings = {theirs[: 2 * size], theirs[:size], theirs[-size:]}
    least = _LEAST_LIKENESS_OF_MISREADING
    return any(Indel.normalized_similarity(ours, text, score_cutoff=least) for text in readings)


def _common_words(texts: Sequence[str]) -> set[str]:
    """Find the words that are in a fiftieth of the texts, and in ten at least."""
    sample = texts[:: 1 + len(texts) // 2000]
    spread = Counter(word for text in sample for word in set(_words(text[:20_000])))
    return {word for word, count in spread.items() if count >= max(10, len(sample) / 50)}


def _words(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFKC", text).casefold())


def _signatures(texts: Iterable[str]) -> tuple[list[int], NDArray[np.uint64]]:
    """Return the positions of the texts that are long enough, and a MinHash for each."""
    from datasketch import MinHash

    sketch = MinHash(_HASHES, hashfunc=int)
    positions, signatures = [], []
    for position, text in enumerate(texts):
        letters = "".join(_words(text))
        if len(letters) >= FEWEST_LETTERS:
            sketch.clear()
            sketch.update_batch(_shingles(letters))
            positions.append(position)
            signatures.append(sketch.digest())
    return positions, np.array(signatures, dtype="uint64").reshape(-1, _HASHES)


def book_sketch(text: str) -> list[int]:
    """Return a few hashes of a whole book, of which another edition of it shares many."""
    letters = re.sub(r"[\W_]+", "", text.casefold()).ljust(_BOOK_SHINGLE)
    hashes = _hashes(letters, _BOOK_SHINGLE)
    lowest = np.partition(hashes, min(len(hashes) - 1, 4 * _SKETCH))[: 4 * _SKETCH]
    return [int(value) for value in np.unique(lowest)[:_SKETCH]]


def editions(sketches: Sequence[Sequence[int]]) -> list[list[int]]:
    """Return the pairs of books that share much of their text, by their positions."""
    holders: dict[int, list[int]] = {}
    for position, sketch in enumerate(sketches):
        for value in sketch:
            holders.setdefault(value, []).append(position)
    # What many books share is a publisher's or a library's notice.
    rare = (books for books in holders.values() if len(books) <= _MOST_EDITIONS)
    shared = Counter(pair for books in rare for pair in combinations(books, 2))
    return sorted(list(pair) for pair, count in shared.items() if count >= _SKETCH // 8)


def _shingles(letters: str) -> list[int]:
    """Return the lowest hashes of the runs of letters: a sample that copies have in common."""
    lowest: list[int] = np.unique(_hashes(letters, _SHINGLE))[:_MOST_SHINGLES].tolist()
    return lowest


def _hashes(letters: str, length: int) -> NDArray[np.uint32]:
    """Hash every run of so many letters."""
    codes = np.frombuffer(letters.encode("utf-32-le"), dtype="uint32")
    hashes = np.zeros(len(codes) - length + 1, dtype="uint32")
    for offset in range(length):
        hashes = (hashes ^ codes[offset : offset + len(hashes)]) * np.uint32(2654435761)
    return hashes


def _likely_pairs(signatures: NDArray[np.uint64]) -> Iterator[tuple[int, int]]:
    """Yield pairs of rows that share hashes, first those whose shared hashes few others have."""
    count = len(signatures)
    rng = np.random.default_rng(0)
    codes, weights = [], []
    for column in signatures.T:
        # Only neighbours are paired, so a phrase that is in every text costs no more than another.
        order = np.lexsort((rng.random(count), column))
        _, bucket, sizes = np.unique(column[order], return_inverse=True, return_counts=True)
        same = np.flatnonzero(bucket[1:] == bucket[:-1])
        left, right = np.sort([order[same], order[same + 1]], axis=0)
        codes.append(left * count + right)
        weights.append(1 / sizes[bucket[same]])
    pairs, index = np.unique(np.concatenate(codes), return_inverse=True)
    ranked = pairs[np.argsort(-np.bincount(index, np.concatenate(weights)), kind="stable")]
    for start in range(0, len(ranked), 100_000):
        first, second = np.divmod(ranked[start : start + 100_000], count)
        alike = (signatures[first] == signatures[second]).sum(axis=1) >= _FEWEST_EQUAL_HASHES
        yield from zip(first[alike].tolist(), second[alike].tolist(), strict=True)
