"""Fitting a decision threshold for each group, on dev, so that one rate is equal across groups."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import spacy
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import load_config

from ..audit.stats.intervals import Array, quietly
from ..audit.stats.unit_counts import weighted_sum
from ..components.thresholds import contest
from ..config.corpus_file import CorpusFile
from ..evaluation.held_out import predict_examples
from ..fields.bins import MISSING
from ..fields.values import require_name
from ..metrics import CRITERIA, METRICS, Metric
from ..predictors.pipeline import Pipeline
from ..schema import meta_of
from ..tasks import Task
from ..tasks.spans import Spans
from ..text.pairs import join_pair

_LOWEST_SPAN_SCORE = 0.05
_FEWEST = 5


class NotApplicable(Exception):
    """Why thresholds cannot be used with this model or task."""


@dataclass(frozen=True)
class Candidates:
    """One group's scored decisions, and how many true spans were never even candidates."""

    scores: Array
    truth: Array
    unreachable: int = 0


@quietly
def fit_thresholds(
    groups: Mapping[str, Candidates],
    criterion: str,
    *,
    goal: str = "accuracy",
    default: float = 0.5,
) -> dict[str, float]:
    """Choose the thresholds with the best `goal`, of those that make a rate about equal.

    Unlike a randomised rule, a threshold cannot meet a rate exactly: rates may differ by 0.02, or
    by one item of the smallest group. Groups with under five true items keep the default.
    """
    grids, cells = {}, {}
    for name, group in groups.items():
        if group.truth.sum() >= _FEWEST:
            grids[name] = _grid(group, default)
            cells[name] = _cells(group, grids[name])
    if len(cells) < 2:
        raise NotApplicable(f"fewer than two groups have {_FEWEST} true items in the dev set")
    rates = {name: _rate(CRITERIA[criterion], counts) for name, counts in cells.items()}
    merits = {name: _rate(METRICS[goal], counts) for name, counts in cells.items()}
    smallest = min(
        weighted_sum(CRITERIA[criterion].denominator, counts).max() for counts in cells.values()
    )
    tolerance = max(0.02, 1 / max(1, smallest))
    best, chosen = -1.0, {}
    for floor in np.linspace(0, 1, 401):
        allowed = {
            name: (rate >= floor) & (rate <= floor + tolerance) for name, rate in rates.items()
        }
        if all(mask.any() for mask in allowed.values()):
            picks = {
                name: int(np.argmax(np.where(mask, merits[name], -1)))
                for name, mask in allowed.items()
            }
            pooled = {
                cell: sum(cells[name][cell][at] for name, at in picks.items())
                for cell in ("tp", "fp", "fn", "tn")
            }
            if (merit := float(_rate(METRICS[goal], pooled))) > best:
                best, chosen = merit, {name: float(grids[name][at]) for name, at in picks.items()}
    if not chosen:
        raise NotApplicable("no thresholds make the rates equal on the dev set")
    return chosen


def _grid(group: Candidates, default: float) -> Array:
    """List the thresholds to try, nearest to the default first, so that ties change the least."""
    steps = np.unique(np.quantile(np.append(group.scores, [0, 1]), np.linspace(0, 1, 400)))
    grid = np.clip(np.append((steps[1:] + steps[:-1]) / 2, default), 1e-9, 1 - 1e-9)
    return np.asarray(grid[np.argsort(np.abs(grid - default))])


def _cells(group: Candidates, thresholds: Array) -> dict[str, Any]:
    """Count the hits and errors at each threshold."""
    true, false = np.sort(group.scores[group.truth]), np.sort(group.scores[~group.truth])
    tp = len(true) - np.searchsorted(true, thresholds)
    fp = len(false) - np.searchsorted(false, thresholds)
    return {"tp": tp, "fp": fp, "fn": len(true) + group.unreachable - tp, "tn": len(false) - fp}


def _rate(metric: Metric, counts: Mapping[str, Any]) -> Any:
    return weighted_sum(metric.numerator, counts) / weighted_sum(metric.denominator, counts)


def with_thresholds(
    model: Path, dev: Sequence[Doc], corpus: CorpusFile, attribute: str
) -> Language:
    """Load the saved model, and add a last pipe that applies thresholds fitted on `dev`."""
    task, criterion = corpus.task_kind, corpus.mitigate.criterion
    head = load_config(model / "config.cfg")["components"].get(task.name, {})
    label = None
    if head.get("factory") == "fairtrain_spans":
        if criterion not in ("equal_opportunity", "predictive_parity"):
            raise NotApplicable(f"spans have no true negatives, which {criterion} needs")
        nlp = spacy.load(model, config={f"components.{task.name}.threshold": _LOWEST_SPAN_SCORE})
        default, goal = head["threshold"], "f1"
    elif task.has_classes:
        nlp = spacy.load(model)
        label = _label_to_decide(nlp, corpus)
        default, goal = 0.5, "accuracy"
    else:
        raise NotApplicable("this model gives no probabilities")
    by_group: dict[str, list[Example]] = {}
    for example in predict_examples(Pipeline(nlp, task), dev):
        by_group.setdefault(meta_of(example.reference).get(attribute) or MISSING, []).append(
            example
        )
    groups = {group: _candidates(examples, task, label) for group, examples in by_group.items()}
    config = {"task": task.name, "attribute": attribute, "label": label, "default": default}
    pipe: Any = nlp.add_pipe("fairtrain_thresholds", config=config)
    pipe.thresholds = fit_thresholds(groups, criterion, goal=goal, default=default)
    return nlp


def _label_to_decide(nlp: Language, corpus: CorpusFile) -> str:
    # A pair suits any model, and a single text does not.
    labels = sorted(nlp(join_pair("text", "text")).cats)
    is_either_or = len(labels) <= 2 and corpus.task_kind.exclusive
    if corpus.positive is None and not is_either_or:
        raise NotApplicable("the corpus file names no `positive` label to set a threshold for")
    return require_name("label", corpus.positive or labels[-1], labels)


def _candidates(examples: Sequence[Example], task: Task, label: str | None) -> Candidates:
    """Gather the scores of all spans, or of one label for each text, and whether they are right."""
    scores: list[float] = []
    truth: list[bool] = []
    unreachable = 0
    for example in examples:
        if isinstance(task, Spans):
            match = task.match(example)
            right = set(match.hits.values())
            scores += [prediction.score or 0 for prediction in match.predicted]
            truth += [position in right for position in range(len(match.predicted))]
            unreachable += len(match.gold) - len(match.hits)
        elif label is not None and label in example.reference.cats:
            scores.append(contest(example.predicted.cats, label, task))
            truth.append(example.reference.cats[label] >= 0.5)
    return Candidates(np.array(scores), np.array(truth, dtype=bool), unreachable)
