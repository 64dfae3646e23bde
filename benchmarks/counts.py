"""Corrected counts on LitBank, with the gold of most books hidden.

Needs: fairtrain run crossval --corpus litbank --model frozen. Every book then has
predictions by a model that never saw it. Each draw shows the gold of a few authors only.
"""

import sys
from pathlib import Path

import numpy as np
from harness import row
from spacy.vocab import Vocab

from spacy_fairtrain.estimation.counts import Counting
from spacy_fairtrain.estimation.difference_estimator import corrected_count
from spacy_fairtrain.evaluation.held_out import HeldOut
from spacy_fairtrain.tasks import get_task

DRAWS = 2000


def main(seed=20261225):
    vocab, folders = Vocab(), sorted(Path("training/litbank/frozen/crossval").glob("fold-*"))
    examples = [eg for f in folders for eg in HeldOut.from_disk(f, f, vocab).examples]
    counting = Counting(get_task("ner"), ["gender"], [eg.reference for eg in examples], [examples])
    rng = np.random.default_rng(seed)
    row("group, authors shown, label", "true count", "raw error %", "corrected %", "covered %")
    for key, shown in ((("(all)", "(all)"), 15), (("gender", "female"), 8)):
        inside = np.array([key in keys for keys in counting.keys])
        authors = np.unique(counting.units[inside])
        for label, (shortfall, _, _) in counting.errors.items():
            gold = np.array([sum(s.label_ == label for s in eg.reference.ents) for eg in examples])
            results = []
            for _ in range(DRAWS):
                known = inside & np.isin(counting.units, rng.choice(authors, shown, replace=False))
                hidden = inside & ~known
                raw, truth = (gold - shortfall)[hidden].sum(), gold[hidden].sum()
                errors = counting.errors_of(label, known)
                count = corrected_count(raw, counting.sizes[hidden].sum(), errors)
                misses = [abs(value - truth) / truth for value in (raw, count.value)]
                results.append([truth, *misses, count.low <= truth <= count.high])
            truth, *shares = np.mean(results, axis=0)
            row(f"{key[1]}, {shown}, {label}", round(truth), *(f"{100 * s:.1f}" for s in shares))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
