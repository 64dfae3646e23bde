"""The unit of an audit for which none is named."""

from collections import Counter
from collections.abc import Iterable, Mapping

from ..corpus.unit_choice import best_unit
from ..notes import systems as sentences
from ..unit_fields import unit_fields
from ..values import find_name
from .request import Request


def possible_units(fields: Iterable[str], request: Request) -> list[str]:
    """List the fields that may serve: the `unit` that a project stored, an author, a volume."""
    if request.has_decided_on_a_unit:
        return []
    names = list(fields)
    # Groups of one unit each could not be compared, nor is a predicted author a unit.
    taken = [*request.groups, *request.gold_columns, *(each.source for each in request.systems)]
    taken += filter(None, [request.corpus.get("label")])
    found = filter(None, [find_name("unit", names), *unit_fields(names)])
    return [name for name in found if not find_name(name, taken)]


def default_unit(values: Mapping[str, Counter[str]], notes: list[str]) -> str | None:
    """Choose among the possible units, given the number of texts with each of their values."""
    filled = {
        name: Counter({k: n for k, n in own.items() if k.strip()}) for name, own in values.items()
    }
    if unit := best_unit(filled):
        notes.append(sentences.unit_taken(unit))
    return unit
