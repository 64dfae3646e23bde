"""What a model found in a corpus, with its held-out predictions, as a study."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from spacy.tokens import Doc
from spacy.training import Example

from ..errors import InputError, listing, unknown
from ..fields.bins import MISSING, group_order
from ..fields.values import find_name, spelling_key
from ..messages import Message
from ..metrics import ALL
from ..schema import drawn, is_unchecked, meta_of, sampling_weight, unknown_labels
from ..splitting.units import document_key
from ..tasks import Task
from ..tasks.counts import Array
from .formulas import Formula
from .regression import regress_each
from .representativeness import (
    Excerpts,
    unlike_in_groups,
    unlike_in_predictions,
    with_unlike_labels,
)
from .study import Amounts, Grouping, Sample, Study
from .tables import Estimates, estimate
from .unseen_words import Vocabulary
from .variables import Variables

COLUMNS = [
    "attribute", "group", "label", "documents", "words", "raw", "corrected", "low", "high",
    "rate_per", "raw_rate", "corrected_rate", "rate_low", "rate_high", "annotated_units", "note",
    "checked", "checked_only", "checked_only_low", "checked_only_high",
]  # fmt: skip
_ANY_LABEL = "label"
_PER_WORDS = 10_000


class Divided(NamedTuple):
    """One label in a text that is annotated, whole or in part."""

    known: float
    open_raw: float
    open_size: float


class _Column:
    """The values of one field, stored as numbers so that a large corpus stays small."""

    def __init__(self) -> None:
        self.numbers: dict[str, int] = {}
        self.codes = array("i")

    def append(self, value: str) -> None:
        self.codes.append(self.numbers.setdefault(value, len(self.numbers)))

    def values(self) -> Array:
        return np.asarray(np.array(list(self.numbers), dtype=object)[np.asarray(self.codes)])


class _Texts:
    """The little that is kept of each counted text."""

    def __init__(self) -> None:
        self.words = array("d")
        self.groups: defaultdict[str, _Column] = defaultdict(_Column)
        self.fields: defaultdict[str, _Column] = defaultdict(_Column)
        self.units = _Column()
        self.rows: defaultdict[str, array[int]] = defaultdict(lambda: array("i"))
        self.amounts: defaultdict[str, array[float]] = defaultdict(lambda: array("d"))
        """For each label, the model's amount in those `rows` that have any."""
        self.annotated: dict[int, dict[str, Any]] = {}
        """The documents that have gold, by their row."""

    def raw(self, label: str) -> Array:
        raw = np.zeros(len(self.words))
        raw[np.asarray(self.rows.get(label, []), dtype=int)] = self.amounts.get(label, [])
        return raw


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
        self.examples = [example for fold in folds for example in fold]
        self.held_out = [example.reference for example in self.examples]
        self.fold_of = np.repeat(np.arange(len(folds)), [len(fold) for fold in folds])
        self.sizes = np.array([task.size(each.predicted) for each in self.examples], dtype=float)
        self.errors = task.count_errors(self.examples)
        self.held_out_amounts = [
            (self._amounts_in(each.reference), self._amounts_in(each.predicted))
            for each in self.examples
        ]
        self.is_drawn = any(map(drawn, self.held_out))

        documents: dict[str, list[Doc]] = {}
        self.gold_passages: dict[str, list[Doc]] = {}
        """The annotated passages of documents that are annotated in part, by the text's key."""
        for doc in gold:
            if is_unchecked(doc):
                continue
            if drawn(doc) and not task.keeps_texts_whole:
                self.gold_passages.setdefault(drawn(doc)["document"], []).append(doc)
            else:
                documents.setdefault(doc.user_data["id"], []).append(doc)
        keyed = [(document_key(docs), docs) for docs in documents.values()]
        self.gold_documents = dict(keyed)
        keyed += self.gold_passages.items()
        self.key_of = {doc.user_data["id"]: key for key, docs in keyed for doc in docs}
        self.gold_labels = {label for doc in gold for label in self._amounts_in(doc)}
        self.vocabulary = Vocabulary([doc.text for doc in docs] for _, docs in keyed)

    def _totals(self, annotations: Iterable[tuple[str, float | None]]) -> dict[str, float]:
        """Add up annotations, each a label and a score, by label."""
        totals: dict[str, float] = {}
        for label, score in annotations:
            if label:
                totals[label] = totals.get(label, 0) + self.task.amount(score)
        return totals

    def _amounts_in(self, doc: Doc) -> dict[str, float]:
        return self._totals((each.label, each.score) for each in self.task.annotations(doc))

    def _says_nothing_of(self, label: str, doc: Doc) -> bool:
        if self.task.has_classes and not self.task.exclusive and label not in doc.cats:
            return True
        return label in unknown_labels(doc)

    def _group(self, name: str, meta: Mapping[str, str]) -> str:
        """Return a text's group, spelt as in the annotated corpus."""
        value = meta.get(name) or MISSING
        return self.spelling.setdefault((name, spelling_key(value)), value)

    def _labels(self, counted: set[str]) -> list[str]:
        return sorted(counted | set(self.errors) | self.gold_labels)

    def _has_gold(self, key: str) -> bool:
        return key in self.gold_documents or key in self.gold_passages

    def _divided(self, document: dict[str, Any], label: str, raw: float) -> Divided:
        """Return the gold amount in a text's annotated part, and the rest's amount and size."""
        whole = self.gold_documents.get(document["key"])
        passages = whole or self.gold_passages[document["key"]]
        docs = [doc for doc in passages if not self._says_nothing_of(label, doc)]
        known = sum(self._amounts_in(doc).get(label, 0) for doc in docs)
        if whole and len(docs) == len(whole):
            return Divided(known, 0, 0)
        if self.task.keeps_texts_whole:
            return Divided(0, raw, 1)
        places = [(doc.user_data.get("offset", 0), len(doc.text)) for doc in docs]
        others = sum(
            not any(0 <= start - offset < length for offset, length in places)
            for name, start, *_ in document["found"]
            if name == label
        )
        return Divided(known, others, max(0, document["words"] - sum(map(len, docs))))

    def estimates(
        self,
        documents: Iterable[dict[str, Any]],
        *,
        unit: str | None = None,
        reference: Mapping[str, object] | None = None,
        formulas: Sequence[str] = (),
        is_random: bool = False,
        dropped_share: float = 0,
    ) -> Estimates:
        """Return the counts, comparisons and regressions, and the warnings that go with them.

        `is_random` says that the held-out texts were drawn from these very documents.
        `dropped_share` is that of the annotated texts whose class was left out, so that no held-out
        text speaks for their like.
        """
        parsed = [Formula(text) for text in formulas]
        fields = list(dict.fromkeys(name for formula in parsed for name in formula.names))
        excerpts = Excerpts(self.vocabulary)
        texts = self._read(documents, unit, fields, excerpts)
        study = self._study(texts, unit)
        if dropped_share:
            growth = np.full(len(self.examples), 1 / (1 - dropped_share))
            study = replace(study, sample=replace(study.sample, growth=growth))
        study = study if is_random else with_unlike_labels(study)
        by_text = self.task.keeps_texts_whole
        present = {
            name: group
            for name, group in (reference or {}).items()
            if name in study.groupings and find_name(str(group), study.groupings[name].names)
        }
        found = estimate(study, per=1 if by_text else _PER_WORDS, reference=present)
        words = [x for each in study.groupings.values() for x in each.sums(np.asarray(texts.words))]
        found.counts = found.counts.assign(
            words=np.repeat(np.array(words, dtype=int), len(study.labels)),
            rate_per="document" if by_text else f"{_PER_WORDS:,} words",
        )[COLUMNS]
        found.notes += [*unlike_in_groups(study), *excerpts.warnings()]
        found.notes += unlike_in_predictions(study)
        for formula in parsed:
            self._regress(formula, study, texts, found, present)
        # Such a group is all texts again, and must not give them a second figure.
        lacking = [name for name, each in study.groupings.items() if [*each.names] == [MISSING]]
        found.counts = found.counts[~found.counts["attribute"].isin(lacking)].reset_index(drop=True)
        found.notes = list(dict.fromkeys(found.notes))
        return found

    def _read(
        self,
        documents: Iterable[dict[str, Any]],
        unit: str | None,
        fields: Sequence[str],
        excerpts: Excerpts,
    ) -> _Texts:
        texts = _Texts()
        for row, document in enumerate(documents):
            meta, found = document["meta"], document["found"]
            texts.words.append(document["words"])
            texts.units.append(_unit_name(meta, unit))
            groups = [(name, self._group(name, meta)) for name in self.groups]
            for name, group in groups:
                texts.groups[name].append(group)
            for name in fields:
                texts.fields[name].append(_exact(meta, name))
            for label, amount in self._totals((x[0], x[-1]) for x in found).items():
                texts.rows[label].append(row)
                texts.amounts[label].append(amount)
            if self._has_gold(document["key"]):
                texts.annotated[row] = document | {"found": [x[:2] for x in found]}
            if document["key"] not in self.gold_documents:
                excerpts.add(document["sample"], groups)
        return texts

    def _study(self, texts: _Texts, unit: str | None) -> Study:
        count, sampled = len(texts.words), len(self.examples)
        labels = self._labels(set(texts.rows))
        sizes = np.ones(count) if self.task.keeps_texts_whole else np.asarray(texts.words)
        groupings = {ALL: Grouping([ALL], np.zeros(count, int), np.zeros(sampled, int))}
        for name, column in sorted(texts.groups.items()):
            names = pd.Index(sorted(column.numbers, key=group_order))
            own = [self._group(name, meta_of(doc)) for doc in self.held_out]
            codes = (names.get_indexer(each) for each in (column.values(), own))
            groupings[name] = Grouping(list(names), *codes)
        classes = sample_classes = None
        if self.task.has_classes and self.task.exclusive:
            classes, sample_classes = np.zeros(count, int), np.zeros(sampled, int)
            for number, label in enumerate(labels, 1):
                classes[texts.raw(label) > 0] = number
                sample_classes[[label in given for _, given in self.held_out_amounts]] = number
        names = np.array([doc.user_data["unit"] for doc in self.held_out], dtype=object)
        sample_units = pd.factorize(names)[0]
        units, corpus_units = self._shared_units(texts, unit, sample_units)
        is_share = self.task.keeps_texts_whole
        return Study(
            kind="number" if self.task.numeric else "share" if is_share else "count",
            labels=labels,
            amounts=partial(self._amounts, texts, sizes),
            sizes=sizes,
            units=units,
            classes=classes,
            groupings=groupings,
            sample=Sample(
                rows=count + np.arange(sampled),
                sizes=self.sizes,
                units=sample_units,
                corpus_units=corpus_units,
                classes=sample_classes,
                folds=self.fold_of,
            ),
        )

    def _shared_units(
        self, texts: _Texts, unit: str | None, sample_units: Array
    ) -> tuple[Array, Array]:
        """Encode the corpus's units, and those of the held-out texts alike where it has them."""
        count, numbers = len(texts.words), texts.units.numbers
        units = np.asarray(texts.units.codes, dtype=int)
        units = np.where(units == numbers.get(""), len(numbers) + np.arange(count), units)
        by_key = {document["key"]: units[row] for row, document in texts.annotated.items()}
        shared = len(numbers) + count + sample_units
        for place, doc in enumerate(self.held_out):
            if (name := _unit_name(meta_of(doc), unit)) and name in numbers:
                shared[place] = numbers[name]
            elif (key := self.key_of.get(doc.user_data["id"])) in by_key:
                shared[place] = by_key[key]
        return units, shared

    def _amounts(self, texts: _Texts, sizes: Array, label: str) -> Amounts:
        raw = texts.raw(label)
        known, open_raw, open_sizes = np.zeros(len(raw)), raw.copy(), sizes.copy()
        for row, document in texts.annotated.items():
            known[row], open_raw[row], open_sizes[row] = self._divided(document, label, raw[row])
        weights, is_stratum_lost = self._weights(label)
        return Amounts(
            raw=raw,
            known=known,
            open_raw=open_raw,
            open_sizes=open_sizes,
            is_unrepresented=np.full(len(raw), is_stratum_lost),
            gold=np.array([has.get(label, 0.0) for has, _ in self.held_out_amounts]),
            predicted=np.array([given.get(label, 0.0) for _, given in self.held_out_amounts]),
            weights=weights,
        )

    def _weights(self, label: str) -> tuple[Array, bool]:
        """Let the held-out texts that say anything of a label stand for all of their stratum.

        Also tell whether some stratum has none left.
        """
        is_known = np.array([not self._says_nothing_of(label, x) for x in self.held_out], bool)
        is_known &= self.errors[label].known if label in self.errors else self.errs_on_any_label
        weights = np.array([sampling_weight(doc) for doc in self.held_out])
        names = np.array([str(drawn(doc).get("stratum")) for doc in self.held_out], dtype=object)
        strata = pd.factorize(names)[0]
        whole, left = (np.bincount(strata, weights * self.sizes * x) for x in (1, is_known))
        scale = np.divide(whole, left, out=np.zeros(len(left)), where=left > 0)
        return weights * is_known * scale[strata], bool(((left == 0) & (whole > 0)).any())

    def _regress(
        self,
        formula: Formula,
        study: Study,
        texts: _Texts,
        found: Estimates,
        reference: Mapping[str, object],
    ) -> None:
        """Add a formula's results. What the texts cannot answer must not cost their counts."""
        try:
            name, labels = labels_in(formula, study.labels, is_class=study.classes is not None)
            cells = {
                field: [
                    *texts.fields[field].values(),
                    *(_exact(meta_of(x), field) for x in self.held_out),
                ]
                for field in formula.names
                if field != name
            }
            count = len(texts.words)
            frame = pd.DataFrame(cells, pd.RangeIndex(count + len(self.held_out)), dtype=object)
            variables = Variables.read(
                frame,
                study.sample.rows,
                count,
                None,
                found.notes,
                categories=formula.categories,
                reference=reference,
            )
            fitted, failures = regress_each(study, formula, name, labels, variables, None)
        except InputError as error:
            sentence = f"{formula.text!r} has no result. {error}"
            fitted, failures = [], [Message("regression_failed", sentence, "warning")]
        found.regressions += fitted
        found.notes += failures


def labels_in(formula: Formula, labels: Sequence[str], *, is_class: bool) -> tuple[str, list[str]]:
    """Return the formula's name for what the model finds, and the labels to fit it for."""
    named = {name: [label] for name in formula.names if (label := find_name(name, labels))}
    if not named and _ANY_LABEL in formula.names:
        is_one_fit = is_class and _ANY_LABEL in formula.right
        return _ANY_LABEL, [""] if is_one_fit else list(labels)
    if len(named) != 1:
        raise InputError(
            f"The formula {formula.text!r} must name one of the model's labels, or {_ANY_LABEL!r} "
            "for each of them.",
            f"The labels are {listing(labels)}.",
        )
    return named.popitem()


def check_formulas(formulas: Sequence[str], task: Task, gold: Sequence[Doc]) -> None:
    """Refuse a formula that cannot work, before the texts are annotated."""
    labels = sorted({each.label for doc in gold for each in task.annotations(doc)})
    fields = sorted({name for doc in gold for name in meta_of(doc)})
    for formula in map(Formula, formulas):
        name, _ = labels_in(formula, labels, is_class=False)
        for field in formula.names:
            if field != name and not find_name(field, fields):
                raise unknown("field of the annotated texts called", field, fields)


def _exact(meta: Mapping[str, str], name: str) -> str:
    """Return a field's value as it was before any binning."""
    field = find_name(f"{name} (exact)", meta) or find_name(name, meta)
    return "" if field is None or meta[field] == MISSING else meta[field]


def _unit_name(meta: Mapping[str, str], unit: str | None) -> str:
    return spelling_key(meta.get(unit, "")) if unit else ""
