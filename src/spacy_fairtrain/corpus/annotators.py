"""One document from several people's copies of it, and how far those people agree."""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations
from statistics import median
from typing import Any

import numpy as np

from ..tasks import DOCUMENT_TASKS
from .ledger import Ledger
from .records import Annotation, Record


def merge_copies(records: Sequence[Record], task: str, ledger: Ledger) -> list[Record]:
    """The curated copy wins. Otherwise the majority does, and the first annotator breaks ties."""
    documents = _group_copies(records)
    by_annotators = [[copy for copy in copies if not copy.curated] for copies in documents]
    ledger.agreement = agreement([copies for copies in by_annotators if len(copies) > 1], task)
    return [copies[0] if len(copies) == 1 else _merge(copies, task, ledger) for copies in documents]


def _group_copies(records: Sequence[Record]) -> list[list[Record]]:
    """Copies share their text. The same text twice from one annotator is two documents."""
    documents: dict[tuple[str, str, int], list[Record]] = {}
    turns: Counter[tuple[str, str, str, bool]] = Counter()
    for record in records:
        turn = (record.text, record.split, record.annotator, record.curated)
        turns[turn] += 1
        documents.setdefault((record.text, record.split, turns[turn]), []).append(record)
    return list(documents.values())


def _key(annotation: Annotation) -> tuple[int, int, str]:
    return annotation.start, annotation.end, annotation.label


def _merge(copies: list[Record], task: str, ledger: Ledger) -> Record:
    curated = next((copy for copy in copies if copy.curated), None)
    winners = curated.annotations if curated else _majority(copies, task)
    kept, agreed = set(map(id, winners)), set(map(_key, winners))
    for copy in copies:
        for annotation in copy.annotations:
            if id(annotation) not in kept:
                reason = (
                    "another annotator made the same annotation"
                    if _key(annotation) in agreed
                    else "the other annotators outvoted it"
                )
                ledger.leave_out(
                    copy, annotation, "the curated copy takes its place" if curated else reason
                )
    merged = curated or copies[0]
    if not curated and merged.rejected_labels is not None:
        decided = {label for copy in copies for label in _decisions(copy, [])}
        merged.rejected_labels = sorted(decided - {winner.label for winner in winners})
    merged.annotations = sorted(winners, key=lambda a: (a.start, -a.end))
    return merged


def _majority(copies: list[Record], task: str) -> list[Annotation]:
    votes: dict[tuple[int, int, str], list[Annotation]] = {}
    for copy in copies:
        for annotation in copy.annotations:
            votes.setdefault(_key(annotation), []).append(annotation)
    if task == "regression":
        first = copies[0].annotations[0]
        middle = repr(median(float(copy.annotations[0].label) for copy in copies))
        if middle != first.label:
            first.label = middle
            first.repairs.append("the annotators' median was taken")
        return [first]
    if task in ("textcat", "tagger"):  # one label for each text or word
        best: dict[int, list[Annotation]] = {}
        for (start, _, _), same in votes.items():
            best[start] = max(best.get(start, []), same, key=len)
        return [same[0] for same in best.values()]
    winners = []
    for (_, _, label), same in votes.items():
        voters = [c for c in copies if c.rejected_labels is None or label in _decisions(c, [])]
        tie_won = 2 * len(same) == len(voters) and any(same[0] is a for a in voters[0].annotations)
        if 2 * len(same) > len(voters) or tie_won:
            winners.append(same[0])
    return winners


def _decisions(copy: Record, labels: Sequence[str]) -> dict[str, bool]:
    rejected = labels if copy.rejected_labels is None else copy.rejected_labels
    return dict.fromkeys(rejected, False) | {
        annotation.label: True for annotation in copy.annotations
    }


def agreement(documents: list[list[Record]], task: str) -> dict[str, Any] | None:
    if not documents:
        return None
    if task not in DOCUMENT_TASKS:
        pairs = [
            pair
            for copies in documents
            for pair in combinations((set(map(_key, c.annotations)) for c in copies), 2)
        ]
        total = sum(len(first) + len(second) for first, second in pairs)
        value = 2 * sum(len(first & second) for first, second in pairs) / total if total else None
        return {"measure": "pairwise F", "value": value, "documents": len(documents)}
    items: list[list[Any]] = []
    if task == "textcat_multilabel":
        labels = sorted(
            {label for copies in documents for copy in copies for label in _decisions(copy, [])}
        )
        for copies in documents:
            decided = [_decisions(copy, labels) for copy in copies]
            items += [
                [decisions[label] for decisions in decided if label in decisions]
                for label in labels
            ]
    else:
        kind = float if task == "regression" else str
        items = [[kind(copy.annotations[0].label) for copy in copies] for copies in documents]
    value = krippendorff_alpha(items, interval=task == "regression")
    return {"measure": "Krippendorff's alpha", "value": value, "documents": len(documents)}


def krippendorff_alpha(items: Sequence[Sequence[Any]], *, interval: bool = False) -> float | None:
    """Each item lists the values that it was given. None if all values are the same."""

    def disagreement(values: Sequence[Any]) -> float:
        """Summed over ordered pairs, and divided by one less than the number of values."""
        size = len(values)
        if interval:
            return 2 * size**2 * float(np.var(values)) / (size - 1)
        return (size**2 - sum(count**2 for count in Counter(values).values())) / (size - 1)

    paired = [values for values in items if len(values) > 1]
    expected = disagreement([value for values in paired for value in values]) if paired else 0
    return 1 - sum(map(disagreement, paired)) / expected if expected else None
