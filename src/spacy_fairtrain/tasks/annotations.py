"""Annotations as plain values, and how several annotators' copies of a text are compared."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any, Protocol

import numpy as np


@dataclass(slots=True)
class Annotation:
    """A span, a word's tag or, without offsets, a class or number for the whole text."""

    label: str
    start: int = -1
    end: int = -1
    quote: str | None = None
    """The text that the file says lies between the offsets."""
    name: str = ""
    attributes: dict[str, str] = field(default_factory=dict)
    repairs: list[str] = field(default_factory=list)
    score: float | None = None
    """The probability, or the number, that a model gave."""
    link: str = ""
    """The id of the register's entry that it names, NIL for none of them, or "" if nobody said."""

    @property
    def key(self) -> tuple[int, int, str]:
        """What two annotations have in common when they agree."""
        return self.start, self.end, self.label


class Copy(Protocol):
    """One annotator's work on one text."""

    annotations: list[Annotation]
    rejected_labels: list[str] | None


def decisions(copy: Copy, labels: Sequence[str] = ()) -> dict[str, bool]:
    """Tell for each label whether a copy has it. Without `rejected_labels`, it decided on all."""
    rejected = labels if copy.rejected_labels is None else copy.rejected_labels
    chosen = [annotation.label for annotation in copy.annotations]
    return dict.fromkeys(rejected, False) | dict.fromkeys(chosen, True)


def _votes(copies: Sequence[Copy]) -> list[list[Annotation]]:
    votes: dict[tuple[int, int, str], list[Annotation]] = {}
    for copy in copies:
        for annotation in copy.annotations:
            votes.setdefault(annotation.key, []).append(annotation)
    return list(votes.values())


def commonest_at_each_place(copies: Sequence[Copy]) -> list[Annotation]:
    """Choose one label for each text or word. The first annotator breaks a tie."""
    best: dict[int, list[Annotation]] = {}
    for equal in _votes(copies):
        place = equal[0].start
        best[place] = max(best.get(place, []), equal, key=len)
    return [equal[0] for equal in best.values()]


def made_by_majority(copies: Sequence[Copy]) -> list[Annotation]:
    """Choose the annotations that most annotators made. The first annotator breaks a tie."""
    winners = []
    for equal in _votes(copies):
        annotation = equal[0]
        voters = [
            copy
            for copy in copies
            if copy.rejected_labels is None or annotation.label in decisions(copy)
        ]
        first_voter_made_it = any(annotation is own for own in voters[0].annotations)
        is_tie = 2 * len(equal) == len(voters)
        if 2 * len(equal) > len(voters) or (is_tie and first_voter_made_it):
            winners.append(annotation)
    return winners


def agree_on_links(winners: Sequence[Annotation], copies: Sequence[Copy]) -> None:
    """Give each span the link that most annotators gave it. The first to give one breaks a tie."""
    votes = {equal[0].key: [each for each in equal if each.link] for equal in _votes(copies)}
    for winner in winners:
        if voters := votes.get(winner.key):
            counts = Counter(each.link for each in voters)
            chosen = max(voters, key=lambda each: counts[each.link])
            if len(counts) > 1:
                winner.repairs.append("its annotators gave it different links, and most prevail")
            if chosen.link != winner.link:
                winner.link, winner.attributes = chosen.link, winner.attributes | chosen.attributes


def pairwise_f(documents: Sequence[Sequence[Copy]]) -> float | None:
    """Return the F-score of every annotator against every other, or None with no annotation."""
    shared = total = 0
    for copies in documents:
        keys = [{annotation.key for annotation in copy.annotations} for copy in copies]
        for first, second in combinations(keys, 2):
            shared += len(first & second)
            total += len(first) + len(second)
    return 2 * shared / total if total else None


def krippendorff_alpha(items: Sequence[Sequence[Any]], *, interval: bool = False) -> float | None:
    """Return alpha for items that each list the values given to them, or None if all are equal."""

    def disagreement(values: Sequence[Any]) -> float:
        """Sum over the ordered pairs, and divide by one less than the number of values."""
        size = len(values)
        if interval:
            return 2 * size**2 * float(np.var(values)) / (size - 1)
        return (size**2 - sum(count**2 for count in Counter(values).values())) / (size - 1)

    paired = [values for values in items if len(values) > 1]
    if not paired:
        return None
    expected = disagreement([value for values in paired for value in values])
    return 1 - sum(map(disagreement, paired)) / expected if expected else None
