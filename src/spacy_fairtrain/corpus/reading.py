"""A corpus's files, each paired with its format, giving records with their metadata."""

import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from ..config.corpus_file import UNCHECKED, Annotate, Reading
from ..errors import InputError, listing
from ..fields.values import find_name
from ..storage.sources import MAX_TEXT_CHARACTERS, SourceFile, find_files, single_file
from ..text.pairs import MARK, join_pair
from .detection import assign_formats, detect_format
from .ledger import REPAIRED, Ledger
from .links import LinkResolver, name_correspondents, resolver_for
from .prepare.metadata import Describer
from .prepare.paratext import leave_out_paratext
from .prepare.silver_labels import Exports
from .readers import Format, all_formats
from .readers.options import ReadOptions
from .records import Record
from .registers import without_register

_FOR_READERS = {
    "question",
    "label",
    "id",
    "sheet",
    "layer",
    "offsets",
    "elements",
    "reading",
    "divide_at",
    "paratext",
}
_ALSO_FOR_POOLS = ("text", "id", "reading", "divide_at")


class CorpusPart(NamedTuple):
    file: SourceFile
    format: Format
    split: str
    """The set that the corpus file gives this file for, if any, or UNCHECKED."""


class Source:
    """The files that a corpus file's `source` names."""

    def __init__(self, settings: Reading, ledger: Ledger, *, annotated: bool = True) -> None:
        self.settings, self.ledger = settings, ledger
        self.describer = Describer(settings.metadata, ledger, settings.encoding)
        self.exports = Exports()
        self.options = ReadOptions(
            **settings.model_dump(include=_FOR_READERS),
            text=settings.text_columns[0],
            second_text=settings.text_columns[1],
            task=settings.task_kind,
            annotated=annotated,
            label_elsewhere=bool(settings.metadata.table or settings.label in settings.derive),
            header=settings.metadata.header,
            ledger=ledger,
        )
        table = Path(settings.metadata.table or "").resolve()

        def is_the_table(file: SourceFile) -> bool:
            return file.path.name == table.name and Path(file.name).resolve() == table

        self.parts: list[CorpusPart] = []
        for path, split in settings.sources():
            files = [file for file in find_files(path, settings.encoding) if not is_the_table(file)]
            files = without_register(files, settings.register_files)
            for file, format in assign_formats(files, settings.format, self.options):
                if self.options.wants_answers and "question" not in format.levels:
                    raise file.error(
                        f"The format {format.name} holds no questions.",
                        "Give SQuAD's JSON, or a table of context, question and answer.",
                    )
                self.parts.append(CorpusPart(file, format, split))

    @cached_property
    def resolver(self) -> LinkResolver:
        """The register's faults go in the ledger of the annotated texts alone."""
        return resolver_for(self.settings, self.ledger if self.options.annotated else Ledger())

    def records(self, part: CorpusPart) -> Iterator[Record]:
        """Read one file, and add the metadata of its name and of the table."""
        for record in part.format.read(part.file, self.options):
            if self.options.second_text:
                self._add_second_text(record, self.options.second_text)
            _check_text(record)
            if self.settings.paratext == "leave_out":
                leave_out_paratext(record, self.ledger)
            if part.split == UNCHECKED:
                record.unchecked = "the corpus file lists it as `unchecked`"
            else:
                record.split = part.split
            if record.correspondents and self.settings.register_files:
                name_correspondents(record, self.resolver)
            self.describer.describe(record, part.file.path)
            if self.options.annotated:
                self.exports.recognise(record, part.file)
            yield record
        for remark in part.file.remarks:
            self.ledger.caution(part.file.name, "encoding", part.file.path.name, remark)

    def _add_second_text(self, record: Record, name: str) -> None:
        """Make a record a pair, with the text that its reader left among the metadata."""
        if (field := find_name(name, record.meta)) is None:
            problem = f"There is no second text {name!r}; the fields are {listing(record.meta)}."
            raise record.error(problem, "Pairs need a table or JSON Lines with both texts.")
        texts = record.text, record.meta.pop(field).replace("\r\n", "\n")
        record.tokens, record.sentence_starts = None, []
        if not all(text.strip() for text in texts):
            record.unusable = "one of its two texts is empty"
        if any(MARK in text for text in texts):
            reason = f"{MARK} parts the texts of a pair, so in a text it was spaced out"
            self.ledger.note(record, "document", REPAIRED, MARK, reason)
        record.text = join_pair(*texts)

    def refuse_idle_settings(self, corpus_file: object = None) -> None:
        """Refuse a setting that none of the files can use, and say which line to delete."""
        for key, reason in self._idle_settings():
            text = single_file(str(corpus_file)).text() if corpus_file else ""
            place = re.search(rf"(?m)^{key}\s*:", text)
            remedy = "Delete this line." if place else "Leave it out."
            if corpus_file and key in Annotate.model_fields:
                remedy += " If it is meant for the unannotated texts, move it under `annotate`."
            line = text.count("\n", 0, place.start()) + 1 if place else None
            raise InputError(f"{reason}.", remedy, file=corpus_file, line=line)

    def note_idle_settings(self) -> None:
        """Name in the ledger such a setting of a call, which may serve files of many formats."""
        for key, reason in self._idle_settings():
            self.ledger.caution("", "setting", key, reason)

    def _idle_settings(self) -> Iterator[tuple[str, str]]:
        if not self.parts:
            return
        usable = {key for part in self.parts for key in part.format.settings}
        formats = all_formats().values()
        for key in sorted({key for format in formats for key in format.settings} - usable):
            if getattr(self.settings, key) == Reading.model_fields[key].default:
                continue
            names = [format.name for format in formats if key in format.settings]
            pool = (file for path in self.settings.pool for file in find_files(path))
            if key not in _ALSO_FOR_POOLS or not any(detect_format(f) in names for f in pool):
                yield key, f"`{key}` has no effect, since it is only for {', '.join(names)}"


def _check_text(record: Record) -> None:
    if len(record.text) > MAX_TEXT_CHARACTERS:
        problem = f"The text is over the limit of {MAX_TEXT_CHARACTERS:,} characters."
        raise record.error(problem, "Divide it.")
    labels = (annotation.label for annotation in record.annotations)
    try:
        "".join([record.text, record.id, *record.meta, *record.meta.values(), *labels]).encode()
    except UnicodeEncodeError:
        raise record.error("The record holds half of a UTF-16 character.", "Remove it.") from None
