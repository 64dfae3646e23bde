"""The fields of a register that sort its entries into a few groups."""

from collections import Counter
from collections.abc import Collection, Iterable
from typing import NamedTuple

from ..linking.register import Kind, Register

KIND_WORDS: dict[Kind, str] = {"person": "person", "place": "place", "org": "organisation"}
_ALWAYS = "sex"
_MOST_VALUES = 6
_FEWEST_OF_A_VALUE = 5
"""Entries, on average. With fewer, a field tells entries apart and does not group them."""
_FEWEST_MENTIONS = 10
_MOST_FIELDS = 4
"""Each makes the audit's other comparisons harder to call clear."""


class Field(NamedTuple):
    kind: Kind
    name: str

    @property
    def title(self) -> str:
        """Its name as an attribute, which cannot be taken for one of the author."""
        return f"{self.name} of the {KIND_WORDS[self.kind]} named"

    def value(self, link: str, register: Register) -> str | None:
        """Return a link's value, which may be empty, or None if it names no entry of this kind."""
        entry = register.get(link)
        return entry.fields.get(self.name, "") if entry and entry.kind == self.kind else None

    def is_worth_counting(self, values: Collection[str]) -> bool:
        """Tell whether shares say anything, given the values that occur. Of sex, one does."""
        return len(values) >= (1 if self.name == _ALWAYS else 2)

    def is_worth_comparing(self, values: Iterable[str | None]) -> bool:
        """Tell whether two groups have enough of some mentions' values. Of sex, any are enough."""
        fewest = 1 if self.name == _ALWAYS else _FEWEST_MENTIONS
        return sum(count >= fewest for count in Counter(filter(None, values)).values()) > 1


def grouping_fields(register: Register) -> list[Field]:
    """List sex, and the fields with a few values that half of a kind's entries have."""
    entries = Counter(entry.kind for entry in register.values())
    values: dict[Field, Counter[str]] = {}
    for entry in register.values():
        for name, value in entry.fields.items():
            if value:
                values.setdefault(Field(entry.kind, name), Counter())[value] += 1

    def groups_entries(field: Field) -> bool:
        distinct, filled = len(values[field]), values[field].total()
        is_few = distinct <= min(_MOST_VALUES, filled / _FEWEST_OF_A_VALUE)
        return distinct > 1 and (
            field.name == _ALWAYS or (is_few and 2 * filled >= entries[field.kind])
        )

    def rank(field: Field) -> tuple[bool, int, Field]:
        return field.name != _ALWAYS, -values[field].total(), field

    return sorted(filter(groups_entries, values), key=rank)[:_MOST_FIELDS]
