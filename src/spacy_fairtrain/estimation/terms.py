"""What a formula's terms mean, so that sentences can describe them."""

import re
from collections.abc import Callable, Iterable
from typing import Any

import pandas as pd

from .formulas import Formula
from .tables import Condition

_LEVEL = re.compile(r"(?:C\()?`?(?P<name>[^\[\](),`:]+)`?(?:,.*)?\)?\[T\.(?P<level>[^\[\]]*)\]")


def term_conditions(spec: Any, frame: pd.DataFrame) -> dict[str, Condition]:
    """Say where a term holds that is also part of an interaction."""
    conditions, terms = {}, list(spec.rhs.terms)
    for term in terms:
        own = set(term.factors)
        others = [x for each in terms if own < set(each.factors) for x in each.factors]
        cases, is_real = [], True
        for factor in dict.fromkeys(x for x in others if x not in own):
            name = factor.expr
            values = frame.get(name)
            if values is None:
                cases.append(f"{name} is {'the reference' if name[:2] == 'C(' else 0}")
            elif values.dtype == "category":
                cases.append(f"{name} is {values.dtype.categories[0]}")
            else:
                cases.append(f"{name} is 0")
                is_real &= bool(values.min() <= 0 <= values.max())
        for column in spec.rhs.term_indices[term] if cases else ():
            conditions[spec.rhs.column_names[column]] = Condition(" and ".join(cases), is_real)
    return conditions


def plain_terms(
    spec: Any, formula: Formula, values_of: Callable[[str], Iterable[object]]
) -> dict[str, tuple[str, str, str]]:
    """Describe the terms that a sentence can: a variable or a level, in no other term."""
    uses = [
        {str(name) for factor in term.factors for name in formula.names_of(factor)}
        for term in spec.rhs.terms
    ]
    described = {}
    for term, names in zip(spec.rhs.terms, uses, strict=True):
        if len(names) != 1 or sum(bool(names & others) for others in uses) > 1:
            continue
        (name,) = names
        columns = [spec.rhs.column_names[each] for each in spec.rhs.term_indices[term]]
        if columns == [name]:
            described[name] = (name, "", "")
        elif all(matches := [_LEVEL.fullmatch(column) for column in columns]):
            levels = [match["level"] for match in matches if match]
            known = values_of(name)
            if len(others := {str(each) for each in known}.difference(levels)) == 1:
                for column, level in zip(columns, levels, strict=True):
                    described[column] = (name, level, min(others))
    return described
