"""The methods on the task and the corpus: what was read, what was left out, and why."""

from collections.abc import Mapping
from typing import Any

from ...display.formatting import counted
from ...text.books import PASSAGE_WORDS
from ..subject import in_words
from .events import Events, Section, quoted, were

section = Section()

_MOST_CHANGES = 6
_OTHER = "for other reasons"
_WHY_DOCUMENTS = {
    "no_text": "without text",
    "no_label": "without a label",
    "label_dropped": "whose label we dropped",
    "unclear_date": "whose date is unknown or too vague",
    "unusable": "that the files mark as skipped or that are otherwise unusable",
    "unfinished": "whose annotation seemed unfinished",
    "replaced": "with unchecked labels, of which there is a checked copy",
    "unfit_reply": "whose unchecked label is none of ours",
}
_WHY_ANNOTATIONS = {
    "overlap": "that lay within or overlapped a span at least as long",
    "label_dropped": "whose label we dropped",
    "with_document": "in texts or versions that were left out",
    "repeated": "that repeated another",
    "empty_span": "that held no text",
    "unread": "that could not be placed in the text as we read it",
    "second_copy": "that a second annotator had made too",
    "outvoted": "that were outvoted or overruled",
    "unfit_reply": "that were unchecked and fit none of our labels",
    "review": "that a review corrected or repeated",
}


@section.tells("about.task")
def _task(_: str, events: Events) -> str:
    subject = events.subject
    who = "model" if "training.model" in events else "system"
    labels = subject.labels_sentence(described=True)
    return f"The task is {events.task.kind_words}: the {who} {subject.does}. {labels}".strip()


@section.tells("about.system")
def _system(names: tuple[str, str], _: Events) -> str:
    return "We audited the predictions of “{}” against {}.".format(*names)


@section.tells("about.title")
def _title(title: str, events: Events) -> str:
    credit = events.get("about.credit")
    return f"The corpus is {title} [{credit}]." if credit else f"The corpus is {title}."


@section.tells("about.credit")
def _credit(credit: str, events: Events) -> str:
    return "" if "about.title" in events else f"The corpus is from {credit.rstrip('.')}."


section.tells("about.note")(lambda note, _: " ".join(note.split()))


@section.tells("conversion.label_field")
def _label_field(field: str, events: Events) -> str:
    what = f"{events.subject.noun}s" if events.task.numeric else "labels"
    where = "names of the folders" if field == "folder" else f"field “{field}”"
    return f"The {what} were read from the {where}."


@section.tells("conversion.label_map")
def _label_map(label_map: Mapping[str, str], events: Events) -> str:
    sources: dict[str, list[str]] = {}
    for old, new in sorted(label_map.items()):
        sources.setdefault(new, []).append(old)
    dropped = sources.pop("", [])
    changes = [
        f"merged {quoted(old)} as “{new}”" if old[1:] else f"read {quoted(old)} as “{new}”"
        for new, old in sorted(sources.items(), key=lambda pair: -len(pair[1]))
    ]
    if len(changes) > _MOST_CHANGES:
        changes[_MOST_CHANGES:] = [f"made {len(changes) - _MOST_CHANGES:,} more such changes"]
    if dropped:
        noun = "value" if events.task.numeric else "label"
        changes.append(f"dropped the {noun}{'s' * bool(dropped[1:])} {quoted(dropped)}")
    return f"We {in_words(changes)}."


@section.tells("source.left_out")
def _documents_left_out(causes: Mapping[str, int], events: Events) -> str:
    conditions = events.get("conversion.only", {}).items()
    only = " or ".join(f"whose {name} is not {_either(values)}" for name, values in conditions)
    read = events.get("source.documents", 0) + sum(causes.values())
    words = _WHY_DOCUMENTS | {"only": only}
    if events.task.numeric:
        words |= {"no_label": "without a value", "label_dropped": "whose value we dropped"}
    return _left_out(events.items(read), causes, words)


def _either(values: list[str]) -> str:
    return f"one of {quoted(values)}" if values[1:] else quoted(values)


@section.tells("left_out.document")
def _uncounted_documents(count: int, events: Events) -> str:
    """Earlier releases counted each annotator's copy, and recorded no cause."""
    if "conversion.source" in events or "pool.documents" in events:
        return ""
    return f"Reading left out {events.items(count)} or versions of one, which the ledger lists."


@section.tells("left_out.annotation")
def _annotations_left_out(count: int, events: Events) -> str:
    causes = events.get("conversion.annotations_left_out", {"other": count})
    is_one_each = events.task.level == "text" and events.task.exclusive
    if is_one_each:  # told with the documents, or with the annotators
        return ""
    read = events.get("conversion.annotations")["read"]
    return _left_out(counted(read, "annotation"), causes, _WHY_ANNOTATIONS)


def _left_out(read: str, causes: Mapping[str, int], words: Mapping[str, str]) -> str:
    counts: dict[str, int] = {}
    for cause, count in causes.items():
        why = words.get(cause, _OTHER)
        counts[why] = counts.get(why, 0) + count
    opening = f"Of the {read} read, we left out {sum(counts.values()):,}"
    if list(counts) == [_OTHER]:
        return f"{opening}, for reasons that the ledger lists."
    if len(counts) == 1:
        return f"{opening} {next(iter(counts))}."
    return f"{opening}: {in_words([f'{count:,} {why}' for why, count in counts.items()])}."


@section.tells("left_out.file")
def _files(count: int, _: Events) -> str:
    return f"{counted(count, 'file')} beside the corpus's own {were(count)} not read."


@section.tells("left_out.paratext")
def _paratext(_: int, events: Events) -> str:
    count = events.get("source.without_paratext")
    some = f"{count:,} of the {events.item}s read" if count else f"some {events.item}s"
    return f"Front or back matter was cut from {some}."


@section.tells("left_out.text")
def _parts_of_texts(count: int, _: Events) -> str:
    return f"In {counted(count, 'place')}, which the ledger lists, part of a text was left out."


@section.tells("conversion.books")
def _books(books: Mapping[str, int], _: Events) -> str:
    return (
        f"We read {counted(books['books'], 'long text')} as up to {books['most_passages']} evenly "
        f"spread passages each, of about {PASSAGE_WORDS} words: {books['sampled_words']:,} of "
        f"{books['words']:,} words. Each text is scored once, on its passages together."
    )


@section.tells("conversion.documents")
def _size(documents: int, events: Events) -> str:
    tokens = f"{counted(events.get('conversion.words', 0), 'token')} (words and punctuation marks)"
    if "pool.documents" not in events:
        return f"We used {events.items(documents)}, with {tokens}."
    pool: Any = events.get("conversion.pool")
    size = f"{counted(pool['documents'], 'document')} and {counted(pool['words'], 'word')}"
    own = events.get("source.documents")
    parts = f"{events.items(own)} and passages" if own else "passages"
    if "pool.passages" not in events and not own:  # an earlier release: there may be a source
        return f"The labelled data have {tokens}, and draw on a pool of {size}."
    return f"The labelled data have {tokens}: {parts} from a pool of {size}."
