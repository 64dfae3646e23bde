"""A corpus's files, each paired with its format, giving records with their metadata."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from .detection import assign_formats
from .ledger import Ledger
from .metadata import Describer
from .paratext import leave_out_paratext
from .readers import Format, all_formats
from .readers.options import ReadOptions
from .records import Record
from .settings import UNCHECKED, Reading
from .sources import MAX_TEXT_CHARACTERS, SourceFile, find_files
from .unchecked import AS_EXPORTED, Exports

_FOR_READERS = {
    "text",
    "label",
    "id",
    "sheet",
    "layer",
    "offsets",
    "elements",
    "reading",
    "paratext",
}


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
            for file, format in assign_formats(files, settings.format, self.options):
                self.parts.append(CorpusPart(file, format, split))

    def records(self, part: CorpusPart) -> Iterator[Record]:
        """Read one file, and add the metadata of its name and of the table."""
        for record in part.format.read(part.file, self.options):
            _check_text(record)
            if self.settings.paratext == "leave_out":
                leave_out_paratext(record, self.ledger)
            if part.split == UNCHECKED:
                record.unchecked = "the corpus file lists it as `unchecked`"
            else:
                record.split = part.split
            if self.options.annotated and self.exports.is_as_written(record.file):
                record.unchecked = AS_EXPORTED
            self.describer.describe(record, part.file.path)
            yield record
        for remark in part.file.remarks:
            self.ledger.caution(part.file.name, "encoding", part.file.path.name, remark)

    def note_idle_settings(self) -> None:
        """Name in the ledger each setting that none of the files' formats can use."""
        if not self.parts:
            return
        usable = {key for part in self.parts for key in part.format.settings}
        formats = all_formats().values()
        for key in sorted({key for format in formats for key in format.settings} - usable):
            if getattr(self.settings, key) != Reading.model_fields[key].default:
                names = ", ".join(format.name for format in formats if key in format.settings)
                reason = f"`{key}` has no effect, since it is only for {names}"
                self.ledger.caution("", "setting", key, reason)


def _check_text(record: Record) -> None:
    if len(record.text) > MAX_TEXT_CHARACTERS:
        problem = f"The text is over the limit of {MAX_TEXT_CHARACTERS:,} characters."
        raise record.error(problem, "Divide it.")
    labels = (annotation.label for annotation in record.annotations)
    try:
        "".join([record.text, record.id, *record.meta, *record.meta.values(), *labels]).encode()
    except UnicodeEncodeError:
        raise record.error("The record holds half of a UTF-16 character.", "Remove it.") from None
