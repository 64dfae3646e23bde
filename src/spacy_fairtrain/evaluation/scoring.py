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

from ..audit.contrast import Scores
from ..audit.examples import audit_examples
from ..audit.mentions import MentionGroup, word_list_group
from ..audit.mistakes import COLUMNS, list_mistakes
from ..audit.result import Audit
from ..corpus.docbins import write_docs
from ..corpus.settings import CorpusFile
from ..doc_data import SPANS_KEY, drawn
from ..files import staged, write_csv
from ..metrics import ALL
from ..notes import auditing
from ..outputs import PREDICTIONS
from ..tasks import all_tasks
from ..training.changes import read_pairs
from .held_out import HeldOut, predict_examples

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
_FEWEST_TO_TELL = 30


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
            if rounds := self.scores.get("rounds"):
                rows = rounds["table"]
                write_csv(scratch / "rounds.csv", list(rows[0]), (list(r.values()) for r in rows))
            if self.predictions:
                write_docs(scratch / PREDICTIONS, self.predictions)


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
    if spans_key:
        for doc in (example.predicted for example in examples):
            doc.spans[SPANS_KEY] = doc.spans.get(spans_key, [])
    evaluation = evaluate([HeldOut(examples, list(train))], corpus, unit)
    evaluation.scores |= _pipeline_scores(nlp, examples, corpus) | {"speed": speed}
    evaluation.predictions = [example.predicted for example in examples]
    return evaluation


def _pipeline_scores(nlp: Language, examples: list[Example], corpus: CorpusFile) -> dict[str, Any]:
    """Return spaCy's scores, less the blank that a component leaves for another task's score."""
    others = {task.score_key for task in all_tasks().values()} - {corpus.task_kind.score_key}
    scores = Scorer(nlp).score(examples)
    return {key: value for key, value in scores.items() if value is not None or key not in others}


def evaluate(parts: Sequence[HeldOut], corpus: CorpusFile, unit: str | None) -> Evaluation:
    """Audit the pooled predictions of one or more models. `unit` is the word for a unit."""
    task = corpus.task_kind
    examples = [example for part in parts for example in part.examples]
    knows_training = all(part.train for part in parts)
    seen_names: dict[int, set[str]] = {}
    for part in parts:
        names = task.names(part.train)
        seen_names |= {id(example.reference): names for example in part.examples}
    audit = audit_examples(
        examples,
        task=corpus.task,
        unit_name=unit,
        mention_groups=_mention_groups(corpus),
        training_names=(lambda doc: seen_names[id(doc)]) if knows_training else None,
        **corpus.model_dump(include=AUDIT_KEYS),
    )
    scores = task.spacy_scores(examples)
    if knows_training:
        model = scores_of(examples, corpus)
        by_baseline = [each for part in parts for each in part.baseline(task)]
        trivial = scores_of(by_baseline, corpus)
        if task.level == "span":
            audit.notes[:0] = _signs_of_a_name_list(by_baseline, corpus)
        scores["baseline"] = {
            "description": task.baseline_words,
            "label": audit.overall["label"].iloc[0] if corpus.positive else ALL,
            "metric": model.metric,
            **trivial.score()._asdict(),
            "gain": model.minus(trivial)._asdict(),
        }
    return Evaluation(audit, scores, list_mistakes(examples, task, corpus.groups), [])


def _signs_of_a_name_list(by_list: Sequence[Example], corpus: CorpusFile) -> list[str]:
    """Warn if a list of the training names is all but flawless, as it never is on people's work.

    A list that made the labels marks every occurrence, so its precision gives it away even where
    the test set has names that the training set lacks.
    """
    from_sources = [example for example in by_list if not drawn(example.reference)]
    if not from_sources:
        return []
    counts = corpus.task_kind.count(from_sources).blocks[0].counts
    right, false, missed = (int(counts[name].sum()) for name in ("tp", "fp", "fn"))
    if right < _FEWEST_TO_TELL:
        return []
    precision, recall = right / (right + false), right / (right + missed)
    f_score = 2 * right / (2 * right + false + missed)
    if f_score >= 0.95 or (precision >= 0.98 and recall >= 0.75):
        return [auditing.looks_machine_labelled(precision, recall)]
    return []


def scores_of(
    examples: Sequence[Example], corpus: CorpusFile, groups: Sequence[str] = ()
) -> Scores:
    """Score predictions as the corpus file asks, so that every step counts as the audit does."""
    return Scores.of(examples, corpus.task_kind, groups, positive=corpus.positive)


def _mention_groups(corpus: CorpusFile) -> dict[str, MentionGroup]:
    rules: dict[str, MentionGroup] = {}
    for name, rule in corpus.mention_groups.items():
        if rule.words:
            rules[name] = word_list_group(
                dict(read_pairs(rule.words, "word", "group")), rule.labels
            )
        else:
            rules[name] = str(rule.attribute)
    return rules
