"""Carrying spans and tags over to the gold text, from a copy with other tokens or other cuts."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ..copies.character_alignment import NOWHERE, Letters, counterparts
from ..corpus.ledger import NOTED, Ledger
from ..corpus.records import Annotation, Record
from ..predictors.replies.strings import NOT_IN_TEXT
from .keys import id_key

_FEWEST_TO_MISS = 30
"""Fewer letters than this without a counterpart are a changed word, and no missing stretch."""


class _Stream:
    """Several texts' letters, one after the other."""

    def __init__(self, records: Sequence[Record]) -> None:
        self.texts = [Letters(record.text) for record in records]
        self.bare = "".join(text.bare for text in self.texts)
        self.lengths = np.array([len(text.bare) for text in self.texts], dtype=int)
        self.edges = np.concatenate([[0], self.lengths.cumsum()])
        self.owners = np.repeat(np.arange(len(records)), self.lengths)

    def stretch(self, number: int) -> range:
        return range(self.edges[number], self.edges[number + 1])


class SpanProjection:
    """Aligns predicted texts with gold ones. One may hold several of the others, or part of one."""

    def __init__(self, predicted: Sequence[Record], gold: Sequence[Record], ledger: Ledger) -> None:
        self.predicted, self.gold, self.ledger = _in_order_of(gold, predicted), gold, ledger
        self.source, self.target = _Stream(self.predicted), _Stream(gold)
        self.found = counterparts(self.source.bare, self.target.bare)
        for number in range(len(predicted)):
            self._forget_chance_matches(number)
        self.covered = np.zeros(len(self.target.bare), dtype=bool)
        self.covered[self.found.starts[self.found.ends > self.found.starts]] = True
        for number in range(len(predicted)):
            self._find_out_of_order(number)

    def _forget_chance_matches(self, number: int) -> None:
        """Keep what a text has in common with a gold one only if it is most of the shorter."""
        own = self.source.stretch(number)
        starts, ends = (array[own.start : own.stop] for array in self.found)
        matched = np.flatnonzero(ends > starts)
        is_same = [self.source.bare[own[n]] == self.target.bare[starts[n]] for n in matched]
        documents, of_letter = np.unique(self.target.owners[starts[matched]], return_inverse=True)
        shorter = np.minimum(len(own), self.target.lengths[documents])
        is_chance = 2 * np.bincount(of_letter, is_same, len(documents)) <= shorter
        forgotten = slice(None) if is_chance.all() else matched[is_chance[of_letter]]
        starts[forgotten] = ends[forgotten] = NOWHERE

    def _find_out_of_order(self, number: int) -> None:
        own, bare = self.source.stretch(number), self.source.texts[number].bare
        at = self.target.bare.find(bare) if bare and not self._is_found(number) else -1
        while at >= 0 and self.covered[at : at + len(bare)].any():
            at = self.target.bare.find(bare, at + 1)
        if at >= 0:
            self.found.join(own, range(at, at + len(bare)))
            self.covered[at : at + len(bare)] = True

    def _is_found(self, number: int) -> bool:
        own = self.source.stretch(number)
        return bool((self.found.starts[own.start : own.stop] != NOWHERE).any())

    def strangers(self) -> list[Record]:
        """List the predicted records that are no part of any gold text."""
        return [record for n, record in enumerate(self.predicted) if not self._is_found(n)]

    def annotations(self) -> dict[int, list[Annotation]]:
        """Return the predictions by the gold record's position, for those that have a copy."""
        moved: dict[int, list[Annotation]] = {}
        for position, record in enumerate(self.gold):
            stretch = self.target.stretch(position)
            covered = int(self.covered[stretch.start : stretch.stop].sum())
            if covered:
                moved[position] = []
                self._note_difference(record, covered, position)
        for number, record in enumerate(self.predicted):
            for span in record.annotations if self._is_found(number) else ():
                for position, part in self._moved(number, span):
                    moved.setdefault(position, []).append(part)
        return moved

    def _note_difference(self, record: Record, covered: int, position: int) -> None:
        letters = self.target.texts[position].bare
        if len(letters) - covered >= _FEWEST_TO_MISS:
            reason = "the predictions lack a part of the text, whose annotations count as missed"
            item = f"{covered / len(letters):.0%} found"
            self.ledger.note(record, "document", NOTED, item, reason)
        elif letters not in self.source.bare:
            reason = "the predictions' text differs a little, and was aligned letter by letter"
            self.ledger.note(record, "document", NOTED, record.text[:80], reason)

    def _moved(self, number: int, span: Annotation) -> Iterator[tuple[int, Annotation]]:
        """Yield a span in the gold's offsets: a part for each document that it reaches into."""
        record, own = self.predicted[number], self.source.stretch(number)
        letters = own[slice(*self.source.texts[number].between(span.start, span.end))]
        if span.start == NOWHERE or not letters:
            yield self._document_at(self.found.starts[own.start : own.stop].max()), _unplaced(span)
            return
        span = replace(span, quote=record.text[span.start : span.end])
        start, end = self._range_of(letters)
        if start == end == NOWHERE:
            reason = "it lies in a part of the text that the gold lacks, and is not scored"
            self.ledger.leave_out(record, span, reason)
        elif NOWHERE in (start, end) or start >= end:
            self.ledger.note(record, "annotation", NOTED, record.describe(span), NOT_IN_TEXT)
            yield self._document_at(max(start, end)), _unplaced(span)
        else:
            for position in np.unique(self.target.owners[start:end]).tolist():
                stretch = self.target.stretch(position)
                first, last = max(start, stretch.start), min(end, stretch.stop)
                text = self.target.texts[position]
                place = text.place(first - stretch.start, last - stretch.start)
                yield position, replace(span, start=place[0], end=place[1])

    def _range_of(self, letters: range) -> tuple[int, int]:
        """Return the range in the gold's letters that a range of predicted ones stands for."""
        start, end = int(self.found.starts[letters[0]]), int(self.found.ends[letters[-1]])
        bare = self.source.bare[letters.start : letters.stop]
        # Beside a stretch that one side lacks, an edge may have been matched on its far side.
        if start != NOWHERE and self.target.bare.startswith(bare, start):
            return start, start + len(bare)
        if end != NOWHERE and self.target.bare.endswith(bare, 0, end):
            return end - len(bare), end
        return start, end

    def _document_at(self, letter: int) -> int:
        return int(self.target.owners[min(letter, len(self.target.owners) - 1)])


def _unplaced(span: Annotation) -> Annotation:
    return replace(span, start=NOWHERE, end=NOWHERE)


def _in_order_of(gold: Sequence[Record], predicted: Sequence[Record]) -> list[Record]:
    """Sort records as the gold's are. One with an unknown id stays behind its predecessor."""
    positions = {id_key(record.id): position for position, record in enumerate(gold)}
    ranks = [-1]
    for record in predicted:
        ranks.append(positions.get(id_key(record.id), ranks[-1]))
    return [predicted[n] for n in sorted(range(len(predicted)), key=lambda n: ranks[n + 1])]
