"""What a split cannot give, or gives away: missed shares, rare labels and leaks."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from spacy.tokens import Doc

from ..notes import splitting as sentences
from .blocks import Blocks, Document
from .dealing import SIZE, Stratum, share_error
from .settings import SPLITS

Balance = list[dict[str, Any]]
"""A row for each label and group, with its amount in each set."""


def shares_missed(
    blocks: Blocks,
    strata: Sequence[Counter[Stratum]],
    sets: Sequence[str],
    shares: Sequence[float],
    unit: str,
    has_history: bool,
) -> list[str]:
    """Say why the sets could not get their shares, if they could not."""
    by_set: Counter[str] = Counter()
    by_block: Counter[int] = Counter()
    for block, held, name in zip(blocks.numbers, strata, sets, strict=True):
        by_set[name] += held[SIZE]
        by_block[block] += held[SIZE]
    sizes = [by_set[name] for name in SPLITS]
    if share_error(sizes, shares) <= 1:
        return []
    largest = max(by_block.values()) / sum(sizes)
    cause = sentences.labels_too_scattered()
    if largest >= min(shares):
        cause = sentences.units_too_large(
            unit, len(by_block), largest, has_near_copies=bool(blocks.near_copies)
        )
    elif has_history:
        cause = sentences.units_stay_in_their_sets()
    return [sentences.shares_missed(shares, sizes, cause)]


def sets_of_one_class(balance: Balance) -> list[str]:
    labels = [row for row in balance if row["attribute"] == "label"]
    if len(labels) < 2:
        return []
    single = [name for name in SPLITS if sum(row[name] > 0 for row in labels) == 1]
    return [sentences.set_of_one_class(name) for name in single]


def too_rare(balance: Balance) -> list[str]:
    """Name the labels and groups that a set lacks."""
    notes: list[str] = []
    for name in SPLITS:
        if absent := [f"{row['attribute']} {row['value']}" for row in balance if not row[name]]:
            notes.append(sentences.too_rare(name, absent))
    return notes


def leaks(docs: Sequence[Doc], blocks: Blocks, sets: Sequence[str], unit: str) -> list[str]:
    """Name the units and copies that a given split puts in several sets, or that stay together."""
    set_of = {id(doc): name for doc, name in zip(docs, sets, strict=True)}
    sets_of_unit: dict[str, set[str]] = {}
    for doc in docs:
        sets_of_unit.setdefault(doc.user_data["unit"], set()).add(set_of[id(doc)])
    notes: list[str] = []
    if shared := sorted(name for name, places in sets_of_unit.items() if len(places) > 1):
        notes.append(sentences.leak(unit, shared, is_unit=True))
    for kind, families in (
        ("identical texts", blocks.identical),
        ("near-copies", blocks.near_copies),
    ):
        parted = [
            family for family in families if len({set_of[id(copy[0])] for copy in family}) > 1
        ]
        if parted:
            notes.append(sentences.leak(kind, _names(parted)))
        elif families:
            notes.append(sentences.copies_kept_together(kind, _names(families)))
    return notes


def _names(families: list[list[Document]]) -> list[str]:
    return [" = ".join(copy[0].user_data["id"] for copy in family[:2]) for family in families]
