"""Refusing a corpus that teaches nothing, or on which no score would mean anything."""

from collections import Counter
from collections.abc import Sequence

from ...errors import InputError, listing
from ...tasks import Task
from ..ledger import LEFT_OUT, Ledger
from ..records import Record


def check_annotations(
    records: Sequence[Record],
    labels: Counter[str],
    task: Task,
    ledger: Ledger,
    source: str,
    *,
    for_scoring: bool,
) -> None:
    """Refuse a corpus with no annotation, too many labels, or one class for every text."""
    if not any(record.annotations for record in records):
        raise nothing_found(task.annotations_word, ledger, source)
    if task.most_labels and len(labels) > task.most_labels:
        raise InputError(
            f"There are {len(labels):,} labels, such as {listing(labels, 3)}; the limit is "
            f"{task.most_labels}.",
            "Is `label` the right column? For numbers, choose the task regression.",
            file=source,
        )
    has_one_class = task.has_classes and len(labels) == 1 and labels.total() == len(records)
    # A program may read one class's file by itself, as long as no other class was lost.
    if has_one_class and (for_scoring or _losses(ledger)):
        remedy = "Annotate texts of another class too, or check `label`."
        if task.exclusive:
            remedy += " For yes or no to one label, the task textcat_multilabel keeps the noes."
        problem = (
            f"All {len(records):,} text(s) have the one class {listing(labels)}, so there is "
            f"nothing to learn or to score.{_losses(ledger)}"
        )
        raise InputError(problem, remedy, file=source)


def nothing_found(wanted: str, ledger: Ledger, source: str) -> InputError:
    return InputError(
        f"No {wanted} were found.{_losses(ledger)}",
        "Check the task, and that the export holds the annotations. `layer` chooses among several "
        "layers, and `elements` among TEI's elements.",
        file=source,
    )


def _losses(ledger: Ledger) -> str:
    """Give the two commonest reasons for which something was left out."""
    sentences: dict[str, str] = {}
    for change in ledger.reasons():
        if change["action"] == LEFT_OUT:
            sentence = f" {change['count']} {change['kind']}(s) left out: {change['reason']}."
            sentences.setdefault(change["reason"], sentence)
    return "".join(list(sentences.values())[:2])
