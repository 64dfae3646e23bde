"""A scorer that adds each group's score to spaCy's own."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from spacy.scorer import Scorer
from spacy.training import Example

from ..components.regressor import regression_scores
from ..components.spans import span_prf
from ..tasks import CLASS_TASKS, SPAN_TASKS, SPANS_KEY, check_task


def group_scorer(
    task: str,
    groups: Sequence[str],
    unit: str | None = None,
    min_size: int = 20,
    matching: str = "exact",
    positive: str | None = None,
) -> Callable[..., dict[str, Any]]:
    """A group with under `min_size` annotations, or with one unit, cannot be the worst."""
    check_task(task)

    def score(
        examples: Iterable[Example], *, groups_only: bool = False, **kwargs: Any
    ) -> dict[str, Any]:
        from ..audit.contrast import Scores
        from ..audit.examples import annotated_only
        from ..audit.metrics import ALL

        examples, key = list(examples), kwargs.get("spans_key", SPANS_KEY)
        scores = Scores.of(
            annotated_only(examples, task, [], key),
            task,
            groups,
            unit=unit,
            positive=positive,
            matching=matching,
            spans_key=key,
        )
        values = {pair: scores.score(pair).value for pair in scores.samples}
        worst = next(iter(scores.ranked_groups(min_size)), (ALL, ALL))
        return ({} if groups_only else standard_scores(examples, task, **kwargs)) | {
            # spaCy keeps the highest, so an error is negated. A NaN would stay best for ever.
            "worst_group_score": scores.sign * values[worst]
            if values[worst] == values[worst]
            else 0.0,
            "group_scores": {
                f"{name}={group}": value
                for (name, group), value in values.items()
                if name != ALL and value == value
            },
        }

    return score


def standard_scores(examples: Sequence[Example], task: str, **kwargs: Any) -> dict[str, Any]:
    """What spaCy's own component for the task reports."""
    if task in SPAN_TASKS:
        return span_prf(examples, task, kwargs.get("spans_key", SPANS_KEY))
    if task in CLASS_TASKS:
        labels = list({label: 0 for example in examples for label in example.predicted.cats})
        settings: dict[str, Any] = {"labels": labels, **kwargs, "multi_label": task != "textcat"}
        return Scorer.score_cats(examples, "cats", **settings)
    return (
        Scorer.score_token_attr(examples, "tag")
        if task == "tagger"
        else regression_scores(examples)
    )
