"""The unit of an audit from Python, where none is named."""

from collections.abc import Callable, Iterable

from ..messages import Message
from ..unit_fields import unit_fields
from ..values import find_name, spelling_key
from . import messages as auditing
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
    names, used = list(fields), list(taken)
    if unit:
        return None if spelling_key(unit) == "none" and unit not in names else unit
    for name in filter(None, [find_name("unit", names), *unit_fields(names)]):
        sizes = [size for value, size in column(name).counts().items() if value.strip()]
        if not find_name(name, used) and _FEWEST_UNITS <= len(sizes) < sum(sizes):
            notes.append(auditing.unit_chosen(name))
            return name
    return None
