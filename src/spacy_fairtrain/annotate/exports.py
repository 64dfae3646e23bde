"""Pre-annotations for people to correct: Label Studio, brat and TEI."""

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby, zip_longest
from pathlib import Path

from ..config.corpus_file import CorpusFile, Reading
from ..corpus.detection import detect_format
from ..corpus.prepare.silver_labels import BRAT_ENDING, BRAT_HEADING
from ..corpus.readers.brat import marked_as_unchecked
from ..corpus.readers.labelstudio import MODEL_VERSION
from ..corpus.records import Record
from ..corpus.registers import register_of
from ..corpus.shared_texts import text_key
from ..corpus.unannotated import Texts
from ..errors import InputError, unknown
from ..linking.register import Kind, Register, kind_of
from ..storage.files import staged, write_bytes, write_csv, write_text
from ..storage.sources import SourceFile, find_files
from ..tasks import get_task
from ..tasks.annotations import Annotation
from ..text.pairs import split_pair
from .edits import remember_as_written, require_unedited
from .gold import MODEL, annotator_of
from .run import Annotated
from .shards import annotations_in
from .tei import Remarks, tei_with_names
from .tei_naming import Naming, pointer_styles

FORMATS = ("labelstudio", "brat", "tei")
REMARK_COLUMNS = ("document", "span", "remark")
# A span in an .ann file cannot hold a tab, or anything at which Python ends a line.
_BRAT_FRAGMENT = re.compile(r"\S(?:[^\t\n\v\f\r\x1c-\x1e\x85\u2028\u2029]*\S)?")
_NOT_IN_FILE_NAMES = re.compile(r'[<>:"/\\|?*#%\x00-\x1f\ud800-\udfff]')
_LONGEST_NAME = 150
_WINDOWS_DEVICE = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\..*)?")
Document = tuple[SourceFile, Record, list[Annotation]]


def check_export(format: str, task: str) -> None:
    """Refuse a format that does not exist, or cannot hold this task's annotations."""
    if format not in FORMATS:
        raise unknown("export format", format, FORMATS)
    if format not in get_task(task).exports:
        raise InputError(
            f"The task {task} cannot be exported as {format}.",
            "Use annotations.csv or the DocBins.",
        )


def export(format: str, texts: Texts, annotated: Annotated) -> int:
    """Write one export. Returns how many spans or labels export-<format>.csv lists as changed."""
    documents = documents_of(texts, annotated, f"Exporting {format}")
    remarks: Remarks = []
    with staged(annotated.job.folder, "export") as scratch:
        if format == "labelstudio":
            _write_labelstudio(documents, scratch / "labelstudio.json", texts.corpus)
        elif format == "brat":
            _write_brat(documents, scratch / "brat", remarks)
        else:
            naming = naming_of(texts, annotated, register_of(texts.corpus, held_back=True))
            write_tei(documents, scratch / "tei", texts.settings, naming, remarks)
        if format != "labelstudio":
            remember_as_written(scratch / format)
        write_csv(scratch / f"export-{format}.csv", REMARK_COLUMNS, remarks)
        require_unedited(annotated.job.folder)  # someone may have been at work meanwhile
    return len(remarks)


def documents_of(texts: Texts, annotated: Annotated, purpose: str) -> Iterator[Document]:
    """Read the texts again, each with the annotations that are stored for it."""
    for text, stored in zip_longest(texts.read(), annotated.documents(purpose)):
        if not text or not stored or text_key([text[1].text]) != stored["key"]:
            raise InputError("The texts have changed since they were annotated.", "Annotate again.")
        yield text[0], text[1], annotations_in(stored)


def naming_of(texts: Texts, annotated: Annotated, register: Register) -> Naming:
    """Find what each label names, by its name or its links, and how the edition points."""
    corpus = texts.corpus
    labels, linked = Counter[str](), Counter[tuple[str, Kind]]()
    for stored in annotated.documents("Looking at the labels"):
        for name in annotations_in(stored):
            labels[name.label] += 1
            if entry := register.get(name.link):
                linked[name.label, entry.kind] += 1
    labels.update(dict.fromkeys(corpus.rounds.labels, 0))
    by_links = {label: kind for (label, kind), _ in reversed(linked.most_common())}
    kinds = {
        label: kind
        for label, _ in labels.most_common()
        if (kind := kind_of(label, corpus.person_labels) or by_links.get(label))
    }
    paths = [path for path, _ in (*texts.settings.sources(), *corpus.sources()) if register]
    files = [file for path in dict.fromkeys(paths) for file in find_files(path)]
    return Naming(kinds=kinds, register=register, styles=pointer_styles(files, register))


def _write_labelstudio(documents: Iterable[Document], path: Path, corpus: CorpusFile) -> None:
    task = corpus.task_kind
    with path.open("w", encoding="utf-8", newline="") as stream:
        for number, (_, record, annotations) in enumerate(documents):
            results = [
                {"from_name": "label", "to_name": "text", **result}
                for result in task.label_studio_results(annotations)
            ]
            # Each span is a result, but all classes are one.
            parts = [annotations] if task.keeps_texts_whole else [[each] for each in annotations]
            for result, part in zip(results, parts, strict=False):
                result["meta"] = {"text": sorted({_credit(each) for each in part})}
                result["meta"]["text"] += filter(None, map(_entity, part))
            data = {**record.meta, "id": record.id, "text": record.text}
            if task.pairs:  # under the corpus's own names, so that the corrections can be read
                data |= dict(zip(corpus.text or (), split_pair(record.text), strict=True))
            entry = {
                "data": data,
                "predictions": [{"model_version": MODEL_VERSION, "result": results}],
            }
            stream.write((",\n" if number else "[\n") + json.dumps(entry, ensure_ascii=False))
        stream.write("\n]\n")


def _credit(annotation: Annotation) -> str:
    return f"annotator: {' '.join(annotator_of(annotation).split())}"


def _entity(annotation: Annotation) -> str:
    """Show a link as a note, which is never read back: few who correct spans check links too."""
    score = annotation.attributes.get("entity_score")
    guess = f" (the linker's, {float(score):.2f})" if score else ""
    return f"entity: {' '.join(annotation.link.split())}{guess}" if annotation.link else ""


def _write_brat(documents: Iterable[Document], folder: Path, remarks: Remarks) -> None:
    labels: dict[str, str] = {}
    for _, record, spans in documents:
        lines = []
        for number, span in enumerate(spans, 1):
            label, start = span.label, span.start
            if label not in labels:
                labels[label] = _brat_label(label, set(labels.values()))
            name, pieces = labels[label], list(_BRAT_FRAGMENT.finditer(span.quote or ""))
            offsets = ";".join(f"{start + piece.start()} {start + piece.end()}" for piece in pieces)
            lines.append(f"T{number}\t{name} {offsets}\t{' '.join(piece[0] for piece in pieces)}\n")
            # The file's first line speaks for the model's spans.
            notes = (_credit(span) * (annotator_of(span) != MODEL), _entity(span))
            if note := "; ".join(filter(None, notes)):
                lines.append(f"#{number + 1}\tAnnotatorNotes T{number}\t{note}\n")
        path = _free_path(folder, record.id, ".txt")
        write_text(path, record.text)
        write_text(path.with_suffix(".ann"), "".join(marked_as_unchecked(lines)))
    remarks += [
        ("", label, f"brat allows only a-z, A-Z, 0-9, _ and - in a label, so it is {name}")
        for label, name in labels.items()
        if name != label
    ]
    entities = "".join(f"{name}\n" for name in sorted(labels.values()))
    write_text(folder / "annotation.conf", f"{BRAT_HEADING}[entities]\n{entities}{BRAT_ENDING}")


def _brat_label(label: str, taken: set[str]) -> str:
    unaccented = re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", label))
    stem = re.sub(r"[^a-zA-Z0-9_-]+", "_", unaccented).strip("_-") or "label"
    name, number = stem, 1
    while name in taken:
        number += 1
        name = f"{stem}_{number}"
    return name


def write_tei(
    documents: Iterable[Document], folder: Path, settings: Reading, naming: Naming, remarks: Remarks
) -> None:
    reading, divide_at = settings.reading, settings.divide_at
    for file, of_file in groupby(documents, lambda document: document[0]):
        texts = [(record, spans) for _, record, spans in of_file]
        if detect_format(file) == "tei":
            path = _free_path(folder, file.path.stem, ".xml")
            write_bytes(path, tei_with_names(file, texts, reading, remarks, divide_at, naming))
            continue
        for record, spans in texts:
            path = _free_path(folder, record.id, ".xml")
            write_bytes(
                path, tei_with_names(None, [(record, spans)], reading, remarks, None, naming)
            )


def _free_path(folder: Path, name: str, suffix: str) -> Path:
    """Return an unused path for a document. Tables and links go by its name, so that stays."""
    allowed = _NOT_IN_FILE_NAMES.sub("_", name).encode()[:_LONGEST_NAME].decode(errors="ignore")
    stem = allowed.strip(". ") or "text"
    if _WINDOWS_DEVICE.fullmatch(stem):
        stem = f"_{stem}"
    path, number = folder / f"{stem}{suffix}", 1
    while path.exists():
        number += 1
        path = folder / f"{stem}-{number}{suffix}"
    return path
