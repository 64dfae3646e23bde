"""What readers produce: plain records that know nothing of spaCy."""

from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, NamedTuple

from ..errors import InputError
from ..tasks.annotations import Annotation as Annotation


class Doubt(NamedTuple):
    """Why a text may not be fully annotated, and what to do unless the corpus file says."""

    reason: str
    keep: bool
    """False leaves the text out. True stops, unless all else shows that the text is finished."""
    remedy: str = ""
    """How else the doubt can be settled."""


class Mark(Enum):
    """What has become of the labels that a model put in a file."""

    AS_WRITTEN = auto()
    EDITED = auto()
    UNCHECKED = auto()
    """The file cannot tell whether it was edited."""
    CHECKED = auto()


class Revision(NamedTuple):
    """Of the records with one key, only those with the latest `order` count."""

    key: tuple[str, ...]
    order: tuple[Any, ...]


@dataclass(slots=True)
class Record:
    """One annotator's copy of one document."""

    id: str
    text: str
    file: str
    line: int | None = None
    annotations: list[Annotation] = field(default_factory=list)
    meta: dict[str, str] = field(default_factory=dict)
    annotator: str = ""
    curated: bool = False
    if_empty: Doubt | None = None
    """Set where a text without annotations may be one that nobody has come to."""
    unfinished: Doubt | None = None
    """Set where there are annotations, but perhaps not all."""
    revision: Revision | None = None
    """Set where the same piece of work can be in the files several times."""
    labelled: bool = False
    """The reader found the classes, even if there are none. Otherwise they are in the metadata."""
    rejected_labels: list[str] | None = None
    """Set where classes were decided one by one: a class that is in neither list is unknown."""
    sentence_starts: list[int] = field(default_factory=list)
    tokens: list[tuple[int, int]] | None = None
    keep_whole: list[tuple[int, int]] = field(default_factory=list)
    """Stretches, beside its annotations, that no cut between passages may divide."""
    unusable: str = ""
    """Why this is no gold data, such as a task that the annotator skipped."""
    unchecked: str = ""
    """Why its labels may train a model, but never score one."""
    mark: Mark | None = None
    """Set where the file says that `annotate` wrote its labels."""
    was_prompted: bool = False
    """Whether the annotator was shown suggestions."""
    is_body_alone: bool = False
    """Whether the file marks its front matter, which the reader has left out."""
    offset: int = 0
    """Where the text begins in its document, if it is only a passage."""
    split: str = ""
    user_data: dict[Any, Any] = field(default_factory=dict)
    question: str = ""
    """What is asked of the text, if the annotations are answers."""
    correspondents: dict[str, list[str]] = field(default_factory=dict)
    """For a letter, the pointers from which a register gives `sender_id` and `recipient_id`."""

    @property
    def subject(self) -> tuple[str, str]:
        """What several annotators' copies have in common."""
        return self.text, self.question

    def error(self, problem: str, remedy: str = "") -> InputError:
        return InputError(problem, remedy, file=self.file, line=self.line)

    def describe(self, annotation: Annotation) -> str:
        if annotation.start < 0:
            return annotation.label
        words = self.text[annotation.start : annotation.end][:80]
        return f"{annotation.label} {annotation.start}-{annotation.end} {words!r}"
