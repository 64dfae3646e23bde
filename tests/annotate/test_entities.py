"""The search that `annotate` uses for `ner` must give what spaCy's own gives."""

import random

import numpy as np
import pytest
import spacy
from helpers import sample_rows, small_cnn
from spacy.tokens import Doc

from spacy_fairtrain.components.loading import load_model
from spacy_fairtrain.predictors import entities
from spacy_fairtrain.predictors.entities import is_plain_recogniser, recognise

TOK2VEC = {"width": 16, "depth": 1, "embed_size": 100}


def random_recogniser(seed=0, pieces=2, **config):
    """Random weights try moves that a trained model never would."""
    spacy.util.fix_random_seed(seed)
    nlp = spacy.blank("en")
    model = {"tok2vec": TOK2VEC, "maxout_pieces": pieces} | config.pop("model", {})
    ner = nlp.add_pipe(config.pop("factory", "ner"), config={"model": model})
    for label in ("PER", "work-of-art", "O")[: 1 + seed % 3]:
        ner.add_label(label)
    nlp.initialize()
    for layer in ner.model.layers[1:]:
        for name in layer.param_names:
            shape = layer.get_param(name).shape
            layer.set_param(name, np.random.normal(size=shape).astype("f"))
    return nlp


def tags(docs):
    return [[(token.ent_iob_, token.ent_type_) for token in doc] for doc in docs]


@pytest.mark.parametrize("seed", range(12))
def test_random_weights_give_the_same_entities_as_in_spacy(seed, monkeypatch):
    monkeypatch.setattr(entities, "_SEARCHED_TOGETHER", 300)
    monkeypatch.setattr(entities, "_ENCODED_TOGETHER", 50)
    nlp, rng = random_recogniser(seed, pieces=2 + seed % 2), random.Random(seed)
    words = [*sample_rows(1)[0]["text"].split(), *["\n", "  "] * 3]
    lengths = [*(rng.choice([0, 1, 2, 3, 10, 40]) for _ in range(60)), 400, 0]
    docs = [
        Doc(nlp.vocab, rng.choices(words, k=n), sent_starts=rng.choices([1, 0, -1], [1, 8, 1], k=n))
        for n in lengths
    ]
    expected = list(nlp.pipe(doc.copy() for doc in docs))
    assert is_plain_recogniser(nlp) and any(len(span) > 1 for doc in expected for span in doc.ents)
    assert tags(recognise(nlp, docs)) == tags(expected)


@pytest.mark.slow
def test_a_trained_model_gives_the_same_entities_as_in_spacy(project):
    project.corpus(training=small_cnn("ner")).run("convert", "split", "train")
    nlp = load_model(project.output / "model-best")
    texts = [row["text"] for row in sample_rows(200)]
    expected = list(spacy.load(project.output / "model-best").pipe(texts))
    assert is_plain_recogniser(nlp) and sum(len(doc.ents) for doc in expected) > 200
    assert tags(recognise(nlp, map(nlp.make_doc, texts))) == tags(expected)


def test_any_other_pipeline_is_left_to_spacy():
    ruled, widened = random_recogniser(), random_recogniser()
    ruled.add_pipe("entity_ruler", first=True)
    widened.get_pipe("ner").add_label("NEW")
    others = [
        ruled,
        widened,
        random_recogniser(factory="beam_ner"),
        random_recogniser(pieces=1),
        random_recogniser(model={"extra_state_tokens": True}),
        random_recogniser(model={"use_upper": False}),
    ]
    assert [is_plain_recogniser(nlp) for nlp in others] == [False] * 6
