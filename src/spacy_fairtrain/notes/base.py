"""A note: a sentence that remembers what kind it is, and the values that it was made from."""

import re
from collections.abc import Callable, Mapping
from functools import wraps
from inspect import signature
from typing import Any, ParamSpec, Self

Values = ParamSpec("Values")

# Stored files hold the sentence alone. These openings identify the kinds that a report acts on,
# so they must stay here even if the sentences are reworded.
_STORED_OPENINGS = {
    "Leak": "leak",
    "The given split has": "shared_units_left_out",
    r"[\d,]+ text\(s\) or passage\(s\) are in no set": "copies_left_out",
    "With only": "runs_as_units",
    "No unit is named": "documents_as_units",
    "WARNING: the shares": "shares_missed",
    "WARNING: all texts": "set_of_one_class",
    "WARNING: these look like": "units_look_alike",
    "WARNING: the label is largely": "label_follows",
    "A span counts as found if it overlaps": "overlap_counts",
}


class Note(str):
    """Something to tell the user. It is a string, so it can be printed, joined and stored."""

    kind: str
    values: Mapping[str, Any]

    def __new__(
        cls, sentence: str, kind: str = "", values: Mapping[str, Any] | None = None
    ) -> Self:
        note = super().__new__(cls, sentence)
        note.kind, note.values = kind, values or {}
        return note

    @classmethod
    def from_stored(cls, sentence: str) -> "Note":
        """Make a note of a sentence that was read from a file. Its values are not known."""
        for opening, kind in _STORED_OPENINGS.items():
            if re.match(opening, sentence):
                return cls(sentence, kind)
        return cls(sentence)


def note_kind(word: Callable[Values, str]) -> Callable[Values, Note]:
    """Make a function that words a sentence return a Note, whose kind is the function's name."""

    @wraps(word)
    def make_note(*args: Values.args, **kwargs: Values.kwargs) -> Note:
        values = signature(word).bind(*args, **kwargs).arguments
        return Note(word(*args, **kwargs), word.__name__, values)

    return make_note
