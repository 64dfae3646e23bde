"""Corrected counts, comparisons and regressions on made-up corpora: coverage and width.

Widths are medians, as a share of the width from the checked sample alone. For single rows that
were drawn with equal chances, Wilson's interval is computed here, apart from the package.
"""

import sys
from typing import NamedTuple

import numpy as np
import pandas as pd
import statsmodels.api as sm
from harness import row
from scipy.special import expit
from statsmodels.stats.proportion import proportion_confint

from spacy_fairtrain import InputError
from spacy_fairtrain.estimation.formulas import Formula
from spacy_fairtrain.estimation.table_study import Columns, study_of, table_regressions
from spacy_fairtrain.estimation.tables import estimate

ROWS, BOOK = 2000, 10
PERIODS = np.array(["1800", "1810", "1820", "1830"])


class Case(NamedTuple):
    checked: int
    accuracy: float = 0.9
    in_first_period: float | None = None
    intercept: float = -0.7
    design: str = "rows"
    is_predictor: bool = False


CASES = {
    "90% right, 200 checked": Case(200),
    "90% right, 50 checked": Case(50),
    "90% right, but 65% in one period": Case(200, in_first_period=0.65),
    "70% right, 200 checked": Case(200, 0.7),
    "No better than chance, 200 checked": Case(200, 0.34),
    "70% right, 50 checked": Case(50, 0.7),
    "A label of 4%, 200 checked": Case(200, intercept=-3.7),
    "20 whole books of ten texts": Case(200, design="books"),
    "The same, 70% right": Case(200, 0.7, design="books"),
    "As many of each predicted label": Case(200, design="pred"),
    "As many women as men": Case(200, design="gender"),
    "The label as a predictor": Case(200, is_predictor=True),
    "The same, 50 checked": Case(50, is_predictor=True),
}


def corpus(rng, case, rows=ROWS):
    """Three labels. With books, both the label and the system's accuracy vary from book to book."""
    book = np.arange(rows) // BOOK
    by_book = case.design == "books"
    spread = (lambda values: values[book]) if by_book else (lambda values: values)
    period, is_woman = spread(rng.integers(4, size=rows)), spread(rng.random(rows) < 0.35)
    link = case.intercept + 0.35 * (period - 1.5) + 0.6 * is_woman
    link = link + by_book * rng.normal(0, 1, rows)[book]
    truth = np.where(rng.random(rows) < expit(link), 0, rng.integers(1, 3, rows))
    accuracy = np.where(period == 0, case.in_first_period or case.accuracy, case.accuracy)
    if by_book:
        accuracy = rng.beta(8 * case.accuracy, 8 * (1 - case.accuracy), rows)[book]
    pred = np.where(rng.random(rows) < accuracy, truth, (truth + rng.integers(1, 3, rows)) % 3)
    names = np.array(["relief", "roads", "rates"], dtype=object)
    columns = {"truth": names[truth], "pred": names[pred], "decade": PERIODS[period], "book": book}
    columns |= {"time": period - 1.5, "gender": np.where(is_woman, "woman", "man")}
    return pd.DataFrame(columns | {"sum": (truth == 0) + 0.5 * is_woman + rng.normal(0, 1, rows)})


def checked_rows(rng, frame, case):
    if case.design == "books":
        return (rng.permutation(ROWS // BOOK) < case.checked // BOOK)[frame["book"].to_numpy()]
    if case.design == "rows":
        return rng.permutation(ROWS) < case.checked
    turn = frame.iloc[rng.permutation(ROWS)].groupby(case.design).cumcount().sort_index()
    return (turn < case.checked / frame[case.design].nunique()).to_numpy()


def true_values(case):
    """The coefficients, the trend and the difference in a very large corpus."""
    frame = corpus(np.random.default_rng(0), case, 200_000)
    has, is_woman = 1.0 * (frame["truth"] == "relief"), 1.0 * (frame["gender"] == "woman")
    if case.is_predictor:
        terms = sm.OLS(frame["sum"], np.column_stack([has, is_woman, has**0])).fit().params
    else:
        terms = sm.Logit(has, np.column_stack([frame["time"], is_woman, has**0])).fit(disp=0).params
    slope = np.polyfit(frame["time"], has, 1)[0]
    return np.asarray(terms)[:2], [slope, has[is_woman == 1].mean() - has[is_woman == 0].mean()]


def width(table, prefix=""):
    """NaN is for a count that is known, or has no estimate."""
    widths = table[f"{prefix}high"].to_numpy() - table[f"{prefix}low"].to_numpy()
    return np.where(widths > 0, widths, np.nan)


def holds(table, truth):
    low, high, truth = table["low"].to_numpy(), table["high"].to_numpy(), np.asarray(truth)
    return np.where(low < high, (low - 1e-9 <= truth) & (truth <= high + 1e-9), np.nan)


def wilson_width(counts, hits):
    """The interval for the unchecked texts, whose own share varies too."""
    checked = counts["checked"].to_numpy()
    others = counts["documents"].to_numpy() - checked
    size = 1 / (1 / checked + 1 / others)
    low, high = proportion_confint(hits / checked * size, size, method="wilson")
    return (high - low) * others


def by_group(frame, marks):
    codes = ((frame["time"].to_numpy() + 1.5).astype(int), frame["gender"].to_numpy() == "woman")
    return np.r_[marks.sum(), *(np.bincount(each, marks) for each in codes)]


def study(rng, case, terms, contrasts):
    frame = corpus(rng, case)
    is_checked, has = checked_rows(rng, frame, case), (frame["truth"] == "relief").to_numpy()
    frame["gold"] = frame.pop("truth").where(is_checked)
    unit = "book" if case.design == "books" else None
    columns = Columns(gold="gold", predicted="pred", groups=["decade", "gender"], unit=unit)
    made = study_of(frame[["gold", "pred", "decade", "gender", *filter(None, [unit])]], columns, [])
    found = estimate(made, reference={"gender": "man"})
    counts, compared = (x[x["label"] == "relief"] for x in (found.counts, found.comparisons))
    alone = width(counts, "checked_only_")
    if case.design == "rows":
        alone = wilson_width(counts, by_group(frame, has & is_checked))
    results = [
        holds(counts, by_group(frame, has)),
        width(counts) / alone,
        holds(compared, contrasts),
    ]
    formula = Formula("sum ~ pred + gender" if case.is_predictor else "pred ~ time + gender")
    try:
        settings = {"positive": "relief", "family": None, "notes": []}
        table = table_regressions(frame, made, columns, formula, **settings)[0].table[1:]
    except InputError:
        return [*results, np.full(2, np.nan), np.full(2, np.nan)]
    return [*results, holds(table, terms), width(table) / width(table, "checked_only_")]


def mean_and_worst(held):
    cells = 100 * pd.DataFrame(held).mean()
    return f"{cells.mean():.1f}, {cells.min():.1f}"


def main(studies=150, seed=20261229):
    rng = np.random.default_rng(seed)
    titles = ("counts hold", "width: all, groups", "comparisons hold", "coefficients hold")
    row("mean, worst cell", *titles, "width", "refused, %")
    for title, case in CASES.items():
        truths, results = true_values(case), []
        for _ in range(studies):
            try:
                results.append(study(rng, case, *truths))
            except InputError:  # refused as no random sample
                continue
        counts, widths, compared, terms, term_widths = map(np.array, zip(*results, strict=True))
        row(
            title,
            mean_and_worst(counts),
            f"{np.nanmedian(widths[:, 0]):.2f}, {np.nanmedian(widths[:, 1:]):.2f}",
            mean_and_worst(compared),
            mean_and_worst(terms),
            f"{np.nanmedian(term_widths):.2f}",
            f"{100 - 100 * np.isfinite(terms[:, 0]).sum() / studies:.1f}",
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
