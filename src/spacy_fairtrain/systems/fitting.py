"""Fitting a system's predictions to the gold: to its documents, its offsets and its labels."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import median

from ..audit.labels import one_spelling
from ..corpus.labels import flatten, tidy_annotations
from ..corpus.ledger import LEFT_OUT, NOTED
from ..corpus.records import Annotation, Record
from ..errors import Faults, InputError
from ..notes import auditing
from ..notes import systems as sentences
from ..tasks import Task
from ..values import parse_numbers, spelling_key
from .letters import NOWHERE
from .output import Output
from .pairing import Pairing, texts_are_alike
from .strings import cuts_word, place_strings
from .transfer import Transfer

Predictions = list[list[Annotation] | None]
"""For each gold record, in its own offsets. None where the system gave nothing for it."""
NO_PREDICTION = "(no prediction)"
_MOST_INSIDE_WORDS = 0.25


@dataclass(frozen=True, kw_only=True)
class Fitting:
    """How the user wants predictions to be fitted."""

    task: Task
    rename: Mapping[str, str] = field(default_factory=dict)
    """New names for predicted labels. An empty one leaves the label out."""
    only: Collection[str] = ()
    strings_everywhere: bool = True
    decimal: str | None = None


def align(gold: Sequence[Record], output: Output, how: Fitting) -> Predictions:
    """Give each gold record its predictions, and put all that does not align in the ledger."""
    if not how.task.is_trainable and len(gold) == len(output.records) == 1:
        output.records[0].id = ""  # two files that are compared whole have different names
    pairing = Pairing(gold, output)
    pairing.pair_exactly()
    if how.task.keeps_texts_whole:
        pairing.pair_by_id(texts_are_alike)
        pairing.pair_by_question()
        found = {position: each.annotations for position, each in pairing.pairs.items()}
    else:
        found = _spans_or_tags(pairing, how)
    if not found:
        raise pairing.nothing_shared()
    for record in pairing.unpaired:
        reason = "the gold has no such document, so the prediction is not scored"
        output.ledger.note(record, "document", LEFT_OUT, record.text[:80], reason)
    predictions: Predictions = []
    for position, record in enumerate(gold):
        reason = "" if position in found else "there is no prediction, which counts as a miss"
        if position in pairing.pairs:
            reason = pairing.pairs[position].unusable
        if reason:
            output.ledger.note(record, "document", NOTED, record.text[:80], reason)
        predictions.append(None if reason else found[position])
    return predictions


def _spans_or_tags(pairing: Pairing, how: Fitting) -> dict[int, list[Annotation]]:
    gold, output = pairing.gold, pairing.output
    if strings := sum(
        span.start == NOWHERE for each in output.records for span in each.annotations
    ):
        output.notes.append(sentences.strings_placed(strings, everywhere=how.strings_everywhere))
    found = {}
    for position, record in pairing.pairs.items():
        record.id, record.text = record.id or gold[position].id, record.text or gold[position].text
        place_strings(record, output.ledger, everywhere=how.strings_everywhere)
        found[position] = record.annotations
        if record.text != gold[position].text:
            moved = Transfer([record], [gold[position]], output.ledger).annotations()
            found[position] = moved.get(0, [])
    with_text = [record for record in pairing.unpaired if record.text]
    positions = pairing.unpaired_gold()
    if with_text and positions:
        for record in with_text:
            place_strings(record, output.ledger, everywhere=how.strings_everywhere)
        transfer = Transfer(with_text, [gold[position] for position in positions], output.ledger)
        found |= {positions[n]: spans for n, spans in transfer.annotations().items()}
        pairing.unpaired = [each for each in pairing.unpaired if not each.text]
        pairing.unpaired += transfer.strangers()
    return found


def fit(gold: Sequence[Record], predictions: Predictions, output: Output, how: Fitting) -> None:
    """Give aligned predictions the gold's labels, and the form that the task needs."""
    task = how.task
    if task.numeric:
        _read_numbers(gold, predictions, output, how)
    elif task.has_labels:
        _rename(gold, predictions, output, how)
    for position, (record, annotations) in enumerate(zip(gold, predictions, strict=True)):
        if annotations and not task.keeps_texts_whole:
            predictions[position] = _tidied(record, annotations, output, task)
    if task.level == "span":
        _check_offsets(gold, predictions, output)
    elif task.level == "token":
        _keep_whole_words(gold, predictions, output)


def require_shared_labels(
    gold: Sequence[Record], labels: Sequence[str], name: str, how: Fitting
) -> None:
    """Refuse a model none of whose labels is the gold's, before it has run for minutes."""
    if how.task.has_labels and not how.task.numeric:
        _rename(gold, [[Annotation(label) for label in labels]], Output(name, []), how)


def _rename(gold: Sequence[Record], predictions: Predictions, output: Output, how: Fitting) -> None:
    given = Counter(each.label for annotations in predictions for each in annotations or ())
    wanted = Counter(each.label for record in gold for each in record.annotations)
    new_names = label_map(given, how.rename)
    if changed := {old: new for old, new in new_names.items() if old != new}:
        output.notes.append(sentences.labels_renamed(changed))
    if unused := [old for old in how.rename if spelling_key(old) not in map(spelling_key, given)]:
        output.notes.append(sentences.renames_unused(unused))
    if how.only:
        keys = set(map(spelling_key, how.only))
        new_names = {
            old: new if spelling_key(new) in keys else "" for old, new in new_names.items()
        }
    renamed = Counter(new for new in new_names.values() if new)
    try:
        spelling = {} if how.task.keeps_case else one_spelling(wanted, renamed, [])
    except InputError as error:
        remedy = "--rename-predicted OLD=NEW gives a predicted label the gold's name."
        raise InputError(f"{output.name}: {error.problem}", remedy) from None
    if joined := {old: new for old, new in spelling.items() if old != new}:
        output.notes.append(auditing.label_spellings_joined(joined))
    for position, annotations in enumerate(predictions):
        if annotations is not None:
            named = ((each, new_names[each.label]) for each in annotations)
            predictions[position] = [
                replace(each, label=spelling.get(new, new)) for each, new in named if new
            ]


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
        return [max(scores, key=scores.__getitem__, default=NO_PREDICTION)]
    return [label for label, score in scores.items() if score >= 0.5]


def _read_numbers(
    gold: Sequence[Record], predictions: Predictions, output: Output, how: Fitting
) -> None:
    """Read the predicted numbers. The gold's median stands in for one that is missing."""
    numbers = parse_numbers({each[0].label for each in predictions if each}, how.decimal)
    middle = median(float(record.annotations[0].label) for record in gold)
    if not all(predictions):
        output.notes.append(sentences.median_stands_in(middle))
    with Faults() as faults:
        for position, annotations in enumerate(predictions):
            number = numbers.get(annotations[0].label) if annotations else middle
            if annotations and number is None:
                problem = f"For {gold[position].id!r}, {annotations[0].label!r} is no number."
                faults.add(InputError(problem, "Correct it, or leave it empty.", file=output.name))
            predictions[position] = [Annotation(repr(number))]


def _tidied(
    gold: Record, annotations: list[Annotation], output: Output, task: Task
) -> list[Annotation]:
    record = replace(gold, annotations=[each for each in annotations if each.start != NOWHERE])
    tidy_annotations(record, task, output.ledger)
    if task.exclusive:
        flatten(record, output.ledger)
    return record.annotations + [each for each in annotations if each.start == NOWHERE]


def _check_offsets(gold: Sequence[Record], predictions: Predictions, output: Output) -> None:
    def share_inside_words(annotations: Sequence[Sequence[Annotation] | None]) -> float:
        inside = [
            cuts_word(record.text, span.start) or cuts_word(record.text, span.end)
            for record, spans in zip(gold, annotations, strict=True)
            for span in spans or ()
            if span.start != NOWHERE
        ]
        return sum(inside) / max(1, len(inside))

    share = share_inside_words(predictions)
    if share > _MOST_INSIDE_WORDS + share_inside_words([record.annotations for record in gold]):
        output.notes.append(sentences.offsets_cut_words(share))


def _keep_whole_words(gold: Sequence[Record], predictions: Predictions, output: Output) -> None:
    """Keep the tags that are on exactly one gold word."""
    untagged = 0
    for position, (record, tags) in enumerate(zip(gold, predictions, strict=True)):
        if tags is not None:
            words = {(word.start, word.end) for word in record.annotations}
            kept = predictions[position] = [tag for tag in tags if (tag.start, tag.end) in words]
            untagged += len(words) - len(kept)
    if untagged:
        output.notes.append(sentences.words_without_tag(untagged))
