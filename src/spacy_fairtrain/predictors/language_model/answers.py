"""What a reply says, in the codebook's labels. One that cannot be read never says "none"."""

from dataclasses import replace
from typing import NamedTuple

from ...copies.character_alignment import NOWHERE
from ...corpus.codebook import LabelReader
from ...corpus.records import Annotation, Record
from ...text.replies import json_values, parsed, without_reasoning
from ..replies.cells import read_cell
from .prompt import Prompt
from .store import CUT_OFF, Reply

_UNREADABLE = "the reply is not in the form that was asked for"
_NO_LABEL = "the reply gives no label of the codebook"


class Answer(NamedTuple):
    annotations: list[Annotation]
    """Classes, or spans that have only their words."""
    fault: str = ""
    """Why the reply is no answer."""
    other_labels: tuple[str, ...] = ()
    """What it gives beside the codebook's labels."""


class AnswerReader:
    def __init__(self, prompt: Prompt) -> None:
        self.prompt, self.labels = prompt, LabelReader(prompt.codebook)

    def read(self, reply: Reply) -> Answer:
        if reply.failure:
            return Answer([], reply.failure)
        if (words := without_reasoning(reply.text)) is None:
            return Answer([], CUT_OFF)
        answer = self._classes(words) if self.prompt.task.has_classes else self._spans(words)
        if answer.annotations or self._says_none(words):
            return answer
        return Answer([], _NO_LABEL if answer.other_labels else _UNREADABLE)

    def _says_none(self, words: str) -> bool:
        task = self.prompt.task
        is_empty = json_values(words)[-1:] == [{self.prompt.answer_key: []}] or parsed(words) == []
        return is_empty and task.is_answered([], was_asked=True)

    def _classes(self, words: str) -> Answer:
        if None in json_values(words):  # a list that broke off may lack labels
            return Answer([])
        labels, others = self.labels.read(words, several=not self.prompt.task.exclusive)
        return Answer([Annotation(label) for label in labels], other_labels=tuple(others))

    def _spans(self, words: str) -> Answer:
        record = Record("", "", "")
        read_cell(record, words, self.prompt.task)
        if not all(span.quote for span in record.annotations):  # models cannot count characters
            return Answer([])
        spans, others = [], []
        for span in record.annotations:
            labels, unknown = self.labels.read(span.label, several=False)
            quote = (span.quote or "").encode(errors="replace").decode()
            bare = replace(span, start=NOWHERE, end=NOWHERE, quote=quote, score=None)
            spans += [replace(bare, label=label) for label in labels]
            others += unknown
        return Answer(spans, other_labels=tuple(others))
