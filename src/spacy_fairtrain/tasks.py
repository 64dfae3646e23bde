"""The tasks, and where each keeps its annotations on a Doc."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from .errors import unknown

if TYPE_CHECKING:
    from spacy.tokens import Doc, Span

SPAN_TASKS = ("ner", "spancat")
CLASS_TASKS = ("textcat", "textcat_multilabel")
DOCUMENT_TASKS = (*CLASS_TASKS, "regression")
TASKS = (*SPAN_TASKS, *CLASS_TASKS, "tagger", "regression")

SPANS_KEY = "sc"
VALUE_KEY = "value"
"""A regression's number is `doc.cats["value"]`, since cats survive every way of storing a Doc."""

SCORE_KEYS = {
    "ner": "ents_f",
    "spancat": f"spans_{SPANS_KEY}_f",
    "textcat": "cats_macro_f",
    "textcat_multilabel": "cats_macro_f",
    "tagger": "tag_acc",
    "regression": "r2",
}
"""The spaCy score by which a run is judged."""


def check_task(task: str) -> str:
    if task not in TASKS:
        raise unknown("task", task, TASKS)
    return task


def spans_of(doc: "Doc", task: str, spans_key: str = SPANS_KEY) -> list["Span"]:
    return list(doc.ents if task == "ner" else doc.spans.get(spans_key, []))


def span_scores(doc: "Doc", spans_key: str = SPANS_KEY) -> dict[tuple[int, int, str], float]:
    """The model's probabilities, if it gave any, by first token, end token and label."""
    if spans_key not in doc.spans or "scores" not in doc.spans[spans_key].attrs:
        return {}
    group = doc.spans[spans_key]
    scored = zip(group, group.attrs["scores"], strict=True)
    return {(span.start, span.end, span.label_): float(score) for span, score in scored}


def classes_of(doc: "Doc", task: str) -> list[str]:
    """The classes that a Doc has or is given: the likeliest one, or all from 0.5 upward."""
    if task == "textcat":
        return [max(doc.cats, key=doc.cats.__getitem__)] if doc.cats else []
    return sorted(label for label, score in doc.cats.items() if score >= 0.5)


def labels_of(doc: "Doc", task: str) -> list[str]:
    """One label for each annotation on a Doc."""
    if task in SPAN_TASKS:
        return [span.label_ for span in spans_of(doc, task)]
    if task == "tagger":
        return [token.tag_ for token in doc if token.tag]
    return classes_of(doc, task) if task in CLASS_TASKS else []


def meta_of(doc: "Doc") -> dict[str, str]:
    meta: dict[str, str] = doc.user_data.get("meta", {})
    return meta


def is_person(label: str, person_labels: Sequence[str] = ()) -> bool:
    usual = ("per", "pers", "person", "persname")
    return label in person_labels if person_labels else label.lower() in usual


def span_key(span: "Span") -> str:
    """The key of a span in `doc.user_data["span_attributes"]`."""
    return f"{span.start}:{span.end}:{span.label_}"
