"""Sharing out whole units among parts, each with its share of every label and group."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

_CANDIDATES = 256
_PATIENCE = 40
_MOST_ROUNDS = 3000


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
