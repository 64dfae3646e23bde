"""A component that finds flat or nested spans, and gives each a probability."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc, Span, SpanGroup
from spacy.training import Example
from spacy.util import minibatch
from thinc.api import Model, Optimizer, set_dropout_rate

from ..errors import InputError
from ..schema import SPANS_KEY, unknown_labels
from ..tasks.spans import FlatSpans, NestedSpans
from .architectures import default_model, span_heads
from .scoring import DEFAULT_SCORER, Scorer, run_scorer, weigh_own_score
from .serialization import VersionedPipe
from .silver import learn_silver, read_silver

_COVERED = 0.995
_WIDEST_OUTLIER = 64
_WIDEST = 512
_WIDTH_WITHOUT_DATA = 9
_CLASSES = -3
"""The axis of the classes, before those of width and first token."""
_WEIGHTED = FlatSpans.score_key


class Candidate(NamedTuple):
    """A span of tokens, with one label and its probability."""

    start: int
    end: int
    label: str
    score: float


class _Taken:
    """The spans that are chosen so far, by the tokens that they cover."""

    def __init__(self) -> None:
        self.covering: defaultdict[int, list[tuple[int, int]]] = defaultdict(list)

    def add(self, start: int, end: int) -> None:
        for token in range(start, end):
            self.covering[token].append((start, end))

    def overlaps(self, start: int, end: int) -> bool:
        return any(self.covering[token] for token in range(start, end))

    def crosses(self, start: int, end: int) -> bool:
        """Tell whether a span overlaps one, without being a part of it or holding it as a part."""
        return (
            (start, end) in self.covering[start]
            or any(first < start and last < end for first, last in self.covering[start])
            or any(first > start and last > end for first, last in self.covering[end - 1])
        )


def _any_cross(spans: Sequence[Span]) -> bool:
    taken = _Taken()
    for span in spans:
        if taken.crosses(span.start, span.end):
            return True
        taken.add(span.start, span.end)
    return False


def _width_for(spans: Sequence[Span], component: str) -> int:
    """Return a width that holds nearly all spans of every label, however rare the label is."""
    by_label: defaultdict[str, list[int]] = defaultdict(list)
    for span in spans:
        by_label[span.label_].append(len(span))
    needed = {}
    for label, widths in by_label.items():
        # One slip of the mouse must not slow the whole model down.
        most = max(_WIDEST_OUTLIER, 2 * np.quantile(widths, 0.9, method="lower"))
        needed[label] = int(min(np.quantile(widths, _COVERED, method="higher") + 1, most))
        if needed[label] > _WIDEST:
            raise InputError(
                f"The spans of {label} are up to {max(widths):,} tokens long, and scoring every "
                "span of that width takes very much memory.",
                "To go on, set the width under `training`: "
                f"overrides: {{components.{component}.max_width: {needed[label]}}}",
            )
    return max(needed.values(), default=_WIDTH_WITHOUT_DATA)


def _stacks(by_text: Sequence[Sequence[Span]]) -> list[list[str]]:
    """List the sets of labels that some span has all at once."""
    stacks: set[tuple[str, ...]] = set()
    for spans in by_text:
        labels: defaultdict[tuple[int, int], set[str]] = defaultdict(set)
        for span in spans:
            labels[span.start, span.end].add(span.label_)
        stacks.update(tuple(sorted(each)) for each in labels.values() if len(each) > 1)
    return sorted(map(list, stacks))


def _by_doc(docs: Sequence[Doc], probabilities: Any) -> Iterator[tuple[Doc, Any]]:
    """Pair each Doc with its part of a batch's probabilities, without the class "none"."""
    ends = np.cumsum([len(doc) for doc in docs])
    return zip(docs, np.split(probabilities[1:], ends, axis=2), strict=False)


def set_scored_spans(doc: Doc, scored: Sequence[tuple[Span, float]], *, as_entities: bool) -> None:
    spans, scores = [span for span, _ in scored], [score for _, score in scored]
    doc.spans[SPANS_KEY] = SpanGroup(doc, name=SPANS_KEY, attrs={"scores": scores}, spans=spans)
    if as_entities:
        doc.set_ents(spans)


class SpanRecognizer(VersionedPipe):
    """Spans go to `doc.spans["sc"]` with their scores and, unless nested, to `doc.ents` too."""

    def __init__(
        self,
        nlp: Language,
        name: str,
        model: Model[Any, Any],
        nested: bool,
        threshold: float,
        max_width: int | None,
        scorer: Scorer | None,
    ) -> None:
        self.vocab, self.model, self.name = nlp.vocab, model, name
        self.task = NestedSpans() if nested else FlatSpans()
        self.threshold, self.scorer = threshold, scorer
        self.cfg: dict[str, Any] = {"format_version": 1, "labels": [], "max_width": max_width}

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(self.cfg["labels"])

    def add_label(self, label: str) -> int:
        """Add a label before the component is initialised. Returns 1 if it is new, and else 0."""
        if label in self.labels:
            return 0
        if span_heads(self.model)[0].has_dim("nO"):
            raise ValueError(f"{self.name!r} is initialised, and can take no more labels.")
        self.cfg["labels"] = sorted([*self.labels, label])
        return 1

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        silver: str | None = None,
        silver_steps: int = 200,
    ) -> None:
        """Set the network up. `silver` is a DocBin of unchecked labels, which it learns first."""
        first = read_silver(nlp, silver) if nlp and silver and silver_steps else []
        examples = chain(get_examples(), first)
        by_text = [list(self.task.spans(example.reference)) for example in examples]
        spans = [span for own in by_text for span in own]
        self.cfg["may_cross"] = not spans or any(map(_any_cross, by_text))
        self.cfg["labels"] = sorted({*self.labels, *(span.label_ for span in spans)})
        if not self.labels:
            raise ValueError(f"The training data of {self.name!r} hold no spans.")
        weigh_own_score(nlp, self.task.name, _WEIGHTED)
        self.cfg["max_width"] = self.cfg["max_width"] or _width_for(spans, self.name)
        self.cfg["stacks"] = _stacks(by_text)
        for head in span_heads(self.model):
            head.set_dim("nO", len(self.labels) + 1)
            head.set_dim("nW", self.cfg["max_width"])
        self.model.initialize(X=[example.predicted for example in islice(get_examples(), 10)])
        if nlp and first:
            learn_silver(nlp, self, first, silver_steps)

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        for docs in minibatch(stream, size=min(batch_size, 8)):  # all their spans are in memory
            self.set_annotations(docs, self.predict(docs))
            yield from docs

    def predict(self, docs: Sequence[Doc]) -> Any:
        if not any(map(len, docs)):
            return np.zeros((len(self.labels) + 1, 1, 0))
        probabilities = self._probabilities(self.model.predict(docs), docs)
        if probabilities.ndim > 3:  # several members
            probabilities = probabilities.mean(axis=0)
        return self.model.ops.to_numpy(probabilities)

    def candidates(self, docs: Sequence[Doc], least: float) -> Iterator[list[Candidate]]:
        """Yield for each Doc every span and label with a probability of `least` or more."""
        for batch in minibatch(docs, size=8):
            yield from (self._above(own, least) for _, own in _by_doc(batch, self.predict(batch)))

    def _unstacked(self, probabilities: Any) -> Any:
        """Score labels that share a span by their sum, where a share could hardly pass alone."""
        scores = probabilities
        for stack in self.cfg.get("stacks", ()):
            if len(stack) > 2 or self.threshold >= 0.5:
                rows = [self.labels.index(label) for label in stack]
                together = len(stack) * probabilities[rows].min(axis=0)
                scores = scores.copy() if scores is probabilities else scores
                scores[rows] = np.maximum(scores[rows], together)
        return scores

    def _above(self, probabilities: Any, least: float) -> list[Candidate]:
        scores = self._unstacked(probabilities)
        return [
            Candidate(start, start + width + 1, self.labels[n], float(scores[n, width, start]))
            for n, width, start in np.argwhere(scores >= least).tolist()
        ]

    def set_annotations(self, docs: Sequence[Doc], probabilities: Any) -> None:
        for doc, own in _by_doc(docs, probabilities):
            chosen = self._choose(doc, own)
            scored = [(Span(doc, start, end, label), score) for start, end, label, score in chosen]
            set_scored_spans(doc, scored, as_entities=self.task.exclusive)

    def _choose(self, doc: Doc, probabilities: Any) -> list[Candidate]:
        """Keep the spans above the threshold and, of those that cannot both be, the likeliest."""
        candidates = self._above(probabilities, self.threshold)
        must_nest = not self.cfg.get("may_cross", True)
        taken, chosen = _Taken(), []
        for candidate in sorted(candidates, key=lambda span: (-span.score, *span)):
            start, end = candidate.start, candidate.end
            if doc[start].is_space or doc[end - 1].is_space:
                continue
            if self.task.exclusive and taken.overlaps(start, end):
                continue
            if must_nest and taken.crosses(start, end):
                continue
            chosen.append(candidate)
            taken.add(start, end)
        return sorted(chosen, key=lambda span: (span.start, -span.end, span.label))

    def update(
        self,
        examples: Iterable[Example],
        *,
        drop: float = 0.0,
        sgd: Optimizer | None = None,
        losses: dict[str, float] | None = None,
    ) -> dict[str, float]:
        losses = {} if losses is None else losses
        examples = list(examples)
        if any(len(example.predicted) for example in examples):
            set_dropout_rate(self.model, drop)
            docs = [example.predicted for example in examples]
            logits, backprop = self.model.begin_update(docs)
            loss, gradient = self.get_loss(examples, self._probabilities(logits, docs))
            backprop(gradient)
            if sgd is not None:
                self.finish_update(sgd)
            losses[self.name] = losses.get(self.name, 0.0) + loss
        return losses

    def get_loss(self, examples: Iterable[Example], probabilities: Any) -> tuple[float, Any]:
        """Sum the cross-entropy over spans. Two labels on one span share its probability.

        A span that nobody marked is "none" or has a label that was not on offer, so their
        probabilities count together.
        """
        may_be = np.zeros((len(self.labels) + 1, 1, probabilities.shape[-1]), dtype="float32")
        may_be[0] = 1
        gold: dict[tuple[int, int], list[int]] = {}
        offset = 0
        for example in examples:
            for span in self.task.spans(example.reference):
                tokens = example.predicted.char_span(span.start_char, span.end_char)
                is_in_range = tokens is not None and len(tokens) <= self.cfg["max_width"]
                if tokens and is_in_range and span.label_ in self.labels:
                    place = (len(tokens) - 1, offset + tokens.start)
                    gold.setdefault(place, []).append(self.labels.index(span.label_) + 1)
            unknown = unknown_labels(example.reference)
            rows = [row for row, label in enumerate(self.labels, 1) if label in unknown]
            may_be[rows, :, offset : offset + len(example.predicted)] = 1
            offset += len(example.predicted)
        target: Any = np.zeros(probabilities.shape[-3:], dtype="float32")
        target[0] = 1
        for (width, start), classes in gold.items():
            target[0, width, start] = 0
            target[classes, width, start] = 1 / len(classes)
        xp, truth = self.model.ops.xp, self.model.ops.asarray(target)
        right = xp.einsum("...cws,cws->...ws", probabilities, truth)
        if may_be[1:].any():
            possible = probabilities * xp.asarray(may_be)
            together, is_unmarked = possible.sum(axis=_CLASSES), truth[0] > 0
            right = xp.where(is_unmarked, together, right)
            truth = xp.where(is_unmarked, possible / xp.expand_dims(together, _CLASSES), truth)
        return float(-xp.log(right + 1e-12).sum()), probabilities - truth

    def forward_loss(self, examples: Sequence[Example]) -> float:
        probabilities = self.predict([example.predicted for example in examples])
        return self.get_loss(examples, self.model.ops.asarray(probabilities))[0]

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        return run_scorer(self.scorer, examples, self.task.name, _WEIGHTED)

    def _probabilities(self, logits: Any, docs: Sequence[Doc]) -> Any:
        """Take the softmax over the classes. A span that runs past its Doc's end is none."""
        xp = self.model.ops.xp
        room = xp.concatenate([xp.arange(len(doc), 0, -1) for doc in docs])
        # The floor keeps denormal numbers, which are very slow, out of the arithmetic.
        odds = xp.exp(xp.maximum(logits - logits.max(axis=_CLASSES, keepdims=True), -30))
        odds[..., 1:, :, :] *= xp.arange(logits.shape[-2])[:, None] < room
        odds /= odds.sum(axis=_CLASSES, keepdims=True)
        return odds


make_spans = Language.factory(
    "fairtrain_spans",
    assigns=["doc.ents", "doc.spans"],
    default_config={
        "model": default_model("fairtrain.SpanScorer.v1"),
        "nested": False,
        "threshold": 0.4,
        "max_width": None,
        "scorer": DEFAULT_SCORER,
    },
    default_score_weights={_WEIGHTED: 1.0},
    func=SpanRecognizer,
)
