"""Choosing the training passages from which a model will learn most."""

import heapq
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from ..copies.near_duplicates import near_copies
from ..corpus.shared_texts import text_key
from ..tasks import Task
from .sampling import Candidate
from .uncertainty import Doubt

_BASE_DOUBT = 0.002
"""For each word. With no model it is all that there is, and the choice is random but spread."""
_SHORTEST = 30
"""Opening a passage costs about as much as reading this many words, so fragments do not win."""
_UNIT_PENALTY = 0.15
_GROUP_PENALTY = 0.3


class _Batch:
    """What has been chosen so far, which lessens the worth of more of the same."""

    def __init__(
        self,
        candidates: Sequence[Candidate],
        label_counts: Mapping[str, int],
        task: Task,
        words: int,
    ) -> None:
        self.is_for_classes = task.has_classes
        self.label_counts = label_counts
        self.mean_count = sum(label_counts.values()) / max(1, len(label_counts))
        groups = {group for candidate in candidates for group in candidate.groups.items()}
        sizes = Counter(attribute for attribute, _ in groups)
        self.due_words = {group: words / sizes[group[0]] for group in groups}
        self.group_words = Counter[tuple[str, str]]()
        self.units = Counter[str]()
        self.questions = Counter[str]()

    def worth(self, candidate: Candidate, doubts: Sequence[Doubt]) -> float:
        """Return the doubt that a passage settles for each word of work."""
        asked = Counter[str]()
        total = 0.0
        for doubt in doubts:
            repeats = 1 + self.questions[doubt.about] + asked[doubt.about]
            asked[doubt.about] += 1
            # One answer settles a name. A pair of classes takes many.
            novelty = repeats ** (-0.2 if self.is_for_classes else -1)
            total += doubt.size * self._rarity(doubt.label) * novelty
        worth = total if self.is_for_classes else total / (candidate.words + _SHORTEST)
        length = min(1, candidate.words / _SHORTEST)
        worth += _BASE_DOUBT * length * (1 + candidate.rank / 10)
        return worth / self._crowding(candidate)

    def _rarity(self, label: str) -> float:
        ratio = (self.mean_count + 1) / (self.label_counts.get(label, 0) + 1)
        return float(min(2, ratio**0.25))

    def _crowding(self, candidate: Candidate) -> float:
        """Return a factor that grows with what the batch has of this unit and these groups."""
        filled = [
            self.group_words[each] / self.due_words[each] for each in candidate.groups.items()
        ]
        of_groups = 1 + _GROUP_PENALTY * math.fsum(filled) / max(1, len(filled))
        return (1 + _UNIT_PENALTY * self.units[candidate.unit]) * of_groups

    def add(self, candidate: Candidate, doubts: Sequence[Doubt]) -> None:
        self.units[candidate.unit] += 1
        self.questions.update(doubt.about for doubt in doubts)
        self.group_words.update(dict.fromkeys(candidate.groups.items(), candidate.words))


def passages_for_training(
    candidates: Sequence[Candidate],
    doubts: Sequence[Sequence[Doubt]],
    label_counts: Mapping[str, int],
    task: Task,
    words: int,
) -> Iterator[Candidate]:
    """Yield the candidates, each time the one that adds most to those before it."""
    batch = _Batch(candidates, label_counts, task, max(1, words))
    heap = [(-batch.worth(each, doubts[number]), number) for number, each in enumerate(candidates)]
    heapq.heapify(heap)
    while heap:
        # A passage's worth can only fall, so only the best needs to be reckoned again.
        _, number = heapq.heappop(heap)
        current = (-batch.worth(candidates[number], doubts[number]), number)
        if heap and current > heap[0]:
            heapq.heappush(heap, current)
        else:
            batch.add(candidates[number], doubts[number])
            yield candidates[number]


def first_words(
    ranked: Iterable[Candidate], words: int, seen: Sequence[str], *, with_near_copies: bool
) -> list[Candidate]:
    """Take passages until they hold this many words, passing over copies of any earlier text."""
    stream = iter(ranked)
    chosen: list[Candidate] = []
    keys = {text_key([text]) for text in seen}
    while (missing := words - sum(candidate.words for candidate in chosen)) > 0:
        more: list[Candidate] = []
        wanted = 1.2 * missing  # some spare, so that one search for copies is mostly enough
        while wanted > 0 and (candidate := next(stream, None)):
            if (key := text_key([candidate.text])) not in keys:
                keys.add(key)
                more.append(candidate)
                wanted -= candidate.words
        if not more:
            break
        earlier = [*seen, *(candidate.text for candidate in chosen)]
        for candidate in _without_near_copies(more, earlier) if with_near_copies else more:
            if missing > 0:
                chosen.append(candidate)
                missing -= candidate.words
    return chosen


def _without_near_copies(new: Sequence[Candidate], earlier: Sequence[str]) -> list[Candidate]:
    families = near_copies([*earlier, *(candidate.text for candidate in new)])
    later = {position for _, *others in families for position in others}
    return [each for position, each in enumerate(new, len(earlier)) if position not in later]
