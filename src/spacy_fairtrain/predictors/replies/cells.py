"""One prediction, in the shapes in which scripts and language models write it down."""

import json
import re
from collections.abc import Mapping
from typing import Any

from ...copies.character_alignment import NOWHERE
from ...corpus.readers.json_rows import as_text
from ...corpus.records import Annotation, Record
from ...fields.values import find_any_name
from ...tasks import Task
from ...text.replies import ANSWER_KEYS, REMARK_KEYS, json_values, without_reasoning

SPAN_LISTS = ("entities", "spans", "ents", "named_entities", "annotations", "extractions")
SPAN_WORDS = ("text", "mention", "entity", "name", "word", "span", "string", "extraction_text")
SPAN_LABELS = (
    *("label", "type", "entity_group", "entity_type", "tag", "category", "extraction_class"),
    "entity",
)
TEXT_KEYS = (
    *("prediction_text", "answer", "generated_text", "translation_text", "summary_text", "text"),
)
_ANSWER_LINE = re.compile(r"(?im)^[*_]*(?:final )?answer[*_]*:[*_]*[ \t]*(.*)\Z")
_LOOSELY_PLACED = ("match_fuzzy", "match_lesser", "match_greater")
_UNREADABLE = "the prediction is no readable list of entities, and counts as missing"


def read_cell(record: Record, value: Any, task: Task) -> None:
    """Put a prediction on its record, or mark the record as unusable."""
    if value is None:
        record.unusable = "the prediction is null, and counts as missing"
    elif isinstance(value, str) and (value := without_reasoning(value)) is None:
        record.unusable = "the reply broke off in its reasoning, and counts as missing"
    elif task.level == "span":
        _read_spans(record, value)
    elif not task.has_labels:
        value = _answer_in(value) if task.takes("question") else value
        record.annotations = [Annotation("", quote=_text_in(record, value))]
    else:
        record.annotations = _classes_in(record, value, task)
        if task.exclusive and not record.annotations:
            record.unusable = "the prediction is empty, and counts as missing"


def _answer_in(reply: Any) -> Any:
    """Take an answer out of a reply's JSON, or from its last line if that says "Answer:"."""
    if not isinstance(reply, str):
        return reply
    for value in json_values(reply)[-1:]:
        if isinstance(value, dict) and find_any_name(TEXT_KEYS, map(str, value)):
            return {str(key): inner for key, inner in value.items()}
    announced = _ANSWER_LINE.search(reply.strip())
    return announced[1] if announced else reply


def _text_in(record: Record, value: Any) -> str:
    if isinstance(value, list):  # the best of several comes first
        return _text_in(record, value[0]) if value else ""
    if isinstance(value, dict):
        if (key := find_any_name(TEXT_KEYS, value)) is None:
            raise record.error(f"{str(value)[:80]} holds no text.")
        return _text_in(record, value[key])
    return as_text(value)


def _classes_in(record: Record, value: Any, task: Task) -> list[Annotation]:
    """Read probabilities. Anything else stays a reply, until the gold's labels are known."""
    is_raw = isinstance(value, str)
    scores = (
        None if task.numeric else _scores_in([None, *json_values(value)][-1] if is_raw else value)
    )
    if scores and all(0 <= score <= 1 for score in scores.values()):
        return [Annotation(label, score=float(score)) for label, score in scores.items()]
    if scores and not is_raw:
        raise record.error(f"{str(value)[:80]} gives no probability, from 0 to 1, for each class.")
    if task.exclusive and isinstance(value, list) and len(value) > 1:
        raise record.error(
            f"{str(value)[:80]} is several labels.", "Keep one, or choose textcat_multilabel."
        )
    items = value if isinstance(value, list) else [value] if value != {} else []
    replies = (
        json.dumps(item, ensure_ascii=False) if isinstance(item, dict) else as_text(item).strip()
        for item in items
    )
    return [Annotation(reply) for reply in replies if reply]


def _scores_in(value: Any) -> dict[str, float] | None:
    # The probability of one class alone says too little of the others to be scored.
    if isinstance(value, list) and len(value) > 1 and all(map(_has_label, value)):
        value = {as_text(item["label"]): item.get("score") for item in value}
    elif not isinstance(value, dict) or set(value) <= {*ANSWER_KEYS, "score", "confidence"}:
        return None
    are_numbers = all(isinstance(score, int | float) for score in value.values())
    return {str(label): score for label, score in value.items()} if are_numbers else None


def _has_label(item: object) -> bool:
    return isinstance(item, dict) and "label" in item


def _read_spans(record: Record, value: Any) -> None:
    is_raw = isinstance(value, str)
    items = _items_in_reply(value) if is_raw else _span_items(value)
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


def _items_in_reply(reply: str) -> list[Any] | None:
    """Find the last list of entities. If it is broken, an earlier draft does not stand in."""
    values = json_values(reply)
    if not reply.strip() or (values and all(isinstance(v, dict) and span_in(v) for v in values)):
        return values  # an object for each entity, with no list around them
    for value in reversed(values):
        items = _span_items(value)
        if value is None or items == [] or any(map(span_in, items or ())):
            return items
    return None


def _span_items(value: Any) -> list[Any] | None:
    if isinstance(value, dict):
        value = {str(key): items for key, items in value.items()}
        if key := find_any_name(SPAN_LISTS, value):
            value = value[key]
    if not isinstance(value, dict):
        return value if isinstance(value, list) else None
    lists = {label: items for label, items in value.items() if label.lower() not in REMARK_KEYS}
    if not all(isinstance(items, list | None) for items in lists.values()):
        return None
    # Either the names under each label, or spaCy's groups of spans.
    return [
        [item, label] if isinstance(item, str) else item
        for label, items in lists.items()
        for item in items or ()
    ]


def span_in(item: Any) -> Annotation | None:
    """Read [start, end, label], [words, label] or an object with such keys."""
    if isinstance(item, list | tuple) and len(item) in (2, 3):
        keys = ("text", "label") if len(item) == 2 else ("start", "end", "label")
        item = dict(zip(keys, item, strict=True))
    if not isinstance(item, Mapping) or not all(isinstance(key, str) for key in item):
        return None
    if not (label := find_any_name(SPAN_LABELS, item)):
        return None
    if isinstance(item.get("char_interval"), dict):  # LangExtract's
        item = {**item, **item["char_interval"]}
    words = find_any_name(SPAN_WORDS, [key for key in item if key != label])
    quote = as_text(item[words]).strip() if words else ""
    start, end = (_offset(item, side) for side in ("start", "end"))
    has_offsets = NOWHERE not in (start, end)
    if not isinstance(item[label], str) or not item[label].strip() or not (quote or has_offsets):
        return None
    # Hugging Face's pipelines piece a word together loosely, and LangExtract places one loosely.
    if has_offsets and (words == "word" or item.get("alignment_status") in _LOOSELY_PLACED):
        quote = ""
    score = item.get("score")
    return Annotation(
        item[label].strip(),
        *((start, end) if has_offsets else (NOWHERE, NOWHERE)),
        quote=quote or None,
        score=float(score) if isinstance(score, int | float) and 0 <= score <= 1 else None,
    )


def _offset(item: Mapping[str, Any], side: str) -> int:
    key = find_any_name((side, f"{side}_offset", f"{side}_char", f"{side}_pos"), item)
    digits = as_text(item[key]).strip().removesuffix(".0") if key else ""
    return int(digits) if digits.isdecimal() and len(digits) < 13 else NOWHERE
