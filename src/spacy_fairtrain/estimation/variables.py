"""Reading a table's columns as the variables of a formula."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..audit.groups import as_text, coded
from ..display.formatting import counted
from ..errors import InputError, listing, unknown
from ..fields.bins import group_order, is_bin_name
from ..fields.scales import FAR_OFF, Scale, is_no_value
from ..fields.values import common_spellings, find_name, parse_numbers, spelling_key
from ..messages import Message
from ..tasks.counts import Array

_MOST_LEVELS = 100
_MOST_DATES = 50_000


class Variables(NamedTuple):
    """A formula's columns other than the machine-labelled one. Incomplete rows are left out."""

    corpus: pd.DataFrame
    sample: pd.DataFrame
    rows: Array
    sample_rows: Array
    reference: Mapping[str, object] | None
    """The user's reference levels. With None they are the first in order, as in statsmodels."""

    @classmethod
    def read(
        cls, cells: pd.DataFrame, sample_rows: Array, texts: int, decimal: str | None,
        notes: list[Message], *, categories: Collection[str] = (),
        reference: Mapping[str, object] | None = None,
    ) -> "Variables":  # fmt: skip
        """Read `cells`, whose first rows are the corpus's `texts`, and whose others are sampled."""
        columns = {x: _variable(x, cells[x], decimal, notes, x in categories) for x in cells}
        frame = pd.DataFrame(columns, index=pd.RangeIndex(len(cells)))
        lacks = frame[:texts].isna()
        cases = []
        for name, count in lacks.sum().items():
            if count == texts:
                raise InputError(f"No text has a value for {name!r}, which the formula names.")
            if count:
                cases.append(f"{counted(count, 'text')} with no known {name}")
        if cases:
            in_all = f", or {lacks.any(axis=1).sum():,} different texts in all" * (len(cases) > 1)
            sentence = f"The regression leaves out {' and '.join(cases)}{in_all}."
            notes.append(Message("rows_left_out", sentence, "warning"))
        places = np.arange(texts), np.arange(len(sample_rows))
        return cls(frame[:texts], frame.iloc[sample_rows], *places, reference).without({})

    def without(self, levels: Mapping[str, Sequence[Any]]) -> "Variables":
        """Leave out the rows that are incomplete, or have one of these levels."""
        is_kept = self.corpus.notna().all(axis=1).to_numpy(copy=True)
        for name, own in levels.items():
            is_kept &= ~self.corpus[name].isin(own).to_numpy()
        corpus, sample = self.corpus[is_kept].copy(), self.sample.copy()
        for name in corpus.select_dtypes("category"):
            sizes = corpus[name].value_counts(sort=False)
            order = self.in_order(name, sizes[sizes > 0].to_dict())
            for frame in (corpus, sample):
                frame[name] = frame[name].cat.set_categories(order)
        is_whole = sample.notna().all(axis=1).to_numpy()
        rows = self.rows[is_kept], self.sample_rows[is_whole]
        return Variables(corpus, sample[is_whole], *rows, self.reference)

    def in_order(self, name: str, sizes: Mapping[Any, float]) -> list[Any]:
        """Put a variable's reference level first: the user's choice, or else the largest."""
        if self.reference is None or not sizes:
            return sorted(sizes)
        levels = sorted(sizes, key=lambda level: group_order(str(level)))
        first = max(levels, key=sizes.__getitem__)
        if key := find_name(name, self.reference):
            wanted = as_text(self.reference[key])
            known = {spelling_key(as_text(level)): level for level in levels}
            # A bin is the reference of the counts, which are binned where the formula is not.
            if spelling_key(wanted) not in known and not is_bin_name(wanted):
                raise unknown(f"reference group in {name} called", wanted, map(str, levels))
            first = known.get(spelling_key(wanted), first)
        return [first, *(level for level in levels if level != first)]


def _variable(
    name: str, cells: pd.Series, decimal: str | None, notes: list[Message], is_category: bool
) -> Any:
    """Read a column as numbers, as years, or else as categories. What is unknown is missing."""
    is_numeric = pd.api.types.is_numeric_dtype(cells)
    if is_numeric and is_category:
        return pd.Categorical(cells)
    if is_numeric and (cells.dtype.kind == "b" or cells[:20_000].nunique() > 2000):
        return cells.to_numpy(dtype=float, na_value=np.nan)
    column = coded(cells)
    values = [value for value in column.names if not is_no_value(value)]
    decimal = "." if is_numeric else decimal
    if len(values) > _MOST_DATES and len(numbers := parse_numbers(values, decimal)) == len(values):
        return np.array([numbers.get(value, np.nan) for value in column.names])[column.codes]
    scale = Scale(values, decimal)
    are_groups = all(map(is_bin_name, values)) and (is_category or not scale.is_dates)
    if scale.is_evident and not are_groups:
        scale.require(name, "cannot be a variable")
        middles = {value: place.middle for value, place in scale.places.items()}
        if scale.is_dates and (far := sorted(scale.outliers(column.counts()))):
            sentence = f"{name} = {listing(far, 5)} {FAR_OFF}, and counts as not known."
            notes.append(Message("dates_far_off", sentence, "warning"))
            middles |= dict.fromkeys(far, np.nan)
        years = pd.Series([middles.get(value, np.nan) for value in column.names])
        if is_category:
            whole = years.astype("Int64") if not (years.dropna() % 1).any() else years
            codes, numbers_found = pd.factorize(whole, sort=True)
            return pd.Categorical.from_codes(codes[column.codes], numbers_found.tolist())
        return years.to_numpy()[column.codes]
    _refuse_stray_words(name, values, decimal)
    counts = column.counts()
    spellings = common_spellings({value: counts[value] for value in column.names if value.strip()})
    levels = sorted(set(spellings.values()), key=group_order)
    if len(levels) > _MOST_LEVELS:
        raise InputError(
            f"{name!r} has {len(levels):,} values, such as {listing(levels, 3)}: too many for a "
            "formula.",
            "If it names authors or sources, give it as the unit.",
        )
    if len(levels) < len(spellings):
        sentence = f"Values of {name} that differ only in case or spacing count as one."
        notes.append(Message("levels_joined", sentence))
    codes = [levels.index(spellings[x]) if x in spellings else -1 for x in column.names]
    return pd.Categorical.from_codes(np.array(codes)[column.codes], levels)


def _refuse_stray_words(name: str, values: Collection[str], decimal: str | None) -> None:
    """Keep a few slips in a column of numbers from turning every number into a category."""
    numbers = parse_numbers(values, decimal)
    if len(numbers) > 4 and len(numbers) > 2 * (len(values) - len(numbers)) > 0:
        words = [value for value in values if value not in numbers]
        raise InputError(
            f"{name!r} holds numbers, but also {listing(words, 5)}.",
            "Correct these values, or leave them empty.",
        )


def are_years(values: pd.Series) -> bool:
    """Tell whether a variable that has been read is a date, by its name and its range."""
    is_called_so = re.search(
        r"(?i)year|date|decade|period|jahr|datum|ann[eéo]|año", str(values.name)
    )
    return bool(
        is_called_so and values.dtype == float and 500 <= values.min() <= values.max() < 2200
    )
