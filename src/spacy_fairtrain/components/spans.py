"""A component that finds flat or nested spans, and gives each a probability."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.scorer import Scorer, get_ner_prf
from spacy.tokens import Doc, Span, SpanGroup
from spacy.training import Example
from spacy.util import minibatch
from spacy.vocab import Vocab
from thinc.api import Model, Optimizer, set_dropout_rate

from ..tasks import SPANS_KEY, spans_of
from .storage import VersionedPipe

_COVERED = 0.995
_WIDEST = 64


@Language.factory(
    "fairtrain_spans",
    assigns=["doc.ents", "doc.spans"],
    default_config={"nested": False, "threshold": 0.4, "max_width": None},
)
def make_spans(
    nlp: Language,
    name: str,
    model: Model[Any, Any],
    nested: bool,
    threshold: float,
    max_width: int | None,
) -> "SpanRecognizer":
    return SpanRecognizer(
        nlp.vocab, model, name, nested=nested, threshold=threshold, max_width=max_width
    )


class SpanRecognizer(VersionedPipe):
    """Spans go to `doc.spans["sc"]` with their scores and, unless nested, to `doc.ents` too."""

    def __init__(
        self,
        vocab: Vocab,
        model: Model[Any, Any],
        name: str,
        *,
        nested: bool,
        threshold: float,
        max_width: int | None,
    ) -> None:
        self.vocab, self.model, self.name = vocab, model, name
        self.task = "spancat" if nested else "ner"
        self.threshold = threshold
        self.cfg: dict[str, Any] = {"format_version": 1, "labels": [], "max_width": max_width}

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(self.cfg["labels"])

    def initialize(
        self, get_examples: Callable[[], Iterable[Example]], *, nlp: Language | None = None
    ) -> None:
        spans = [
            span for example in get_examples() for span in spans_of(example.reference, self.task)
        ]
        if not spans:
            raise ValueError(f"The training data of {self.name!r} hold no spans.")
        self.cfg["labels"] = sorted({span.label_ for span in spans})
        usual = int(np.quantile([len(span) for span in spans], _COVERED, method="higher"))
        self.cfg["max_width"] = self.cfg["max_width"] or min(usual + 1, _WIDEST)
        self.model.get_ref("head").set_dim("nO", len(self.labels) + 1)
        self.model.get_ref("head").set_dim("nW", self.cfg["max_width"])
        self.model.initialize(X=[example.predicted for example in islice(get_examples(), 10)])

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        for docs in minibatch(
            stream, size=min(batch_size, 8)
        ):  # every span of a batch is in memory
            self.set_annotations(docs, self.predict(docs))
            yield from docs

    def predict(self, docs: Sequence[Doc]) -> Any:
        if not any(map(len, docs)):
            return np.zeros((len(self.labels) + 1, 1, 0))
        return self.model.ops.to_numpy(self._probabilities(self.model.predict(docs), docs))

    def set_annotations(self, docs: Sequence[Doc], probabilities: Any) -> None:
        offset = 0
        for doc in docs:
            part = probabilities[1:, :, offset : offset + len(doc)]
            offset += len(doc)
            found = sorted(
                (-float(part[c, w, s]), int(s), int(s + w + 1), self.labels[c])
                for c, w, s in np.argwhere(part >= self.threshold)
            )
            taken = bytearray(len(doc))
            kept = []
            for score, start, end, label in found:  # the likeliest first
                if not (doc[start].is_space or doc[end - 1].is_space or any(taken[start:end])):
                    kept.append((start, -end, label, -score))
                    if self.task == "ner":
                        taken[start:end] = b"\1" * (end - start)
            kept.sort()
            spans = [Span(doc, start, -end, label) for start, end, label, _ in kept]
            doc.spans[SPANS_KEY] = SpanGroup(
                doc, name=SPANS_KEY, attrs={"scores": [span[3] for span in kept]}, spans=spans
            )
            if self.task == "ner":
                doc.set_ents(spans)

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
        """Cross-entropy, summed over spans. Two labels on one span share its probability."""
        gold: dict[tuple[int, int], list[int]] = {}
        offset = 0
        for example in examples:
            for span in spans_of(example.reference, self.task):
                found = example.predicted.char_span(span.start_char, span.end_char)
                if (
                    found is not None
                    and len(found) <= self.cfg["max_width"]
                    and span.label_ in self.labels
                ):
                    gold.setdefault((len(found) - 1, offset + found.start), []).append(
                        self.labels.index(span.label_) + 1
                    )
            offset += len(example.predicted)
        target: Any = np.zeros(probabilities.shape, dtype="float32")
        target[0] = 1
        for (width, start), classes in gold.items():
            target[0, width, start] = 0
            target[classes, width, start] = 1 / len(classes)
        xp, truth = self.model.ops.xp, self.model.ops.asarray(target)
        right = xp.einsum("cws,cws->ws", probabilities, truth)
        return float(-xp.log(right + 1e-12).sum()), probabilities - truth

    def forward_loss(self, examples: Sequence[Example]) -> float:
        probabilities = self.predict([example.predicted for example in examples])
        return self.get_loss(examples, self.model.ops.asarray(probabilities))[0]

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        return span_prf(examples, self.task)

    def _probabilities(self, logits: Any, docs: Sequence[Doc]) -> Any:
        """Softmax over the classes. A span that runs past the end of its Doc is surely none."""
        xp = self.model.ops.xp
        room = xp.concatenate([xp.arange(len(doc), 0, -1) for doc in docs])
        # The floor keeps denormal numbers, which are very slow, out of the arithmetic.
        odds = xp.exp(xp.maximum(logits - logits.max(axis=0), -30))
        odds[1:] *= xp.arange(logits.shape[1])[:, None] < room
        odds /= odds.sum(axis=0)
        return odds


def span_prf(examples: Iterable[Example], task: str, spans_key: str = SPANS_KEY) -> dict[str, Any]:
    """The scores of spaCy's own `ner` and `spancat`."""
    if task == "ner":
        return get_ner_prf(examples)
    return Scorer.score_spans(
        examples,
        f"spans_{spans_key}",
        getter=lambda doc, _: doc.spans.get(spans_key, []),
        has_annotation=lambda doc: spans_key in doc.spans,
        allow_overlap=True,
    )
