"""The protocol: texts in, annotations with optional scores out."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Protocol

from spacy.language import Language
from spacy.tokens import Doc

from ..corpus.docs import make_docs
from ..corpus.ledger import Ledger
from ..corpus.records import Annotation, Record
from ..corpus.tokens import blank_language
from ..tasks import Task


@dataclass
class Prediction:
    """What a predictor says of one text."""

    annotations: list[Annotation]
    """What it decided on, at offsets in the whole text."""
    cats: Mapping[str, float] = field(default_factory=dict)
    """The probability of every class, or the number."""
    docs: Sequence[Doc] = ()
    """A spaCy pipeline's own Docs, one for each passage."""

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
