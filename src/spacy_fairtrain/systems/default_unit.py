"""The unit of an audit for which none is named."""

from collections import Counter
from collections.abc import Iterable, Mapping

from ..messages import Message
from ..unit_fields import unit_fields
from ..unit_names import same_names
from ..values import find_name
from . import messages as sentences
from .request import Request

_FEWEST_UNITS = 3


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


def default_unit(values: Mapping[str, Counter[str]], notes: list[Message]) -> str | None:
    """Choose among the possible units, given the number of texts with each of their values."""
    for name, counts in values.items():
        filled = {value: count for value, count in counts.items() if value.strip()}
        if _FEWEST_UNITS <= len(set(same_names(filled).values())) < sum(filled.values()):
            notes.append(sentences.unit_taken(name))
            return name
    return None
