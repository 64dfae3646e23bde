"""The balance of a split, beside a random one by unit and scikit-learn's StratifiedGroupKFold."""

import warnings
from statistics import median

import numpy as np
import pandas as pd
from harness import public_corpus, row
from sklearn.model_selection import StratifiedGroupKFold

from spacy_fairtrain.splitting.assignment import SIZE, assign, strata_of
from spacy_fairtrain.splitting.blocks import find_blocks
from spacy_fairtrain.splitting.units import assign_units

SHARES = (0.7, 0.1, 0.2)
PART_OF_TENTH = np.array([0] * 7 + [1] + [2] * 2)


def worst_deviation(amounts, parts):
    """The most, in points, that a part's share of a label or group departs from its due."""
    held = amounts.groupby(np.asarray(parts)).sum() / amounts.sum()
    return 100 * float(held.sub(list(SHARES), axis=0).abs().max().max())


def at_random(units, seed):
    rank = np.random.default_rng(seed).permutation(units.max() + 1)
    return PART_OF_TENTH[10 * rank // len(rank)][units]


def scikit_learn(amounts, units, seed):
    """Ten folds, stratified on the combination of label and groups, joined as 7, 1 and 2."""
    classes = np.unique(amounts > 0, axis=0, return_inverse=True)[1].ravel()
    parts = np.zeros(len(units), dtype=int)
    folds = StratifiedGroupKFold(10, shuffle=True, random_state=seed).split(units, classes, units)
    for tenth, (_, rows) in enumerate(folds):
        parts[rows] = PART_OF_TENTH[tenth]
    return parts


def main():
    warnings.filterwarnings("ignore", "The least populated class")
    row("median of 20 seeds", "ours", "random by unit", "StratifiedGroupKFold")
    for name in ("litbank", "coroners"):
        corpus, docs = public_corpus(name)
        assign_units(docs, corpus.unit, corpus.task_kind)
        strata, units = strata_of(docs, corpus), np.array([doc.user_data["unit"] for doc in docs])
        units = pd.factorize(units)[0]
        amounts = pd.DataFrame(strata).fillna(0).drop(columns=[SIZE])
        # What lies in fewer than three units cannot reach all three parts.
        amounts = amounts.loc[:, (amounts.groupby(units).sum() > 0).sum() >= 3]
        blocks = find_blocks(docs, corpus).numbers
        splits = [
            [assign(blocks, strata, SHARES, seed), at_random(units, seed)]
            + ([scikit_learn(amounts, units, seed)] if corpus.task == "textcat" else [])
            for seed in range(20)
        ]
        methods = zip(*splits, strict=True)
        row(name, *(median(worst_deviation(amounts, p) for p in method) for method in methods))


if __name__ == "__main__":
    main()
