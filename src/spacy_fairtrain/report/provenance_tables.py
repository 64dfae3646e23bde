"""The page's tables on other models, the rounds, the training and the data."""

import pandas as pd

from ..corpus.codebook import Entry, read_codebook
from .elements import Data, Table
from .facts import Facts
from .terminal import balance_rows, comparison_rows, comparison_rule, rounds_rows

_MOST_CHANGES = 30


def origin_tables(facts: Facts) -> dict[str, Table]:
    """Return, by name, those of the tables that this run has."""
    tables = []
    if facts.comparison is not None:
        caption = f"Models compared on the same texts. {comparison_rule(facts.comparison)}"
        header, rows = comparison_rows(facts.comparison)
        tables.append(Table.plain("models", caption, header, rows, (3, 4), _data(facts.comparison)))
    if facts.rounds:
        caption = (
            "A model trained on the annotations up to each round, scored on the latest test set."
        )
        data = _data(pd.DataFrame(facts.rounds["table"]))
        tables.append(Table.plain("rounds", caption, *rounds_rows(facts.rounds), (3,), data))
    if facts.folds:
        folds = []
        for n, fold in enumerate(facts.folds, 1):
            state = fold["diagnosis"]["state"].replace("_", " ")
            folds.append([n, round(fold["dev_score"], 3), fold["best_step"], state])
        header = ["fold", "dev score", "best step", "diagnosis"]
        caption = "Each fold's model, on that fold's own development set."
        tables.append(Table.plain("folds", caption, header, folds, (3,)))
    if facts.corpus and facts.corpus.codebook:
        tables.append(_codebook_table(read_codebook(facts.corpus)))
    if changes := (facts.conversion or {}).get("changes"):
        counts = [
            [f"{change['kind']} {change['action']}", change["count"], change["reason"]]
            for change in changes[:_MOST_CHANGES]
        ]
        caption = "The commonest changes that reading the corpus made to it."
        tables.append(Table.plain("changes", caption, ["change", "count", "reason"], counts, (2,)))
    if facts.split:
        caption = (
            "The training, development and test sets. Labels are counted in annotations, and "
            f"groups in {facts.split['measure']}."
        )
        tables.append(Table.plain("split", caption, *balance_rows(facts.split)))
    return {table.name: table for table in tables}


def _codebook_table(codebook: dict[str, Entry]) -> Table:
    columns = {
        "label": list(codebook),
        "description": [entry.description for entry in codebook.values()],
        "other spellings": ["; ".join(entry.spellings) for entry in codebook.values()],
        "examples": [" | ".join(entry.examples) for entry in codebook.values()],
    }
    filled = {title: cells for title, cells in columns.items() if any(cells)}
    rows = list(zip(*filled.values(), strict=True))
    caption = "The codebook: what each label means."
    return Table.plain("codebook", caption, list(filled), rows, range(1, len(filled)))


def _data(frame: pd.DataFrame) -> Data:
    return Data(list(frame.columns), list(frame.itertuples(index=False)))
