"""Where a Doc keeps the things that spaCy has no attribute for."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from spacy.tokens import Doc, Span

SPANS_KEY = "sc"
VALUE_KEY = "value"
"""A text's number is `doc.cats["value"]`, since cats survive every way of storing a Doc."""
NIL = "NIL"
"""As a span's `kb_id`, says that the name is not in the register. An empty one says nothing."""
LINKS = "links"
"""Among a gold span's attributes, the ids of the entries that it names, if there are several."""
WEIGHT_KEY = "sampling_weight"
ANNOTATORS = "annotators"
"""For a passage from the store, the people whose answers made its annotation."""
UNKNOWN_LABELS = "unknown_labels"
"""The labels that were not on offer for a text, which may or may not have them."""
LABEL_STRATUM = "(label)"
"""Among the attributes that a split balances, stands for the labels."""
_USUAL_PERSON_LABELS = ("per", "pers", "person", "persname")


def meta_of(doc: "Doc") -> dict[str, str]:
    """Return a Doc's metadata, such as its author and year."""
    meta: dict[str, str] = doc.user_data.get("meta", {})
    return meta


def questions_of(doc: "Doc") -> list[str]:
    """Return the questions that are asked of a Doc. A gold Doc has one."""
    return list(doc.user_data.get("questions", []))


def answers_of(doc: "Doc") -> list[dict[str, Any]]:
    """Return a Doc's answers, each with its `question`, `text`, `start`, `end` and `score`.

    The offsets count characters, since an answer need not keep to spaCy's tokens. "No answer" has
    an empty text and offsets of -1. A gold Doc lists every answer that counts as right.
    """
    return list(doc.user_data.get("answers", []))


def move_answers(old: "Doc", new: "Doc") -> None:
    """Keep the answers on their tokens, in a copy of a Doc whose words were changed one by one."""
    if not (answers := answers_of(old)):
        return
    new.user_data["answers"] = []
    for answer in answers:
        if answer["start"] >= 0:
            start, end = (_moved(answer[edge], old, new) for edge in ("start", "end"))
            answer = answer | {"text": new.text[start:end], "start": start, "end": end}
        new.user_data["answers"].append(answer)


def _moved(offset: int, old: "Doc", new: "Doc") -> int:
    token = next((token for token in reversed(old) if token.idx <= offset), old[0])
    twin, within = new[token.i], offset - token.idx
    return twin.idx + (len(twin) if within >= len(token) else min(within, len(twin)))


def drawn(doc: "Doc") -> dict[str, Any]:
    """Return how a round came to offer a passage, or nothing for a Doc from a source."""
    facts: dict[str, Any] = doc.user_data.get("drawn", {})
    return facts


def unknown_labels(doc: "Doc") -> list[str]:
    """Return the labels of which a gold Doc says nothing, since they were not on offer."""
    return list(doc.user_data.get(UNKNOWN_LABELS, ()))


def is_unchecked(doc: "Doc") -> bool:
    """Tell whether a Doc's labels come from a list or a model, and nobody has checked them."""
    return bool(doc.user_data.get("unchecked"))


def is_from_source(doc: "Doc") -> bool:
    """Tell whether a Doc is gold from a source, and so may be put in any set."""
    return not drawn(doc) and not is_unchecked(doc)


def sampling_weight(doc: "Doc") -> float:
    """Return how much of the corpus a test Doc stands for, beside the other test Docs."""
    return float(doc.user_data.get(WEIGHT_KEY, 1))


def sampling_weights(docs: Sequence["Doc"]) -> list[float] | None:
    """Return the Docs' sampling weights, or None if they all count alike.

    Weights hold within one test set. Beside Docs that have none, they are on no common scale.
    """
    weights = [float(doc.user_data[WEIGHT_KEY]) for doc in docs if WEIGHT_KEY in doc.user_data]
    return weights if len(weights) == len(docs) and len(set(weights)) > 1 else None


def span_scores(doc: "Doc", spans_key: str = SPANS_KEY) -> dict[tuple[int, int, str], float]:
    """Return the model's probabilities, if it gave any, by first token, end token and label."""
    if spans_key not in doc.spans or "scores" not in doc.spans[spans_key].attrs:
        return {}
    group = doc.spans[spans_key]
    scored = zip(group, group.attrs["scores"], strict=True)
    return {(span.start, span.end, span.label_): float(score) for span, score in scored}


def span_key(span: "Span") -> str:
    """Return the key of a span in `doc.user_data["span_attributes"]`."""
    return f"{span.start}:{span.end}:{span.label_}"


def links_of(span: "Span") -> list[str]:
    """Return the ids of the entries that a span names. "The Tuppens" may name two."""
    attributes = span.doc.user_data.get("span_attributes", {}).get(span_key(span), {})
    ids: list[str] = attributes.get(LINKS, "").split()
    return ids if span.kb_id_ in ids else [span.kb_id_] * (span.kb_id_ not in ("", NIL))


def is_person(label: str, person_labels: Sequence[str] = ()) -> bool:
    """Tell whether a label is among `person_labels` or, without them, a usual one for persons."""
    if person_labels:
        return label in person_labels
    return label.lower() in _USUAL_PERSON_LABELS
