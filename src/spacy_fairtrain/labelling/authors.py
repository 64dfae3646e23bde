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
    if is_new:
        _refuse_a_borrowed_name([row for row in rows if row.annotator], path, store)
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


def _contradicted(rows: Sequence[Row], store: Store) -> Iterator[tuple[Row, Answer]]:
    """Yield each row with the answers in other files from which it differs."""
    for row, old in _earlier(rows, store):
        known = store.answers[row.offer.passage.text]
        is_rival = old.passage == row.offer.passage.id and old.annotations != row.annotations
        if is_rival and old is known.last_by(old.by, from_a_file=True):
            yield row, old


def _words(name: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]+|\d+", name.casefold()))


def _refuse_a_borrowed_name(rows: Sequence[Row], path: Path, store: Store) -> None:
    """Stop for ben.csv, if it was made from Anna's sheet and still has her name in it."""
    person = read_name(store.name_of(path)).person
    for row, old in _contradicted([row for row in rows if not row.origin], store):
        known_as = _words(f"{UNNAMED} {row.annotator} {read_name(old.file).person}")
        is_another = not _words(person) <= known_as and not _words(person) & _words(row.annotator)
        if is_another and same_person(old.by, row.annotator):
            raise InputError(
                f"Its column `annotator` says {row.annotator!r}, so it would replace the answers "
                f"of {old.file}, but its name suggests someone else.",
                "Correct the name in the column. If it is right, put it in the file's name too.",
                file=path,
            )


def _require_a_clear_name(rows: Sequence[Row], person: str, path: Path, store: Store) -> None:
    """Stop where it matters whether a file is a correction, and its name leaves that open."""
    name = read_name(store.name_of(path))
    is_first = not any(same_person(old.by, person) for _, old in _earlier(rows, store))
    for _, old in _contradicted(rows, store):
        other, words = store.folder / old.file, (_words(person), _words(old.by))
        if same_person(old.by, person):
            is_elsewhere = person == UNNAMED and other.parent != path.parent and other.exists()
            is_unclear = (name.is_copy or is_elsewhere) and not name.is_correction
        else:
            is_alike = words[0] < words[1] or words[1] < words[0]
            is_unclear = is_first and (is_alike or (name.is_correction and person == UNNAMED))
        if is_unclear:
            raise InputError(
                f"Its answers differ from those of {old.file}, and its name does not tell whether "
                "it corrects them, or is another person's.",
                f'For a correction, rename it "{Path(old.file).stem} corrected{path.suffix}". For '
                "a colleague's work, fill in the column `annotator`, or name it as in "
                f'"anna{path.suffix}". If it is an old copy, move it away.',
                file=path,
            )
