"""Giving a system's predictions the gold's labels."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace

from ..audit import messages as auditing
from ..audit.labels import one_spelling
from ..audit.reply_labels import fold_replies, gold_classes
from ..corpus.prepare.metadata import fields_of
from ..corpus.records import Annotation, Record
from ..errors import InputError, listing
from ..fields.values import spelling_key
from ..messages import Message
from ..tasks import Task
from ..text.label_spellings import LabelFolder
from ..text.replies import NO_LABEL
from .output import Output, Predictions


def map_classes(
    gold: Sequence[Record],
    predictions: Predictions,
    output: Output,
    task: Task,
    rename: Mapping[str, str],
) -> None:
    """Read each reply, or each class with a probability, as the gold's label that it means."""
    labels = list(dict.fromkeys(each.label for record in gold for each in record.annotations))
    replies = Counter[str]()
    for each in (each for annotations in predictions for each in annotations or ()):
        replies[each.label] += each.score is None or (each.score >= 0.5 and not task.exclusive)
    folded = fold_classes(labels, replies, output, task, rename)
    renamed = label_map(replies, rename)

    def names(each: Annotation) -> list[str]:
        is_own_class = (
            task.exclusive and each.score is not None and folded[each.label] == [NO_LABEL]
        )
        return list(filter(None, [renamed[each.label]])) if is_own_class else folded[each.label]

    for position, annotations in enumerate(predictions):
        if annotations is not None:
            named = [replace(each, label=name) for each in annotations for name in names(each)]
            is_lone = task.exclusive and len(annotations) == 1
            predictions[position] = _completed(named, labels) if is_lone else named
    if output.guessed_field:
        _refuse_a_copy_of_the_gold(gold, predictions, output, task, labels)


def _completed(annotations: list[Annotation], labels: Sequence[str]) -> list[Annotation]:
    """One class's probability gives the other's where there are two, and else only a label."""
    if not annotations or (given := annotations[0]).score is None:
        return annotations
    if len(labels) != 2 or given.label not in labels:
        return [replace(given, score=None)]
    return [given, Annotation(labels[labels[0] == given.label], score=1 - given.score)]


def fold_classes(
    labels: Sequence[str],
    replies: Mapping[str, int],
    output: Output,
    task: Task,
    rename: Mapping[str, str],
) -> dict[str, list[str]]:
    """Give each reply the gold's labels, by way of the new names that the user gave."""
    with _naming_the_system(output):
        if not rename:
            return fold_replies(gold_classes(labels, replies, task), replies, task, output.notes)
        own = fold_replies([*labels, *rename], replies, task, output.notes)
        new_names = _new_names({label for each in own.values() for label in each}, rename, output)
        cells = {reply: ";".join(filter(None, map(new_names.get, own[reply]))) for reply in own}
        times = Counter[str]()
        for reply, cell in cells.items():
            times[cell] += replies[reply]
        folded = fold_replies(gold_classes(labels, times, task), times, task, output.notes)
    return {reply: folded[cell] for reply, cell in cells.items()}


def _refuse_a_copy_of_the_gold(
    gold: Sequence[Record],
    predictions: Predictions,
    output: Output,
    task: Task,
    labels: Sequence[str],
) -> None:
    """Stop where the gold's own column was read, and another looks like the predictions."""
    for record, annotations in zip(gold, predictions, strict=True):
        given = set(chosen_classes(annotations or [], task))
        if annotations is not None and given != {each.label for each in record.annotations}:
            return
    folder = LabelFolder(labels)
    for name in fields_of(output.records):
        cells = [record.meta.get(name, "") for record in output.records[:200]]
        fitting = sum(bool(folder.one(cell) or folder.several(cell)[0]) for cell in cells)
        if 2 * fitting > len(cells):
            raise InputError(
                f"{output.guessed_field!r} is a copy of the gold, and {name!r} holds labels too.",
                "Say which one holds the predictions, with --predicted-field.",
                file=output.records[0].file,
            )


def map_span_labels(
    gold: Sequence[Record],
    predictions: Predictions,
    output: Output,
    task: Task,
    rename: Mapping[str, str],
    only: Collection[str],
) -> None:
    """Respell and rename the labels of spans or tags. One that the gold lacks is kept."""
    given = {each.label for annotations in predictions for each in annotations or ()}
    wanted = Counter(each.label for record in gold for each in record.annotations)
    folder = LabelFolder([] if task.keeps_case else [*wanted, *rename])
    folded = {label: folder.one(label) or label for label in sorted(given)}
    renamed = _new_names(list(folded.values()), rename, output)
    kept = set(map(spelling_key, only))
    renamed = {old: new for old, new in renamed.items() if not only or spelling_key(new) in kept}
    with _naming_the_system(output):
        names = Counter(filter(None, renamed.values()))
        spelling = {} if task.keeps_case else one_spelling(wanted, names, [])
    if joined := {old: new for old, new in (*folded.items(), *spelling.items()) if old != new}:
        output.notes.append(auditing.label_spellings_joined(joined))
    for position, annotations in enumerate(predictions):
        if annotations is not None:
            named = ((each, renamed.get(folded[each.label])) for each in annotations)
            predictions[position] = [
                replace(each, label=spelling.get(new, new)) for each, new in named if new
            ]


def _new_names(given: Collection[str], rename: Mapping[str, str], output: Output) -> dict[str, str]:
    new_names = label_map(given, rename)
    if changed := sorted(pair for pair in new_names.items() if pair[0] != pair[1]):
        changes = (f"{old} as {new}" if new else f"{old} left out" for old, new in changed)
        sentence = f"The predicted labels were read anew: {listing(changes, quote=str)}."
        output.notes.append(Message("labels_renamed", sentence))
    if unused := [old for old in rename if spelling_key(old) not in map(spelling_key, given)]:
        sentence = f"--rename-predicted names {listing(unused)}, which no prediction has."
        output.notes.append(Message("renames_unused", sentence))
    return new_names


@contextmanager
def _naming_the_system(output: Output) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        remedy = "--rename-predicted OLD=NEW gives a predicted label the gold's name."
        raise InputError(f"{output.name}: {error.problem}", remedy) from None


def label_map(labels: Collection[str], rename: Mapping[str, str]) -> dict[str, str]:
    """Give every label its new name, or its own."""
    loose = {spelling_key(old): new for old, new in rename.items()}
    return {label: rename.get(label, loose.get(spelling_key(label), label)) for label in labels}


def class_scores(annotations: Sequence[Annotation], task: Task) -> dict[str, float]:
    """Return each class's probability, where several may have been renamed to one."""
    scores: dict[str, list[float]] = {}
    for each in annotations:
        scores.setdefault(each.label, []).append(1.0 if each.score is None else each.score)
    join = sum if task.exclusive else max
    return {label: min(1.0, join(values)) for label, values in scores.items()}


def chosen_classes(annotations: Sequence[Annotation], task: Task) -> list[str]:
    """List the classes that a system decided on."""
    scores = class_scores(annotations, task)
    if task.exclusive:
        return [max(scores, key=scores.__getitem__) if any(scores.values()) else NO_LABEL]
    return [label for label, score in scores.items() if score >= 0.5]


def has_scores(annotations: Sequence[Annotation], task: Task) -> bool:
    """Tell probabilities from bare labels."""
    scores = [each.score for each in annotations]
    return bool(scores) and None not in scores and (any(scores) or not task.exclusive)
