"""The tables on whole texts: each held-out prediction, and the passages that the model goes by."""

import heapq
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from spacy.training import Example

from ..schema import VALUE_KEY, meta_of
from ..tasks import Task
from ..text.books import passages_of

Row = dict[str, Any]

_PASSAGES_EACH_WAY = 3
_LONGEST_QUOTE = 4000
_OWN_COLUMNS = ("id", "unit", "gold", "prediction", "low", "high")


def prediction_rows(examples: Sequence[Example], task: Task, groups: Sequence[str]) -> list[Row]:
    """List the rows of predictions.csv."""
    labels = sorted({label for example in examples for label in example.predicted.cats})
    rows = []
    for example in examples:
        gold, predicted = example.reference, example.predicted
        row = {name: gold.user_data.get(name, "") for name in ("id", "unit")}
        for name in groups:
            row[f"meta.{name}" if name in _OWN_COLUMNS else name] = meta_of(gold).get(name, "")
        if task.numeric:
            low, high = predicted.user_data.get("interval", ("", ""))
            row |= {"gold": gold.cats[VALUE_KEY], "prediction": predicted.cats[VALUE_KEY]}
            row |= {"low": low, "high": high}
        else:
            row["gold"], row["prediction"] = ("; ".join(task.labels(d)) for d in (gold, predicted))
            row |= {f"p({label})": round(predicted.cats.get(label, 0.0), 6) for label in labels}
        rows.append(row)
    return rows


class _Passage(NamedTuple):
    example: Example
    start: int
    text: str
    cats: dict[str, float]


def _passages(example: Example) -> list[_Passage]:
    doc = example.predicted
    book = doc.user_data.get("book", {})
    if "cats" not in book:
        return [_Passage(example, 0, doc.text[:_LONGEST_QUOTE], doc.cats)]
    pairs = zip(passages_of(doc.text, book), book["cats"], strict=True)
    return [_Passage(example, start, text, cats) for (start, text), cats in pairs]


def passage_rows(examples: Sequence[Example], task: Task) -> list[Row]:
    """List the rows of passages.csv: for each label, and then for each misjudged book."""
    texts = [_passages(example) for example in examples]
    labels = sorted({label for example in examples for label in example.predicted.cats})
    rows = [row for label in labels for row in _extremes("label", label, texts, task)]
    for passages in texts:
        for label in _misjudged_labels(passages[0].example, task) if len(passages) > 1 else ():
            rows += _extremes("misjudged", label, [[passage] for passage in passages], task)
    return rows


def _misjudged_labels(example: Example, task: Task) -> list[str]:
    """List the labels that a book was wrongly given or, failing those, that it was not given."""
    gold, predicted = example.reference, example.predicted
    if task.numeric:
        low, high = predicted.user_data.get("interval", (1, 0))
        return [] if low <= gold.cats[VALUE_KEY] <= high else [VALUE_KEY]
    has, given = task.labels(gold), task.labels(predicted)
    wrong = [
        label for label in given if label not in has and (task.exclusive or label in gold.cats)
    ]
    missed = [label for label in has if label not in given and label in predicted.cats]
    return wrong or missed


def _extremes(
    kind: str, label: str, texts: Sequence[Sequence[_Passage]], task: Task
) -> Iterator[Row]:
    """Yield the passages that speak most for a label and against it, one from a text at most."""
    scored = [passages for passages in texts if label in passages[0].cats]
    count = min(_PASSAGES_EACH_WAY, max(1, len(scored) // 2))
    for direction, sign in (("for", 1), ("against", -1)):

        def strength(passage: _Passage, sign: int = sign) -> float:
            return sign * passage.cats[label]

        best = (max(passages, key=strength) for passages in scored)
        for example, start, text, cats in heapq.nlargest(count, best, key=strength):
            gold = example.reference
            yield {
                "kind": kind,
                "label": label,
                "direction": direction,
                "score": round(cats[label], 4),
                "id": gold.user_data.get("id", ""),
                "gold": gold.cats[VALUE_KEY] if task.numeric else "; ".join(task.labels(gold)),
                "start": start,
                "text": text.strip()[:_LONGEST_QUOTE],
            }
