"""Grouping names that are in no register into proposed entries.

Two persons taken for one make false connections, so a name joins a fuller one only if no other
is possible.
"""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from ..fields.values import tidy
from ..schema import NIL
from .names import Name, parse, words_of
from .register import Entry, Kind, Register

PREFIX = "proposed-"
_SHORTEST_INFLECTED = 4


@dataclass(frozen=True)
class Proposals:
    entries: dict[str, Entry]
    """The most frequent come first."""
    _ids: dict[tuple[Kind, str], str]

    def id_of(self, kind: Kind, text: str) -> str:
        return self._ids[kind, text]


def propose(
    names: Iterable[tuple[Kind, str]] | Mapping[tuple[Kind, str], int], register: Register
) -> Proposals:
    """Group mentions, each given by its kind and its words. No id will be one of `register`."""
    counts = Counter(names)
    parsed = {(kind, text): _parsed(kind, text) for kind, text in counts}
    heads = {
        kind: _heads({name for (own, _), name in parsed.items() if own == kind}, kind)
        for kind in {kind for kind, _ in counts}
    }
    groups = defaultdict[tuple[Kind, Name], list[str]](list)
    for kind, text in sorted(counts, key=lambda each: (-counts[each], each)):
        groups[kind, heads[kind][parsed[kind, text]]].append(text)
    sizes = {key: sum(counts[key[0], text] for text in texts) for key, texts in groups.items()}
    entries: dict[str, Entry] = {}
    ids: dict[tuple[Kind, str], str] = {}
    for kind, head in sorted(groups, key=lambda key: (-sizes[key], key)):
        texts = groups[kind, head]
        identifier = _identifier(kind, head)
        while identifier in register or identifier in entries:
            identifier += "x"
        name = next(tidy(text) for text in texts if parsed[kind, text] == head)
        variants = tuple(each for each in dict.fromkeys(map(tidy, texts)) if each != name)
        entries[identifier] = Entry(id=identifier, kind=kind, name=name, variants=variants)
        ids |= {(kind, text): identifier for text in texts}
    return Proposals(entries, ids)


class Adopted:
    """The proposed entries that have since joined the register.

    They were made of the names that people had called NIL, so those answers now mean them.
    """

    def __init__(self, register: Register) -> None:
        self._ids = defaultdict[tuple[Kind, Name], set[str]](set)
        for entry in register.values():
            if entry.id.startswith(PREFIX):
                for name in (entry.name, *entry.variants):
                    self._ids[entry.kind, _parsed(entry.kind, name)].add(entry.id)

    def link_of(self, link: str, kind: Kind | None, text: str) -> str:
        if link != NIL or not (kind and self._ids):
            return link
        ids = self._ids.get((kind, _parsed(kind, text)), set())
        return next(iter(ids)) if len(ids) == 1 else link


def _parsed(kind: Kind, text: str) -> Name:
    name = parse(text, kind == "person")
    # "My mother" and "your mother" are two.
    return name if name.words else Name((" ".join(words_of(text)) or tidy(text),), (), "")


def _identifier(kind: Kind, name: Name) -> str:
    readable = "-".join(re.findall("[a-z0-9]+", name.key))[:40].strip("-") or kind
    return f"{PREFIX}{readable}-{hashlib.sha256(f'{kind} {name.key}'.encode()).hexdigest()[:6]}"


def _heads(names: set[Name], kind: Kind) -> dict[Name, Name]:
    """Map each name to the fullest of its group."""
    plain = {name: _uninflected(name, names) if kind == "person" else name for name in names}
    if kind != "person":  # York is not New York
        return plain
    by_word = defaultdict[str, set[Name]](set)
    for name in plain.values():
        for word in name.words:
            by_word[word].add(name)
    heads: dict[Name, Name] = {}
    for name in sorted(set(plain.values()), key=lambda each: (_fullness(each), each), reverse=True):
        fuller = {heads[other] for other in _fuller_names(name, by_word)}
        head = fuller.pop() if len(fuller) == 1 else name
        # A forename alone is too often somebody's whose surname is never written.
        heads[name] = head if head.words[-1] == name.words[-1] else name
    return {name: heads[plain[name]] for name in names}


def _uninflected(name: Name, names: set[Name]) -> Name:
    """Take a genitive, such as Waldens, for the name without it, if that occurs."""
    if name.words and len(last := name.words[-1]) > _SHORTEST_INFLECTED and last.endswith("s"):
        shorter = name._replace(words=(*name.words[:-1], last[:-1]))
        if shorter in names:
            return shorter
    return name


def _fullness(name: Name) -> tuple[int, int, int]:
    return len(name.words), sum(map(len, name.words)), len(name.titles)


def _fuller_names(name: Name, by_word: Mapping[str, set[Name]]) -> Iterator[Name]:
    words = [word for word in name.words if len(word) > 1]
    for other in min((by_word[word] for word in words), key=len, default=set()):
        if _fullness(other) > _fullness(name) and _may_shorten(name, other):
            yield other


def _may_shorten(short: Name, full: Name) -> bool:
    """Mrs. Ruxton may be Mrs. Margaret Ruxton. Nothing says that she is Margaret Ruxton."""
    if not set(short.titles) <= set(full.titles):
        return False
    remaining = iter(full.words)
    return all(
        any(word == other or word == other[0] for other in remaining) for word in short.words
    )
