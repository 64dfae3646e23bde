"""Telling whose answers a file holds: a person's correction replaces, and a colleague's votes."""

import re
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path

from ..errors import InputError
from .answers import same_person
from .entries import Answer
from .handed_in import UNNAMED, Row, read_name
from .store import Store


def name_authors(
    changed: Sequence[Row],
    rows: Sequence[Row],
    person: str,
    path: Path,
    store: Store,
    *,
    is_new: bool,
) -> None:
    """Fill in the annotator of a file's changed rows.

    `person` is whom its name suggests. `is_new` tells that no file of this name was read before.
    """
    unnamed = [row for row in changed if not row.annotator]
    accounts = list(dict.fromkeys(row.account for row in rows if not row.annotator))
    for account in accounts:
        own = [row for row in rows if row.account == account]
        name = person if len(accounts) == 1 else f"{person}, account {account}"
        if any(row.origin for row in own):
            name = _author_of_work(own, name, store)
        elif is_new:
            _require_a_clear_name(own, name, path, store)
        for row in unnamed:
            if row.account == account:
                row.annotator = name


def _earlier(rows: Sequence[Row], store: Store) -> Iterator[tuple[Row, Answer]]:
    for row in rows:
        known = store.answers_to(row.offer.passage)
        yield from ((row, answer) for answer in (known.history if known else ()))


def _author_of_work(rows: Sequence[Row], name: str, store: Store) -> str:
    """Find who handed in this very work before. Other work on the same passages is another's."""
    earlier = list(_earlier(rows, store))
    if known := next((old.by for row, old in earlier if row.origin == old.origin != ""), None):
        return known
    taken = {old.by for row, old in earlier if old.origin and old.passage == row.offer.passage.id}
    names = (name if number == 1 else f"{name} ({number})" for number in count(1))
    return next(each for each in names if not any(same_person(each, other) for other in taken))


def _require_a_clear_name(rows: Sequence[Row], person: str, path: Path, store: Store) -> None:
    """Stop where it matters whether a file is a correction, and its name leaves that open."""
    name = read_name(path.stem)
    earlier = [
        (row, old)
        for row, old in _earlier(rows, store)
        if old.file and old.passage == row.offer.passage.id
    ]
    is_first = not any(same_person(old.by, person) for _, old in earlier)
    without_number = re.sub(r"\s*\d+$", "", person)
    for row, old in earlier:
        known = store.answers[row.offer.passage.text]
        if old.annotations == row.annotations or old is not known.last_by(old.by, from_a_file=True):
            continue
        if name.is_correction:
            is_unclear = is_first and person == UNNAMED
        elif same_person(old.by, person):
            is_unclear = name.is_copy
        else:
            is_unclear = same_person(old.by, without_number)
        if is_unclear:
            raise InputError(
                f"Its answers differ from those of {old.file}, and its name does not tell whether "
                "it corrects them, or is another person's.",
                f'For a correction, rename it "{Path(old.file).stem} corrected{path.suffix}". For '
                f'a colleague\'s work, give it their name, as in "anna{path.suffix}". If it is an '
                "old copy, move it away.",
                file=path,
            )
