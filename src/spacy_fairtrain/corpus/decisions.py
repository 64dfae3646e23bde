"""What people have decided on the page about names: the entries they made, and their links."""

from collections.abc import Iterable
from itertools import groupby
from typing import Literal

from pydantic import BaseModel, Field, TypeAdapter

from ..config.corpus_file import CorpusFile
from ..linking.mentions import Document, Mention
from ..linking.register import Entry, Kind
from ..schema import NIL
from ..storage.files import digest, is_hidden
from ..storage.journal import Journal, Line, is_journal

CANNOT_TELL = "?"
"""As a link, says that a person has looked. It is neither learnt nor scored."""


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

    def as_entry(self) -> Entry:
        facts = self.model_dump(exclude={"sex", "held_back", "same_as"})
        return Entry(**facts, fields={"sex": self.sex} if self.sex else {})


class Excerpt(BaseModel):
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
    link: str = ""

    @property
    def place(self) -> tuple[str, int, int]:
        return self.document_key, self.start, self.end

    @property
    def spelling(self) -> tuple[str, str]:
        return self.label, " ".join(self.text.split())

    def as_mention(self) -> Mention:
        link = "" if self.link == CANNOT_TELL else self.link
        return Mention(self.text, self.label, link, self.before, self.after, self.start, self.end)


class Rule(BaseModel):
    """Says that some words always name one entry."""

    label: str
    text: str
    link: str


class Decision(Line):
    """All that one action on the page has settled, so that it is stored and undone as a whole."""

    format_version: int = 2
    kind: Literal["links"] = "links"
    summary: str = ""
    entries: list[MadeEntry] = Field(default_factory=list)
    excerpts: list[Excerpt] = Field(default_factory=list)
    rules: list[Rule] = Field(default_factory=list)
    undoes: str = ""
    unit: str | None = None
    fresh_start: int = 0
    """With `unit`, it tells the test set outside of which the excerpts lie."""

    def model_post_init(self, context: object) -> None:
        self.id = self.id or digest(self.model_dump_json())[:20]


_DECISION = TypeAdapter(Decision)


class Decisions:
    """What stands after all decisions. Of two about the same thing, the later one does."""

    def __init__(self, lines: Iterable[Decision], corpus: CorpusFile) -> None:
        ordered = sorted({each.id: each for each in lines}.values(), key=lambda x: (x.time, x.id))
        undone = {each.undoes for each in ordered}
        self.lines = [each for each in ordered if each.id not in undone]
        self.made = {entry.id: entry for each in self.lines for entry in each.entries}
        rules = {(x.label, x.text): x.link for each in self.lines for x in each.rules}
        self.rules = {spelling: self.resolved(link) for spelling, link in rules.items()}
        self.excerpts: dict[tuple[str, int, int], Excerpt] = {}
        self._perhaps_tested: dict[tuple[str, int, int], bool] = {}
        for each in self.lines:
            is_stale = (each.unit, each.fresh_start) != (corpus.unit, corpus.split.fresh_start)
            for excerpt in each.excerpts:
                link = self.resolved(excerpt.link)
                self.excerpts[excerpt.place] = excerpt.model_copy(update={"link": link})
                self._perhaps_tested[excerpt.place] = is_stale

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
