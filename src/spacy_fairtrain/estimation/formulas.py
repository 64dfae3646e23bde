"""Reading a model's formula."""

import ast
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import formulaic
import numpy as np
import pandas as pd
from formulaic.errors import FormulaicError
from formulaic.parser.algos import tokenize

from ..errors import InputError, listing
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
_POWER = "For a curve, write poly(year, 2), or year + I(year ** 2)."
_AS_CATEGORIES = re.compile(r"C\((`[^`]*`|\w+)(,.*)?\)")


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
            self._refuse_powers()
        if len(self.parsed.lhs) != 1 or len(self.left) != 1 or not len(self.parsed.rhs):
            problem = (
                f"The formula {self.text!r} needs one outcome before the ~, and terms after it."
            )
            raise InputError(problem, _EXAMPLE)
        if self.left[0] in self.right:
            raise InputError(f"The formula {self.text!r} has {self.left[0]!r} on both sides.")
        self.names = [*self.left, *self.right]
        self.has_plain_outcome = str(self.parsed.lhs[0].factors[0].expr) == self.left[0]
        factors = [factor for term in self.parsed.rhs for factor in term.factors]
        self.categories = [
            name
            for name in self.right
            if all(_AS_CATEGORIES.fullmatch(x.expr) for x in factors if name in self.names_of(x))
        ]
        """The names that stand only in C()."""

    def _refuse_powers(self) -> None:
        """In a formula, a power crosses terms, and a term crossed with itself is that term."""
        tokens = [str(token.token) for token in tokenize(self.text)]
        for place in range(1, len(tokens) - 1):
            before, sign, after = tokens[place - 1 : place + 2]
            is_alone = before != ")" or tokens[max(0, place - 3)] == "("
            if (sign in ("^", "**") and is_alone) or (
                sign in ("*", ":") and before == after != ")"
            ):
                raise InputError(f"In {self.text!r}, {sign} does not make a power.", _POWER)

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
        elif isinstance(node, ast.BitXor):
            raise InputError(f"In {self.text!r}, ^ does not make a power.", _POWER)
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
