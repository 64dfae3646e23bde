"""A spaCy pipeline as a predictor: the one place that cuts texts and shifts offsets back."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc

from ..components.loading import predict
from ..components.long_texts import TextWithData, blank_doc
from ..corpus.records import Record
from ..tasks import Task
from ..text.cutting import CUTS, cut_text
from .base import Prediction
from .entities import is_plain_recogniser, recognise

_PASSAGES_AT_ONCE = 48


@dataclass
class Pipeline:
    nlp: Language
    task: Task
    passage_characters: int | None = None
    """Where to cut for spans and tags. None is for texts that are passages already."""
    questions: Sequence[str] = ()
    """What to ask of every text, in the place of its own question."""

    def predict(self, texts: Sequence[Record]) -> Iterator[Prediction]:
        places = [self._cut(text) for text in texts]
        docs = self._run(
            (text.text[start:end], self._data(text, start))
            for text, own in zip(texts, places, strict=True)
            for start, end in own
        )
        for own in places:
            passages = [next(docs) for _ in own]
            annotations = [
                replace(each, start=each.start + start, end=each.end + start) if start else each
                for (start, _), doc in zip(own, passages, strict=True)
                for each in self.task.annotations(doc)
            ]
            yield Prediction(annotations, passages[0].cats, passages)

    def _cut(self, text: Record) -> list[tuple[int, int]]:
        if self.task.keeps_texts_whole or not self.passage_characters or not text.text:
            return [(0, len(text.text))]
        return list(cut_text(text.text, self.passage_characters, (), text.sentence_starts))

    def _data(self, text: Record, start: int) -> dict[str, Any]:
        data = {"id": text.id, "offset": text.offset + start, "meta": text.meta}
        if questions := list(self.questions or filter(None, [text.question])):
            data["questions"] = questions
        kept = ("book",) if self.passage_characters else ("unit", "book", "questions", CUTS)
        return data | {key: text.user_data[key] for key in kept if key in text.user_data}

    def _run(self, passages: Iterator[TextWithData]) -> Iterator[Doc]:
        if not self.passage_characters:
            return predict(self.nlp, passages)
        if is_plain_recogniser(self.nlp):  # its quicker search knows nothing of a passage's cuts
            return recognise(self.nlp, (blank_doc(self.nlp, *each) for each in passages))
        return predict(self.nlp, passages, _PASSAGES_AT_ONCE)
