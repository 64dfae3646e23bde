"""What the steps have in common that answer one question each."""

from dataclasses import dataclass

import pandas as pd
from spacy.training import Example

from ...evaluation.baseline import refuse_machine_labels
from ...evaluation.held_out import HeldOut
from ..setup import Setup


@dataclass(frozen=True, eq=False)
class Experiment:
    """An experiment's table. Printed, it says what the table shows and where the files are."""

    table: pd.DataFrame
    _paragraphs: list[str]

    def __repr__(self) -> str:
        return "\n\n".join(self._paragraphs)


def require_gold(setup: Setup) -> None:
    """Stop where `evaluate` would, in the steps that give scores without it."""
    if (task := setup.corpus.task_kind).level == "span":
        held_out = HeldOut([Example(doc, doc) for doc in setup.docs("test")], setup.docs("train"))
        refuse_machine_labels(held_out.baseline(task), setup.corpus)
