"""Fitting a decision threshold for each group, on dev, so that one rate is equal across groups."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import spacy
from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import load_config

from ..audit.intervals import Array, quietly
from ..audit.matching import match_spans
from ..audit.metrics import CRITERIA, METRICS, Metric
from ..bins import MISSING
from ..components.thresholds import contest
from ..corpus.settings import CorpusFile
from ..tasks import CLASS_TASKS, SPAN_TASKS, meta_of
from ..values import require_name
from .evaluation import predict_examples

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
    """The best `goal` among the thresholds that make the criterion's rates about equal.

    Unlike a randomised rule, a threshold cannot meet a rate exactly: rates may differ by 0.02, or
    by one item of the smallest group. Groups with under five true items keep the default.
    """
    grids, cells = {}, {}
    for name, group in groups.items():
        if group.truth.sum() >= _FEWEST:
            steps = np.unique(np.quantile(np.append(group.scores, [0, 1]), np.linspace(0, 1, 400)))
            grid = np.clip(np.append((steps[1:] + steps[:-1]) / 2, default), 1e-9, 1 - 1e-9)
            grids[name] = grid[
                np.argsort(np.abs(grid - default))
            ]  # so that ties go to the least change
            tp, fp = (
                len(side) - np.searchsorted(np.sort(side), grids[name])
                for side in (group.scores[group.truth], group.scores[~group.truth])
            )
            cells[name] = {
                "tp": tp,
                "fp": fp,
                "fn": group.truth.sum() + group.unreachable - tp,
                "tn": (~group.truth).sum() - fp,
            }
    if len(cells) < 2:
        raise NotApplicable(f"fewer than two groups have {_FEWEST} true items in the dev set")
    rates = {name: _rate(CRITERIA[criterion], counts) for name, counts in cells.items()}
    merits = {name: _rate(METRICS[goal], counts) for name, counts in cells.items()}
    smallest = min(
        _total(CRITERIA[criterion].denominator, counts).max() for counts in cells.values()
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


def _total(weights: Mapping[str, float], counts: Mapping[str, Any]) -> Any:
    return sum(weight * counts[name] for name, weight in weights.items())


def _rate(metric: Metric, counts: Mapping[str, Any]) -> Any:
    return _total(metric.numerator, counts) / _total(metric.denominator, counts)


def with_thresholds(
    model: Path, dev: Sequence[Doc], corpus: CorpusFile, attribute: str
) -> Language:
    """The saved model, with a last pipe that applies thresholds fitted on `dev`."""
    task, criterion = corpus.task, corpus.mitigate.criterion
    head = load_config(model / "config.cfg")["components"].get(task, {})
    if task in SPAN_TASKS and head.get("factory") == "fairtrain_spans":
        if criterion not in ("equal_opportunity", "predictive_parity"):
            raise NotApplicable(f"spans have no true negatives, which {criterion} needs")
        nlp = spacy.load(model, config={f"components.{task}.threshold": _LOWEST_SPAN_SCORE})
        label, default, goal = None, head["threshold"], "f1"
    elif task in CLASS_TASKS:
        nlp = spacy.load(model)
        labels = sorted(nlp("text").cats)
        if corpus.positive is None and (len(labels) > 2 or task != "textcat"):
            raise NotApplicable("the corpus file names no `positive` label to set a threshold for")
        label, default, goal = (
            require_name("label", corpus.positive or labels[-1], labels),
            0.5,
            "accuracy",
        )
    else:
        raise NotApplicable("this model gives no probabilities")
    scored: dict[str, list[tuple[float, bool]]] = {}
    missed: dict[str, int] = {}
    for example in predict_examples(nlp, dev):
        group, cats = meta_of(example.reference).get(attribute) or MISSING, example.reference.cats
        if label is None:
            match = match_spans(example, task, matching=corpus.matching)
            right = set(match.hits.values())
            scored.setdefault(group, []).extend(
                (score or 0, position in right)
                for position, (_, score) in enumerate(match.predicted)
            )
            missed[group] = missed.get(group, 0) + len(match.gold) - len(match.hits)
        elif label in cats:
            scored.setdefault(group, []).append(
                (contest(example.predicted.cats, label, task), cats[label] >= 0.5)
            )
    groups = {
        group: Candidates(
            np.array([s for s, _ in pairs]),
            np.array([t for _, t in pairs], dtype=bool),
            missed.get(group, 0),
        )
        for group, pairs in scored.items()
    }
    pipe: Any = nlp.add_pipe(
        "fairtrain_thresholds",
        config={"task": task, "attribute": attribute, "label": label, "default": default},
    )
    pipe.thresholds = fit_thresholds(groups, criterion, goal=goal, default=default)
    return nlp
