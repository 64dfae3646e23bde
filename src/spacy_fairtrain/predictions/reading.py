"""Reading a system's predictions, from plain rows or from any format that a corpus can have."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..audit import messages as auditing
from ..config.corpus_file import Reading
from ..corpus.detection import assign_formats, detect_format
from ..corpus.prepare.labels import take_labels_from_metadata
from ..corpus.readers.json_rows import as_meta, as_text
from ..corpus.readers.options import LABEL_NAMES, TEXT_NAMES, ReadOptions
from ..corpus.records import Annotation, Record
from ..errors import Faults, InputError, listing
from ..fields.values import find_any_name, find_name
from ..messages import Message
from ..predictors.replies.cells import (
    SPAN_LABELS,
    SPAN_LISTS,
    SPAN_WORDS,
    TEXT_KEYS,
    read_cell,
    span_in,
)
from ..storage.sources import SourceFile, find_files
from ..tasks import Task, get_task
from ..text.pairs import join_pair
from .output import Output, with_all_classes
from .rows import (
    COLUMNS,
    FAILURE,
    JSON,
    LINES,
    ONLY_VALUE,
    REQUEST_ID,
    ROW_IDS,
    Row,
    layout_of,
    read_rows,
)

_PREDICTION_NAMES = (
    *(ONLY_VALUE, "prediction", "predictions", "predicted", "pred", "predicted_label"),
    *("pred_label", "y_pred", "output", "response", "reply", "completion"),
)
_WRITTEN_NAMES = ("hypothesis", "translation", "summary", *TEXT_KEYS)


@dataclass(frozen=True, kw_only=True)
class HowToRead:
    """What the user said of the files of predictions, and of the gold's columns."""

    task: Task
    field: str | None = None
    """The column, key or layer with the predictions."""
    format: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    id: str | None = None
    text: Sequence[str] = ()
    question: str | None = None
    divide_at: str | None = None
    gold_field: str | None = None
    gold_layers: Mapping[str, str] | None = None
    """The gold's formats with the layer that was read, which predictions in them share."""

    @property
    def span_lists(self) -> Sequence[str]:
        """What a row's list of spans may be called, if spans are wanted."""
        return SPAN_LISTS if self.task.level == "span" else ()

    def value_names(self) -> list[str]:
        """List what the column or key with the predictions may be called, the likeliest first."""
        if self.field:
            return [self.field]
        if self.span_lists:
            return [*_PREDICTION_NAMES, *self.span_lists]
        usual = ("cats", *LABEL_NAMES) if self.task.has_labels else _WRITTEN_NAMES
        return [*_PREDICTION_NAMES, *filter(None, [self.gold_field]), *usual]


def read_output(path: str, name: str, how: HowToRead) -> Output:
    """Read a file, folder, glob or zip of predictions."""
    files, output = find_files(path, how.encoding), Output(name, [])
    layout = layout_of(files, how.format)
    if layout and _is_plain_rows(files, layout, how):
        output.is_lines = layout in (LINES, COLUMNS)
        for file in files:
            if len(files) == 1 or how.format or detect_format(file):
                output.records += _read_plain_rows(file, layout, how, output)
        output.records = _without_retried(output.records)
    else:
        output.records = _read_corpus_format(files, how, output)
    for file in files:
        output.notes += [auditing.about_file(file.path.name, remark) for remark in file.remarks]
    if not output.records:
        raise InputError("There are no predictions here.", file=path)
    if all(record.unusable for record in output.records):
        raise output.records[0].error(
            f"No prediction can be read: {output.records[0].unusable}.",
            "--predicted-field names the column, key or layer that holds them.",
        )
    return output


def _without_retried(records: Sequence[Record]) -> list[Record]:
    """Drop the requests of a batch that failed, and then succeeded in another."""
    answered = {record.meta.get(REQUEST_ID) for record in records if not record.unusable} - {None}
    return [
        each for each in records if not each.unusable or each.meta.get(REQUEST_ID) not in answered
    ]


def _is_plain_rows(files: Sequence[SourceFile], layout: str, how: HowToRead) -> bool:
    """Tell rows from those JSON files that hold words with tags, or come from doccano."""
    if how.task.keeps_texts_whole:
        return True
    if not how.span_lists or layout == LINES:
        return False
    first = next((row for _, row in read_rows(files[0], layout, how.value_names(), how.sheet)), {})
    has_words = isinstance(first.get("tokens"), list) and not find_any_name(SPAN_LISTS, first)
    has_doccano_labels = "text" in first and isinstance(first.get("label"), list)
    return layout != JSON or not (has_words or has_doccano_labels or "Comments" in first)


def _read_plain_rows(file: SourceFile, layout: str, how: HowToRead, output: Output) -> list[Record]:
    names = how.value_names()
    expected = [*names, *SPAN_LABELS] if how.span_lists else names
    rows = list(read_rows(file, layout, expected, how.sheet))
    keys = list(dict.fromkeys(key for _, row in rows for key in row))
    field = find_any_name(names, keys)
    if field is None and how.task.has_classes and not how.field:
        field = _only_column_of_labels([row for _, row in rows], keys)
    if field is None and how.span_lists and not how.field:
        return _spans_without_list(file, rows, keys, how, output)
    if field is None and rows:
        raise _no_such_field(file, names, keys, how)
    if field and field != ONLY_VALUE:
        sentence = f"The predictions were read from {field!r} in {file.path.name}."
        output.notes.append(Message("read_from", sentence))
        if not how.field and not find_name(field, _PREDICTION_NAMES):
            output.guessed_field = field
    records = []
    with Faults() as faults:
        for record, row in _blank_records(file, rows, [key for key in keys if key != field], how):
            try:
                read_cell(record, row.get(str(field)), how.task)
            except InputError as error:
                faults.add(error)
            if FAILURE in row:
                record.unusable = f"{row[FAILURE]}, so the prediction counts as missing"
            records.append(record)
    return records


def _only_column_of_labels(rows: Sequence[Row], keys: Sequence[str]) -> str | None:
    """Find predictions that are called after their system. Unlike ids and texts, labels repeat."""
    values = {key: {as_text(row.get(key)) for row in rows} for key in keys if not key.isdecimal()}
    # A title that is one of its own values is a first row, in a file without a header.
    found = [key for key, own in values.items() if 1 < len(own) <= len(rows) / 2]
    found = [key for key in found if not find_name(key, values[key])]
    found = [key for key in found if any(char.isalpha() for char in "".join(values[key]))]
    return found[0] if len(found) == 1 else None


def _no_such_field(
    file: SourceFile, names: Sequence[str], keys: Sequence[str], how: HowToRead
) -> InputError:
    if not how.field and all(key.isdecimal() for key in keys):
        return file.error(
            f"The lines have {len(keys)} columns.",
            "Say which one holds the predictions, as in --predicted-field 2. If each line is one "
            "text, give --predicted-format lines.",
        )
    return file.error(
        f"Nothing is called {how.field or names[1]!r}; the columns or keys are {listing(keys)}.",
        "Say which one holds the predictions, with --predicted-field.",
    )


def _blank_records(
    file: SourceFile, rows: Iterable[tuple[int | None, Row]], keys: Sequence[str], how: HowToRead
) -> Iterator[tuple[Record, Row]]:
    """Make for each row a record of what tells its document: the id, the text, the question.

    The other `keys` become its metadata, where a key of any name is looked for later.
    """
    identifier = find_any_name(filter(None, [how.id, *ROW_IDS]), keys)
    question = find_any_name(filter(None, [how.question, "question"]), keys)
    texts = [find_name(name, keys) for name in how.text]
    if len(texts) < 2:
        texts = [find_any_name([*how.text, *TEXT_NAMES, "context"], keys)]
    others = [key for key in keys if key not in (*texts, FAILURE)]
    for line, row in rows:
        name, asked, *parts = (
            as_text(row.get(key or "")) for key in (identifier, question, *texts)
        )
        text = join_pair(*parts) if len(parts) > 1 and any(parts) else parts[0]
        record = Record(name.strip(), text, file.name, line)
        record.question = asked if how.task.takes("question") else ""
        record.meta = as_meta({key: row[key] for key in others if key in row})
        for inner in (row[key] for key in ("meta", "metadata") if isinstance(row.get(key), dict)):
            record.meta = as_meta(inner) | record.meta
        yield record, row


def _spans_without_list(
    file: SourceFile,
    rows: Sequence[tuple[int | None, Row]],
    keys: Sequence[str],
    how: HowToRead,
    output: Output,
) -> list[Record]:
    """Read a row for each entity, or rows that list the names under each label."""
    labels = [key for key in keys if any(isinstance(row.get(key), list) for _, row in rows)]
    if find_any_name(SPAN_LABELS, keys) and not labels:
        output.has_row_for_each_span = True
        return _entity_in_each_row(file, rows, keys, how)
    if rows and not labels:
        raise _no_such_field(file, ["", SPAN_LISTS[0]], keys, how)
    records = []
    for record, row in _blank_records(file, rows, [k for k in keys if k not in labels], how):
        read_cell(record, {label: row.get(label) for label in labels}, how.task)
        records.append(record)
    return records


def _entity_in_each_row(
    file: SourceFile, rows: Sequence[tuple[int | None, Row]], keys: Sequence[str], how: HowToRead
) -> list[Record]:
    label = find_any_name(SPAN_LABELS, keys)
    # Beside a column such as `mention`, `text` is the document's. Alone, it is the entity's.
    words = find_any_name([*SPAN_WORDS[1:], "text"], [key for key in keys if key != label])
    offsets = [key for key in keys if key.startswith(("start", "end"))]
    of_span = (words, label, "context", "score", *offsets)
    of_document = [key for key in keys if not find_name(key, filter(None, of_span))]
    records = []
    with Faults() as faults:
        for record, row in _blank_records(file, rows, of_document, how):
            item = {key: row[key] for key in row if key == words or not find_name("text", [key])}
            if span := span_in(item):
                record.annotations.append(span)
            elif row.get(str(label)) or row.get(str(words)):
                problem = "An entity needs its label, and its words or its `start` and `end`."
                faults.add(file.error(problem, line=record.line))
            records.append(record)
    return records


def _read_corpus_format(files: list[SourceFile], how: HowToRead, output: Output) -> list[Record]:
    task = how.task
    if not task.is_trainable:
        records = read_texts(files, how.format, output)
        return [
            replace(record, text="", annotations=[Annotation("", quote=record.text)])
            for record in records
        ]
    options = ReadOptions(task=task, divide_at=how.divide_at, ledger=output.ledger)
    records = []
    for file, format in assign_formats(files, how.format, options):
        if format.name == "texts" and not task.keeps_texts_whole:
            raise file.error(
                "This is plain text, with no annotations.",
                "If it is in another format, name that with --predicted-format.",
            )
        if format.name == "docbin" and task.keeps_texts_whole:
            records += _read_docbin(file, task)
            continue
        layer = how.field or (how.gold_layers or {}).get(format.name)
        records += format.read(file, replace(options, layer=layer))
    if options.wants_classes:
        take_labels_from_metadata(records, Reading(source=["."], task=task.name, label=how.field))
    for record in records:
        if record.annotations:  # a copy that is annotated in part still says something
            record.unusable = ""
    return records


def read_texts(files: list[SourceFile], format: str | None, output: Output) -> list[Record]:
    """Read documents in any format for their texts alone."""
    options = ReadOptions(task=get_task("textcat"), annotated=False, ledger=output.ledger)
    pairs = assign_formats(files, format, options)
    return [record for file, each in pairs for record in each.read(file, options)]


def _read_docbin(file: SourceFile, task: Task) -> list[Record]:
    """Read whole texts with their probabilities, which the reader of gold would round."""
    from spacy.vocab import Vocab

    from ..corpus.docbins import read_docs

    records = []
    for doc in read_docs(Path(file.name), Vocab()):
        # Of a book, the Doc may hold only a sample.
        text = "" if "book" in doc.user_data else doc.text
        record = Record(as_text(doc.user_data.get("id")), text, file.name, labelled=True)
        record.question = next(iter(doc.user_data.get("questions", ())), "")
        record.annotations = with_all_classes(task.annotations(doc), doc.cats, task)
        record.unusable = "" if record.annotations else "the Doc has no prediction"
        records.append(record)
    return records
