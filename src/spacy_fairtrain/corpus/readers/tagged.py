"""What the formats with a word per line share: building a text, and spans from IOB tags."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from ...errors import Faults
from ...storage.sources import SourceFile
from ..records import Annotation, Record
from ..tag_schemes import read_tag
from .base import Read
from .options import ReadOptions

_BETWEEN_TAGS = re.compile(r"[,|](?=[BIMELSUW]-|O$|O[,|])")


@dataclass
class TaggedText:
    """A document that grows word by word. All usual schemes of tags read alike."""

    file: SourceFile
    record: Record
    faults: Faults
    number: int = 1
    """Which of its file's documents it is."""
    parts: list[str] = field(default_factory=list)
    length: int = 0
    open_spans: dict[int, list[Annotation]] = field(default_factory=dict)
    """The spans that the next word could continue, for each column of tags."""

    def add_word(self, word: str, space: bool = True) -> tuple[int, int]:
        start = self.length
        self.parts.append(word + " " if space else word)
        self.length += len(word) + space
        return start, start + len(word)

    def add_tag(self, cell: str, column: int, at: tuple[int, int], line: int | None) -> None:
        """Tag the word at `at`. A cell holds one tag, or those of overlapping entities."""
        open_spans = self.open_spans.pop(column, [])
        for tag in _BETWEEN_TAGS.split(cell):
            if tag in ("O", "_"):
                continue
            if not (read := read_tag(tag)):
                remedy = "Expected O, or a tag such as B-PER or I-PER."
                self.faults.add(self.file.error(f"{tag[:40]!r} is no entity tag.", remedy, line))
                continue
            span = next((span for span in open_spans if span.label == read.label), None)
            if span is None or not read.continues:
                span = Annotation(read.label, *at)
                self.record.annotations.append(span)
            else:
                open_spans.remove(span)
            span.end = at[1]
            if read.is_open:
                self.open_spans.setdefault(column, []).append(span)

    def end_sentence(self, *, ends_spans: bool = True) -> None:
        self.record.sentence_starts.append(self.length)
        if ends_spans:
            self.open_spans.clear()

    def finish(self) -> list[Record]:
        """Return the record, unless no word was added or the file has proved faulty."""
        self.record.text = "".join(self.parts).removesuffix(" ")
        return [self.record] if self.parts and not self.faults else []

    def following(self, line: int) -> "TaggedText":
        """Start the file's next document. One without words gives up its number."""
        number = self.number + bool(self.parts)
        name = self.file.path.stem + (f":{number}" if number > 1 else "")
        return TaggedText(self.file, Record(name, "", self.file.name, line), self.faults, number)


def word_per_line(
    read_lines: Callable[[SourceFile, ReadOptions, TaggedText], Iterator[Record]], line: int = 1
) -> Read:
    """Make a format's `read`. `read_lines` gets the first document, which begins at `line`."""

    def read(file: SourceFile, options: ReadOptions) -> Iterator[Record]:
        with Faults() as faults:
            first = TaggedText(file, Record(file.path.stem, "", file.name, line), faults)
            yield from read_lines(file, options, first)

    return read


def conllu_head_column(file: SourceFile) -> str | None:
    """Return the first word's seventh cell, if the file has numbered words in ten columns."""
    lines = [line for line in file.head.splitlines()[:200] if line.strip() and line[0] != "#"]
    first_word = re.search(r"(?m)^1\t([^\t\n]+\t){8}[^\t\n]+$", file.head)
    if first_word and all(line.lstrip()[0].isdigit() for line in lines):
        return first_word[0].split("\t")[6]
    return None
