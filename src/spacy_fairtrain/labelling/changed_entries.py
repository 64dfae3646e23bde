"""Finding the links whose ids have come to mean something else, since the register was edited."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from ..config.corpus_file import CorpusFile
from ..corpus.decisions import Decisions
from ..corpus.registers import read_register
from ..errors import InputError
from ..linking.names import words_of
from ..linking.register import Entry, Register
from .entries import Mark
from .store import Store

_DIVIDER, _NOTE, _MOST_SHOWN = " · ", 60, 5


def description(entry: Entry) -> str:
    """Say who an entry is, so that it is known again under another id."""
    years = "–".join("" if year is None else str(year) for year in (entry.birth, entry.death))
    place = "" if entry.latitude is None else f"{entry.latitude:.2f}, {entry.longitude or 0:.2f}"
    parts = entry.name, "" if years == "–" else years, place, entry.note[:_NOTE]
    return _DIVIDER.join(filter(None, parts))


class Change(NamedTuple):
    link: str
    linked_as: str
    links: int
    holder: Entry | None
    """The entry that has the id today."""
    successor: Entry | None
    """The only entry that fits what was linked."""

    @property
    def misleads(self) -> bool:
        """Whether a person would get another's mentions, or be counted as two."""
        return bool(self.holder or self.successor)

    @property
    def sentence(self) -> str:
        went = f", and is now {self.successor.id}" if self.successor else ""
        today = f"now names {description(self.holder)!r}" if self.holder else "is gone"
        return f"{self.linked_as!r} was linked as {self.link}{went}. The id {self.link} {today}."


def changed_entries(
    store: Store, decisions: Decisions, register: Register, drafted: Iterable[Mark] = ()
) -> list[Change]:
    counts = decisions.linked + Counter((mark.link, mark.linked_as) for mark in drafted)
    for answers in store.answers.values():
        standing = {x.link for answer in answers.given for x in answers.marks_of(answer) if x.link}
        marks = {
            (mark.key, mark.link): mark.linked_as
            for answer in (answers.history if standing else ())
            for mark in answer.annotations
            if mark.linked_as and mark.link in standing
        }
        counts.update((link, linked_as) for (_, link), linked_as in marks.items())
    doubted = [
        (link, linked_as)
        for link, linked_as in sorted(counts if register else ())
        if linked_as and (link not in register or description(register[link]) != linked_as)
    ]
    names, namesakes = {_name(x) for _, x in doubted}, defaultdict[str, list[Entry]](list)
    for entry in register.values() if names else ():
        if (name := _name(entry.name)) in names:
            namesakes[name].append(entry)
    changes = []
    for link, linked_as in doubted:
        holder, alike = register.get(link), namesakes[_name(linked_as)]
        same = [each for each in alike if description(each) == linked_as]
        if holder and not same and _is_only_amended(holder, linked_as, alike):
            continue
        successor = same[0] if len(same) == 1 else None
        changes.append(Change(link, linked_as, counts[link, linked_as], holder, successor))
    return changes


def _name(described: str) -> str:
    return described.partition(_DIVIDER)[0]


def _is_only_amended(entry: Entry, linked_as: str, alike: list[Entry]) -> bool:
    """Tell whether it has kept its name, or has a fuller one and nobody else has the old."""
    words = set(words_of(" ".join([entry.name, *entry.variants])))
    return entry in alike or (not alike and words >= set(words_of(_name(linked_as))))


def require_unchanged_entries(store: Store, decisions: Decisions, corpus: CorpusFile) -> None:
    if not corpus.register_files or not (store.answers or decisions.lines):
        return
    changes = changed_entries(store, decisions, read_register(corpus.register_files))
    if changes := [each for each in changes if each.misleads]:
        opening = (
            f"The register has changed under {sum(each.links for each in changes):,} link(s) that "
            "people have made."
        )
        raise InputError(
            "\n".join([opening, *(each.sentence for each in changes[:_MOST_SHOWN])]),
            "Run `fairtrain label`, press Shift+P, and say where the links go. Or restore the ids.",
        )
