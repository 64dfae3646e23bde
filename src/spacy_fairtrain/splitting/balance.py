"""What a split cannot give: its shares, and every label in every set."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from ..config.corpus_file import SPLITS
from ..messages import Message
from . import messages as sentences
from .assignment import SIZE, Stratum, share_error
from .blocks import Blocks, Family

Balance = list[dict[str, Any]]
"""A row for each label and group, with its amount in each set."""


def shares_missed(
    blocks: Blocks,
    strata: Sequence[Counter[Stratum]],
    sets: Sequence[str],
    shares: Sequence[float],
    unit: str,
    has_history: bool,
) -> list[Message]:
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


def sets_of_one_class(balance: Balance) -> list[Message]:
    labels = [row for row in balance if row["attribute"] == "label"]
    if len(labels) < 2:
        return []
    single = [name for name in SPLITS if sum(row[name] > 0 for row in labels) == 1]
    return [sentences.set_of_one_class(name) for name in single]


def too_rare(balance: Balance) -> list[Message]:
    """Name the labels and groups that a set lacks."""
    notes: list[Message] = []
    for name in SPLITS:
        if absent := [f"{row['attribute']} {row['value']}" for row in balance if not row[name]]:
            notes.append(sentences.too_rare(name, absent))
    return notes


def copies_kept_together(blocks: Blocks) -> list[Message]:
    kinds = (("identical texts", blocks.identical), ("near-copies", blocks.near_copies))
    return [sentences.copies_kept_together(kind, _names(each)) for kind, each in kinds if each]


def _names(families: list[Family]) -> list[str]:
    return [" = ".join(copy[0].user_data["id"] for copy in family[:2]) for family in families]
