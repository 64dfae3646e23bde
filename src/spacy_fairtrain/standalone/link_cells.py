"""The column `entity` of a table of names: what people have said there, and how ids are written."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from itertools import compress

from ..corpus.links import LinkResolver
from ..errors import InputError, listing
from ..fields.scales import is_no_value
from ..linking.names import words_of
from ..linking.proposals import PREFIX
from ..linking.register import Kind, Register
from ..schema import NIL
from .name_tables import GUESS, NameTable

UNDECIDED = "?"
"""A person has struck the guess out, and could not say who is meant."""
_EMPTY = re.compile(r"(?i)|#?n/?a|<na>|nan|null|none")
"""As R, pandas and spreadsheets write an empty cell."""
_NEARLY_ALL = 0.9
Row = dict[str, str]


class LinkCells:
    def __init__(self, names: NameTable, register: Register, kinds: Mapping[str, Kind]) -> None:
        self.names, self._register, self._kinds = names, register, kinds
        self._resolver = LinkResolver(register)
        self._refuse_unmarked_guesses()
        self._guessed = list(map(self._is_guessed, names.rows))
        self._refuse_corrected_names()
        self.known = [
            "" if is_guessed else self._known(row)
            for row, is_guessed in zip(names.rows, self._guessed, strict=True)
        ]
        """Each row's known link as a bare id, NIL or UNDECIDED, or nothing."""

    def as_written(self, row: Row, link: str) -> str:
        """Give an entry the id of its own file, if the row's label tells it from its namesake."""
        own = self._register[link].given_id if link in self._register else ""
        return own if own and self._resolver.resolve(own, self._label(row)) == [link] else link

    def as_known(self, row: Row, link: str) -> str:
        """Write one entry alike in all rows, so that they can be counted."""
        is_one = len(self._ids(row, "entity")) == 1 and link != UNDECIDED
        is_listed = link in self._register or link == NIL or not self._register
        return (
            self.as_written(row, link)
            if is_one and is_listed
            else row[self.names.columns["entity"]]
        )

    def notes(self) -> Iterator[str]:
        if guessed := sum(self._guessed):
            column = GUESS if GUESS in self.names.columns else "entity_score"
            yield (
                f"{guessed:,} row(s) had an earlier guess as their entity, and were linked anew. "
                f"To keep one that you have checked, empty its `{column}`."
            )
        cells = (self.names.cell(row, "entity").upper() for row in self.names.rows)
        if adopted := sum(
            x == NIL and link in self._register for x, link in zip(cells, self.known, strict=True)
        ):
            yield f"{adopted:,} row(s) had NIL, and now have the proposed entry of their spelling."
        if undecided := self.known.count(UNDECIDED):
            yield f"{undecided:,} row(s) have a mark such as ? for their entity, and keep it."
        others = (x for x in self._register.values() if x.given_id in self._register)
        if shared := [x.given_id for x in others if x.kind != self._register[x.given_id].kind]:
            yield (
                f"Entries of different kinds share the id(s) {listing(dict.fromkeys(shared), 3)}. "
                "The links have these ids as the register does, so count by `label` and `entity`."
            )

    def _label(self, row: Row) -> str:
        label = self.names.cell(row, "label")
        return self._kinds.get(label, label)

    def _ids(self, row: Row, column: str) -> list[str]:
        cell, text = self.names.cell(row, column), self.names.cell(row, "text")
        return self._resolver.resolve(cell, self._label(row), text=text) if cell else []

    def _is_guessed(self, row: Row) -> bool:
        """Tell whether a row's entity is still the one that `link` or `annotate` guessed."""
        if not (entity := self.names.cell(row, "entity")):
            return False
        if GUESS not in self.names.columns:
            return self.names.is_uncertain(row, "entity_score")
        guess = self.names.cell(row, GUESS)
        if _EMPTY.fullmatch(guess) and guess not in self._register:
            return False
        if entity in self._register and guess in self._register:
            return entity == guess
        # pandas writes 7 as 7.0 in a column that has empty cells, and leaves the other alone.
        ids = [[_as_number(id) for id in self._ids(row, x)] for x in ("entity", GUESS)]
        return ids[0] == ids[1]

    def _known(self, row: Row) -> str:
        cell, ids = self.names.cell(row, "entity"), self._ids(row, "entity")
        if link := next((each for each in ids if each in self._register or each == NIL), None):
            return link
        if is_no_value(cell) or _EMPTY.fullmatch(cell):
            return UNDECIDED if GUESS in self.names.columns and not _EMPTY.fullmatch(cell) else ""
        return next(iter(ids), cell)

    def _refuse_unmarked_guesses(self) -> None:
        """Stop at an earlier result in which corrections can no longer be told from guesses."""
        names = self.names
        if GUESS in names.columns and "entity" not in names.columns:
            raise InputError(
                f"The table has a column `{GUESS}` and none called `entity`, so its corrections "
                "cannot be found.",
                f"Give that column its name back. If `{GUESS}` is your own column, rename it.",
                file=names.path,
            )
        if names.columns.keys() & {GUESS, "entity_score"}:
            return
        filled = [row for row in names.rows if self._known(row)]
        scored = sum(not is_no_value(names.cell(row, "score")) for row in names.rows)
        # A recogniser's score stands beside the empty entities too.
        is_of_links = "entity_name" in names.columns or len(filled) >= _NEARLY_ALL * scored
        if is_of_links and (count := sum(names.is_uncertain(row, "score") for row in filled)):
            sign, cure = "a `score` under 1", "rename the column `score`"
        elif "score" not in names.columns and (count := sum(map(self._is_proposed, filled))):
            sign, cure = f"an id that begins with {PREFIX}", f"add an empty column `{GUESS}`"
        else:
            return
        raise InputError(
            f"{count:,} row(s) have an entity with {sign}, as a linker's guesses do. Without the "
            f"column `{GUESS}`, guesses cannot be told from links that a person has checked.",
            f"Put that column back, or empty `entity` where nobody has checked it. If every entity "
            f"is checked, {cure}.",
            file=names.path,
        )

    def _refuse_corrected_names(self) -> None:
        """Stop where a correction was typed into `entity_name`, which is written anew."""
        cell, groups = self.names.cell, defaultdict[tuple[str, str], list[Row]](list)
        for row in compress(self.names.rows, self._guessed):
            if cell(row, GUESS):
                groups[cell(row, GUESS), cell(row, "label")].append(row)
        spellings = {_letters(cell(row, "text")) for row in self.names.rows} if groups else set()
        changed = []
        for rows in groups.values():
            shown = Counter(_letters(cell(row, "entity_name")) for row in rows)
            id = next(iter(self._resolver.resolve(cell(rows[0], GUESS), self._label(rows[0]))), "")
            right = {shown.most_common(1)[0][0]}
            if entry := self._register.get(id):
                right = set(map(_letters, (entry.name, *entry.variants)))
            elif id.startswith(PREFIX):
                right &= spellings
            changed += [x for x in rows if _letters(cell(x, "entity_name")) not in (*right, "")]
        if changed:
            cases = (f"{cell(row, 'text')}: {cell(row, 'entity_name')}" for row in changed)
            raise InputError(
                f"In {len(changed):,} row(s), `entity_name` is not the name of `entity`: "
                f"{listing(cases, 3)}. A correction in that column would be lost.",
                "Write the right id, or NIL, in `entity`. If it is the register that has changed, "
                "delete the column `entity_name`.",
                file=self.names.path,
            )

    def _is_proposed(self, row: Row) -> bool:
        entity = self.names.cell(row, "entity")
        return entity.startswith(PREFIX) and entity not in self._register


def _letters(name: str) -> str:
    return "".join(words_of(name))


def _as_number(id: str) -> str:
    return re.sub(r"^0*(\d+)(\.0)?$", r"\1", id)
