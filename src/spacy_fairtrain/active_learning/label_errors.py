"""Ranking a passage's annotations by how likely they are wrong, and finding those that it lacks."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from spacy.tokens import Doc

from ..tasks import Task
from ..tasks.annotations import Annotation

_LEAST_FOR_MISSING = 0.3
_FEWEST_OTHERS = 3
_USUAL_SHARE = 0.8


class Suspect(NamedTuple):
    suspicion: float
    """From 0 to 1. It orders the list, and is no probability."""
    kind: str
    """wrong_label, wrong_boundary, superfluous, missing or inconsistent."""
    gold: Annotation | None
    proposal: Annotation | None


def suspect_spans(
    gold: Sequence[Annotation], candidates: Sequence[Annotation], task: Task
) -> Iterator[Suspect]:
    """Set each gold span against the model's likeliest alternative, and yield the missing ones."""
    scores = {candidate.key: candidate.score or 0.0 for candidate in candidates}
    keys = {span.key for span in gold}
    others = sorted((c for c in candidates if c.key not in keys), key=lambda c: -scores[c.key])
    explained = set()
    for span in gold:
        own = scores.get(span.key, 0.0)
        rival = next((other for other in others if _overlap(other, span)), None)
        against = scores[rival.key] if rival else 0.0
        # A model misses many right spans, so its silence counts for less than another answer.
        suspicion = (1 - own) * (1 + against) / 2
        if rival and against > own and against >= _LEAST_FOR_MISSING:
            explained.add(rival.key)
            same_words = rival.key[:2] == span.key[:2]
            yield Suspect(suspicion, "wrong_label" if same_words else "wrong_boundary", span, rival)
        else:
            yield Suspect(suspicion, "superfluous", span, None)
    taken = list(gold) if task.exclusive else []
    for other in others:
        is_free = other.key not in explained and not any(_overlap(other, span) for span in taken)
        if is_free and scores[other.key] >= _LEAST_FOR_MISSING:
            taken += [other] if task.exclusive else []
            yield Suspect(scores[other.key], "missing", None, other)


def _overlap(first: Annotation, second: Annotation) -> bool:
    return first.start < second.end and second.start < first.end


def suspect_classes(gold: Doc, predicted: Doc, task: Task) -> Iterator[Suspect]:
    """Set a text's classes against the model's probabilities."""
    scores = predicted.cats
    if task.exclusive:
        (own,) = task.annotations(gold)
        rival = max((label for label in scores if label != own.label), key=scores.__getitem__)
        suspicion = (1 - scores.get(own.label, 0) + scores[rival]) / 2
        yield Suspect(suspicion, "wrong_label", own, Annotation(rival))
        return
    for label, has in gold.cats.items():
        score = scores.get(label, 0)
        if has:
            yield Suspect(1 - score, "superfluous", Annotation(label), None)
        elif score >= _LEAST_FOR_MISSING:
            yield Suspect(score, "missing", None, Annotation(label))


class Usage:
    """How the same words are labelled throughout the corpus."""

    def __init__(self, docs: Sequence[Doc], task: Task) -> None:
        self.labels: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for doc in docs:
            text = doc.text
            for span in task.annotations(doc):
                self.labels[text[span.start : span.end]][span.label] += 1

    def judged(self, suspect: Suspect, text: str) -> Suspect:
        """Raise the suspicion of a span whose words nearly always have another label."""
        span = suspect.gold
        if span is None:
            return suspect
        others = self.labels[text[span.start : span.end]] - Counter([span.label])
        usual, count = others.most_common(1)[0] if others else ("", 0)
        if count < _FEWEST_OTHERS or count < _USUAL_SHARE * others.total() or usual == span.label:
            return suspect
        proposal = Annotation(usual, span.start, span.end)
        return Suspect(suspect.suspicion**0.5, "inconsistent", span, proposal)
