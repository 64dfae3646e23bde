"""Asking the same questions of every text: a table of the answers, and how many texts have one."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from spacy.tokens import Doc
from spacy.training import Example

from ..audit.contrast import Scores
from ..corpus.shared_texts import text_key
from ..display.formatting import with_interval
from ..errors import InputError, listing
from ..estimation.counts import Counting, Divided
from ..estimation.tables import Estimates
from ..fields.values import spelling_key, tidy
from ..messages import Message
from ..schema import answers_of, is_unchecked, questions_of
from ..storage.files import write_csv
from ..tasks import Task
from .gold import annotator_of
from .run import describing_cells, header
from .shards import annotations_in

MOST_QUESTIONS = 100
_MOST_OF_THE_CORPUS = 20


def questions_to_ask(listed: Sequence[str], gold: Iterable[Doc]) -> tuple[str, ...]:
    """Return the listed questions or, if none are, the corpus's own where those are few."""
    own = list(dict.fromkeys(question for doc in gold for question in questions_of(doc)))
    if not listed and len(own) > _MOST_OF_THE_CORPUS:
        raise InputError(
            "No questions are named.",
            "List them in the corpus file, as in: annotate: {questions: ['Who was the deceased?']}",
        )
    # Spelt as in the corpus, a question is scored and corrected by its held-out answers.
    spelling = {spelling_key(question): question for question in reversed(own)}
    asked = [spelling.get(spelling_key(question), tidy(question)) for question in listed or own]
    if not all(asked) or (listed and len(set(map(spelling_key, asked))) < len(asked)):
        raise InputError("One of the questions to ask is empty, or is listed twice.")
    if len(asked) > MOST_QUESTIONS:
        raise InputError(f"There are {len(asked):,} questions; the limit is {MOST_QUESTIONS}.")
    return tuple(asked)


def write_answers(
    path: Path, questions: Sequence[str], fields: Sequence[str], documents: Iterable[dict[str, Any]]
) -> None:
    """Write a row for each text and a column for each question, empty where there is no answer."""

    def cells(document: dict[str, Any]) -> list[str]:
        answers = annotations_in(document)
        makers = "; ".join(sorted(set(map(annotator_of, answers))))
        return [*describing_cells(document, fields), makers, *(x.quote or "" for x in answers)]

    write_csv(path, header(fields, ["annotator", *questions]), map(cells, documents))


class AnswerCounting(Counting):
    """Counts the texts that answer each question. Only its own held-out errors correct a count."""

    errs_on_any_label = False

    def __init__(
        self,
        task: Task,
        groups: Sequence[str],
        gold: Sequence[Doc],
        folds: Sequence[Sequence[Example]],
    ) -> None:
        one_of_each_text = list({doc.text: doc for doc in gold}.values())
        super().__init__(task, groups, one_of_each_text, folds)
        self.questions: list[str] = []
        self.gold_counts: dict[str, dict[str, float]] = {}
        for doc in (doc for doc in gold if not is_unchecked(doc)):
            counts = self.gold_counts.setdefault(text_key([doc.text]), {})
            counts[questions_of(doc)[0]] = float(_has_answer(doc))
            self.key_of[doc.user_data["id"]] = text_key([doc.text])

    def estimates(self, documents: Iterable[dict[str, Any]], **settings: Any) -> Estimates:
        found = super().estimates(map(self._answered, documents), **settings)
        sentence = (
            "A count is the number of texts that answer a question. answers.csv has the answers."
        )
        found.notes[:0] = [Message("answers_counted", sentence), *self._how_good()]
        return found

    def _answered(self, document: dict[str, Any]) -> dict[str, Any]:
        """Leave a text only the rows that have an answer."""
        self.questions = [question for question, *_ in document["found"]]
        return document | {"found": [row for row in document["found"] if row[1] is not None]}

    def _labels(self, counted: set[str]) -> list[str]:
        return self.questions

    def _amounts_in(self, doc: Doc) -> dict[str, float]:
        return {answer["question"]: 1.0 for answer in answers_of(doc) if answer["text"]}

    def _has_gold(self, key: str) -> bool:
        return key in self.gold_counts

    def _divided(self, document: dict[str, Any], label: str, raw: float) -> Divided:
        gold = self.gold_counts[document["key"]]
        return Divided(gold[label], 0, 0) if label in gold else Divided(0, raw, 1)

    def _how_good(self) -> Iterator[Message]:
        """Give each question's own held-out scores, and say what those cannot show."""
        for question in filter(self.errors.__contains__, self.questions):
            own = [self.examples[n] for n in np.flatnonzero(self.errors[question].known)]
            score = with_interval(*Scores.of(own, self.task).score())
            fact = f"{question!r} was annotated in {len(own):,} held-out texts"
            yield Message("question_scored", f"{fact}, and its F-score there is {score}.")
        if untested := [question for question in self.questions if question not in self.errors]:
            sentence = (
                f"The held-out texts were not asked {listing(untested, 5)}, so the scores do not "
                "tell how good these answers are, and their counts are not corrected. Read a "
                "sample of them."
            )
            yield Message("questions_not_tested", sentence)
        if all(_has_answer(example.reference) for example in self.examples):
            sentence = (
                "Every held-out question has an answer, so nothing shows whether the model notices "
                "when a text has none. A reader that was trained on SQuAD 1.1 nearly always gives "
                "one."
            )
            yield Message("no_answer_not_tested", sentence)


def _has_answer(doc: Doc) -> bool:
    return any(answer["text"] for answer in answers_of(doc))


def counting_for_task(task: Task) -> type[Counting]:
    return AnswerCounting if task.takes("question") else Counting
