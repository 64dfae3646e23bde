"""Pre-annotations for people to correct: Label Studio, brat and TEI."""

import json
import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

from ..corpus.readers.formats import detect_format
from ..corpus.readers.labelstudio import MODEL_VERSION
from ..corpus.records import Record
from ..corpus.sources import SourceFile
from ..errors import InputError, unknown
from ..files import staged, write_bytes, write_csv, write_text
from ..tasks import SPAN_TASKS
from .edits import remember_as_written
from .run import Annotated
from .tei import tei_with_names
from .texts import Texts

FORMATS = ("labelstudio", "brat", "tei")
# A span in an .ann file cannot hold a tab, or anything at which Python ends a line.
_BRAT_FRAGMENT = re.compile(r"\S(?:[^\t\n\v\f\r\x1c-\x1e\x85\u2028\u2029]*\S)?")
_WINDOWS_DEVICE = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\..*)?")
Found = list[list[Any]]
Document = tuple[SourceFile, Record, Found]


def check_export(format: str, task: str) -> None:
    if format not in FORMATS:
        raise unknown("export format", format, FORMATS)
    if task == "tagger" or (format != "labelstudio" and task not in SPAN_TASKS):
        raise InputError(
            f"The task {task} cannot be exported as {format}.",
            "Use annotations.csv or the DocBins.",
        )


def export(format: str, texts: Texts, annotated: Annotated) -> int:
    """Returns how many spans or labels export-<format>.csv lists as changed or not written."""
    documents = (
        (file, record, stored["found"])
        for (file, record), stored in zip(
            texts.read(), annotated.documents(f"Exporting {format}"), strict=True
        )
    )
    remarks: list[tuple[str, str, str]] = []
    with staged(annotated.job.folder, "export") as scratch:
        if format == "labelstudio":
            _write_labelstudio(documents, scratch / "labelstudio.json", annotated.job.task)
        elif format == "brat":
            _write_brat(documents, scratch / "brat", remarks)
        else:
            _write_tei(documents, scratch / "tei", texts.settings.reading, remarks)
        if format != "labelstudio":
            remember_as_written(scratch / format)
        write_csv(scratch / f"export-{format}.csv", ("document", "span", "remark"), remarks)
    return len(remarks)


def _write_labelstudio(documents: Iterable[Document], path: Path, task: str) -> None:
    with path.open("w", encoding="utf-8", newline="") as stream:
        for number, (_, record, found) in enumerate(documents):
            results = [
                {"from_name": "label", "to_name": "text", **result}
                for result in _results(found, task)
            ]
            data = {**record.meta, "id": record.id, "text": record.text}
            entry = {
                "data": data,
                "predictions": [{"model_version": MODEL_VERSION, "result": results}],
            }
            stream.write((",\n" if number else "[\n") + json.dumps(entry, ensure_ascii=False))
        stream.write("\n]\n")


def _results(found: Found, task: str) -> list[dict[str, Any]]:
    if task in SPAN_TASKS:
        return [
            {
                "type": "labels",
                "value": {"start": start, "end": end, "text": text, "labels": [label]},
            }
            for label, start, end, text, *_ in found
        ]
    if task == "regression":
        return [{"type": "number", "value": {"number": found[0][-1]}}]
    return [{"type": "choices", "value": {"choices": [label for label, *_ in found if label]}}]


def _write_brat(
    documents: Iterable[Document], folder: Path, remarks: list[tuple[str, str, str]]
) -> None:
    labels: dict[str, str] = {}
    for _, record, found in documents:
        lines = []
        for number, (label, start, _, text, *_) in enumerate(found, 1):
            if label not in labels:
                labels[label] = _brat_label(label, set(labels.values()))
            name, pieces = labels[label], list(_BRAT_FRAGMENT.finditer(text))
            offsets = ";".join(f"{start + piece.start()} {start + piece.end()}" for piece in pieces)
            lines.append(f"T{number}\t{name} {offsets}\t{' '.join(piece[0] for piece in pieces)}\n")
        path = _free_path(folder, record.id, ".txt")
        write_text(path, record.text)
        write_text(path.with_suffix(".ann"), "".join(lines))
    remarks += [
        ("", label, f"brat allows only a-z, A-Z, 0-9, _ and - in a label, so it is {name}")
        for label, name in labels.items()
        if name != label
    ]
    write_text(
        folder / "annotation.conf",
        "\n".join(
            [
                "[entities]",
                *sorted(labels.values()),
                "[relations]",
                "<OVERLAP>\tArg1:<ENTITY>, Arg2:<ENTITY>, <OVL-TYPE>:<ANY>",
                "[events]",
                "[attributes]",
                "",
            ]
        ),
    )


def _brat_label(label: str, taken: set[str]) -> str:
    unaccented = re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", label))
    stem = re.sub(r"[^a-zA-Z0-9_-]+", "_", unaccented).strip("_-") or "label"
    name, number = stem, 1
    while name in taken:
        number += 1
        name = f"{stem}_{number}"
    return name


def _write_tei(
    documents: Iterator[Document], folder: Path, reading: str, remarks: list[tuple[str, str, str]]
) -> None:
    for _, group in groupby(documents, lambda document: id(document[0])):
        rest = list(group)
        file = rest[0][0]
        if detect_format(file) == "tei":
            write_bytes(
                _free_path(folder, file.path.stem, ".xml"),
                tei_with_names(file, [(r, f) for _, r, f in rest], reading, remarks),
            )
        else:
            for _, record, found in rest:
                write_bytes(
                    _free_path(folder, record.id, ".xml"),
                    tei_with_names(None, [(record, found)], reading, remarks),
                )


def _free_path(folder: Path, name: str, suffix: str) -> Path:
    """A document's id is user data, so only its plainest characters reach a file name."""
    stem = re.sub(r"[^\w.-]", "_", name).strip(".")[:60] or "text"
    if _WINDOWS_DEVICE.fullmatch(stem):
        stem = f"_{stem}"
    path, number = folder / f"{stem}{suffix}", 1
    while path.exists():
        number += 1
        path = folder / f"{stem}-{number}{suffix}"
    return path
