"""Making annotations fit for a task, with every change on record."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache

from ...config.corpus_file import Reading
from ...errors import Faults, InputError, listing
from ...fields.scales import label_numbers
from ...fields.values import (
    common_spellings,
    field_values,
    find_any_name,
    find_name,
    spelling_key,
    split_labels,
    tidy,
)
from ...tasks import Task
from ..codebook import respeller
from ..events import Cause
from ..ledger import OVERLAP, Ledger
from ..readers.options import LABEL_NAMES
from ..records import Annotation, Record
from .metadata import fields_of
from .silver_labels import fold_silver_labels


def take_labels_from_metadata(records: Sequence[Record], settings: Reading) -> str:
    """Make a column, a plain JSON value or a folder's name the class of each record without one.

    Returns the name of that field, if all labels come from it.
    """
    waiting = [record for record in records if not record.labelled and not record.unusable]
    fields = fields_of(waiting)
    field = settings.label or find_any_name((*LABEL_NAMES, "folder"), fields)
    others_have_labels = len(waiting) < len(records)
    if not waiting or (others_have_labels and not find_name(field or "", fields)):
        return ""
    if field is None:
        raise InputError(
            f"Nothing is called 'label'; the columns and fields are {listing(fields)}.",
            "Say which one holds the label, with `label` in the corpus file or with --label.",
            file=waiting[0].file,
        )
    values = field_values([record.meta for record in waiting], field, waiting[0].file)
    for record, value in zip(waiting, values, strict=True):
        if record.unchecked:  # a model's reply is read later, when the labels are known
            labels = [value.strip()]
        else:
            labels = [tidy(value)] if settings.task_kind.exclusive else split_labels(tidy(value))
        record.annotations = [Annotation(label) for label in labels if label]
        record.labelled = bool(record.annotations)
        if not find_name(field, settings.only):  # or `only` could no longer see it
            record.meta.pop(find_name(field, record.meta) or "", None)
    return "" if others_have_labels else field


def rename_answers(
    answers: Sequence[Record], sources: Sequence[Record], settings: Reading, ledger: Ledger
) -> None:
    """Rename the labels of the rounds' answers. Those that the source ends up with stay."""
    ledger.events.label_map |= _respell(answers, settings)
    final = {annotation.label for record in sources for annotation in record.annotations}
    final |= set(filter(None, settings.labels.values()))
    used = {spelling_key(each.label) for record in answers for each in record.annotations}
    used |= {spelling_key(label) for record in answers for label in record.rejected_labels or ()}
    renamed = {
        old: new
        for old, new in settings.labels.items()
        if old not in final and (spelling_key(old) in used or (answers and not sources))
    }
    renamed |= {label: label for label in final if spelling_key(label) in used}
    rename_labels(answers, settings.model_copy(update={"labels": renamed, "codebook": {}}), ledger)


def rename_labels(records: Sequence[Record], settings: Reading, ledger: Ledger) -> None:
    """Apply the label map, and read spellings that differ only in case or spacing as one."""
    fold_silver_labels(records, settings, ledger)
    as_given = {annotation.label for record in records for annotation in record.annotations}
    respelt = _respell(records, settings)
    counts = Counter(annotation.label for record in records for annotation in record.annotations)
    counts.update(label for record in records for label in record.rejected_labels or [])
    loose = {spelling_key(old): new for old, new in settings.labels.items()}
    mapped = {
        label: settings.labels.get(label, loose[spelling_key(label)]) or ""
        for label in counts
        if spelling_key(label) in loose
    }
    for old in settings.labels:
        if spelling_key(old) not in map(spelling_key, mapped):
            ledger.caution("", "setting", old, f"`labels` names {old!r}, which no annotation has")
    if settings.task_kind.keeps_case:
        renamed = {label: tidy(label) for label in counts}
    else:
        targets = {spelling_key(new): new for new in mapped.values()}
        spellings = common_spellings(counts)
        renamed = {label: targets.get(spelling_key(label), spellings[label]) for label in counts}
    renamed |= mapped
    changed = {old: renamed[label] for old, label in respelt.items()}
    changed |= {old: new for old, new in mapped.items() if old != new}
    joined = {new: new for new in changed.values() if new in as_given and new not in changed}
    ledger.events.label_map |= changed | joined

    def rename(annotation: Annotation) -> str:
        old, new = annotation.label, renamed[annotation.label]
        if not new:
            return f"the label map leaves out {old!r}" if old in mapped else "it has no label"
        if new != old:
            how = "mapped to" if old in mapped else "read as"
            annotation.repairs.append(f"the label {old!r} was {how} {new!r}")
            annotation.label = new
        return ""

    for record in records:
        _sift(record, ledger, rename, "label_dropped")
        if record.rejected_labels is not None:
            record.rejected_labels = [
                renamed[label] for label in record.rejected_labels if renamed[label]
            ]
    if settings.task_kind.numeric:
        _leave_out_unknown_dates(records, settings, ledger)


def _respell(records: Sequence[Record], settings: Reading) -> dict[str, str]:
    """Read the codebook's other spellings as its labels, and return those that occurred."""
    respell, respelt = cache(respeller(settings)), {}
    for record in records:
        for each in record.annotations:
            if (label := respell(each.label)) != each.label:
                each.repairs.append(f"the codebook reads {each.label!r} as {label!r}")
                respelt[each.label], each.label = label, label
        if record.rejected_labels:
            record.rejected_labels = list(map(respell, record.rejected_labels))
    return respelt


def _leave_out_unknown_dates(records: Sequence[Record], settings: Reading, ledger: Ledger) -> None:
    labels = {annotation.label for record in records for annotation in record.annotations}
    _, unknown = label_numbers(sorted(labels), settings.decimal)
    reasons = {label: f"the date {label!r} {reason}" for label, reason in unknown.items()}
    ledger.cautions.update(reasons.values())
    for record in records:
        _sift(record, ledger, lambda annotation: reasons.get(annotation.label, ""), "unclear_date")


def read_numbers(records: Sequence[Record], settings: Reading) -> None:
    labels = {annotation.label for record in records for annotation in record.annotations}
    numbers, _ = label_numbers(sorted(labels), settings.decimal)
    remedy = "Correct it, or leave it out by mapping it to null under `labels`."
    with Faults() as faults:
        for record in records:
            for annotation in record.annotations:
                if annotation.label in numbers:
                    annotation.label = repr(numbers[annotation.label])
                else:
                    problem = f"{annotation.label!r} is no number, and no date within ten years."
                    faults.add(record.error(problem, remedy))


def tidy_annotations(record: Record, task: Task, ledger: Ledger) -> None:
    """Trim the spans, and leave out empty and repeated annotations."""
    seen: dict[tuple[int, int, str], Annotation] = {}

    def is_empty(annotation: Annotation) -> str:
        return "" if task.trim(annotation, record.text) else "the span holds no text"

    def is_repeated(annotation: Annotation) -> str:
        if (first := seen.setdefault(annotation.key, annotation)) is not annotation:
            first.link = first.link or annotation.link
            return "it repeats another annotation"
        return ""

    _sift(record, ledger, is_empty, "empty_span")
    _sift(record, ledger, is_repeated, "repeated")
    record.annotations.sort(key=lambda a: (a.start, -a.end))


def flatten(record: Record, ledger: Ledger) -> None:
    """Keep the longest of spans that overlap, and of equally long ones the first."""
    taken = bytearray(len(record.text))

    def check(span: Annotation) -> str:
        if taken.find(1, span.start, span.end) >= 0:
            return OVERLAP
        taken[span.start : span.end] = b"\1" * (span.end - span.start)
        return ""

    record.annotations.sort(key=lambda span: (span.start - span.end, span.start))
    _sift(record, ledger, check, "overlap")
    record.annotations.sort(key=lambda span: span.start)


def _sift(record: Record, ledger: Ledger, fault: Callable[[Annotation], str], cause: Cause) -> None:
    """Leave out each annotation for which `fault` gives a reason."""
    kept = []
    for annotation in record.annotations:
        if reason := fault(annotation):
            ledger.leave_out(record, annotation, reason, cause)
        else:
            kept.append(annotation)
    if record.annotations and not kept:
        ledger.events.blame(record, cause)
    record.annotations = kept
