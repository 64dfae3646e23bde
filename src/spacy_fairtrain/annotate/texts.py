"""The unannotated corpus as a stream of texts, in which one bad file stops nothing."""

from collections.abc import Iterator, Mapping

from ..bins import Bins, bin_values
from ..corpus.convert import Source
from ..corpus.ledger import NOTED, Ledger
from ..corpus.metadata import derived_values
from ..corpus.records import Record
from ..corpus.settings import CorpusFile, Reading
from ..corpus.sources import SourceFile
from ..errors import InputError
from ..values import find_name, tidy


class Texts:
    """Metadata are read and derived as they were for training, so that the groups are the same."""

    def __init__(self, path: str, corpus: CorpusFile, bins: Mapping[str, Bins]) -> None:
        inherited = corpus.model_dump(include={"task", "text", "id", "reading", "metadata"})
        self.settings = Reading.model_validate(
            inherited | corpus.annotate.model_dump(exclude_none=True) | {"source": path}
        )
        self.corpus, self.bins = corpus, bins
        self.ledger = Ledger()

    @property
    def failures(self) -> list[str]:
        return [
            f"{entry.file}: {entry.reason}" if entry.file not in entry.reason else entry.reason
            for entry in self.ledger.entries
            if entry.kind == "file"
        ]

    def __iter__(self) -> Iterator[tuple[SourceFile, Record]]:
        self.ledger = Ledger()
        source = Source(self.settings, self.ledger, annotated=False)
        self.bytes = sum(file.size for file, _, _ in source.files)
        for file, reader, split in source.files:
            count = 0
            try:
                for record in source.records(file, reader, split):
                    if record.text.strip():
                        count += 1
                        self._derive(record)
                        yield file, record
                    else:
                        self.ledger.leave_out_record(record, "it has no text")
            except InputError as error:
                done = f" The {count} text(s) before this were annotated." if count else ""
                self.ledger.note_file(file.name, "file", file.path.name, f"{error}{done}")

    def _derive(self, record: Record) -> None:
        meta, decimal = record.meta, self.corpus.decimal
        for name in dict.fromkeys([*self.corpus.derive, *self.corpus.groups]):
            rule = self.corpus.derive.get(name)
            if (field := find_name(rule.source if rule else name, meta)) is None:
                continue
            value = tidy(meta[field])
            try:
                if rule:
                    value = derived_values(name, [value], rule, decimal)[0]
                elif name in self.bins:
                    meta[f"{name} (exact)"] = value
                    value = bin_values(name, [value], self.bins[name], decimal)[value]
            except InputError:
                self.ledger.note(
                    record,
                    "metadata",
                    NOTED,
                    value,
                    f"its {name} cannot be binned, and counts as missing",
                )
                value = ""
            meta[name] = value
