"""The components' default scorer, and the weight that selects their best model."""

from collections.abc import Callable, Iterable
from typing import Any

from spacy.language import Language
from spacy.training import Example

from ..tasks import get_task

Scorer = Callable[..., dict[str, Any]]
DEFAULT_SCORER = {"@scorers": "fairtrain.TaskScorer.v1"}


def task_scorer() -> Scorer:
    """Make a scorer that gives spaCy's usual scores for the task that the component passes it."""

    def score(examples: Iterable[Example], *, task: str, **options: Any) -> dict[str, Any]:
        return get_task(task).spacy_scores(list(examples), **options)

    return score


def run_scorer(
    scorer: Scorer | None, examples: Iterable[Example], task: str, weighted: str, **options: Any
) -> dict[str, Any]:
    """Score a component. `weighted` is its factory's default score, which this task may lack."""
    if scorer is None:
        return {}
    scores = scorer(examples, task=task, **options)
    scores.setdefault(weighted, None)  # or spaCy would record it as 0
    return scores


def weigh_own_score(nlp: Language | None, task: str, weighted: str) -> None:
    """Move a factory's default weight to the score of the task that the component was set up for.

    A factory has one set of default weights, and with none on its score every model would tie.
    """
    own = get_task(task).score_key
    if nlp is None or own == weighted:
        return
    defaults = (nlp.get_pipe_meta(name).default_score_weights or {} for name in nlp.pipe_names)
    is_only_ours = sum(weighted in keys for keys in defaults) == 1
    weights = nlp.config["training"]["score_weights"]
    if is_only_ours and weights.get(weighted) and not weights.get(own):
        weights[own], weights[weighted] = weights[weighted], 0.0
