"""Sharing out blocks among the parts of a split, by their size, labels and groups."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray
from spacy.tokens import Doc

from ..config.corpus_file import CorpusFile
from ..errors import InputError
from ..fields.bins import MISSING
from ..schema import LABEL_STRATUM, meta_of
from ..storage.files import digest

Stratum = tuple[str, str]
"""What is balanced: ("(label)", "PER"), ("gender", "female") or SIZE."""
SIZE: Stratum = ("(all)", "size")
TOLERANCE = 0.05
"""How far a part's share of the corpus may lie from its target."""
# How much the parts' sizes count against one label. Many labels that each sit in a few units
# pull them all into the largest part, so the weight rises until the shares hold.
_SIZE_WEIGHTS = (3, 12, 50, 200, 1000, 10_000)
_MOST_CROSSED = 200

Table = NDArray[np.float64]
_CANDIDATES = 256
_PATIENCE = 40
_MOST_ROUNDS = 3000


def strata_of(docs: Sequence[Doc], corpus: CorpusFile) -> list[Counter[Stratum]]:
    """Count how much of each label and group each Doc holds."""
    task = corpus.task_kind
    for attribute in corpus.groups:
        if len(groups := {meta_of(doc).get(attribute) for doc in docs}) > corpus.max_groups:
            raise too_many_groups(attribute, len(groups), corpus.max_groups)
    strata = []
    for doc, names in zip(docs, task.strata(docs), strict=True):
        own = [(attribute, meta_of(doc).get(attribute) or MISSING) for attribute in corpus.groups]
        sizes = Counter(dict.fromkeys([SIZE, *own], task.size(doc)))
        strata.append(Counter((LABEL_STRATUM, name) for name in names) + sizes)
    return strata


def varying(strata: Sequence[Counter[Stratum]]) -> dict[str, str]:
    """Return a digest of the values of the label, and of each attribute, if they are several."""
    values: dict[str, list[str]] = {}
    for name, value in sorted({stratum for held in strata for stratum in held} - {SIZE}):
        values.setdefault(name, []).append(value)
    return {name: digest(own)[:12] for name, own in values.items() if len(own) > 1}


def too_many_groups(attribute: str, count: int, most: int) -> InputError:
    return InputError(
        f"{attribute!r} has {count:,} values, and at most {most} groups can be compared.",
        "Name it as the `unit` instead, merge its values with `derive`, or raise `max_groups`.",
    )


def assign(
    blocks: Sequence[int],
    strata: Sequence[Counter[Stratum]],
    shares: Sequence[float],
    seed: int,
    *,
    labels_first: bool = True,
    fixed: Mapping[int, int] | None = None,
) -> list[int]:
    """Return the part of each Doc, given its block and its strata.

    With `labels_first`, every label reaches the first part if it can. `fixed` gives the part of
    those blocks that have one already.
    """
    rows = np.unique(blocks, return_inverse=True)[1].tolist()
    if (count := max(rows) + 1) < len(shares):
        raise InputError(
            f"There are only {count} separate unit(s), too few for {len(shares)} parts. "
            "Units that share a text, or a near-copy of one, count as one.",
            "Annotate more, or name a smaller `unit`. If the texts are alike because they follow "
            "one formula, set `split: {near_copies: ignore}`.",
        )
    columns = sorted({stratum for held in strata for stratum in held})
    amounts, labels_in_groups = _amounts(rows, strata, columns)
    label_columns = [n for n, stratum in enumerate(columns) if stratum[0] == LABEL_STRATUM]
    presence = np.delete(amounts, label_columns, axis=1) > 0
    # Labels within groups matter less than either alone. So does the number of units in a
    # group, on which the width of its intervals depends.
    importance = np.repeat(
        [1, 0.1, 0.3], [len(columns), labels_in_groups.shape[1], presence.shape[1]]
    )
    row_of = dict(zip(blocks, rows, strict=True))
    pinned = {row_of[block]: part for block, part in (fixed or {}).items()}
    if labels_first:
        other_empty_parts = set(range(1, len(shares))) - set(pinned.values())
        spare = count - len(pinned) - len(other_empty_parts)
        chosen = _one_block_for_each(amounts[:, label_columns], pinned, seed)
        pinned |= dict.fromkeys(chosen[:spare], 0)
    target_shares = np.asarray(shares) / sum(shares)
    table = np.hstack([amounts, labels_in_groups, presence])
    size_column = columns.index(SIZE)
    best_error, best = np.inf, np.zeros(count, dtype=int)
    for weight in _SIZE_WEIGHTS:
        importance[size_column] = weight
        parts = stratify(table, importance, list(target_shares), seed, pinned)
        error = share_error(np.bincount(parts, amounts[:, size_column]).tolist(), shares)
        if error < 0.9 * best_error:  # a small gain is not worth worse balance of the labels
            best_error, best = error, parts
        if best_error <= 1:
            break
    return [int(best[row]) for row in rows]


def can_fill(parts: int, blocks: int, fixed: Mapping[int, int]) -> bool:
    """Tell whether enough blocks are free for the parts that have no fixed one."""
    return blocks - len(fixed) >= parts - len(set(fixed.values()))


def share_error(sizes: Sequence[float], shares: Sequence[float]) -> float:
    """Measure how far the parts are from their shares. Up to 1 is close enough."""
    actual, target_shares = np.asarray(sizes) / sum(sizes), np.asarray(shares) / sum(shares)
    return float(
        np.max(np.abs(actual - target_shares) / np.minimum(TOLERANCE, 0.4 * target_shares))
    )


def _amounts(
    rows: Sequence[int], strata: Sequence[Counter[Stratum]], columns: list[Stratum]
) -> tuple[Table, Table]:
    """Sum up each block's strata, and its labels within each group."""
    column_of = {stratum: n for n, stratum in enumerate(columns)}
    amounts = np.zeros((max(rows) + 1, len(columns)))
    crossed: Counter[tuple[int, Stratum, Stratum]] = Counter()
    for row, held in zip(rows, strata, strict=True):
        groups = [stratum for stratum in held if stratum[0] != LABEL_STRATUM and stratum != SIZE]
        for stratum, amount in held.items():
            amounts[row, column_of[stratum]] += amount
            if stratum[0] == LABEL_STRATUM:
                crossed.update({(row, stratum, group): amount for group in groups})
    commonest = Counter(key[1:] for key in crossed).most_common(_MOST_CROSSED)
    pairs = {pair: n for n, (pair, _) in enumerate(commonest)}
    labels_in_groups = np.zeros((len(amounts), len(pairs)))
    for (row, label, group), amount in crossed.items():
        if (label, group) in pairs:
            labels_in_groups[row, pairs[label, group]] = amount
    return amounts, labels_in_groups


def _one_block_for_each(labels: Table, pinned: Mapping[int, int], seed: int) -> list[int]:
    """Draw free blocks until the first part has every label (column), the rarest first."""
    rng = np.random.default_rng(seed)
    in_first_part = [row for row, part in pinned.items() if part == 0]
    chosen: list[int] = []
    for column in sorted(labels.T, key=np.count_nonzero):
        free = np.setdiff1d(np.flatnonzero(column), list(pinned))
        if len(free) and not column[in_first_part + chosen].any():
            chosen.append(int(rng.choice(free)))
    return chosen


def stratify(
    amounts: NDArray[np.float64],
    importance: NDArray[np.float64],
    shares: Sequence[float],
    seed: int,
    pinned: Mapping[int, int],
) -> NDArray[np.intp]:
    """Return the part of each unit, given how much of each stratum (column) each unit (row) holds.

    It lessens the squared distance between each part's share of a stratum and its target: first by
    placing the units greedily in random order, then by moves and swaps. `pinned` gives the part
    of the units that may not move. No part stays empty.
    """
    rng = np.random.default_rng(seed)
    portions = amounts / np.maximum(amounts.sum(axis=0), 1e-12) * np.sqrt(importance)
    target_shares = np.asarray(shares)
    parts = np.full(len(amounts), -1)
    parts[list(pinned)] = list(pinned.values())
    held = np.array([portions[parts == part].sum(axis=0) for part in range(len(target_shares))])
    empty = sorted(set(range(len(target_shares))) - set(pinned.values()))
    for unit in rng.permutation(np.flatnonzero(parts < 0)):
        portion = portions[unit]
        part = (
            empty.pop()
            if empty
            else np.argmin((2 * held @ portion + portion @ portion) / target_shares)
        )
        parts[unit] = part
        held[part] += portion
    movable = np.setdiff1d(np.arange(len(parts)), list(pinned))
    sizes = np.bincount(parts, minlength=len(target_shares))
    idle = 0
    for _ in range(_MOST_ROUNDS if len(movable) else 0):
        first, second = rng.choice(movable, (2, _CANDIDATES))
        source, target = parts[first], parts[second]
        swap = (rng.random(_CANDIDATES) < 0.7) | (sizes[source] == 1)
        moved = portions[first] - portions[second] * swap[:, None]
        level = held / target_shares[:, None]
        slope = 2 * (level[target] - level[source])
        curvature = (1 / target_shares[source] + 1 / target_shares[target])[:, None]
        change = (moved * (slope + moved * curvature)).sum(axis=1)
        best = np.argmin(np.where(source == target, np.inf, change))
        if source[best] == target[best] or change[best] > -1e-7:
            idle += 1
            if idle == _PATIENCE:
                break
            continue
        idle = 0
        held[source[best]] -= moved[best]
        held[target[best]] += moved[best]
        parts[first[best]] = target[best]
        if swap[best]:
            parts[second[best]] = source[best]
        else:
            sizes[source[best]] -= 1
            sizes[target[best]] += 1
    return parts
