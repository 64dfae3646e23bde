"""Questions and their answers: SQuAD's JSON, and what tables and JSON Lines share with it."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count
from typing import Any
from unicodedata import normalize

from ...errors import Faults, InputError, listing
from ...fields.values import find_any_name, spelling_key, tidy
from ...storage.sources import SourceFile
from ...tasks.questions import ANSWER, answer_words
from ..records import Annotation, Doubt, Record
from .base import Priority
from .json_records import json_format, objects_at
from .json_rows import Row, as_meta, as_text, json_rows
from .options import ANSWER_NAMES, QUESTION_NAMES, ReadOptions

Answer = tuple[str, int | None]
"""An answer's words and, if the file gives it, its start."""
_OF_A_QUESTION = {"id", "question", "answers", "plausible_answers", "is_impossible"}
_OF_A_PARAGRAPH = {"context", "qas", "paragraphs"}
_ALIKE = ("'’‘ʼ`´", '"“”„', "-‐‑‒–—−", "sſ")
_NO_ANSWER = {"-", "--", "n/a", "no answer"}
_EMPTY = Doubt("its answer is empty, which is read as 'the text has no answer'", keep=True)
_UNTOUCHED = Doubt("all the answers in its row are empty; write - for 'no answer'", keep=False)


def with_question(record: Record, question: str, answers: Iterable[Answer]) -> Record:
    """Return a copy of a text's record that asks one question, with its answers located."""
    question = tidy(question)
    if not question:
        raise record.error("The question is empty.", "Write it in every row, or delete the row.")
    found = [_locate(record, question, *answer) for answer in answers if answer[0].strip()]
    meta = {"question": question, "answer_length": _length(found)} | record.meta
    return replace(record, question=question, annotations=found, meta=meta, user_data={})


def _locate(record: Record, question: str, words: str, start: int | None) -> Annotation:
    """Find an answer in its text: at the given start, or else as near to it as it stands."""
    text = record.text
    if start is not None and start >= 0 and text.startswith(words, start):
        return Annotation(ANSWER, start, start + len(words), quote=words)
    words = words.strip()
    places = _occurrences(re.escape(words), text) or _occurrences(_loosely(words), text)
    if not places:
        raise record.error(
            f"The answer {words[:60]!r} to {question[:60]!r} is not in its text.",
            "Copy the answer from the text as it stands there, or leave it empty if there is none.",
        )
    first, end = min(places, key=lambda place: abs(place[0] - (start or 0)))
    answer = Annotation(ANSWER, first, end, quote=text[first:end])
    if answer.quote != words:
        answer.repairs.append("the text has the answer in other capitals, spacing or marks")
    elif start is not None:
        answer.repairs.append("the answer was not at its given start, and was found by its words")
    return answer


def _occurrences(pattern: str, text: str) -> list[tuple[int, int]]:
    """List where a pattern stands as whole words or, failing that, anywhere."""
    whole = [found.span() for found in re.finditer(rf"(?<!\w)(?:{pattern})(?!\w)", text)]
    return whole or [found.span() for found in re.finditer(pattern, text)]


def _loosely(words: str) -> str:
    """Make a pattern that allows for retyping: other capitals, spaces, quotes, dashes, accents."""

    def forms(character: str) -> str:
        if character == " ":
            return r"\s+"
        alike = next((marks for marks in _ALIKE if character in marks), character)
        choices = dict.fromkeys([*alike, normalize("NFD", character)])
        return f"(?:{'|'.join(map(re.escape, choices))})"

    return f"(?i:{''.join(map(forms, tidy(words)))})"


def _length(answers: Sequence[Annotation]) -> str:
    if not answers:
        return "no answer"
    words = len(answer_words(answers[0].quote or ""))
    return "1 word" if words == 1 else "2-4 words" if words < 5 else "5 words or more"


def question_in(record: Record, row: Row, options: ReadOptions) -> Record:
    """Read the question and answers of a JSON object, as SQuAD or Hugging Face writes them."""
    question = _key(record, row, options.question, QUESTION_NAMES, "question")
    if not isinstance(row[question], str):
        raise record.error(f"{question!r} does not hold a text.")
    if row.get("is_impossible") is True:
        row = row | {options.label or ANSWER_NAMES[0]: []}
    key = _key(record, row, options.label, ANSWER_NAMES, "label")
    own = (question, key, "answers", "answer_start", "is_impossible")
    record.meta = {n: v for n, v in record.meta.items() if n.partition(".")[0] not in own}
    return with_question(record, row[question], _answers(record, row[key], row.get("answer_start")))


def _key(record: Record, row: Row, chosen: str | None, usual: Sequence[str], setting: str) -> str:
    if key := find_any_name([chosen] if chosen else usual, row):
        return key
    problem = f"The record has no {chosen or usual[0]!r}; its keys are {listing(row)}."
    raise record.error(problem, f"Name the key with `{setting}` in the corpus file.")


def _answers(record: Record, value: Any, start: Any = None) -> list[Answer]:
    if isinstance(value, Mapping):
        if "text" not in value:
            raise record.error(f"The answer {str(value)[:60]} has no 'text'.")
        return _answers(record, value["text"], value.get("answer_start"))
    if isinstance(value, list):
        has_starts = isinstance(start, list) and len(start) == len(value)
        pairs = zip(value, start if has_starts else [None] * len(value), strict=True)
        return [answer for pair in pairs for answer in _answers(record, *pair)]
    return [(as_text(value), start if isinstance(start, int) else None)]


def read_squad(file: SourceFile, options: ReadOptions) -> Iterator[Record]:
    """Yield each question or, if no annotation is wanted, each paragraph."""
    if options.annotated and not options.wants_answers:
        problem = f"The file holds questions, not what the task {options.task.name!r} needs."
        raise file.error(problem, "Choose the task qa.")
    numbers = count(1)
    with Faults() as faults:
        for text, paragraph in _paragraphs(file):
            if not options.annotated:
                yield text
                continue
            for entry in objects_at(text, paragraph, "qas"):
                name = as_text(entry.get("id")) or f"{file.path.stem}:{next(numbers)}"
                record = replace(text, id=name, meta=text.meta | as_meta(entry, _OF_A_QUESTION))
                try:
                    yield question_in(record, entry, options)
                except InputError as error:
                    faults.add(error)


def _paragraphs(file: SourceFile) -> Iterator[tuple[Record, Row]]:
    """Yield each paragraph's text, with its own and its article's plain values as metadata."""
    whole = Record("", "", file.name)
    numbers = count(1)
    for line, row in json_rows(file):
        for article in objects_at(whole, row, "data") if "data" in row else [row]:
            paragraphs = [article] if "qas" in article else objects_at(whole, article, "paragraphs")
            for paragraph in paragraphs:
                context = paragraph.get("context")
                if not isinstance(context, str):
                    problem = f"A paragraph has no 'context'; its keys are {listing(paragraph)}."
                    raise file.error(problem, line=line)
                meta = as_meta(article | paragraph, _OF_A_PARAGRAPH)
                name = f"{file.path.stem}:{next(numbers)}"
                yield Record(name, context, file.name, meta=meta), paragraph


_SIGN = r'"qas"\s*:|"paragraphs"\s*:\s*\[\s*\{\s*"context"'
FORMATS = [json_format("squad", read_squad, _SIGN, Priority.OWN_KEYS, levels=("question",))]


def is_question(title: str) -> bool:
    return title.endswith(("?", "？", "؟"))


def questions_in_rows(
    rows: Iterable[Record], question: str, answer: str, *, has_ids: bool
) -> Iterator[Record]:
    """Yield a record for each question. Rows that repeat one give its other right answers."""
    questions: dict[tuple[str, ...], Record] = {}
    with Faults() as faults:
        for row in rows:
            try:
                record = _asked(row, row.meta.pop(question), row.meta.pop(answer), _EMPTY)
            except InputError as error:
                faults.add(error)
                continue
            key = (*record.subject, record.annotator, record.id if has_ids else "")
            if (first := questions.setdefault(key, record)) is not record:
                first.annotations += record.annotations
    return iter(questions.values())


def questions_in_columns(rows: Iterable[Record], titles: Mapping[str, str]) -> Iterator[Record]:
    """Yield a record for each cell in a column whose title is a question."""
    columns = {name: title for name, title in titles.items() if is_question(title)}
    with Faults() as faults:
        for row in rows:
            cells = {title: row.meta.pop(name) for name, title in columns.items()}
            if_empty = _EMPTY if any(cells.values()) else _UNTOUCHED
            for number, (question, cell) in enumerate(cells.items(), 1):
                try:
                    record = _asked(row, question, cell, if_empty)
                except InputError as error:
                    faults.add(error)
                    continue
                record.id = f"{row.id}#{number}"
                yield record


def _asked(row: Record, question: str, cell: str, if_empty: Doubt) -> Record:
    """Read one cell's answer. A dash says that there is none, and an empty cell leaves a doubt."""
    has_answer = row.text and spelling_key(cell) not in _NO_ANSWER
    record = with_question(row, question, [(cell, None)] if has_answer else [])
    record.if_empty = None if cell else if_empty
    return record
