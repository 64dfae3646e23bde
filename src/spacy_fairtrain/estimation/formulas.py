"""Reading a model's formula, and a table's columns as its variables."""

import ast
import re
import warnings
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

import formulaic
import numpy as np
import pandas as pd
from formulaic.errors import FormulaicError

from ..audit.groups import coded
from ..errors import InputError, listing
from ..fields.bins import group_order, is_bin_name
from ..fields.scales import Scale, is_no_value
from ..fields.values import common_spellings, parse_numbers
from ..messages import Message
from ..tasks.counts import Array

_EXAMPLE = (
    'Write it as in "topic ~ year + gender", with a name that has spaces between `backticks`.'
)
_FUNCTIONS = (
    *("C", "I", "log", "log2", "log10", "exp", "center", "scale", "poly", "bs"),
    *("np.log", "np.log1p", "np.sqrt", "Treatment", "contr.treatment"),
)
_PLAIN = (
    *(ast.Expression, ast.Name, ast.Constant, ast.BinOp, ast.UnaryOp, ast.Compare, ast.keyword),
    *(ast.List, ast.operator, ast.unaryop, ast.cmpop, ast.expr_context),
)
_MOST_LEVELS = 100
_MOST_DATES = 50_000


class Formula:
    """A formula that holds only columns, arithmetic and a few functions, and so runs no code."""

    def __init__(self, text: str) -> None:
        self.text = " ".join(text.split())
        with self._explained():
            self.parsed: Any = formulaic.Formula(self.text)
            sides = [getattr(self.parsed, side, None) for side in ("lhs", "rhs")]
            if not all(isinstance(side, formulaic.SimpleFormula) for side in sides):
                raise InputError(f"The formula {self.text!r} needs one ~, and no |.", _EXAMPLE)
            self.left, self.right = (self._names(side) for side in sides)
        if len(self.parsed.lhs) != 1 or len(self.left) != 1 or not len(self.parsed.rhs):
            problem = (
                f"The formula {self.text!r} needs one outcome before the ~, and terms after it."
            )
            raise InputError(problem, _EXAMPLE)
        if self.left[0] in self.right:
            raise InputError(f"The formula {self.text!r} has {self.left[0]!r} on both sides.")
        self.names = [*self.left, *self.right]
        self.has_plain_outcome = str(self.parsed.lhs[0].factors[0].expr) == self.left[0]

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            with np.errstate(all="ignore"), warnings.catch_warnings():
                warnings.simplefilter("ignore")
                yield
        except InputError:
            raise
        except (FormulaicError, SyntaxError, ValueError, TypeError, KeyError) as error:
            reason = str(error).partition("\n")[0]
            raise InputError(f"The formula {self.text!r} fails: {reason}", _EXAMPLE) from None

    def _names(self, side: Any) -> list[str]:
        factors = (factor for term in side for factor in term.factors)
        return list(dict.fromkeys(name for factor in factors for name in self.names_of(factor)))

    def names_of(self, factor: Any) -> list[str]:
        """List the columns that one factor of a term reads."""
        if factor.eval_method.value != "python":
            return [factor.expr] if factor.eval_method.value == "lookup" else []
        code = ast.parse(re.sub("`[^`]*`", "0", factor.expr), mode="eval")
        return [*re.findall("`([^`]*)`", factor.expr), *self._names_in(code)]

    def _names_in(self, node: ast.AST) -> Iterator[str]:
        children = list(ast.iter_child_nodes(node))
        if isinstance(node, ast.Call) and ast.unparse(node.func) in _FUNCTIONS:
            children.remove(node.func)
        elif not isinstance(node, _PLAIN):
            raise InputError(
                f"The formula cannot hold {ast.unparse(node)!r}.",
                f"It may use columns, arithmetic and these functions: {', '.join(_FUNCTIONS)}.",
            )
        if isinstance(node, ast.Name):
            yield node.id
        for child in children:
            yield from self._names_in(child)

    def matrices(self, frame: pd.DataFrame, spec: Any = None) -> tuple[Array, Array, Any]:
        """Return the predictors, the outcome, and the `spec` that codes other rows alike."""
        with self._explained():
            settings = {} if spec else {"output": "numpy", "na_action": "ignore"}
            made = (spec or self.parsed).get_model_matrix(frame, context={}, **settings)
            x, y = (np.asarray(side, dtype=float) for side in (made.rhs, made.lhs))
        if y.shape[1] != 1:
            raise InputError(
                f"The outcome {self.left[0]!r} holds categories, and no numbers.",
                f"Name one of them, as in: I({self.left[0]} == 'a value') ~ ...",
            )
        is_finite = np.isfinite(x).all(axis=0)
        if not is_finite.all() or not np.isfinite(y).all():
            names = np.array(made.rhs.model_spec.column_names)[~is_finite].tolist() or self.left
            raise InputError(f"{listing(names)} is no finite number for some rows, as log(0) is.")
        return x, y[:, 0], made.model_spec


def variable(name: str, cells: pd.Series, decimal: str | None, notes: list[Message]) -> Any:
    """Read a column as numbers, as years, or else as categories. What is unknown is missing."""
    is_numeric = pd.api.types.is_numeric_dtype(cells)
    if is_numeric and (cells.dtype.kind == "b" or cells[:20_000].nunique() > 2000):
        return cells.to_numpy(dtype=float, na_value=np.nan)
    column = coded(cells)
    values = [value for value in column.names if not is_no_value(value)]
    decimal = "." if is_numeric else decimal
    if len(values) > _MOST_DATES and len(numbers := parse_numbers(values, decimal)) == len(values):
        return np.array([numbers.get(value, np.nan) for value in column.names])[column.codes]
    scale = Scale(values, decimal)
    if scale.is_evident and not all(map(is_bin_name, values)):
        scale.require(name, "cannot be a variable")
        middles = {value: place.middle for value, place in scale.places.items()}
        return np.array([middles.get(value, np.nan) for value in column.names])[column.codes]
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
    is_called_so = re.search(r"(?i)year|date|decade|jahr|datum|ann[eéo]|año", str(values.name))
    return bool(
        is_called_so and values.dtype == float and 500 <= values.min() <= values.max() < 2200
    )
