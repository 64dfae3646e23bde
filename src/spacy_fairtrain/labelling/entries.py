"""What the store holds, one to a line: the rounds that were drawn, the answers, and the imports."""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, TypeAdapter

from ..config.corpus_file import CorpusFile
from ..corpus.decisions import CANNOT_TELL, Decision, Linked
from ..storage.files import digest
from ..storage.journal import Line
from ..tasks.annotations import Annotation

Role = Literal["train", "test", "review"]


class Mark(Linked):
    """A span, in code points of its passage, or without offsets a class.

    An empty link leaves standing what was said before.
    """

    label: str
    start: int = -1
    end: int = -1
    attributes: dict[str, str] = Field(default_factory=dict)

    @classmethod
    def of(cls, annotation: Annotation) -> Self:
        start, end, label = annotation.key
        attributes, link = annotation.attributes, annotation.link
        return cls(label=label, start=start, end=end, attributes=attributes, link=link)

    @property
    def key(self) -> tuple[int, int, str]:
        return self.start, self.end, self.label

    def as_annotation(self) -> Annotation:
        attributes, link = dict(self.attributes), "" if self.link == CANNOT_TELL else self.link
        return Annotation(self.label, self.start, self.end, attributes=attributes, link=link)


class Passage(BaseModel):
    """A passage that a round offered."""

    id: str = Field(pattern=r"^r\d+-\w+$")
    role: Role
    text: str
    document: str
    """The id of the document that it is from."""
    document_key: str = ""
    """A digest of that document's text."""
    start: int
    unit: str = ""
    before: str = ""
    after: str = ""
    fields: dict[str, str] = Field(default_factory=dict)
    """The text around it and its document's metadata, for the annotator alone."""
    note: str = ""
    present: list[Mark] = Field(default_factory=list)
    """In a review, what looks wrong, and the annotation in question."""


def passage_id(number: int, role: Role, document: str, start: int, text: str) -> str:
    """Make an id that is this passage's alone, and that no spreadsheet takes for a number."""
    return f"r{number:02}-{digest(role, document, start, text)[:12]}"


class Design(BaseModel):
    """Which units of the pool are set aside for testing, and with what chance they are sampled."""

    unit: str | None
    fresh_start: int
    salt: int
    """With it, each unit and passage has one random number for all rounds."""
    run_characters: int
    units: dict[str, tuple[Literal["train", "test"], str]] = {}
    """The role and the stratum of each unit. All passages of a stratum have the same chance."""
    texts: dict[str, str] = {}
    """For each unit of the pool, the key of its longest document."""
    strata: dict[str, int] = {}
    """The size of each stratum in the pool, in characters or, for classes, in documents."""

    def fits(self, corpus: CorpusFile) -> bool:
        return (self.unit, self.fresh_start) == (corpus.unit, corpus.split.fresh_start)

    def since(self, earlier: Self) -> Self:
        """Keep only the units that differ from the earlier design's. A pool may have very many."""
        units = {key: new for key, new in self.units.items() if earlier.units.get(key) != new}
        texts = dict.fromkeys(earlier.texts, "") | self.texts
        texts = {key: text for key, text in texts.items() if earlier.texts.get(key) != text}
        return self.model_copy(update={"units": units, "texts": texts})

    @classmethod
    def joined(cls, designs: Iterable[Self]) -> Self | None:
        """Undo `since`."""
        latest, units, texts = None, {}, {}
        for latest in designs:
            units.update(latest.units)
            texts.update(latest.texts)
        texts = {key: text for key, text in texts.items() if text}
        return latest and latest.model_copy(update={"units": units, "texts": texts})


def now_but_after(earlier: Iterable[datetime]) -> datetime:
    """Return the time. A clock that was set back must not let an earlier answer win."""
    return max([datetime.now(UTC), *(time + timedelta(microseconds=1) for time in earlier)])


class Round(Line):
    """Passages that were drawn together: for a batch or, with `by`, for one person's page."""

    kind: Literal["round"] = "round"
    task: str
    labels: list[str]
    design: Design | None = None
    """None for a review."""
    passages: list[Passage] = Field(min_length=1)
    chosen_by: str = ""
    """What chose the training passages: "model", "list" or "variety". Earlier rounds do not say."""
    suggested_by: list[str] = Field(default_factory=list)
    """What made the suggestions when the round was drawn, as the methods name it."""

    def model_post_init(self, context: object) -> None:
        passages = [passage.id for passage in self.passages]
        design = self.design and (self.design.unit, self.design.fresh_start, self.design.salt)
        self.id = self.id or digest(self.by, self.task, self.labels, design, passages)[:20]

    @property
    def number(self) -> int:
        """A page draws several times under one number."""
        return int(self.passages[0].id[1:].partition("-")[0])


class Answer(Line):
    """All that one person says of one passage."""

    kind: Literal["answer"] = "answer"
    passage: str
    annotations: list[Mark]
    labels: list[str]
    """Those that were on offer. Of any other, the answer says nothing."""
    suggested: bool
    """Whether the person was shown a model's suggestions."""
    unsure: bool = False
    skipped: str = ""
    """Why the person gave no annotation."""
    overrules: list[str] = Field(default_factory=list)
    """The ids of other people's answers that the person saw, and meant to replace."""
    file: str = ""
    """The export or sheet that it came from."""
    origin: str = ""
    """What Label Studio calls this piece of work, in every export."""
    text: str = ""
    """The passage or, of a long one, the beginning. It is here for people who read the file."""

    def model_post_init(self, context: object) -> None:
        self.id = self.id or digest(self.by, self.passage, self.time, self.content)[:20]

    @property
    def content(self) -> object:
        marks = sorted((*mark.key, sorted(mark.attributes.items())) for mark in self.annotations)
        content = marks, sorted(self.labels), self.unsure, self.skipped
        links = sorted((*mark.key, mark.link) for mark in self.annotations if mark.link)
        return (*content, links) if links else content


class Import(Line):
    """The trace of a file that was taken in, by which a later state of it is understood."""

    kind: Literal["import"] = "import"
    file: str
    digest: str
    rows: list[str]
    """A short digest of each answer in it."""

    def model_post_init(self, context: object) -> None:
        self.id = self.id or digest(self.file, self.digest, self.time)[:20]


Entry = Annotated[Round | Answer | Import | Decision, Field(discriminator="kind")]
ENTRY = TypeAdapter[Entry](Entry)
