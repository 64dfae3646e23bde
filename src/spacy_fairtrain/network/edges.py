"""Who is named with whom, and where. The evidence is kept on disk, as it can run into millions."""

import sqlite3
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from ..annotate.tei_naming import link_probability
from ..corpus.records import Annotation, Record
from ..errors import InputError
from ..evaluation.connections import Within, connections
from ..text.cutting import cut_text
from ..text.xml_text import NOT_XML
from .dates import Date, DateRange
from .makers import Maker, maker_of_pair, surest

MOST_PERSONS_IN_A_DOCUMENT = 1000
MOST_PAIRS = 3_000_000
_CONTEXT = 70
_MOST_BETWEEN = 200
_SEPARATOR = "\x1f"


class Evidence(NamedTuple):
    """One document or passage that names two persons, at their closest mentions, people's first."""

    document: str
    file: str
    date: str
    source_start: int
    source_end: int
    target_start: int
    target_end: int
    source_probability: float | None
    target_probability: float | None
    """Of the link: 1 for a person's, and None for a proposed entry."""
    made_by: Maker
    pieces: list[str]
    """The excerpt. Every second piece is a name."""

    @property
    def excerpt(self) -> str:
        return "".join(self.pieces)

    @property
    def probability(self) -> float | None:
        if self.source_probability is None or self.target_probability is None:
            return None
        return min(self.source_probability, self.target_probability)


@dataclass(frozen=True)
class Edge:
    source: str
    target: str
    weight: int
    evidence: list[Evidence]
    """In the order of time, with the undated at the end."""
    documents: int
    dates: DateRange
    by_people: int
    """How much of the weight rests on names that people marked, and on no guess of the linker."""

    @property
    def probability(self) -> float | None:
        known = (each.probability for each in self.evidence)
        return max((each for each in known if each is not None), default=None)


def refuse_crowds(persons: Iterable[tuple[str, int]]) -> None:
    """Stop before the work, given the number of persons in each document, if it is endless."""
    remedy = (
        "To join only those who are named in one passage, put this in the corpus file: "
        "`network: {within: passage}`"
    )
    pairs = 0
    for document, count in persons:
        pairs += count * (count - 1) // 2
        if count > MOST_PERSONS_IN_A_DOCUMENT:
            problem = f"The document {document!r} names {count:,} persons"
            raise InputError(f"{problem}, and each would be joined to all the others.", remedy)
    if pairs > MOST_PAIRS:
        problem = f"The documents hold {pairs:,} pairs of persons"
        raise InputError(f"{problem}, and a network can have {MOST_PAIRS:,}.", remedy)


class Edges:
    """Takes in documents one by one, and then yields the edges, the heaviest first."""

    def __init__(self, scratch: Path, within: Within, passage_characters: int) -> None:
        self._within, self._passage_characters = within, passage_characters
        self._documents: list[tuple[str, str, Date | None]] = []
        self._store = sqlite3.connect(scratch)
        self._store.executescript(
            "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;"
            "CREATE TABLE evidence (source, target, document, source_start, source_end,"
            " target_start, target_end, source_probability, target_probability, made_by,"
            " excerpt)"
        )

    def close(self) -> None:
        self._store.close()

    def add(
        self, record: Record, date: Date | None, persons: Sequence[Annotation], proposed: set[str]
    ) -> None:
        """Take in a document's mentions of persons, of whom some have a `proposed` entry."""

        def probability(name: Annotation) -> float | None:
            known = link_probability(name)
            return None if name.link in proposed else 1.0 if known is None else known

        def rows() -> Iterator[tuple[Any, ...]]:
            for together in self._places(record, persons):
                mentions = defaultdict[str, list[Annotation]](list)
                for name in together:
                    mentions[name.link].append(name)
                best = {person: surest(own) for person, own in mentions.items()}
                for source, target in connections(mentions):
                    a, b = _closest(best[source], best[target])
                    offsets = (a.start, a.end, b.start, b.end)
                    excerpt = _SEPARATOR.join(_excerpt(text, a, b))
                    origin = probability(a), probability(b), maker_of_pair(a, b)
                    yield source, target, number, *offsets, *origin, excerpt

        number, text = len(self._documents), NOT_XML.sub(" ", record.text)
        self._documents.append((record.id, record.file, date))
        self._store.executemany(f"INSERT INTO evidence VALUES ({', '.join('?' * 11)})", rows())

    def _places(self, record: Record, names: Sequence[Annotation]) -> list[list[Annotation]]:
        names = sorted(names, key=lambda name: name.key)
        if self._within == "document" or len(names) < 2:
            return [names]
        passages = cut_text(record.text, self._passage_characters, (), record.sentence_starts)
        starts = [start for start, _ in passages]
        return [list(own) for _, own in groupby(names, lambda x: bisect_right(starts, x.start))]

    def finish(self) -> Counter[str]:
        """Get ready to yield the edges, and count each person's."""
        self._store.executescript(
            "CREATE INDEX pairs ON evidence (source, target);"
            "CREATE TABLE edges AS"
            " SELECT source, target, count(*) AS weight FROM evidence GROUP BY source, target"
        )
        return Counter(person for *pair, _ in self.weights() for person in pair)

    def weights(self) -> Iterator[tuple[str, str, int]]:
        return self._store.execute("SELECT source, target, weight FROM edges")

    def makers(self) -> Iterator[tuple[str, str, Maker, int]]:
        """Divide each edge's weight by whose work it is."""
        columns = "source, target, made_by"
        return self._store.execute(f"SELECT {columns}, count(*) FROM evidence GROUP BY {columns}")

    def __iter__(self) -> Iterator[Edge]:
        order = "SELECT source, target FROM edges ORDER BY weight DESC, source, target"
        for source, target in self._store.execute(order):
            select = "SELECT * FROM evidence WHERE source = ? AND target = ?"
            rows = sorted(self._store.execute(select, (source, target)), key=self._in_time)
            evidence, dates = [], DateRange()
            for _, _, number, *numbers, excerpt in rows:
                document, file, date = self._documents[number]
                dates.add(date)
                row = (document, file, date.text if date else "", *numbers)
                evidence.append(Evidence._make((*row, excerpt.split(_SEPARATOR))))
            documents = len({row[2] for row in rows})
            by_people = sum(each.made_by == "people" for each in evidence)
            yield Edge(source, target, len(rows), evidence, documents, dates, by_people)

    def _in_time(self, row: tuple[Any, ...]) -> tuple[object, ...]:
        date = self._documents[row[2]][2]
        return date is None, date or (), row[2:4]


def _closest(
    first: Sequence[Annotation], second: Sequence[Annotation]
) -> tuple[Annotation, Annotation]:
    def neighbours(name: Annotation) -> Sequence[Annotation]:
        at = bisect_left(second, name.start, key=lambda other: other.start)
        return second[max(0, at - 1) : at + 1]

    pairs = ((a, b) for a in first for b in neighbours(a))
    return min(pairs, key=lambda pair: abs(pair[0].start - pair[1].start))


def _excerpt(text: str, a: Annotation, b: Annotation) -> list[str]:
    """Quote two names with the words around them. One that lies inside the other is not marked."""
    if b.start < a.start:
        a, b = b, a
    if b.start < a.end:
        end = max(a.end, b.end)
        return [_before(text, a.start), text[a.start : end], _after(text, end)]
    if b.start - a.end > _MOST_BETWEEN:
        between = f"{_after(text, a.end)}{_before(text, b.start).removeprefix('…')}"
    else:
        between = text[a.end : b.start]
    first, second = text[a.start : a.end], text[b.start : b.end]
    return [_before(text, a.start), first, between, second, _after(text, b.end)]


def _before(text: str, at: int) -> str:
    if at <= _CONTEXT:
        return text[:at]
    words = text[at - _CONTEXT : at]
    return f"… {words.partition(' ')[2] or words}"


def _after(text: str, at: int) -> str:
    if at + _CONTEXT >= len(text):
        return text[at:]
    words = text[at : at + _CONTEXT]
    return f"{words.rpartition(' ')[0] or words} …"
