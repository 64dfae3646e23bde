"""Scoring held-out predictions: spaCy's scores, the audit, the baseline and the mistakes."""

import time
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.scorer import Scorer
from spacy.tokens import Doc
from spacy.training import Example

from ..audit.contrast import Scores
from ..audit.error_rows import COLUMNS, list_mistakes
from ..audit.examples import audit_examples, scorable
from ..audit.findings.below_baseline import without_conclusions
from ..audit.mentions import MentionGroup, word_list_group
from ..audit.result import Audit
from ..config.corpus_file import CorpusFile
from ..corpus.docbins import write_docs
from ..corpus.registers import register_of
from ..messages import Message
from ..predictors.pipeline import Pipeline
from ..schema import WEIGHT_KEY
from ..storage.files import staged, write_csv
from ..storage.outputs import PREDICTIONS
from ..tasks import Task, all_tasks
from ..tasks.weighted_scores import weights_of
from ..training.augmentation import read_pairs
from .baseline import against_baseline, refuse_machine_labels
from .correlation import correlation_note, correlation_rows
from .held_out import HeldOut, predict_examples
from .link_scores import Linking
from .texts import passage_rows, prediction_rows

AUDIT_KEYS = {
    "groups",
    "intersections",
    "reference",
    "positive",
    "epsilon",
    "person_labels",
    "matching",
    "max_groups",
    "trends",
    "adjust_for",
}
"""The keys of the corpus file that are passed to the audit as they are."""
FEWEST_TO_LEARN = 5

SpareUnits = Mapping[str, Mapping[str, int]] | None
"""Of a pool, the test units that have no annotated passage yet, by field and group."""


@dataclass
class Evaluation:
    audit: Audit
    scores: dict[str, Any]
    mistakes: list[dict[str, Any]]
    predictions: list[Doc]
    tables: dict[str, list[dict[str, Any]]] = field(default_factory=dict)
    """The rows of further tables, by the name of their file."""

    def to_disk(self, folder: Path) -> None:
        columns = list(self.mistakes[0]) if self.mistakes else COLUMNS
        with staged(folder) as scratch:
            self.audit.write_tables(scratch, self.scores)
            write_csv(scratch / "errors.csv", columns, (list(x.values()) for x in self.mistakes))
            for name, rows in self.tables.items():
                write_csv(scratch / name, list(rows[0]), (list(row.values()) for row in rows))
            if self.predictions:
                write_docs(scratch / PREDICTIONS, self.predictions)


def evaluate_model(
    nlp: Language,
    gold: Sequence[Doc],
    train: Sequence[Doc],
    corpus: CorpusFile,
    unit: str | None,
    spare_units: SpareUnits = None,
    dev: Sequence[Doc] = (),
) -> Evaluation:
    """Run a model on the gold Docs and score it."""
    started = time.perf_counter()
    examples = predict_examples(Pipeline(nlp, corpus.task_kind), gold)
    speed = sum(map(len, gold)) / (time.perf_counter() - started)
    evaluation = evaluate([HeldOut(examples, list(train), list(dev))], corpus, unit, spare_units)
    evaluation.scores = (
        _pipeline_scores(nlp, examples, corpus) | evaluation.scores | {"speed": speed}
    )
    evaluation.predictions = [example.predicted for example in examples]
    return evaluation


def _pipeline_scores(nlp: Language, examples: list[Example], corpus: CorpusFile) -> dict[str, Any]:
    """Return the components' scores, less the blank that one leaves for another task's score."""
    examples = scorable(examples, corpus.task_kind, [])
    if weights_of(examples) is not None:  # of which spaCy's components know nothing
        return {}
    others = {task.score_key for task in all_tasks().values()} - {corpus.task_kind.score_key}
    scores = Scorer(nlp).score(examples)
    return {key: value for key, value in scores.items() if value is not None or key not in others}


def evaluate(
    parts: Sequence[HeldOut], corpus: CorpusFile, unit: str | None, spare_units: SpareUnits = None
) -> Evaluation:
    """Audit the pooled predictions of one or more models. `unit` is the word for a unit."""
    task = corpus.task_kind
    examples = [example for part in parts for example in part.examples]
    knows_training = all(part.train for part in parts)
    seen_names: dict[int, set[str]] = {}
    for part in parts:
        names = task.names(part.train)
        seen_names |= {id(example.reference): names for example in part.examples}
    rare = _rare_labels(parts, task) if knows_training and task.has_macro_average else []
    linking = Linking.of(parts, corpus, register_of(corpus))
    mention_groups = {**(linking.mention_groups() if linking else {}), **_mention_groups(corpus)}
    audit = audit_examples(
        examples,
        task=corpus.task,
        unit_name=unit,
        rare_labels=rare,
        spare_units=spare_units,
        mention_groups=mention_groups,
        training_names=(lambda doc: seen_names[id(doc)]) if knows_training else None,
        **corpus.model_dump(include=AUDIT_KEYS),
    )
    examples = scorable(examples, task, [])
    scores = task.spacy_scores(examples)
    if knows_training:
        by_baseline = scorable((each for part in parts for each in part.baseline(task)), task, [])
        if any(seen_names.values()):  # then the baseline is a gazetteer
            refuse_machine_labels(by_baseline, corpus)
        baseline = scores["baseline"] = against_baseline(examples, by_baseline, audit, corpus, rare)
        if not baseline.get("lead", baseline)["is_beaten"]:
            audit = without_conclusions(audit)
    if audit.lead_metric == "balanced_accuracy" and len(audit.ratios):
        sentence = (
            "The classes are uneven, so a group's accuracy also depends on how much of the "
            "commonest class it has. Each class's recall does not: compare that too."
        )
        audit.messages.append(Message("accuracy_follows_the_mix", sentence))
    if rare:
        scores["rare_labels"] = rare
    mistakes = list_mistakes(examples, task, corpus.groups, mention_groups)
    evaluation = Evaluation(audit, scores, mistakes, [])
    if linking:
        scores["linking"] = linking.scores()
        if rows := scores["linking"]["rates"]:
            evaluation.tables["linking.csv"] = rows
    if task.pairs and task.numeric:
        rows = evaluation.tables["correlations.csv"] = correlation_rows(examples, corpus.groups)
        scores["correlation"] = rows[0]
        audit.messages.insert(0, correlation_note(rows[0]))
    if task.level == "text":
        rows = evaluation.tables["predictions.csv"] = prediction_rows(examples, task, corpus.groups)
        if (weights := weights_of(examples)) is not None:
            for row, weight in zip(rows, weights.tolist(), strict=True):
                row[WEIGHT_KEY] = weight
        evaluation.tables["passages.csv"] = passage_rows(examples, task)
    return evaluation


def _rare_labels(parts: Sequence[HeldOut], task: Task) -> list[str]:
    """List the classes of which some model saw too few texts to learn them."""
    held_out = (example.reference for part in parts for example in part.examples)
    labels = {label for doc in held_out for label in task.labels(doc)}
    counts = [Counter(label for doc in part.train for label in task.labels(doc)) for part in parts]
    labels.update(*counts)
    return sorted(label for label in labels if min(c[label] for c in counts) < FEWEST_TO_LEARN)


def scores_of(
    examples: Sequence[Example], corpus: CorpusFile, groups: Sequence[str] = ()
) -> Scores:
    """Score predictions as the corpus file asks, so that every step counts as the audit does."""
    return Scores.of(examples, corpus.task_kind, groups, positive=corpus.positive)


def _mention_groups(corpus: CorpusFile) -> dict[str, MentionGroup]:
    rules: dict[str, MentionGroup] = {}
    for name, rule in corpus.mention_groups.items():
        words = dict(read_pairs(rule.words, "word", "group")) if rule.words else None
        rules[name] = word_list_group(words, rule.labels) if words else str(rule.attribute)
    return rules
