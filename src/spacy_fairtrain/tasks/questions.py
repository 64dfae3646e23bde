"""Answering a question with words from a text, or saying that it has no answer (`qa`)."""

from __future__ import annotations

import re
import string
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import combinations
from statistics import fmean
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..errors import InputError
from ..messages import Message
from ..metrics import ALL
from ..schema import answers_of, questions_of
from ..text.cutting import spaced_out
from .annotations import Annotation, Copy
from .base import CountErrors, Task
from .counts import Array, Block, Counts, Forecasts
from .mistakes import Mistake
from .weighted_scores import weights_of

if TYPE_CHECKING:
    from spacy.tokens import Doc
    from spacy.training import Example

ANSWER = "answer"
"""The label of a gold answer in a corpus's files. On a Doc, an answer's label is its question."""
HAS_ANSWER, NO_ANSWER = "has answer", "no answer"
_ARTICLES = re.compile(r"\b(a|an|the)\b")
_SENTENCE = re.compile(r"\S.*?(?:[.!?](?=\s)|[。！？]|$)", re.DOTALL)
_CONTEXT = 150


def answer_words(answer: str) -> list[str]:
    """List the words by which answers are compared, as SQuAD does, but for any script.

    Case, punctuation and English articles do not count. Where no spaces are written, each
    character is a word.
    """
    plain = unicodedata.normalize("NFKC", answer).lower()
    bare = "".join(
        character
        for character in plain
        if character not in string.punctuation and unicodedata.category(character)[0] != "P"
    )
    words = spaced_out(_ARTICLES.sub(" ", bare)).split()
    return words or plain.split()  # the answer "A" is not the same as no answer


class Match(NamedTuple):
    exact: bool
    f1: float


def match(given: str, right: Sequence[str]) -> Match:
    """Score an answer against the nearest of the right ones. "" is no answer."""
    words = answer_words(given)
    choices = [answer_words(answer) for answer in right]
    return Match(words in choices, max(_f1(words, choice) for choice in choices))


def _f1(given: list[str], right: list[str]) -> float:
    if not given or not right:
        return float(given == right)
    return 2 * (Counter(given) & Counter(right)).total() / (len(given) + len(right))


class Questions(Task):
    name = "qa"
    level = "question"
    exclusive = False
    has_labels = False
    annotations_word = "answers"
    special_settings = ("question",)
    hub_head = "QuestionAnswering"
    score_key = "qa_f1"
    headline_metric = "f1"
    default_model = "reader"
    config_part = "qa"
    baseline_words = "the sentence with most of the question's words, or else never an answer"

    @property
    def item(self) -> str:
        return "question"

    @property
    def shares_texts(self) -> bool:
        return True

    def is_answered(self, annotations: Sequence[Annotation], *, was_asked: bool) -> bool:
        return True

    def set_gold(self, doc: Doc, annotations: Sequence[Annotation], absent: Sequence[str]) -> None:
        """Store the answers to the Doc's one question. With none, it has no answer."""
        question = next(iter(questions_of(doc)), "")
        text = doc.text
        doc.user_data["answers"] = [
            {
                "question": question,
                "text": text[each.start : each.end] if each.start >= 0 else each.quote or "",
                "start": each.start,
                "end": each.end,
                "score": each.score,
            }
            for each in annotations or [Annotation(ANSWER)]
        ]

    def annotations(self, doc: Doc) -> list[Annotation]:
        """List the answers, labelled by their questions. "No answer" has an empty quote."""
        return [
            Annotation(a["question"], a["start"], a["end"], quote=a["text"], score=a["score"])
            for a in answers_of(doc)
        ]

    def is_annotated(self, doc: Doc) -> bool:
        return bool(answers_of(doc))

    def labels(self, doc: Doc) -> list[str]:
        return [HAS_ANSWER if any(_texts(doc)) else NO_ANSWER]

    def merge(self, copies: Sequence[Copy]) -> list[Annotation]:
        """Keep everyone's answers as right ones, unless most found none."""
        if 2 * sum(bool(copy.annotations) for copy in copies) < len(copies):
            return []
        answers: dict[object, Annotation] = {}
        for copy in copies:
            for annotation in copy.annotations:
                answers.setdefault(annotation.key, annotation)
        return list(answers.values())

    def agreement(self, documents: Sequence[Sequence[Copy]]) -> tuple[str, float | None]:
        def texts(copy: Copy) -> list[str]:
            return [annotation.quote or "" for annotation in copy.annotations] or [""]

        return "pairwise F", fmean(
            max(match(answer, texts(second)).f1 for answer in texts(first))
            for copies in documents
            for first, second in combinations(copies, 2)
        )

    def check_predictions(self, examples: Sequence[Example]) -> list[Message]:
        missing = sum(not self.is_annotated(example.predicted) for example in examples)
        if missing == len(examples):
            problem = "No question has a predicted answer."
            raise InputError(problem, "Does the pipeline answer questions?")
        text = f"{missing:,} question(s) have no prediction, and count as wrong."
        return [Message("questions_without_prediction", text)] if missing else []

    def count(self, examples: Sequence[Example], known: Sequence[Collection[str]] = ()) -> Counts:
        exact, f1 = np.array([_match(example) for example in examples], dtype=float).T
        answerable = np.array([any(_texts(example.reference)) for example in examples])
        counts = Counts([_block(ALL, exact, f1, np.ones(len(examples)))])
        if answerable.any() and not answerable.all():
            counts.blocks.append(_block(HAS_ANSWER, exact, f1, 1.0 * answerable))
            counts.blocks.append(_block(NO_ANSWER, exact, f1, 1.0 * ~answerable))
        scores = [_given(example)["score"] for example in examples]
        if None not in scores:
            counts.forecasts = [Forecasts(ALL, np.arange(len(exact)), np.array(scores), exact > 0)]
        return counts

    def count_errors(self, examples: Sequence[Example]) -> dict[str, CountErrors]:
        """Measure for each question how far the number of texts that answer it is off."""
        residual = np.array(
            [any(_texts(each.reference)) - any(_texts(each.predicted)) for each in examples]
        )
        asked = np.array([questions_of(example.reference)[0] for example in examples], dtype=object)
        return {
            question: CountErrors(residual, np.abs(residual), asked == question)
            for question, times in Counter(asked).items()
            if times > 1
        }

    def mistakes(self, example: Example) -> Iterator[Mistake]:
        exact, f1 = _match(example)
        if exact:
            return
        given = _given(example)
        answers = answers_of(example.reference)
        gold = max(answers, key=lambda answer: match(given["text"], [answer["text"]]).f1)
        if not given["text"]:
            kind = "untagged"
        elif not gold["text"]:
            kind = "false_hit"
        else:
            kind = "wrong_boundary" if f1 else "wrong_answer"
        mistake = {"kind": kind, "confidence": given["score"] or "", "question": gold["question"]}
        places = []
        for side, answer in (("gold", gold), ("predicted", given)):
            mistake[f"{side}_text"] = answer["text"]
            if answer["start"] >= 0:
                mistake |= {f"{side}_start": answer["start"], f"{side}_end": answer["end"]}
                places.append((answer["start"], answer["end"]))
        yield mistake | _context(example.reference.text, places)

    def flips(self, before: Sequence[Example], after: Sequence[Example]) -> list[tuple[int, int]]:
        """Count an answer as altered if it stands on other words, however those are now spelt."""
        return [
            (int(_place_in_words(old.predicted) != _place_in_words(new.predicted)), 1)
            for old, new in zip(before, after, strict=True)
        ]

    def baseline(self, train: Sequence[Doc]) -> Callable[[Doc], None]:
        by_sentence = sum(match(_nearest_sentence(doc), _texts(doc)).f1 for doc in train)
        by_silence = sum(not any(_texts(doc)) for doc in train)

        def answer(doc: Doc) -> None:
            text = _nearest_sentence(doc) if by_sentence >= by_silence else ""
            self.set_gold(doc, [Annotation(ANSWER, quote=text)], ())

        return answer

    def spacy_scores(self, examples: Sequence[Example], **options: Any) -> dict[str, Any]:
        examples = [each for each in examples if self.is_annotated(each.reference)]
        if not examples:
            return dict.fromkeys(("qa_exact_match", "qa_f1"))
        matches = np.array([_match(each) for each in examples], dtype=float)
        exact, f1 = np.average(matches, axis=0, weights=weights_of(examples)).tolist()
        return {"qa_exact_match": exact, "qa_f1": f1}


def _texts(doc: Doc) -> list[str]:
    return [answer["text"] for answer in answers_of(doc)]


def _given(example: Example) -> dict[str, Any]:
    missing = {"text": "", "start": -1, "end": -1, "score": None}
    return next(iter(answers_of(example.predicted)), missing)


def _match(example: Example) -> Match:
    """Score one prediction. One that is missing is wrong, even where there is no answer."""
    given = _texts(example.predicted)
    return match(given[0], _texts(example.reference)) if given else Match(False, 0.0)


def _block(label: str, exact: Array, f1: Array, counted: Array) -> Block:
    # Divided so, 2 tp / (2 tp + fp + fn) is the sum of the questions' F1 over their number.
    right, wrong = counted * f1 / 2, counted * (1 - f1) / 2
    counts = {"tp": right, "fp": wrong, "fn": wrong, "exact": counted * exact, "count": counted}
    return Block(label, "document", counts, ("f1", "exact_match"))


def _context(text: str, places: Sequence[tuple[int, int]]) -> Mistake:
    """Quote the text around the first answer, and around the second too if that is near."""
    near = [place for place in places if abs(place[0] - places[0][0]) < 3 * _CONTEXT] or [(0, 0)]
    start = max(0, min(start for start, _ in near) - _CONTEXT)
    end = max(end for _, end in near) + _CONTEXT
    return {"context": text[start:end], "context_start": start}


def _place_in_words(doc: Doc) -> list[int]:
    """Count the words before an answer's start and end. OCR damage changes tokens, not these."""
    text = doc.text
    answers = (answer for answer in answers_of(doc) if answer["text"])
    return [len(text[: answer[edge]].split()) for answer in answers for edge in ("start", "end")]


def _nearest_sentence(doc: Doc) -> str:
    asked = set(answer_words(questions_of(doc)[0]))
    found: list[str] = _SENTENCE.findall(doc.text)
    return max(found, key=lambda sentence: len(asked & set(answer_words(sentence))), default="")


TASKS = [Questions()]
