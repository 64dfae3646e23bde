"""Every disagreement between the gold annotation and the model, with its context."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from ..bins import MISSING
from ..tasks import SPAN_TASKS, VALUE_KEY, classes_of, meta_of
from ..values import find_name
from .counters import tag_pairs
from .matching import Mention, match_spans

if TYPE_CHECKING:
    from spacy.tokens import Doc
    from spacy.training import Example

COLUMNS = (
    "document", "kind", "gold_label", "predicted_label", "confidence", "gold_text",
    "predicted_text", "gold_start", "gold_end", "predicted_start", "predicted_end", "context",
    "context_start",
)  # fmt: skip
GROUP_PREFIX = "group: "
_CONTEXT_TOKENS = 16
_OPENING = 4000

Row = dict[str, Any]


def list_mistakes(
    examples: Sequence["Example"], task: str, groups: Sequence[str], matching: str = "exact"
) -> list[Row]:
    """The most confident first. For regression, the confidence is the size of the error."""
    rows = []
    for number, example in enumerate(examples, 1):
        doc, meta = example.reference, meta_of(example.reference)
        shared = {"document": doc.user_data.get("id", number)}
        shared |= {
            GROUP_PREFIX + name: meta.get(find_name(name, meta) or "") or MISSING for name in groups
        }
        rows += [
            dict.fromkeys(COLUMNS, "") | shared | row
            for row in _of_example(example, task, matching)
        ]
    return sorted(rows, key=lambda row: -(row["confidence"] or 0))


def _of_example(example: "Example", task: str, matching: str) -> Iterator[Row]:
    doc = example.reference
    if task in SPAN_TASKS:
        match = match_spans(example, task, matching=matching)
        misses = match.misses()
        for gold, kind, near in misses:
            yield _placed(doc, kind, gold, *(near or (None, None)))
        explained = [near for _, _, near in misses]
        yield from (
            _placed(doc, "false_hit", None, *false)
            for false in match.false
            if false not in explained
        )
    elif task == "tagger":
        for at, gold_tag, tag in tag_pairs(example):
            if gold_tag != tag:
                yield _placed(
                    doc,
                    "wrong_label",
                    Mention(at, at + 1, gold_tag),
                    Mention(at, at + 1, tag),
                    None,
                )
    else:
        yield from (
            row | {"context": doc.text[:_OPENING], "context_start": 0}
            for row in _of_text(doc, example.predicted, task)
        )


def _of_text(gold: "Doc", predicted: "Doc", task: str) -> Iterator[Row]:
    if task == "regression":
        truth, guess = gold.cats[VALUE_KEY], predicted.cats[VALUE_KEY]
        if truth != guess:
            yield {
                "kind": "too_high" if guess > truth else "too_low",
                "gold_label": truth,
                "predicted_label": round(guess, 4),
                "confidence": abs(guess - truth),
            }
        return
    has, given = classes_of(gold, task), classes_of(predicted, task)
    if task == "textcat":
        if has != given:
            yield {
                "kind": "wrong_label",
                "gold_label": has[0],
                "predicted_label": given[0],
                "confidence": predicted.cats[given[0]],
            }
        return
    for label in gold.cats:
        if label in has and label not in given:
            yield {
                "kind": "untagged",
                "gold_label": label,
                "confidence": 1 - predicted.cats.get(label, 0),
            }
        elif label in given and label not in has:
            yield {
                "kind": "false_hit",
                "predicted_label": label,
                "confidence": predicted.cats[label],
            }


def _placed(
    doc: "Doc",
    kind: str,
    gold: Mention | None,
    predicted: Mention | None,
    score: float | None,
) -> Row:
    offset = doc.user_data.get("offset", 0)
    row: Row = {"kind": kind, "confidence": "" if score is None else score}
    edges = []
    for side, mention in (("gold", gold), ("predicted", predicted)):
        if mention:
            span = doc[mention.start : mention.end]
            edges += [span.start, span.end]
            row |= {
                f"{side}_label": mention.label,
                f"{side}_text": span.text,
                f"{side}_start": offset + span.start_char,
                f"{side}_end": offset + span.end_char,
            }
    around = doc[max(0, min(edges) - _CONTEXT_TOKENS) : max(edges) + _CONTEXT_TOKENS]
    return row | {"context": around.text, "context_start": offset + around.start_char}
