"""Deciding what each attribute is adjusted for: what the user names, and what it goes with."""

from collections.abc import Mapping, Sequence
from itertools import permutations
from typing import NamedTuple

import numpy as np
import pandas as pd

from .groups import CROSS, Coded
from .mentions import MentionAttribute
from .stats.intervals import Array
from .stats.unit_counts import Items

_CONFOUNDED = 0.25
"""The least association (Cramér's V) at which two attributes are adjusted for each other."""


class Adjustment(NamedTuple):
    attribute: str
    strata: Mapping[str, Coded]
    """The fields to hold equal."""
    is_asked: bool
    is_confounded: bool

    @property
    def name(self) -> str:
        return ", ".join(self.strata)


def plan_adjustments(
    attributes: Mapping[str, Coded],
    mentions: Sequence[MentionAttribute],
    strata: Mapping[str, Coded],
    items: Items,
) -> list[Adjustment]:
    """List the adjustments that were asked for, and one for each confounded pair of attributes."""
    plain = [name for name in attributes if CROSS not in name]
    confounded = [
        (name, other)
        for name, other in permutations(plain, 2)
        if association(attributes[name], attributes[other], items) >= _CONFOUNDED
    ]
    plans = {}
    for name in attributes:
        others = {field: strata[field] for field in strata if field not in name.split(CROSS)}
        if others:
            goes_with = any(
                association(attributes[name], field, items) >= _CONFOUNDED
                for field in others.values()
            )
            plans[name, *others] = Adjustment(name, others, True, goes_with)
    for name, other in confounded:
        plans.setdefault((name, other), Adjustment(name, {other: attributes[other]}, False, True))
    for mention in mentions if strata else ():
        of_spans = {name: field.take(mention.texts) for name, field in strata.items()}
        plans[mention.name, *strata] = Adjustment(mention.name, of_spans, True, False)
    return list(plans.values())


def association(first: Coded, second: Coded, items: Items) -> float:
    """Return Cramér's V with Bergsma's correction for chance, each unit counting once."""
    weights = _unit_shares(items) * first.is_known() * second.is_known()
    shape = (len(first.names), len(second.names))
    cells = np.bincount(first.codes * shape[1] + second.codes, weights, shape[0] * shape[1])
    table = cells.reshape(shape)
    table = table[table.any(axis=1)][:, table.any(axis=0)]
    count, sides = table.sum(), np.array(table.shape) - 1
    if min(sides) < 1 or count - 1 <= max(sides):
        return 0
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / count
    beyond_chance = ((table - expected) ** 2 / expected).sum() / count - sides.prod() / (count - 1)
    return float(np.sqrt(max(beyond_chance, 0) / min(sides - sides**2 / (count - 1))))


def _unit_shares(items: Items) -> Array:
    if items.units is None:
        return items.weights
    totals = pd.Series(items.weights).groupby(items.units).transform("sum")
    return np.asarray(items.weights / totals.to_numpy())
