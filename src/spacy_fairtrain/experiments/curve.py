"""A learning curve: would more annotation help, and of which group?"""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd
from spacy.tokens import Doc

from ..audit.contrast import Scores
from ..corpus.blocks import find_blocks
from ..corpus.dealing import deal, strata_of
from ..evaluation.scoring import scores_of
from ..notes import experiments as sentences
from ..training.recipe import Recipe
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
    change = full.minus(half)
    is_gain = change.is_clear_gain(full.sign)
    advice: list[str] = [sentences.doubling_the_data(full.metric, change, is_clear_gain=is_gain)]
    if ranked := full.ranked_groups():
        change = full.minus(half, ranked[0])
        is_gain = change.is_clear_gain(full.sign)
        advice.append(sentences.weakest_group(*ranked[0], change, is_clear_gain=is_gain))
    return advice
