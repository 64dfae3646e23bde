"""Attributes, from the values that users have to groups with one name each."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError, listing, unknown
from ..fields.bins import MISSING, Bins, automatic_bins, bin_values, group_order
from ..fields.scales import by_reason, unknown_dates
from ..fields.unit_names import same_names
from ..fields.values import common_spellings, require_name, spelling_key
from ..messages import Message
from ..metrics import ALL
from . import messages as auditing
from .stats.intervals import Array

CROSS = " × "
_CODE = re.compile(r"\s*|(?=.*\d)\S+")


@dataclass(frozen=True)
class Options:
    """What every audit can be told. `audit_table` describes each."""

    reference: Mapping[str, object] = field(default_factory=dict)
    intersections: Sequence[Sequence[str]] = ()
    bins: Mapping[str, Bins] = field(default_factory=dict)
    positive: object = None
    epsilon: float = 0.8
    max_groups: int = 50
    decimal: str | None = None
    rare_labels: Collection[str] = ()
    trends: Sequence[str] = ()
    adjust_for: Sequence[str] = ()
    spare_units: Mapping[str, Mapping[str, int]] | None = None

    def __post_init__(self) -> None:
        if not 0 < self.epsilon < 1:
            raise InputError(
                f"epsilon must lie between 0 and 1, and is {self.epsilon}.", "0.8 is usual."
            )

    @classmethod
    def among(cls, arguments: Mapping[str, Any]) -> "Options":
        """Take those of a function's arguments that are options, and were given."""
        names = arguments.keys() & cls.__dataclass_fields__
        return cls(**{name: arguments[name] for name in names if arguments[name] is not None})

    def fields(self, groups: Sequence[str]) -> list[str]:
        """List every field that an audit by these groups reads."""
        lists = (groups, self.adjust_for, self.trends)
        return list(dict.fromkeys(name for names in lists for name in as_names(names)))


@dataclass(frozen=True)
class Coded:
    """A column as numbers that point into its distinct values."""

    codes: Array
    names: list[str]
    unbinned: "Coded | None" = None
    """Where the values are bins already, the numbers or dates behind them."""

    def take(self, rows: Array) -> "Coded":
        return Coded(self.codes[rows], self.names, self.unbinned and self.unbinned.take(rows))

    def renamed(self, new_names: Sequence[str], order: Sequence[str] | None = None) -> "Coded":
        """Give each value a new name. Values that get the same one are merged."""
        names = list(order) if order is not None else sorted(set(new_names), key=group_order)
        index = {name: number for number, name in enumerate(names)}
        return Coded(np.array([index[name] for name in new_names], dtype=int)[self.codes], names)

    def is_known(self) -> Array:
        return np.asarray(np.array([name != MISSING for name in self.names])[self.codes])

    def counts(self, weights: Array | None = None) -> Counter[str]:
        counts: Counter[str] = Counter()
        for name, count in zip(
            self.names, np.bincount(self.codes, weights, len(self.names)).tolist(), strict=True
        ):
            counts[name] += int(count)
        return +counts


def whole(count: int) -> Coded:
    """Return the attribute whose one group holds all of so many items."""
    return Coded(np.zeros(count, dtype=int), [ALL])


def as_names(names: str | Sequence[str]) -> Sequence[str]:
    """Accept one name in place of a list of them."""
    return [names] if isinstance(names, str) else names


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, list | tuple | set | np.ndarray):
        return ";".join(sorted(map(as_text, value)))
    if pd.isna(value):
        return ""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return str(value).removesuffix(" 00:00:00")


def coded(values: Any) -> Coded:
    """Encode any column, with missing values as the empty string."""
    column = values if isinstance(values, pd.Series) else pd.Series(list(values), dtype=object)
    # pandas' own route through Python strings compares each with the missing value first.
    plain = (
        np.asarray(column.array) if getattr(column.dtype, "storage", None) == "python" else column
    )
    try:
        codes, distinct = pd.factorize(plain)
    except TypeError:  # lists of labels
        codes, distinct = pd.factorize(column.map(as_text))
    names = [as_text(value) for value in distinct]
    if len(codes) and codes.min() < 0:
        return Coded(np.where(codes < 0, len(names), codes), [*names, ""])
    return Coded(codes, names)


def unit_codes(name: str, column: Coded, notes: list[Message]) -> Array:
    """Give each unit a number, whatever its spelling. An item without one is its own unit."""
    # Codes such as "vol12" are seldom respelt, and there may be very many.
    same = same_names({value: 1 for value in column.names if not _CODE.fullmatch(value)})
    keys = [spelling_key(same.get(value, value)) for value in column.names]
    if joined := len(keys) - len(set(keys)):
        sentence = (
            f"{joined} spelling(s) of {name} differ from another only in case, accents, marks, "
            "initials or the order of words, and count as that one."
        )
        notes.append(Message("unit_spellings_joined", sentence))
    codes = pd.factorize(np.array(keys, dtype=object))[0][column.codes]
    lacking = np.array([not key for key in keys])[column.codes]
    if lacking.any():
        sentence = f"{lacking.sum()} item(s) have no {name}; each counts as a unit of its own."
        notes.append(Message("items_without_unit", sentence))
        codes[lacking] = len(keys) + np.arange(lacking.sum())
    return np.asarray(codes)


def make_groups(
    columns: Mapping[str, Coded], weights: Array | None, options: Options, notes: list[Message]
) -> dict[str, Coded]:
    bins = {require_name("group attribute", name, columns): b for name, b in options.bins.items()}
    attributes = {
        name: _settled(name, column, weights, bins.get(name), options.decimal, notes)
        for name, column in columns.items()
    }
    for names in options.intersections:
        parts = [attributes[require_name("group attribute", name, columns)] for name in names]
        combinations, codes = np.unique(
            np.array([part.codes for part in parts]), axis=1, return_inverse=True
        )
        titles = [
            CROSS.join(part.names[code] for part, code in zip(parts, row, strict=True))
            for row in combinations.T
        ]
        attributes[CROSS.join(names)] = Coded(codes.ravel(), titles)
    for name, attribute in attributes.items():
        if len(attribute.names) > options.max_groups:
            raise InputError(
                f"{name!r} has {len(attribute.names):,} values, such as "
                f"{listing(attribute.names, 3)}, "
                f"and at most {options.max_groups} groups are compared.",
                (
                    "If it names authors or sources, give it as the unit. Otherwise merge or bin "
                    "its values, or raise `max_groups` (on the command line, --max-groups)."
                ),
            )
    return attributes


def _settled(
    name: str,
    column: Coded,
    weights: Array | None,
    bins: Bins | None,
    decimal: str | None,
    notes: list[Message],
) -> Coded:
    """Give a column's values one spelling each, or put them in bins."""
    if column.unbinned and bins is not None:
        column = column.unbinned
    counts = column.counts(weights)
    if bins is None and not column.unbinned and (bins := automatic_bins(counts, decimal)):
        notes.append(Message("binned", f"{name} has {len(counts)} values, which were put in bins."))
    reasons: dict[str, str] = {}
    if bins is None:
        spellings = common_spellings(counts)
        if changed := {old: new for old, new in spellings.items() if new and old != new}:
            notes.append(auditing.group_spellings_joined(name, changed))
        reasons = {} if column.unbinned else unknown_dates(counts, decimal)
        spellings |= dict.fromkeys(reasons, "")
    else:
        spellings = bin_values(name, list(counts), bins, decimal, reasons)
    for reason, values in by_reason(reasons, counts).items():
        sentence = (
            f"{sum(values.values()):,} text(s) are in the group (missing), since their {name} "
            f"{reason}: {listing(values, 5)}."
        )
        notes.append(Message("counted_as_missing", sentence))
    return column.renamed([spellings[value] or MISSING for value in column.names])


def reference_of(name: str, attribute: Coded, sizes: Array, options: Options) -> int:
    """Return the number of the reference group: the user's choice, or else the largest."""
    if name in options.reference:
        wanted = as_text(options.reference[name])
        keys = [spelling_key(group) for group in attribute.names]
        if (key := spelling_key(wanted)) not in keys:
            raise unknown(f"reference group in {name} called", wanted, attribute.names)
        return keys.index(key)
    has_value = np.array([MISSING not in group for group in attribute.names])
    return int(np.argmax(np.where(has_value, sizes, -1)))
