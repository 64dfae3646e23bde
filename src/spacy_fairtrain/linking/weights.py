"""A conditional logit: the weights that it starts from, and how known links change them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

OF_NAMES = {
    "nil": 2.3,  # the name is not in the register
    "unfound": 1.5,  # it is, but under words that led to no candidate
    "unfound_no_name": 2.0,  # the same for "my mother" or "the Captain"
    "same_name": 2.0,  # with its titles
    "same_words": 0.7,
    "one_word": -1.5,  # the same name, of a person who has no more
    "nickname": 3.0,  # a word that its note quotes
    "surname": 4.0,
    "other_surname": 3.0,
    "forename": 3.5,  # the first one
    "word": 3.0,  # any other of its names' words
    "full_name": 0.5,
    "acronym": 3.5,
    "initial": 2.0,
    "titled_initial": 0.5,  # the surname's, as in "Mrs. E."
    "other_initial": 0.5,
    "misspelt": -9.0,
    "wrong_word": -3.0,
    "wrong_last_word": -1.5,
    "wrong_initial": -2.0,
    "unknown_forename": -1.0,  # the register gives none
    "words_left_out": -0.3,
    "title_without_surname": -2.0,
    "same_title": 1.2,
    "other_title": -1.0,
    "other_rank": -1.5,
    "other_marriage": -1.5,
    "title_left_out": -0.7,
    "married": 0.7,
    "same_sex": 1.0,
    "other_sex": -6.0,
    "family": -1.5,
    "plural": 4.0,
    "detail": 0.5,  # further names, dates or authorities
    "fictional": -1.5,
}
OF_DOCUMENTS = {
    "frequency": 0.7,  # under other names, in the documents that it was fitted on
    "unborn": -5.0,
    "child": -1.5,  # with a title
    "dead": -1.0,
    "is_sender": 0.5,
    "is_addressee": 1.0,
    "kin_of_correspondent": 0.5,  # by surname
    "named_here": 2.0,  # in other words, in this document
    "kin_of_neighbour": 0.3,
    "linked_here": 6.0,  # a person linked the same words in this document
}
OF_KNOWN_LINKS = {
    # Shares of the known links of the same name: all, and those that are alike in one respect
    "share": 4.0,
    "share_by_spelling": 1.0,
    "share_by_sender": 1.0,
    "share_by_addressee": 1.0,
    "share_by_word_before": 0.5,
    "share_by_word_after": 0.5,
    "share_by_date": 1.5,
    "share_by_other_names": 1.5,
    "linked_before": 2.0,
    "share_of_a_word": 1.0,
    # Counts of the known links of the entry, under any name
    "links": 0.3,
    "links_by_sender": 0.1,
    "links_by_addressee": 0.1,
    "links_by_date": 0.3,
    "links_by_other_names": 0.3,
}
_CAUTION = 0.85
"""The weights above rank well, but at their full size they are too sure."""
START = {key: _CAUTION * x for key, x in (OF_NAMES | OF_DOCUMENTS | OF_KNOWN_LINKS).items()}
COLUMNS = {feature: column for column, feature in enumerate(START)}
_SHRINKAGE = 1.0
_MOST_STEPS = 30


class Choice(NamedTuple):
    features: Array
    """A row for each candidate."""
    right: int
    weight: float


def as_array(weights: Mapping[str, float]) -> Array:
    row = np.zeros(len(COLUMNS))
    for feature, value in weights.items():
        row[COLUMNS[feature]] = value
    return row


def softmax(scores: Array) -> Array:
    odds: Array = np.exp(scores - scores.max())
    return odds / float(odds.sum())


def fitted(choices: Sequence[Choice]) -> Array:
    """Maximise the likelihood, under a normal prior around the starting weights."""
    start = as_array(START)
    if not choices:
        return start
    sizes = np.array([len(choice.features) for choice in choices])
    firsts = np.cumsum(sizes) - sizes
    # With the right candidate's row taken off, its score is 0.
    rows = np.concatenate([each.features - each.features[each.right] for each in choices])
    importance = np.array([choice.weight for choice in choices])

    def loss_at(weights: Array) -> tuple[float, Array]:
        scores = rows @ weights
        totals = np.logaddexp.reduceat(scores, firsts)
        loss = importance @ totals + _SHRINKAGE / 2 * np.sum((weights - start) ** 2)
        return float(loss), np.exp(scores - totals.repeat(sizes))

    weights = start
    loss, chances = loss_at(weights)
    for _ in range(_MOST_STEPS):  # Newton's method
        means = np.add.reduceat(rows * chances[:, None], firsts)
        gradient = importance @ means + _SHRINKAGE * (weights - start)
        likely = chances > 1e-6
        scaled = rows[likely] * np.sqrt(chances * importance.repeat(sizes))[likely, None]
        curvature = scaled.T @ scaled - (means.T * importance) @ means
        step = np.linalg.solve(curvature + _SHRINKAGE * np.eye(len(start)), gradient)
        if gradient @ step < 1e-3:
            break
        while (trial := loss_at(weights - step))[0] > loss:
            step /= 2
        weights, (loss, chances) = weights - step, trial
    return weights.round(4)
