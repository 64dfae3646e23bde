"""The unannotated corpus as a stream of texts, in which one bad file stops nothing."""

from collections.abc import Callable, Iterator, Mapping

from ..bins import Bins, bin_values
from ..corpus.ledger import NOTED, Entry, Ledger
from ..corpus.metadata import derived_values
from ..corpus.reading import Source
from ..corpus.records import Record
from ..corpus.settings import CorpusFile, Reading
from ..corpus.sources import SourceFile
from ..errors import InputError
from ..values import find_name, tidy


class Texts:
    """Texts whose metadata are read and derived as for training, so that their groups match."""

    def __init__(self, path: str, corpus: CorpusFile, bins: Mapping[str, Bins]) -> None:
        inherited = corpus.model_dump(
            include={"task", "text", "id", "reading", "metadata", "encoding"}
        )
        self.settings = Reading.model_validate(
            inherited | corpus.annotate.model_dump(exclude_none=True) | {"source": path}
        )
        self.corpus, self.bins = corpus, bins
        self.ledger = Ledger()
        self.remarks = 0
        self.failures: list[str] = []

    def read(
        self, on_remark: Callable[[Entry], None] = lambda entry: None
    ) -> Iterator[tuple[SourceFile, Record]]:
        """Yield each text with its file. Remarks go to `on_remark`, as there may be very many."""
        self.ledger, self.remarks, self.failures = Ledger(), 0, []
        source = Source(self.settings, self.ledger, annotated=False)
        self.bytes = sum(part.file.size for part in source.parts)
        for part in source.parts:
            file, count = part.file, 0
            try:
                for record in source.records(part):
                    if record.text.strip():
                        count += 1
                        self._derive(record)
                        yield file, record
                    else:
                        self.ledger.leave_out_record(record, "it has no text")
                    self._hand_on(on_remark)
            except InputError as error:
                done = f" The {count} text(s) before this were annotated." if count else ""
                self.ledger.note_file(file.name, "file", file.path.name, f"{error}{done}")
        self._hand_on(on_remark)

    def _hand_on(self, on_remark: Callable[[Entry], None]) -> None:
        for entry in self.ledger.entries:
            on_remark(entry)
            if entry.kind == "file":
                named = entry.file in entry.reason
                self.failures.append(entry.reason if named else f"{entry.file}: {entry.reason}")
        self.remarks += len(self.ledger.entries)
        self.ledger.entries.clear()

    def _derive(self, record: Record) -> None:
        meta, decimal = record.meta, self.corpus.decimal
        for name in dict.fromkeys([*self.corpus.derive, *self.corpus.groups]):
            rule = self.corpus.derive.get(name)
            if not rule and (derived := find_name(name, self.corpus.derive)):
                meta[name] = meta.get(derived, "")
                continue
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
