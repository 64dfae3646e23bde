"""Each undocumented part of spaCy that we rely on. A failing test's name says which has changed."""

import pytest
import spacy
import srsly
from spacy.tokens import DocBin
from spacy.training import Example

from spacy_fairtrain import spacy_internals as internals


@pytest.fixture(scope="module")
def recogniser():
    nlp = spacy.blank("en")
    nlp.add_pipe("ner")
    gold = {"entities": [(0, 3, "PER"), (12, 21, "PER")]}
    examples = [Example.from_dict(nlp.make_doc("Ada went to Mary Anne."), gold)]
    nlp.initialize(lambda: examples)
    nlp.update(examples)
    return nlp, examples


def test_the_lists_of_a_docbin(recogniser):
    doc = recogniser[1][0].reference
    ours, theirs = (DocBin(["ORTH", "ENT_IOB", "ENT_TYPE"], store_user_data=True) for _ in "ab")
    internals.add_to_docbin(ours, doc)
    theirs.add(doc)
    assert set(vars(ours)) == {
        *("attrs", "version", "tokens", "spaces", "cats", "span_groups", "user_data", "flags"),
        *("strings", "store_user_data"),
    }
    first, second = (next(each.get_docs(spacy.vocab.Vocab())) for each in (ours, theirs))
    assert first.to_json() == second.to_json() and len(first.ents) == 2


@pytest.mark.parametrize("registry", ["msgpack_encoders", "msgpack_decoders"])
def test_the_codec_registries_of_srsly(registry):
    before = getattr(srsly, registry).get_all()
    with internals.codecs_found_once():
        assert getattr(srsly, registry).get_all() == before
    assert "get_all" not in vars(getattr(srsly, registry))


def test_the_tokenizers_max_cache_size():
    assert internals.remember_more_words(spacy.blank("en")).tokenizer.max_cache_size == 500_000


@pytest.mark.parametrize("attribute", internals.PIPELINE_STATE)
def test_the_private_state_of_a_language(recogniser, attribute):
    nlp = recogniser[0]
    twin = internals.shallow_copy(nlp)
    assert getattr(twin, attribute) is not getattr(nlp, attribute)
    twin.remove_pipe("ner")
    assert nlp.pipe_names == ["ner"] and "ner" in nlp.config["components"]


def test_the_evaluation_callback_of_the_training_loop(recogniser, tmp_path):
    nlp, examples = recogniser
    DocBin(docs=[examples[0].reference]).to_disk(tmp_path / "dev.spacy")
    config = nlp.config.copy()
    for corpus in config["corpora"].values():
        corpus["path"] = str(tmp_path / "dev.spacy")
    info = internals.evaluate_as_training_does(nlp, config.interpolate(), step=3, epoch=1)
    assert info["score"] == nlp.evaluate(examples)["ents_f"] == nlp.meta["performance"]["ents_f"]


def test_the_batch_loss_of_the_transition_parser(recogniser):
    nlp, examples = recogniser
    loss = internals.transition_loss(nlp.get_pipe("ner"), examples)
    assert loss == pytest.approx(nlp.update(examples, drop=0, sgd=False)["ner"], rel=1e-3)


def test_the_layers_and_moves_of_the_entity_recogniser(recogniser):
    pipe = recogniser[0].get_pipe("ner")
    pipe.model.attrs["unseen_classes"].clear()
    parts = internals.RecogniserParts.of(pipe)
    assert {"B-PER", "I-PER", "L-PER", "U-PER", "O"} <= set(parts.moves)
    assert parts.upper.get_dim("nO") == len(parts.moves)


def test_where_a_doc_keeps_an_extension():
    if not spacy.tokens.Doc.has_extension("trf_data"):
        spacy.tokens.Doc.set_extension("trf_data", default=None)
    doc = spacy.blank("en")("Ada")
    doc._.trf_data = "states"
    assert doc.user_data == {internals.TRANSFORMER_OUTPUT: "states"}
