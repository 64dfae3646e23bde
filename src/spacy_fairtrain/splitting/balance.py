"""What a split cannot give: its shares, and every label in every set."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from ..config.corpus_file import SPLITS
from ..errors import listing
from ..messages import RERUN, Command, Message
from .assignment import SIZE, Stratum, share_error
from .blocks import Blocks
from .stable_split import START_AFRESH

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
    largest, command = max(by_block.values()) / sum(sizes), None
    if largest >= min(shares):
        command = Command("crossval")
        cause = (
            f"each {unit} stays whole, and there are {len(by_block)}, of which the largest holds "
            f"{largest:.0%} of the corpus. Name a smaller `unit`, annotate more, or use `crossval`."
        )
        if blocks.near_copies:
            cause += (
                " Units that share a near-copy count as one. If the texts only follow one formula, "
                "set `split: {near_copies: ignore}`."
            )
    elif has_history:
        cause = f"units stay in the sets that they were in before. Add more, or {START_AFRESH}."
    else:
        command = RERUN
        cause = (
            "every label must reach the training set, and many occur in very few units. Merge or "
            "leave out rare labels with `labels`."
        )
    actual, asked = ("/".join(f"{100 * n / sum(x):.0f}" for n in x) for x in (sizes, shares))
    sentence = f"WARNING: the shares cannot be held, and are {actual} in place of {asked}: {cause}"
    return [Message("shares_missed", sentence, "warning", command)]


def sets_of_one_class(balance: Balance) -> Iterator[Message]:
    labels = [row for row in balance if row["attribute"] == "label"]
    for name in SPLITS:
        if len(labels) > 1 and sum(row[name] > 0 for row in labels) == 1:
            fact = f"all texts of the {name} set have one class"
            sentence = f"WARNING: {fact}, so its scores say nothing of others."
            yield Message("set_of_one_class", sentence, "warning")


def too_rare(balance: Balance) -> Iterator[Message]:
    """Name the labels and groups that a set lacks."""
    for name in SPLITS:
        if absent := [f"{row['attribute']} {row['value']}" for row in balance if not row[name]]:
            yield Message("too_rare", f"Too rare to reach the {name} set: {listing(absent, 30)}.")


def copies_kept_together(blocks: Blocks) -> Iterator[Message]:
    kinds = {"identical texts": blocks.identical, "near-copies": blocks.near_copies}
    for kind, families in kinds.items():
        if names := [" = ".join(copy[0].user_data["id"] for copy in f[:2]) for f in families]:
            fact = f"{len(names)} text(s) occur more than once as {kind}, which are in the same set"
            yield Message("copies_kept_together", f"{fact}: {listing(names, 3)}.")
