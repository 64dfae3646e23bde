"""Keeping a passage's links through later answers that say nothing of them."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence

from ..corpus.decisions import majority
from .entries import Answer, Mark

Key = tuple[int, int, str]


def inherited(
    history: Sequence[Answer], reviewed: Sequence[Mark], person_key: Callable[[str], str]
) -> dict[str, dict[Key, str]]:
    """Give each answer's unlinked spans the links of the answers that it replaces."""
    links: dict[str, dict[Key, str]] = {}
    by_person: dict[str, dict[Key, str]] = {}
    overruled: set[tuple[str, str]] = set()
    shown = {mark.key: mark.link for mark in reviewed if mark.link}
    for answer in history:
        person = person_key(answer.by)
        own = by_person.setdefault(person, {})
        newly = [x for x in links if x in answer.overrules and (person, x) not in overruled]
        overruled.update((person, name) for name in newly)
        earlier = shown | own | settled([links[name] for name in newly])
        keys = [mark.key for mark in answer.annotations]
        if answer.file:  # the page moves a link with its span, but other tools know of none
            earlier = _moved(earlier, keys) | earlier
        said = {x.key: x.link or earlier.get(x.key, "") for x in answer.annotations}
        links[answer.id] = {key: link for key, link in said.items() if link}
        own.update(links[answer.id])
    return links


def _moved(earlier: Mapping[Key, str], keys: Sequence[Key]) -> dict[Key, str]:
    """Find the spans that were only lengthened or shortened."""
    pairs = [
        (old, new)
        for old in earlier
        for new in keys
        if old not in keys and old[2] == new[2] and (new[0] - old[0]) * (new[1] - old[1]) <= 0
    ]
    successors = Counter(old for old, _ in pairs)
    meant = {new: {earlier[old] for old, other in pairs if other == new} for _, new in pairs}
    return {new: earlier[old] for old, new in pairs if successors[old] == len(meant[new]) == 1}


def settled(each_persons: Sequence[Mapping[Key, str]]) -> dict[Key, str]:
    votes: dict[Key, list[str]] = {}
    for links in each_persons:
        for key, link in links.items():
            votes.setdefault(key, []).append(link)
    return {key: majority(own) for key, own in votes.items()}
