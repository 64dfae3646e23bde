"""What every format says about itself."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from enum import IntEnum
from pathlib import PurePosixPath
from typing import Literal

from ...storage.sources import SourceFile
from ...tasks import Level
from ..records import Record
from .options import ReadOptions

Read = Callable[[SourceFile, ReadOptions], Iterator[Record]]


class Priority(IntEnum):
    """How sure the sign is by which a format is recognised. The surest is tried first."""

    FILE_NAME = 6
    SIGNATURE = 5
    OWN_KEYS = 4
    """JSON keys that only one tool writes."""
    COMMON_KEYS = 3
    SYNTAX = 2
    RESEMBLANCE = 1


@dataclass(frozen=True)
class Format:
    name: str
    """The value of `format` in the corpus file."""
    read: Read
    recognise: Callable[[SourceFile], bool] = lambda file: False
    """Tells from a file's name or its `head` that it is in this format."""
    priority: int = Priority.SIGNATURE
    _: KW_ONLY
    suffixes: Collection[str] = ()
    """A file that no format recognises is taken for the format that lists its suffix."""
    family: str = ""
    """Formats of one family are easily mistaken for each other, and may be mixed in a corpus."""
    levels: tuple[Level, ...] = ("span", "token", "text")
    """What its annotations can be about."""
    settings: Collection[str] = ()
    """The keys of the corpus file that only some formats use, as far as this one does."""
    plain_texts: Literal["foreign", "documents", "linked", "unwanted"] = "foreign"
    """What .txt files among its own are: another format, documents that it reads, texts that its
    files link to, or of no use.
    """
    leftovers: Callable[[Sequence[SourceFile]], set[PurePosixPath]] = lambda files: set()
    """Finds the files of an export that are nobody's work."""
