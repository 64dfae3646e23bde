"""What a reader of answers must know."""

from collections.abc import Sequence

from ..errors import listing
from ..formatting import with_interval
from .base import note_kind


@note_kind
def questions_without_prediction(count: int) -> str:
    return f"{count:,} question(s) have no prediction, and count as wrong."


@note_kind
def contexts_as_units() -> str:
    return (
        "No unit is named, so each text is one, with all its questions. If several texts share an "
        "author or a source, name that as the `unit`."
    )


@note_kind
def answers_counted() -> str:
    return "A count is the number of texts that answer a question. answers.csv has the answers."


@note_kind
def question_scored(question: str, texts: int, f1: tuple[float, float, float]) -> str:
    return (
        f"{question!r} was annotated in {texts:,} held-out texts, and its F-score there is "
        f"{with_interval(*f1)}."
    )


@note_kind
def questions_not_tested(questions: Sequence[str]) -> str:
    return (
        f"The held-out texts were not asked {listing(questions, 5)}, so the scores do not tell how "
        "good these answers are, and their counts are not corrected. Read a sample of them."
    )


@note_kind
def no_answer_not_tested() -> str:
    return (
        "Every held-out question has an answer, so nothing shows whether the model notices when a "
        "text has none. A reader that was trained on SQuAD 1.1 nearly always gives one."
    )
