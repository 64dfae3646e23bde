"""The pool: texts that await annotation. It is read as a stream, so it may be of any size."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import islice
from typing import NamedTuple

from tqdm import tqdm

from ..config.corpus_file import CorpusFile
from ..copies.near_duplicates import CopyFinder
from ..corpus.ledger import NOTED, Entry
from ..corpus.prepare.metadata import missing_because
from ..corpus.records import Record
from ..corpus.shared_texts import text_key
from ..corpus.unannotated import Texts
from ..errors import InputError
from ..fields.bins import MISSING, Bins, automatic_bins, bin_values
from ..fields.scales import by_reason
from ..fields.unit_names import same_names
from ..fields.values import common_spellings, find_name, require_name, spelling_key, tidy
from ..splitting.assignment import too_many_groups
from ..splitting.unit_choice import best_unit, candidate_fields, undecided_unit
from ..splitting.units import FEWEST_DOCUMENTS, RUNS, lasting_key, unit_value
from ..text.cutting import count_words
from .pool_copies import CopySearch, PoolCopies

FEWEST_UNITS = 4
"""Two to test on, since one gives no interval, and one each for the train and dev sets."""


@dataclass(frozen=True)
class PoolText:
    record: Record
    key: str
    """A digest of the whole text."""
    unit_value: str
    run_characters: int
    """Where the documents are too few to be the units, the length of a run. Otherwise 0."""

    def run_at(self, offset: int) -> int:
        """Return the number of the run at a place in the text, or 0 if there are no runs."""
        return offset // self.run_characters + 1 if self.run_characters else 0

    def unit_at(self, offset: int) -> str:
        """Return the key of the unit at a place in the text."""
        key = lasting_key(self.unit_value, self.record.id, self.key)
        return f"{key}, run {self.run_at(offset)}" if self.run_characters else key


class SourceText(NamedTuple):
    """A document of the source, with which the pool's are compared."""

    key: str
    text: str
    unit_value: str


class UnitFacts(NamedTuple):
    size: int
    """In characters or, for classes, in documents."""
    values: tuple[str, ...]
    """For each group attribute, the value of its longest document."""
    longest: int
    characters: int
    text: str = ""
    """The key of its longest document, by which it is known again under another name."""


@dataclass
class Census:
    """What the pool holds."""

    documents: int = 0
    words: int = 0
    units: dict[str, UnitFacts] = field(default_factory=dict)
    values: dict[str, Counter[str]] = field(default_factory=dict)
    """For each group attribute, the number of documents with each value."""
    bins: dict[str, Bins] = field(default_factory=dict)
    group_names: dict[str, dict[str, str]] = field(default_factory=dict)
    """For each group attribute, the group of each value."""
    fields: dict[str, None] = field(default_factory=dict)
    remarks: Counter[tuple[str, str, str]] = field(default_factory=Counter)
    """How often reading the pool left out or noted something, by kind, action and reason."""
    copies: PoolCopies = field(default_factory=PoolCopies)
    unit_values: Counter[str] = field(default_factory=Counter)
    same_units: dict[str, str] = field(default_factory=dict)
    """For each unit whose name is spelt in several ways, the usual one's key."""
    possible_units: dict[str, Counter[str]] = field(default_factory=dict)
    """While no unit is chosen, the values of each field that could be it."""

    def groups_of(self, values: tuple[str, ...]) -> dict[str, str]:
        """Return the group for each attribute, from a text's or a unit's values."""
        pairs = zip(self.group_names.items(), values, strict=True)
        return {name: groups.get(value) or MISSING for (name, groups), value in pairs}


class Pool:
    def __init__(self, corpus: CorpusFile, run_characters: int | None = None) -> None:
        """Open the pool. `run_characters` is that of the earlier rounds, if there are any."""
        self.corpus = corpus
        self.is_for_classes = corpus.task_kind.keeps_texts_whole
        self.texts = Texts(corpus.pool, corpus, {}, is_pool=True)
        self._candidates = cache(lambda fields: candidate_fields(fields, corpus))
        self.run_characters = self._run_length() if run_characters is None else run_characters

    def _run_length(self) -> int:
        if self.corpus.unit or self.is_for_classes:
            return 0
        lengths = [len(record.text) for _, record in islice(self.texts.read(), FEWEST_DOCUMENTS)]
        if len(lengths) == FEWEST_DOCUMENTS:
            return 0
        return max(2 * self.corpus.passage_characters, math.ceil(sum(lengths) / RUNS))

    def read(self, purpose: str) -> Iterator[PoolText]:
        return self._read(purpose, Counter())

    def survey(self, census: Census, source: Iterable[SourceText] = ()) -> Iterator[PoolText]:
        """Yield each text, and count it in `census`, which is complete when the stream ends."""
        with CopyFinder() as finder:
            search = CopySearch(finder, with_near_copies=self.corpus.split.seeks_near_copies)
            for text in self._read("Reading the pool", census.remarks):
                self._count(text, census)
                if not self.run_characters:  # with runs, every document is in several sets anyway
                    search.add(text.key, text.record.text, text.unit_at(0))
                yield text
            for document in source:
                search.add(document.key, document.text)
                census.unit_values[spelling_key(document.unit_value)] += 1
            self._finish(census)
            census.copies = search.copies()

    def require_a_decision(self, census: Census) -> None:
        """Stop if the corpus file is silent on the unit, and a field shows that it must not be."""
        if name := best_unit(census.possible_units, FEWEST_UNITS):
            raise undecided_unit(name, of_a_pool=True)

    def _read(self, purpose: str, remarks: Counter[tuple[str, str, str]]) -> Iterator[PoolText]:
        def on_remark(entry: Entry) -> None:
            remarks[entry.kind, entry.action, entry.reason] += 1

        ids: Counter[str] = Counter()
        stream = self.texts.read(on_remark)
        for _, record in tqdm(stream, purpose, unit=" texts", disable=None, delay=1, leave=False):
            ids[record.id] += 1
            if ids[record.id] > 1:
                record.id += f"#{ids[record.id]}"
            value = unit_value(record.meta, self.corpus.unit)
            yield PoolText(record, text_key([record.text]), value, self.run_characters)

    def group_values(self, record: Record) -> tuple[str, ...]:
        return tuple(_value(record, name) for name in self.corpus.groups)

    def _count(self, text: PoolText, census: Census) -> None:
        length, values = len(text.record.text), self.group_values(text.record)
        census.documents += 1
        census.words += count_words(text.record.text)
        census.fields |= dict.fromkeys(text.record.meta)
        for name, value in zip(self.corpus.groups, values, strict=True):
            census.values.setdefault(name, Counter())[value] += 1
        census.unit_values[spelling_key(text.unit_value)] += 1
        if not self.corpus.has_decided_on_a_unit:
            for name in self._candidates(tuple(text.record.meta)):
                if value := tidy(text.record.meta[name]):
                    census.possible_units.setdefault(name, Counter())[value] += 1
        step = self.run_characters or length
        for start in range(0, length, step):
            characters = min(step, length - start)
            size = 1 if self.is_for_classes else characters
            key = text.unit_at(start)
            unit = census.units.get(key, UnitFacts(0, values, 0, 0))
            longest = f"{text.key}, run {text.run_at(start)}" if self.run_characters else text.key
            if (length, longest) > (unit.longest, unit.text):
                unit = unit._replace(values=values, longest=length, text=longest)
            census.units[key] = unit._replace(
                size=unit.size + size, characters=unit.characters + characters
            )

    def _finish(self, census: Census) -> None:
        corpus, name = self.corpus, ", ".join(self.corpus.pool)
        if not census.documents:
            reasons = [reason for (_, _, reason), _ in census.remarks.most_common(2)]
            raise InputError("No text of the pool could be used.", "; ".join(reasons), file=name)
        # Beside a source, the pool may lack a group. Without the unit it would leak.
        needed = [corpus.unit] if corpus.sources() else [corpus.unit, *corpus.groups]
        needed += [rule.source for rule in corpus.derive.values() if not corpus.sources()]
        for field_name in filter(None, needed):
            require_name("metadata field of the pool called", field_name, census.fields, file=name)
        del census.unit_values[""]
        names = same_names(census.unit_values)
        spellings = Counter(names.values())
        census.same_units = {key: usual for key, usual in names.items() if spellings[usual] > 1}
        for attribute, counts in census.values.items():
            groups = common_spellings(counts)
            is_derived = find_name(attribute, corpus.derive)
            if not is_derived and (bins := automatic_bins(counts, corpus.decimal)):
                census.bins[attribute] = bins
                unknown: dict[str, str] = {}
                groups = bin_values(attribute, list(counts), bins, corpus.decimal, unknown)
                for reason, values in by_reason(unknown, counts).items():
                    remark = ("metadata", NOTED, missing_because(attribute, reason, values))
                    census.remarks[remark] += sum(values.values())
            census.group_names[attribute] = groups
            if (count := len(set(groups.values()))) > corpus.max_groups:
                raise too_many_groups(attribute, count, corpus.max_groups)


def _value(record: Record, name: str) -> str:
    field_name = find_name(name, record.meta) if name else None
    return tidy(record.meta[field_name]) if field_name else ""
