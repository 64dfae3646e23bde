"""Which labels a table's rows are counted under, from a system's replies and a checked sample."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from ..audit.columns import is_blank, refuse_too_many
from ..audit.groups import Coded
from ..audit.labels import find_label
from ..audit.reply_labels import fold_replies
from ..errors import InputError, listing, unknown
from ..fields.values import common_spellings, spelling_key, split_labels
from ..messages import Message
from ..tasks import Task
from ..tasks.counts import Array
from ..text.label_spellings import NONE_OF_THEM, LabelFolder, labels_among
from ..text.replies import NO_LABEL

_FEWEST_TO_REFUTE = 3
_NO_ANSWER = re.compile(r"(?i)[-–—?_.]+|#?n/?a")
_SHARE_OF_A_LABEL = 0.05


def non_answers(gold: Coded, predicted: Coded, named: Sequence[str], task: Task) -> list[str]:
    """List the gold's marks for "no answer", such as "?". One that is in use as a label is none."""
    given = predicted.counts()
    marks = [
        mark
        for mark in map(str.strip, gold.names)
        if _NO_ANSWER.fullmatch(mark)
        and mark not in named
        and not (task.exclusive and given[mark] > _SHARE_OF_A_LABEL * len(predicted.codes))
    ]
    if "-" in marks and not task.exclusive and not task.numeric:
        raise InputError(
            "Among the checked labels, '-' may mean no label or no answer.",
            "Write `none` for a checked text that has no label, and leave the others empty.",
        )
    return marks


def checked_rows(gold: Coded, predicted: Coded, named: Sequence[str], task: Task) -> Array:
    """Mark the rows with an answer. One mark may stand in for the empty cell throughout."""
    cells = gold.renamed([name.strip() for name in gold.names])
    counts, blanks = cells.counts(), {"", *non_answers(gold, predicted, named, task)}
    _, *others = sorted(blanks, key=lambda mark: -counts[mark])
    if skipped := sum(counts[mark] for mark in others):
        raise InputError(
            f"{skipped:,} row(s) have {listing(x for x in others if counts[x])} for a checked "
            "label, which is no answer. If hard texts were skipped, the others are no random "
            "sample.",
            "Give each an answer, or a label of its own such as `unclear`. Mark all the rows "
            "that nobody looked at alike, with an empty cell.",
        )
    return np.asarray(np.array([name not in blanks for name in cells.names], bool)[cells.codes])


def label_amounts(
    predicted: Coded,
    gold: Coded,
    is_checked: Array,
    named: Sequence[str],
    task: Task,
    notes: list[Message],
) -> tuple[dict[str, tuple[Array, Array]], Coded]:
    """Mark for each label the rows that are given it, and the checked rows that have it.

    Also return the predictions in one spelling. `named` are all the labels, if the user says.
    """
    answers = _checked_labels(gold, named, task)
    checked = sorted({label for labels in answers for label in labels})
    refuse_too_many(checked, task)
    further = [] if named else _further_labels(checked, predicted, is_checked, task)
    labels = sorted({*checked, *named, *further})
    refuse_too_many(labels, task)
    folded = fold_replies(labels, predicted.counts(), task, notes)
    given = [folded[reply] for reply in predicted.names]
    if further:
        sentence = (
            f"No checked row has {listing(further)}, which the system predicts. If it is no label, "
            "name those that are with --labels."
        )
        notes.append(Message("labels_never_checked", sentence))
    if new := sorted(set(checked).difference(*given)):
        sentence = (
            f"WARNING: the system never predicts {listing(new)}, which some checked texts have. "
            "Is that a slip in the checking?"
        )
        notes.append(Message("labels_never_predicted", sentence, "warning"))
    if task.exclusive and (empty := int(is_blank(predicted).sum())):
        sentence = (
            f"{empty:,} row(s) have no predicted label. The correction allows for them as misses."
        )
        notes.append(Message("rows_without_prediction", sentence))

    def marks(label: str, cells: Sequence[Sequence[str]], column: Coded) -> Array:
        return np.asarray(np.array([label in cell for cell in cells])[column.codes])

    amounts = {x: (marks(x, given, predicted), marks(x, answers, gold)) for x in labels}
    return amounts, predicted.renamed([";".join(sorted(set(cell) - {NO_LABEL})) for cell in given])


def _checked_labels(gold: Coded, named: Sequence[str], task: Task) -> list[list[str]]:
    """List the labels in each of the gold's values. Since empty means unchecked, "none" is none."""
    cells = [
        [cell]
        if task.exclusive
        else [x for x in split_labels(cell) if spelling_key(x) not in NONE_OF_THEM]
        for cell in gold.names
    ]
    times = Counter(label for cell in cells for label in cell)
    spelling = common_spellings(times)
    folder = LabelFolder(named)
    for label in times if named else ():
        if not (own := folder.one(label)):
            raise unknown("label", label, named, file="The checked rows")
        spelling[label] = own
    return [[spelling[label] for label in cell] for cell in cells]


def _further_labels(
    checked: Sequence[str], predicted: Coded, is_checked: Array, task: Task
) -> list[str]:
    """List the labels that a small sample may have missed, and that are no slip or refusal.

    The system must give one more than once, and the person must not have overruled it often.
    """
    replies, in_sample = predicted.counts(), predicted.take(is_checked).counts()
    possible = labels_among(replies, checked, several=not task.exclusive)
    folder, times, overruled = LabelFolder([*checked, *possible]), Counter[str](), Counter[str]()
    for reply, count in replies.items():
        labels = filter(None, [folder.one(reply)]) if task.exclusive else folder.several(reply)[0]
        for label in labels:
            times[label] += count
            overruled[label] += in_sample[reply]
    return [
        label
        for label in possible
        if times[label] > 1 and overruled[label] < _FEWEST_TO_REFUTE and _is_new(label, checked)
    ]


def _is_new(label: str, checked: Sequence[str]) -> bool:
    try:
        find_label(label, checked)  # which knows that True is 1
    except InputError:
        return not re.fullmatch(r"0?[.,]\d+", label)  # a score, which is refused later
    return False
