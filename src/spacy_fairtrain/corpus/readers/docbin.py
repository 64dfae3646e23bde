"""spaCy's own DocBin, with its tokens and user data."""

import zlib
from collections.abc import Iterator
from typing import TYPE_CHECKING

from ...schema import (
    ANNOTATORS,
    SPANS_KEY,
    UNKNOWN_LABELS,
    VALUE_KEY,
    drawn,
    is_unchecked,
    span_key,
)
from ...storage.sources import MAX_FILE_BYTES, SourceFile
from ..records import Annotation, Record
from .base import Format, Priority
from .json_rows import as_meta, as_text
from .options import ReadOptions

if TYPE_CHECKING:
    from spacy.tokens import Doc

_STRUCTURAL = ("meta", "span_attributes", "drawn", "cuts")
_OURS = (*_STRUCTURAL, "id", "unit", "offset", "split")
_NO_METADATA = (
    *_STRUCTURAL,
    "sampling_weight",
    "unchecked",
    "reviewed",
    "book",
    ANNOTATORS,
    UNKNOWN_LABELS,
)


def read(file: SourceFile, options: ReadOptions) -> Iterator[Record]:
    """Read a DocBin. Passages that we cut from one document become that document again."""
    document: Record | None = None
    next_offset: int | None = None
    for record, offset in _passages(file, options):
        if document and offset is not None and (record.id, offset) == (document.id, next_offset):
            _append(document, record)
        else:
            yield from filter(None, [document])
            document = record
        next_offset = None if offset is None else offset + len(record.text)
    yield from filter(None, [document])


def _append(document: Record, passage: Record) -> None:
    shift = len(document.text)
    document.text += passage.text
    for annotation in passage.annotations:
        if annotation.start >= 0:
            annotation.start += shift
            annotation.end += shift
        document.annotations.append(annotation)
    if document.tokens is not None:
        document.tokens += [(start + shift, end + shift) for start, end in passage.tokens or []]
    document.sentence_starts += [start + shift for start in passage.sentence_starts]
    document.unusable = document.unusable or passage.unusable


def _passages(file: SourceFile, options: ReadOptions) -> Iterator[tuple[Record, int | None]]:
    """Yield a record for each Doc, with its offset in its document if it has one."""
    from spacy.tokens import DocBin
    from spacy.vocab import Vocab

    data = file.content()
    try:
        _check_size(file, data)
        docs = list(DocBin(store_user_data=True).from_bytes(data).get_docs(Vocab()))
    except (ValueError, KeyError, TypeError, IndexError, zlib.error) as error:
        raise file.error(f"The DocBin cannot be read: {error}.", "Write it again.") from None
    for number, doc in enumerate(docs, 1):
        record = _record(doc, file, number)
        if options.wants_spans:
            _read_spans(doc, record, options)
        elif options.wants_tags:
            for token in doc:
                if tag := token.tag_ or token.pos_:
                    record.annotations.append(Annotation(tag, token.idx, token.idx + len(token)))
        elif options.wants_classes and doc.cats and not options.label:
            _read_classes(doc, record, options)
        # A sampled passage has a weight of its own, even where it happens to adjoin another.
        offset = None if drawn(doc) else doc.user_data.get("offset")
        yield record, offset if isinstance(offset, int) and "id" in doc.user_data else None


def _record(doc: "Doc", file: SourceFile, number: int) -> Record:
    stored = doc.user_data
    record = Record(as_text(stored.get("id")) or f"{file.path.stem}:{number}", doc.text, file.name)
    record.user_data = {key: value for key, value in stored.items() if key not in _OURS}
    fields = [key for key in stored if isinstance(key, str) and key not in _NO_METADATA]
    record.meta = as_meta({key: stored[key] for key in fields})
    if isinstance(stored.get("meta"), dict):
        record.meta |= as_meta(stored["meta"])
    if is_unchecked(doc):
        record.unchecked = "a model or a list made its labels"
    record.tokens = [(token.idx, token.idx + len(token)) for token in doc]
    record.sentence_starts = [token.idx for token in doc if token.is_sent_start]
    return record


def _read_spans(doc: "Doc", record: Record, options: ReadOptions) -> None:
    key = options.layer or SPANS_KEY
    has_flat_entities = options.task.exclusive and doc.has_annotation("ENT_IOB")
    from_group = key in doc.spans and (bool(options.layer) or not has_flat_entities)
    if not from_group and not doc.has_annotation("ENT_IOB", require_complete=True):
        record.unusable = f"neither its entities nor the span group {key!r} are fully set"
    for span in doc.spans[key] if from_group else doc.ents:
        attributes = doc.user_data.get("span_attributes", {}).get(span_key(span), {})
        record.annotations.append(
            Annotation(
                span.label_, span.start_char, span.end_char, attributes=attributes, link=span.kb_id_
            )
        )


def _read_classes(doc: "Doc", record: Record, options: ReadOptions) -> None:
    record.labelled = True
    if options.task.numeric:
        record.annotations = [Annotation(as_text(doc.cats.get(VALUE_KEY)))]
        return
    record.annotations = [Annotation(label) for label, score in doc.cats.items() if score >= 0.5]
    record.rejected_labels = [label for label, score in doc.cats.items() if score < 0.5]


def _check_size(file: SourceFile, data: bytes) -> None:
    inflater, size = zlib.decompressobj(), 0
    while chunk := inflater.decompress(data, 2**24):
        data, size = inflater.unconsumed_tail, size + len(chunk)
        if size > MAX_FILE_BYTES:
            raise ValueError(f"it unpacks to more than the limit of {MAX_FILE_BYTES >> 20} MB")


def _recognise(file: SourceFile) -> bool:
    return file.suffix == ".spacy"


FORMATS = [Format("docbin", read, _recognise, Priority.FILE_NAME, settings=("layer",))]
