"""`corrected_regression` beside ppi-python on the same data, and beside statsmodels for speed."""

import sys
import time

import numpy as np
import statsmodels.formula.api as smf
from harness import row
from ppi_py import ppi_logistic_ci, ppi_ols_ci
from table_counts import CASES, Case, checked_rows, corpus, true_values

from spacy_fairtrain import InputError, corrected_regression

FORMULA = "pred ~ time + gender"
SETTINGS = {"gold": "gold", "predicted": "pred", "positive": "relief"}
TITLES = ("90% right, 200 checked", "70% right, 200 checked", "90% right, 50 checked")


def both(rng, case, family):
    """Our limits and ppi-python's, for time and gender."""
    frame = corpus(rng, case)
    known = checked_rows(rng, frame, case)
    ours = corrected_regression(table(frame, known), FORMULA, family=family, **SETTINGS)
    x = np.column_stack([np.ones(len(frame)), frame["time"], frame["gender"] == "woman"])
    has, said = (1.0 * (frame[name] == "relief").to_numpy() for name in ("truth", "pred"))
    theirs = ppi_logistic_ci if family == "logistic" else ppi_ols_ci
    limits = theirs(x[known], has[known], said[known], x[~known], said[~known], alpha=0.05)
    return ours[["low", "high"]].to_numpy().T[:, 1:], np.array(limits)[:, 1:]


def table(frame, is_checked):
    return frame[["pred", "time", "gender"]].assign(gold=frame["truth"].where(is_checked))


def against_ppi(rng, studies):
    row("", "within one error, %", "mean width, ours over theirs", "hold, %: ours, theirs")
    for title in TITLES:
        for family, truth in zip(("logistic", "linear"), true_values(CASES[title]), strict=True):
            pairs = []
            for _ in range(studies):
                try:
                    pairs.append(both(rng, CASES[title], family))
                except InputError:
                    continue
            low, high = np.moveaxis(np.array(pairs), 2, 0)  # by study, then ours and theirs
            middle, width = (low + high) / 2, high - low
            agree = np.abs(middle[:, 0] - middle[:, 1]) < width[:, 1] / 3.92
            held = 100 * ((low <= truth) & (truth <= high)).mean(axis=(0, 2))
            ratio = (width[:, 0].mean(axis=0) / width[:, 1].mean(axis=0)).mean()
            cells = (f"{100 * agree.mean():.1f}", f"{ratio:.2f}", f"{held[0]:.1f}, {held[1]:.1f}")
            row(f"{title}, {family}", *cells)


def seconds(function, *arguments, **settings):
    started = time.process_time()
    function(*arguments, **settings)
    return time.process_time() - started


def speed(rng, rows=1_000_000):
    frame = table(corpus(rng, Case(0), rows), rng.permutation(rows) < 1000)
    plain = frame.assign(pred=1 * (frame["pred"] == "relief"))
    row("a million rows, CPU seconds", "ours", "statsmodels", "ratio")
    for family, model in (("logistic", smf.logit), ("linear", smf.ols)):
        ours = seconds(corrected_regression, frame, FORMULA, family=family, **SETTINGS)
        theirs = seconds(lambda model: model(FORMULA, plain).fit(disp=0).bse, model)
        row(family, ours, theirs, ours / theirs)


def main(studies=60, seed=20261229):
    rng = np.random.default_rng(seed)
    speed(rng)
    if studies:
        against_ppi(rng, studies)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
