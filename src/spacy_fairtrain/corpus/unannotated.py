"""The unannotated corpus as a stream of texts, in which one bad file stops nothing."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import copy

from tqdm import tqdm

from ..config.corpus_file import CorpusFile, Reading
from ..errors import InputError
from ..fields.bins import TOO_LONG, Bins, bin_of, check_bins
from ..fields.dates import Period
from ..fields.scales import PLACEHOLDER, Scale, is_no_value, may_be_placeholder, read_alone
from ..fields.values import find_name, spelling_key, tidy
from ..storage.sources import SourceFile
from .ledger import NOTED, Entry, Ledger
from .prepare.metadata import behind_bin, keep_unbinned, mapped_values, missing_because
from .reading import Source
from .records import Record

_ENOUGH_NUMBERS = 200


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
        own = corpus.annotate.model_dump(
            exclude_none=True, exclude={"questions", "formulas", "width"}
        )
        own |= {"source": path, "register": corpus.register_files}
        self.settings = Reading.model_validate(corpus.model_dump(include=keys) | own)
        self.corpus, self.bins = corpus, bins
        for name, rule in corpus.derive.items():
            if rule.bins is not None:
                check_bins(name, rule.bins)
        self._scales: dict[str, Scale] = {}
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
                self.ledger.pass_over(file, f"{error}{done}")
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
                self.failures.append(with_file(entry))
        self.remarks += len(self.ledger.entries)
        self.ledger.entries.clear()

    def _derive(self, record: Record) -> None:
        meta = record.meta
        for name in dict.fromkeys([*self.corpus.derive, *self.corpus.groups]):
            rule = self.corpus.derive.get(name)
            if not rule and (derived := find_name(name, self.corpus.derive)):
                meta[name] = meta.get(derived, "")
                continue
            if (field := find_name(rule.source if rule else name, meta)) is None:
                continue
            value, bins = tidy(meta[field]), rule.bins if rule else self.bins.get(name)
            if bins is not None:
                value = behind_bin(record, field, value)
            if rule:
                (value,) = mapped_values([value], rule)
            elif bins is not None:
                meta[f"{name} (exact)"] = value
            meta[name] = value if bins is None else self._bin(record, name, value, bins)

    def _bin(self, record: Record, name: str, value: str, bins: Bins) -> str:
        keep_unbinned(record, name, value)
        if is_no_value(value):
            return ""
        try:
            place = read_alone(value) or self._scale(name).read(value)
        except InputError:
            place = "has a mark that may set off decimals or thousands"
        if isinstance(place, Period) and (bin_name := bin_of(place, bins)):
            return bin_name
        reason = TOO_LONG if isinstance(place, Period) else place
        entry = missing_because(name, reason, [value] if reason == PLACEHOLDER else [])
        self.ledger.note(record, "metadata", NOTED, value, entry)
        return ""

    def _scale(self, name: str) -> Scale:
        """Look ahead at a field's values, once, to read one of them as a source would."""
        if name not in self._scales:
            self._scales[name] = Scale([], self.corpus.decimal)  # for the look ahead itself
            ahead, values = copy(self), set[str]()
            ahead.is_pool = False  # which would leave out texts, by `only`
            stream = tqdm(ahead.read(), f"Reading each {name}", disable=None, delay=1, leave=False)
            for count, (_, record) in enumerate(stream, 1):
                values.add(record.user_data.get("unbinned", {}).get(name, ""))
                if count == _ENOUGH_NUMBERS and _are_plain_numbers(values, self.corpus.decimal):
                    break
            self._scales[name] = Scale(sorted(values), self.corpus.decimal)
        return self._scales[name]


def with_file(entry: Entry) -> str:
    """Return an entry's reason, with the name of its file once."""
    return entry.reason if entry.file in entry.reason else f"{entry.file}: {entry.reason}"


def _are_plain_numbers(values: set[str], decimal: str | None) -> bool:
    scale = Scale(values, decimal)
    return not scale.is_dates and not all(map(may_be_placeholder, scale.values))
