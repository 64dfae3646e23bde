"""A scorer that adds each group's score to spaCy's own."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

from spacy.training import Example

from ..components.scoring import Scorer
from ..metrics import ALL
from ..schema import SPANS_KEY
from ..tasks import get_task


def group_scorer(
    task: str,
    groups: Sequence[str],
    unit: str | None = None,
    min_size: int = 20,
    matching: str = "exact",
    positive: str | None = None,
) -> Scorer:
    """Make the scorer. A group with under `min_size` annotations, or one unit, is never worst."""
    task_kind = get_task(task).with_settings(matching=matching)

    def score(
        examples: Iterable[Example], *, groups_only: bool = False, **options: Any
    ) -> dict[str, Any]:
        from ..audit.contrast import Scores
        from ..audit.examples import annotated_only

        options.pop("task", None)  # our own components pass theirs
        kind = task_kind.with_settings(spans_key=options.get("spans_key", SPANS_KEY))
        examples = list(examples)
        scores = Scores.of(
            annotated_only(examples, kind, []), kind, groups, unit=unit, positive=positive
        )
        values = {key: scores.score(key).value for key in scores.samples}
        known = {key: value for key, value in values.items() if not math.isnan(value)}
        worst = next(iter(scores.ranked_groups(min_size)), (ALL, ALL))
        by_group = {
            # spaCy keeps the highest, so an error is negated. A NaN would stay best for ever.
            "worst_group_score": scores.sign * known.get(worst, 0.0),
            "group_scores": {"=".join(key): value for key, value in known.items() if key[0] != ALL},
        }
        return by_group if groups_only else kind.spacy_scores(examples, **options) | by_group

    return score
