"""Each label's frequency by group: as the model counts it, and corrected for the model's errors."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from spacy.tokens import Doc
from spacy.training import Example

from ..audit.examples import count
from ..audit.metrics import ALL
from ..bins import MISSING, group_order
from ..corpus.units import text_key
from ..errors import listing
from ..tasks import DOCUMENT_TASKS, VALUE_KEY, labels_of, meta_of
from ..values import spelling_key
from .correction import Errors, between_models, corrected_count

ASSUMPTION = (
    "The corrected counts assume that a group's annotated units are a random sample of that group. "
    "If they were picked for being legible, famous or typical, the correction can be wrong."
)
COLUMNS = [
    "attribute", "group", "label", "documents", "words", "raw", "corrected", "low", "high",
    "rate_per", "raw_rate", "corrected_rate", "rate_low", "rate_high", "annotated_units", "note",
]  # fmt: skip
Key = tuple[str, str]


@dataclass
class _Tally:
    documents: int = 0
    words: int = 0
    raw: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))
    """The model's count in all texts."""
    mixed: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))
    """The gold count in texts that are annotated, and the model's in the others."""
    new_size: int = 0
    sampled: int = 0
    unfamiliar: int = 0


class Counting:
    """`gold` is the whole annotated corpus.

    `folds` are held-out predictions, a list for each model.
    """

    def __init__(
        self,
        task: str,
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
        self.examples = [example for fold in folds for example in fold]
        self.fold_of = np.repeat(np.arange(len(folds)), [len(fold) for fold in folds])
        self.units = pd.factorize(
            np.array(
                [example.reference.user_data["unit"] for example in self.examples], dtype=object
            )
        )[0]
        self.sizes = np.array(
            [1 if task in DOCUMENT_TASKS else len(example.predicted) for example in self.examples]
        )
        self.keys = [set(self._keys(meta_of(example.reference))) for example in self.examples]
        self.errors = self._item_errors()
        passages: dict[str, list[Doc]] = {}
        for doc in gold:
            passages.setdefault(doc.user_data["id"], []).append(doc)
        self.known = {
            text_key(doc.text for doc in docs): self._gold_counts(docs)
            for docs in passages.values()
        }
        vocabularies = [
            Counter(word for doc in docs for word in _words(doc.text)) for docs in passages.values()
        ]
        self.spread = Counter(word for words in vocabularies for word in words)
        # How unfamiliar one annotated document is to the others.
        alone = sum(
            times
            for words in vocabularies
            for word, times in words.items()
            if self.spread[word] == 1
        )
        self.usual_unfamiliar = alone / max(1, sum(words.total() for words in vocabularies))

    def _keys(self, meta: dict[str, str]) -> list[Key]:
        values = [(name, meta.get(name) or MISSING) for name in self.groups]
        return [
            (ALL, ALL),
            *(
                (name, self.spelling.setdefault((name, spelling_key(value)), value))
                for name, value in values
            ),
        ]

    def _gold_counts(self, docs: list[Doc]) -> dict[str, float]:
        return (
            dict(docs[0].cats)
            if self.task == "regression"
            else dict(Counter(label for doc in docs for label in labels_of(doc, self.task)))
        )

    def _item_errors(self) -> dict[str, tuple[Any, Any, Any]]:
        """For each label and held-out passage: the shortfall, its noise, and whether the gold is
        known.
        """
        blocks = count(self.examples, self.task).blocks
        if self.task == "regression":
            return {
                VALUE_KEY: (
                    -blocks[0].counts["signed"],
                    blocks[0].counts["squared"],
                    self.sizes > 0,
                )
            }
        cells = {
            block.label: {name: values.astype(float) for name, values in block.counts.items()}
            for block in blocks
            if block.label != ALL and "recall" in block.metrics
        }
        known = {
            label: sum(c.values()) > 0 if self.task in DOCUMENT_TASKS else self.sizes > 0
            for label, c in cells.items()
        }
        return {
            label: (c["fn"] - c["fp"], c["fn"] + c["fp"], known[label])
            for label, c in cells.items()
        }

    def errors_of(self, label: str, chosen: Any) -> Errors:
        shortfall, noise, known = self.errors.get(
            label, (self.sizes * 0, self.sizes * 0, self.sizes > 0)
        )
        chosen = chosen & known
        unit = np.unique(self.units[chosen], return_inverse=True)[1]
        return Errors(
            np.bincount(unit, self.sizes[chosen]),
            np.bincount(unit, shortfall[chosen]),
            float(noise[chosen].sum()),
        )

    def table(self, documents: Iterable[dict[str, Any]]) -> tuple[pd.DataFrame, list[str]]:
        """The counts, and the warnings that go with them."""
        tallies = self._tally(documents)
        labels = sorted(
            {label for tally in tallies.values() for label in (*tally.raw, *tally.mixed)}
            | set(self.errors)
        )
        variance = {
            label: between_models(
                [self.errors_of(label, self.fold_of == fold) for fold in np.unique(self.fold_of)]
            )
            for label in labels
        }
        rows = []
        for key in sorted(tallies, key=lambda key: (key[0] != ALL, key[0], group_order(key[1]))):
            tally, chosen = tallies[key], np.array([key in keys for keys in self.keys])
            per, scale = (
                ("document", 1 / tally.documents)
                if self.task in DOCUMENT_TASKS
                else ("10,000 words", 10_000 / tally.words)
            )
            for label in labels:
                errors = self.errors_of(label, chosen)
                corrected, note = self._corrected(tally, label, errors, variance[label])
                counts = (tally.raw[label], *corrected)
                rows.append(
                    (
                        *key,
                        label,
                        tally.documents,
                        tally.words,
                        *counts,
                        per,
                        *(n * scale for n in counts),
                        len(errors.sizes),
                        note,
                    )
                )
        return pd.DataFrame(rows, columns=COLUMNS), self._warnings(tallies)

    def _corrected(
        self, tally: _Tally, label: str, errors: Errors, variance: float
    ) -> tuple[Sequence[float], str]:
        if not tally.new_size:
            return [tally.mixed[label]] * 3, "every text is annotated, so this is the gold count"
        if len(errors.sizes) < 2:
            return [np.nan] * 3, "not corrected: fewer than two held-out annotated units"
        counted = self.task != "regression"
        values = corrected_count(
            tally.mixed[label], tally.new_size, errors, variance, skewed=counted
        )
        if not counted:
            return values, ""
        return np.clip(
            values, 0, tally.documents if self.task in DOCUMENT_TASKS else None
        ).tolist(), ""

    def _tally(self, documents: Iterable[dict[str, Any]]) -> dict[Key, _Tally]:
        tallies: defaultdict[Key, _Tally] = defaultdict(_Tally)
        for document in documents:
            found = document["found"]
            raw = (
                {VALUE_KEY: found[0][-1]}
                if self.task == "regression"
                else Counter(row[0] for row in found if row[0])
            )
            gold = self.known.get(document["key"])
            words = _words(document["sample"])[1:-1] if gold is None else []
            unfamiliar = len(words) - sum(map(self.spread.__contains__, words))
            for key in self._keys(document["meta"]):
                tally = tallies[key]
                tally.documents += 1
                tally.words += document["words"]
                tally.new_size += (
                    0
                    if gold is not None
                    else 1
                    if self.task in DOCUMENT_TASKS
                    else document["words"]
                )
                tally.sampled += len(words)
                tally.unfamiliar += unfamiliar
                for totals, counts in (
                    (tally.raw, raw),
                    (tally.mixed, raw if gold is None else gold),
                ):
                    for label, amount in counts.items():
                        totals[label] += amount
        return tallies

    def _warnings(self, tallies: dict[Key, _Tally]) -> list[str]:
        warnings = []
        whole = tallies[ALL, ALL].new_size
        annotated = Counter[Key]()
        for keys, size in zip(self.keys, self.sizes.tolist(), strict=True):
            annotated.update(dict.fromkeys(keys, size))
        for name in self.groups if whole else []:
            shares = {
                key: tally.new_size / whole
                for key, tally in tallies.items()
                if key[0] == name and tally.new_size
            }
            apart = sum(
                max(0, share - annotated[key] / annotated[ALL, ALL])
                for key, share in shares.items()
            )
            if list(shares) == [(name, MISSING)]:
                warnings.append(
                    f"The texts have no {name}. To count by it, give their metadata under "
                    "`annotate` in the corpus file."
                )
            elif apart > 0.2:
                warnings.append(
                    f"By {name}, the corpus is far from the annotated sample: {apart:.0%} of "
                    "it would have to change group to match. Trust the groups' counts more "
                    "than the total."
                )
            if lacking := [key[1] for key in shares if not annotated[key] and key[1] != MISSING]:
                warnings.append(
                    f"No held-out unit has {name} = {listing(lacking, 5)}, so there is no "
                    "corrected count for it."
                )
        strange = {
            key: tally.unfamiliar / tally.sampled
            for key, tally in tallies.items()
            if tally.sampled >= 200
            and tally.unfamiliar / tally.sampled > 1.5 * self.usual_unfamiliar + 0.05
        }
        if strange:
            where = (
                "the corpus"
                if (ALL, ALL) in strange
                else listing((" = ".join(key) for key in strange), 5, quote=str)
            )
            warnings.append(
                f"The vocabulary of {where} is far from the annotated sample's: up to "
                f"{max(strange.values()):.0%} of its words are new, "
                f"where {self.usual_unfamiliar:.0%} is usual. The model may err there in ways "
                "that were not measured."
            )
        return warnings


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())
