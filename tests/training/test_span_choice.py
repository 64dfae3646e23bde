"""Which spans the recogniser keeps, and how several networks are averaged."""

import numpy as np
import pytest
import spacy
from helpers import span_example
from spacy.training import Example

from spacy_fairtrain.components.architectures import default_model
from spacy_fairtrain.training.augmentation import changes_augmenter


def recogniser(gold, **model):
    example = span_example(gold, [], task="spancat", length=8)
    config = {"nested": True, "model": default_model("fairtrain.SpanScorer.v1") | model}
    pipe = spacy.blank("xx", vocab=example.reference.vocab).add_pipe(
        "fairtrain_spans", config=config
    )
    pipe.initialize(lambda: [example])
    return pipe, example


@pytest.mark.parametrize(
    ("gold", "kept"),
    [
        ([(0, 4, "A"), (0, 2, "B")], [(1, 4, "A"), (1, 2, "B"), (4, 6, "A")]),
        (
            [(0, 4, "A"), (3, 5, "B")],
            [(0, 2, "A"), (1, 4, "A"), (1, 4, "B"), (1, 2, "B"), (3, 5, "A"), (4, 6, "A")],
        ),
    ],
)
def test_nested_spans_cross_only_if_the_training_spans_do(gold, kept):
    pipe, example = recogniser(gold)
    probabilities = np.zeros((3, 4, 8))
    likeliest_first = [(1, 4, 1), (1, 2, 2), (4, 6, 1), (0, 2, 1), (3, 5, 1), (1, 4, 2)]
    for rank, (start, end, label) in enumerate(likeliest_first):
        probabilities[label, end - start - 1, start] = 0.5 - rank / 100
    pipe.set_annotations([example.predicted], probabilities)
    assert [(s.start, s.end, s.label_) for s in example.predicted.spans["sc"]] == kept


def test_members_learn_apart_and_are_averaged():
    pipe, example = recogniser([(0, 4, "A"), (0, 2, "B")], members=2)
    optimizer, docs = pipe.create_optimizer(), [example.predicted]
    for _ in range(30):
        pipe.update([example], sgd=optimizer)
    odds = [np.exp(member.predict(docs)) for member in pipe.model.layers]
    first, second = ((each / each.sum(axis=0))[1, 3, 0] for each in odds)
    assert 0.5 < first != second > 0.5
    assert pipe.predict(docs)[1, 3, 0] == pytest.approx((first + second) / 2)
    copy, _ = recogniser([(0, 4, "A"), (0, 2, "B")], members=2)
    np.testing.assert_array_equal(
        copy.from_bytes(pipe.to_bytes()).predict(docs), pipe.predict(docs)
    )


def test_a_texts_damaged_copy_does_not_depend_on_the_other_texts():
    nlp = spacy.blank("en")

    def copies(*texts):
        augment = changes_augmenter(ocr=0.5, copies=1)
        return [list(augment(nlp, Example(nlp(text), nlp(text))))[1].text for text in texts]

    text = "Charlotte came down to the harbour"
    _, once, again = copies("Another line altogether", text, text)
    assert copies(text) == [once] != [again]
