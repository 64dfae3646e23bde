"""What the formats with a word per line share: building a text, and spans from IOB tags."""

import re
from dataclasses import dataclass, field

from ..records import Annotation, Record
from ..sources import SourceFile

ENTITY_TAG = re.compile(r"O|[BIESLU][-_].+")


@dataclass
class TaggedText:
    """A document that grows word by word. IOB1, IOB2, BIOES and BILUO all read alike."""

    file: SourceFile
    record: Record
    parts: list[str] = field(default_factory=list)
    length: int = 0
    open_spans: dict[int, Annotation] = field(default_factory=dict)
    """The span that the next word could continue, for each column of tags."""

    def add_word(self, word: str, space: bool = True) -> tuple[int, int]:
        start = self.length
        self.parts.append(word + " " if space else word)
        self.length += len(word) + space
        return start, start + len(word)

    def add_tag(self, tag: str, column: int, at: tuple[int, int], line: int) -> None:
        span = self.open_spans.pop(column, None)
        if tag in ("O", "_"):
            return
        if not ENTITY_TAG.fullmatch(tag):
            problem = f"{tag[:40]!r} is no entity tag."
            raise self.file.error(problem, "Expected O, or a tag such as B-PER or I-PER.", line)
        prefix, label = tag[0], tag[2:]
        if span is None or span.label != label or prefix in "BSU":
            span = Annotation(label, *at)
            self.record.annotations.append(span)
        span.end = at[1]
        if prefix in "BI":
            self.open_spans[column] = span

    def end_sentence(self, *, ends_spans: bool = True) -> None:
        self.record.sentence_starts.append(self.length)
        if ends_spans:
            self.open_spans.clear()

    def finish(self) -> list[Record]:
        """The record, unless no word was added."""
        self.record.text = "".join(self.parts).removesuffix(" ")
        return [self.record] if self.parts else []


def start_text(file: SourceFile, number: int, line: int) -> TaggedText:
    name = file.path.stem if number == 1 else f"{file.path.stem}:{number}"
    return TaggedText(file, Record(name, "", file.name, line))
