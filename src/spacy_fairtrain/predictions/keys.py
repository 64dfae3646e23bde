"""Finding the columns by which two tables name the same documents, whatever they are called."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from itertools import pairwise

from ..errors import InputError, listing
from ..fields.values import find_name, require_name, spelling_key
from .rows import ROW_IDS

Columns = Mapping[str, Sequence[str]]
ROW_NUMBER = "(row)"
"""The name for ids that a reader made of a file's name and a row's number."""

_FILE_ENDING = re.compile(r"(\.(gt|pred|txt|xml|ann|tsv|json))+$")
_NUMBER = re.compile(r"\d{1,20}([.,]\d{1,8})?(e\+\d\d?)?")
_PREFIX = re.compile(r"[^\W\d_]+([ _:-]|(?=\d))")
_INDEX_NAME = re.compile(r"(?i)column \d+|unnamed: \d+|index|idx|row|line|\(row\)")
_ID_NAME = re.compile(r"(?i)(^|[\W_])(id|no|nr|num|number|key|file|filename)\W*$")
_LONGEST_ID = 200
_NEARLY_ALL = 0.9
_NAME_THE_KEY = "Name the gold's key with --id, and that of the predictions with --predicted-id."
_OR_IN_ORDER = "If the rows do belong together as they stand, give --in-order."


def id_key(name: str) -> str:
    """Return a key that is equal for 007, 7.0 and 7, and for an id and its file, as 12.gt.txt."""
    if len(name) > _LONGEST_ID:
        return "".join(name.split())
    if name.isascii() and name.isdecimal():
        return name.lstrip("0") or "0"
    key = _FILE_ENDING.sub("", spelling_key(name))
    if _NUMBER.fullmatch(key):
        return f"{Decimal(key.replace(',', '.')).normalize():f}"
    return key


class _Column:
    def __init__(self, name: str, values: Sequence[str]) -> None:
        self.name, self.values = name, [value.strip() for value in values]
        self.counts = Counter(filter(None, self.values))

    @cached_property
    def keys(self) -> dict[str, str]:
        return {value: id_key(value) for value in self.counts}

    @cached_property
    def by_key(self) -> dict[str, str]:
        """Leaves out the values that only their exact spelling tells apart, as 07 and 7."""
        times = Counter(self.keys.values())
        return {key: value for value, key in self.keys.items() if times[key] == 1}

    @property
    def is_unique(self) -> bool:
        return len(self.counts) == self.counts.total()

    @property
    def is_nearly_unique(self) -> bool:
        rows = self.counts.total()
        return self.is_unique or len(self.counts) >= max(3, min(rows - 1, _NEARLY_ALL * rows))

    @cached_property
    def numbers(self) -> list[int]:
        """The values, if all are whole numbers."""
        values = (
            value.rpartition(":")[2] if self.name == ROW_NUMBER else value for value in self.values
        )
        numbers = []
        for key in map(id_key, values):
            if not key.isdecimal():
                return []
            numbers.append(int(key))
        return numbers

    @property
    def ascends(self) -> bool:
        return bool(self.numbers) and all(a < b for a, b in pairwise(self.numbers))

    @property
    def is_range(self) -> bool:
        """Whether it holds every number from 0 or 1 on, in any order."""
        first = min(self.numbers, default=2)
        return first < 2 and sorted(self.numbers) == list(range(first, first + len(self.values)))

    @cached_property
    def counts_rows(self) -> bool:
        return self.ascends and self.is_range

    @property
    def is_index(self) -> bool:
        return bool(_INDEX_NAME.fullmatch(self.name))

    @property
    def is_called_id(self) -> bool:
        return bool(_ID_NAME.search(self.name) or find_name(self.name, ROW_IDS))

    def without_prefix(self) -> "_Column | None":
        """Drop a word before every value, as in the `request-17` of a batch."""
        prefix = _PREFIX.match(next(iter(self.counts), ""))
        if not prefix or not all(value.startswith(prefix[0]) for value in self.counts):
            return None
        return _Column(self.name, [value.removeprefix(prefix[0]) for value in self.values])


@dataclass(frozen=True)
class Key:
    """A column on each side, and the values that they share."""

    gold: _Column
    predicted: _Column
    links: dict[str, str]
    """The gold's spelling of each predicted value that it has."""

    @classmethod
    def between(cls, gold: _Column, predicted: _Column) -> "Key":
        links = {value: value for value in predicted.counts if value in gold.counts}
        for value in predicted.counts.keys() - links.keys():
            if own := gold.by_key.get(predicted.keys[value]):
                links[value] = own
        return cls(gold, predicted, links)

    def __str__(self) -> str:
        if self.has_one_name:
            return repr(self.gold.name)
        return f"{self.gold.name!r} in the gold and {self.predicted.name!r} here"

    @property
    def predicted_ids(self) -> list[str]:
        return [self.links.get(value, value) for value in self.predicted.values]

    @cached_property
    def gold_rows(self) -> list[int | None]:
        """For each prediction, the position of its gold."""
        rows = {value: row for row, value in enumerate(self.gold.values) if value}
        return [rows.get(value) for value in self.predicted_ids]

    @property
    def has_one_name(self) -> bool:
        return bool(find_name(self.gold.name, [self.predicted.name]))

    @property
    def has_like_names(self) -> bool:
        names = (self.gold.name, self.predicted.name)
        return self.has_one_name or all(find_name(name, ROW_IDS) for name in names)

    @property
    def repeated(self) -> list[str]:
        return [value for value in self.links.values() if self.gold.counts[value] > 1]

    @property
    def follows_order(self) -> bool:
        """Whether it would pair the rows in order even if the predictions were renumbered."""
        return self.predicted.counts_rows and self.gold.ascends

    @property
    def is_plausible(self) -> bool:
        """Tell shared values from those that two unrelated columns have by chance."""
        share = len(self.links) / max(1, min(len(self.gold.counts), len(self.predicted.counts)))
        if self.has_like_names:
            return share > (0 if self.gold.is_called_id else 0.5)
        if self.predicted.counts_rows:  # which has any small number
            is_complete = len(self.links) == len(self.gold.values)
            is_called_id = self.predicted.is_called_id and (is_complete or self.gold.counts_rows)
            is_same_size = is_complete and len(self.links) == len(self.predicted.values)
            return share == 1 and not self.predicted.is_index and (is_called_id or is_same_size)
        return share >= (1 if self.predicted.numbers else _NEARLY_ALL)

    def contradicts(self, gold_rows: Sequence[int | None]) -> bool:
        """Tell whether a pairing puts rows together that have different values here."""
        return any(
            row is not None and value in self.links and self.links[value] != self.gold.values[row]
            for value, row in zip(self.predicted.values, gold_rows, strict=True)
            if row is None or self.gold.values[row]
        )


class Keys:
    """The possible keys between the gold and the predictions.

    `named` are the columns that the user chose on each side. With `may_repeat`, several rows of
    the predictions may be for one document.
    """

    def __init__(
        self,
        gold: Columns,
        predicted: Columns,
        named: tuple[str | None, str | None] = (None, None),
        *,
        may_repeat: bool = False,
    ) -> None:
        self.named, self.may_repeat = named, may_repeat
        self.gold, self.predicted = _chosen(gold, named[0]), _chosen(predicted, named[1])
        self.candidates = self._candidates(self.predicted)
        unmatched = (own for own in self.predicted if own.is_called_id or named[1])
        linked = [key.predicted for key in self.candidates]
        shortened = (own.without_prefix() for own in unmatched if own not in linked)
        self.candidates += self._candidates(list(filter(None, shortened)))

    def _candidates(self, predicted: Sequence[_Column]) -> list[Key]:
        keys = []
        for gold in self.gold:
            for own in predicted:
                could_be_key = gold.is_nearly_unique and (own.is_nearly_unique or self.may_repeat)
                if could_be_key or all(self.named) or Key(gold, own, {}).has_like_names:
                    key = Key.between(gold, own)
                    if key.links and (key.is_plausible or all(self.named)):
                        keys.append(key)
        return keys

    def best(self) -> Key | None:
        """Choose the key, and refuse where that is unclear. None leaves only the rows' order."""
        keys = [key for key in [*self.candidates, *self._combined()] if not key.repeated]
        keys = [key for key in keys if not (key.predicted.is_index and key.predicted.counts_rows)]
        if not self.may_repeat:
            keys = [key for key in keys if key.predicted.is_unique] or keys
        most = max((len(key.links) for key in keys), default=0)
        keys = sorted((k for k in keys if 2 * len(k.links) > most), key=lambda k: -len(k.links))
        telling = [key for key in keys if not key.follows_order]
        best = [key for key in telling if key.has_one_name] or telling or keys
        if not best:
            return None
        key, *rivals = [key for key in best if key.has_like_names] or best
        if not key.has_like_names:  # then a column of both sides' row numbers may be the key
            rivals += [
                other
                for other in keys
                if other.has_like_names and key.gold is other.gold and not other.gold.is_index
            ]
        for rival in rivals:
            if rival.contradicts(key.gold_rows):
                problem = f"Two keys pair the predictions differently: {key}, and {rival}."
                raise InputError(problem, _NAME_THE_KEY)
        if not all(self.named):
            self._check(key)
        return key

    def _combined(self) -> list[Key]:
        """Join the shared columns that are no key alone, such as a volume and a page."""
        parts = [key for key in self.candidates if key.has_one_name and key.repeated]
        if len(parts) < 2:
            return []
        name = " + ".join(key.gold.name for key in parts)
        sides = ([key.gold.values for key in parts], [key.predicted_ids for key in parts])
        gold, own = (_Column(name, list(map(", ".join, zip(*x, strict=True)))) for x in sides)
        key = Key.between(gold, own)
        is_complete = len(key.links) == min(len(gold.counts), len(own.counts))
        return [key] if is_complete else []

    def _check(self, key: Key) -> None:
        gold, own = key.gold, key.predicted
        if gold.is_range and own.is_range and min(gold.numbers) != min(own.numbers):
            raise InputError(
                f"As a key, {key} counts from {min(gold.numbers)} in the gold, and from "
                f"{min(own.numbers)} in the predictions.",
                f"Give both the same ids. {_OR_IN_ORDER}",
            )
        if key.follows_order:
            self._check_other_columns(key.gold_rows)
        elif own.counts_rows and not key.has_like_names and not self.named[1]:
            raise InputError(
                f"{own.name!r} may only number the rows, or it may hold the gold's {gold.name!r}.",
                f"If it is the key, name it with --predicted-id. {_OR_IN_ORDER}",
            )

    def check_order(self) -> None:
        """Refuse to pair rows in order where their columns show that this is, or may be, wrong."""
        sizes = [len(side[0].values) if side else 0 for side in (self.gold, self.predicted)]
        rows = [row if row < sizes[0] else None for row in range(sizes[1])]
        self._check_other_columns(rows)
        if any(key.gold.is_nearly_unique and not key.contradicts(rows) for key in self.candidates):
            return
        gold_ids = [each for each in self.gold if each.is_called_id and each.is_nearly_unique]
        for own in self.predicted:
            is_id = (own.is_called_id or own.is_index or self.named[1]) and own.is_nearly_unique
            numbered = own.without_prefix() or own
            if not is_id or not own.counts:
                continue
            has_namesake = any(Key(gold, own, {}).has_like_names for gold in gold_ids)
            if has_namesake or any(self.named) or not numbered.ascends:
                shown = gold_ids or [each for each in self.gold if each.counts and each.is_unique]
                gold = f"the gold's {shown[0].name!r} has {_first(shown[0])}" if shown else ""
                raise InputError(
                    "The predictions and the gold share no document, by id or by text: "
                    f"{gold or 'the gold has no ids'}, and {own.name!r} here has {_first(own)}.",
                    f"Check that the two belong together. {_NAME_THE_KEY} {_OR_IN_ORDER}",
                )

    def _check_other_columns(self, gold_rows: Sequence[int | None]) -> None:
        for key in self.candidates:
            is_reordered = Counter(filter(None, key.predicted_ids)) == key.gold.counts
            is_telling = is_reordered or (key.gold.is_nearly_unique and not key.follows_order)
            if is_telling and key.contradicts(gold_rows):
                why = "may only number the rows here"
                if key.repeated:
                    why = f"has {listing(key.repeated, 3)} more than once"
                raise InputError(
                    f"The rows are not in the gold's order, to judge by {key}. That is no key "
                    f"either, since it {why}.",
                    f"Give each text an id of its own in both files. {_NAME_THE_KEY} "
                    f"{_OR_IN_ORDER}",
                )


def _chosen(columns: Columns, name: str | None) -> list[_Column]:
    names = [require_name("column or key", name, columns)] if name else columns
    return [_Column(name, columns[name]) for name in names]


def _first(column: _Column) -> str:
    return listing(column.values[:3], 3)
