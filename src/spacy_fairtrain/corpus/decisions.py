"""What people have decided on the page about names: the entries they made, and their links."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Literal, Self, TypeVar

from pydantic import BaseModel, Field, TypeAdapter

from ..config.corpus_file import CorpusFile
from ..fields.values import spelling_key
from ..linking.mentions import Document, Mention
from ..linking.register import Entry, Kind
from ..schema import NIL
from ..storage.files import digest, is_hidden
from ..storage.journal import Journal, Line, is_journal

CANNOT_TELL = "?"
"""As a link, says that a person has looked. It is neither learnt nor scored."""

Place = tuple[str, int, int]
Spelling = tuple[str, str]


class Linked(BaseModel):
    link: str = ""
    """An entry's id, NIL or CANNOT_TELL."""
    linked_as: str = ""
    """Who had that id in the register's files then. An edit may give it to another."""

    def with_link(self, link: str) -> Self:
        changes = {"link": link, "linked_as": ""}
        return self if link == self.link else self.model_copy(update=changes)


AnyLinked = TypeVar("AnyLinked", bound=Linked)


class MadeEntry(BaseModel):
    id: str = ""
    kind: Kind
    name: str = Field(min_length=1, max_length=300)
    sex: str = Field(default="", max_length=50)
    birth: int | None = None
    death: int | None = None
    latitude: float | None = Field(default=None, ge=-90, le=90)
    longitude: float | None = Field(default=None, ge=-180, le=180)
    note: str = Field(default="", max_length=1000)
    held_back: bool = False
    """Only test passages use it. A linker that knew it would do better there than elsewhere."""
    same_as: str = ""
    """The entry that has taken its place."""
    linked_as: str = ""
    """Who that was, as in `Linked`."""

    @property
    def facts(self) -> dict[str, object]:
        return self.model_dump(exclude={"id", "held_back", "linked_as"})

    def as_entry(self) -> Entry:
        facts = self.model_dump(exclude={"sex", "held_back", "same_as", "linked_as"})
        return Entry(**facts, fields={"sex": self.sex} if self.sex else {})


class Excerpt(Linked):
    """One mention in the pool, with its offsets in the whole document."""

    document: str
    document_key: str
    start: int
    end: int
    label: str
    text: str
    before: str = ""
    after: str = ""
    fields: dict[str, str] = Field(default_factory=dict)

    @property
    def place(self) -> Place:
        return self.document_key, self.start, self.end

    @property
    def spelling(self) -> Spelling:
        return self.label, " ".join(self.text.split())

    def as_mention(self) -> Mention:
        link = "" if self.link == CANNOT_TELL else self.link
        return Mention(self.text, self.label, link, self.before, self.after, self.start, self.end)


class Rule(Linked):
    """Says that some words always name one entry."""

    label: str
    text: str


class Move(BaseModel):
    """Says where the links go that were made before an edit of the register."""

    old: Linked
    new: Linked


class Decision(Line):
    """All that one action on the page has settled, so that it is stored and undone as a whole."""

    format_version: int = 2
    kind: Literal["links"] = "links"
    summary: str = ""
    entries: list[MadeEntry] = Field(default_factory=list)
    excerpts: list[Excerpt] = Field(default_factory=list)
    rules: list[Rule] = Field(default_factory=list)
    moves: list[Move] = Field(default_factory=list)
    undoes: str = ""
    settles: bool = False
    """Whether its author saw what others had said, and meant to replace it."""
    unit: str | None = None
    fresh_start: int = 0
    """With `unit`, it tells the test set outside of which the excerpts lie."""

    def model_post_init(self, context: object) -> None:
        self.id = self.id or digest(self.model_dump_json())[:20]


_DECISION = TypeAdapter(Decision)


def standing(lines: Iterable[Decision]) -> list[Decision]:
    """List the decisions that nobody has undone, in the order of time."""
    ordered = sorted({each.id: each for each in lines}.values(), key=lambda x: (x.time, x.id))
    undone = {each.undoes for each in ordered}
    return [each for each in ordered if each.id not in undone]


@dataclass(frozen=True)
class Moves:
    """Brings links up to date with the register. One decision may swap two ids."""

    steps: list[dict[tuple[str, str], Linked]]

    @classmethod
    def of(cls, lines: Iterable[Decision]) -> Self:
        moving = (each.moves for each in standing(lines) if each.moves)
        return cls([{(x.old.link, x.old.linked_as): x.new for x in own} for own in moving])

    def __call__(self, linked: AnyLinked) -> AnyLinked:
        for step in self.steps:
            if new := step.get((linked.link, linked.linked_as)):
                linked = linked.model_copy(update=new.model_dump())
        return linked


def _disagree(links: Iterable[str]) -> bool:
    return len(set(links) - {CANNOT_TELL}) > 1


def majority(links: Sequence[str]) -> str:
    """Let the majority decide of those who could tell, and in a tie the first."""
    return max(links, key=lambda link: (link != CANNOT_TELL, links.count(link)))


class Decisions:
    """What stands after all decisions. Colleagues may not have seen each other's."""

    def __init__(self, lines: Iterable[Decision], corpus: CorpusFile) -> None:
        self.lines = standing(lines)
        self.moved = Moves.of(self.lines)
        self.made = self._latest_entries()
        self.said = defaultdict[Place, dict[str, tuple[str, Excerpt]]](dict)
        """For each excerpt, each person's name and their version of it."""
        self.ruled = defaultdict[Spelling, dict[str, tuple[str, Rule]]](dict)
        self._perhaps_tested: dict[Place, bool] = {}
        for each in self.lines:
            is_stale = (each.unit, each.fresh_start) != (corpus.unit, corpus.split.fresh_start)
            self._perhaps_tested |= {x.place: is_stale for x in each.excerpts}
            self._take(each)
        self.excerpts = {
            place: next(iter(own.values()))[1].with_link(majority(self._links(own.values())))
            for place, own in self.said.items()
        }
        # Words that two people take for different entries do not always name one.
        self.rules = {
            spelling: majority(links)
            for spelling, own in self.ruled.items()
            if (links := self._links(own.values())) and not _disagree(links)
        }
        pointers: list[Linked] = [x for own in self.said.values() for _, x in own.values()]
        pointers += [x for own in self.ruled.values() for _, x in own.values()]
        self.linked = Counter((x.link, x.linked_as) for x in pointers)
        self.linked.update((x.same_as, x.linked_as) for x in self.made.values())
        """How often each id is pointed at, and as whom."""

    def _latest_entries(self) -> dict[str, MadeEntry]:
        """Join each entry's versions. One that is only repeated undoes no change or merge."""
        made: dict[str, MadeEntry] = {}
        versions = defaultdict[str, list[object]](list)
        for line in self.lines:
            for entry in line.entries:
                old = made.get(entry.id, entry)
                new = entry if line.settles or entry.facts not in versions[entry.id] else old
                versions[entry.id].append(entry.facts)
                merged = new if new.same_as else old
                target = self.moved(Linked(link=merged.same_as, linked_as=merged.linked_as))
                changes = {"same_as": target.link, "linked_as": target.linked_as}
                held_back = old.held_back and entry.held_back
                made[entry.id] = new.model_copy(update=changes | {"held_back": held_back})
        return made

    def _take(self, line: Decision) -> None:
        person = spelling_key(line.by)
        for excerpt in line.excerpts:
            if line.settles:
                self.said[excerpt.place].clear()
                if _disagree(self._links(self.ruled[excerpt.spelling].values())):
                    self.ruled[excerpt.spelling].clear()
            self.said[excerpt.place][person] = line.by, self.moved(excerpt)
        for rule in line.rules:
            if line.settles:
                self.ruled[rule.label, rule.text].clear()
            self.ruled[rule.label, rule.text][person] = line.by, self.moved(rule)

    def _links(self, said: Iterable[tuple[str, Linked]]) -> list[str]:
        return [self.resolved(each.link) for _, each in said]

    @property
    def disputed(self) -> list[Excerpt]:
        """The excerpts that people have linked differently, or for whose words two rules differ."""
        words = {x for x, own in self.ruled.items() if _disagree(self._links(own.values()))}
        return [
            each
            for place, each in self.excerpts.items()
            if each.spelling in words or _disagree(self._links(self.said[place].values()))
        ]

    def author_of(self, place: Place) -> str:
        """Name the first who gave an excerpt the link that counts."""
        link = self.excerpts[place].link
        return next(by for by, x in self.said[place].values() if self.resolved(x.link) == link)

    def outside_the_tests(self, place: Place) -> Excerpt | None:
        return None if self._perhaps_tested.get(place, True) else self.excerpts[place]

    def resolved(self, link: str) -> str:
        """Follow a link to the entry that has taken its entry's place."""
        passed = set()
        while link in self.made and self.made[link].same_as and link not in passed:
            passed.add(link)
            link = self.made[link].same_as
        # Two colleagues may each have merged one entry into the other.
        return min(passed) if link in passed else link

    def for_the_model(self, link: str) -> str:
        """Return a link as it is learnt and scored."""
        link = self.resolved(link)
        return NIL if link in self.made and self.made[link].held_back else link

    def entries(self, *, held_back: bool = False) -> dict[str, Entry]:
        return {
            name: each.as_entry()
            for name, each in self.made.items()
            if self.resolved(name) == name and (held_back or not each.held_back)
        }

    @property
    def always(self) -> dict[tuple[str, str], str]:
        return {spelling: link for spelling, link in self.rules.items() if link != CANNOT_TELL}

    def documents(self) -> list[Document]:
        """Give the linked excerpts to learn from, if the test set is still the one they avoided."""
        places = sorted(place for place, is_stale in self._perhaps_tested.items() if not is_stale)
        groups = ([self.excerpts[x] for x in own] for _, own in groupby(places, lambda x: x[0]))
        return [
            Document(own[0].document, tuple(each.as_mention() for each in own), own[0].fields)
            for own in groups
        ]

    def fingerprint(self) -> list[object]:
        return [[each.id for each in self.lines]] if self.lines else []


def decisions_of(corpus: CorpusFile) -> Decisions:
    lines: list[Decision] = []
    if folder := corpus.rounds_folder:
        for path in folder.rglob("*"):
            if path.is_file() and not is_hidden(path.relative_to(folder)) and is_journal(path):
                lines += Journal(path, _DECISION, only_kind="links").new_entries()
    return Decisions(lines, corpus)
