"""One person's decisions on names: making entries, linking excerpts, and undoing either."""

import re
from collections.abc import Iterable, Iterator
from itertools import count

from pydantic import BaseModel

from ..corpus.decisions import CANNOT_TELL, Decision, Decisions, Excerpt, MadeEntry, Rule
from ..errors import InputError, listing
from ..fields.values import tidy
from ..labelling.answers import same_person
from ..labelling.entries import now_but_after
from ..linking.mentions import Link
from ..linking.names import words_of
from ..schema import NIL
from ..storage.files import digest
from .linking import Linking, View
from .workspace import Drafts, Names

_UNDOABLE = 30
_WITHOUT_ENTRY = {NIL: "not in the register", CANNOT_TELL: "cannot tell"}


class Choice(BaseModel):
    """An entry to make or to change, excerpts to link, or excerpts to link to a new entry."""

    entry: MadeEntry | None = None
    link: str = ""
    excerpts: list[Excerpt] = []
    always: list[tuple[str, str]] = []
    """The labels and words that name the entry wherever they stand."""
    passage: str = ""
    """The passage for which the entry is made."""


def decide(linking: Linking, choice: Choice, *, is_tested: bool) -> str:
    """Put a decision on the disk, and return its link."""
    link, entries = choice.link, []
    if choice.entry:
        entries = [_checked(linking, choice.entry, is_tested=is_tested)]
        link = entries[0].id
    else:
        linking.require_known(link)
    if choice.excerpts:
        _require_on_offer(linking, choice)
        _refuse_a_false_rule(linking, choice, link)
        entries = [x.model_copy(update={"held_back": False}) for x in entries]
        entries = entries or list(_released(linking.decisions, [link]))
    elif not entries:
        raise InputError("Tick at least one excerpt.")
    _store(
        linking,
        summary=_summary(linking, choice, link),
        entries=entries,
        excerpts=[each.model_copy(update={"link": link}) for each in choice.excerpts],
        rules=[Rule(label=label, text=text, link=link) for label, text in choice.always],
    )
    return link


def _require_on_offer(linking: Linking, choice: Choice) -> None:
    offered = {x.place for name in linking.workspace.read(Names).names for x in name.excerpts}
    spellings = {each.spelling for each in choice.excerpts}
    if not offered >= {x.place for x in choice.excerpts} or not spellings >= set(choice.always):
        raise InputError("The list of names has changed since. Close it, and open it again.")


def _refuse_a_false_rule(linking: Linking, choice: Choice, link: str) -> None:
    for label, text in choice.always:
        others = linking.links_given(label, text) - {link, NIL, CANNOT_TELL}
        if names := sorted(entry.name for each in others if (entry := linking.entry(each))):
            raise InputError(
                f"{text!r} has also been linked to {listing(names)}.",
                "Untick Always: the linker then chooses between them.",
            )


def _checked(linking: Linking, entry: MadeEntry, *, is_tested: bool) -> MadeEntry:
    made = linking.decisions.made
    entry = entry.model_copy(update={"name": tidy(entry.name), "note": tidy(entry.note)})
    if not entry.name:
        raise InputError("The entry needs a name.")
    if entry.birth is not None and entry.death is not None and entry.birth > entry.death:
        raise InputError("The year of birth is after that of death.")
    if (entry.latitude is None) != (entry.longitude is None):
        raise InputError("Give both the latitude and the longitude, or neither.")
    if entry.id:
        if entry.id not in made:
            raise InputError("Only an entry that was made on the page can be changed here.")
        if entry.same_as and (entry.same_as == entry.id or not linking.entry(entry.same_as)):
            raise InputError("Choose another entry to take its place.")
        return entry.model_copy(update={"held_back": made[entry.id].held_back})
    facts = entry.model_dump(exclude={"id", "held_back"})
    if any(each.model_dump(exclude={"id", "held_back"}) == facts for each in made.values()):
        raise InputError(
            "There is such an entry already.",
            "Choose it, or tell the two apart by a date or a note.",
        )
    # Colleagues who make the same entry get the same id, and two different ones never do.
    readable = re.sub(r"^[^a-z]+|[^a-z0-9-]", "", "-".join(words_of(entry.name)))[:40].strip("-")
    ids = (f"{readable or entry.kind}-{digest(facts, number)[:6]}" for number in count())
    name = next(each for each in ids if each not in made and not linking.entry(each))
    return entry.model_copy(update={"id": name, "held_back": is_tested})


def _summary(linking: Linking, choice: Choice, link: str) -> str:
    def named(link: str) -> str:
        entry = linking.entry(link)
        return entry.name if entry else _WITHOUT_ENTRY[link]

    if choice.excerpts:
        words = ", ".join(dict.fromkeys(each.spelling[1] for each in choice.excerpts))
        extent = "always" if choice.always else f"{len(choice.excerpts)} linked"
        target = f"the new entry {choice.entry.name}" if choice.entry else named(link)
        return f"{words} → {target} ({extent})"
    assert choice.entry
    if choice.entry.same_as:
        return f"Merged {choice.entry.name} into {named(choice.entry.same_as)}"
    return f"{'Changed' if choice.entry.id else 'Made'} the entry {choice.entry.name}"


def release(linking: Linking, links: Iterable[str]) -> None:
    """Let the linker know the entries that a training passage has now needed too."""
    if entries := list(_released(linking.decisions, links)):
        _store(linking, entries=entries)


def _released(decisions: Decisions, links: Iterable[str]) -> Iterator[MadeEntry]:
    for link in sorted(set(map(decisions.resolved, links))):
        if link in decisions.made and decisions.made[link].held_back:
            yield decisions.made[link].model_copy(update={"held_back": False})


def undo(linking: Linking, name: str) -> None:
    """Take a decision back. An entry that it made stays for as long as anything points at it."""
    before = linking.decisions
    if not any(each.id == name for each in before.lines):
        raise InputError("This decision has been undone already.")
    after = Decisions([each for each in before.lines if each.id != name], linking.corpus)
    drafts = linking.workspace.read(Drafts).by_passage.values()
    used = {
        *(link for each in linking.store.answers.values() for link in each.links.values()),
        *(mark.link for draft in drafts for mark in draft.annotations),
        *(each.link for each in after.excerpts.values()),
        *(each.same_as for each in after.made.values()),
    }
    kept = [before.made[each] for each in sorted(used & before.made.keys() - after.made.keys())]
    _store(linking, undoes=name, entries=kept)


def _store(linking: Linking, **content: object) -> None:
    corpus, store = linking.corpus, linking.store
    content |= {
        "by": linking.workspace.person,
        "time": now_but_after(each.time for each in store.decisions),
        "unit": corpus.unit,
        "fresh_start": corpus.split.fresh_start,
    }
    store.add(Decision.model_validate(content))
    linking.catch_up()


def overview(linking: Linking) -> View:
    """List the names that are still open, the entries made, and the person's own decisions."""
    decisions, found = linking.decisions, linking.workspace.read(Names)
    names, kinds = [], linking.kinds
    for number, name in enumerate(found.names):
        excerpts = [
            each.model_dump() | {"spelling": each.spelling}
            for each in name.excerpts
            if each.place not in decisions.excerpts and each.spelling not in decisions.rules
            if each.label in kinds
        ]
        if excerpts:
            facts = name.model_dump(exclude={"excerpts", "ranked"})
            names.append(facts | {"number": number, "excerpts": excerpts})
    person = linking.workspace.person
    own = [each for each in decisions.lines if each.summary and same_person(each.by, person)]
    return {
        "names": names,
        "is_of_whole_pool": found.is_of_whole_pool,
        "entries": [each.model_dump() for each in decisions.made.values() if not each.same_as],
        "decisions": [{"id": x.id, "summary": x.summary} for x in reversed(own[-_UNDOABLE:])],
    }


def ranked_for(linking: Linking, number: int) -> list[Link]:
    names = linking.workspace.read(Names).names
    return [Link(*each) for each in names[number].ranked] if 0 <= number < len(names) else []
