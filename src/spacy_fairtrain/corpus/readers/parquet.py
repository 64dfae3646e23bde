"""Parquet, whose rows are read as those of JSON Lines are."""

from collections.abc import Iterator

from ...storage.sources import SourceFile
from ..records import Record
from ..tables.columnar import parquet_rows
from .base import Format, Priority
from .jsonl import read_rows
from .options import ReadOptions


def read(file: SourceFile, options: ReadOptions) -> Iterator[Record]:
    return read_rows(file, ((None, row) for row in parquet_rows(file)), options)


FORMATS = [
    Format(
        name="parquet",
        read=read,
        recognise=lambda file: file.suffix == ".parquet",
        priority=Priority.FILE_NAME,
        levels=("span", "token", "text", "question"),
        settings=("text", "id", "offsets", "layer", "question"),
    )
]
