"""Scoring held-out predictions: spaCy's scores, the audit, the baseline and the mistakes."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.scorer import Scorer
from spacy.tokens import Doc
from spacy.training import Example
from spacy.vocab import Vocab
from tqdm import tqdm

from ..audit.contrast import Scores
from ..audit.examples import MentionGroup, audit_examples, names_in, word_list_group
from ..audit.metrics import ALL
from ..audit.mistakes import COLUMNS, list_mistakes
from ..audit.result import Audit
from ..components.loading import predict
from ..corpus.docbins import read_docs, write_docs
from ..corpus.settings import CorpusFile
from ..files import staged, write_csv
from ..outputs import PREDICTIONS as PREDICTIONS
from ..tasks import SPAN_TASKS, SPANS_KEY
from .baseline import DESCRIPTIONS, baseline_examples
from .changes import read_pairs
from .scorer import standard_scores

AUDIT_KEYS = {
    "groups",
    "intersections",
    "reference",
    "positive",
    "epsilon",
    "person_labels",
    "matching",
    "max_groups",
}
"""The keys of the corpus file that are passed to the audit as they are."""


@dataclass
class HeldOut:
    """Predictions on texts that the model never saw, and the texts that it did see."""

    examples: list[Example]
    train: list[Doc]

    @classmethod
    def from_disk(cls, data: Path, predictions: Path, vocab: Vocab | None = None) -> "HeldOut":
        vocab = Vocab() if vocab is None else vocab
        pairs = zip(
            read_docs(predictions, vocab), read_docs(data / "test.spacy", vocab), strict=True
        )
        return cls([Example(*pair) for pair in pairs], read_docs(data / "train.spacy", vocab))


@dataclass
class Evaluation:
    audit: Audit
    scores: dict[str, Any]
    mistakes: list[dict[str, Any]]
    predictions: list[Doc]

    def to_disk(self, folder: Path) -> None:
        columns = list(self.mistakes[0]) if self.mistakes else COLUMNS
        with staged(folder) as scratch:
            self.audit.write_tables(scratch, self.scores)
            write_csv(
                scratch / "errors.csv", columns, (list(row.values()) for row in self.mistakes)
            )
            if self.predictions:
                write_docs(scratch / PREDICTIONS, self.predictions)


def predict_examples(nlp: Language, gold: Sequence[Doc]) -> list[Example]:
    """The model is shown the text and its metadata, and nothing of the annotation."""
    kept = ("id", "unit", "offset", "meta")
    texts = (
        (doc.text, {key: doc.user_data[key] for key in kept if key in doc.user_data})
        for doc in gold
    )
    docs = tqdm(
        predict(nlp, texts),
        "Predicting",
        len(gold),
        unit=" texts",
        disable=None,
        delay=1,
        leave=False,
    )
    return [Example(*pair) for pair in zip(docs, gold, strict=True)]


def evaluate_model(
    nlp: Language,
    gold: Sequence[Doc],
    train: Sequence[Doc],
    corpus: CorpusFile,
    unit: str | None,
    *,
    spans_key: str | None = None,
) -> Evaluation:
    """Run a model on the gold Docs and score it. `spans_key` names its span group, if not "sc"."""
    started = time.perf_counter()
    examples = predict_examples(nlp, gold)
    speed = sum(map(len, gold)) / (time.perf_counter() - started)
    for doc in (example.predicted for example in examples if spans_key):
        doc.spans[SPANS_KEY] = doc.spans.get(spans_key, [])
    evaluation = evaluate([HeldOut(examples, list(train))], corpus, unit)
    evaluation.scores |= Scorer(nlp).score(examples) | {"speed": speed}
    evaluation.predictions = [example.predicted for example in examples]
    return evaluation


def evaluate(parts: Sequence[HeldOut], corpus: CorpusFile, unit: str | None) -> Evaluation:
    """`unit` is the word for the units that the split recorded."""
    task = corpus.task
    examples = [example for part in parts for example in part.examples]
    trained = all(part.train for part in parts)
    seen: dict[int, set[str]] = {}
    for part in parts if task in SPAN_TASKS else []:
        seen |= dict.fromkeys(
            (id(example.reference) for example in part.examples), names_in(part.train, task)
        )
    audit = audit_examples(
        examples,
        task=task,
        unit_name=unit,
        mention_groups=_mention_groups(corpus),
        training_names=(lambda doc: seen[id(doc)]) if trained else None,
        **corpus.model_dump(include=AUDIT_KEYS),
    )
    scores = standard_scores(examples, task)
    if trained:
        model, trivial = scores_of(examples, corpus), scores_of(baselines(parts, task), corpus)
        gain = model.minus(trivial)
        scores["baseline"] = {
            "description": DESCRIPTIONS[task],
            "label": audit.overall["label"].iloc[0] if corpus.positive else ALL,
            "metric": model.metric,
            **trivial.score()._asdict(),
            "gain": gain._asdict(),
        }
    mistakes = list_mistakes(examples, task, corpus.groups, corpus.matching)
    return Evaluation(audit, scores, mistakes, [])


def scores_of(
    examples: Sequence[Example], corpus: CorpusFile, groups: Sequence[str] = ()
) -> Scores:
    """Score predictions as the corpus file asks, so that every step counts as the audit does."""
    return Scores.of(
        examples, corpus.task, groups, matching=corpus.matching, positive=corpus.positive
    )


def baselines(parts: Sequence[HeldOut], task: str) -> list[Example]:
    return [
        example
        for part in parts
        for example in baseline_examples(part.train, [eg.reference for eg in part.examples], task)
    ]


def _mention_groups(corpus: CorpusFile) -> dict[str, MentionGroup]:
    return {
        name: word_list_group(dict(read_pairs(rule.words, "word", "group")), rule.labels)
        if rule.words
        else str(rule.attribute)
        for name, rule in corpus.mention_groups.items()
    }
