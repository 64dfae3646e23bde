"""Finding the gold document that each prediction is for: by its id, its text or its place."""

import re
import unicodedata
from collections import Counter, deque
from collections.abc import Callable, Hashable, Sequence

from rapidfuzz.distance import Levenshtein

from ..corpus.records import Record
from ..errors import InputError, listing
from ..notes import systems as sentences
from ..values import spelling_key
from .letters import LEAST_SIMILARITY, bare_letters
from .output import Output

_COMPARED_CHARACTERS = 2000
_FILE_ENDING = re.compile(r"(\.(gt|pred|txt|xml|ann|tsv|json))+$")


class Pairing:
    """Pairs records one to one. What is left over on each side stays in its order."""

    def __init__(self, gold: Sequence[Record], output: Output) -> None:
        self.gold, self.output = gold, output
        self.pairs: dict[int, Record] = {}
        """By the position of the gold record."""
        self.unpaired = list(output.records)

    def unpaired_gold(self) -> list[int]:
        return [position for position in range(len(self.gold)) if position not in self.pairs]

    def pair_exactly(self) -> None:
        """Pair the records whose text is the same, and those that have only an id or a place."""
        if not any(map(self._both_sides_have, ("id", "text", "question"))):
            self._pair_in_order()
            return
        self._pair_by(lambda record: record.text and (id_key(record.id), _text_key(record)))
        self._pair_by(lambda record: record.text and _text_key(record))
        self.pair_by_id(lambda gold, predicted: not predicted.text)

    def pair_by_id(self, fits: Callable[[Record, Record], bool]) -> None:
        """Pair the records that share an id, if they also fit each other."""
        self._pair_by(lambda record: record.id, fits)
        self._pair_by(lambda record: id_key(record.id), fits)
        taken = {record.id: record for record in self.pairs.values() if record.id}
        for record in self.unpaired:
            if record.id in taken and taken[record.id].subject == record.subject:
                raise record.error(
                    f"There are two predictions for {record.id!r}.", "Keep one for each document."
                )

    def pair_by_question(self) -> None:
        """Pair answers that name only their question, unless it is asked of several texts."""
        times = Counter(spelling_key(record.question) for record in self.gold)
        self._pair_by(
            lambda record: spelling_key(record.question),
            lambda gold, predicted: not predicted.text and times[spelling_key(gold.question)] == 1,
        )

    def _both_sides_have(self, field: str) -> bool:
        sides = (self.gold, self.unpaired)
        return all(any(getattr(record, field) for record in records) for records in sides)

    def _pair_in_order(self) -> None:
        records = self.unpaired
        while self.output.is_lines and len(records) > len(self.gold) and _is_blank(records[-1]):
            records.pop()
        if len(records) != len(self.gold):
            raise InputError(
                f"There are {len(records):,} lines or rows here, and {len(self.gold):,} in the "
                "gold. With no ids on both sides, it is not known which belongs to which.",
                "Give one line for each gold text, even an empty one, or give each its `id`.",
                file=records[0].file,
            )
        if len(records) > 1:
            self.output.notes.append(sentences.paired_in_order(len(records)))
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
        def examples(records: Sequence[Record]) -> str:
            return listing((record.id or record.text for record in records[:3]), 3)

        return InputError(
            "The predictions and the gold share no document, by id or by text. The gold begins "
            f"with {examples(self.gold)}, and the predictions with "
            f"{examples(self.output.records)}.",
            "Check that the two belong together. --id names the column or key with the ids.",
            file=self.output.records[0].file,
        )


def id_key(name: str) -> str:
    """Return a key that is equal for an id and for the name of its file, such as 12.gt.txt."""
    return _FILE_ENDING.sub("", spelling_key(name))


def _text_key(record: Record) -> tuple[str, ...]:
    return tuple("".join(unicodedata.normalize("NFC", text).split()) for text in record.subject)


def _is_blank(record: Record) -> bool:
    return not any(each.label or (each.quote or "").strip() for each in record.annotations)


def texts_are_alike(gold: Record, predicted: Record) -> bool:
    """Tell whether two texts are one, allowing for cleaning and for a copy that was cut short."""
    first, second = (bare_letters(each.text[:_COMPARED_CHARACTERS]) for each in (gold, predicted))
    length = min(len(first), len(second))
    return Levenshtein.normalized_similarity(first[:length], second[:length]) >= LEAST_SIMILARITY
