"""Units, which a split never cuts, and the texts that tie two units together."""

import hashlib
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

from spacy.tokens import Doc

from ..tasks import DOCUMENT_TASKS, meta_of

FEWEST_DOCUMENTS = 10
_RUNS = 50


def assign_units(docs: Sequence[Doc], unit: str | None, task: str) -> tuple[str, list[str]]:
    """Set `user_data["unit"]`. Returns what a unit is, and what the user should know about it."""
    ids = Counter(doc.user_data["id"] for doc in docs)
    if unit is None and task not in DOCUMENT_TASKS and len(ids) < min(FEWEST_DOCUMENTS, len(docs)):
        length, seen = math.ceil(len(docs) / _RUNS), Counter[str]()
        for doc in docs:
            name = doc.user_data["id"]
            doc.user_data["unit"] = f"{name}, run {seen[name] // length + 1}"
            seen[name] += 1
        return "run of sentences", [
            f"With only {len(ids)} document(s), runs of neighbouring sentences are the units. "
            "The scores then hold for more of these texts, and may be too high for other texts."
        ]
    lacking = set()
    for doc in docs:
        value = meta_of(doc).get(unit or "")
        doc.user_data["unit"] = value or (
            f"document {doc.user_data['id']}" if unit else doc.user_data["id"]
        )
        lacking |= set() if value else {doc.user_data["id"]}
    if unit is None:
        return "document", [
            (
                "No unit is named, so each document is one. If several documents share an author "
                "or a source, name that as the `unit`."
            )
        ]
    return unit, [
        f"{len(lacking)} document(s) have no {unit}; each is a unit of its own."
    ] if lacking else []


def text_key(pieces: Iterable[str]) -> str:
    """Equal for texts that differ only in case, spacing, punctuation or Unicode form."""
    text = unicodedata.normalize("NFKC", "".join(pieces)).casefold()
    return hashlib.sha256(
        (re.sub(r"[\s!-/:-@\[-`{-~‐-‧«»]+", "", text) or text).encode()
    ).hexdigest()[:24]


def identical_texts(docs: Sequence[Doc]) -> list[list[list[Doc]]]:
    """The sets of documents (or runs) that have the same text. Each is a list of its passages."""
    passages: dict[tuple[str, str], list[Doc]] = {}
    for doc in docs:
        passages.setdefault((doc.user_data["id"], doc.user_data["unit"]), []).append(doc)
    by_text: dict[str, list[list[Doc]]] = {}
    for document in passages.values():
        by_text.setdefault(text_key(doc.text for doc in document), []).append(document)
    return [same for same in by_text.values() if len(same) > 1]


def blocks_of(docs: Sequence[Doc]) -> list[int]:
    """For each Doc, the number of its block: its unit, with any unit that shares a text with it."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    units = {unit: n for n, unit in enumerate(sorted({doc.user_data["unit"] for doc in docs}))}
    ties = [(n, n) for n in units.values()] + [
        (units[same[0][0].user_data["unit"]], units[other[0].user_data["unit"]])
        for same in identical_texts(docs)
        for other in same[1:]
    ]
    graph = coo_array(([1] * len(ties), tuple(zip(*ties, strict=True))))
    _, blocks = connected_components(graph, directed=False)
    return [int(blocks[units[doc.user_data["unit"]]]) for doc in docs]
