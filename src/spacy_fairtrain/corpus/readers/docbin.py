"""spaCy's own DocBin, with its tokens and user data."""

import zlib
from collections.abc import Iterator

from ...tasks import SPANS_KEY, VALUE_KEY, span_key
from ..records import Annotation, Record
from ..sources import MAX_FILE_BYTES, SourceFile
from .json_rows import as_meta, as_text
from .options import ReadOptions

_OURS = ("meta", "id", "unit", "offset", "split", "span_attributes")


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
        stored = doc.user_data
        record = Record(
            as_text(stored.get("id")) or f"{file.path.stem}:{number}", doc.text, file.name
        )
        record.user_data = {key: value for key, value in stored.items() if key not in _OURS}
        record.meta = as_meta(
            {
                k: v
                for k, v in stored.items()
                if isinstance(k, str) and k not in ("meta", "span_attributes")
            }
        )
        record.meta |= as_meta(stored["meta"]) if isinstance(stored.get("meta"), dict) else {}
        record.tokens = [(token.idx, token.idx + len(token)) for token in doc]
        record.sentence_starts = [token.idx for token in doc if token.is_sent_start]
        if options.wants_spans:
            key = options.layer or SPANS_KEY
            from_group = key in doc.spans and (
                options.task == "spancat"
                or bool(options.layer)
                or not doc.has_annotation("ENT_IOB")
            )
            if not from_group and not doc.has_annotation("ENT_IOB", require_complete=True):
                record.unusable = f"neither its entities nor the span group {key!r} are fully set"
            for span in doc.spans[key] if from_group else doc.ents:
                attributes = stored.get("span_attributes", {}).get(span_key(span), {})
                record.annotations.append(
                    Annotation(span.label_, span.start_char, span.end_char, attributes=attributes)
                )
        elif options.wants_tags:
            tags = [token.tag_ or token.pos_ for token in doc]
            record.annotations = [
                Annotation(tag, *at) for tag, at in zip(tags, record.tokens, strict=True) if tag
            ]
        elif options.wants_classes and doc.cats and not options.label:
            record.labelled = True
            if options.task == "regression":
                record.annotations = [Annotation(as_text(doc.cats.get(VALUE_KEY)))]
            else:
                record.annotations = [
                    Annotation(label) for label, score in doc.cats.items() if score >= 0.5
                ]
                record.rejected_labels = [label for label, score in doc.cats.items() if score < 0.5]
        offset = stored.get("offset")
        yield record, offset if isinstance(offset, int) and "id" in stored else None


def _check_size(file: SourceFile, data: bytes) -> None:
    inflater, size = zlib.decompressobj(), 0
    while chunk := inflater.decompress(data, 2**24):
        data, size = inflater.unconsumed_tail, size + len(chunk)
        if size > MAX_FILE_BYTES:
            raise ValueError(f"it unpacks to more than the limit of {MAX_FILE_BYTES >> 20} MB")
