"""The protocol: texts in, annotations with optional scores out."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import NamedTuple, Protocol

from spacy.language import Language
from spacy.tokens import Doc

from ..corpus.docs import make_docs
from ..corpus.ledger import Ledger
from ..corpus.records import Annotation, Record
from ..corpus.tokens import blank_language
from ..tasks import Task


class Unanswered(NamedTuple):
    """A stretch of which a predictor said nothing, not even that it has no annotation."""

    start: int
    end: int
    reason: str


@dataclass
class Prediction:
    """What a predictor says of one text."""

    annotations: list[Annotation]
    """What it decided on, at offsets in the whole text."""
    cats: Mapping[str, float] = field(default_factory=dict)
    """The probability of every class, or the number."""
    docs: Sequence[Doc] = ()
    """A spaCy pipeline's own Docs, one for each passage."""
    unanswered: list[Unanswered] = field(default_factory=list)
    """Where a language model refused or broke off, in order. Nothing may be learnt from these."""
    not_in_text: list[Annotation] = field(default_factory=list)
    """Names that a language model made up, which an audit counts as false positives."""

    def answered(self, text: str) -> list[tuple[int, int]]:
        """List the stretches between the unanswered ones, or the whole text."""
        edges = [0, *(at for gap in self.unanswered for at in (gap.start, gap.end)), len(text)]
        places = zip(edges[::2], edges[1::2], strict=True)
        return [(start, end) for start, end in places if text[start:end].strip()]

    def as_docs(self, text: Record, task: Task) -> Sequence[Doc]:
        """Return the pipeline's Docs, or else make one that holds the annotations."""
        if self.docs:
            return self.docs
        annotations = [] if self.cats else sorted(self.annotations, key=lambda each: each.key)
        (doc,) = make_docs(replace(text, annotations=annotations), _blank(), task, (), Ledger())
        doc.cats.update(self.cats)
        return [doc]


class Predictor(Protocol):
    task: Task

    def predict(self, texts: Sequence[Record]) -> Iterable[Prediction]:
        """Give one prediction for each text, in their order. It reads no gold annotation."""


@cache
def _blank() -> Language:
    return blank_language("xx", "fine")
