"""How often the 95% interval of `corrected_counts` holds the true count, on made-up corpora."""

import sys

import numpy as np
import pandas as pd
from harness import row

from spacy_fairtrain import corrected_counts

ROWS, BOOK = 4000, 10
CHECKED = (50, 200, 800)
STUDIES = 1000


def corpus(rng, share):
    """A fifth is early, where the system misses more. Its recall also varies from book to book."""
    book = np.arange(ROWS) // BOOK
    is_early = np.arange(ROWS) < ROWS / 5
    truth = rng.random(ROWS) < share
    recall = rng.beta(4, np.where(is_early, 3, 0.5)[::BOOK])[book]
    found = rng.random(ROWS) < np.where(truth, recall, share / 10)
    return pd.DataFrame({"truth": truth * 1, "pred": found * 1, "early": is_early, "book": book})


def rows_at_random(rng, frame, size):
    return rng.permutation(ROWS) < size, None


def whole_books(rng, frame, size):
    return (rng.permutation(ROWS // BOOK) < size // BOOK)[frame["book"]], "book"


def equally_from(column):
    def design(rng, frame, size):
        turn = frame.iloc[rng.permutation(ROWS)].groupby(column).cumcount().sort_index()
        return turn < size / 2, None

    return design


CASES = {
    "A label of 30%, rows at random": (0.3, rows_at_random),
    "A label of 3%, rows at random": (0.03, rows_at_random),
    "30%, whole books of ten rows": (0.3, whole_books),
    "30%, as many from each group": (0.3, equally_from("early")),
    "30%, as many of each predicted label": (0.3, equally_from("pred")),
}


def study(rng, share, design, size):
    """Whether the intervals hold, for all rows and for the early ones. NaN where there is none."""
    frame = corpus(rng, share)
    is_checked, unit = design(rng, frame, size)
    frame["gold"] = frame["truth"].where(is_checked)
    counts = corrected_counts(frame, gold="gold", predicted="pred", groups=["early"], unit=unit)
    counts = counts[counts["label"] == "1"].set_index("group").loc[["(all)", "True"]]
    truth = np.array([frame["truth"].sum(), frame["truth"][frame["early"]].sum()])
    holds = (counts["low"] <= truth) & (truth <= counts["high"])
    return holds.astype(float).where(counts["low"].notna()).to_numpy()


def main(seed=20261227):
    rng = np.random.default_rng(seed)
    row("rows checked: all rows / the small group", *CHECKED)
    for title, (share, design) in CASES.items():
        held = [
            np.nanmean([study(rng, share, design, size) for _ in range(STUDIES)], axis=0)
            for size in CHECKED
        ]
        row(title, *(f"{100 * whole:.1f} / {100 * small:.1f}" for whole, small in held))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
