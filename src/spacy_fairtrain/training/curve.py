"""A learning curve: would more annotation help, and of which group?"""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd
from spacy.tokens import Doc

from ..audit.contrast import Scores
from ..audit.findings import with_interval
from ..audit.metrics import ALL, METRICS
from ..corpus.blocks import find_blocks
from ..corpus.dealing import deal, strata_of
from .config import Recipe
from .evaluation import scores_of
from .trials import Trial, run_trials

_QUARTERS = 4


def learning_curve(
    train: Sequence[Doc],
    dev: Sequence[Doc],
    recipe: Recipe,
    folder: Path,
    *,
    workers: int = 1,
    code: str = "",
) -> tuple[pd.DataFrame, list[str]]:
    """Train on one to four quarters of the training units, each share within the next."""
    corpus = recipe.corpus
    quarter = deal(
        find_blocks(train, corpus).numbers, strata_of(train, corpus), [1] * _QUARTERS, recipe.seed
    )
    shares = {
        n / _QUARTERS: [doc for doc, part in zip(train, quarter, strict=True) if part < n]
        for n in range(1, _QUARTERS + 1)
    }
    trials = [
        Trial.prepare(
            recipe,
            {"train": docs, "dev": dev, "test": dev},
            folder / f"share-{100 * share:.0f}",
            code,
        )
        for share, docs in shares.items()
    ]
    run_trials(trials, workers=workers)
    scores = {
        share: scores_of(trial.held_out().examples, corpus, corpus.groups)
        for share, trial in zip(shares, trials, strict=True)
    }
    rows = [
        (
            share,
            len({doc.user_data["unit"] for doc in shares[share]}),
            *key,
            score.metric,
            *score.score(key),
        )
        for share, score in scores.items()
        for key in score.samples
    ]
    table = pd.DataFrame(
        rows, columns=["share", "units", "attribute", "group", "metric", "value", "low", "high"]
    )
    return table, _advice(scores[0.5], scores[1.0])


def _advice(half: Scores, full: Scores) -> list[str]:
    def change(key: tuple[str, str]) -> tuple[str, bool]:
        gain = full.minus(half, key)
        return with_interval(*gain, 3), min(full.sign * gain.low, full.sign * gain.high) > 0

    amount, clear = change((ALL, ALL))
    verdict = (
        "More annotation is likely to help."
        if clear
        else "The dev set does not show that more annotation would help."
    )
    advice = [
        (
            "Doubling the training set, from half to all, changed the dev "
            f"{METRICS[full.metric].words} by {amount}. {verdict}"
        )
    ]
    for attribute, group in full.ranked_groups()[:1]:
        amount, clear = change((attribute, group))
        verdict = (
            "so annotate more of it first"
            if clear
            else "which does not show that more of it would help"
        )
        advice.append(
            f"The weakest group is {attribute} = {group}. Its score changed by {amount}, {verdict}."
        )
    return advice
