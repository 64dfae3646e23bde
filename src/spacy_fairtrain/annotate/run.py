"""Streaming a corpus through a model in shards, so that a killed run resumes where it stopped."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tqdm import tqdm

from ..corpus.ledger import Entry
from ..corpus.records import Record
from ..errors import InputError
from ..files import read_json, remove, write_csv
from ..parallel import run_tasks
from .shards import Job, Shard
from .texts import Texts

SHARD_CHARACTERS = 200_000
_COLUMNS = ("document", "file", "label", "start", "end", "text", "context", "score")
_RESULTS = (
    "annotations.csv",
    "counts.csv",
    "counts.svg",
    "counts.pdf",
    "counts.txt",
    "labelstudio.json",
    "brat",
    "tei",
)


@dataclass(frozen=True)
class Annotated:
    job: Job
    shards: int
    reused: int

    def documents(self) -> Iterator[dict[str, Any]]:
        for number in range(self.shards):
            yield from read_json(self.job.part(number))["documents"]


def annotate(texts: Texts, job: Job, *, workers: int = 1, scheduler: str = "") -> Annotated:
    """Write the DocBin shards, annotations.csv and ledger.csv."""
    fields: dict[str, None] = {}
    count = reused = 0
    bar = tqdm(desc="Annotating", unit=" characters", unit_scale=True, disable=None, leave=False)

    def waiting() -> Iterator[Shard]:
        nonlocal count, reused
        for records in _batches(texts):
            shard = Shard(job, count, records)
            count += 1
            fields.update({name: None for record in records for name in record.meta})
            bar.total = texts.bytes  # markup makes this too high, so the bar may end early
            if shard.finished():
                reused += 1
                bar.update(shard.characters)
                continue
            for name in _RESULTS:  # they no longer fit the shards
                remove(job.folder / name)
            yield shard

    with bar:
        for characters in run_tasks(Shard.run, waiting(), workers=workers, scheduler=scheduler):
            bar.update(characters)
    if not count:
        raise InputError("No text could be read.", " ".join(texts.failures[:3]))
    _remove_leftovers(job, count)
    result = Annotated(job, count, reused)
    titles = [f"meta.{name}" if name in _COLUMNS else name for name in fields]
    rows = (
        [
            document["id"],
            document["file"],
            *(document["meta"].get(name, "") for name in fields),
            *found,
        ]
        for document in result.documents()
        for found in document["found"]
    )
    write_csv(job.folder / "annotations.csv", [*_COLUMNS[:2], *titles, *_COLUMNS[2:]], rows)
    write_csv(job.folder / "ledger.csv", Entry._fields, texts.ledger.entries)
    return result


def _batches(texts: Texts) -> Iterator[list[Record]]:
    batch: list[Record] = []
    size = 0
    for _, record in texts:
        batch.append(record)
        size += len(record.text)
        if size >= SHARD_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _remove_leftovers(job: Job, count: int) -> None:
    """Shards of an earlier, longer input, and half-written files of a killed run."""
    wanted: set[Path] = {
        path for number in range(count) for path in (job.part(number), job.docbin(number))
    }
    for path in [
        *job.part(0).parent.iterdir(),
        *job.docbin(0).parent.iterdir(),
        *job.folder.glob(".*.partial"),
    ]:
        if path not in wanted:
            remove(path)
