"""From a corpus's files to Docs, with every annotation accounted for."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc
from tqdm import tqdm

from ..bins import Bins
from ..errors import InputError, listing
from ..files import staged, write_csv, write_json
from ..tasks import CLASS_TASKS, DOCUMENT_TASKS, SPAN_TASKS
from ..values import spelling_key
from .annotators import merge_copies
from .docbins import write_docs
from .docs import make_docs, token_advice
from .labels import (
    flatten,
    read_numbers,
    rename_labels,
    take_labels_from_metadata,
    tidy_annotations,
)
from .ledger import LEFT_OUT, REPAIRED, Entry, Ledger
from .metadata import Describer, derive_attributes, settle_groups, suggest_groups, values_of
from .readers.formats import FORMAT_SETTINGS, READERS, Reader, assign_readers
from .readers.options import ReadOptions
from .records import Record
from .settings import Reading, validated
from .sources import MAX_TEXT_CHARACTERS, SourceFile, find_files
from .tokens import blank_language
from .unfinished import finished_work, latest_revisions

MAX_LABELS = 500
_log = logging.getLogger("spacy_fairtrain")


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


class Source:
    """A corpus's files, each of which gives records with their metadata."""

    def __init__(self, settings: Reading, ledger: Ledger, *, annotated: bool = True) -> None:
        self.describer = Describer(settings.metadata, ledger, settings.encoding)
        self.options = ReadOptions(
            **settings.model_dump(
                include={
                    "task",
                    "text",
                    "label",
                    "id",
                    "sheet",
                    "layer",
                    "offsets",
                    "elements",
                    "reading",
                }
            ),
            annotated=annotated,
            label_elsewhere=bool(settings.metadata.table or settings.label in settings.derive),
            header=settings.metadata.header,
            ledger=ledger,
        )
        table = Path(settings.metadata.table or "").resolve()
        self.files: list[tuple[SourceFile, Reader, str]] = []
        for path, split in settings.sources():
            found = find_files(path, settings.encoding)
            found = [
                file
                for file in found
                if file.path.name != table.name or Path(file.name).resolve() != table
            ]
            self.files += [
                (*pair, split) for pair in assign_readers(found, settings.format, self.options)
            ]

    def records(self, file: SourceFile, reader: Reader, split: str) -> Iterator[Record]:
        for record in reader(file, self.options):
            if len(record.text) > MAX_TEXT_CHARACTERS:
                raise record.error(
                    f"The text is over the limit of {MAX_TEXT_CHARACTERS:,} characters.",
                    "Divide it.",
                )
            try:
                "".join(
                    [
                        record.text,
                        record.id,
                        *record.meta,
                        *record.meta.values(),
                        *(a.label for a in record.annotations),
                    ]
                ).encode()
            except UnicodeEncodeError:
                raise record.error(
                    "The record holds half of a UTF-16 character.", "Remove it."
                ) from None
            record.split = split
            self.describer.describe(record, file.path)
            yield record
        for remark in file.remarks:
            self.options.ledger.caution(file.name, "encoding", file.path.name, remark)


def read_corpus(
    path: str | Path, task: str = "ner", lang: str = "xx", *, annotated: bool = True, **options: Any
) -> list[Doc]:
    """Read a file, folder, glob or zip into a Doc per source document.

    `options` are keys of the corpus file, such as `format`, `text`, `label` or `encoding`.
    With `annotated=False` only texts and metadata are read. A warning sums up what was left out.
    """
    settings = validated(Reading, {"source": str(path), "task": task, "lang": lang, **options})
    conversion = convert(settings, annotated=annotated, cut=False)
    for reason in conversion.ledger.reasons():
        _log.warning(
            "%s: %d × %s %s: %s",
            path,
            reason["count"],
            reason["kind"],
            reason["action"],
            reason["reason"],
        )
    return conversion.docs


def convert(
    settings: Reading,
    *,
    annotated: bool = True,
    cut: bool = True,
    origin: object = None,
    nlp: Language | None = None,
) -> Conversion:
    """`origin` is the corpus file, for messages. `nlp` brings a model's own tokenizer."""
    ledger = Ledger()
    nlp = nlp or blank_language(settings.lang, settings.tokens)
    source = Source(settings, ledger, annotated=annotated)
    records = [
        record
        for item in _progress(source.files, "Reading", "files")
        for record in source.records(*item)
    ]
    name = ", ".join(path for path, _ in settings.sources())
    if not records:
        raise InputError("There is no text here.", file=name)
    source.describer.report_unused()
    derive_attributes(records, settings, origin)
    if annotated and settings.task in DOCUMENT_TASKS:
        take_labels_from_metadata(records, settings)
    ledger.read += sum(len(record.annotations) for record in records)
    records = latest_revisions(records, ledger)
    records = _usable(records, settings, ledger, annotated, origin)
    if annotated:
        records = _gold(finished_work(records, settings, ledger), settings, ledger)
    counts = Counter(
        a.label for record in records for a in record.annotations if settings.task != "regression"
    )
    _check_result(records, counts, settings.task if annotated else "", ledger, name)
    if annotated and settings.task in CLASS_TASKS:
        _require_two_classes(records, counts, settings.task, ledger, name, for_scoring=cut)
    _note_idle_settings(settings, source, ledger)
    _distinguish_ids(records, ledger)
    bins: dict[str, Bins] = settle_groups(records, settings, ledger, origin)
    size, labels = settings.passage_characters if cut else None, sorted(counts)
    docs = [
        doc
        for record in _progress(records, "Converting", "texts")
        for doc in make_docs(record, nlp, settings.task, labels, ledger, size)
    ]
    summary = {
        "format_version": 1,
        "documents": len(records),
        "passages": len(docs),
        "words": sum(map(len, docs)),
        "labels": dict(counts.most_common()),
        "annotations": ledger.totals(),
        "changes": ledger.reasons(),
        "agreement": ledger.agreement,
        "bins": bins,
        "token_advice": token_advice(ledger, nlp, settings.tokens),
        "suggested_groups": [] if settings.groups else suggest_groups(records, [settings.unit]),
    }
    return Conversion(docs, ledger, summary)


def _progress(items: Sequence[Any], doing: str, unit: str) -> Any:
    return tqdm(items, desc=doing, unit=f" {unit}", disable=None, delay=1, leave=False)


def _usable(
    records: list[Record], settings: Reading, ledger: Ledger, annotated: bool, origin: object
) -> list[Record]:
    reasons = [
        "it has no text" if not record.text.strip() else record.unusable if annotated else ""
        for record in records
    ]
    for name, allowed in settings.only.items():
        keys = set(map(spelling_key, allowed))
        for index, value in enumerate(values_of(records, name, origin)):
            if spelling_key(value) not in keys:
                reasons[index] = reasons[index] or f"its {name} is not among those under `only`"
    for record, reason in zip(records, reasons, strict=True):
        if reason:
            ledger.leave_out_record(record, reason)
    return [record for record, reason in zip(records, reasons, strict=True) if not reason]


def _gold(records: list[Record], settings: Reading, ledger: Ledger) -> list[Record]:
    task = settings.task
    rename_labels(records, settings, ledger)
    if task == "regression":
        read_numbers(records, settings)
    labelled = []
    for record in records:
        tidy_annotations(record, task, ledger)
        if task in ("textcat", "regression") and len(record.annotations) > 1:
            problem = (
                f"{record.id!r} has several labels: {listing(a.label for a in record.annotations)}."
            )
            raise record.error(problem, "Keep one, or choose the task textcat_multilabel.")
        if (
            record.annotations
            or task in SPAN_TASKS
            or (task == "textcat_multilabel" and record.labelled)
        ):
            labelled.append(record)
        else:
            ledger.leave_out_record(record, "it has no label")
    merged = merge_copies(labelled, task, ledger)
    for record in merged if task in ("ner", "tagger") else []:
        flatten(record, ledger)
    return merged


def _check_result(
    records: list[Record], counts: Counter[str], task: str, ledger: Ledger, name: str
) -> None:
    if not records or (task and not any(record.annotations for record in records)):
        wanted = "entities" if task in SPAN_TASKS else "labels" if task else "texts"
        causes = "".join(
            f"{r['count']} {r['kind']}(s) left out: {r['reason']}. " for r in _losses(ledger)
        )
        remedy = (
            "Check the task, and that the export holds the annotations; `layer` chooses among "
            "several."
        )
        raise InputError(f"No {wanted} were found. {causes}".strip(), remedy, file=name)
    if len(counts) > MAX_LABELS and task != "tagger":
        problem = (
            f"There are {len(counts):,} labels, such as {listing(counts, 3)}; the limit is "
            f"{MAX_LABELS}."
        )
        raise InputError(
            problem,
            "Is `label` the right column? For numbers, choose the task regression.",
            file=name,
        )


def _losses(ledger: Ledger) -> list[dict[str, Any]]:
    """Return the two commonest reasons for which something was left out."""
    losses: dict[str, dict[str, Any]] = {}
    for change in ledger.reasons():
        if change["action"] == LEFT_OUT:
            losses.setdefault(change["reason"], change)
    return list(losses.values())[:2]


def _require_two_classes(
    records: list[Record],
    counts: Counter[str],
    task: str,
    ledger: Ledger,
    name: str,
    *,
    for_scoring: bool,
) -> None:
    """Refuse a corpus in which every text has the same class: any model would score 1.000."""
    if len(counts) > 1 or counts.total() < len(records):
        return
    losses = _losses(ledger)
    if not (for_scoring or losses):  # a program may read one class's file by itself
        return
    causes = "".join(f" {loss['count']} left out: {loss['reason']}." for loss in losses)
    remedy = "Annotate texts of another class too, or check `label`."
    if task == "textcat":
        remedy += " For yes or no to one label, the task textcat_multilabel keeps the noes."
    raise InputError(
        f"All {len(records):,} text(s) have the one class {listing(counts)}, so there is nothing "
        f"to learn or to score.{causes}",
        remedy,
        file=name,
    )


def _note_idle_settings(settings: Reading, source: Source, ledger: Ledger) -> None:
    """Name each setting that none of the corpus's files can use."""
    readers = {reader for _, reader, _ in source.files}
    for key, formats in FORMAT_SETTINGS.items():
        is_set = getattr(settings, key) != Reading.model_fields[key].default
        if is_set and readers.isdisjoint(READERS[format] for format in formats):
            reason = f"`{key}` has no effect, since it is only for {', '.join(formats)}"
            ledger.caution("", "setting", key, reason)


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
            ledger.note(
                record, "id", REPAIRED, name, "another document has this id, so it was numbered"
            )
