"""Each component's loss from a forward pass alone, leaving weights and gradients untouched."""

from collections.abc import Sequence
from typing import Any

from spacy.language import Language
from spacy.pipeline import (
    DependencyParser,
    EntityRecognizer,
    SpanCategorizer,
    Tagger,
    TextCategorizer,
)
from spacy.training import Example
from spacy.util import minibatch

from ..spacy_internals import transition_loss


def mean_loss(nlp: Language, examples: Sequence[Example]) -> float | None:
    """Add up the components' losses: per text where one judges texts, else per 100 words."""
    words = sum(len(example.predicted) for example in examples)
    total = None
    for batch in minibatch((example for example in examples if len(example.predicted)), 16):
        fresh = [
            Example(nlp.tokenizer(example.reference.text), example.reference) for example in batch
        ]
        for name, pipe in nlp.pipeline:
            assigns = nlp.get_pipe_meta(name).assigns
            if "doc.tensor" in assigns or "doc._.trf_data" in assigns:  # listeners need these
                list(pipe.pipe([example.predicted for example in fresh]))  # type: ignore[attr-defined]
            elif (loss := _summed_loss(pipe, fresh)) is not None:
                size = len(examples) if "doc.cats" in assigns else words / 100
                total = (total or 0.0) + loss / size
    return total


def _summed_loss(pipe: Any, examples: list[Example]) -> float | None:
    docs = [example.predicted for example in examples]
    if hasattr(pipe, "forward_loss"):
        return float(pipe.forward_loss(examples))
    if isinstance(pipe, TextCategorizer):
        return float(pipe.get_loss(examples, pipe.predict(docs))[0]) * len(examples)  # a mean
    if isinstance(pipe, SpanCategorizer):
        return _spancat_loss(pipe, examples)
    if isinstance(pipe, Tagger):
        return _tagger_loss(pipe, examples)
    if isinstance(pipe, EntityRecognizer):
        return transition_loss(pipe, [_without_new_labels(each, pipe.labels) for each in examples])
    if isinstance(pipe, DependencyParser):
        return transition_loss(pipe, examples)
    return None


def _spancat_loss(pipe: Any, examples: list[Example]) -> float:
    known = []
    for example in examples:  # get_loss fails on a label that only the dev set has
        reference = example.reference.copy()
        reference.spans[pipe.key] = [
            span for span in reference.spans.get(pipe.key, []) if span.label_ in pipe.labels
        ]
        known.append(Example(example.predicted, reference))
    spans, scores = pipe.predict([example.predicted for example in known])
    return float(pipe.get_loss(known, (spans, scores))[0]) if scores.size else 0.0


def _tagger_loss(pipe: Any, examples: list[Example]) -> float:
    ops = pipe.model.ops
    scores = [
        ops.softmax(logits)
        for logits in pipe.model.predict([example.predicted for example in examples])
    ]
    if type(pipe) is not Tagger:
        return float(pipe.get_loss(examples, scores)[0])
    loss, index = 0.0, {label: n for n, label in enumerate(pipe.labels)}
    for example, probabilities in zip(
        examples, map(ops.to_numpy, scores), strict=True
    ):  # as get_loss, but any tag may occur
        for row, tag in zip(probabilities, example.get_aligned("TAG", as_string=True), strict=True):
            if tag:
                loss += float(row @ row) + 1 - (2 * float(row[index[tag]]) if tag in index else 0)
    return loss


def _without_new_labels(example: Example, labels: Sequence[str]) -> Example:
    new = [span for span in example.reference.ents if span.label_ not in labels]
    if not new:
        return example
    reference = example.reference.copy()
    reference.set_ents(
        [], missing=[reference[span.start : span.end] for span in new], default="unmodified"
    )
    return Example(example.predicted, reference)
