"""Label Studio's JSON export."""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace

from ...errors import listing
from ...values import find_name
from ..offsets import resolve_offsets
from ..records import Annotation, Record
from ..sources import SourceFile
from .json_rows import (
    Row,
    as_meta,
    as_text,
    json_rows,
    list_at,
    objects_at,
    span_from,
    start_record,
)
from .options import TEXT_NAMES, ReadOptions

MODEL_VERSION = "spacy-fairtrain"


def read(file: SourceFile, options: ReadOptions) -> Iterator[Record]:
    controls: set[str] = set()
    for number, (line, task) in enumerate(json_rows(file), 1):
        if not isinstance(task.get("data"), dict):
            raise file.error(f"Task {number} has no 'data'.", "Export as JSON, not JSON-MIN.", line)
        text_key = options.text if options.text in task["data"] else None
        text_key = text_key or (options.annotated and options.text) or _text_key(file, task, number)
        blank = start_record(file, line, number, task["data"], replace(options, text=text_key))
        blank.file = f"{file.name}, task {as_text(task.get('id', number))}"
        if isinstance(task.get("meta"), dict):
            blank.meta |= as_meta(task["meta"])
        work = objects_at(blank, task, "annotations") or objects_at(blank, task, "completions")
        # Our own pre-annotations, before Label Studio has seen them, have no other key.
        unchecked = [] if "annotations" in task else objects_at(blank, task, "predictions")
        unchecked = [item for item in unchecked if item.get("model_version") == MODEL_VERSION]
        work = work or unchecked
        done = [annotation for annotation in work if not annotation.get("was_cancelled")]
        if not done or not options.annotated:
            blank.unusable = "the task was skipped, or has only drafts or predictions"
            yield blank
            continue
        for position, annotation in enumerate(done):
            record = deepcopy(blank)
            record.annotator = f"{as_text(annotation.get('completed_by'))}:{position}"
            record.curated = bool(annotation.get("ground_truth"))
            for result in objects_at(record, annotation, "result"):
                _read_result(record, result, options, controls)
            resolve_offsets([record], forced=options.offsets, guess=True)
            for made in record.annotations if work is unchecked else []:
                made.repairs.append("it is model-labelled, and nobody has checked it")
            yield record
    if len(controls) > 1 and options.task != "textcat_multilabel":
        raise file.error(
            f"The project has several questions: {listing(sorted(controls))}.",
            "Name one as the `layer`.",
        )


def _text_key(file: SourceFile, task: Row, number: int) -> str:
    data = task["data"]
    done = (
        [item for item in task.get("annotations") or [] if isinstance(item, dict)]
        if isinstance(task.get("annotations"), list)
        else []
    )
    results = [r for item in done if isinstance(item.get("result"), list) for r in item["result"]]
    targets = [as_text(result.get("to_name")) for result in results if isinstance(result, dict)]
    if key := next(filter(None, (find_name(name, data) for name in (*targets, *TEXT_NAMES))), None):
        return key
    texts = [name for name, value in data.items() if isinstance(value, str)]
    prose = [name for name in texts if len(data[name].split()) > 3]
    if len(texts) == 1 or len(prose) == 1:
        return str((prose or texts)[0])
    raise file.error(
        f"In task {number}, any of {listing(texts)} could be the text.", "Name it as `text`."
    )


def _read_result(record: Record, result: Row, options: ReadOptions, controls: set[str]) -> None:
    value, control = result.get("value"), as_text(result.get("from_name"))
    if not isinstance(value, dict):
        return  # a relation
    wanted = options.layer in (None, control)
    if "labels" in value:
        for label in list_at(record, value, "labels") if options.wants_spans and wanted else []:
            span = span_from(record, {**value, "label": label})
            span.name = as_text(result.get("id"))
            record.annotations.append(span)
        return
    answers = list_at(record, value, "choices") + [
        value[k] for k in ("number", "rating") if k in value
    ]
    answers += [
        path[-1] for path in list_at(record, value, "taxonomy") if isinstance(path, list) and path
    ]
    if "start" in value:  # an answer about one span
        for span in record.annotations:
            if span.name == as_text(result.get("id")):
                span.attributes[control] = "; ".join(map(as_text, answers))
    elif options.wants_classes and wanted:
        record.labelled = True
        record.annotations += [Annotation(as_text(answer)) for answer in answers]
        controls.update([control] if answers else [])
    elif answers:
        record.meta.setdefault(control, "; ".join(map(as_text, answers)))
