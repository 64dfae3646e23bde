"""Each label's frequency by group: as the model counts it, and corrected for the model's errors."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from spacy.tokens import Doc
from spacy.training import Example

from ..audit.stats.intervals import Array
from ..errors import listing
from ..fields.bins import MISSING, group_order
from ..fields.values import spelling_key
from ..messages import Message
from ..metrics import ALL
from ..schema import drawn, is_unchecked, meta_of, sampling_weight, unknown_labels
from ..splitting.units import document_key
from ..tasks import Task
from ..tasks.base import CountErrors
from .difference_estimator import Errors, between_models, corrected_count
from .unseen_words import Vocabulary

COLUMNS = [
    "attribute", "group", "label", "documents", "words", "raw", "corrected", "low", "high",
    "rate_per", "raw_rate", "corrected_rate", "rate_low", "rate_high", "annotated_units", "note",
]  # fmt: skip
_FAR_APART = 0.2
"""The share of a corpus that would have to change group, from which the user is warned."""
_FEWEST_SAMPLED_WORDS = 200

Key = tuple[str, str]
"""An attribute and one of its groups."""


@dataclass
class _Tally:
    """What one group of the counted texts holds."""

    documents: int = 0
    words: int = 0
    raw: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))
    """The model's count in all texts."""
    mixed: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))
    """The gold count in texts that are annotated, and the model's in the others."""
    gold: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))
    """The gold count alone, below which the true count cannot lie."""
    new_size: int = 0
    """The words or documents that are not annotated."""
    unknown_size: Counter[str] = field(default_factory=Counter)
    """For each label, the annotated words or documents for which it was not on offer."""
    sampled_words: int = 0
    unfamiliar_words: int = 0


class Counting:
    """Corrects a model's counts by the errors that it made on held-out texts.

    `gold` is the whole annotated corpus. `folds` are held-out predictions, a list for each model.
    """

    errs_on_any_label = True
    """Whether a held-out text in which a label never came up shows that it has no errors there."""

    def __init__(
        self,
        task: Task,
        groups: Sequence[str],
        gold: Sequence[Doc],
        folds: Sequence[Sequence[Example]],
    ) -> None:
        self.task, self.groups = task, groups
        self.spelling = {
            (name, spelling_key(value)): value
            for doc in gold
            for name in groups
            if (value := meta_of(doc).get(name))
        }
        examples = [example for fold in folds for example in fold]
        units = [example.reference.user_data["unit"] for example in examples]
        self.units = pd.factorize(np.array(units, dtype=object))[0]
        self.fold_of = np.repeat(np.arange(len(folds)), [len(fold) for fold in folds])
        self.sizes = np.array([task.size(example.predicted) for example in examples])
        self.keys = [set(self._keys(meta_of(example.reference))) for example in examples]
        self.errors = task.count_errors(examples)

        self.weights = np.array([sampling_weight(example.reference) for example in examples])
        self.is_drawn = any(drawn(example.reference) for example in examples)
        passages: dict[str, list[Doc]] = {}
        self.gold_passages: dict[str, list[Doc]] = {}
        """The annotated passages of documents that are annotated in part, by the text's key."""
        for doc in gold:
            if is_unchecked(doc):
                continue
            if drawn(doc) and not task.keeps_texts_whole:
                self.gold_passages.setdefault(drawn(doc)["document"], []).append(doc)
            else:
                passages.setdefault(doc.user_data["id"], []).append(doc)
        self.gold_counts = {
            document_key(docs): self._totals(
                (each.label, each.score) for doc in docs for each in task.annotations(doc)
            )
            for docs in passages.values()
        }
        self.gold_docs = self.gold_passages | {document_key(x): x for x in passages.values()}
        self.vocabulary = Vocabulary(
            [doc.text for doc in docs]
            for docs in (*passages.values(), *self.gold_passages.values())
        )

    def _keys(self, meta: dict[str, str]) -> list[Key]:
        """List a text's groups, spelt as in the annotated corpus."""
        keys = [(ALL, ALL)]
        for name in self.groups:
            value = meta.get(name) or MISSING
            keys.append((name, self.spelling.setdefault((name, spelling_key(value)), value)))
        return keys

    def _totals(self, annotations: Iterable[tuple[str, float | None]]) -> dict[str, float]:
        """Add up annotations, each a label and a score, by label."""
        totals: defaultdict[str, float] = defaultdict(float)
        for label, score in annotations:
            if label:
                totals[label] += self.task.amount(score)
        return totals

    def errors_of(self, label: str, chosen: Array) -> Errors:
        """Sum by unit the errors on one label, over the held-out Docs that `chosen` marks."""
        no_errors = CountErrors(self.sizes * 0, self.sizes * 0, known=self.errs_on_any_label)
        residual, noise, known = self.errors.get(label, no_errors)
        chosen = chosen & known & (self.sizes > 0)
        columns = (self.units, self.weights, self.sizes, residual, noise)
        return Errors.by_unit(*(column[chosen] for column in columns))

    def table(self, documents: Iterable[dict[str, Any]]) -> tuple[pd.DataFrame, list[Message]]:
        """Return the counts, and the warnings that go with them."""
        tallies = self._tally(documents)
        counted = {label for tally in tallies.values() for label in (*tally.raw, *tally.mixed)}
        folds = [self.fold_of == fold for fold in np.unique(self.fold_of)]
        model_variances = {
            label: between_models([self.errors_of(label, fold) for fold in folds])
            for label in self._labels(counted)
        }
        rows = []
        for key in sorted(tallies, key=lambda key: (key[0] != ALL, key[0], group_order(key[1]))):
            in_group = np.array([key in keys for keys in self.keys])
            for label, variance in model_variances.items():
                errors = self.errors_of(label, in_group)
                rows.append((*key, label, *self._cells(tallies[key], label, errors, variance)))
        warnings = [*self._unlike_in_groups(tallies), *self._unlike_in_words(tallies)]
        return pd.DataFrame(rows, columns=COLUMNS), warnings

    def _labels(self, counted: set[str]) -> list[str]:
        return sorted(counted | set(self.errors))

    def _cells(self, tally: _Tally, label: str, errors: Errors, variance: float) -> list[Any]:
        corrected, note = self._corrected(tally, label, errors, variance)
        counts = [tally.raw[label], *corrected]
        if self.task.keeps_texts_whole:
            per, scale = "document", 1 / tally.documents
        else:
            per, scale = "10,000 words", 10_000 / tally.words
        rates = [count * scale for count in counts]
        return [tally.documents, tally.words, *counts, per, *rates, len(errors.sizes), note]

    def _corrected(
        self, tally: _Tally, label: str, errors: Errors, variance: float
    ) -> tuple[Sequence[float], str]:
        """Return the corrected count with its bounds, and a note where there is no estimate."""
        if not (new_size := tally.new_size + tally.unknown_size[label]):
            return [tally.mixed[label]] * 3, "every text is annotated, so this is the gold count"
        if len(errors.sizes) < 2:
            return [np.nan] * 3, "not corrected: fewer than two held-out annotated units"
        values = corrected_count(
            tally.mixed[label], new_size, errors, variance, skewed=not self.task.numeric
        )
        if self.task.numeric:
            return values, ""
        most = tally.documents if self.task.keeps_texts_whole else None
        return np.clip(values, tally.gold[label], most).tolist(), ""

    def _tally(self, documents: Iterable[dict[str, Any]]) -> dict[Key, _Tally]:
        tallies: defaultdict[Key, _Tally] = defaultdict(_Tally)
        for document in documents:
            raw = self._totals((label, score) for label, *_, score in document["found"])
            gold, others, new_size = self._with_gold(document)
            guessed, unknown_size = self._where_unknown(document)
            sampled = unfamiliar = 0
            if new_size:
                sampled, unfamiliar = self.vocabulary.count_new(document["sample"])
            for key in self._keys(document["meta"]):
                tally = tallies[key]
                tally.documents += 1
                tally.words += document["words"]
                tally.new_size += new_size
                tally.unknown_size += unknown_size
                tally.sampled_words += sampled
                tally.unfamiliar_words += unfamiliar
                for label, amount in raw.items():
                    tally.raw[label] += amount
                for label, amount in (*gold.items(), *others.items(), *guessed.items()):
                    tally.mixed[label] += amount
                for label, amount in gold.items():
                    tally.gold[label] += amount
        return tallies

    def _where_unknown(self, document: dict[str, Any]) -> tuple[Counter[str], Counter[str]]:
        """Return the model's count of each label, and the size, where it was not on offer."""
        guessed, sizes = Counter[str](), Counter[str]()
        for doc in filter(unknown_labels, self.gold_docs.get(document["key"], [])):
            first, length = doc.user_data["offset"], len(doc.text)
            unknown = set(unknown_labels(doc)) - set(self.task.labels(doc))
            sizes.update(dict.fromkeys(unknown, self.task.size(doc)))
            for label, start, *_ in document["found"]:
                guessed[label] += label in unknown and (
                    start is None or 0 <= start - first < length
                )
        return +guessed, sizes

    def _with_gold(
        self, document: dict[str, Any]
    ) -> tuple[dict[str, float], dict[str, float], int]:
        """Return the gold counts of a text's annotated part, and the rest's counts and size."""
        if (gold := self.gold_counts.get(document["key"])) is not None:
            return gold, {}, 0
        docs = self.gold_passages.get(document["key"], [])
        places = [(doc.user_data["offset"], len(doc.text)) for doc in docs]
        annotations = [
            (label, score)
            for label, start, *_, score in document["found"]
            if not any(0 <= start - offset < length for offset, length in places)
        ]
        gold = self._totals((label, None) for doc in docs for label in self.task.labels(doc))
        size = 1 if self.task.keeps_texts_whole else document["words"] - sum(map(len, docs))
        return gold, self._totals(annotations), max(0, size)

    def _unlike_in_groups(self, tallies: dict[Key, _Tally]) -> Iterator[Message]:
        """Warn where the new texts divide into groups otherwise than the annotated ones."""
        new_size = tallies[ALL, ALL].new_size
        if not new_size:
            return
        annotated = Counter[Key]()
        for keys, size in zip(self.keys, (self.sizes * self.weights).tolist(), strict=True):
            annotated.update(dict.fromkeys(keys, size))
        for name in self.groups:
            shares = {
                group: tally.new_size / new_size
                for (attribute, group), tally in tallies.items()
                if attribute == name and tally.new_size
            }
            apart = sum(
                max(0, share - annotated[name, group] / annotated[ALL, ALL])
                for group, share in shares.items()
            )
            if list(shares) == [MISSING]:
                sentence = (
                    f"The texts have no {name}. To count by it, give their metadata under "
                    "`annotate` in the corpus file."
                )
                yield Message("texts_lack_attribute", sentence)
            elif apart > _FAR_APART:
                sentence = (
                    f"By {name}, the corpus is far from the annotated sample: {apart:.0%} of it "
                    "would have to change group to match. Trust the groups' counts more than the "
                    "total."
                )
                yield Message("groups_far_apart", sentence)
            lacking = [group for group in shares if not annotated[name, group] and group != MISSING]
            if lacking:
                sentence = (
                    f"No held-out unit has {name} = {listing(lacking, 5)}, so there is no "
                    "corrected count for it."
                )
                yield Message("groups_not_annotated", sentence)

    def _unlike_in_words(self, tallies: dict[Key, _Tally]) -> list[Message]:
        """Warn where far more words are new than in one annotated text beside the others."""
        usual = self.vocabulary.usual_share_of_new
        shares = {
            key: tally.unfamiliar_words / tally.sampled_words
            for key, tally in tallies.items()
            if tally.sampled_words >= _FEWEST_SAMPLED_WORDS
        }
        strange = {key: share for key, share in shares.items() if share > 1.5 * usual + 0.05}
        if not strange:
            return []
        where = "the corpus" if (ALL, ALL) in strange else listing(map(" = ".join, strange), 5, str)
        sentence = (
            f"The vocabulary of {where} is far from the annotated sample's: up to "
            f"{max(strange.values()):.0%} of its words are new, where {usual:.0%} is usual. The "
            "model may err there in ways that were not measured."
        )
        return [Message("vocabulary_far_apart", sentence)]
