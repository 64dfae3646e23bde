"""From matched spans to counts: of spans, of the words in them, and of links between persons."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from math import comb

import numpy as np

from ..fields.values import name_key
from ..metrics import ALL, DETAILS, PER_SPAN, PER_TOKEN
from ..schema import is_person
from .counts import CELLS, NONE, Array, Block, Counts, Forecasts, confusion_rows, empty_tally
from .span_matching import Matched

_SPAN_COUNTS = (
    *("tp", "fp", "fn", "untagged", "wrong_label", "wrong_boundary"),
    *("seen", "seen_found", "unseen", "unseen_found", "links", "links_missed"),
)


class SpanTally:
    """Gathers the counts of one example after another."""

    def __init__(self, examples: int, person_labels: Sequence[str]) -> None:
        self.person_labels = person_labels
        self.spans = empty_tally(examples, _SPAN_COUNTS)
        self.tokens = empty_tally(examples, CELLS)
        self.lengths = np.zeros(examples, dtype="int64")
        self.confusion: Counter[tuple[str, str]] = Counter()
        self.scored: list[tuple[int, float, bool]] = []
        self.knows_names = False
        self.unknown_in: defaultdict[str, list[int]] = defaultdict(list)

    def add(self, item: int, match: Matched, words: Array, known: Collection[str] | None) -> None:
        """Count an example. `words` marks its annotated tokens; `known` are the training names."""
        self._add_spans(item, match)
        if known is not None:
            self._add_novelty(item, match, known)
        self._add_links(item, match)
        self._add_tokens(item, match, words)
        self._add_confusion(match)
        right = set(match.hits.values())
        for position, (_, score) in enumerate(match.predicted):
            if score is not None:
                self.scored.append((item, score, position in right))

    def add_unplaced(self, item: int, labels: Sequence[str]) -> None:
        """Count as false positives the predictions that have no place in the text."""
        for label in labels:
            self._add_one(item, label, "fp")
            self.confusion[NONE, label] += 1

    def add_unknown(self, item: int, labels: Sequence[str]) -> None:
        """Note the labels for which an example's words are no true negatives."""
        for label in labels:
            self.unknown_in[label].append(item)

    def _add_one(self, item: int, label: str, name: str) -> None:
        self.spans[label][name][item] += 1
        self.spans[ALL][name][item] += 1

    def _add_spans(self, item: int, match: Matched) -> None:
        for gold in match.hits:
            self._add_one(item, gold.label, "tp")
        for prediction in match.false_positives():
            self._add_one(item, prediction.mention.label, "fp")
        for miss in match.false_negatives():
            self._add_one(item, miss.gold.label, "fn")
            self._add_one(item, miss.gold.label, miss.kind)

    def _add_novelty(self, item: int, match: Matched, known: Collection[str]) -> None:
        self.knows_names = True
        for gold, span in match.gold.items():
            novelty = "seen" if name_key(span.text) in known else "unseen"
            self._add_one(item, gold.label, novelty)
            if gold in match.hits:
                self._add_one(item, gold.label, f"{novelty}_found")

    def _add_links(self, item: int, match: Matched) -> None:
        persons = [gold for gold in match.gold if is_person(gold.label, self.person_labels)]
        links = comb(len(persons), 2)
        links_found = comb(sum(gold in match.hits for gold in persons), 2)
        self.spans[ALL]["links"][item] = links
        self.spans[ALL]["links_missed"][item] = links - links_found

    def _add_tokens(self, item: int, match: Matched, words: Array) -> None:
        """Count whether each word lies in a span of each label, and in any span."""
        inside: defaultdict[str, Array] = defaultdict(lambda: np.zeros((2, len(words)), dtype=bool))
        for side, mentions in enumerate((match.gold, [mention for mention, _ in match.predicted])):
            for start, end, label in mentions:
                inside[label][side, start:end] = inside[ALL][side, start:end] = True
        for label, (gold, predicted) in inside.items():
            cells = self.tokens[label]
            cells["tp"][item] = np.count_nonzero(gold & predicted & words)
            cells["fp"][item] = np.count_nonzero(~gold & predicted & words)
            cells["fn"][item] = np.count_nonzero(gold & ~predicted & words)
        self.lengths[item] = words.sum()

    def _add_confusion(self, match: Matched) -> None:
        unexplained = [prediction.mention for prediction in match.false_positives()]
        for gold, kind, instead in match.false_negatives():
            if kind == "wrong_label" and instead and instead.mention in unexplained:
                unexplained.remove(instead.mention)
                self.confusion[gold.label, instead.mention.label] += 1
            else:
                self.confusion[gold.label, NONE] += 1
        self.confusion.update((gold.label, gold.label) for gold in match.hits)
        self.confusion.update((NONE, mention.label) for mention in unexplained)

    def counts(self) -> Counts:
        blocks = []
        for label in sorted(self.spans, key=lambda label: (label != ALL, label)):
            cells = self.tokens[label]
            cells["tn"] = self.lengths - cells["tp"] - cells["fp"] - cells["fn"]
            cells["tn"][self.unknown_in[label]] = 0
            blocks.append(
                Block(label, "span", self.spans[label], (*PER_SPAN, *self._details(label)))
            )
            blocks.append(Block(label, "token", cells, PER_TOKEN))
        counts = Counts(blocks, confusion_rows(self.confusion))
        if self.scored:
            counts.forecasts = [Forecasts(ALL, *map(np.array, zip(*self.scored, strict=True)))]
        return counts

    def _details(self, label: str) -> list[str]:
        unknown = set()
        if not self.knows_names:
            unknown |= {"recall_seen", "recall_unseen"}
        if not self.spans[label]["links"].any():
            unknown.add("links_missed")
        return [name for name in DETAILS if name not in unknown]
