"""Streaming a corpus through a model in shards, so that a killed run resumes where it stopped."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from tqdm import tqdm

from ..components.long_texts import TextReading
from ..corpus.ledger import Entry, Ledger
from ..corpus.records import Record
from ..corpus.unannotated import Texts
from ..errors import InputError
from ..linking.linker import Linker
from ..parallel import run_tasks
from ..storage.files import csv_writer, digest, read_json, remove, write_csv
from ..storage.sources import SourceFile
from ..text.batches import batches_of_size
from .edits import require_unedited
from .gold import MODEL, Gold
from .links import link_shard
from .shards import Job, Shard, rows_in

SHARD_CHARACTERS = 200_000
_COLUMNS = ("label", "start", "end", "text", "context", "score")
_RESULTS = (
    "annotations.csv",
    "answers.csv",
    *(f"counts.{suffix}" for suffix in ("csv", "svg", "pdf", "txt", "html")),
    "comparisons.csv",
    "regressions.csv",
    "labelstudio.json",
    "brat",
    "tei",
    *(f"export-{format}.csv" for format in ("labelstudio", "brat", "tei")),
)
_WORTH_SAYING_SECONDS = 20


@dataclass(frozen=True)
class Annotated:
    job: Job
    shards: int
    reused: int

    def documents(self, purpose: str = "Counting") -> Iterator[dict[str, Any]]:
        numbers = range(self.shards)
        for number in tqdm(numbers, purpose, unit=" shards", disable=None, delay=1, leave=False):
            yield from read_json(self.job.part(number))["documents"]


def annotate(
    texts: Texts,
    job: Job,
    *,
    gold: Gold | None = None,
    workers: int = 1,
    scheduler: str = "",
    meanwhile: Callable[[], object] | None = None,
    make_linker: Callable[[Annotated], Linker] | None = None,
) -> Annotated:
    """Write the DocBin shards, annotations.csv and ledger.csv.

    `gold` overrides the model wherever it is found.
    `meanwhile` is work for this process, which it does while it would wait for the workers.
    `make_linker` is called once all names are found, and what it returns links them.
    """
    job = replace(job, is_linked=bool(make_linker))
    require_unedited(job.folder)
    fields: dict[str, None] = {}
    count = reused = 0
    remarks = Ledger()
    progress = Progress(texts, None if scheduler else workers)

    def waiting(records: Iterable[Record]) -> Iterator[Shard]:
        nonlocal count, reused
        for batch in batches_of_size(records, SHARD_CHARACTERS, lambda record: len(record.text)):
            placed = [gold.in_text(record, remarks) if gold else [] for record in batch]
            shard = Shard(job, count, batch, placed)
            count += 1
            fields.update({name: None for record in batch for name in record.meta})
            if part := shard.stored():
                if not shard.has_its_gold(part):
                    _remove_results(job)
                    shard.put_gold(part)
                reused += 1
                progress.advance(shard.characters)
                continue
            _remove_results(job)
            yield shard

    with progress.bar, csv_writer(job.folder / "ledger.csv", Entry._fields) as write_remark:
        shards = waiting(progress.follow(texts.read(write_remark)))
        for characters, seconds in run_tasks(
            Shard.run, shards, workers=workers, scheduler=scheduler
        ):
            progress.advance(characters, seconds)
            if meanwhile and (workers > 1 or scheduler):
                meanwhile()
                meanwhile = None
        for entry in remarks.entries:
            write_remark(entry)
        texts.remarks += len(remarks.entries)
        if not count:
            raise InputError("No text could be read.", " ".join(texts.failures[:3]))
    if job.part(count).exists():  # the input has lost its last texts
        _remove_results(job)
    _remove_leftovers(job, count)
    result = Annotated(job, count, reused)
    columns = list(_COLUMNS)
    if make_linker:
        _link(result, make_linker(result))
        columns += ["entity", "entity_score"]
    rows = (
        [*describing_cells(document, fields), *annotation]
        for document in result.documents("Writing annotations.csv")
        for annotation in _with_links(document)
    )
    reading = isinstance(job.model, Path) and TextReading.of(read_json(job.model / "meta.json"))
    if reading and (margin := reading.margin) is not None:
        columns += ["score_low", "score_high"]
        rows = ([*row[:-1], *_interval(row[-2], row[-1], margin), row[-1]] for row in rows)
    write_csv(job.folder / "annotations.csv", header(fields, [*columns, "annotator"]), rows)
    return result


def _link(annotated: Annotated, linker: Linker) -> None:
    job, key = annotated.job, digest(linker.to_json())
    numbers = range(annotated.shards)
    for number in tqdm(numbers, "Linking", unit=" shards", disable=None, delay=1, leave=False):
        if (part := read_json(job.part(number)))["linker"] != key:
            _remove_results(job)
            link_shard(job, number, part, linker, key)


def _with_links(document: dict[str, Any]) -> list[list[Any]]:
    if "links" not in document:
        return rows_in(document)
    return [
        [*row, entity, score if entity else "", annotator]
        for (*row, annotator), (entity, score) in zip(
            rows_in(document), document["links"], strict=True
        )
    ]


def _interval(score: float, annotator: str, margin: float) -> list[float]:
    if annotator != MODEL:
        return [score, score]
    return [round(score - margin, 4), round(score + margin, 4)]


def header(fields: Iterable[str], columns: Sequence[str]) -> list[str]:
    taken = ("document", "file", *columns)
    return [*taken[:2], *(f"meta.{name}" if name in taken else name for name in fields), *columns]


def describing_cells(document: dict[str, Any], fields: Iterable[str]) -> list[Any]:
    return [document["id"], document["file"], *(document["meta"].get(name, "") for name in fields)]


def _remove_results(job: Job) -> None:
    """Delete the results, which no longer fit the shards."""
    for name in _RESULTS:
        remove(job.folder / name)


def _remove_leftovers(job: Job, count: int) -> None:
    """Delete the shards of an earlier, longer input, and half-written files of a killed run."""
    for first in (job.part(0), job.docbin(0), job.models_docbin(0)):
        for path in first.parent.glob(f"{'[0-9]' * 6}{first.suffix}"):
            if int(path.stem) >= count:
                remove(path)
    for folder in (job.folder, job.part(0).parent, job.docbin(0).parent):
        for path in folder.glob(".*.partial"):
            remove(path)


class Progress:
    """Shows a bar on a terminal, and prints an estimate once, which a log file keeps too."""

    def __init__(self, texts: Texts, workers: int | None) -> None:
        """`workers` is None for a cluster, whose size may change."""
        self._texts, self._workers = texts, workers
        self._read = self._done = 0
        self._characters_per_byte = 1.0
        self._has_estimated = False
        self.bar = tqdm(
            desc="Annotating", unit=" characters", unit_scale=True, disable=None, leave=False
        )

    def follow(self, texts: Iterable[tuple[SourceFile, Record]]) -> Iterator[Record]:
        """Pass the texts on, learning from each finished file how much of a file is markup."""
        current, finished_bytes = None, 0
        for file, record in texts:
            if current is not None and file is not current:
                finished_bytes += current.size
                self._characters_per_byte = self._read / max(1, finished_bytes)
            current = file
            self._read += len(record.text)
            yield record
        self._characters_per_byte = 0  # all is read, so there is nothing left to guess

    def advance(self, characters: int, seconds: float | None = None) -> None:
        """Count a shard as done. One that an earlier run did took no `seconds`."""
        self._done += characters
        total = max(self._read, round(self._texts.bytes * self._characters_per_byte))
        self.bar.total = total
        self.bar.update(characters)
        if seconds is None or self._has_estimated:
            return
        self._has_estimated = True
        left = (total - self._done) * seconds / characters / (self._workers or 1)
        if left >= _WORTH_SAYING_SECONDS:
            shared = "" if self._workers else ", divided among the cluster's workers"
            tqdm.write(
                f"The rest will take about {rough_duration(left)}{shared}, going by the first "
                "texts and the size of the files."
            )
            sys.stdout.flush()


def rough_duration(seconds: float) -> str:
    if seconds < 90:
        return f"{round(seconds, -1):.0f} seconds"
    if seconds < 90 * 60:
        return f"{seconds / 60:.0f} minutes"
    return f"{seconds / 3600:.0f} hours" if seconds < 48 * 3600 else f"{seconds / 86400:.0f} days"
