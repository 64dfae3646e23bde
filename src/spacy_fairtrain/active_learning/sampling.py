"""Drawing passages from the pool at random: those for testing, and the candidates for training."""

import heapq
import math
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from spacy.tokens import Doc

from ..corpus.records import Record
from ..corpus.shared_texts import text_key
from ..labelling.entries import Design, Passage
from ..splitting.units import document_key, is_row_number
from ..text.cutting import count_words, cut_text
from .exclusions import Barred
from .pool import Census, Pool, PoolText
from .test_units import random_number

CANDIDATE_CHARACTERS = 1_200_000
"""About 200,000 words. The model reads no more than this, however large the pool."""
_FOR_A_PAGE = 150_000
_CHARACTERS_PER_WORD = 15
"""Generous, so that enough is drawn even if much of it proves to be copies."""
_LONGEST_COUNTED = 5_000
_SURROUNDINGS = 400
_LONGEST_FIELD = 200


@dataclass(order=True, frozen=True)
class Candidate:
    """A passage of the pool that no round has offered yet."""

    rank: float
    """Its random number, negated, so that a heap gives up the last in the draw first."""
    text: str = field(compare=False)
    document: str = field(compare=False)
    document_key: str = field(compare=False)
    start: int = field(compare=False)
    unit: str = field(compare=False)
    groups: dict[str, str] = field(compare=False)
    words: int = field(compare=False)
    surroundings: tuple[str, str] = field(compare=False, default=("", ""))
    fields: dict[str, str] = field(compare=False, default_factory=dict)


class _FirstInTheDraw:
    """Keeps the passages with the lowest random numbers, up to a number of characters."""

    def __init__(self, characters: float) -> None:
        self.room = characters
        self.heap: list[Candidate] = []
        self.limit = 1.0

    def add(self, candidate: Candidate) -> None:
        heapq.heappush(self.heap, candidate)
        self.room -= _cost(candidate)
        while self.room + _cost(self.heap[0]) <= 0 and len(self.heap) > 1:
            last = heapq.heappop(self.heap)
            self.room, self.limit = self.room + _cost(last), -last.rank


def _cost(candidate: Candidate) -> int:
    return min(len(candidate.text), _LONGEST_COUNTED)  # or a few whole books would fill it


class Seen:
    """The texts that are annotated, or that a round has offered."""

    def __init__(self, offered: Sequence[Passage], annotated: Sequence[Sequence[Doc]]) -> None:
        """`annotated` holds the passages of each of the source's documents."""
        self.texts = [passage.text for passage in offered]
        self.texts += [doc.text for passages in annotated for doc in passages]
        self.keys = {text_key([text]) for text in self.texts}
        self.documents = set(map(document_key, annotated))
        self.places: dict[str, list[tuple[int, int]]] = {}
        for passage in offered:
            place = (passage.start, passage.start + len(passage.text))
            self.places.setdefault(passage.document_key, []).append(place)
            if not is_row_number(passage.document):
                self.places.setdefault(f"id {passage.document}", []).append(place)

    def has(self, text: PoolText, start: int, passage: str) -> bool:
        places = self.places.get(text.key) or self.places.get(f"id {text.record.id}", [])
        overlaps = any(first < start + len(passage) and start < last for first, last in places)
        return overlaps or text.key in self.documents or text_key([passage]) in self.keys


@dataclass
class Draw:
    """For each stratum, its passages in random order."""

    test: dict[str, list[Candidate]]
    train: dict[str, list[Candidate]]


def draw(
    pool: Pool,
    census: Census,
    design: Design,
    seen: Seen,
    barred: Barred,
    words: int,
    person: str = "",
) -> Draw:
    """Read the pool once, and keep enough of it for a round of this many words.

    Each `person` at a page has a random order of their own, so that colleagues who have not merged
    their work seldom do the same passages. Nobody waits for a batch, so it has more candidates.
    """
    own, characters = ([person], _FOR_A_PAGE) if person else ([], CANDIDATE_CHARACTERS)
    enough = words * _CHARACTERS_PER_WORD
    kept = {("test", name): _FirstInTheDraw(enough) for name in design.strata}
    for name, room in _rooms(design, census, max(characters, 3 * enough)).items():
        kept["train", name] = _FirstInTheDraw(room)
    for text in pool.read("Drawing passages"):
        groups = census.groups_of(pool.group_values(text.record))
        for start, passage in _passages(text, pool):
            unit, number = text.unit_at(start), random_number(design.salt, text.key, start, *own)
            first = kept[design.units[unit]]
            if barred.bars(text.key, unit, design.units[unit][0]):
                continue
            if number < first.limit and not seen.has(text, start, passage):
                origin = (text.record.id, text.key, start, unit, groups)
                shown = _what_is_around(text.record, start, start + len(passage))
                first.add(Candidate(-number, passage, *origin, count_words(passage), *shown))
    result = Draw({}, {})
    for (role, stratum), first in kept.items():
        (result.test if role == "test" else result.train)[stratum] = sorted(
            first.heap, reverse=True
        )
    return result


def _what_is_around(record: Record, start: int, end: int) -> tuple[tuple[str, str], dict[str, str]]:
    before = record.text[max(0, start - _SURROUNDINGS) : start]
    after = record.text[end : end + _SURROUNDINGS]
    if start > _SURROUNDINGS:
        before = "…" + before.split(" ", 1)[-1]
    if end + _SURROUNDINGS < len(record.text):
        after = after.rsplit(" ", 1)[0] + "…"
    return (before, after), {name: x[:_LONGEST_FIELD] for name, x in record.meta.items() if x}


def _rooms(design: Design, census: Census, characters: float) -> dict[str, float]:
    """Share the room equally among the strata. What a small one cannot fill goes to the others."""
    lengths = Counter(dict.fromkeys(design.strata, 0))
    for key, unit in census.units.items():
        role, stratum = design.units[key]
        lengths[stratum] += unit.characters if role == "train" else 0
    rooms: dict[str, float] = {}
    for stratum, length in reversed(lengths.most_common()):
        rooms[stratum] = min(length, characters / (len(lengths) - len(rooms)))
        characters -= rooms[stratum]
    return rooms


def _passages(text: PoolText, pool: Pool) -> Iterator[tuple[int, str]]:
    """Yield the start and the trimmed text of each passage. For classes that is the whole text.

    They are cut as `annotate` will cut them: a model that learns from shorter ones does far worse.
    """
    whole, size = text.record.text, pool.corpus.passage_characters
    cuts = [(0, len(whole))]
    if not pool.is_for_classes:
        cuts = list(cut_text(whole, size, (), text.record.sentence_starts))
    for start, end in cuts:
        piece = whole[start:end]
        if trimmed := piece.strip():
            yield start + len(piece) - len(piece.lstrip()), trimmed


def passages_for_testing(
    drawn: Mapping[str, list[Candidate]],
    design: Design,
    earlier: Sequence[Passage],
    strata: Collection[str],
) -> Iterator[Candidate]:
    """Yield test passages, each from the stratum that is furthest behind its due.

    A stratum's due grows with the root of its size, which lies between the best for the overall
    score (in proportion) and the best for comparing groups (equal).
    """
    words = Counter[str]()
    for passage in earlier:
        words[design.units[passage.unit][1]] += count_words(passage.text)
    waiting = {name: drawn[name][::-1] for name in sorted(strata) if drawn[name]}
    while waiting:
        stratum = min(waiting, key=lambda name: (words[name] + 1) / math.sqrt(design.strata[name]))
        candidate = waiting[stratum].pop()
        words[stratum] += candidate.words
        if not waiting[stratum]:
            del waiting[stratum]
        yield candidate
