"""What one person's page keeps beside the store. All of it may be deleted while no page is open."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from ..corpus.decisions import Excerpt
from ..labelling.entries import Mark
from ..labelling.store import file_name_of
from ..linking.mentions import Document
from ..project.run import Run
from ..storage.files import write_text

Stored = TypeVar("Stored", bound=BaseModel)


class Draft(BaseModel):
    """What is marked in a passage that has not been answered yet."""

    annotations: list[Mark]
    suggested: bool = False
    unsure: bool = False
    seen: list[str] = []


class Drafts(BaseModel):
    by_passage: dict[str, Draft] = {}


class Suggestions(BaseModel):
    by_passage: dict[str, list[Mark]] = {}
    pool_is_used_up: bool = False


class TrainedModel(BaseModel):
    folder: str
    words: int
    content: str
    """A digest of what it learnt from."""


class Score(BaseModel):
    name: str
    value: float
    low: float | None
    high: float | None
    test_passages: int
    training_words: int


class Progress(BaseModel):
    settings: str = ""
    """A digest of what must be the same for two models to be compared."""
    models: list[TrainedModel] = []
    """The latest last. Earlier ones show the trend."""
    score: Score | None = None
    advice: str = ""
    focus: str = ""

    @property
    def latest_model(self) -> str:
        return self.models[-1].folder if self.models else ""


class Activity(BaseModel):
    doing: str = ""


class Labels(BaseModel):
    counts: dict[str, int] = {}
    """How often the data have each label."""


class SourceLinks(BaseModel):
    documents: list[Document] = []
    """The names of the source, apart from its test set."""


class Name(BaseModel):
    """A spelling that the linker is unsure of, or all spellings of a proposed entry."""

    name: str
    is_proposed: bool
    uncertain: int
    mentions: list[tuple[str, str, int]]
    """How often each label and spelling occurs."""
    ranked: list[tuple[str, float]]
    excerpts: list[Excerpt]


class Names(BaseModel):
    names: list[Name] = []
    is_of_whole_pool: bool = False


@dataclass(frozen=True)
class Workspace:
    run: Run
    person: str

    @property
    def folder(self) -> Path:
        return Path("corpus/.label") / self.run.corpus_name / file_name_of(self.person)

    @property
    def data(self) -> Path:
        return self.folder / "data"

    @property
    def tally(self) -> Path:
        """The requests that the jobs have sent to a language model since the page was started."""
        return self.folder / "requests.txt"

    @property
    def annotations(self) -> Path:
        return self.run.output / "annotations" / "annotations.csv"

    def changed_at(self, kind: type[BaseModel]) -> int:
        path = self._path(kind)
        return path.stat().st_mtime_ns if path.exists() else 0

    def read(self, kind: type[Stored]) -> Stored:
        with suppress(OSError, ValidationError):
            return kind.model_validate_json(self._path(kind).read_bytes())
        return kind()

    def write(self, stored: BaseModel) -> None:
        write_text(self._path(type(stored)), stored.model_dump_json())

    def _path(self, kind: type[BaseModel]) -> Path:
        return self.folder / f"{kind.__name__.lower()}.json"
