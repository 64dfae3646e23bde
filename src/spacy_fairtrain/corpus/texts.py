"""The unannotated corpus as a stream of texts, in which one bad file stops nothing."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from ..bins import Bins, bin_values
from ..errors import InputError
from ..values import find_name, spelling_key, tidy
from .ledger import NOTED, Entry, Ledger
from .metadata import derived_values, keep_unbinned, mapped_values
from .reading import Source
from .records import Record
from .settings import CorpusFile, Reading
from .sources import SourceFile


class Texts:
    """Texts whose metadata are read and derived as for training, so that their groups match."""

    def __init__(
        self,
        path: str | Sequence[str],
        corpus: CorpusFile,
        bins: Mapping[str, Bins],
        *,
        is_pool: bool = False,
    ) -> None:
        keys = {"task", "text", "id", "reading", "divide_at", "metadata", "encoding", "paratext"}
        self.is_pool = is_pool
        if self.is_pool and not corpus.sources():  # there is nothing else that these could mean
            keys |= {"format", "sheet"}
        own = corpus.annotate.model_dump(exclude_none=True, exclude={"questions"})
        own |= {"source": path}
        self.settings = Reading.model_validate(corpus.model_dump(include=keys) | own)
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
                    if reason := self._prepare(record):
                        self.ledger.leave_out_record(record, reason)
                    else:
                        count += 1
                        yield file, record
                    self._hand_on(on_remark)
            except InputError as error:
                done = f" The {count} text(s) before this were read." if count else ""
                self.ledger.note_file(file.name, "file", file.path.name, f"{error}{done}")
        if self.is_pool and not self.corpus.sources():
            source.describer.report_unused()
        self._hand_on(on_remark)

    def _prepare(self, record: Record) -> str:
        """Derive a text's metadata, and return the reason to leave it out, if there is one."""
        if not record.text.strip():
            return "it has no text"
        if self.corpus.task_kind.pairs and record.unusable:
            return record.unusable
        self._derive(record)
        for name, allowed in self.corpus.only.items() if self.is_pool else ():
            value = record.meta.get(find_name(f"{name} (exact)", record.meta) or "")
            value = value or record.meta.get(find_name(name, record.meta) or "", "")
            if spelling_key(value) not in map(spelling_key, allowed):
                return f"its {name} is not among those under `only`"
        return ""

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
                    if rule.bins is not None:
                        keep_unbinned(record, name, mapped_values([value], rule)[0])
                    value = derived_values(name, [value], rule, decimal)[0]
                elif name in self.bins:
                    meta[f"{name} (exact)"] = value
                    keep_unbinned(record, name, value)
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
