"""The unit of an audit, where none is named."""

from collections.abc import Callable, Iterable, Mapping

from ..fields.unit_fields import unit_fields
from ..fields.unit_names import same_names
from ..fields.values import find_name, spelling_key
from ..messages import RERUN, Message
from .groups import Coded

_FEWEST_UNITS = 3


def settle_unit(
    unit: str | None,
    fields: Iterable[str],
    taken: Iterable[str],
    column: Callable[[str], Coded],
    notes: list[Message],
) -> str | None:
    """Return the named unit, or else a field that names the author or volume of several texts.

    `taken` are the groups and labels, which cannot be the unit too.
    """
    names = list(fields)
    if unit:
        return None if spelling_key(unit) == "none" and unit not in names else unit
    if name := default_unit({name: column(name).counts() for name in possible_units(names, taken)}):
        sentence = (
            f"Texts with the same {name!r} count as one unit in the intervals. `unit` names "
            'another field, or "none".'
        )
        notes.append(Message("unit_chosen", sentence, command=RERUN))
    return name


def possible_units(fields: Iterable[str], taken: Iterable[str]) -> list[str]:
    """List the fields that may serve: the `unit` that a project stored, an author, a volume."""
    names, used = list(fields), list(taken)
    found = filter(None, [find_name("unit", names), *unit_fields(names)])
    return [name for name in found if not find_name(name, used)]


def default_unit(values: Mapping[str, Mapping[str, int]]) -> str | None:
    """Choose among the possible units, given the number of texts with each of their values."""
    for name, counts in values.items():
        filled = {value: count for value, count in counts.items() if value.strip()}
        if _FEWEST_UNITS <= len(set(same_names(filled).values())) < sum(filled.values()):
            return name
    return None
