"""Questions in a table: a row for each question, or a row for each text and a column for each."""

from collections.abc import Iterable, Iterator, Mapping

from ...errors import Faults, InputError
from ...fields.values import spelling_key
from ..records import Doubt, Record
from .questions import with_question

_NO_ANSWER = {"-", "--", "n/a", "no answer"}
_EMPTY = Doubt("its answer is empty, which is read as 'the text has no answer'", keep=True)
_UNTOUCHED = Doubt("all the answers in its row are empty; write - for 'no answer'", keep=False)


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
