"""Finding where the tagging of names has stopped, by comparison with where it was done.

Two things give an untagged stretch away: it holds names that are tagged elsewhere, or it is far
too long to have none. Finished corpora have a few such stretches too, so they count only if they
are a good part of the corpus, or if one is beyond doubt.
"""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from ..records import Record

_WORD = re.compile(r"\w+")
_USUALLY_TAGGED = 0.8
_FEWEST_KNOWN_NAMES = 3
_FEWEST_EXPECTED_NAMES = 12
_LEAST_SHARE = 0.05
_KNOWN_BEYOND_DOUBT = 25
_EXPECTED_BEYOND_DOUBT = 40


class Stretch(NamedTuple):
    """Text with no annotation: whole records, or one record from `start` to `end`."""

    records: Sequence[Record]
    start: int
    end: int

    @property
    def length(self) -> int:
        return self.end - self.start


class Evidence(NamedTuple):
    stretch: Stretch
    known: list[str]
    """The names in the stretch that are tagged elsewhere."""
    expected_known: float
    expected: float
    """How many names so much text has elsewhere."""

    def has_names(self, fewest: int = _FEWEST_KNOWN_NAMES) -> bool:
        return len(self.known) >= max(fewest, self.expected_known / 4)


class Tagging:
    """How the texts of a corpus are tagged, where they are."""

    def __init__(self, records: Sequence[Record]) -> None:
        self.records = records
        self.characters = sum(len(record.text) for record in records)
        self.names = sum(len(record.annotations) for record in records)
        self.gaps = [_longest_gap(record) for record in records if record.annotations]
        tagged, seen, names = Counter[str](), Counter[str](), []
        for (record,), start, end in self.gaps:
            seen.update(_WORD.findall(f"{record.text[:start]} {record.text[end:]}"))
            for span in record.annotations:
                names.append(_WORD.findall(record.text[span.start : span.end]))
                tagged.update(names[-1])
        self.words = {
            word
            for word, count in tagged.items()
            if count >= _USUALLY_TAGGED * seen[word]
            and len(word) > 2
            and not word.isdigit()
            and (count > 2 or not word.islower())
        }
        # A name that occurs once would not have been known from elsewhere.
        repeated = sum(any(w in self.words and tagged[w] > 1 for w in name) for name in names)
        covered = sum(len(gap.records[0].text) - gap.length for gap in self.gaps)
        self.known_rate = repeated / max(covered, 1)

    def untagged_texts(self) -> list[Evidence]:
        """Find the texts without annotations that cannot well be without names."""
        empty = [record for record in self.records if not record.annotations]
        by_emptiness = groupby(self.records, lambda record: not record.annotations)
        runs = [self._weigh(_whole(list(run))) for is_empty, run in by_emptiness if is_empty]
        if found := self._suspects(runs):
            return found
        together = self._weigh(_whole(empty))
        is_untagged = together.has_names() and self._share([together]) >= _LEAST_SHARE
        return [together] if is_untagged else []

    def untagged_files(self) -> list[Evidence]:
        """Do the same, more strictly, for the texts whose format cannot say that they are done."""
        empty = [record for record in self.records if record.if_empty and not record.annotations]
        together = self._weigh(_whole(empty))
        share = together.stretch.length / max(self.characters, 1)
        if (
            together.has_names()
            or (share >= 0.1 and together.expected >= _FEWEST_EXPECTED_NAMES)
            or (share >= 1 / 3 and (len(empty) > 1 or together.expected >= 2))
        ):
            return [together]
        each = [self._weigh(_whole([record])) for record in empty]
        return [one for one in each if one.has_names(2) or one.expected >= _FEWEST_EXPECTED_NAMES]

    def untagged_parts(self) -> list[Evidence]:
        """Find the annotated texts that have a long stretch in which nobody seems to have been."""
        long = [gap for gap in self.gaps if gap.length >= len(gap.records[0].text) / 5]
        return self._suspects([self._weigh(gap) for gap in long])

    def _suspects(self, stretches: Sequence[Evidence]) -> list[Evidence]:
        with_names = [each for each in stretches if each.has_names()]
        suspects = [each for each in stretches if each.has_names() or _is_long(each)]
        length = sum(each.stretch.length for each in suspects)
        if self._share(with_names) >= _LEAST_SHARE or length >= self.characters / 4:
            return suspects
        return [
            each
            for each in suspects
            if each.has_names(_KNOWN_BEYOND_DOUBT)
            or (
                each.expected >= _EXPECTED_BEYOND_DOUBT
                and each.stretch.length >= self.characters / 10
            )
            or each.expected >= 5 * _EXPECTED_BEYOND_DOUBT
        ]

    def _share(self, stretches: Sequence[Evidence]) -> float:
        """Estimate the share of the corpus that is untagged, from the known names in it."""
        untagged = sum(
            each.stretch.length * min(1, len(each.known) / max(each.expected_known, 1))
            for each in stretches
        )
        return untagged / max(self.characters, 1)

    def _weigh(self, stretch: Stretch) -> Evidence:
        text = "\n".join(record.text for record in stretch.records)
        rate = self.names / max(self.characters - stretch.length, 1)
        if stretch.records and (own := len(stretch.records[0].annotations)):
            # A text with few names where it is tagged is expected to have few in the rest.
            rate = min(rate, own / max(len(text) - stretch.length, 1))
            text = text[stretch.start : stretch.end]
        words = _WORD.findall(text)
        by_knownness = groupby(words, self.words.__contains__)
        known = [" ".join(run) for is_known, run in by_knownness if is_known]
        expected = min(rate * stretch.length, len(words))  # a tiny text gives any rate
        return Evidence(stretch, known, self.known_rate * stretch.length, expected)


def _is_long(evidence: Evidence) -> bool:
    # In an annotation tool, someone has submitted each of these texts as having no name.
    submitted = all(each.revision and not each.annotations for each in evidence.stretch.records)
    return evidence.expected >= _FEWEST_EXPECTED_NAMES and not submitted


def _whole(records: Sequence[Record]) -> Stretch:
    return Stretch(records, 0, sum(len(record.text) for record in records))


def _longest_gap(record: Record) -> Stretch:
    longest, at, size = Stretch([record], 0, 0), 0, len(record.text)
    for start, end in [*sorted((s.start, s.end) for s in record.annotations), (size, size)]:
        if start - at >= longest.length:
            longest = Stretch([record], at, start)
        at = max(at, end)
    return longest


def unlabelled_run(records: Sequence[Record]) -> list[Record]:
    """Find texts without a class that are too many in a row for chance, as a sheet's rest is."""
    by_emptiness = groupby(records, lambda record: bool(record.if_empty and not record.annotations))
    runs = [list(run) for is_empty, run in by_emptiness if is_empty]
    longest = max(runs, key=len, default=[])
    elsewhere = (sum(map(len, runs)) - len(longest) + 1) / (len(records) - len(longest) + 2)
    return longest if len(records) * elsewhere ** len(longest) < 0.001 and len(longest) > 4 else []
