"""A learning curve: would more annotation help, and of which group?"""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd
from spacy.tokens import Doc

from ..audit.contrast import Estimate, Key, Scores
from ..evaluation.scoring import scores_of
from ..messages import Message
from ..metrics import ALL
from ..splitting.assignment import assign, strata_of
from ..splitting.blocks import find_blocks
from ..training.recipe import Recipe
from . import messages as sentences
from .trials import SEEDS, Trial, other_seeds, run_trials

_QUARTERS = 4


def learning_curve(
    train: Sequence[Doc],
    dev: Sequence[Doc],
    recipe: Recipe,
    folder: Path,
    *,
    workers: int = 1,
    seeds: int = SEEDS,
) -> tuple[pd.DataFrame, list[Message]]:
    """Train on one to four quarters of the training units, each share within the next."""
    corpus = recipe.corpus
    quarter = assign(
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
        )
        for share, docs in shares.items()
    ]
    half = {"train": shares[0.5], "dev": dev, "test": dev}
    reruns = other_seeds(recipe, half, folder / "share-50", seeds)
    run_trials([*trials, *reruns], workers=workers)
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
    again = [scores_of(trial.held_out().examples, corpus, corpus.groups) for trial in reruns]
    return table, _advice(scores[0.5], scores[1.0], again)


def _advice(half: Scores, full: Scores, half_again: Sequence[Scores]) -> list[Message]:
    weakest = full.ranked_groups()[:1]
    comparisons = 1 + len(weakest)

    def doubling(key: Key) -> tuple[Estimate, bool]:
        luck = half.seed_noise(half_again, key).times(2)
        is_gain = full.clear_gap(half, comparisons, key, luck) == "better"
        return full.minus(half, key, seeds=luck), is_gain

    change, is_gain = doubling((ALL, ALL))
    advice: list[Message] = [
        sentences.doubling_the_data(full.metric, change, is_clear_gain=is_gain)
    ]
    for key in weakest:
        change, is_gain = doubling(key)
        advice.append(sentences.weakest_group(*key, change, is_clear_gain=is_gain))
    return [*advice, sentences.what_is_clear(comparisons, 1 + len(half_again))]
