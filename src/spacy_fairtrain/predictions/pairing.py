"""Finding the gold document that each prediction is for: by its text, a key or its place."""

import re
from collections import Counter, deque
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from rapidfuzz.distance import Levenshtein

from ..copies.character_alignment import LEAST_SIMILARITY, bare_letters
from ..corpus.prepare.metadata import fields_of
from ..corpus.records import Record
from ..errors import InputError, listing
from ..fields.values import find_name, spelling_key
from ..messages import Message
from ..predictors.replies.strings import squeezed
from .keys import ROW_NUMBER, Key, Keys, id_key
from .output import Output

_COMPARED_CHARACTERS = 2000
_FEWEST_TO_TELL = 5
_MADE_ID = re.compile(r".*:\d+")


@dataclass(frozen=True, kw_only=True)
class HowToPair:
    """What the user said of the keys."""

    id: str | None = None
    predicted_id: str | None = None
    in_order: bool = False


class Pairing:
    """Pairs records one to one. What is left over on each side stays in its order."""

    def __init__(self, gold: Sequence[Record], output: Output, how: HowToPair) -> None:
        self.gold, self.output = gold, output
        """Where a key is found, its values are the ids on both sides."""
        self.pairs: dict[int, Record] = {}
        """By the position of the gold record."""
        self.unpaired = list(output.records)
        try:
            self._pair_exactly(how)
        except InputError as error:
            if error.file:
                raise
            raise InputError(str(error), file=output.records[0].file) from None

    def unpaired_gold(self) -> list[int]:
        return [position for position in range(len(self.gold)) if position not in self.pairs]

    def _pair_exactly(self, how: HowToPair) -> None:
        """Pair the records whose text is the same, and those that have only a key or a place."""
        if how.in_order and self.output.has_row_for_each_span:
            raise InputError("--in-order needs a row for each text, and not for each entity.")
        if how.in_order:
            self._pair_in_order()
            return
        self._drop_blank_last_lines()
        keys = self._keys(how)
        has_texts = self._both_sides_have("text") or self._both_sides_have("question")
        try:
            key = keys.best()
        except InputError:
            if not has_texts:
                raise
            key = None  # the texts will tell
        if key:
            self._take_ids_from(key, is_worth_a_note=not self._both_sides_have("text"))
        if self.output.has_row_for_each_span:
            self._gather_spans(has_key=bool(key))
        if not key and not has_texts:
            keys.check_order()
            if self.output.has_row_for_each_span:
                raise self.nothing_shared()
            _refuse_sorted(self.gold, self.unpaired)
            self._pair_in_order()
            return
        self._pair_by(lambda record: record.text and (id_key(record.id), _text_key(record)))
        self._pair_by(lambda record: record.text and _text_key(record))
        self._pair_by_id(lambda gold, predicted: not predicted.text or not gold.text)

    def pair_whole_texts(self) -> None:
        """Pair the texts that were cleaned or cut short on their way to the system."""
        self._pair_by_id(_texts_are_alike)
        self._pair_by(lambda record: record.text and _words_key(record))
        times = Counter(spelling_key(record.question) for record in self.gold)
        self._pair_by(
            lambda record: spelling_key(record.question),
            lambda gold, predicted: not predicted.text and times[spelling_key(gold.question)] == 1,
        )

    def _keys(self, how: HowToPair) -> Keys:
        gold, predicted = _columns(self.gold), _columns(self.unpaired)
        if self._both_sides_have("text"):
            gold.pop("(text)", None)
            predicted.pop("(text)", None)
        own_id = how.predicted_id or (how.id and find_name(how.id, predicted))
        named = (how.id and find_name(how.id, gold), own_id)
        return Keys(gold, predicted, named, may_repeat=self.output.has_row_for_each_span)

    def _take_ids_from(self, key: Key, *, is_worth_a_note: bool) -> None:
        ids = zip(self.gold, key.gold.values, strict=True)
        self.gold = [each if each.id == name else replace(each, id=name) for each, name in ids]
        for record, name in zip(self.unpaired, key.predicted_ids, strict=True):
            record.id = name
        gold, own = key.gold.name, key.predicted.name
        if is_worth_a_note and {gold, own} != {"id"}:
            other = "" if gold == own else f", which they call {own!r}"
            sentence = f"The predictions were paired with the gold by its {gold!r}{other}."
            self.output.notes.append(Message("paired_by", sentence))

    def _gather_spans(self, *, has_key: bool) -> None:
        documents: dict[tuple[str, str], Record] = {}
        for row in self.unpaired:
            if not row.id and not row.text:
                remedy = "Give each entity its document's `id`."
                raise row.error("It is not known which document this entity is in.", remedy)
            document = documents.setdefault(
                ("", row.text) if row.text and not has_key else (row.id, row.text), row
            )
            if document is not row:
                document.annotations += row.annotations
        self.output.records = list(documents.values())
        self.unpaired = list(documents.values())

    def _pair_by_id(self, fits: Callable[[Record, Record], bool]) -> None:
        """Pair the records that share an id, if they also fit each other."""
        times = Counter(record.id for record in self.gold)
        self._pair_by(lambda record: times[record.id] == 1 and record.id, fits)
        taken = {record.id: record for record in self.pairs.values() if record.id}
        for record in self.unpaired:
            if record.id in taken and taken[record.id].subject == record.subject:
                raise record.error(
                    f"There are two predictions for {record.id!r}.", "Keep one for each document."
                )

    def _both_sides_have(self, field: str) -> bool:
        sides = (self.gold, self.unpaired)
        return all(any(getattr(record, field) for record in records) for records in sides)

    def _drop_blank_last_lines(self) -> None:
        records = self.unpaired
        while self.output.is_lines and len(records) > len(self.gold) and _is_blank(records[-1]):
            records.pop()

    def _pair_in_order(self) -> None:
        self._drop_blank_last_lines()
        records = self.unpaired
        if len(records) != len(self.gold):
            raise InputError(
                f"There are {len(records):,} lines or rows here, and {len(self.gold):,} in the "
                "gold. With no key on both sides, it is not known which belongs to which.",
                "Give one line for each gold text, even an empty one, or give each its `id`.",
            )
        if len(records) > 1:
            sentence = (
                f"The {len(records):,} predictions were paired with the gold in their order, and "
                "by no key."
            )
            self.output.notes.append(Message("paired_in_order", sentence))
        self.pairs, self.unpaired = dict(enumerate(records)), []

    def _pair_by(
        self,
        key: Callable[[Record], Hashable],
        fits: Callable[[Record, Record], bool] = lambda gold, predicted: True,
    ) -> None:
        """Pair the records of one key in their order. An empty key pairs nothing."""
        waiting: dict[Hashable, deque[int]] = {}
        for position in self.unpaired_gold() if self.unpaired else ():
            if own_key := key(self.gold[position]):
                waiting.setdefault(own_key, deque()).append(position)
        left = []
        for record in self.unpaired:
            positions = waiting.get(key(record))
            if positions and fits(self.gold[positions[0]], record):
                self.pairs[positions.popleft()] = record
            else:
                left.append(record)
        self.unpaired = left

    def nothing_shared(self) -> InputError:
        return InputError(
            "The predictions and the gold share no document, by id or by text. The gold begins "
            f"with {examples(self.gold)}, and the predictions with "
            f"{examples(self.output.records)}.",
            "Check that the two belong together. --id and --predicted-id name the columns or keys "
            "with the ids.",
            file=self.output.records[0].file,
        )


def examples(records: Sequence[Record]) -> str:
    return listing((record.id or record.text for record in records[:3]), 3)


def _refuse_sorted(gold: Sequence[Record], predicted: Sequence[Record]) -> None:
    """Stop where the predictions were sorted by label, as in a spreadsheet, and the gold not."""

    def labels(records: Sequence[Record]) -> list[str]:
        return [each.annotations[0].label.casefold() for each in records if each.annotations]

    def turns(values: Sequence[str]) -> int:
        return min(sum(a < b for a, b in pairwise(values)), sum(a > b for a, b in pairwise(values)))

    given = labels(predicted)
    others = len(given) - max(Counter(given).values(), default=0)
    if not turns(given) and min(others, turns(labels(gold))) >= _FEWEST_TO_TELL:
        raise InputError(
            "The predictions are sorted by their labels, the gold is not, and they share no key.",
            "Give each its text's `id`. If the rows do belong together, give --in-order.",
        )


def _columns(records: Sequence[Record]) -> dict[str, list[str]]:
    """Lay out all that could tell the records apart."""
    columns = {name: [each.meta.get(name, "") for each in records] for name in fields_of(records)}
    ids = [record.id for record in records]
    given = set(ids)
    # Reading a corpus has numbered the ids that repeat.
    ids = [first if (first := name.rpartition("#")[0]) and first in given else name for name in ids]
    if all(map(_MADE_ID.fullmatch, ids)) and ids not in columns.values():
        columns[ROW_NUMBER] = ids
    elif any(ids) and ids not in columns.values():
        columns.setdefault("id", ids)
    if any(record.text for record in records):
        columns["(text)"] = [record.text for record in records]
    return columns or {ROW_NUMBER: ids}


def _text_key(record: Record) -> tuple[str, ...]:
    return tuple(map(squeezed, record.subject))


def _words_key(record: Record) -> tuple[str, ...] | None:
    words = tuple(re.sub(r"\W", "", bare_letters(text)) for text in record.subject)
    return words if words[0] else None


def _is_blank(record: Record) -> bool:
    return not any(each.label or (each.quote or "").strip() for each in record.annotations)


def _texts_are_alike(gold: Record, predicted: Record) -> bool:
    """Tell whether two texts are one, allowing for cleaning and for a copy that was cut short."""
    first, second = (bare_letters(each.text[:_COMPARED_CHARACTERS]) for each in (gold, predicted))
    length = min(len(first), len(second))
    return Levenshtein.normalized_similarity(first[:length], second[:length]) >= LEAST_SIMILARITY
