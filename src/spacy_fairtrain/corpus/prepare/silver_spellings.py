"""Silver labels as a language model wrote them, read as the labels that they mean."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from ...config.corpus_file import CorpusFile, Reading
from ...errors import listing
from ...fields.values import spelling_key, split_labels
from ...text.label_spellings import LabelFolder, bare, labels_among, numbers_in
from ..ledger import Ledger
from ..records import Annotation, Record

Meanings = dict[str, tuple[list[str], list[str]]]
"""For each reply, the labels that it gives, and what it gives that is no label."""


def fold_silver_labels(records: Sequence[Record], settings: Reading, ledger: Ledger) -> None:
    """Respell the silver labels, and leave out those that fit no label, such as a refusal."""
    task, unchecked = settings.task_kind, [record for record in records if record.unchecked]
    replies = Counter(each.label for record in unchecked for each in record.annotations)
    if not replies or not task.has_labels or task.level == "token":
        return
    meanings = _numbers(replies, settings) if task.numeric else _labels(replies, records, settings)
    unfit = Counter[str]()
    for reply, (_, others) in meanings.items():
        unfit.update(dict.fromkeys((" ".join(other.split()) for other in others), replies[reply]))
    shown = listing((f"{reply[:45]!r} ({times:,})" for reply, times in unfit.most_common()), 5, str)
    reason = f"an unchecked label fits none of the corpus: {shown}; `labels` can map one"
    ledger.cautions.update([reason] if unfit else [])
    for record in unchecked:
        replied, record.annotations = record.annotations, []
        for annotation in replied:
            labels, others = meanings[annotation.label]
            ledger.read += max(1, len(labels) + len(others)) - 1
            record.annotations += [_respelt(annotation, label) for label in labels]
            for other in others or ([] if labels else [annotation.label]):
                why = reason if others else "it says that the text has no label"
                ledger.leave_out(record, replace(annotation, label=other[:80]), why)
        if not record.annotations and any(meanings[each.label][1] for each in replied):
            record.labelled = False  # a refusal does not say that the text has no label


def _respelt(annotation: Annotation, label: str) -> Annotation:
    is_as_given = label in (annotation.label.removesuffix(".0"), *split_labels(annotation.label))
    repairs = [] if is_as_given else [f"a model's spelling was read as {label!r}"]
    return replace(annotation, label=label, repairs=[*annotation.repairs, *repairs])


def _numbers(replies: Mapping[str, int], settings: Reading) -> Meanings:
    mapped = set(map(spelling_key, settings.labels))
    meanings: Meanings = {reply: ([], [reply]) for reply in replies}
    for reply, number in numbers_in(replies, settings.decimal).items():
        # A fraction keeps its decimal mark, which is read with those of the checked numbers.
        meanings[reply] = [str(int(number)) if number.is_integer() else bare(reply)], []
    return meanings | {reply: ([reply], []) for reply in replies if spelling_key(reply) in mapped}


def _labels(replies: Mapping[str, int], records: Sequence[Record], settings: Reading) -> Meanings:
    task = settings.task_kind
    checked = [record for record in records if not record.unchecked]
    known = {each.label for record in checked for each in record.annotations}
    known.update(label for record in checked for label in record.rejected_labels or ())
    if isinstance(settings, CorpusFile):
        known.update(settings.rounds.labels)
    is_complete = task.has_classes and len(known) > 1
    known.update(filter(None, [*settings.labels, *settings.labels.values()]))
    several = task.has_classes and not task.exclusive
    if not is_complete:  # so the replies themselves must tell
        known.update(labels_among(replies, known, several=several))
    folder = LabelFolder(known)
    if several:
        return {reply: folder.several(reply) for reply in replies}
    found = {reply: folder.one(reply) or (not task.has_classes and reply) for reply in replies}
    return {reply: ([label], []) if label else ([], [reply]) for reply, label in found.items()}
