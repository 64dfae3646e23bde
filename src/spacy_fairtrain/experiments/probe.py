"""Does the model cause a gap? Change one thing in the test texts and watch the predictions."""

import random
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example

from ..audit.contrast import Scores
from ..config.corpus_file import CorpusFile
from ..errors import InputError
from ..evaluation.held_out import predict_examples
from ..evaluation.scoring import scores_of
from ..metrics import ALL
from ..predictors.pipeline import Pipeline
from ..tasks.counts import Block
from ..training.augmentation import (
    Change,
    apply_changes,
    ocr_damage,
    read_pairs,
    respell,
    swap_names,
    swap_pairs,
)

COLUMNS = [
    "change", "against", "texts", "metric", "before", "after", "difference", "low", "high",
    "flipped", "flipped_low", "flipped_high", "clear_gap",
]  # fmt: skip
ORIGINAL = "original"


def probe(nlp: Language, gold: Sequence[Doc], corpus: CorpusFile, seed: int = 0) -> pd.DataFrame:
    """Measure the effect of each change, over the texts that it touched."""
    changes, model = _changes(corpus), Pipeline(nlp, corpus.task_kind)
    original = predict_examples(model, gold)
    versions = {ORIGINAL: original}
    touched = {}
    for name, change in changes.items():
        rng = random.Random(seed)
        docs = [apply_changes(doc, [change], rng) for doc in gold]
        touched[name] = [n for n, doc in enumerate(docs) if doc.text != gold[n].text]
        examples = predict_examples(model, [docs[n] for n in touched[name]])
        changed = dict(zip(touched[name], examples, strict=True))
        versions[name] = [changed.get(n, example) for n, example in enumerate(original)]
    # Any new name is less familiar than the original, so lists are also compared with each other.
    lists = [name for name in changes if name.startswith("names: ")]
    pairs = [(name, ORIGINAL) for name in changes] + [(name, lists[-1]) for name in lists[:-1]]
    rows, tried = [], sum(bool(touched[name]) for name, _ in pairs)
    for name, against in pairs:
        before, after = ([versions[side][n] for n in touched[name]] for side in (against, name))
        effect = _effect(before, after, corpus, tried) if after else {"clear_gap": ""}
        rows.append({"change": name, "against": against, "texts": len(after), **effect})
    return pd.DataFrame(rows, columns=COLUMNS)


def _changes(corpus: CorpusFile) -> dict[str, Change]:
    settings = corpus.probe
    changes: dict[str, Change] = {}
    if settings.names:
        names = read_pairs(settings.names, "word", "group")
        changes |= {
            f"names: {group}": swap_names(names, group, corpus.person_labels)
            for group in dict.fromkeys(g for _, g in names)
        }
    if settings.pairs:
        changes["word pairs swapped"] = swap_pairs(read_pairs(settings.pairs, "first", "second"))
    if settings.ocr:
        changes[f"OCR damage {settings.ocr:.0%}"] = ocr_damage(settings.ocr)
    if settings.old_spelling:
        changes[f"old spelling {settings.old_spelling:.0%}"] = respell(settings.old_spelling)
    if not changes:
        raise InputError(
            "`probe` in the corpus file names no change.", "Set names, pairs, ocr or old_spelling."
        )
    return changes


def _effect(
    before: list[Example], after: list[Example], corpus: CorpusFile, comparisons: int
) -> dict[str, Any]:
    old, new = scores_of(before, corpus), scores_of(after, corpus)
    flipped, total = np.array(corpus.task_kind.flips(before, after)).T
    # The share that flips is estimated as a recall is: so many of so many, by unit.
    block = Block(ALL, "", {"tp": flipped, "fn": total - flipped}, ["recall"])
    flips = Scores.of(before, corpus.task_kind, block=block)
    difference, low, high = new.minus(old)
    return {
        "metric": old.metric,
        "before": old.score().value,
        "after": new.score().value,
        "difference": difference,
        "low": low,
        "high": high,
        **flips.score().columns("flipped"),
        "clear_gap": new.clear_gap(old, comparisons),
    }
