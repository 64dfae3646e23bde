"""The page's tables on other models, the rounds, the training and the data."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from ..audit.findings.phrases import group_notes
from ..corpus.codebook import Entry, read_codebook
from .elements import Data, Table
from .facts import Facts, action_of
from .terminal import balance_rows, comparison_rows, comparison_rule, rounds_rows

_MOST_CHANGES = 30
_OF_TEST = ("models", "rounds")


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
        tables.append(_folds_table(facts.folds))
    if facts.corpus and facts.corpus.codebook:
        tables.append(_codebook_table(read_codebook(facts.corpus)))
    if changes := (facts.conversion or {}).get("changes"):
        tables.append(_changes_table(changes))
    if facts.split:
        labels = "Labels are counted in annotations"
        if facts.subject.task.numeric:
            labels = (
                f"The rows “label from” count the texts in each range of the {facts.subject.noun}"
            )
        size = "tokens" if facts.split["measure"] == "words" else facts.split["measure"]
        caption = (
            f"The training, development and test sets. {labels}, and groups are counted in {size}."
        )
        notes = group_notes(str(row["value"]) for row in facts.split["balance"])
        caption = " ".join([caption, *notes])
        tables.append(Table.plain("split", caption, *balance_rows(facts.split)))
    return {each.name: replace(each, is_of_test=each.name in _OF_TEST) for each in tables}


def _folds_table(folds: Sequence[Mapping[str, Any]]) -> Table:
    rows = []
    for number, fold in enumerate(folds, 1):
        state = fold["diagnosis"]["state"].replace("_", " ")
        rows.append([number, round(fold["dev_score"], 3), fold["best_step"], state])
    header = ["fold", f"dev score ({folds[0]['score_name']})", "best step", "diagnosis"]
    caption = (
        "Each fold's model on that fold's own development set. That set helped to choose the "
        "model, so these scores are no result."
    )
    return Table.plain("folds", caption, header, rows, (3,))


def _changes_table(changes: Sequence[Mapping[str, Any]]) -> Table:
    rows = [
        [f"{change['kind']} {action_of(change)}", change["count"], change["reason"]]
        for change in changes[:_MOST_CHANGES]
    ]
    caption = "What reading the corpus changed, left out or noted."
    if len(rows) < len(changes):
        caption += f" These are {len(rows)} of the {len(changes):,} reasons in ledger.csv."
    return Table.plain("changes", caption, ["change", "count", "reason"], rows, (2,))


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
