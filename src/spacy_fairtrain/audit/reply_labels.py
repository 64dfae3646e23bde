"""A system's replies as the gold's labels, or as numbers."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping

import numpy as np
import pandas as pd

from ..fields.values import split_labels
from ..messages import Message
from ..tasks import Task
from ..tasks.counts import Array
from ..text.label_spellings import LabelFolder, bare, labels_among, numbers_in
from ..text.replies import NO_LABEL
from . import messages as auditing
from .columns import column_of, labels_in, numbers_of, refuse_rows
from .groups import Coded, coded
from .labels import one_spelling


def fold_replies(
    labels: Collection[str], replies: Mapping[str, int], task: Task, notes: list[Message]
) -> dict[str, list[str]]:
    """Give each reply the labels that it means, with NO_LABEL for one that is none of them.

    `replies` has the number of texts with each. Where a text may have several labels, a made-up
    one is a false positive, and a refusal gives none.
    """
    folder = LabelFolder(labels)
    read = {reply: _labels_and_others(reply, folder, task) for reply in replies}
    given = Counter(item for items in read.values() for item in items)
    # This refuses scores and wholly other labels, and knows that True is 1.
    spelling = one_spelling(Counter(list(labels)), given, [])
    known = {spelling[label]: label for label in labels}
    folded, respelt, unfit = {}, {}, Counter[str]()
    for reply, items in read.items():
        found = [known[spelling[item]] for item in items if spelling[item] in known]
        others = [item for item in items if spelling[item] not in known]
        unfit.update(dict.fromkeys(others, replies[reply]))
        if found and not others and set(found) != {reply} and found != split_labels(reply):
            respelt[reply[:60]] = "; ".join(found)
        is_wrong = not found if task.exclusive else any(map(folder.could_be_label, others))
        folded[reply] = [*found, *[NO_LABEL] * (is_wrong or NO_LABEL in split_labels(reply))]
    if respelt:
        notes.append(auditing.label_spellings_joined(respelt))
    if unfit := +unfit:
        shown = [f"{' '.join(reply.split())[:50]!r} ({n:,})" for reply, n in unfit.most_common(5)]
        more = f" and {len(unfit) - 5:,} more" if len(unfit) > 5 else ""
        opening = f"{unfit.total():,} prediction(s) fit no label, and count as wrong"
        notes.append(Message("fits_no_label", f"{opening}: {', '.join(shown)}{more}."))
    return folded


def _labels_and_others(reply: str, folder: LabelFolder, task: Task) -> list[str]:
    if task.exclusive:
        items = [folder.one(reply) or bare(reply)]
    else:
        items = [item for items in folder.several(reply) for item in items]
    return [item for item in items if item and item not in (NO_LABEL, NO_LABEL.strip("()"))]


def gold_classes(labels: Collection[str], replies: Mapping[str, int], task: Task) -> list[str]:
    """List the classes. A gold of one class cannot show that another exists, so the replies do."""
    if len(labels) == 1 and task.exclusive and any(map(LabelFolder(labels).one, replies)):
        answers = {reply: times for reply, times in replies.items() if reply != NO_LABEL}
        return [*labels, *labels_among(answers, labels, several=False)]
    return list(labels)


def folded_column(
    gold: Coded, predicted: Coded, task: Task, named: Iterable[object], notes: list[Message]
) -> Coded:
    """Rewrite a column of replies in the gold column's labels, and those that the user `named`."""
    labels = list(dict.fromkeys(label for cell in gold.names for label in labels_in(cell, task)))
    if task.most_labels and len(labels) > task.most_labels:
        return predicted  # which is refused next
    replies = dict.fromkeys(predicted.names, 0) | predicted.counts()
    labels = gold_classes(labels, replies, task)
    in_gold = LabelFolder(labels)
    labels += [x for x in named if isinstance(x, str) and x in replies and not in_gold.one(x)]
    folded = fold_replies(labels, replies, task, notes)
    return predicted.renamed([";".join(folded[reply]) for reply in predicted.names])


def predicted_numbers(frame: pd.DataFrame, name: str, decimal: str | None) -> Array:
    """Read a column of replies as numbers, and refuse the rows that give none."""
    column = column_of(frame, name)
    if pd.api.types.is_numeric_dtype(column):
        return numbers_of(frame, name, decimal)
    replies = coded(column)
    numbers = numbers_in(replies.names, decimal)
    values = np.array([numbers.get(reply, np.nan) for reply in replies.names])[replies.codes]
    refuse_rows(frame, name, np.isnan(values), "hold no number")
    return np.asarray(values)
