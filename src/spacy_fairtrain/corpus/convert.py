"""From a corpus's files to Docs, with every annotation accounted for."""

import logging
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from spacy.language import Language
from spacy.tokens import Doc
from tqdm import tqdm

from ..config.corpus_file import CorpusFile, Reading, validated
from ..copies.near_duplicates import CopyFinder
from ..errors import InputError, listing
from ..fields.values import spelling_key
from ..schema import is_unchecked
from ..storage.files import staged, write_csv, write_json
from .docbins import write_docs
from .docs import make_docs, token_advice
from .events import Cause
from .further_names import remember_nested
from .ledger import REPAIRED, Entry, Ledger
from .links import report_links, resolve_links
from .prepare.annotators import count_annotators, group_copies, merge_copies
from .prepare.book_samples import BookSampler, thin_books
from .prepare.checks import check_annotations, nothing_found
from .prepare.labels import (
    flatten,
    read_numbers,
    rename_labels,
    take_labels_from_metadata,
    tidy_annotations,
)
from .prepare.metadata import (
    derive_attributes,
    fields_of,
    require_audit_fields,
    settle_groups,
    suggest_groups,
    values_of,
)
from .prepare.silver_labels import LABELLED_BY_MODEL, note_silver_labels, settle_silver_labels
from .prepare.unfinished import finished_work, latest_revisions
from .reading import Source
from .records import Record
from .shared_texts import count_tokens
from .tokens import blank_language

_log = logging.getLogger("spacy_fairtrain")


class FromPool(NamedTuple):
    """What comes with passages from a pool: the bins of its groups, and a summary of the draw."""

    bins: dict[str, Any]
    summary: dict[str, Any]


_WHY_NO_LABEL: dict[Cause, str] = {
    "label_dropped": "the label map leaves out its label",
    "unfit_reply": "its unchecked label is none of the corpus's",
    "unclear_date": "its date is unknown or too vague",
}


@dataclass
class Conversion:
    docs: list[Doc]
    ledger: Ledger
    summary: dict[str, Any]

    def write_ledger(self, folder: Path) -> None:
        write_csv(folder / "ledger.csv", Entry._fields, self.ledger.entries)

    def to_disk(self, folder: Path) -> None:
        with staged(folder) as scratch:
            write_docs(scratch / "all.spacy", self.docs)
            self.write_ledger(scratch)
            write_json(scratch / "conversion.json", self.summary)


def read_corpus(
    path: str | Path,
    task: str = "ner",
    lang: str = "xx",
    *,
    annotated: bool = True,
    format: str | None = None,
    encoding: str | None = None,
    text: str | Sequence[str] | None = None,
    question: str | None = None,
    label: str | None = None,
    id: str | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
    layer: str | None = None,
    offsets: str | None = None,
    elements: Sequence[str] | None = None,
    reading: str | None = None,
    divide_at: str | None = None,
    tokens: str | None = None,
    register: str | Path | Sequence[str | Path] | None = None,
    labels: Mapping[str, str | None] | None = None,
    only: Mapping[str, str | Sequence[str]] | None = None,
    empty_texts: str | None = None,
    unfinished_texts: str | None = None,
    metadata: Mapping[str, Any] | None = None,
    derive: Mapping[str, Mapping[str, Any]] | None = None,
    unit: str | None = None,
    groups: Sequence[str] | None = None,
    passage_characters: int | None = None,
) -> list[Doc]:
    """Read a corpus into a Doc for each source document, and log what was repaired or left out.

    Args:
        path: A file, folder, glob or zip.
        task: The task's name, which decides what annotations are read.
        lang: spaCy's code for the language.
        annotated: False reads only the texts and their metadata.
        format: The files' format, where it is not detected.
        encoding: Their encoding, where it is not detected.
        text: The column or key with the text. Two make pairs of texts.
        question: For qa, the column or key with the question.
        label: The column or metadata field with the class, number or answer.
        id: The column or key with the document's id.
        sheet: The sheet of a workbook.
        decimal: The decimal mark, where it is unclear.
        layer: The annotation layer, where a file has several.
        offsets: How the file counts characters, where that is unclear.
        elements: The TEI elements that are names.
        reading: "source" takes the original reading of a TEI choice, and not the editor's.
        divide_at: The TEI element that holds each of a file's many texts, such as "u".
        tokens: "fine" makes each punctuation mark a token.
        register: TEI lists or tables of the persons and places that the names point at.
        labels: New names for labels. None leaves one out.
        only: For a metadata field, the values of the documents to keep.
        empty_texts: "keep" or "leave_out" the texts that nobody may have come to.
        unfinished_texts: "keep" or "leave_out" the texts that may be annotated in part.
        metadata: Where more metadata come from, as in the corpus file.
        derive: New metadata fields from old ones, as in the corpus file.
        unit: The field that must stay whole. Its spellings are made one.
        groups: The fields to compare by. Their spellings are made one, and numbers are binned.
        passage_characters: Accepted as in the corpus file. Documents are not cut here.
    """
    keys = {name: value for name, value in locals().items() if name in Reading.model_fields}
    settings = validated(Reading, keys | {"source": str(path), "register": register})
    conversion = convert(settings, annotated=annotated, cut=False)
    for change in conversion.ledger.reasons():
        words = (change[name] for name in ("count", "kind", "action", "reason"))
        _log.warning("%s: %d × %s %s: %s", path, *words)
    return conversion.docs


def convert(
    settings: Reading,
    *,
    annotated: bool = True,
    cut: bool = True,
    origin: object = None,
    nlp: Language | None = None,
    prepare: Callable[[list[Record]], None] | None = None,
    add_answers: Callable[[list[Record], Ledger], FromPool | None] | None = None,
) -> Conversion:
    """Read a corpus into Docs, which for spans and tags are passages unless `cut` is false.

    `origin` is the corpus file, for messages. `nlp` brings a model's own tokenizer.
    `add_answers` adds to the sources' records and corrects them. `prepare` sees the finished
    records, and may set their tokens, before they become Docs.
    """
    task, ledger = settings.task_kind, Ledger()
    source = Source(settings, ledger, annotated=annotated)
    if origin:
        source.refuse_idle_settings(origin)
    # A model that brings its own tokenizer also has its own way of reading a book.
    samples_books = cut and task.samples_books and nlp is None
    nlp = nlp or blank_language(settings.lang, settings.tokens)
    records = _read_sources(source, origin, samples_books) if settings.sources() else []
    name = ", ".join([*(path for path, _ in settings.sources()), *settings.pool])
    _distinguish_ids(records, ledger)
    from_pool = add_answers(records, ledger) if add_answers else None
    counts: Counter[str] = Counter()
    if annotated:
        if not task.numeric:
            counts.update(each.label for record in records for each in record.annotations)
        check_annotations(records, counts, task, ledger, name, for_scoring=cut)
    elif not records:
        raise nothing_found("texts", ledger, name)
    if not origin:
        source.note_idle_settings()
    bins = settle_groups(records, settings, ledger, origin, from_pool.bins if from_pool else {})
    if annotated and isinstance(settings, CorpusFile):
        require_audit_fields(records, settings, origin)
    if prepare:
        prepare(records)
    books = thin_books(records, ledger) if samples_books else None
    size = settings.passage_characters if cut else None
    labels = sorted(counts)
    docs = [
        doc
        for record in _progress(records, "Converting", "texts")
        for doc in make_docs(record, nlp, task, labels, ledger, size)
    ]
    summary = {
        "format_version": 1,
        "documents": len({record.id for record in records}),
        "passages": len(docs),
        "words": count_tokens(docs),
        "labels": dict(counts.most_common()),
        "annotations": ledger.totals(),
        "changes": ledger.reasons(),
        "reviewed": ledger.is_reviewed,
        "agreement": ledger.agreement,
        "bins": bins,
        "token_advice": token_advice(ledger, nlp, settings.tokens),
        "suggested_groups": [] if settings.groups else suggest_groups(records, [settings.unit]),
        **ledger.events.to_dict(),
    }
    if task.item != "document":
        summary["item"] = task.item
    if books:
        summary["books"] = books
    if from_pool:
        summary["pool"] = from_pool.summary
    if unchecked := sum(len(doc) for doc in docs if is_unchecked(doc)):
        summary["unchecked_words"] = unchecked
    return Conversion(docs, ledger, summary)


def _read_sources(source: Source, origin: object, samples_books: bool) -> list[Record]:
    settings, ledger = source.settings, source.ledger
    annotated = source.options.annotated
    records = []
    with CopyFinder() as finder:
        sampler = BookSampler(finder)
        for part in _progress(source.parts, "Reading", "files"):
            for record in source.records(part):
                if samples_books:
                    sampler.sample(record)
                records.append(record)
        sampler.mark_families(records)
    if not records:
        name = ", ".join(path for path, _ in settings.sources())
        raise InputError("There is no text here.", file=name)
    source.describer.report_unused()
    for name in settings.metadata.header.keys() - set(fields_of(records)):
        ledger.caution(
            "", "setting", name, f"the header path for {name!r} finds nothing in any file"
        )
    derive_attributes(records, settings, origin, ledger)
    if source.options.wants_classes:
        ledger.events.label_field = take_labels_from_metadata(records, settings)
    ledger.read += sum(len(record.annotations) for record in records)
    records = latest_revisions(records, ledger)
    as_read = group_copies(records)
    records = _usable(records, settings, ledger, annotated, origin)
    if not annotated:
        return records
    records = settle_silver_labels(finished_work(records, settings, ledger), ledger)
    rename_labels(records, settings, ledger)
    resolve_links(records, source.resolver)
    records = gold_records(records, settings, ledger)
    note_silver_labels(records, ledger)
    report_links(records, source.resolver, ledger)
    _record_source(as_read, records, ledger)
    return records


def _record_source(as_read: list[list[Record]], kept: list[Record], ledger: Ledger) -> None:
    unchecked = [record for record in kept if record.unchecked]
    survivors = set(map(id, kept))
    copies = [x for own in as_read if not survivors.isdisjoint(map(id, own)) for x in own]
    ledger.events.close_source(
        as_read,
        kept,
        unchecked=len(unchecked),
        labelled_by=sorted({record.meta.get(LABELLED_BY_MODEL, "") for record in unchecked}),
        annotators=count_annotators([copy for copy in copies if not copy.unusable]),
        with_suggestions=sum(record.was_prompted and not record.unchecked for record in kept),
        without_paratext=ledger.documents_with("paratext"),
    )


def _progress(items: Sequence[Any], doing: str, unit: str) -> Any:
    return tqdm(items, desc=doing, unit=f" {unit}", disable=None, delay=1, leave=False)


def _usable(
    records: list[Record], settings: Reading, ledger: Ledger, annotated: bool, origin: object
) -> list[Record]:
    """Leave out the records that are empty, are no gold data, or are not wanted by `only`."""
    faults: dict[int, tuple[str, Cause]] = {}
    for index, record in enumerate(records):
        if not record.text.strip():
            faults[index] = "it has no text", "no_text"
        elif annotated and record.unusable:
            faults[index] = record.unusable, "unusable"
    for name, allowed in settings.only.items():
        keys = set(map(spelling_key, allowed))
        for index, value in enumerate(values_of(records, name, origin)):
            if spelling_key(value) not in keys and index not in faults:
                faults[index] = f"its {name} is not among those under `only`", "only"
                ledger.events.only[name] = list(allowed)
    for index in sorted(faults):
        ledger.leave_out_record(records[index], *faults[index])
    return [record for index, record in enumerate(records) if index not in faults]


def gold_records(records: list[Record], settings: Reading, ledger: Ledger) -> list[Record]:
    """Make the annotations fit for the task, with one record for each document."""
    task = settings.task_kind
    if task.numeric:
        read_numbers(records, settings)
    labelled = []
    for record in records:
        tidy_annotations(record, task, ledger)
        if task.keeps_texts_whole and task.exclusive and len(record.annotations) > 1:
            labels = listing(annotation.label for annotation in record.annotations)
            problem = f"{record.id!r} has several labels: {labels}."
            raise record.error(problem, "Keep one, or choose the task textcat_multilabel.")
        if task.is_answered(record.annotations, was_asked=record.labelled):
            labelled.append(record)
        else:
            reason = _WHY_NO_LABEL.get(ledger.events.cause_of(record), "it has no label")
            ledger.leave_out_record(record, reason, "no_label")
    merged = merge_copies(labelled, task, ledger)
    if task.exclusive and not task.keeps_texts_whole:
        for record in merged:
            spans = list(record.annotations)
            flatten(record, ledger)
            kept = set(map(id, record.annotations))
            lost = (span for span in spans if id(span) not in kept)
            remember_nested(record.annotations, lost, record.text)
    return merged


def _distinguish_ids(records: list[Record], ledger: Ledger) -> None:
    taken: Counter[str] = Counter()
    given = {record.id for record in records}
    for record in records:
        name = record.id
        taken[name] += 1
        if taken[name] > 1:
            while f"{name}#{taken[name]}" in given:
                taken[name] += 1
            record.id = f"{name}#{taken[name]}"
            reason = "another document has this id, so it was numbered"
            ledger.note(record, "id", REPAIRED, name, reason)
