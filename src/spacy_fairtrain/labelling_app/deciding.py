"""One person's decisions on names: making entries, linking excerpts, and undoing either."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import count

from pydantic import BaseModel

from ..corpus.decisions import (
    CANNOT_TELL,
    Decision,
    Decisions,
    Excerpt,
    Linked,
    MadeEntry,
    Move,
    Rule,
    Spelling,
)
from ..errors import InputError, listing
from ..fields.values import tidy
from ..labelling.answers import same_person
from ..labelling.entries import Mark, Passage, now_but_after
from ..linking.mentions import Link
from ..linking.names import words_of
from ..schema import NIL
from ..storage.files import digest
from .linking import Linking, View
from .workspace import Drafts, Names

_UNDOABLE = 30


class Choice(BaseModel):
    """An entry to make or to change, excerpts to link, or excerpts to link to a new entry."""

    entry: MadeEntry | None = None
    link: str = ""
    excerpts: list[Excerpt] = []
    always: list[tuple[str, str]] = []
    """The labels and words that name the entry wherever they stand."""
    passage: str = ""
    """The passage for which the entry is made."""
    changed: list[Linked] = []
    """Links whose ids have left their entries. Without `link` or `entry` they follow those."""


def decide(linking: Linking, choice: Choice, *, is_tested: bool) -> str:
    """Put a decision on the disk, and return its link."""
    link, entries = choice.link, []
    is_change = bool(choice.entry and choice.entry.id)
    if choice.entry:
        entries = [_checked(linking, choice.entry, is_tested=is_tested)]
        link = entries[0].id
    elif link or not choice.changed:
        linking.require_known(link)
    if choice.changed:
        _move(linking, choice, link, entries)
        return link
    disputed = {each.place for each in linking.decisions.disputed}
    if choice.excerpts:
        _require_on_offer(linking, choice)
        _refuse_a_false_rule(linking, choice, link)
        entries = [x.model_copy(update={"held_back": False}) for x in entries]
        entries = entries or list(_needed(linking, [link], is_tested=False))
    elif not entries:
        raise InputError("Tick at least one excerpt.")
    _store(
        linking,
        summary=_summary(linking, choice, link),
        entries=entries,
        excerpts=[linking.signed(each.with_link(link)) for each in choice.excerpts],
        rules=[linking.signed(Rule(label=x, text=text, link=link)) for x, text in choice.always],
        settles=is_change or any(each.place in disputed for each in choice.excerpts),
    )
    return link


def _move(linking: Linking, choice: Choice, link: str, entries: list[MadeEntry]) -> None:
    changes = {(each.link, each.linked_as): each for each in linking.changes}
    moves = []
    for old in choice.changed:
        change = changes.get((old.link, old.linked_as))
        if not change or not (new := link or (change.successor and change.successor.id)):
            raise InputError("The register has changed since. Close the list, and open it again.")
        moves.append(Move(old=old, new=linking.signed(Linked(link=new))))
    target = entries[0].name if entries else linking.name_of(link) if link else "today's ids"
    summary = f"The links to {listing([each.link for each in choice.changed])} → {target}"
    entries = entries or list(_needed(linking, [link], is_tested=True))
    _store(linking, summary=summary, entries=entries, moves=moves)


def _require_on_offer(linking: Linking, choice: Choice) -> None:
    offered = {x.place for name in linking.workspace.read(Names).names for x in name.excerpts}
    offered.update(each.place for each in linking.decisions.disputed)
    spellings = {each.spelling for each in choice.excerpts}
    if not offered >= {x.place for x in choice.excerpts} or not spellings >= set(choice.always):
        raise InputError("The list of names has changed since. Close it, and open it again.")


def _refuse_a_false_rule(linking: Linking, choice: Choice, link: str) -> None:
    for label, text in choice.always:
        others = linking.links_given(label, text, choice.excerpts) - {link, NIL, CANNOT_TELL}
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
        linked_as = linking.signed(Linked(link=entry.same_as)).linked_as
        changes = {"held_back": made[entry.id].held_back, "linked_as": linked_as}
        return entry.model_copy(update=changes)
    facts = entry.facts
    if any(each.facts == facts for each in made.values()):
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
    named = linking.name_of
    if choice.excerpts:
        words = ", ".join(dict.fromkeys(each.spelling[1] for each in choice.excerpts))
        extent = "always" if choice.always else f"{len(choice.excerpts)} linked"
        target = f"the new entry {choice.entry.name}" if choice.entry else named(link)
        return f"{words} → {target} ({extent})"
    assert choice.entry
    if choice.entry.same_as:
        return f"Merged {choice.entry.name} into {named(choice.entry.same_as)}"
    return f"{'Changed' if choice.entry.id else 'Made'} the entry {choice.entry.name}"


def note_links(
    linking: Linking, passage: Passage, marks: Sequence[Mark], *, is_tested: bool, settles: bool
) -> None:
    """Store what an answer means for the entries that it uses, and for excerpts in its passage."""
    entries = list(_needed(linking, (mark.link for mark in marks), is_tested=is_tested))
    if entries:
        _store(linking, entries=entries)
    excerpts = [
        excerpt.model_copy(update=mark.model_dump(include={"link", "linked_as"}))
        for mark, excerpt in linking.contradicting(passage, marks if settles else ())
    ]
    if excerpts:
        _store(linking, excerpts=excerpts, settles=True)


def _needed(linking: Linking, links: Iterable[str], *, is_tested: bool) -> Iterator[MadeEntry]:
    """Yield the entries that the linker may know from now on, and those of colleagues.

    A colleague may undo theirs in a copy of the project, where nothing points at it.
    """
    decisions, person = linking.decisions, linking.workspace.person
    own = {x.id for line in decisions.lines if same_person(line.by, person) for x in line.entries}
    for link in sorted(set(map(decisions.resolved, links)) & decisions.made.keys()):
        entry = decisions.made[link]
        if link not in own or (entry.held_back and not is_tested):
            yield entry.model_copy(update={"held_back": entry.held_back and is_tested})


def undo(linking: Linking, name: str) -> None:
    """Take a decision back. An entry that it made stays for as long as anything points at it."""
    before = linking.decisions
    if not any(each.id == name for each in before.lines):
        raise InputError("This decision has been undone already.")
    after = Decisions([each for each in before.lines if each.id != name], linking.corpus)
    drafts = linking.workspace.read(Drafts).by_passage.values()
    used = {
        *(
            mark.link
            for each in linking.store.answers.values()
            for answer in each.given
            for mark in each.marks_of(answer)
        ),
        *(mark.link for draft in drafts for mark in draft.annotations),
        *(link for link, _ in after.linked),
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
    names, kinds = _disputes(linking), linking.kinds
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
        "changes": [
            {
                "changed": {"link": each.link, "linked_as": each.linked_as},
                "links": each.links,
                "sentence": each.sentence,
                "can_follow": each.successor is not None,
            }
            for each in linking.changes
        ],
        "is_of_whole_pool": found.is_of_whole_pool,
        "entries": [each.model_dump() for each in decisions.made.values() if not each.same_as],
        "decisions": [{"id": x.id, "summary": x.summary} for x in reversed(own[-_UNDOABLE:])],
    }


def _disputes(linking: Linking) -> list[View]:
    """List what colleagues have linked differently, as names whose numbers come before 0."""
    decisions, by_spelling = linking.decisions, defaultdict[Spelling, list[View]](list)
    for each in (each for each in decisions.disputed if each.label in linking.kinds):
        said = [f"{by}: {linking.name_of(x.link)}" for by, x in decisions.said[each.place].values()]
        rules = decisions.ruled[each.spelling].values()
        said += (f"{by}: always {linking.name_of(rule.link)}" for by, rule in rules)
        facts = {"spelling": each.spelling, "said": " · ".join(said)}
        by_spelling[each.spelling].append(each.model_dump() | facts)
    return [
        {"name": text, "number": number, "mentions": [(label, text, None)], "excerpts": excerpts}
        for number, ((label, text), excerpts) in enumerate(by_spelling.items(), -len(by_spelling))
    ]


def ranked_for(linking: Linking, number: int) -> list[Link]:
    names = linking.workspace.read(Names).names
    return [Link(*each) for each in names[number].ranked] if 0 <= number < len(names) else []
