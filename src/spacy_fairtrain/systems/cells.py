"""One prediction, in the shapes in which scripts and language models write it down."""

import ast
import json
import re
from collections.abc import Mapping
from typing import Any

from ..corpus.readers.json_rows import as_text
from ..corpus.records import Annotation, Record
from ..tasks import Task
from ..values import find_any_name, split_labels
from .letters import NOWHERE

SPAN_LISTS = ("entities", "spans", "ents", "named_entities", "annotations")
SPAN_WORDS = ("text", "mention", "entity", "name", "word", "span", "string")
SPAN_LABELS = ("label", "type", "entity_group", "entity_type", "tag", "category", "entity")
TEXT_KEYS = (
    *("prediction_text", "answer", "generated_text", "translation_text", "summary_text", "text"),
)
_FENCED = re.compile(r"```\w*\s*(.*?)```", re.DOTALL)
_UNREADABLE = "the prediction is no readable list of entities, and counts as missing"


def read_cell(record: Record, value: Any, task: Task) -> None:
    """Put a prediction on its record, or mark the record as unusable."""
    if value is None:
        record.unusable = "the prediction is null, and counts as missing"
    elif task.level == "span":
        _read_spans(record, value)
    elif not task.has_labels:
        record.annotations = [Annotation("", quote=_text_in(record, value))]
    else:
        record.annotations = _classes_in(record, value, task)
        if task.exclusive and not record.annotations:
            record.unusable = "the prediction is empty, and counts as missing"


def _parsed(text: str) -> Any:
    """Read JSON, even in a chat model's code fence, or a list as pandas writes it. Else None."""
    fenced = _FENCED.search(text)
    for parse in (json.loads, ast.literal_eval):
        try:
            return parse((fenced[1] if fenced else text).strip())
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
    return None


def _text_in(record: Record, value: Any) -> str:
    if isinstance(value, list):  # the best of several comes first
        return _text_in(record, value[0]) if value else ""
    if isinstance(value, dict):
        if (key := find_any_name(TEXT_KEYS, value)) is None:
            raise record.error(f"{str(value)[:80]} holds no text.")
        return _text_in(record, value[key])
    return as_text(value)


def _classes_in(record: Record, value: Any, task: Task) -> list[Annotation]:
    if isinstance(value, str) and value.lstrip()[:1] in ("[", "{"):
        value = value if (parsed := _parsed(value)) is None else parsed
    if isinstance(value, dict) and "label" in value:
        value = [value]
    if isinstance(value, list) and value and all(_has_label(item) for item in value):
        # The probability of one class alone says too little of the others to be scored.
        scores = {as_text(item["label"]): item.get("score") for item in value}
        value = scores if len(scores) > 1 and None not in scores.values() else list(scores)
    if isinstance(value, dict):
        if not all(isinstance(score, int | float) and 0 <= score <= 1 for score in value.values()):
            raise record.error(
                f"{str(value)[:80]} gives no probability, from 0 to 1, for each class."
            )
        return [Annotation(str(label), score=float(score)) for label, score in value.items()]
    if isinstance(value, list):
        labels = [as_text(label) for label in value]
    else:
        labels = [as_text(value)] if task.exclusive else split_labels(as_text(value))
    if task.exclusive and len(labels) > 1:
        raise record.error(
            f"{str(value)[:80]} is several labels.", "Keep one, or choose textcat_multilabel."
        )
    return [Annotation(label.strip()) for label in labels if label.strip()]


def _has_label(item: object) -> bool:
    return isinstance(item, dict) and "label" in item


def _read_spans(record: Record, value: Any) -> None:
    is_raw = isinstance(value, str)
    if is_raw:
        value = _parsed(value) if value.strip() else []
    if isinstance(value, dict) and (key := find_any_name(SPAN_LISTS, value)):
        value = value[key]
    items = _span_items(value)
    spans = [span_in(item) for item in items or ()]
    if items is not None and None not in spans:
        record.annotations = [span for span in spans if span]
    elif is_raw:  # a model's own reply, for whose form the model is to blame
        record.unusable = _UNREADABLE
    else:
        raise record.error(
            f"{str(items[spans.index(None)] if items else value)[:80]} is no entity.",
            'Write a list of {"text": "London", "label": "LOC"}, with or without offsets.',
        )


def _span_items(value: Any) -> list[Any] | None:
    if not isinstance(value, dict):
        return value if isinstance(value, list) else None
    if not all(isinstance(items, list | None) for items in value.values()):
        return None
    # Either the names under each label, or spaCy's groups of spans.
    return [
        [item, label] if isinstance(item, str) else item
        for label, items in value.items()
        for item in items or ()
    ]


def span_in(item: Any) -> Annotation | None:
    """Read [start, end, label], [words, label] or an object with such keys."""
    if isinstance(item, list | tuple) and len(item) in (2, 3):
        keys = ("text", "label") if len(item) == 2 else ("start", "end", "label")
        item = dict(zip(keys, item, strict=True))
    if not isinstance(item, Mapping) or not (label := find_any_name(SPAN_LABELS, item)):
        return None
    words = find_any_name(SPAN_WORDS, [key for key in item if key != label])
    quote = as_text(item[words]).strip() if words else ""
    start, end = (_offset(item, side) for side in ("start", "end"))
    has_offsets = NOWHERE not in (start, end)
    if not isinstance(item[label], str) or not item[label].strip() or not (quote or has_offsets):
        return None
    if has_offsets and words == "word":  # which Hugging Face's pipelines piece together loosely
        quote = ""
    score = item.get("score")
    return Annotation(
        item[label].strip(),
        *((start, end) if has_offsets else (NOWHERE, NOWHERE)),
        quote=quote or None,
        score=float(score) if isinstance(score, int | float) and 0 <= score <= 1 else None,
    )


def _offset(item: Mapping[str, Any], side: str) -> int:
    key = find_any_name((side, f"{side}_offset", f"{side}_char"), item)
    digits = as_text(item[key]).strip().removesuffix(".0") if key else ""
    return int(digits) if digits.isdecimal() and len(digits) < 13 else NOWHERE
