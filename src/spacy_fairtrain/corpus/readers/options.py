"""What a reader is told."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ...tasks import Level, Task
from ..ledger import Ledger

TEXT_NAMES = ("text", "content", "body", "sentence", "passage", "data")
LABEL_NAMES = ("label", "labels", "class", "category", "target", "value")
CONTEXT_NAMES = ("context", *TEXT_NAMES, "paragraph")
QUESTION_NAMES = ("question", "query")
ANSWER_NAMES = ("answer", "answers", "answer_text")
ID_NAMES = ("id", "doc_id", "document_id")
ANNOTATOR_NAMES = ("annotator", "coder")


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    task: Task
    annotated: bool = True
    """False reads the texts and their metadata alone."""
    text: str | None = None
    second_text: str | None = None
    """For pairs, the column that a reader leaves among the metadata, to be joined to the text."""
    question: str | None = None
    label: str | None = None
    label_elsewhere: bool = False
    """The label may come from a joined table, so a reader must not insist on it."""
    id: str | None = None
    sheet: str | None = None
    layer: str | None = None
    offsets: str | None = None
    elements: Sequence[str] = ()
    reading: str = "editor"
    divide_at: str | None = None
    paratext: str = "keep"
    header: Mapping[str, str] = field(default_factory=dict)
    ledger: Ledger = field(default_factory=Ledger)
    parsed: dict[str, Any] = field(default_factory=dict)
    """What many files share, such as a project's description, by the name of its file."""

    @property
    def text_names(self) -> Sequence[str]:
        """What the column or key of the texts is usually called."""
        return CONTEXT_NAMES if self.task.takes("question") else TEXT_NAMES

    @property
    def label_names(self) -> Sequence[str]:
        return ANSWER_NAMES if self.task.takes("question") else LABEL_NAMES

    @property
    def wanted(self) -> Level | None:
        """What the annotations to read are about, if any are to be read."""
        return self.task.level if self.annotated else None

    @property
    def keeps_offsets(self) -> bool:
        """Whether annotations, now or later, will point at characters of the text."""
        return self.task.level != "text"

    @property
    def wants_answers(self) -> bool:
        return self.wanted == "question"

    @property
    def wants_spans(self) -> bool:
        return self.wanted == "span"

    @property
    def wants_tags(self) -> bool:
        return self.wanted == "token"

    @property
    def wants_classes(self) -> bool:
        return self.wanted == "text"

    @property
    def wants_several_classes(self) -> bool:
        return self.wants_classes and not self.task.exclusive
