"""Making sure that the gold and the predicted labels mean the same things."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from ..errors import InputError, listing, unknown
from ..fields.values import common_spellings, spelling_key
from ..messages import Message
from ..tasks.counts import NONE
from ..text.replies import NO_LABEL
from . import messages as auditing
from .groups import as_text

_OTHER_NOTATION = {"0": "false", "1": "true", "false": "0", "true": "1"}
_FEWEST_TO_TELL = 5
_FRACTION = re.compile(r"0?[.,]\d*[1-9]\d*([eE]-\d+)?")


def find_label(wanted: object, labels: Sequence[str]) -> str:
    """Return the label that `wanted` spells, where 1 is also True."""
    by_key = {spelling_key(label): label for label in labels}
    key = spelling_key(as_text(wanted))
    label = by_key.get(key, by_key.get(_OTHER_NOTATION.get(key, key)))
    if label is None:
        raise unknown("label", as_text(wanted), labels)
    return label


def one_spelling(
    gold: Counter[str], predicted: Counter[str], notes: list[Message]
) -> dict[str, str]:
    """Map each label to the gold column's spelling, so that `Yes` against `yes` is no error."""
    _refuse_scores(gold, predicted)
    outweighing = 1 + len(predicted) + predicted.total()
    spelling = common_spellings(predicted + Counter(dict.fromkeys(gold, outweighing)))
    gold_keys = {spelling_key(label): spelling[label] for label in gold}
    if gold_keys.keys() <= {"0", "1"} or gold_keys.keys() <= {"false", "true"}:
        for label in predicted:
            twin = _OTHER_NOTATION.get(spelling_key(label), "")
            spelling[label] = gold_keys.get(twin, spelling[label])
    if changed := {old: new for old, new in spelling.items() if old != new}:
        notes.append(auditing.label_spellings_joined(changed))
    check_labels_meet(
        {spelling[label] for label in gold}, {spelling[label] for label in predicted}, notes
    )
    return spelling


def check_labels_meet(gold: set[str], predicted: set[str], notes: list[Message]) -> None:
    """Refuse two sets of labels that have none in common, and note any that only one side has."""
    predicted = predicted - {NO_LABEL}
    if not gold:
        raise InputError("There are no gold labels to score against.", "Check the task.")
    if predicted and not gold & predicted:
        problem = (
            f"The gold labels ({listing(sorted(gold))}) and the predicted ones "
            f"({listing(sorted(predicted))}) never match."
        )
        raise InputError(problem, "Rename one side's labels to the other's.")
    if predicted - gold:
        sentence = "Predicted but in no gold annotation, and so always wrong: "
        sentence += f"{listing(sorted(predicted - gold))}."
        if never_predicted := sorted(gold - predicted):
            sentence += f" Never predicted: {listing(never_predicted)}."
        notes.append(Message("labels_not_in_gold", sentence))


def refuse_other_names(confusion: Sequence[tuple[str, str, float]]) -> None:
    """Refuse a label that only the system has, if it mostly stands where one only the gold has."""
    in_gold, predicted = defaultdict[str, float](float), defaultdict[str, float](float)
    for gold, given, count in confusion:
        in_gold[gold] += count
        predicted[given] += count
    for gold, given, count in confusion:
        are_strangers = gold not in predicted and given not in in_gold and NONE not in (gold, given)
        if are_strangers and count >= _FEWEST_TO_TELL and 2 * count > predicted[given]:
            raise InputError(
                f"The system never says {gold!r}, and the gold never {given!r}, but most of its "
                f"{given!r} are the gold's {gold!r}. They would all count as errors.",
                f"Rename one, or leave it out (on the command line, --rename-predicted "
                f"{given}={gold} or --rename-predicted {given}=).",
            )


def _refuse_scores(gold: Counter[str], predicted: Counter[str]) -> None:
    """Refuse predictions that are scores between 0 and 1, which would nearly all count as wrong."""
    gold_keys = set(map(spelling_key, gold))
    strangers = [label for label in predicted if spelling_key(label) not in gold_keys]
    if scores := [label for label in strangers if _FRACTION.fullmatch(label.strip())]:
        raise InputError(
            f"The predicted column holds scores, such as {listing(scores, 3)}, and not labels.",
            "Give a column of predicted labels as `predicted`, and the scores as `probability`.",
        )
