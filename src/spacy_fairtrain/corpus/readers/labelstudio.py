"""Label Studio's JSON export, and its JSON-MIN export, which is put into the same shape."""

import re
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace
from functools import partial
from itertools import groupby
from urllib.parse import unquote

from ...errors import listing
from ...fields.values import find_any_name
from ...storage.sources import SourceFile
from ..offsets import resolve_offsets
from ..records import Annotation, Doubt, Record, Revision
from ..registers.authorities import address_of
from .base import Priority
from .json_records import JSON_SETTINGS, json_format, list_at, objects_at, span_from, start_record
from .json_rows import Place, Row, Rows, as_meta, as_text, json_rows, read_each_row
from .options import TEXT_NAMES, ReadOptions

MODEL_VERSION = "spacy-fairtrain"
# With valueType="url", a task holds the address of its text.
_ADDRESS = re.compile(r"(?:(?:https?|s3|gs|azure-blob|redis)://|/data/|/storage-data/)\S+")
_UNREAD_SPANS = ("hypertextlabels", "paragraphlabels")
_NO_DATA = (
    "id",
    "annotator",
    "annotation_id",
    "created_at",
    "updated_at",
    "lead_time",
    "agreement",
)


def read(file: SourceFile, options: ReadOptions) -> Iterator[Record]:
    controls: set[str] = set()
    tasks = full_tasks(json_rows(file))
    yield from read_each_row(file, tasks, partial(_read_task, options=options, controls=controls))
    if len(controls) > 1 and options.task.exclusive:
        raise file.error(
            f"The project has several questions: {listing(sorted(controls))}.",
            "Name one as the `layer`.",
        )


def _read_task(place: Place, task: Row, options: ReadOptions, controls: set[str]) -> list[Record]:
    """Return a record for each submitted annotation, or an unusable one if there is none."""
    file, _, number = place
    text_key = options.text if options.text in task["data"] else None
    text_key = text_key or (options.annotated and options.text) or _text_key(file, task, number)
    blank = start_record(place, task["data"], replace(options, text=text_key))
    blank.file = f"{file.name}, task {as_text(task.get('id', number))}"
    if _ADDRESS.fullmatch(blank.text.strip()):
        blank.text = _linked_text(file, blank, options)
    if isinstance(task.get("meta"), dict):
        blank.meta |= as_meta(task["meta"])
    work = objects_at(blank, task, "annotations") or objects_at(blank, task, "completions")
    if task.get("id") is not None:
        times = [as_text(item.get("updated_at")) for item in (task, *work)]
        key = (as_text(task["id"]), blank.text)
        blank.revision = Revision(key, (max(times), len(work), file.name, number))
    # Our own pre-annotations, before Label Studio has seen them, have no other key.
    unchecked = [] if "annotations" in task else objects_at(blank, task, "predictions")
    unchecked = [item for item in unchecked if item.get("model_version") == MODEL_VERSION]
    work = work or unchecked
    done = [annotation for annotation in work if not annotation.get("was_cancelled")]
    if not done or not options.annotated:
        blank.unusable = "the task was skipped, or has only drafts or predictions"
        return [blank]
    records = []
    for position, annotation in enumerate(done):
        record = deepcopy(blank)
        record.annotator = f"{as_text(annotation.get('completed_by'))}:{position}"
        record.curated = bool(annotation.get("ground_truth"))
        results = objects_at(record, annotation, "result")
        # What was typed is a comment, unless nothing else can be the text's number.
        values = [result.get("value") for result in results]
        about_text = [value for value in values if isinstance(value, dict) and "start" not in value]
        only_answer = len(about_text) == 1 and options.task.numeric and not options.label
        for result in results:
            _read_result(record, result, options, controls, only_answer=only_answer)
        if task.get("is_minimal"):
            record.meta |= as_meta(annotation["data"], without=[text_key])
            if options.wants_spans:
                record.if_empty = Doubt("it has no span, and JSON-MIN marks no skip", keep=True)
        elif not results and options.wants_several_classes and not options.label:
            record.labelled = True  # submitted with no box ticked
        resolve_offsets([record], forced=options.offsets, guess=True)
        # "Create Annotations From Predictions" copies them, and nobody has spent time on a copy.
        is_copy = annotation.get("parent_prediction") and annotation.get("lead_time", 0) is None
        if work is unchecked or is_copy:
            record.unchecked = "it is model-labelled, and nobody has checked it"
        record.was_prompted = bool(annotation.get("parent_prediction") or task.get("predictions"))
        records.append(record)
    return records


def _linked_text(file: SourceFile, record: Record, options: ReadOptions) -> str:
    """Read the text that a task links to, from a file of that name beside the export."""
    if "labelstudio" not in options.parsed:
        options.parsed["labelstudio"] = {}
        for other in file.siblings.values():
            options.parsed["labelstudio"].setdefault(other.path.name, []).append(other)
    address = unquote(record.text.strip())
    name = address.partition("?d=")[2] or address.partition("?")[0]
    name = name.rpartition("/")[2]
    uploaded_as = re.sub(r"^[0-9a-f]{8}-", "", name)  # an upload gets this prefix
    by_name = options.parsed["labelstudio"]
    candidates: list[SourceFile] = by_name.get(name) or by_name.get(uploaded_as, [])
    if len(candidates) != 1:
        raise record.error(
            f"The task holds the URL {address[:80]!r} in place of its text.",
            f"Put the export and the text files, with one called {uploaded_as!r}, in one folder, "
            "and name that folder as the source.",
        )
    return candidates[0].text()


def _objects(items: object) -> list[Row]:
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def _text_key(file: SourceFile, task: Row, number: int) -> str:
    """Tell which of a task's data is the text: the one that its answers refer to, or the prose."""
    data = task["data"]
    works = _objects(task.get("annotations"))
    results = (result for work in works for result in _objects(work.get("result")))
    targets = [as_text(result.get("to_name")) for result in results]
    if key := find_any_name((*targets, *TEXT_NAMES), data):
        return key
    texts = [name for name, value in data.items() if isinstance(value, str)]
    prose = [name for name in texts if len(data[name].split()) > 3]
    if len(texts) == 1 or len(prose) == 1:
        return str((prose or texts)[0])
    if not texts:
        raise file.error(f"Task {number} has no text.", "Only projects on texts can be read.")
    raise file.error(
        f"In task {number}, any of {listing(texts)} could be the text.", "Name it as `text`."
    )


def _read_result(
    record: Record, result: Row, options: ReadOptions, controls: set[str], *, only_answer: bool
) -> None:
    value, control = result.get("value"), as_text(result.get("from_name"))
    if not isinstance(value, dict):
        return  # a relation
    wanted = options.layer in (None, control)
    if "labels" in value:
        for label in list_at(record, value, "labels") if options.wants_spans and wanted else []:
            span = span_from(record, {**value, "label": label})
            span.name = as_text(result.get("id"))
            # The field that Label Studio offers for normalising is also used for comments.
            meta = result.get("meta")
            typed = as_meta(meta).get("text", "") if isinstance(meta, dict) else ""
            span.link = typed if address_of(typed) else ""
            record.annotations.append(span)
        return
    if any(kind in value for kind in _UNREAD_SPANS) and options.wants_spans:
        reason = "it marks HTML or a dialogue, and only spans in plain text are read"
        options.ledger.leave_out_unread(record, as_text(value.get("text")), reason)
        return
    answers = [as_text(answer) for answer in _answers(record, value)]
    is_typed = isinstance(value.get("text"), list)
    if "start" in value:  # an answer about one span
        for span in record.annotations:
            if (span.name, span.start) == (as_text(result.get("id")), value["start"]):
                span.attributes[control] = "; ".join(answers)
    elif options.wants_classes and wanted and (not is_typed or options.layer or only_answer):
        record.labelled = True
        record.annotations += [Annotation(answer) for answer in answers]
        controls.update([control] if answers else [])
    elif answers:  # as a field it can be a group, or the `label`
        name = f"{control} (answer)" if control in record.meta else control
        record.meta[name] = "; ".join(answers)


def _answers(record: Record, value: Row) -> list[object]:
    """List what was chosen, rated or typed."""
    answers = [*list_at(record, value, "choices")]
    answers += [value[kind] for kind in ("number", "rating", "datetime") if kind in value]
    paths = list_at(record, value, "taxonomy")
    answers += [path[-1] for path in paths if isinstance(path, list) and path]
    if isinstance(value.get("text"), list):
        answers += value["text"]
    return answers


_SIGN = r'"(from_name|completed_by|annotation_id|lead_time)"\s*:|"data"\s*:\s*\{'
_SETTINGS = (*JSON_SETTINGS, "layer")
FORMATS = [
    json_format(
        "labelstudio", read, _SIGN, Priority.OWN_KEYS, settings=_SETTINGS, plain_texts="linked"
    )
]


def full_tasks(rows: Rows) -> Rows:
    """Pass on full tasks, and make one of the JSON-MIN rows that share an id."""
    for _, group in groupby(rows, lambda pair: _task_id(pair[1])):
        (line, first), *others = group
        if isinstance(first.get("data"), dict):
            yield line, first
            continue
        annotations = [_annotation(row) for row in (first, *(row for _, row in others))]
        task = {"id": first.get("id"), "data": _data(first), "is_minimal": True}
        yield line, task | {"annotations": list(filter(None, annotations))}


def _task_id(row: Row) -> object:
    is_minimal = not isinstance(row.get("data"), dict) and "id" in row
    return row["id"] if is_minimal else object()


def _data(row: Row) -> Row:
    return {key: cell for key, cell in row.items() if key not in _NO_DATA and not _values(cell)}


def _values(cell: object) -> list[Row]:
    """Return the answers in a cell. A single choice is a bare string, and passes for data."""
    items = cell if isinstance(cell, list) else [cell]
    kinds = {"labels", "choices", "number", "rating", "taxonomy", "start"}
    return [item for item in items if isinstance(item, dict) and not kinds.isdisjoint(item)]


def _annotation(row: Row) -> Row | None:
    results = [
        {"from_name": control, "value": value}
        for control, cell in row.items()
        for value in _values(cell)
    ]
    if not results and not row.get("annotation_id"):
        return None
    return {
        "completed_by": row.get("annotator"),
        "updated_at": row.get("updated_at"),
        "result": results,
        "data": _data(row),
    }
