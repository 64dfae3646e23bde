"""A language model that labels spans or classes as a codebook describes them."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from urllib.parse import urlsplit

from ...config.corpus_file import CorpusFile
from ...config.language_model import LanguageModelSettings
from ...copies.character_alignment import NOWHERE
from ...corpus.codebook import Entry, named_labels, read_codebook
from ...corpus.ledger import Ledger
from ...corpus.prepare.labels import flatten, tidy_annotations
from ...corpus.records import Annotation, Record
from ...errors import InputError, listing
from ...messages import Message
from ...storage.files import digest
from ...tasks import Task
from ...text.cutting import cut_text
from ..base import Prediction, Unanswered
from ..replies.strings import place_strings
from .answers import Answer, AnswerReader
from .asking import Asker, no_answers
from .prompt import Prompt
from .store import Reply, Request

# With a codebook and the reply, these fit the 4,096 tokens that local servers often allow.
_CHARACTERS_FOR_SPANS = 2000
_CHARACTERS_FOR_CLASSES = 6000
_MOST_TOKENS = 4096

Place = tuple[int, int]


def language_model_of(corpus: CorpusFile, labels: Sequence[str] = ()) -> "LanguageModel":
    """Return a corpus file's language model. `labels` are asked for if the file names none."""
    if corpus.language_model is None:
        raise InputError(
            "The corpus file has no section `language_model`.",
            "Add, say: language_model: {address: 'http://localhost:11434/v1', model: NAME}",
        )
    codebook, named = read_codebook(corpus), named_labels(corpus) or sorted(labels)
    entries = {label: codebook.get(label, Entry()) for label in named}
    return LanguageModel(corpus.language_model, corpus.task_kind, entries)


class LanguageModel:
    """Its annotations have no scores. What it did not answer is in `Prediction.unanswered`."""

    def __init__(
        self, settings: LanguageModelSettings, task: Task, codebook: Mapping[str, Entry]
    ) -> None:
        if not task.has_rounds:
            raise InputError(f"A language model labels spans or classes, and not {task.name}.")
        if len(codebook) < (2 if task.has_classes and task.exclusive else 1):
            raise InputError(
                f"A language model needs labels to choose from, and has {listing(codebook)}.",
                "Describe them all in a codebook.",
            )
        self.settings, self.task = settings, task
        self.prompt = Prompt(task, codebook, settings.instructions)
        usual = _CHARACTERS_FOR_CLASSES if task.has_classes else _CHARACTERS_FOR_SPANS
        self.max_characters = settings.max_characters or usual
        self._reader = AnswerReader(self.prompt)
        self._asker = Asker(settings, lambda reply: self._reader.read(reply).fault)
        self._seen: list[tuple[Reply, str]] = []
        self._other_labels = Counter[str]()
        self._cut_texts = 0

    @property
    def identity(self) -> str:
        """A digest of all that decides its predictions."""
        spellings = [entry.spellings for entry in self.prompt.codebook.values()]
        return digest(self.settings.deciding, self.prompt.text, spellings, self.max_characters)

    def predict(self, texts: Sequence[Record]) -> list[Prediction]:
        places = [self._cut(text) for text in texts]
        requests = [
            self._request(text.text[start:end])
            for text, own in zip(texts, places, strict=True)
            for start, end in own
        ]
        answers = map(self._read, self._asker.replies(requests))
        self._cut_texts += sum(len(own) > 1 for own in places)
        join = self._classes if self.task.has_classes else self._spans
        predictions = []
        for text, own in zip(texts, places, strict=True):
            parts = {place: next(answers) for place in own}
            prediction = join(text, parts)
            prediction.unanswered += [
                Unanswered(*at, x.fault) for at, x in parts.items() if x.fault
            ]
            predictions.append(prediction)
        return predictions

    def _cut(self, text: Record) -> list[Place]:
        """List the passages to ask about. None is blank, and only a pair exceeds the limit."""
        whole = text.text
        if self.task.pairs:
            if len(whole) > self.max_characters:
                problem = f"The pair {text.id!r} has {len(whole):,} characters, and cannot be cut."
                raise text.error(problem, "If the model can read so many, raise `max_characters`.")
            return [(0, len(whole))]
        places = []
        for start, end in cut_text(whole, self.max_characters, (), text.sentence_starts):
            # `cut_text` lets a long sentence run to three times the size.
            size = self.max_characters // (3 if end - start > self.max_characters else 1)
            places += [(start + a, start + b) for a, b in cut_text(whole[start:end], size)]
        return [(start, end) for start, end in places if whole[start:end].strip()]

    def _request(self, passage: str) -> Request:
        request = {
            "model": self.settings.model,
            **self.prompt.fields(passage),
            **self._parameters(),
        }
        return {name: value for name, value in request.items() if value is not None}

    def _parameters(self) -> Request:
        own = self.settings.parameters
        limit = {} if "max_completion_tokens" in own else {"max_tokens": _MOST_TOKENS}
        return {"temperature": 0, **limit, **own}

    def _read(self, reply: Reply) -> Answer:
        answer = self._reader.read(reply)
        self._seen.append((reply, answer.fault))
        self._other_labels.update(answer.other_labels)
        return answer

    def _classes(self, text: Record, parts: Mapping[Place, Answer]) -> Prediction:
        if not parts:
            return Prediction([], unanswered=[Unanswered(0, len(text.text), "the text is empty")])
        if any(answer.fault for answer in parts.values()):
            return Prediction([])
        votes = Counter[str]()
        for (start, end), answer in parts.items():
            votes.update({each.label: end - start for each in answer.annotations})
        chosen = votes.most_common(1 if self.task.exclusive else None)
        return Prediction([Annotation(label) for label, _ in chosen])

    def _spans(self, text: Record, parts: Mapping[Place, Answer]) -> Prediction:
        prediction, ledger = Prediction([]), Ledger()
        for (start, end), answer in parts.items():
            passage = Record(text.id, text.text[start:end], "", annotations=answer.annotations)
            place_strings(passage, ledger, everywhere=True)
            invented = {(x.quote, x.label): x for x in passage.annotations if x.start == NOWHERE}
            prediction.not_in_text += invented.values()
            passage.annotations = [each for each in passage.annotations if each.start != NOWHERE]
            tidy_annotations(passage, self.task, ledger)
            if self.task.exclusive:
                flatten(passage, ledger)
            prediction.annotations += [
                replace(each, start=each.start + start, end=each.end + start, quote=None)
                for each in passage.annotations
            ]
        return prediction

    def require_answers(self) -> None:
        """Stop if no reply so far was an answer."""
        if self._seen and all(fault for _, fault in self._seen):
            raise no_answers([fault for _, fault in self._seen], self._seen[0][0])

    def notes(self) -> list[Message]:
        """Say what the user should know of the replies so far."""
        notes = []
        if self._other_labels:
            common = listing((label for label, _ in self._other_labels.most_common()), 5)
            sentence = (
                f"{self._other_labels.total():,} label(s) in the replies are not in the codebook, "
                f"and were left out: {common}."
            )
            notes.append(Message("labels_outside_codebook", sentence))
        if len(served := self._served()) > 1:
            sentence = (
                f"The replies come from several models, as the server names them: "
                f"{listing(served)}. To ask one anew, choose another folder for `replies`."
            )
            notes.append(Message("several_models_replied", sentence, "warning"))
        return notes

    def _served(self) -> list[str]:
        return sorted({reply.model for reply, _ in self._seen})

    def methods(self) -> str:
        """Describe the model, and how it has been asked so far. `prompt.text` belongs with it."""
        settings, parameters = self.settings, self._parameters()
        details = [f"served at {urlsplit(settings.address).hostname}"]
        if (served := self._served()) and served != [settings.model]:
            details[0] += f" as {' and '.join(served)}"
        if dates := sorted({reply.date for reply, _ in self._seen}):
            details.append(f"asked from {dates[0]} to {dates[-1]}" if dates[1:] else dates[0])
        details += [f"{k} {json.dumps(v)}" for k, v in parameters.items() if v is not None]
        schema = "" if "response_format" in parameters else ", and a JSON schema for its reply"
        sentences = [
            f"The language model was {settings.model} ({'; '.join(details)}).",
            f"It was given the prompt below{schema}.",
        ]
        if self._cut_texts:
            sentences.append(self._on_long_texts())
        if not self.task.has_classes:
            sentences.append("Each name in a reply was marked wherever it stood in its passage.")
        if failed := sum(bool(fault) for _, fault in self._seen):
            sentences.append(
                f"{failed:,} of {len(self._seen):,} replies were refusals, cut off or unreadable."
            )
        return " ".join(sentences)

    def _on_long_texts(self) -> str:
        words = (
            f"{self._cut_texts:,} text(s) were read in passages of up to "
            f"{self.max_characters:,} characters"
        )
        if not self.task.has_classes:
            return f"{words}."
        rule = (
            "label that most of their length got" if self.task.exclusive else "labels of them all"
        )
        return f"{words}, and took the {rule}."
