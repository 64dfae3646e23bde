"""A learning curve: would more annotation help, and of which group?"""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd
from spacy.tokens import Doc

from ..audit.contrast import Key, Scores
from ..audit.messages import what_is_clear
from ..display.formatting import with_interval
from ..evaluation.scoring import scores_of
from ..messages import Message
from ..metrics import ALL, METRICS
from ..splitting.assignment import assign, strata_of
from ..splitting.blocks import find_blocks
from ..training.recipe import Recipe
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
    parts = {share: {"train": docs, "dev": dev, "test": dev} for share, docs in shares.items()}
    trials = [Trial.prepare(recipe, parts[n], folder / f"share-{100 * n:.0f}") for n in shares]
    reruns = other_seeds(recipe, parts[0.5], folder / "share-50", seeds)
    run_trials([*trials, *reruns], workers=workers)
    scores = {
        share: scores_of(trial.held_out().examples, corpus, corpus.groups)
        for share, trial in zip(shares, trials, strict=True)
    }
    units = {share: len({doc.user_data["unit"] for doc in docs}) for share, docs in shares.items()}
    rows = [
        (share, units[share], *key, score.metric, *score.score(key))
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

    def doubling(key: Key) -> tuple[str, bool]:
        luck = half.seed_noise(half_again, key).times(2)
        is_gain = full.clear_gap(half, comparisons, key, luck) == "better"
        return with_interval(*full.minus(half, key, seeds=luck), 3), is_gain

    change, is_gain = doubling((ALL, ALL))
    code, verdict = "more_data_helps", "More annotation is likely to help."
    if not is_gain:
        code = "no_gain_from_more_data"
        verdict = "The dev set does not show that more annotation would help."
    opening = "Doubling the training set, from half to all, changed the dev"
    advice = [Message(code, f"{opening} {METRICS[full.metric].words} by {change}. {verdict}")]
    for attribute, group in weakest:
        change, is_gain = doubling((attribute, group))
        verdict = "which does not show that more of it would help"
        if is_gain:
            verdict = "so annotate more of it first"
        opening = f"The weakest group is {attribute} = {group}."
        advice.append(
            Message("weakest_group", f"{opening} Its score changed by {change}, {verdict}.")
        )
    return [*advice, what_is_clear(comparisons, 1 + len(half_again))]
