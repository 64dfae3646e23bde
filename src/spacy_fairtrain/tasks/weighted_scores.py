"""spaCy's scores, under spaCy's names, for test texts that were sampled with unequal chances.

spaCy's own scorers count every text once. These give what they would if each text stood in the
test set as often as its weight says.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ..metrics import ALL, METRICS, PER_SPAN
from ..schema import drawn, sampling_weights, unknown_labels
from ..text.replies import NO_LABEL
from .counts import Array, Block, summed

if TYPE_CHECKING:
    from spacy.training import Example

_SHORT_NAMES = {"p": "precision", "r": "recall", "f": "f1"}


def weights_of(examples: Sequence[Example]) -> Array | None:
    """Return each example's sampling weight, or None if they all count alike."""
    weights = sampling_weights([example.reference for example in examples])
    return None if weights is None else np.array(weights)


def reweighted(
    blocks: Sequence[Block], examples: Sequence[Example], *, by_length: bool
) -> list[Block]:
    """Let the texts where a label is known stand for the whole of their stratum.

    Otherwise a label would be scored mostly on whichever groups were sampled after it was added.
    """
    docs = [example.reference for example in examples]
    labels = {label for doc in docs for label in unknown_labels(doc)}
    if not labels or (weights := weights_of(examples)) is None:
        return list(blocks)
    strata = np.unique([drawn(doc).get("stratum", "") for doc in docs], return_inverse=True)[1]
    sizes = weights * [len(doc.text) if by_length else 1 for doc in docs]
    factors = {}
    for label in labels:
        is_known = np.array([label not in unknown_labels(doc) for doc in docs])
        whole, known = (np.bincount(strata, part)[strata] for part in (sizes, sizes * is_known))
        factors[label] = np.divide(
            whole, known, out=np.zeros(len(docs)), where=is_known & (known > 0)
        )
    return [block._replace(reweighting=factors.get(block.label)) for block in blocks]


def _own_weights(block: Block, weights: Array) -> Array:
    return weights if block.reweighting is None else weights * block.reweighting


def rate(block: Block, name: str, weights: Array) -> float:
    """Return one of a block's rates over all texts. As in spaCy, none of none is 0."""
    weights = _own_weights(block, weights)
    above, below = (
        sum(factor * (block.counts[count] @ weights) for count, factor in side.items())
        for side in (METRICS[name].numerator, METRICS[name].denominator)
    )
    return float(above / below) if below else 0.0


def span_prf(prefix: str, blocks: Sequence[Block], weights: Array) -> dict[str, Any]:
    by_label = {b.label: _prf(b, weights) for b in blocks if set(PER_SPAN) <= set(b.metrics)}
    overall = by_label.pop(ALL)
    if not by_label:
        return _prefixed(prefix, dict.fromkeys((*overall, "per_type")))
    return _prefixed(prefix, {**overall, "per_type": by_label})


def class_scores(
    blocks: Sequence[Block], probabilities: Mapping[str, Array], weights: Array, *, exclusive: bool
) -> dict[str, Any]:
    """Score a block for each class. Replies that fit no label are errors, but form no class."""
    overall = summed(blocks, PER_SPAN)
    blocks = [block for block in blocks if block.label != NO_LABEL]
    by_label = {block.label: _prf(block, weights) for block in blocks}
    aucs = {block.label: _auc(block, probabilities[block.label], weights) for block in blocks}
    macro = {key: float(np.mean([each[key] for each in by_label.values()])) for key in _SHORT_NAMES}
    macro["auc"] = float(np.mean([auc or 0 for auc in aucs.values()]))
    scores = {
        "score": macro["f" if exclusive else "auc"],
        "score_desc": "macro F" if exclusive else "macro AUC",
        **_prefixed("micro", _prf(overall, weights)),
        **_prefixed("macro", macro),
        "f_per_type": by_label,
        "auc_per_type": aucs,
    }
    return _prefixed("cats", scores)


def _prf(block: Block, weights: Array) -> dict[str, float]:
    return {key: rate(block, name, weights) for key, name in _SHORT_NAMES.items()}


def _auc(block: Block, probabilities: Array, weights: Array) -> float | None:
    from sklearn.metrics import roc_auc_score

    has, lacks = block.counts["tp"] | block.counts["fn"], block.counts["fp"] | block.counts["tn"]
    if not has.any() or not lacks.any():
        return None
    known, weights = has | lacks, _own_weights(block, weights)
    return float(roc_auc_score(has[known], probabilities[known], sample_weight=weights[known]))


def _prefixed(prefix: str, scores: Mapping[str, Any]) -> dict[str, Any]:
    return {f"{prefix}_{key}": value for key, value in scores.items()}
